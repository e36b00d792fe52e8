"""The sizes and checksums that a stored folder keeps of its files, so that damage to it is found before it is used."""

import json
import zlib
from pathlib import Path

from vidgloss.errors import UserError

FILE = ".checksums"
MAX_CHECKED_BYTES = 2**32  # a larger file, such as MAD's features, is checked by its size alone
CHUNK_BYTES = 1 << 20


def write_checksums(folder: Path) -> None:
    files = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file())
    states = {str(path.relative_to(folder)): _state(path) for path in files}
    (folder / FILE).unlink(missing_ok=True)  # it may be a link to another folder's
    (folder / FILE).write_text(json.dumps({"version": 1, "files": states}))


def verify_checksums(folder: Path) -> None:
    """Anything that has no checksums passes."""
    if not (folder / FILE).is_file():
        return
    try:
        states = json.loads((folder / FILE).read_bytes())["files"]
        damaged = next((name for name, state in states.items() if _state(folder / name) != state), None)
    except ValueError, KeyError:
        damaged = FILE
    if damaged:
        raise UserError(f"{folder / damaged} is damaged: it is not as it was written. Delete {folder} and run again.")


def _state(path: Path) -> list[int]:
    if not path.exists():
        return []
    if (size := path.stat().st_size) > MAX_CHECKED_BYTES:
        return [size]
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return [size, checksum]

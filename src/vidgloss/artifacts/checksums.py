"""The sizes and checksums that a stored folder keeps of its files, so that damage to it is found before it is used."""

import json
import zlib
from functools import lru_cache
from pathlib import Path

from vidgloss.errors import UserError

FILE = ".checksums"
MAX_CHECKED_BYTES = 2**32  # a larger file, such as MAD's features, is checked by its size alone
CHUNK_BYTES = 1 << 20


def write_checksums(folder: Path) -> None:
    (folder / FILE).unlink(missing_ok=True)  # it may be a link to another folder's
    (folder / FILE).write_text(json.dumps({"version": 1, "files": checksums_of(folder)}))


def checksums_of(path: Path) -> dict[str, list[int]]:
    """Of one file, or of a folder's visible files."""
    files = [path] if path.is_file() else [file for file in sorted(path.rglob("[!.]*")) if file.is_file()]
    return {str(file.relative_to(path)): _state(file) for file in files}


def verify_checksums(folder: Path, only: str | None = None) -> None:
    """Check all of a folder's files, or the one named. Anything that has no checksums passes."""
    if not (folder / FILE).is_file():
        return
    try:
        states = json.loads((folder / FILE).read_bytes())["files"]
        names = (name for name in states if only in (None, name))
        damaged = next((name for name in names if _state(folder / name) != states[name]), None)
    except ValueError, KeyError, TypeError:
        damaged = FILE
    if damaged:
        raise UserError(
            f"{folder / damaged} is damaged: it is not as it was written. Delete {folder} and run again, "
            "or copy it again."
        )


def _state(path: Path) -> list[int]:
    if not path.exists():
        return []
    if (status := path.stat()).st_size > MAX_CHECKED_BYTES:
        return [status.st_size]
    if status.st_size <= CHUNK_BYTES:
        return [status.st_size, zlib.crc32(path.read_bytes())]
    return [status.st_size, _large_checksum(path.absolute(), status.st_ino, status.st_size, status.st_ctime_ns)]


@lru_cache(maxsize=1024)
def _large_checksum(path: Path, *_edition: int) -> int:
    """A process reads a large file once while it stays as it is, however often it opens its folder."""
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum

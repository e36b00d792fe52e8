"""Downloads that resume, and that take their final name only when they are whole and verified."""

import hashlib
import logging
import re
import time
import zipfile
from collections.abc import Sized
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import requests
from tqdm import tqdm

from vidgloss.artifacts.files import open_binary, read_json, read_lines
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.experiments.sources import Source

logger = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 16
PASSING_STATUSES = (408, 416, 429)  # and all from 500 up


def download(source: Source, path: Path, timeout: float = 60, retries: int = 6, first_pause: float = 1) -> None:
    """Fetch `source` to `path`. `retries` counts attempts in a row that bring nothing new; each doubles the pause."""
    partial = path.with_name(path.name + ".part")
    validator = path.with_name(path.name + ".part-of")  # names the version that `partial` is the start of
    shown = re.sub(r"//[^/]*@", "//", source.url)  # a mirror's address may hold a password
    by_hand = f"download {shown} yourself and place it at {path}"
    path.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    failures, furthest = 0, partial.stat().st_size
    while True:
        try:
            _transfer(source.url, partial, validator, timeout)
            break
        except requests.RequestException as error:
            size = partial.stat().st_size
            failures, furthest = 1 if size > furthest else failures + 1, max(size, furthest)
            status = error.response.status_code if error.response is not None else None
            cause = f"HTTP status {status}" if status else type(error).__name__
            if failures > retries or (status and status < 500 and status not in PASSING_STATUSES):
                raise UserError(f"Could not fetch {path.name} ({cause}). Run again to resume, or {by_hand}.") from None
            logger.warning("The download of %s broke off at %d bytes (%s). Trying again.", path.name, size, cause)
            time.sleep(first_pause * 2 ** (failures - 1))
    _verify_and_name(source, partial, path, by_hand)
    validator.unlink()


def _transfer(url: str, partial: Path, validator: Path, timeout: float) -> None:
    """Append the rest of the file to `partial`, or start afresh if the server cannot continue it."""
    headers = {"Accept-Encoding": "identity"}  # so that ranges count the file's own bytes
    size = partial.stat().st_size
    # Asking for the last byte again keeps the range valid when the file is already whole.
    offset = size - 1 if size and validator.exists() else 0
    if offset:
        headers["Range"] = f"bytes={offset}-"
        if version := validator.read_text():
            headers["If-Range"] = version
    with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == 416:  # the file has shrunk
            validator.unlink(missing_ok=True)
        response.raise_for_status()
        if response.status_code != 206:
            offset = 0
        with partial.open("r+b") as file:
            file.truncate(file.seek(offset))
            tag = response.headers.get("ETag", "")
            validator.write_text(tag if tag.startswith('"') else response.headers.get("Last-Modified", ""))
            length = response.headers.get("Content-Length")
            total = offset + int(length) if length else None
            with tqdm(desc=partial.stem, initial=offset, total=total, unit="B", unit_scale=True, disable=None) as bar:
                for chunk in response.iter_content(CHUNK_BYTES):
                    bar.update(file.write(chunk))


def _verify_and_name(source: Source, partial: Path, path: Path, by_hand: str) -> None:
    # The readers go by the suffix. A folder of its own hides the file from the search for users' archives.
    unverified = path.parent / "unverified" / path.name
    unverified.parent.mkdir(exist_ok=True)
    partial.replace(unverified)
    try:
        _verify(source, unverified)
    except UserError as error:
        raise UserError(
            f"The download is not the published file. {error}\nRun again to start afresh, or {by_hand}."
        ) from None
    unverified.replace(path)
    with suppress(OSError):  # another download is using it
        unverified.parent.rmdir()


def _verify(source: Source, path: Path) -> None:
    if source.md5:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if found != source.md5:
            raise UserError(f"{path} has MD5 {found}, not {source.md5}.")
    elif path.suffix == ".zip":
        with open_binary(path) as raw, zipfile.ZipFile(raw) as archive:
            if damaged := archive.testzip():
                raise UserError(f"{damaged} in {path} is damaged.")
    for name, expected in source.counts:
        if (count := _count(path, name)) != expected:
            raise UserError(f"{path} holds {count:,} entries of {name}, not {expected:,}.")


def _count(path: Path, name: str) -> int:
    if not name.endswith(".json"):
        return sum(1 for _ in read_lines(path, name))
    entries = read_json(path, name)
    return len(entries) if isinstance(entries, Sized) else 0

"""Reading inputs with clear errors, and writing outputs that are either whole or absent."""

import gzip
import hashlib
import io
import json
import os
import re
import shutil
import sys
import uuid
import zipfile
import zlib
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError

from vidgloss.artifacts.checksums import write_checksums
from vidgloss.artifacts.presence import PARTIAL, note_temporary
from vidgloss.errors import UserError

STANDARD_INPUT = Path("-")
MAX_JSON_BYTES = 1 << 30  # such a file is held in memory whole, at several times its size
MAX_JSON_DEPTH = 100
MAX_LINE_CHARACTERS = 10_000_000


def _temporary_name(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    note_temporary(temporary := path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}"))
    return temporary


def _flush_to_disk(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    temporary = _temporary_name(path)
    try:
        yield temporary
        _flush_to_disk(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty temporary folder that gets checksums and replaces `path` if the block succeeds. One writer at a time."""
    note_temporary(temporary := path.with_name(f"{PARTIAL}{path.name}"))
    shutil.rmtree(temporary, ignore_errors=True)  # left by a killed job
    temporary.mkdir(parents=True)
    try:
        yield temporary
        write_checksums(temporary)
        for file in filter(Path.is_file, temporary.rglob("*")):
            _flush_to_disk(file)
        shutil.rmtree(path, ignore_errors=True)
        temporary.rename(path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


@contextmanager
def open_binary(path: Path, *members: str, max_bytes: int | None = None) -> Iterator[IO[bytes]]:
    """Open `path` or, if it is a zip file, the first of `members` that it holds, in any of its folders.

    With `members`, a gzip file is unpacked too.
    """

    def check_size(size: int) -> None:
        if max_bytes and size > max_bytes:
            raise UserError(f"{path} holds {size:,} bytes, and the limit is {max_bytes:,}. Is it the right file?")

    try:
        with ExitStack() as stack:
            if path == STANDARD_INPUT:
                yield sys.stdin.buffer
                return
            if members and path.suffix.lower() == ".gz":
                yield stack.enter_context(_gunzipped(path))
                return
            if not members or path.suffix.lower() != ".zip":
                check_size(path.stat().st_size)
                yield stack.enter_context(path.open("rb"))
                return
            archive = stack.enter_context(zipfile.ZipFile(path))
            held = {PurePosixPath(name).name: name for name in archive.namelist()}
            if not (found := [held[member] for member in members if member in held]):
                raise UserError(f"{path} does not hold {' or '.join(members)}. Replace it with the published archive.")
            check_size(archive.getinfo(found[0]).file_size)
            yield stack.enter_context(archive.open(found[0]))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is a damaged zip file ({error}). Delete or replace it.") from None


@contextmanager
def _gunzipped(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is a damaged gzip file ({error}). Delete or replace it.") from None


@contextmanager
def open_text(path: Path, *members: str, newline: str | None = None, max_bytes: int | None = None) -> Iterator[IO[str]]:
    """Like `open_binary`, for UTF-8 text with or without a byte-order mark."""
    try:
        with open_binary(path, *members, max_bytes=max_bytes) as file:
            yield io.TextIOWrapper(file, encoding="utf-8-sig", newline=newline)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def lines_of(file: IO[str], path: Path) -> Iterator[str]:
    """Like iterating over the open file, but one that has no line ends cannot fill the memory."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{path}, line {number}: it has over {MAX_LINE_CHARACTERS:,} characters. Write one row on each line."
            )
        yield line


def read_lines(path: Path, *members: str) -> Generator[str]:
    """The lines of a text file. A carriage return ends one only in a file with no line feed, so that a stray one
    cannot misalign two files."""
    with open_text(path, *members, newline="\n") as file:
        lines = lines_of(file, path)
        for line in islice(lines, 1):
            yield from [line.rstrip("\r\n")] if line.endswith("\n") else line.removesuffix("\r").split("\r")
        for line in lines:
            yield line.rstrip("\r\n")


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for JSON. By default the last of two equal keys would replace the first in silence."""
    if len(fields := dict(pairs)) < len(pairs):
        key, count = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {key!r} is given {count} times in one object")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


def parse_json(text: str, decoder: json.JSONDecoder = _DECODER) -> Any:
    """Raises ValueError for a fault of syntax, a repeated key, or nesting deeper than later code can follow."""
    with suppress(RecursionError):
        level = [value := decoder.decode(text)]
        if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
            return value
        for _ in range(MAX_JSON_DEPTH + 1):
            if not (nests := [item for item in level if type(item) in (dict, list)]):
                return value
            level = [item for nest in nests for item in (nest.values() if type(nest) is dict else nest)]
    raise ValueError(f"it is nested more than {MAX_JSON_DEPTH} levels deep")


def read_json(path: Path, *members: str) -> Any:
    with open_text(path, *members, max_bytes=MAX_JSON_BYTES) as file:
        text = file.read()
    try:
        value = parse_json(text)
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError as error:
        place = ascii(error.object[max(0, error.start - 30) : error.end])
        raise UserError(f"{path} holds half of a surrogate pair, at the end of {place}. Remove it.") from None
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON: {error}. Is it complete?") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}. Correct the file.") from None


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n")


def write_metadata(path: Path, kind: str, version: int, fields: Mapping[str, Any]) -> None:
    """Write the JSON file that describes a stored artifact."""
    write_json(path, {"format": kind, "version": version, **fields})


def _damaged(path: Path, cause: str) -> UserError:
    return UserError(f"{path} is damaged: {cause}. Copy it again, or delete it and run again.")


class _Fields(dict[str, Any]):
    def __init__(self, path: Path, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.path = path

    def __missing__(self, key: str) -> Any:
        raise _damaged(self.path, f"it has no '{key}'")


def read_metadata(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The fields that `write_metadata` stored, if the file is of this kind and no newer than `version`.

    Looking up a field that the file lacks raises UserError.
    """
    if not path.is_file():
        raise UserError(f"{path.parent} is not a vidgloss {kind}: it has no {path.name}.")
    try:
        fields = read_json(path)
    except UserError:
        raise _damaged(path, "it is not valid JSON") from None
    if not isinstance(fields, dict) or fields.pop("format", None) != kind:
        raise UserError(f"{path} does not describe a vidgloss {kind}.")
    if type(found := fields.pop("version", None)) is not int:
        raise _damaged(path, "it has no number for its 'version'")
    if found > version:
        raise UserError(f"{path} has format version {found}, and this vidgloss reads up to {version}. Upgrade it.")
    return _Fields(path, fields)


def read_metadata_as[T](shape: type[T], path: Path, kind: str, version: int) -> T:
    """The same as a dataclass, TypedDict or pydantic model, with every field checked, nested ones too."""
    try:
        return TypeAdapter(shape).validate_python(read_metadata(path, kind, version))
    except ValidationError as error:
        raise _damaged(path, f"'{'.'.join(map(str, error.errors()[0]['loc']))}' is missing or wrong") from None


def digest(*values: Any) -> str:
    """A short, stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:24]


def content_digest(path: Path) -> str:
    """A short hash of a file's bytes, or of the names and bytes of a folder's visible files."""
    if path.is_dir():
        return digest({item.name: content_digest(item) for item in path.iterdir() if not item.name.startswith(".")})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def remembered_digest(path: Path, memory: Path) -> str:
    """`content_digest` of a file, which is read only once while it stays as it is: videos come in terabytes."""
    status = path.stat()
    key = digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = memory / key[:2] / key
    if not note.exists() or not re.fullmatch(b"[0-9a-f]{24}", note.read_bytes()):
        write_text(note, content_digest(path))
    return note.read_text()

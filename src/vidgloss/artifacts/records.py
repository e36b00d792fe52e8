"""A user's rows, one at a time, from CSV, TSV, JSON Lines, Parquet or parallel text files. Every cell is text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from vidgloss.artifacts.delimited import Row, find_header, header_by_position, nearest_columns, plain_name, read_rows
from vidgloss.artifacts.files import lines_of, open_text, parse_json, read_lines, unique_keys
from vidgloss.errors import UserError

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".gz", ".bz2", ".xz", ".zst")
# Numbers stay as they were written, and NaN is pandas' missing value.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, object_pairs_hook=unique_keys
)

Columns = Mapping[str, int | str]


@dataclass(frozen=True)
class Records:
    origin: str  # for messages: the file, and the line of its header
    roles: set[str]  # those that it has
    unread: list[str]  # the names of its other columns
    rows: Iterator[Row]  # with their cells under their roles


def open_records(path: Path, columns: Columns, optional: Sequence[str] = ()) -> Records:
    """A table with `columns`, by role, and those of `optional` that it has. Only `rows` reads past its head.

    `columns` holds names or, for a table without a header, positions from 1. A nested field is named like "text.en".
    """
    if (suffix := path.suffix.lower()) in UNREAD_SUFFIXES:
        raise UserError(f"{path} cannot be read as it is. Unpack it, or save it as CSV, TSV, JSON Lines or Parquet.")
    if suffix in JSON_SUFFIXES:
        line, fields = next(_objects(path), (0, {}))
        if not line:
            raise UserError(f"{path} is empty.")
        origin, held = f"{path}, line {line}", list(fields)
        names = _match(f"{origin},", held, columns, optional)
        rows = _read_json_lines(path, names, optional)
    elif suffix in PARQUET_SUFFIXES:
        from vidgloss.artifacts import parquet_records  # Arrow is too heavy for planning

        origin, held = str(path), parquet_records.column_names(path)
        names = _match(origin, held, columns, optional)
        rows = parquet_records.read_rows(path, names)
    else:
        return _open_delimited(path, columns, optional)
    return Records(origin, set(names), [name for name in held if name not in names.values()], rows)


def _open_delimited(path: Path, columns: Columns, optional: Sequence[str]) -> Records:
    if not (names := {role: column for role, column in columns.items() if isinstance(column, str)}):
        header = header_by_position(path, {role: int(column) for role, column in columns.items()})
        return Records(str(path), set(columns), [], read_rows(path, header))
    header = find_header(path, list(dict.fromkeys(names.values())), optional=optional)
    names = {role: role for role in optional if role in header.places} | names
    rows = (
        Row(row.line, {role: row[name] for role, name in names.items()}, row.delimiter)
        for row in read_rows(path, header)
    )
    unread = [name.strip() for place, name in enumerate(header.names) if place not in header.places.values()]
    return Records(f"{path}, line {header.line}", set(names), unread, rows)


def read_parallel(files: Mapping[str, Path]) -> Iterator[Row]:
    """Line k of each file, under the file's key. Lines that are blank in all files are skipped."""
    for number, lines in enumerate(zip_longest(*map(read_lines, files.values())), 1):
        cells = {role: (line or "").strip() for role, line in zip(files, lines, strict=True)}
        if any(cells.values()):
            if None in lines:
                counts = (f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in files.values())
                raise UserError(f"The files must match line for line, but {' and '.join(counts)}.")
            yield Row(number, cells, "")


def _match(place: str, held: Sequence[str], columns: Columns, optional: Sequence[str]) -> dict[str, str]:
    """For each role, the one of the `held` names that stands for it."""
    found = {}
    for role, column in {**{role: role for role in optional}, **columns}.items():
        if isinstance(column, int):
            alike = list(held[column - 1 : column])
        else:
            alike = [name for name in held if name == column]
            alike = alike or [name for name in held if plain_name(name) == plain_name(column)]
        if len(alike) > 1:
            raise UserError(f"{place} has two columns named '{column}'. Rename or remove one.")
        if alike:
            found[role] = alike[0]
        elif isinstance(column, int):
            raise UserError(f"{place} has no column {column}. It has {len(held)}.")
        elif role in columns:
            raise UserError(f"{place} {nearest_columns([column, *map(str, columns.values()), *optional], held)}")
    return found


def _objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_text(path) as file:
        for line, text in enumerate(lines_of(file, path), 1):
            if text := text.removeprefix("\ufeff").strip():  # where files were joined
                try:
                    yield line, _flattened(parse_json(text, DECODER))
                except ValueError as error:
                    reason = getattr(error, "msg", error)
                    raise UserError(
                        f"{path}, line {line}: {reason}. Each line must be one whole JSON object."
                    ) from None


def _read_json_lines(path: Path, first: Mapping[str, str], optional: Sequence[str]) -> Iterator[Row]:
    """`first` has the names in the first row. In a later one, a missing field is an empty cell."""

    @lru_cache
    def names_among(held: tuple[str, ...]) -> dict[str, str]:
        spelt = set(map(plain_name, held))
        lacking = dict.fromkeys(name for name in first.values() if plain_name(name) not in spelt)
        return _match(f"{path}, line {line},", [*held, *lacking], first, optional)

    for line, fields in _objects(path):
        names = names_among(tuple(fields))
        yield Row(line, {role: _text(fields.get(name), path, line, name) for role, name in names.items()}, "")


def _flattened(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("it holds a list or a bare value")
    fields: dict[str, Any] = {}
    for key, item in value.items():
        nested = _flattened(item) if isinstance(item, dict) else {}
        fields |= {f"{key}.{name}": inner for name, inner in nested.items()} or {key: item}
    return fields


def _text(value: Any, path: Path, line: int, name: str) -> str:
    if not isinstance(value, str | None):
        raise UserError(f"{path}, line {line}: '{name}' is not text or a number. Write one row for each sentence.")
    try:
        return (value or "").encode().decode().strip()
    except UnicodeEncodeError:
        raise UserError(f"{path}, line {line}: '{name}' holds half of a surrogate pair. Remove it.") from None

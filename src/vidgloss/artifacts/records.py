"""A user's rows, one at a time, from CSV, TSV, JSON Lines, Parquet or parallel text files. Every cell is text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from vidgloss.artifacts.delimited import Row, plain_name, read_headless_table, read_table
from vidgloss.artifacts.files import open_text, parse_json, read_lines, unique_keys
from vidgloss.errors import UserError

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".gz", ".bz2", ".xz", ".zst")
BATCH_ROWS = 10_000
# Numbers stay as they were written, and NaN is pandas' missing value.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, object_pairs_hook=unique_keys
)

Columns = Mapping[str, int | str]


def read_records(path: Path, columns: Columns, optional: Sequence[str] = ()) -> Iterator[Row]:
    """The rows of a table, with their cells under the keys of `columns`, and those of `optional` that it has.

    `columns` holds names or, for a table without a header, positions from 1. A nested field is named like "text.en".
    """
    if (suffix := path.suffix.lower()) in UNREAD_SUFFIXES:
        raise UserError(f"{path} cannot be read as it is. Unpack it, or save it as CSV, TSV, JSON Lines or Parquet.")
    names = {role: column for role, column in columns.items() if isinstance(column, str)}
    if suffix in JSON_SUFFIXES:
        yield from _read_json_lines(path, columns, optional)
    elif suffix in PARQUET_SUFFIXES:
        yield from _read_parquet(path, columns, optional)
    elif not names:
        yield from read_headless_table(path, {role: int(column) for role, column in columns.items()})
    else:
        wanted = {role: role for role in optional} | names
        for row in read_table(path, list(dict.fromkeys(names.values())), optional=optional):
            yield Row(row.line, {role: row[name] for role, name in wanted.items() if name in row.cells}, row.delimiter)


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
    by_column = {column: name for place, name in enumerate(held, 1) for column in (place, plain_name(name))}
    by_column.update(zip(held, held, strict=True))
    found = {}
    for role, column in {**{role: role for role in optional}, **columns}.items():
        if name := by_column.get(column) or by_column.get(plain_name(str(column))):
            found[role] = name
        elif role in columns:
            raise UserError(f"{place} has no column {column!r}. It has: {', '.join(held)}.")
    return found


def _read_json_lines(path: Path, columns: Columns, optional: Sequence[str]) -> Iterator[Row]:
    @cache
    def names_among(held: tuple[str, ...]) -> dict[str, str]:
        """Only the first row must be whole. In a later one, a missing field is an empty cell."""
        return _match(f"{path}, line {line},", (*held, *first.values()), columns, optional)

    first: dict[str, str] = {}
    with open_text(path) as file:
        for line, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                fields = _flattened(parse_json(text, DECODER))
            except ValueError as error:
                reason = getattr(error, "msg", error)
                raise UserError(f"{path}, line {line}: {reason}. Each line must be one whole JSON object.") from None
            names = names_among(tuple(fields))
            first = first or names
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


def _read_parquet(path: Path, columns: Columns, optional: Sequence[str]) -> Iterator[Row]:
    try:
        file = pq.ParquetFile(path, pre_buffer=False)
        names = _match(str(path), file.schema_arrow.empty_table().flatten().column_names, columns, optional)
        line = 0
        for batch in file.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names.values()))):
            table = pa.table(batch).flatten()
            for cells in zip(*(_as_text(table[name], path, name) for name in names.values()), strict=True):
                line += 1
                if any(cells):
                    yield Row(line, dict(zip(names, cells, strict=True)), "")
    except pa.ArrowInvalid as error:
        raise UserError(f"{path} is not a complete Parquet file ({error}). Save it again.") from None


def _as_text(column: pa.ChunkedArray, path: Path, name: str) -> list[str]:
    if pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        raise UserError(f"{path}: '{name}' is of type {column.type}. Write one text, or one number, in each row.")
    texts, missing = column.cast(pa.large_string()).to_pylist(), column.is_null(nan_is_null=True).to_pylist()
    return ["" if is_missing else text.strip() for text, is_missing in zip(texts, missing, strict=True)]

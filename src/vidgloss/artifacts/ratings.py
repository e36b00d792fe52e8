"""The key to a set of blinded rating sheets, and the reading of the sheets that come back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict
from zipfile import BadZipFile, ZipFile
from zlib import error as DecompressionError

from vidgloss.artifacts.delimited import read_table
from vidgloss.artifacts.files import read_metadata_as, write_metadata
from vidgloss.errors import UserError

KIND, VERSION = "key to rating sheets", 1
LETTERS = "ABCD"
MAX_BYTES, MAX_UNPACKED_BYTES = 20_000_000, 50_000_000


@dataclass(frozen=True)
class Item:
    """A row of one rater's sheet. Its code is a hash of all that it shows, so it cannot outlive its translations."""

    rater: int
    segment: str
    clip: str
    runs: list[str]  # whose translations are A, B and so on


class Key(TypedDict):
    items: dict[str, Item]  # by code


def write_key(path: Path, items: Mapping[str, Item]) -> None:
    write_metadata(path, KIND, VERSION, {"items": {code: asdict(item) for code, item in items.items()}})


def read_key(path: Path) -> dict[str, Item]:
    return read_metadata_as(Key, path, KIND, VERSION)["items"]


def read_ranks(sheets: Sequence[Path], key: Mapping[str, Item]) -> dict[str, list[int | None]]:
    """By code, the ranks of A, B and so on, for each item that has any. A rank that was left empty is None."""
    columns = [f"Rank {letter}" for letter in LETTERS[: len(next(iter(key.values())).runs)]]
    ranks: dict[str, list[int | None]] = {}
    places: dict[str, str] = {}
    for sheet in sheets:
        for line, cells in _rows(sheet, ["Item", *columns]):
            code, place = cells["Item"].lower(), f"{sheet}, row {line}"
            if not any(cells[column] for column in columns):
                continue
            if not code:
                raise UserError(f"{place} has ranks but no item. Restore its Item cell from the original sheet.")
            if code not in key:
                raise UserError(
                    f"{place}: item '{cells['Item']}' is not in this study's current sheets. The sheet belongs to "
                    "another study, or the translations or ranking settings have changed since it was made, or the "
                    "cell was edited. Restore the cell, or move the sheet out of the folder."
                )
            given = [_rank(cells[column], len(columns), f"{place}, {column}") for column in columns]
            if ranks.setdefault(code, given) != given:
                raise UserError(
                    f"{place} and {places[code]} rank the same item differently. Each rater has a sheet of their own: "
                    "keep only the last version of each."
                )
            places[code] = place
    return ranks


def _rank(text: str, worst: int, place: str) -> int | None:
    if not text:
        return None
    with suppress(ValueError):
        if (rank := float(text.replace(",", "."))) in range(1, worst + 1):
            return int(rank)
    raise UserError(f"{place}: '{text}' is not a rank. Write a whole number from 1 to {worst}, or nothing.")


def _rows(sheet: Path, columns: list[str]) -> Iterator[tuple[int, Mapping[str, str]]]:
    if sheet.stat().st_size > MAX_BYTES:
        raise UserError(f"{sheet} is over {MAX_BYTES // 10**6} MB, too large for a rating sheet. Move it elsewhere.")
    if sheet.suffix.lower() in (".csv", ".tsv", ".txt"):
        return ((row.line, row.cells) for row in read_table(sheet, columns))
    if sheet.suffix.lower() == ".xlsx":
        return _workbook_rows(sheet, columns)
    raise UserError(f"{sheet} is not a rating sheet that can be read. Save it as .xlsx, .csv or .tsv, or move it.")


def _workbook_rows(sheet: Path, columns: list[str]) -> Iterator[tuple[int, Mapping[str, str]]]:
    """The rows below the header, on every worksheet that has one."""
    found = False
    for rows in _worksheets(sheet):
        places: list[int] = []
        for line, cells in rows:
            if places:
                yield line, {column: cells.get(place, "") for column, place in zip(columns, places, strict=True)}
            elif set(columns) <= set(names := [text.title() for text in cells.values()]):
                if repeated := [column for column in columns if names.count(column) > 1]:
                    raise UserError(f"{sheet} has two columns named '{repeated[0]}'. Rename or remove one.")
                places, found = [list(cells)[names.index(column)] for column in columns], True
    if not found:
        raise UserError(f"{sheet} has no header with the columns {', '.join(columns)}. Restore it.")


def _worksheets(sheet: Path) -> list[list[tuple[int, dict[int, str]]]]:
    """Each worksheet's rows by their numbers, with only the cells that are filled, by their columns."""
    from openpyxl import load_workbook  # here, so that other tables do not load it

    try:
        with ZipFile(sheet) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UserError(
                    f"{sheet} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, too large for a rating sheet. "
                    "Save its ranks as .csv, or move it elsewhere."
                )
        with closing(load_workbook(sheet, read_only=True, data_only=True)) as workbook:
            for worksheet in workbook.worksheets:
                worksheet.reset_dimensions()  # or every row is as wide as the farthest cell
            return [
                [(line, _filled(values)) for line, values in enumerate(worksheet.values, 1) if values]
                for worksheet in workbook.worksheets
            ]
    except BadZipFile, DecompressionError, LookupError, SyntaxError, TypeError, ValueError:
        raise UserError(f"{sheet} is damaged, or has a password. Save it again as a plain .xlsx file.") from None


def _filled(values: Sequence[object]) -> dict[int, str]:
    return {place: " ".join(str(value).split()) for place, value in enumerate(values) if value is not None}

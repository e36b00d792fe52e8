"""The one reader of CSV and TSV tables, as people and spreadsheets save them. Every cell stays text."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path

from vidgloss.artifacts.files import open_text
from vidgloss.errors import UserError

DELIMITERS = "\t,;"
HEADER_WITHIN = 100  # lines
# The cells of a TSV file that get quotes: from CSV libraries, and from Excel.
QUOTED_BY_WRITERS = (re.compile(r'["\r\n]'), re.compile(r'["\r\n,]'))


@dataclass(frozen=True, slots=True)
class Row:
    line: int  # of the file, counted from 1, where the row starts
    cells: dict[str, str]  # by the caller's column names, without the spaces around them
    delimiter: str

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def number(self, column: str) -> float:
        """Raises ValueError for anything else. Semicolons between the cells go with a decimal comma."""
        return float(self[column].replace(",", ".") if self.delimiter == ";" else self[column])


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    quoted: bool
    names: list[str]
    columns: Sequence[str]  # the layout that it matches


def read_table(path: Path, *layouts: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """The rows that are not empty, one at a time: `read_table(path, ["id", "zh"], ["en", "zh"])`.

    The header is the first line that names all the columns of a layout, in any order and letter case. Rows hold
    the columns of the first such layout, and those of `optional` that the file has.
    """
    header = _find_header(path, layouts)
    places = {
        name: header.names.index(_plain(name)) for name in (*header.columns, *optional) if _plain(name) in header.names
    }
    if repeated := [name for name in places if header.names.count(_plain(name)) > 1]:
        raise UserError(f"{path} has two columns named '{repeated[0]}'. Rename or remove one.")
    width = len(header.names)
    for line, record in _records(path, header):
        cells = [cell.strip() for cell in record] + [""] * (width - len(record))
        if any(cells[width:]):
            raise UserError(
                f"{path}, line {line}: the row has more cells than the header's {width}. "
                f"Put quotes around a cell that holds {header.delimiter!r}, or name every column."
            )
        if any(cells):
            yield Row(line, {name: cells[place] for name, place in places.items()}, header.delimiter)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _find_header(path: Path, layouts: Sequence[Sequence[str]]) -> _Header:
    with open_text(path, newline="") as file:
        for line, text in enumerate(islice(file, HEADER_WITHIN), 1):
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
                names = [_plain(cell) for cell in cells]
                for layout in layouts:
                    if all(_plain(column) in names for column in layout):
                        return _Header(line, delimiter, f'"{cells[-1]}"' in text, names, layout)
    expected = " or ".join(f"({', '.join(layout)})" for layout in layouts)
    raise UserError(
        f"{path} has no header with the columns {expected}. "
        "Add one above the rows, and separate the columns with commas, semicolons or tabs."
    )


def _records(path: Path, header: _Header) -> Iterator[tuple[int, list[str]]]:
    quoted = header.delimiter != "\t" or header.quoted or _quotes_are_syntax(path, header)
    with open_text(path, newline="") as file:
        reader = csv.reader(
            islice(file, header.line, None),
            delimiter=header.delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = header.line + 1
        try:
            for record in reader:
                yield line, record
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise UserError(f"{path}, line {line}: {error}. Is a quotation mark unclosed, or not doubled?") from None


def _quotes_are_syntax(path: Path, header: _Header) -> bool:
    """Whether a TSV file is, to the letter, what a writer that quotes would have saved. If not, its quotes are text."""
    writers = list(QUOTED_BY_WRITERS)
    with open_text(path, newline="") as file:
        lines, same_lines = tee(islice(file, header.line, None))
        reader, taken = csv.reader(lines, delimiter="\t", strict=True), 0
        try:
            for record in reader:
                saved = "".join(islice(same_lines, reader.line_num - taken)).rstrip("\r\n")
                taken = reader.line_num
                writers = [writer for writer in writers if _as_written(record, writer) == saved]
                if not writers:
                    return False
        except csv.Error:
            return False
    return True


def _as_written(record: list[str], needs_quotes: re.Pattern[str]) -> str | None:
    if any("\t" in cell and "\n" in cell for cell in record):  # rows between two stray quotes, not one cell
        return None
    return "\t".join(
        '"' + cell.replace('"', '""') + '"' if "\t" in cell or needs_quotes.search(cell) else cell for cell in record
    )

"""The one reader of CSV and TSV tables, as people and spreadsheets save them. Every cell stays text."""

import csv
import difflib
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, tee
from pathlib import Path

from vidgloss.artifacts.files import lines_of, open_text
from vidgloss.errors import UserError

DELIMITERS = "\t,;"
HEADER_WITHIN = 100  # lines
USUAL_BREAKS = 2  # in one row. Once a table has shown that its cells hold line breaks, so few raise no doubt
NAME_PADDING = 8  # characters by which a cell may be longer than the name that it spells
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
class Header:
    line: int  # 0 in a table without one
    delimiter: str
    quoted: bool
    names: list[str]  # as they are written
    places: Mapping[str, int]  # of the caller's columns, from 0
    spaced: bool = False  # whether a space follows the delimiter


def read_table(path: Path, *layouts: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """The rows that are not empty, one at a time: `read_table(path, ["id", "zh"], ["en", "zh"])`.

    The header is the first line that names all the columns of a layout, in any order and letter case. Rows hold
    the columns of the first such layout, and those of `optional` that the file has.
    """
    yield from read_rows(path, find_header(path, *layouts, optional=optional))


def read_rows(path: Path, header: Header) -> Iterator[Row]:
    """Where files were joined, their headers are skipped."""
    width, columns = len(header.names), {plain_name(name): place for name, place in header.places.items()}
    first, longest = min(columns.values()), max(map(len, columns)) + NAME_PADDING
    for line, record in _records(path, header):
        cells = [cell.strip() for cell in record] + [""] * (width - len(record))
        if len(cells[first]) <= longest and _is_header(path, line, cells, header):
            continue
        if any(cells[width:]):
            raise UserError(
                f"{path}, line {line}: the row has more cells than the {'header' if header.line else 'usual row'}'s "
                f"{width}. "
                f"Put quotes around a cell that holds {header.delimiter!r}, or name every column."
            )
        if any(cells):
            yield Row(line, {name: cells[place] for name, place in header.places.items()}, header.delimiter)


def _is_header(path: Path, line: int, cells: list[str], header: Header) -> bool:
    names = [plain_name(cell) for cell in cells]
    if not all(plain_name(column) in names for column in header.places):
        return False
    if not header.line:
        raise UserError(f"{path}, line {line}: this is a header. Give the columns' names, not their positions.")
    if any(names[place] != plain_name(column) for column, place in header.places.items()):
        raise UserError(f"{path}, line {line}: a second header puts the columns in another order. Keep to one order.")
    return True


@lru_cache
def plain_name(name: str) -> str:
    """What two spellings of a column's name share. A joined file's byte-order mark hides the quotes after it."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name)).strip(' \ufeff"').casefold()


def nearest_columns(wanted: Sequence[str], held: Sequence[str]) -> str:
    """For a message: the first of `wanted` that is not among `held`, and what may be meant for it."""
    spare = {plain_name(name): name for name in held if name}
    lacking = [column for column in wanted if spare.pop(plain_name(column), None) is None][0]
    nearest = difflib.get_close_matches(plain_name(lacking), [name for name in spare if len(name) < 100], 1, 0.4)
    listed = textwrap.shorten(", ".join(filter(None, held)), 200, placeholder=" ...")
    hint = f" The nearest is {spare[nearest[0]]!r}." if nearest else ""
    return f"has no column {lacking!r}. It has: {listed}.{hint}"


def find_header(path: Path, *layouts: Sequence[str], optional: Sequence[str] = ()) -> Header:
    """Reads only the first lines."""
    best, likeliest = (0, False), ""
    with open_text(path, newline="") as file:
        for line, text in enumerate(islice(lines_of(file, path), HEADER_WITHIN), 1):
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
                names = [plain_name(cell) for cell in cells]
                for layout in layouts:
                    if (found := sum(plain_name(column) in names for column in layout)) == len(layout):
                        places = _places(f"{path}, line {line}", names, (*layout, *optional))
                        spaced = delimiter != "\t" and f"{delimiter} " in text
                        return Header(line, delimiter, f'"{cells[-1]}"' in text, cells, places, spaced)
                    if (likeness := (found, sum(map(bool, names)) > 1)) > best:
                        best, likeliest = likeness, f"Line {line} {nearest_columns([*layout, *optional], cells)}"
    expected = " or ".join(f"({', '.join(layout)})" for layout in layouts)
    remedy = likeliest or "Add one above the rows, and separate the columns with commas, semicolons or tabs."
    raise UserError(f"{path} has no header with the columns {expected}. {remedy}")


def _places(origin: str, names: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    places = {}
    for column in wanted:
        match [place for place, name in enumerate(names) if name == plain_name(column)]:
            case [place]:
                places[column] = place
            case [first, second, *_]:
                raise UserError(
                    f"{origin} has two columns named '{column}' (columns {first + 1} and {second + 1}). "
                    "Rename or remove one."
                )
    return places


def header_by_position(path: Path, positions: Mapping[str, int]) -> Header:
    """For a table without one, with positions from 1: the separator that gives most of the first rows one width."""
    least_width = max(positions.values())
    with open_text(path, newline="") as file:
        lines = list(islice(filter(str.strip, lines_of(file, path)), HEADER_WITHIN))
    shapes = Counter[tuple[str, int]]()
    for delimiter in DELIMITERS:
        with suppress(csv.Error):  # a stray quotation mark, which reading the rows will place
            rows = csv.reader(lines, delimiter=delimiter, quotechar=None if delimiter == "\t" else '"')
            shapes.update((delimiter, len(cells)) for cells in rows if len(cells) >= least_width)
    # Sentences hold commas and semicolons, and hardly ever tabs.
    tabbed = Counter({shape: rows for shape, rows in shapes.items() if shape[0] == "\t" and 2 * rows > len(lines)})
    if not (best := (tabbed or shapes).most_common(2)):
        raise UserError(f"{path} has no row of {least_width} columns, separated by commas, semicolons or tabs.")
    ((delimiter, width), count), ((other, _), other_count) = best[0], best[-1]
    if other != delimiter and other_count == count and width > 1:
        raise UserError(f"{path} could be separated by {delimiter!r} or by {other!r}. Add a header, or use tabs.")
    starts_quoted = all(line.startswith('"') and line.rstrip().endswith('"') and '"\t"' in line for line in lines)
    spaced = delimiter != "\t" and all(line.count(delimiter) == line.count(f"{delimiter} ") for line in lines)
    return Header(0, delimiter, starts_quoted, [""] * width, {name: at - 1 for name, at in positions.items()}, spaced)


def _records(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    quoted = header.delimiter != "\t" or header.quoted or _quotes_are_syntax(path, header)
    with open_text(path, newline="") as file:
        reader = csv.reader(
            islice(lines_of(file, path), header.line, None),
            delimiter=header.delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line, has_line_breaks = header.line + 1, False
        try:
            for record in reader:
                last = header.line + reader.line_num
                if last - line >= (USUAL_BREAKS + 1 if has_line_breaks else 1) and _holds_rows(record, header):
                    raise UserError(
                        f"{path}, line {line}: a quotation mark makes one row of lines {line} to {last}, which look "
                        "like several. If it is part of the text, double it and put quotes around its cell. If the "
                        "lines are one row, join them."
                    )
                yield line, record
                line, has_line_breaks = last + 1, has_line_breaks or last > line
        except csv.Error as error:
            raise UserError(f"{path}, line {line}: {error}. Is a quotation mark unclosed, or not doubled?") from None


def _holds_rows(record: list[str], header: Header) -> bool:
    """Whether most lines of a record would be whole rows. A comma before a space is prose, if the header has none."""
    if header.quoted or sum(len(cell.splitlines()) > 1 for cell in record) > 1:  # two stray marks make only one cell
        return False
    separator = re.compile(header.delimiter + ("" if header.spaced else "(?=[^ ])"))
    needed = (sum(map(bool, header.names)) or len(header.names)) - 1
    lines = [line for line in header.delimiter.join(record).splitlines() if line.strip()]
    whole = sum(len(separator.findall(line)) >= needed for line in lines)
    return whole > max(1, len(lines) / 2)


def _quotes_are_syntax(path: Path, header: Header) -> bool:
    """Whether a TSV file is, to the letter, what a writer that quotes would have saved. If not, its quotes are text."""
    with open_text(path) as file:
        if not any('"' in line for line in lines_of(file, path)):
            return False
    writers = list(QUOTED_BY_WRITERS)
    with open_text(path, newline="") as file:
        lines, same_lines = tee(islice(lines_of(file, path), header.line, None))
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

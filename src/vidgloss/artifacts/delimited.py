"""The one reader of CSV and TSV tables, as people and spreadsheets save them. Every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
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
    present = [name for name in (*header.columns, *optional) if plain_name(name) in header.names]
    places = {name: header.names.index(plain_name(name)) for name in present}
    if repeated := [name for name in places if header.names.count(plain_name(name)) > 1]:
        raise UserError(f"{path} has two columns named '{repeated[0]}'. Rename or remove one.")
    yield from _rows(path, header, places)


def read_headless_table(path: Path, positions: Mapping[str, int]) -> Iterator[Row]:
    """The same for a table without a header, with columns by their positions from 1."""
    rows = _rows(path, _usual_shape(path, max(positions.values())), {name: at - 1 for name, at in positions.items()})
    for row in islice(rows, 1):
        if all(plain_name(cell) == plain_name(name) for name, cell in row.cells.items()):
            raise UserError(f"{path}, line {row.line}: this is a header. Give the columns' names, not their positions.")
        yield row
    yield from rows


def _rows(path: Path, header: _Header, places: Mapping[str, int]) -> Iterator[Row]:
    width = len(header.names)
    for line, record in _records(path, header):
        cells = [cell.strip() for cell in record] + [""] * (width - len(record))
        if any(cells[width:]):
            raise UserError(
                f"{path}, line {line}: the row has more cells than the {'header' if header.line else 'usual row'}'s "
                f"{width}. "
                f"Put quotes around a cell that holds {header.delimiter!r}, or name every column."
            )
        if any(cells):
            yield Row(line, {name: cells[place] for name, place in places.items()}, header.delimiter)


def plain_name(name: str) -> str:
    """What two spellings of a column's name share."""
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _find_header(path: Path, layouts: Sequence[Sequence[str]]) -> _Header:
    with open_text(path, newline="") as file:
        for line, text in enumerate(islice(file, HEADER_WITHIN), 1):
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
                names = [plain_name(cell) for cell in cells]
                for layout in layouts:
                    if all(plain_name(column) in names for column in layout):
                        return _Header(line, delimiter, f'"{cells[-1]}"' in text, names, layout)
    expected = " or ".join(f"({', '.join(layout)})" for layout in layouts)
    raise UserError(
        f"{path} has no header with the columns {expected}. "
        "Add one above the rows, and separate the columns with commas, semicolons or tabs."
    )


def _usual_shape(path: Path, least_width: int) -> _Header:
    """In place of a header: the separator that gives most of the first rows one width, and that width."""
    with open_text(path, newline="") as file:
        lines = list(islice(filter(str.strip, file), HEADER_WITHIN))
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
    return _Header(0, delimiter, starts_quoted, [""] * width, ())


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
    with open_text(path) as file:
        if not any('"' in line for line in file):
            return False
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

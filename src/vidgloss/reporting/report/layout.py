"""A table's cells as the page sets them: in parts that fit a window, and a sheet of A4."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, groupby

from vidgloss.artifacts.tables import Column, Estimate, Table
from vidgloss.reporting.formats import printed_rows

MAX_COLUMNS = 13


@dataclass(frozen=True)
class Cell:
    column: Column
    text: str
    interval: str = ""
    repeated: bool = False  # it is the label of the row above
    span: tuple[float, ...] = ()  # the value and its interval, from -1 to 1, where 1 is the table's largest


def cells(table: Table) -> list[list[Cell]]:
    columns, rows = table.filled_columns, []
    estimates = [cell for row in table.rows for cell in row.values() if isinstance(cell, Estimate)]
    largest = max((abs(end) for estimate in estimates for end in estimate.interval or ()), default=0) or 1

    def cell(column: Column, value: object, text: str) -> Cell:
        if column.label and not text:
            return Cell(column, str(value or ""), repeated=True)
        if isinstance(value, Estimate) and value.interval:
            number, bracket, interval = text.rpartition(" [")
            span = tuple(part / largest for part in (value.value, *value.interval))
            return Cell(column, number, bracket.strip() + interval, span=span)
        return Cell(column, text)

    for row, texts in zip(table.rows, printed_rows(table), strict=True):
        rows.append([cell(column, row.get(column.key), text) for column, text in zip(columns, texts, strict=True)])
    return rows


def parts(table: Table) -> list[Table]:
    """A wide table becomes its scores, its differences within groups, and those from rivals, each with the labels."""
    if len(table.filled_columns) <= MAX_COLUMNS:
        return [table]
    labels = [column for column in table.filled_columns if column.label]
    others = sorted((column for column in table.filled_columns if not column.label), key=_topic)

    def part(columns: Sequence[Column]) -> Table:
        rows = [row for row in table.rows if any(row.get(column.key) is not None for column in columns)]
        return table.model_copy(update={"columns": [*labels, *columns], "rows": rows})

    def pieces(topic: list[Column]) -> list[Sequence[Column]]:
        """Where a topic is too wide, the paper's figures stand apart."""
        kinds = [topic] if len(topic) <= room else [list(kind) for _, kind in groupby(topic, lambda c: c.is_papers)]
        return [some for kind in kinds for some in batched(kind, room, strict=False)]

    room = MAX_COLUMNS - len(labels)
    return [part(some) for _, topic in groupby(others, _topic) for some in pieces(list(topic))]


def _topic(column: Column) -> int:
    return 2 if "vs_" in column.key else int("delta_" in column.key or column.key.startswith("p_"))

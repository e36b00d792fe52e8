"""A table's cells as the page sets them: whole on a screen, and in parts that fit a sheet of paper."""

from dataclasses import dataclass
from itertools import batched
from math import ceil

from vidgloss.artifacts.tables import Column, Estimate, Table
from vidgloss.reporting.formats import printed_rows

PRINTED_COLUMNS = 8  # besides the labels, on A4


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


def printed_parts(table: Table) -> list[list[int]]:
    """The columns of each part. Every part repeats the labels."""
    labels = [place for place, column in enumerate(table.filled_columns) if column.label or column.key == "target"]
    others = [place for place in range(len(table.filled_columns)) if place not in labels]
    size = ceil(len(others) / ceil(len(others) / PRINTED_COLUMNS)) if others else 1
    return [[*labels, *part] for part in batched(others, size, strict=False)]

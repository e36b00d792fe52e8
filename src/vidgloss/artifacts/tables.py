"""A table as a value, and the JSON file that stores it with its provenance."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from vidgloss.artifacts.files import read_metadata_as, write_metadata

VERSION = 1
P_VALUE = "p"  # a column format: three decimals, or "<0.001"


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Estimate(Part):
    """A number, and how far to trust it."""

    value: float
    interval: tuple[float, float] | None = None
    spread: float | None = None  # the standard deviation over seeds
    significant: bool | None = None  # None: not tested


Cell = Estimate | int | float | str | None
Row = dict[str, Cell]  # by column key; a missing key is an empty cell


class Column(Part):
    key: str  # its name in rows and in TSV
    heading: str
    format: str | None = None  # of numbers: a format specification such as "+.1f", or P_VALUE
    label: bool = False  # it names its row, so a repeat of the row above is printed blank

    def papers(self) -> Column:
        """The column for the paper's figures of the same quantity."""
        heading = self.heading.lower() if self.heading[1:].islower() else self.heading
        return Column(key=f"paper_{self.key}", heading=f"Paper's {heading}", format=self.format)

    @property
    def is_papers(self) -> bool:
        return self.key.startswith("paper_")


class Table(Part):
    title: str
    columns: list[Column]
    rows: list[Row]
    generated: bool  # whether the data is generated, which every format then says
    stamps: dict[str, str] = {}  # what else every format must say, TSV too, such as {"Recipe": "..."}
    notes: list[str] = []  # for readers: Markdown and LaTeX only

    @property
    def filled_columns(self) -> list[Column]:
        return [column for column in self.columns if any(row.get(column.key) is not None for row in self.rows)]


class StoredTable(Table):
    provenance: dict[str, Any]


def significant(value: float, digits: int) -> str:
    """With more digits for a value just below 1, such as a detector's threshold, which must not read as 1."""
    nines = int(-math.log10(1 - value)) if 0.999 < value < 1 else 0
    return f"{value:.{digits + nines}g}"


def store_table(path: Path, table: Table, provenance: Mapping[str, Any]) -> None:
    write_metadata(path, "table", VERSION, {**table.model_dump(exclude_defaults=True), "provenance": provenance})


def load_table(path: Path) -> tuple[Table, dict[str, Any]]:
    """A stored table and its provenance."""
    stored = dict(read_metadata_as(StoredTable, path, "table", VERSION))
    provenance = stored.pop("provenance")
    return Table(**stored), provenance

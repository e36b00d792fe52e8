"""What each kind of table works out from its plan, and the cells that all kinds share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vidgloss.artifacts.tables import Column, Estimate, Row
from vidgloss.catalog.metrics import Metric
from vidgloss.experiments.plans import Entry, Plan


@dataclass(frozen=True)
class Body:
    columns: list[Column]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)
    ids: Sequence[str] = ()  # of the test segments that it rests on


def label_columns(plan: Plan) -> list[Column]:
    return [Column(key=heading.lower(), heading=heading, label=True) for heading in plan.headings]


def score_column(metric: Metric) -> Column:
    return Column(key=metric.name, heading=metric.heading, format=f".{metric.digits}f")


def planned_cells(plan: Plan, entry: Entry) -> Row:
    """A row's labels, and the paper's figures."""
    cells: Row = {heading.lower(): label for heading, label in zip(plan.headings, entry.labels, strict=True)}
    for key, figure in entry.paper.items():
        cells[f"paper_{key}"] = Estimate(value=figure, significant=True) if key in entry.paper_marks else figure
    return cells

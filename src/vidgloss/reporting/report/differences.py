"""A difference in score between two systems, and what may honestly be said of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from vidgloss.artifacts.tables import Estimate, Row
from vidgloss.catalog.metrics import Metric


class Verdict(StrEnum):
    GAIN = "a gain"
    LOSS = "a loss"
    NONE = "no measurable difference"
    UNTESTED = "too little test data to tell"


@dataclass(frozen=True)
class Difference:
    table: str
    one: str
    other: str
    estimate: Estimate  # `one` less `other`
    tested: bool  # a table tests nothing where it has very few videos
    metric: Metric

    @classmethod
    def of(cls, table: str, one: str, other: str, cells: Row, kind: str, metric: Metric) -> Self | None:
        """From a row's cell of this `kind`, such as "delta", if it has that one."""
        own = [cell for name, cell in cells.items() if isinstance(cell, Estimate) and not name.startswith("paper_")]
        tested = any(cell.significant is not None for cell in own)
        cell = cells.get(f"{kind}_{metric.name}")
        return cls(table, one, other, cell, tested, metric) if isinstance(cell, Estimate) else None

    @property
    def verdict(self) -> Verdict:
        if (interval := self.estimate.interval) and interval[0] <= 0 <= interval[1]:
            return Verdict.NONE
        if not interval or not self.tested:
            return Verdict.UNTESTED
        return Verdict.GAIN if self.metric.sign * interval[0] > 0 else Verdict.LOSS

    @property
    def sentence(self) -> str:
        return f"{self.one} against {self.other}: {with_interval(self.estimate, self.metric, '+')}, {self.verdict}."


def with_interval(estimate: Estimate, metric: Metric, sign: str = "") -> str:
    """Such as "+1.2 BLEU [0.3, 2.1]", on one line."""
    digits = f"{sign}.{metric.digits}f"
    value, *ends = (format(number, digits).replace("-", "−") for number in (estimate.value, *(estimate.interval or ())))
    return f"{value}\xa0{metric.heading}" + ("\xa0[{},\xa0{}]".format(*ends) if ends else "")


def tally(differences: Sequence[Difference]) -> str:
    """So that the one which is quoted does not pass for all."""
    counts = Counter(difference.verdict for difference in differences)
    if len(counts) == 1:
        return f"So it is in {'both' if len(differences) == 2 else f'all {len(differences)}'} such comparisons."
    parts = ", ".join(f"{verdict} in {counts[verdict]}" for verdict in Verdict if counts[verdict])
    return f"Of {len(differences)} such comparisons: {parts}."

"""What the example browser shows, for either task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidgloss.reporting.report.charts import Chart

LONGEST_LIST = 6


class Clip(NamedTuple):
    corpus: str  # its folder, in the jobs' paths
    media_id: str
    start: float | None
    end: float | None


@dataclass(frozen=True)
class Output:
    system: str
    text: str
    score: float  # sentence chrF
    note: str = ""
    compared: bool = False  # it is one of the two that the list is ranked by


@dataclass(frozen=True)
class Example:
    id: str
    given: dict[str, tuple[str, str]]  # "Source", "Reference" and so on: the text and its language
    outputs: list[Output]
    language: str  # of the outputs
    clip: Clip | None = None
    remark: str = ""
    chart: Chart | None = None


@dataclass(frozen=True)
class View:
    section: str
    title: str
    note: str
    lists: dict[str, list[Example]] = field(default_factory=dict)


def highest(values: NDArray[np.floating], count: int) -> list[int]:
    return np.argsort(-values, kind="stable")[:count].tolist()


def wins_and_losses(gains: NDArray[np.floating], count: int) -> dict[str, list[int]]:
    """The places of the largest gains and losses. A tie is neither."""
    return {
        title: [place for place in highest(values, count) if values[place] > 0]
        for title, values in (("Largest wins", gains), ("Largest losses", -gains))
    }


def at_random(items: Sequence[object], count: int) -> list[int]:
    """The same places in every view, so that views can be compared."""
    return np.random.default_rng(0).permutation(len(items))[:count].tolist()

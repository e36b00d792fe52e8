"""Line charts as values. The report draws them as SVG, and `caption_figures` with Matplotlib, so the two agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import ceil, floor, log10

import numpy as np

Point = tuple[float, float]
MAX_POINTS = 200  # of a line: about one for every two pixels
TOUCHING, SHARED = 1.0, 0.15  # lines coincide if they are within 1% of the height, along 15% of the width


@dataclass(frozen=True)
class Line:
    label: str
    colour: str
    points: Sequence[Point]
    mark: Point | None = None  # the epoch that was kept
    dashed: bool = False
    level: bool = False  # its one value holds across the whole chart
    band: Sequence[tuple[float, float]] = ()  # each point's interval


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float], least_step: float = 0) -> Axis:
        """From one round number to another. An error of rounding, as in 100.00000000000001, adds no step."""
        low, *_, high = sorted([float(f"{value:.6g}") for value in values] * 2)
        extent = high - low or abs(high) or 1
        steps = (digit * 10.0**power for power in count(floor(log10(extent)) - 1) for digit in (1, 2, 5))
        step = next(step for step in steps if step >= max(extent / 5, least_step))
        first, last = floor(round(low / step, 6)), ceil(round(high / step, 6))
        if first == last:  # a constant, which may be the highest score that there is
            first, last = (first - 1, last) if high > 0 else (first, last + 1)
        return cls(first * step, last * step, step)

    def __call__(self, value: float) -> float:
        """How far along the axis a value lies, in per cent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[float]:
        steps = range(round((self.high - self.low) / self.step) + 1)
        return [round(self.low + number * self.step, 10) for number in steps]


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    lines: Sequence[Line]
    x_values: Sequence[float] = ()  # that the axis must include, besides the points

    @cached_property
    def x(self) -> Axis:
        sloping = (x for line in self.lines if not line.level for x, _ in line.points)
        return Axis.around([*self.x_values, *sloping] or [0], least_step=1)

    @cached_property
    def y(self) -> Axis:
        ends = [end for line in self.lines for interval in line.band for end in interval]
        return Axis.around([*ends, *(y for line in self.lines for _, y in line.points)])

    def course(self, line: Line) -> Sequence[Point]:
        """The points to join."""
        return [(x, line.points[0][1]) for x in (self.x.low, self.x.high)] if line.level else thinned(line.points)

    @cached_property
    def layers(self) -> list[int]:
        """How many lines lie on top of each. It is drawn so much wider, and shows at their sides."""
        across = np.linspace(self.x.low, self.x.high, 100)
        courses = [np.transpose(self.course(line)) for line in self.lines]
        heights = [np.interp(across, xs, ys, left=np.nan, right=np.nan) for xs, ys in courses]
        near = TOUCHING / 100 * (self.y.high - self.y.low)

        def coincide(one: int, other: int) -> bool:
            same = np.array_equal(courses[one], courses[other])  # a single point has no width to share
            return same or bool(np.mean(abs(heights[one] - heights[other]) < near) >= SHARED)

        layers = [0] * len(courses)
        for one in reversed(range(len(layers))):
            above = (layers[other] + 1 for other in range(one + 1, len(layers)) if coincide(one, other))
            layers[one] = max(above, default=0)
        return layers


def thinned(points: Sequence[Point], most: int = MAX_POINTS) -> Sequence[Point]:
    """A long line keeps the lowest and highest point of each stretch, so that no peak is lost."""
    if len(points) <= most:
        return points
    size = ceil(2 * len(points) / most)
    stretches = [points[first : first + size] for first in range(0, len(points), size)]
    return sorted({pick(part, key=lambda point: point[1]) for part in stretches for pick in (min, max)})

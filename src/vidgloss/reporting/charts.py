"""Line charts as values. The report draws them as SVG, and `caption_figures` with Matplotlib, so the two agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]
Floats = NDArray[np.float64]
MAX_POINTS = 200  # of a line: about one for every two pixels
TOUCHING, APART = 0.004, 0.013  # shares of a chart's height: lines that are so near are moved so far
SHARED = 0.15  # of a line's length. Less than that is a crossing
COINCIDING = "Where lines coincide, they are drawn slightly apart."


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

    @cached_property
    def drawn(self) -> list[Line]:
        """The lines as they are drawn. Where one would hide another it runs beside it, above and below by turns."""
        across, height = np.linspace(self.x.low, self.x.high, 100), self.y.high - self.y.low
        courses = [np.array(self._course(line), float).T for line in self.lines]

        def meets(course: Floats, xs: Floats, ys: Floats) -> NDArray[np.bool_]:
            return abs(_along(course, xs) - ys) < TOUCHING * height

        lanes: list[int] = []
        lines = []
        for line, own in zip(self.lines, courses, strict=True):
            xs = across[(across >= own[0, 0]) & (across <= own[0, -1])] if own.shape[1] > 1 else own[0]
            hidden = [n for n in range(len(lanes)) if meets(courses[n], xs, _along(own, xs)).sum() > SHARED * len(xs)]
            lanes.append(lane := next(lane for lane in count() if lane not in {lanes[n] for n in hidden}))
            touching = np.any([meets(courses[n], *own) for n in hidden], axis=0) | line.level
            shifted = own[1] + touching * (-1) ** lane * ceil(lane / 2) * APART * height
            points = list(zip(own[0].tolist(), shifted.tolist(), strict=True))
            mark = line.mark and (line.mark[0], float(np.interp(line.mark[0], own[0], shifted)))
            lines.append(replace(line, points=points, mark=mark))
        return lines

    @property
    def moves_lines(self) -> bool:
        return any(drawn.points != list(self._course(line)) for drawn, line in zip(self.drawn, self.lines, strict=True))

    def _course(self, line: Line) -> Sequence[Point]:
        return [(x, line.points[0][1]) for x in (self.x.low, self.x.high)] if line.level else thinned(line.points)


def _along(course: Floats, xs: Floats) -> Floats:
    return np.interp(xs, course[0], course[1], left=np.nan, right=np.nan)


def thinned(points: Sequence[Point], most: int = MAX_POINTS) -> Sequence[Point]:
    """A long line keeps the lowest and highest point of each stretch, so that no peak is lost."""
    if len(points) <= most:
        return points
    size = ceil(2 * len(points) / most)
    stretches = [points[first : first + size] for first in range(0, len(points), size)]
    return sorted({pick(part, key=lambda point: point[1]) for part in stretches for pick in (min, max)})

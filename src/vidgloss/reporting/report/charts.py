"""The geometry of small line charts, which the template draws as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import ceil, floor, log10

Point = tuple[float, float]
MAX_POINTS = 200  # of a line: about one for each pixel


@dataclass(frozen=True)
class Line:
    label: str
    colour: int
    points: Sequence[Point]
    mark: Point | None = None  # the epoch that was kept, or the moment of emission
    level: float | None = None  # a threshold


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float
    first_pixel: float
    last_pixel: float

    @classmethod
    def around(cls, values: Iterable[float], first_pixel: float, last_pixel: float, least_step: float = 0) -> Axis:
        """From one round number to another, in at most five steps."""
        low, *_, high = sorted([*values] * 2)
        extent = high - low or abs(high) or 1
        steps = (digit * 10.0**power for power in count(floor(log10(extent)) - 1) for digit in (1, 2, 5))
        step = next(step for step in steps if step >= max(extent / 4, least_step))
        first = floor(low / step)
        return cls(first * step, max(ceil(high / step), first + 1) * step, step, first_pixel, last_pixel)

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.first_pixel + share * (self.last_pixel - self.first_pixel), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = [self.low + number * self.step for number in range(round((self.high - self.low) / self.step) + 1)]
        return [(self(value), f"{round(value, 10):g}") for value in values]


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    lines: Sequence[Line]
    x_values: Sequence[float] = ()  # that the axes must include, besides the points
    y_values: Sequence[float] = ()
    width: int = 280
    height: int = 170

    @cached_property
    def x(self) -> Axis:
        values = [*self.x_values, *(x for line in self.lines for x, _ in line.points)]
        return Axis.around(values, 40, self.width - 12, least_step=1)

    @cached_property
    def y(self) -> Axis:
        values = [*self.y_values, *(y for line in self.lines for _, y in line.points)]
        return Axis.around(values, self.height - 34, 24)

    def path(self, line: Line) -> str:
        """A long line keeps the lowest and highest point of each stretch, so that no peak is lost."""
        points, size = line.points, ceil(2 * len(line.points) / MAX_POINTS)
        if len(points) > MAX_POINTS:
            stretches = [points[first : first + size] for first in range(0, len(points), size)]
            points = sorted({pick(part, key=lambda point: point[1]) for part in stretches for pick in (min, max)})
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in points)

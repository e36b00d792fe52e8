"""When captions are emitted, given a policy's level at each poll, and what that costs in latency."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
TIME_DECIMALS = 6  # so that 8 rows of 0.96 s and 3 of 2.56 s end at the same moment


@dataclass(frozen=True)
class Polls:
    """The polls of all events, end to end. Times are seconds into the video."""

    starts: Floats  # [events]
    ends: Floats  # [events]
    bounds: Integers  # [events + 1]: event i has polls bounds[i] to bounds[i + 1]
    times: Floats  # [polls]
    counts: Integers  # [polls, streams]: the rows that exist

    @property
    def deadlines(self) -> Floats:
        """When each event emits if no poll fires: its end, or its first row's if that is later."""
        return np.maximum(self.ends, self.times[self.bounds[1:] - 1])

    @property
    def next_times(self) -> Floats:
        """For each poll, the next chance to emit."""
        times = np.roll(self.times, -1)
        times[self.bounds[1:] - 1] = self.deadlines
        return times

    def emit(self, levels: Floats, threshold: float) -> tuple[Integers, Floats]:
        """For each event, the poll whose rows are captioned, and the time of emission."""
        never = len(levels)
        firing = np.minimum.reduceat(np.where(levels > threshold, np.arange(never), never), self.bounds[:-1])
        chosen = np.minimum(firing, self.bounds[1:] - 1)
        return chosen, np.where(firing < never, self.times[chosen], self.deadlines)

    def pooled_latency(self, times: Floats) -> float:
        """All the time waited, as a share of all the events' time."""
        return float((times - self.starts).sum() / (self.ends - self.starts).sum())

    def threshold_for(self, levels: Floats, latency: float) -> float:
        """The threshold whose pooled latency is nearest to `latency`."""
        # An event waits through a poll exactly when the threshold is at least the highest level so far.
        highest = np.concatenate([np.maximum.accumulate(part) for part in np.split(levels, self.bounds[1:-1])])
        steps, step_of_poll = np.unique(highest, return_inverse=True)
        waits = np.cumsum([0, *np.bincount(step_of_poll, self.next_times - self.times)])
        latencies = self.pooled_latency(self.times[self.bounds[:-1]]) + waits / (self.ends - self.starts).sum()
        # Midway between two levels, where a rounding error in either changes nothing.
        below = np.r_[0, steps[:-1]]
        thresholds = np.r_[np.minimum((below + steps) / 2, np.nextafter(steps, -np.inf)), steps[-1]]
        return float(thresholds[np.abs(latencies - latency).argmin()])

    def emit_at(self, levels: Floats, latency: float) -> tuple[Integers, Floats]:
        """As `emit`, for a cut with this pooled latency, to within one poll of one event.

        Where events have polls at the same times, a cut's latency moves in steps. Between two steps, a seeded share
        of the events waits for one more poll.
        """
        lots = np.random.default_rng(0).uniform(0, 10 ** -(TIME_DECIMALS + 1), len(self.starts))
        untied = levels + np.repeat(lots, np.diff(self.bounds))
        return self.emit(untied, self.threshold_for(untied, latency))

"""Intervals and tests whose unit is a group, such as a video, because its sentences are not independent."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from vidgloss.settings.tables import StatisticsSettings

Floats = NDArray[np.float64]
ROUNDING = 1e-12  # scores that differ by less are equal
UNBOUNDED = (-math.inf, math.inf)


class Bootstrap:
    """Resamples whole groups. One instance gives every system the same resamples, so their differences are paired.

    A set of draws is an array whose first row is the sample itself, and whose other rows are the resamples:

        bootstrap = Bootstrap(videos, settings, seed)
        gain = bootstrap.means(after) - bootstrap.means(before)
        gain[0], bootstrap.interval(gain), bootstrap.p_value(gain)
    """

    def __init__(self, groups: Sequence[str], settings: StatisticsSettings, seed: int) -> None:
        """`groups` names the group of each item."""
        _, self._group_of, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.groups = len(self._sizes)
        self.confidence = settings.confidence
        # Unequal groups say as much as fewer equal ones would: Kish's effective number.
        self._freedom = max(1.0, self._sizes.sum() ** 2 / np.square(self._sizes).sum() - 1)
        generator = np.random.default_rng(seed)
        self._weights = np.ones((1 + settings.resamples, self.groups))  # how often each draw takes each group
        for weights in self._weights[1:]:
            weights[:] = np.bincount(generator.integers(self.groups, size=self.groups), minlength=self.groups)

    def group_totals(self, values: ArrayLike) -> Floats:
        """(items, ...) to (groups, ...): the observations that a test may treat as independent."""
        values = np.asarray(values, np.float64)
        totals = np.zeros((self.groups, *values.shape[1:]))
        np.add.at(totals, self._group_of, values)
        return totals

    def totals(self, values: ArrayLike) -> Floats:
        """(items, ...) to (draws, ...): the sum over the items of each draw."""
        return np.tensordot(self._weights, self.group_totals(values), axes=1)

    def means(self, values: ArrayLike) -> Floats:
        """(items, ...) to (draws, ...): the mean over the items of each draw."""
        return (self.totals(values).T / (self._weights @ self._sizes)).T

    def interval(self, draws: Floats, within: tuple[float, float] = UNBOUNDED) -> tuple[float, float] | None:
        """Student's interval, cut to the values that can occur. One group gives none.

        The percentiles of the resamples would be far too close together where the groups are few.
        """
        if self.groups < 2:
            return None
        margin = stats.t.ppf((1 + self.confidence) / 2, self._freedom) * self._standard_error(draws)
        low, high = np.clip([draws[0] - margin, draws[0] + margin], *within)
        return float(low), float(high)

    def p_value(self, differences: Floats) -> float | None:
        """Two-sided, for a true difference of zero. It is below 1 - confidence just where the interval leaves 0 out."""
        if self.groups < 2:
            return None
        return float(2 * stats.t.sf(_in_errors(differences[0], self._standard_error(differences)), self._freedom))

    def _standard_error(self, draws: Floats) -> float:
        return math.sqrt(draws[1:].var() * self.groups / (self.groups - 1))


def fewest_groups(level: float) -> int:
    """With fewer groups, all would favour one of two equal systems more often than `level`, and fool any test."""
    return math.ceil(1 - math.log2(level))


def paired_t_test(differences: ArrayLike) -> float | None:
    """The two-sided p-value of a paired t-test, from the pairs' differences. One pair gives none."""
    differences = np.asarray(differences, np.float64)
    return float(2 * stats.t.sf(_t(differences), len(differences) - 1)) if len(differences) > 1 else None


def tukey_hsd(scores: ArrayLike) -> Floats | None:
    """(groups, systems) to (systems, systems): the p-values of Tukey's HSD, paired by group.

    Each pair of systems has its own standard error, as in Games and Howell's form of the test. A pooled one would
    mark a system that only varies more than the others.
    """
    scores = np.asarray(scores, np.float64)
    groups, systems = scores.shape
    if groups < 2:
        return None
    p_values = np.ones((systems, systems))
    for one, other in zip(*np.triu_indices(systems, 1), strict=True):
        gap = math.sqrt(2) * _t(scores[:, one] - scores[:, other])
        p_values[one, other] = p_values[other, one] = stats.studentized_range.sf(gap, systems, groups - 1)
    return p_values


def _t(differences: Floats) -> float:
    return _in_errors(differences.mean(), differences.std(ddof=1) / math.sqrt(len(differences)))


def _in_errors(difference: float, standard_error: float) -> float:
    if abs(difference) < ROUNDING:
        return 0.0
    return abs(difference) / standard_error if standard_error > ROUNDING else math.inf


def spread(values: ArrayLike) -> float | None:
    """The sample standard deviation of one result over seeds. One seed gives none."""
    return float(np.std(np.asarray(values), ddof=1)) if np.size(values) > 1 else None

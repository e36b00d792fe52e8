"""Intervals and tests whose unit is a group, such as a clip or a video, because its sentences are not independent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from vidgloss.settings.tables import StatisticsSettings

Floats = NDArray[np.float64]
ROUNDING = 1e-12  # scores that differ by less are equal


class Bootstrap:
    """Resamples whole groups. One instance gives every system the same resamples, so their differences are paired.

    A set of draws is an array whose first row is the sample itself, and whose other rows are the resamples:

        bootstrap = Bootstrap(clips, settings, seed)
        gain = bootstrap.means(after) - bootstrap.means(before)
        gain[0], bootstrap.interval(gain), bootstrap.p_value(gain)
    """

    def __init__(self, groups: Sequence[str], settings: StatisticsSettings, seed: int) -> None:
        """`groups` names the group of each item."""
        _, self._group_of, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.groups = len(self._sizes)
        self.confidence = settings.confidence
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

    def interval(self, draws: Floats) -> tuple[float, float] | None:
        """The percentile interval. One group gives none."""
        low, high = np.quantile(draws[1:], [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        return (float(low), float(high)) if self.groups > 1 else None

    def p_value(self, differences: Floats) -> float | None:
        """Two-sided, for a true difference of zero: twice the share of resamples on the rarer side of it."""
        rarer = min(np.sum(differences[1:] <= ROUNDING), np.sum(differences[1:] >= -ROUNDING))
        return min(1.0, float(2 * (rarer + 1) / len(differences))) if self.groups > 1 else None


def paired_t_test(differences: ArrayLike) -> float | None:
    """The two-sided p-value of a paired t-test, from the pairs' differences. One pair gives none."""
    differences = np.asarray(differences, np.float64)
    if len(differences) < 2:
        return None
    if np.ptp(differences) < ROUNDING:
        return float(abs(differences[0]) < ROUNDING)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def tukey_hsd(scores: ArrayLike) -> Floats | None:
    """(groups, systems) to (systems, systems): the p-values of Tukey's HSD, with the groups as blocks.

    All systems are scored on the same groups. `scipy.stats.tukey_hsd` takes them for separate samples, and so counts
    the difference between an easy clip and a hard one as noise.
    """
    scores = np.asarray(scores, np.float64)
    groups, systems = scores.shape
    if not (freedom := (groups - 1) * (systems - 1)):
        return None
    means = scores.mean(axis=0)
    residuals = scores - means - scores.mean(axis=1, keepdims=True) + means.mean()
    error = np.sqrt(np.square(residuals).sum() / freedom / groups)
    gaps = np.abs(means[:, None] - means)
    if error < ROUNDING:
        return (gaps < ROUNDING).astype(np.float64)
    p_values, pairs = np.ones_like(gaps), np.triu_indices(systems, 1)
    p_values[pairs] = stats.studentized_range.sf(gaps[pairs] / error, systems, freedom)
    return np.minimum(p_values, p_values.T)


def spread(values: ArrayLike) -> float | None:
    """The sample standard deviation of one result over seeds. One seed gives none."""
    return float(np.std(np.asarray(values), ddof=1)) if np.size(values) > 1 else None

"""sacreBLEU's paired bootstrap (`--paired-bs`), with its resamples, for any metric. Its unit is the segment."""

from typing import NamedTuple

import numpy as np
from sacrebleu.significance import estimate_ci

from vidgloss.catalog.metrics import Metric
from vidgloss.evaluation.scoring import Score, scores_of
from vidgloss.evaluation.statistics import ROUNDING

RESAMPLES, SEED = 1000, 12345


class PairedTest(NamedTuple):
    p: float
    margin: float  # half the width of the score's 95% interval
    other_margin: float


def paired_bootstrap(metric: Metric, score: Score, other: Score) -> PairedTest:
    """Systems that never differ get p = 1, where sacreBLEU gives them its smallest p."""
    size = len(score.counts)
    picks = np.random.default_rng(SEED).choice(size, size=(RESAMPLES, size))
    weights = np.array([np.bincount(picked, minlength=size) for picked in picks], float)
    ours, theirs = (scores_of(metric, weights @ np.array(side.counts)) for side in (score, other))
    gaps = np.abs(ours - theirs)
    beyond = np.count_nonzero(gaps - gaps.mean() > abs(score.value - other.value))
    p = (beyond + 1) / (RESAMPLES + 1) if gaps.max() > ROUNDING else 1.0
    return PairedTest(float(p), float(estimate_ci(ours)[1]), float(estimate_ci(theirs)[1]))

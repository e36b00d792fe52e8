"""Translations scored by any metric. Each segment's statistics are kept, so that resampling never reads text again."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidgloss.artifacts.scores import TranslationScores, clip_of
from vidgloss.catalog.metrics import METRICS, STANDARD, Metric, TranslationMetric
from vidgloss.errors import UserError
from vidgloss.settings.extra_columns import SUBSET, references_of


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    counts: list[list[float]]  # a row for each segment; the score is a function of their sum


def score_translations(
    hypotheses: Sequence[str],
    references: Sequence[str | Sequence[str]],
    language: str,
    metrics: Iterable[str] = STANDARD,
) -> dict[str, Score]:
    """Against each segment's raw reference, or several, in `language`: a code such as en, zh-CN or jpn_Jpan."""
    if len(hypotheses) != len(references) or not len(references):
        raise UserError(f"Cannot score {len(hypotheses)} translations against {len(references)} references.")
    lists = [[own] if isinstance(own, str) else list(own) for own in references]
    return {name: _score(METRICS[name], hypotheses, lists, language) for name in metrics}


def score_split(
    hypotheses: Sequence[str],
    rows: Sequence[Mapping[str, Any]],
    language: str,
    mask_rate: float | None,
    cut: int = 0,
    metrics: Iterable[str] = STANDARD,
) -> TranslationScores:
    """The scores of a translation of each of a corpus's `rows`."""
    scores = score_translations(hypotheses, [references_of(row, language) for row in rows], language, metrics)
    return split_scores(scores, rows, mask_rate, cut)


def split_scores(
    scores: Mapping[str, Score], rows: Sequence[Mapping[str, Any]], mask_rate: float | None, cut: int = 0
) -> TranslationScores:
    """As they are stored."""
    values: dict[str, Any] = {name: score.value for name, score in scores.items()}
    return TranslationScores(
        **values,
        signatures={name: score.signature for name, score in scores.items()},
        mask_rate=mask_rate,
        ids=[row["id"] for row in rows],
        clips=[clip_of(row) for row in rows],
        counts={name: score.counts for name, score in scores.items()},
        cut=cut,
        subsets=[row[SUBSET] or "" for row in rows] if SUBSET in rows[0] else [],
    )


def scores_of(metric: Metric, totals: ArrayLike) -> NDArray[np.float64]:
    """The score of each row of summed statistics."""
    code, rows = metric.load()(), np.asarray(totals)
    try:
        scores = code.score_many(rows) if hasattr(code, "score_many") else [*map(code.score, rows.tolist())]
    except ZeroDivisionError:
        scores = [math.nan]
    if not np.isfinite(scores := np.asarray(scores, np.float64)).all():
        raise UserError(f"The metric '{metric.name}' must give every segment a finite score, even an empty one.")
    return scores


def _score(metric: Metric, hypotheses: Sequence[str], references: list[list[str]], language: str) -> Score:
    if metric.learned:
        raise UserError(f"{metric.heading} needs the sources and a model, so it has a job of its own.")
    code: TranslationMetric = metric.load()()
    rows = list(code.statistics(hypotheses, references, language))
    counts = np.array(rows if len({np.shape(row) for row in rows}) == 1 else []) + 0  # truth values become numbers
    if counts.ndim != 2 or len(counts) != len(hypotheses) or not np.isfinite(counts).all():
        raise UserError(f"The metric '{metric.name}' must give each segment a row of equally many finite numbers.")
    scores_of(metric, counts)  # as tables will
    value, (low, high) = float(code.score(counts.sum(axis=0).tolist())), metric.range
    if not low <= round(value, 9) <= high:
        raise UserError(f"The metric '{metric.name}' gives {value:g}, but declares a `range` of {low:g} to {high:g}.")
    return Score(value, code.signature, counts.tolist())

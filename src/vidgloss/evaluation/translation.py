"""BLEU and chrF through sacreBLEU, with each segment's counts kept, so that resampling never tokenises again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from vidgloss.artifacts.scores import TranslationScores, clip_of
from vidgloss.errors import UserError
from vidgloss.text.languages import CHINESE, UNSPACED_CHARACTER, is_unspaced, script_of, share_of_letters


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    counts: list[list[int]]  # a row for each segment; the score is a function of their sum


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """The corpus's chrF, from 0 to 100."""
    return _score(CHRF(), hypotheses, references).value


def score_translations(hypotheses: Sequence[str], references: Sequence[str], language: str) -> dict[str, Score]:
    """BLEU and chrF against raw references in `language`, a code such as en, zh-CN or jpn_Jpan."""
    metrics = {"bleu": BLEU(tokenize=_tokenizer(language, references)), "chrf": CHRF()}
    return {name: _score(metric, hypotheses, references) for name, metric in metrics.items()}


def score_split(
    hypotheses: Sequence[str], rows: Sequence[Mapping[str, Any]], language: str, mask_rate: float | None, cut: int = 0
) -> TranslationScores:
    """The scores of a translation of each of a corpus's `rows`."""
    metrics = score_translations(hypotheses, [row[language] for row in rows], language)
    return TranslationScores(
        bleu=metrics["bleu"].value,
        chrf=metrics["chrf"].value,
        signatures={name: score.signature for name, score in metrics.items()},
        mask_rate=mask_rate,
        ids=[row["id"] for row in rows],
        clips=[clip_of(row) for row in rows],
        counts={name: score.counts for name, score in metrics.items()},
        cut=cut,
    )


def _tokenizer(language: str, references: Sequence[str]) -> str:
    """sacreBLEU's name for it. The wrong one would score all translations near 0, or far too high."""
    if script_of(language) in CHINESE:
        tokenizer, unspaced = "zh", share_of_letters(rf"(?:(?!\p{{Han}}){UNSPACED_CHARACTER})", references)
    else:
        tokenizer = "char" if is_unspaced(language) else "13a"
        unspaced = share_of_letters(UNSPACED_CHARACTER, references)
    if tokenizer != "char" and unspaced > 0.5:
        raise UserError(
            f"The references are mostly in a script without spaces, which BLEU cannot split as language '{language}'. "
            "Give their language, such as zh, ja or th, or add their script, as in pi_Thai."
        )
    if tokenizer == "char" and unspaced < 0.1:
        raise UserError(
            f"The references are not in the script of '{language}', so BLEU would count their letters as words. "
            "Give their language, or add their script, as in ja_Latn."
        )
    return tokenizer


def _score(metric: Metric, hypotheses: Sequence[str], references: Sequence[str]) -> Score:
    if len(hypotheses) != len(references) or not len(references):
        raise UserError(f"Cannot score {len(hypotheses)} translations against {len(references)} references.")
    # The two steps of `corpus_score`, taken apart as in sacreBLEU's own significance tests.
    counts = metric._extract_corpus_statistics(list(hypotheses), [list(references)])
    return Score(metric._aggregate_and_compute(counts).score, str(metric.get_signature()), counts)


def bleu_of_counts(counts: NDArray[np.number]) -> NDArray[np.float64]:
    """sacreBLEU's default BLEU for many corpora at once. The last axis holds a corpus's summed counts."""
    length, reference_length, matches, totals = counts[..., 0], counts[..., 1], counts[..., 2:6], counts[..., 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = np.exp(np.log(smoothed / np.maximum(totals, 1)).mean(axis=-1))
    brevity = np.exp(np.minimum(1 - reference_length / np.maximum(length, 1), 0))
    return np.where(matches.any(axis=-1) & totals.all(axis=-1), 100 * brevity * precision, 0.0)


def chrf_of_counts(counts: NDArray[np.number]) -> NDArray[np.float64]:
    """sacreBLEU's default chrF for many corpora, or segments, at once."""
    found, wanted, matches = counts[..., 0::3], counts[..., 1::3], counts[..., 2::3]
    orders = np.maximum(((found > 0) & (wanted > 0)).sum(axis=-1), 1)
    precision = (matches / np.maximum(found, 1)).sum(axis=-1) / orders
    recall = (matches / np.maximum(wanted, 1)).sum(axis=-1) / orders
    weight = CHRF.BETA**2
    return 100 * (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-300)

"""The built-in metrics of translation. BLEU, chrF and TER are sacreBLEU's."""

import logging
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from vidgloss.errors import UserError
from vidgloss.evaluation.scoring import score_translations
from vidgloss.text.languages import CHINESE, JAPANESE, UNSPACED_CHARACTER, is_unspaced, script_of, share_of_letters

logger = logging.getLogger(__name__)

Counts = list[list[int]]


class SacreMetric:
    """The two steps of `corpus_score`, taken apart as in sacreBLEU's own significance tests."""

    metric: Metric

    def statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str) -> Counts:
        counts: Counts = self.metric._extract_corpus_statistics(hypotheses, list(zip_longest(*references)))
        self.signature = str(self.metric.get_signature())
        return counts

    def score(self, totals: list[int]) -> float:
        return float(self.metric._compute_score_from_stats(totals).score)


class Bleu(SacreMetric):
    metric = BLEU()

    def statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str) -> Counts:
        self.metric = BLEU(tokenize=_tokenizer(language, [text for texts in references for text in texts]))
        counts = super().statistics(hypotheses, references, language)
        if not any(row[-1] for row in counts):
            logger.warning("No translation has four words, so BLEU is 0 by its definition. Read chrF.")
        return counts

    def score_many(self, counts: NDArray[np.number]) -> NDArray[np.float64]:
        length, reference_length, matches, totals = counts[..., 0], counts[..., 1], counts[..., 2:6], counts[..., 6:]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        precision = np.exp(np.log(smoothed / np.maximum(totals, 1)).mean(axis=-1))
        brevity = np.exp(np.minimum(1 - reference_length / np.maximum(length, 1), 0))
        return np.where(matches.any(axis=-1) & totals.all(axis=-1), 100 * brevity * precision, 0.0)


class Chrf(SacreMetric):
    metric = CHRF()

    def score_many(self, counts: NDArray[np.number]) -> NDArray[np.float64]:
        found, wanted, matches = counts[..., 0::3], counts[..., 1::3], counts[..., 2::3]
        orders = np.maximum(((found > 0) & (wanted > 0)).sum(axis=-1), 1)
        precision = (matches / np.maximum(found, 1)).sum(axis=-1) / orders
        recall = (matches / np.maximum(wanted, 1)).sum(axis=-1) / orders
        weight = CHRF.BETA**2
        return 100 * (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-300)


class Ter(SacreMetric):
    metric = TER()

    def statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str) -> Counts:
        """By default a Chinese or Japanese sentence would be one word, which is nearly always wrong."""
        asian = script_of(language) in (*CHINESE, *JAPANESE)
        if not asian and share_of_letters(UNSPACED_CHARACTER, [text for texts in references for text in texts]) > 0.5:
            raise UserError(
                f"The references are mostly in a script without spaces, which TER cannot split as language "
                f"'{language}'. Of those, it splits only zh and ja. Give that language, or choose chrf."
            )
        self.metric = TER(normalized=asian, asian_support=asian)
        return super().statistics(hypotheses, references, language)


class SegmentMean:
    """Of a learned metric, whose statistics are a segment's score and 1."""

    def score(self, totals: Sequence[float]) -> float:
        return totals[0] / totals[1]


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """The corpus's chrF, from 0 to 100."""
    return score_translations(hypotheses, references, "", ["chrf"])["chrf"].value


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

"""Translation scores under one set of resampled clips, so that any two of them can be compared."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.artifacts.tables import Estimate
from vidgloss.errors import UserError
from vidgloss.evaluation.statistics import Bootstrap, Floats, spread
from vidgloss.evaluation.translation import bleu_of_counts, chrf_of_counts
from vidgloss.experiments.plans import Entry, Plan, comet_path, scores_path


@dataclass(frozen=True)
class Result:
    """One row's scores, for all its seeds."""

    draws: dict[str, Floats]  # by metric: (seeds, draws)
    by_clip: Floats  # each clip's total of the sentence-level metric, averaged over seeds
    mask_rate: float | None


class Scoreboard:
    def __init__(self, study: Path, plan: Plan) -> None:
        assert plan.scoring
        self.study, self.plan, self.scoring = study, plan, plan.scoring
        self._first = study / scores_path(plan.runs[0], plan.entries[0].condition)
        first = read_translation_scores(self._first)
        self.ids, self.signatures = first.ids, first.signatures
        self.bootstrap = Bootstrap(first.clips, self.scoring.statistics, self.scoring.seed)
        self.has_clips = first.clips != first.ids  # in a text corpus, each sentence stands alone
        self.tested = "comet" if self.scoring.comet else "chrf"

    def result(self, entry: Entry) -> Result:
        draws: dict[str, list[Floats]] = {}
        sentences, mask_rate = [], None
        for run in self.plan.repeats_of(entry):
            scores = read_translation_scores(path := self.study / scores_path(run, entry.condition))
            if scores.ids != self.ids:
                raise UserError(f"{path} and {self._first} score different segments. Delete both and run again.")
            mask_rate, chrf_counts = scores.mask_rate, np.array(scores.counts["chrf"])
            draws.setdefault("bleu", []).append(bleu_of_counts(self.bootstrap.totals(scores.counts["bleu"])))
            draws.setdefault("chrf", []).append(chrf_of_counts(self.bootstrap.totals(chrf_counts)))
            if self.scoring.comet:
                comet = SegmentScores.read(self.study / comet_path(run, entry.condition))
                self.signatures["comet"] = comet.signature
                sentences.append(np.array(comet.of(self.ids)))
                draws.setdefault("comet", []).append(self.bootstrap.means(sentences[-1]))
            else:
                sentences.append(chrf_of_counts(chrf_counts))
        by_clip = self.bootstrap.group_totals(np.mean(sentences, axis=0))
        return Result({metric: np.array(seeds) for metric, seeds in draws.items()}, by_clip, mask_rate)

    def estimate(self, draws: Floats, significant: bool | None = None) -> Estimate:
        """(seeds, draws) to their mean over seeds, its interval, and the spread between seeds."""
        mean = draws.mean(axis=0)
        interval = self.bootstrap.interval(mean)
        return Estimate(value=mean[0], interval=interval, spread=spread(draws[:, 0]), significant=significant)

    def is_significant(self, *p_values: float | None) -> bool:
        return all(p is not None and p < self.scoring.level for p in p_values)

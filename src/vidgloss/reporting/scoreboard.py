"""Translation scores under one set of resampled videos, so that any two of them can be compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.artifacts.tables import Estimate
from vidgloss.catalog.metrics import METRICS, most_trusted
from vidgloss.errors import UserError
from vidgloss.evaluation.scoring import scores_of
from vidgloss.evaluation.statistics import Bootstrap, Floats, fewest_groups, paired_t_test, spread
from vidgloss.experiments.plans import Entry, Plan, scores_path
from vidgloss.reporting.resampling import video_of


@dataclass(frozen=True)
class Result:
    """One row's scores, or the differences between two rows', for all seeds."""

    draws: dict[str, Floats]  # by metric: (seeds, draws)
    by_video: dict[str, Floats]  # by metric: each video's total of its sentences' scores, averaged over seeds
    mask_rate: float | None = None
    cut: int = 0  # translations that a length limit ended

    def __sub__(self, other: Result) -> Result:
        return Result(
            {metric: draws - other.draws[metric] for metric, draws in self.draws.items()},
            {metric: totals - other.by_video[metric] for metric, totals in self.by_video.items()},
            cut=self.cut + other.cut,
        )

    @staticmethod
    def mean(results: Sequence[Result]) -> Result:
        metrics = results[0].draws
        return Result(
            {metric: np.mean([result.draws[metric] for result in results], axis=0) for metric in metrics},
            {metric: np.mean([result.by_video[metric] for result in results], axis=0) for metric in metrics},
            cut=sum(result.cut for result in results),
        )


class Scoreboard:
    def __init__(self, study: Path, plan: Plan, places: Sequence[int] | None = None) -> None:
        """`places` chooses some of the test segments."""
        assert plan.scoring
        self.study, self.plan, self.scoring = study, plan, plan.scoring
        self._first = study / plan.scores_of(plan.runs[0], plan.entries[0].condition)
        first = read_translation_scores(self._first)
        self._all_ids, self._places = first.ids, list(range(len(first.ids)) if places is None else places)
        self.ids, self.signatures = [first.ids[place] for place in self._places], dict[str, str]()
        self.has_videos = first.clips != first.ids  # in a text corpus, each sentence stands alone
        clips = (first.clips[place] for place in self._places)
        units = [video_of(clip, plan.runs[0].corpus) for clip in clips] if self.has_videos else self.ids
        self.bootstrap = Bootstrap(units, self.scoring.statistics, self.scoring.seed)
        self.can_test = self.bootstrap.groups >= fewest_groups(self.scoring.level)
        self.metrics = self.scoring.computed
        self.tested = most_trusted(self.metrics).name

    def result(self, entry: Entry) -> Result:
        draws, sentences = defaultdict[str, list[Floats]](list), defaultdict[str, list[Floats]](list)
        mask_rate, cut = None, 0
        for run in self.plan.repeats_of(entry):
            scores = read_translation_scores(path := self.study / self.plan.scores_of(run, entry.condition))
            if scores.ids != self._all_ids:
                raise UserError(f"{path} and {self._first} score different segments. Delete both and run again.")
            mask_rate, cut = scores.mask_rate, cut + scores.cut
            for metric in self.metrics:
                if metric.learned:
                    own = SegmentScores.read(self.study / scores_path(run, entry.condition, metric.name))
                    counts, signature = np.array([[score, 1] for score in own.of(self.ids)]), own.signature
                else:
                    counts, signature = np.array(scores.counts[metric.name]), scores.signatures[metric.name]
                    counts = counts[self._places]
                self.signatures[metric.name] = signature
                draws[metric.name].append(scores_of(metric, self.bootstrap.totals(counts)))
                sentences[metric.name].append(scores_of(metric, counts))
        by_video = {metric: self.bootstrap.group_totals(np.mean(seeds, axis=0)) for metric, seeds in sentences.items()}
        return Result({metric: np.array(seeds) for metric, seeds in draws.items()}, by_video, mask_rate, cut)

    def score(self, result: Result, metric: str, p: float | None = None) -> Estimate:
        """The mean over seeds, its interval, the spread between seeds, and the mark that `p` earns."""
        return self._estimate(result.draws[metric], p, METRICS[metric].range)

    def difference(self, gain: Result, metric: str, p: float | None = None) -> Estimate:
        low, high = METRICS[metric].range
        return self._estimate(gain.draws[metric], p, (low - high, high - low))

    def paired_tests(self, gain: Result, metric: str) -> dict[str, float]:
        """The p-values that must all be small for a mark. Too few videos give none."""
        t_test = paired_t_test(gain.by_video[metric])
        bootstrap = self.bootstrap.p_value(gain.draws[metric].mean(axis=0))
        if not self.can_test or t_test is None or bootstrap is None:
            return {}
        return {"p_t_test": t_test, "p_bootstrap": bootstrap}

    def largest_p(self, gain: Result, metric: str) -> float | None:
        return max(self.paired_tests(gain, metric).values(), default=None)

    def _estimate(self, draws: Floats, p: float | None, within: tuple[float, float]) -> Estimate:
        mean = draws.mean(axis=0)
        return Estimate(
            value=mean[0],
            interval=self.bootstrap.interval(mean, within),
            spread=spread(draws[:, 0]),
            significant=None if p is None else p < self.scoring.level,
        )

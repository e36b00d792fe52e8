"""`caption-latency`: Table 1 of the captioning paper, with a cut after fixed seconds and a constant caption."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vidgloss.artifacts.caption_scores import CaptionScores, read_caption_scores
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import Column, Estimate, Row, significant
from vidgloss.catalog.metrics import METRICS, metrics_of
from vidgloss.catalog.policies import CONSTANT
from vidgloss.evaluation.caption_latency import figures_from
from vidgloss.evaluation.statistics import Bootstrap, spread
from vidgloss.experiments.captioning import SCORES, CaptionPlan, Method, model_paths, targets_of
from vidgloss.reporting.body import Body, score_column
from vidgloss.reporting.recipes import describe_recipes
from vidgloss.reporting.resampling import intervals_note

QUALITY = [*map(score_column, metrics_of("captioning").values())]
COLUMNS = [
    Column(key="method", heading="Method", label=True),
    Column(key="target", heading="Target %", format="g"),
    Column(key="threshold", heading="Threshold", format=".16g"),
    Column(key="pooled", heading="Latency %, pooled", format=".1f"),
    Column(key="by_event", heading="Latency %, by event", format=".1f"),
    Column(key="seconds", heading="Latency, s", format=".2f"),
    *QUALITY,
    Column(key="paper_latency", heading="Paper's latency %", format="g"),
    *(column.papers() for column in QUALITY),
]


class Results:
    """A study's scores. All systems caption the same events, and share one set of resamples."""

    def __init__(self, folder: Path, plan: CaptionPlan) -> None:
        self.folder, self.plan = folder, plan
        self.constant = read_caption_scores(folder / f"{CONSTANT.name}.json")
        self.bootstrap = Bootstrap(self.constant.videos, plan.statistics, plan.seed)

    def read(self, method: Method, target: float | None) -> list[CaptionScores]:
        return [read_caption_scores(self.folder / name) for name in method.scores(target, self.plan.seeds)]

    def row(self, method: Method, target: float | None) -> Row:
        repeats = self.read(method, target)
        row: Row = {"method": method.label, "target": target and round(100 * target, 6)}
        if target:
            thresholds = [scores.details["threshold"] for scores in repeats]
            threshold, deviation = float(significant(float(np.mean(thresholds)), 4)), spread(thresholds)
            row["threshold"] = Estimate(value=threshold, spread=deviation and float(significant(deviation, 2)))
        figures = [self._draws(scores) for scores in repeats]
        for name in figures[0]:
            draws = np.array([repeat[name] for repeat in figures])  # (seeds, draws)
            mean = draws.mean(axis=0)
            interval = self.bootstrap.interval(mean, within=METRICS[name].range if name in METRICS else (0, np.inf))
            row[name] = Estimate(value=mean[0], interval=interval, spread=spread(draws[:, 0]))
        if not self.plan.own_corpus and (published := method.published(target)):
            row |= {f"paper_{name}": figure for name, figure in published._asdict().items()}
        return row

    def _draws(self, scores: CaptionScores) -> Mapping[str, np.ndarray]:
        totals = {name: self.bootstrap.totals(values) for name, values in scores.by_video.items()}
        return figures_from(totals, len(scores.videos))


def caption_table(study: Path, plan: CaptionPlan) -> Body:
    results = Results(study / SCORES, plan)
    events, videos = sum(results.constant.by_video["events"]), len(results.constant.videos)
    overruns = results.read(plan.methods[0], None)[0].overruns
    test, validation = "val_1", "val_2, which in ActivityNet Captions annotates the same videos again"
    if plan.own_corpus:
        test, validation = f"the test split of {plan.own_corpus}", "its validation split"
    notes = [
        f"Scored on {test}: the {events:.0f} events of the {videos} videos that have features. Epochs, thresholds and "
        f"the constant caption were chosen on {validation}.",
        "Pooled latency is all the time waited over all the events' time, and is what a target sets. Latency by event "
        f"is the mean of each event's share. {overruns} events end before their first row does, and wait for it.",
        "The threshold is the detector's F, the naive method's share of the event, or the cut's seconds. The naive "
        "method needs to know when the event will end, which no live system does.",
        f"The constant caption is: {results.constant.details['text']}",
        intervals_note(plan.statistics, f"{videos:,} test videos")
        + (f" ±: the standard deviation over {plan.seeds} seeds." if plan.seeds > 1 else ""),
    ]
    if not plan.own_corpus:
        notes.append("The paper's figures are from Table 1 of Hori, Hori and Le Roux (2021), on ActivityNet Captions.")
    rows = [
        results.row(method, target) for method in plan.methods for target in targets_of(method.policy, plan.latencies)
    ]
    cards = [read_model_card(study / path, "captioning") for path in model_paths(plan.runs, seeds=1)]
    stamps = {"Recipe": describe_recipes(cards, beside_paper=not plan.own_corpus)}
    return Body(COLUMNS, rows, notes, stamps, results.constant.videos)

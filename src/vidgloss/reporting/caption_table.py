"""`caption-latency`: Table 1 of the captioning paper, with cuts after fixed seconds and a constant caption."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from vidgloss.artifacts.caption_scores import CaptionScores, read_caption_scores
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import Column, Estimate, Row, significant
from vidgloss.catalog.metrics import METRICS, metrics_of
from vidgloss.catalog.policies import CONSTANT
from vidgloss.evaluation.caption_latency import figures_from
from vidgloss.evaluation.statistics import Bootstrap, Floats, fewest_groups, spread
from vidgloss.experiments.captioning import (
    POSITIVE_LABELS,
    SCORES,
    CaptionPlan,
    Method,
    PretrainedRun,
    model_paths,
    targets_of,
)
from vidgloss.experiments.own_files import LABELLED_BY
from vidgloss.reporting.body import Body, score_column
from vidgloss.reporting.recipes import describe_precisions, describe_recipes
from vidgloss.reporting.resampling import intervals_note, untested_note
from vidgloss.settings.own import SPLITS

QUALITY = [*map(score_column, metrics_of("captioning").values())]
COMPARED = [metric for metric in metrics_of("captioning").values() if not metric.minor]
COLUMNS = [
    Column(key="method", heading="Method", label=True),
    Column(key="target", heading="Target %", format="g"),
    Column(key="threshold", heading="Threshold", format=".16g"),
    Column(key="pooled", heading="Latency %, pooled", format=".1f"),
    Column(key="by_event", heading="Latency %, by event", format=".1f"),
    Column(key="seconds", heading="Latency, s", format=".2f"),
    *QUALITY,
    *(Column(key=f"delta_{m.name}", heading=f"Δ{m.heading}", format=f"+.{m.digits}f") for m in COMPARED),
    Column(key="paper_latency", heading="Paper's latency %", format="g"),
    *(column.papers() for column in QUALITY),
]


class Results:
    """A study's scores. All systems caption the same events, and share one set of resamples."""

    def __init__(self, folder: Path, plan: CaptionPlan) -> None:
        self.folder, self.plan = folder, plan
        self.constant = read_caption_scores(folder / f"{CONSTANT.name}.json")
        self.bootstrap = Bootstrap(self.constant.videos, plan.statistics, plan.seed)
        self.level = round(1 - plan.statistics.confidence, 12)
        self.can_test = self.bootstrap.groups >= fewest_groups(self.level)

    def read(self, method: Method, target: float | None) -> list[CaptionScores]:
        return [read_caption_scores(self.folder / name) for name in method.scores(target, self.plan.seeds)]

    def row(self, method: Method, target: float | None) -> Row:
        repeats = self.read(method, target)
        row: Row = {"method": method.label, "target": target and round(100 * target, 6)}
        if target:
            thresholds = [scores.details["threshold"] for scores in repeats]
            threshold, deviation = float(significant(float(np.mean(thresholds)), 4)), spread(thresholds)
            row["threshold"] = Estimate(value=threshold, spread=deviation and float(significant(deviation, 2)))
        figures = self._draws(repeats)
        for name, draws in figures.items():
            row[name] = self._estimate(draws, METRICS[name].range if name in METRICS else (0, np.inf))
        if files := self.plan.rival_scores(method, target):
            rival = self._draws([read_caption_scores(self.folder / name) for name in files])
            for metric in COMPARED:
                gain, (low, high) = figures[metric.name] - rival[metric.name], metric.range
                p = self.bootstrap.p_value(gain.mean(axis=0)) if self.can_test else None
                row[f"delta_{metric.name}"] = self._estimate(gain, (low - high, high - low), p)
        if not self.plan.own_corpus and (published := method.published(target)):
            row |= {f"paper_{name}": figure for name, figure in published._asdict().items()}
        return row

    def _draws(self, repeats: list[CaptionScores]) -> Mapping[str, Floats]:
        """Each figure, as (seeds, draws)."""
        totals = {
            name: np.array([self.bootstrap.totals(scores.by_video[name]) for scores in repeats])
            for name in repeats[0].by_video
        }
        return figures_from(totals, len(self.constant.videos))

    def _estimate(self, draws: Floats, within: tuple[float, float], p: float | None = None) -> Estimate:
        mean = draws.mean(axis=0)
        return Estimate(
            value=mean[0],
            interval=self.bootstrap.interval(mean, within),
            spread=spread(draws[:, 0]),
            significant=None if p is None else p < self.level,
        )


def _control_notes(study: Path, plan: CaptionPlan, results: Results) -> Iterator[str]:
    marks = f"* marks p < {results.level:g} in a paired bootstrap, which does not allow for the chance in training."
    yield (
        f"Δ is a row less the control, {plan.control.label}, paired by video. The teacher's cut differs from it only "
        "in who speaks. The student's other policies differ only in when, and for each of those the control is cut "
        "again at the very latency that the row reached. "
        + (marks if results.can_test else f"No difference is marked, as there are {untested_note(results.level)}")
    )
    paths = model_paths((run for run in plan.runs if run == plan.control.run), plan.seeds)
    records = (read_model_card(study / path).training for path in paths)
    kept = [row for record in records for row in record.history if row["epoch"] == record.best_epoch]
    if shares := [row[POSITIVE_LABELS] for row in kept if POSITIVE_LABELS in row]:
        yield f"Of that student's detector labels, {np.mean(shares):.0%} were 1. Near 100%, it has little to learn."


def _model_labelled(models: Mapping[str, list[str]]) -> str:
    """`models` wrote captions of the splits that it names."""
    names = ", ".join(sorted({name for names in models.values() for name in names}))
    caveat = ". Scores therefore measure agreement with that model, and not with people" * ("test" in models)
    return f"model-labelled, by {names} ({', '.join(split for split in SPLITS if split in models)}){caveat}"


def _pretrained_notes(plan: CaptionPlan) -> Iterator[str]:
    for run in dict.fromkeys(method.run for method in plan.methods):
        if isinstance(run, PretrainedRun):
            yield (
                f"{run.name} is {run.model}, as published. It speaks in the teacher's place, sees a frame every "
                f"{run.interval:g} s and hears nothing. Its thresholds alone were fitted to this data."
            )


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
        *(_control_notes(study, plan, results) if plan.paired else ()),
        "CIDEr weighs words by their rarity in "
        + ("the whole test split." if "cider-idf:corpus" in results.constant.signature else "each video's references."),
        *_pretrained_notes(plan),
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
    stamps = {
        "Recipe": describe_recipes(cards, beside_paper=not plan.own_corpus),
        "Precision": describe_precisions(cards),
    }
    if labelled := cards[0].details.get(LABELLED_BY):
        stamps["Captions"] = _model_labelled(labelled)
    return Body(COLUMNS, rows, notes, stamps, results.constant.videos)

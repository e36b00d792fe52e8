"""Quality against lag in simultaneous translation, and what the clip gains in either."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.artifacts.scores import clip_of
from vidgloss.artifacts.tables import Column, Estimate, Row, Table
from vidgloss.catalog.metrics import METRICS, Metric
from vidgloss.evaluation.latency import MEASURES, reference_length, sentence_latencies
from vidgloss.evaluation.scoring import score_split, scores_of
from vidgloss.evaluation.statistics import UNBOUNDED, Bootstrap, Floats, fewest_groups, spread
from vidgloss.experiments.plans import CLIPS, Entry, Plan, log_path
from vidgloss.experiments.simultaneous import OTHER_CLIP, RIGHT_CLIP
from vidgloss.reporting.body import Body, label_columns, planned_cells, score_column
from vidgloss.reporting.charts import Chart, Line
from vidgloss.reporting.colours import PALETTE
from vidgloss.reporting.comparisons import CUT
from vidgloss.reporting.resampling import intervals_note, video_of
from vidgloss.runs import languages_of
from vidgloss.settings.simultaneous import Timing

LAG = "laal"  # the measure by which delays are equal
REACH = 1  # words by which a curve is continued before its first point
RIVALS = {"text": "text", "clip": "another clip"}

Point = dict[str, Floats]  # by metric and measure of lag: (seeds, draws)


class Curve(NamedTuple):
    """A system's points under one policy, joined by straight lines. Both are (points, seeds, draws)."""

    lags: Floats
    merits: Floats  # higher is better

    @classmethod
    def through(cls, lags: Floats, merits: Floats) -> Curve:
        order = lags.argsort(axis=0, kind="stable")
        lags, merits = (np.take_along_axis(values, order, axis=0) for values in (lags, merits))
        slope = np.maximum(merits[1] - merits[0], 0) / np.maximum(lags[1] - lags[0], REACH)
        return cls(np.concatenate([lags[:1] - REACH, lags]), np.concatenate([[merits[0] - REACH * slope], merits]))

    def merit_at(self, lag: Floats) -> Floats:
        return _first_reached(lag, self.lags, self.merits)

    def lag_for(self, merit: Floats) -> Floats:
        """The least at which it is as good. Beyond either end of the curve, that end's."""
        return _first_reached(merit, self.merits, self.lags)


def _first_reached(goal: Floats, xs: Floats, ys: Floats) -> Floats:
    """The y where the line through the points first has an x of `goal`."""
    found = ys[-1]
    for x, y, next_x, next_y in zip(xs[-2::-1], ys[-2::-1], xs[:0:-1], ys[:0:-1], strict=True):
        share = np.clip((goal - x) / np.maximum(next_x - x, 1e-12), 0, 1)
        found = np.where(goal <= np.maximum(x, next_x), y + share * (next_y - y), found)
    return found


class Board:
    """Every log's scores and lags under one set of resampled videos."""

    def __init__(self, study: Path, plan: Plan) -> None:
        assert plan.scoring and plan.simultaneous
        self.study, self.plan, self.scoring, self.timings = study, plan, plan.scoring, plan.simultaneous.timings
        run, self.metrics = plan.runs[0], plan.scoring.computed
        self.rows, self.language = (
            Corpus(study / "corpora" / run.corpus).read("test").to_pylist(),
            languages_of(run.pair)[1],
        )
        self.ids, self.units = [row["id"] for row in self.rows], "videos" if self.rows[0]["media_id"] else "sentences"
        groups = [video_of(clip_of(row), run.corpus) if row["media_id"] else row["id"] for row in self.rows]
        self.bootstrap = Bootstrap(groups, self.scoring.statistics, self.scoring.seed)
        self.signatures: dict[str, str] = {}
        self.cut: dict[tuple[str, str, Timing], int] = {}
        self.points = {
            (entry.name, entry.condition): {timing: self._point(entry, timing) for timing in self.timings}
            for entry in plan.entries
        }

    def _point(self, entry: Entry, timing: Timing) -> Point:
        paths = (self.study / log_path(run, entry.condition, timing) for run in self.plan.repeats_of(entry))
        logs = [read_predictions(path, self.ids) for path in paths]
        self.cut[entry.name, entry.condition, timing] = sum(row["cut"] for log in logs for row in log)
        seeds = [dict(self._draws(log)) for log in logs]
        return {key: np.array([seed[key] for seed in seeds]) for key in seeds[0] if all(key in seed for seed in seeds)}

    def _draws(self, log: Sequence[dict[str, Any]]) -> Iterator[tuple[str, Floats]]:
        names = [metric.name for metric in self.metrics]
        scores = score_split([row["text"] for row in log], self.rows, self.language, None, metrics=names)
        self.signatures = scores.signatures
        for metric in self.metrics:
            yield metric.name, scores_of(metric, self.bootstrap.totals(scores.counts[metric.name]))
        lags = [
            sentence_latencies(row["delays"], row["source_length"], reference_length(row["reference"], self.language))
            for row in log
        ]
        for name in MEASURES:
            totals, counts = self.bootstrap.totals([(lag[name] or 0, lag[name] is not None) for lag in lags]).T
            if counts[0]:
                yield name, totals / np.maximum(counts, 1)

    def estimate(self, draws: Floats, within: tuple[float, float] = UNBOUNDED, tested: bool = False) -> Estimate:
        mean, level = draws.mean(axis=0), self.scoring.level
        p = self.bootstrap.p_value(mean) if tested and self.bootstrap.groups >= fewest_groups(level) else None
        interval, significant = self.bootstrap.interval(mean, within), None if p is None else p < level
        return Estimate(value=mean[0], interval=interval, spread=spread(draws[:, 0]), significant=significant)


def simultaneous(study: Path, plan: Plan) -> Body:
    board = Board(study, plan)
    rows = [_row(board, entry, timing) for entry in plan.entries for timing in board.timings]
    columns = [
        *label_columns(plan),
        Column(key="policy", heading="Policy", label=True),
        Column(key="level", heading="Level", label=True),
        CUT,
        *map(score_column, board.metrics),
        *(Column(key=name, heading=measure.heading, format=".2f") for name, measure in MEASURES.items()),
    ]
    for key, rival in RIVALS.items():
        columns += [
            Column(key=f"vs_{key}_{metric.name}", heading=f"{metric.heading} vs {rival}", format=f"+.{metric.digits}f")
            for metric in board.metrics
        ]
        columns.append(Column(key=f"vs_{key}_saved", heading=f"Words saved vs {rival}", format="+.2f"))
        columns.append(Column(key=f"vs_{key}_bound", heading=f"Bound vs {rival}"))
    return Body(columns, rows, list(_notes(board, rows)), ids=board.ids)


def _row(board: Board, entry: Entry, timing: Timing) -> Row:
    point, (policy, level) = board.points[entry.name, entry.condition][timing], timing.labels
    row: Row = {key: cell or None for key, cell in planned_cells(board.plan, entry).items()}
    row |= {"policy": policy, "level": level or None, "cut": board.cut[entry.name, entry.condition, timing] or None}
    row |= {metric.name: board.estimate(point[metric.name], metric.range) for metric in board.metrics}
    row |= {name: float(point[name][:, 0].mean()) for name in MEASURES if name in point}
    if LAG in point:
        row[LAG] = board.estimate(point[LAG])
    rivals = {"text": (entry.rivals.get("text"), RIGHT_CLIP), "clip": (entry.name, OTHER_CLIP)}
    for key, (name, condition) in rivals.items() if entry.condition == RIGHT_CLIP else ():
        if theirs := board.points.get((str(name), condition)):
            row |= {f"vs_{key}_{part}": cell for part, cell in _against(board, point, timing, theirs).items()}
    return row


def _against(board: Board, point: Point, timing: Timing, theirs: dict[Timing, Point]) -> Row:
    if not timing.policy:
        gains = {metric.name: point[metric.name] - theirs[timing][metric.name] for metric in board.metrics}
        return {name: board.estimate(gain, tested=True) for name, gain in gains.items()}
    points = [each for other, each in theirs.items() if other.policy in (timing.policy, None)]
    if not all(LAG in each for each in (point, *points)):  # a model that wrote nothing has no lag
        return {}

    def curve_of(metric: Metric) -> Curve:
        lags, scores = (np.array([each[key] for each in points]) for key in (LAG, metric.name))
        return Curve.through(lags, metric.sign * scores)

    first, lag = board.metrics[0], point[LAG]
    curve, merit = curve_of(first), first.sign * point[first.name]
    cells: Row = {"saved": board.estimate(curve.lag_for(merit) - lag, tested=True)}
    if (merit > curve.merits.max(axis=0))[:, 0].any():
        cells["bound"] = "at least"
    elif (merit < curve.merits[0])[:, 0].any():
        cells["bound"] = "at most"
    for metric in board.metrics if (lag >= curve.lags[0])[:, 0].all() else ():
        gain = point[metric.name] - metric.sign * curve_of(metric).merit_at(lag)
        cells[metric.name] = board.estimate(gain, tested=True)
    return cells


def _notes(board: Board, rows: Sequence[Row]) -> Iterator[str]:
    settings, seeds, lag = board.plan.simultaneous, board.plan.repeats, MEASURES[LAG].heading
    assert settings
    yield (
        "AL, LAAL, DAL and YAAL are how far the translation lags behind the source, in source words, or in characters "
        "for a source without spaces. AP is the mean share of the source that had been read. Search is greedy, at a "
        f"pace of {settings.pace:g}."
    )
    if settings.prefixes:
        yield f"Models that were trained here saw {settings.prefixes:.0%} of their sources stop after a random word."
    if any(key.startswith("vs_") for row in rows for key in row):
        yield (
            f"“vs” sets a row against the text-only model, or against itself with another clip, whose points under "
            f"the same policy are joined by straight lines, up to the whole sentence and back by {REACH} word. Scores "
            f"differ at equal {lag}. Words saved is how much more {lag} the rival needs for the same "
            f"{board.metrics[0].heading}; where that lies beyond its line, the line's end gives a bound. * marks "
            f"p < {board.scoring.level:g} in a paired bootstrap."
        )
        unfolding = "A clip unfolds evenly as the source is read. A still is there from the start."
        yield "A clip is there whole from the start." if settings.whole_clip else unfolding
    if any(row["cut"] for row in rows):
        yield "Cut counts the translations that a length limit ended. They are scored as they stand."
    yield (
        intervals_note(board.scoring.statistics, f"{board.bootstrap.groups:,} test {board.units}")
        + f" Scores are means ± standard deviations over {seeds} seeds." * (seeds > 1)
        + f" Intervals and tests allow for the choice of {board.units}, and not for the chance in training."
    )
    yield "Signatures: " + "; ".join(f"{METRICS[name].heading} {text}" for name, text in board.signatures.items())


def trade_off_charts(points: Table, plan: object) -> tuple[list[Chart], str]:
    """One for each policy."""
    metric = next(METRICS[column.key] for column in points.columns if column.key in METRICS)
    rows: list[Any] = points.rows
    colours, whole = dict(zip(dict.fromkeys(row["model"] for row in rows), cycle(PALETTE))), Timing().labels[0]

    def line(model: str, clip: str | None, policy: str) -> Line:
        own = [row for row in rows if (row["model"], row["clip"]) == (model, clip) and row["policy"] in (policy, whole)]
        lagged = sorted(own, key=_lag)
        is_control = clip == CLIPS[OTHER_CLIP]
        band = [row[metric.name].interval for row in lagged if row[metric.name].interval and not is_control]
        course = [(_lag(row), row[metric.name].value) for row in lagged]
        label = f"{model}, {str(clip).lower()}" if is_control else model
        return Line(label, colours[model], course, dashed=is_control, band=band)

    systems = dict.fromkeys((row["model"], row["clip"]) for row in rows)
    charts = [
        Chart(f"{policy}: {MEASURES[LAG].heading}, words", metric.heading, [line(*each, policy) for each in systems])
        for policy in dict.fromkeys(row["policy"] for row in rows if row["policy"] != whole)
    ]
    return charts, (
        f"Each model's {metric.heading} against how far it lags behind the source. A line's last point waits for the "
        "whole sentence. A dashed line is the same model with another sentence's clip, so its horizontal distance "
        "from the solid one is the delay that the right clip saves. Bands are confidence intervals."
    )


def _lag(row: Any) -> float:
    return float(row[LAG].value) if row.get(LAG) else 0.0

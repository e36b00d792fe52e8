"""Captions side by side at each target latency, with the detectors' probabilities over time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from vidgloss.artifacts.caption_scores import read_caption_scores
from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.experiments.captioning import CaptionPlan, Method, system_name, targets_of
from vidgloss.experiments.jobs import Job, JobRecord
from vidgloss.reporting.report.charts import Chart, Line
from vidgloss.reporting.report.examples import LONGEST_LIST, Clip, Example, Output, View, at_random, wins_and_losses

Event = Mapping[str, Any]
SENTENCE_CHRF = CHRF(lowercase=True)


@dataclass(frozen=True)
class System:
    method: Method
    predictions: Path
    scores: Path

    @property
    def probabilities(self) -> Path:
        return self.predictions.parents[1] / "probabilities/test.jsonl"


def caption_views(record: JobRecord, jobs: Sequence[Job], plan: CaptionPlan) -> Iterator[View]:
    """Nothing, unless `jobs` made the captions."""
    folder = f"{record.study}/captioning"
    scoring = next((job for job in jobs if f"{folder}/scores" in job.outputs), None)
    corpora = [name for name in scoring.inputs if (record.locate(name) / "corpus.json").exists()] if scoring else []
    if not corpora:
        return
    corpus = Corpus(record.locate(corpora[0]))
    language, events = corpus.languages[0], corpus.read("test").to_pylist()
    for target in dict.fromkeys(plan.latencies):
        systems = [_system(record.locate(folder), method, target) for method in plan.methods if method.run]
        if not all(system.predictions.exists() and system.scores.exists() for system in systems):
            continue
        proposed = next(s for s in systems if s.method.run and s.method.run.teacher and s.method.run.imitates)
        naive = next(system for system in systems if system.method.policy == "share")
        lists = _contrast(proposed, naive, events, language)
        lists["At random"] = dict.fromkeys(at_random(events, LONGEST_LIST), "")
        places = [place for chosen in lists.values() for place in chosen]
        ids = [events[place]["id"] for place in places]
        outputs: dict[int, list[Output]] = defaultdict(list)
        lines: dict[int, list[Line]] = defaultdict(list)
        for system in systems:
            rows = dict(zip(places, read_predictions(system.predictions, ids), strict=True))
            for place, row in rows.items():
                outputs[place].append(_output(system, row, events[place][language], system in (proposed, naive)))
            if system.method.policy == "detector" and system.probabilities.exists():
                threshold = prediction_details(system.predictions)["threshold"]
                for place, polls in dict(zip(places, read_predictions(system.probabilities, ids), strict=True)).items():
                    lines[place].append(_line(system.method.label, len(lines[place]), rows[place], polls, threshold))
        examples = {
            name: [
                _example(corpora[0], events[place], language, outputs[place], lines[place], remark)
                for place, remark in chosen.items()
            ]
            for name, chosen in lists.items()
        }
        one, other = proposed.method.label, naive.method.label
        note = (
            f"Videos are ranked by METEOR, {one} minus {other}, and each shows its event that differs most in chrF. "
            "In the charts, a dashed line is a detector's threshold, and a dot is where it emitted."
        )
        yield View("Captioning", f"At {100 * target:g}% latency: {one} against {other}", note, examples)


def _system(folder: Path, method: Method, latency: float) -> System:
    (target,) = targets_of(method.policy, [latency])
    predictions = folder / f"{method.run}/predictions/{system_name(method.policy, target)}.jsonl"
    return System(method, predictions, folder / "scores" / method.scores(target, 1)[0])


def _contrast(one: System, other: System, events: Sequence[Event], language: str) -> dict[str, dict[int, str]]:
    """For the largest wins and losses: an event's place, and its video's gain in words."""
    ours, theirs = (read_caption_scores(system.scores) for system in (one, other))
    gains = np.subtract(ours.by_video["meteor"], theirs.by_video["meteor"])
    said = [read_predictions(system.predictions, [event["id"] for event in events]) for system in (one, other)]

    def clearest_event(video: int) -> int:
        def gain(place: int) -> float:
            first, second = (_chrf(rows[place]["text"], events[place][language]) for rows in said)
            return (first - second) * gains[video]

        return max((place for place, event in enumerate(events) if event["media_id"] == ours.videos[video]), key=gain)

    return {
        name: {clearest_event(video): f"{gains[video]:+.1f} METEOR on its video".replace("-", "−") for video in videos}
        for name, videos in wins_and_losses(gains, LONGEST_LIST).items()
    }


def _chrf(text: str, reference: str) -> float:
    return SENTENCE_CHRF.sentence_score(text, [reference]).score


def _output(system: System, row: Event, reference: str, compared: bool) -> Output:
    note = f"after {row['emitted'] - row['start']:.1f} s"
    return Output(system.method.label, row["text"], _chrf(row["text"], reference), note, compared)


def _line(label: str, colour: int, row: Event, polls: Event, threshold: float) -> Line:
    points = [(time - row["start"], value) for time, value in zip(polls["times"], polls["probabilities"], strict=True)]
    waited = row["emitted"] - row["start"]
    _, last_value = [point for point in points if point[0] <= waited][-1]
    return Line(label, colour, points, (waited, last_value), max(threshold, 0))


def _example(
    corpus: str, event: Event, language: str, outputs: list[Output], lines: list[Line], remark: str
) -> Example:
    start, end = event["start"], event["end"]
    chart = Chart(
        "Seconds into the event", "The end detector's probability", lines, (0, end - start), (0, 1), width=390
    )
    name = f"{event['id']}, {start:.1f} to {end:.1f} s"
    clip = Clip(corpus, event["media_id"], start, end)
    return Example(
        name, {"Reference": (event[language], language)}, outputs, language, clip, remark, chart if lines else None
    )

"""What the demo's generated events must show. All of it is on val_1, whose videos no model trained on."""

import csv
import json
from itertools import groupby

import numpy as np
import pytest

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.artifacts.tables import load_table
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.inference.events import read_events
from vidgloss.inference.online import OnlineCaptioner

STUDENTS = ["av/student-s0.6", "visual/student-s0.6"]


def annotated(demo, key):
    videos = json.loads((demo / "inputs/activitynet/val_1.json").read_text())
    return np.array([value for video in videos.values() for value in video[key]])


def firing_times(demo, run):
    """At F = 0.5, from the stored probabilities. Infinite where the detector never fires."""
    rows = read_predictions(demo / "captioning" / run / "probabilities/test.jsonl")
    above = [np.array(row["times"])[np.array(row["probabilities"]) > DEFAULT_THRESHOLD] for row in rows]
    return np.array([times.min(initial=np.inf) for times in above])


def read_points(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("run", STUDENTS)
def test_the_detector_fires_after_the_cue_and_well_before_the_end(demo, run):
    seen, (starts, ends) = annotated(demo, "seen"), annotated(demo, "timestamps").T
    cues = np.minimum(seen, annotated(demo, "heard")) if run.startswith("av") else seen
    times = firing_times(demo, run)
    assert (times > cues).all()
    assert (times < cues + 0.6).all()  # three rows
    assert (times < ends).all()
    assert np.mean((times - starts) / (ends - starts)) < 0.5


def test_sound_makes_the_detector_earlier_on_the_events_that_are_heard_first(demo):
    with_sound, without = (firing_times(demo, run) for run in STUDENTS)
    heard_first = annotated(demo, "heard") < annotated(demo, "seen")
    assert heard_first.sum() >= 10
    assert (with_sound < without)[heard_first].all()
    assert (with_sound < annotated(demo, "seen"))[heard_first].all()


def test_the_student_beats_both_naive_baselines_at_equal_latency(demo):
    """A baseline's latency moves in steps, so it is given the first of its points that is at least as late."""
    curves = read_points(demo / "figures/latency-quality.tsv")
    students = [row for row in load_table(demo / "tables/caption-latency.json")[0].rows if row["method"] == "Proposed"]
    assert len(students) == 2
    for student in students:
        assert student["pooled"].value == pytest.approx(student["target"], abs=3)
        for baseline in ("Naive method", "Cut after fixed seconds"):
            points = [(float(row["pooled"]), float(row["meteor"])) for row in curves if row["method"] == baseline]
            _, meteor = min(point for point in points if point[0] >= student["pooled"].value - 0.5)
            assert student["meteor"].value > meteor + 5


def test_a_stricter_similarity_makes_the_detector_later(demo):
    points = read_points(demo / "figures/caption-training.tsv")
    last = {model: float(list(rows)[-1]["latency"]) for model, rows in groupby(points, lambda row: row["model"])}
    assert last["S = 0.4"] < last["S = 0.8"] < last["Baseline"]


def test_the_online_object_gives_the_workflows_captions_and_times(demo):
    run = demo / "captioning" / STUDENTS[0]
    model, file = CaptionModel.load(run / "model"), run / "predictions/detector-0.33.jsonl"
    stores = model.open_stores(**{name: demo / f"features/activitynet-{name}" for name in model.features})
    for event, predicted in zip(
        read_events(Corpus(demo / "corpora/activitynet"), "test"), read_predictions(file), strict=True
    ):
        captioner = OnlineCaptioner(model, prediction_details(file)["threshold"])
        video, audio = (
            stores[name].read(event["media_id"], event["start"], event["end"]) for name in ("video", "audio")
        )
        for number, (frame, sound) in enumerate(zip(video, audio, strict=True), 1):
            captioner.feed(event["start"] + 0.2 * number, video=frame, audio=sound)
        assert captioner.finish(event["end"])[:2] == (predicted["text"], pytest.approx(predicted["emitted"]))


def test_exported_captions_get_the_workflows_scores(demo, vidgloss):
    exported = demo / "captioning/av/teacher/predictions/challenge/share-0.33.json"
    scores = json.loads(
        vidgloss("score", "captions", exported, demo / "inputs/activitynet/val_1.json", "--json").stdout
    )
    stored = json.loads((demo / "captioning/scores/av/teacher/share-0.33.json").read_text())["means"]
    assert [scores[name] for name in ("bleu4", "meteor")] == pytest.approx([stored["bleu4"], stored["meteor"]])

from fractions import Fraction

import numpy as np
import pytest
from own_components import STEADY, THIRD_ROW
from toy_captions import SPECS, event, store, toy_model

from vidgloss.catalog.policies import DETECTOR, POLICIES
from vidgloss.errors import UserError
from vidgloss.inference.events import Events
from vidgloss.inference.online import OnlineCaptioner

SECONDS = {"long": 30, "short": 9, "silent": 14}
STEPS = {"video": Fraction("2.56"), "audio": Fraction("0.96")}
ROWS = [
    event("long", 0, 30),
    event("long", 3.1, 21.4),
    event("long", 7.68, 15.36),  # both ends where rows of both streams end
    event("long", 5.2, 5.9),  # shorter than a row
    event("long", 12, 26),
    event("short", 0.5, 9),
    event("short", 7.9, 9),  # after the last video row
    event("silent", 1, 13),
]


def random_features(seed):
    random = np.random.default_rng(seed)
    return {
        name: {
            video: random.normal(size=(int(seconds / spec.seconds_per_row), spec.width))
            for video, seconds in SECONDS.items()
            if (name, video) != ("audio", "silent")
        }
        for name, spec in SPECS.items()
    }


def batched(model, features, threshold, folder):
    events = Events(ROWS, {name: store(folder / name, SPECS[name], features[name]) for name in model.features})
    chosen, times = events.polls.emit(model.detect(events, threshold), threshold)
    return model.caption(events, chosen), times


def live(model, features, threshold, row, **options):
    """Replays one event by exact arithmetic, with none of the batched code's bookkeeping."""
    start, end, arrivals = Fraction(str(row["start"])), Fraction(str(row["end"])), {}
    for name in model.features:
        timed = [((k + 1) * STEPS[name], values) for k, values in enumerate(features[name].get(row["media_id"], []))]
        coming = [item for item in timed if item[0] > start] or timed[-1:]
        for time, values in [item for item in coming if item[0] <= end] or coming[:1]:
            arrivals.setdefault(max(time, start), {})[name] = values
    captioner = OnlineCaptioner(model, threshold, silent=row["media_id"] == "silent", **options)
    for time in sorted(arrivals):
        if caption := captioner.feed(float(time), **arrivals[time]):
            return caption
    return captioner.finish(row["end"])


def thresholds(model, features, folder):
    """Some that an untrained detector crosses in the middle of events."""
    events = Events(ROWS, {name: store(folder / name, SPECS[name], features[name]) for name in model.features})
    levels = model.detect(events)
    return [events.polls.threshold_for(levels, latency) for latency in (0.3, 0.5, 0.8)]


@pytest.mark.parametrize("streams", [("video", "audio"), ("video",)])
def test_batched_evaluation_gives_the_online_captions_and_times(streams, tmp_path):
    model, features, outcomes = toy_model(streams), random_features(0), []
    for threshold in [0, *thresholds(model, features, tmp_path), 1]:
        texts, times = batched(model, features, threshold, tmp_path)
        captions = [live(model, features, threshold, row) for row in ROWS]
        assert [caption.text for caption in captions] == texts
        assert [caption.time for caption in captions] == pytest.approx(times)
        outcomes += captions
    assert {caption.fired for caption in outcomes} == {True, False}
    assert len({caption.text for caption in outcomes}) > 3


@pytest.mark.parametrize("seed", range(3))
def test_rows_after_the_emission_change_nothing(seed, tmp_path):
    model, features, noise = toy_model(seed=seed), random_features(seed), random_features(100)
    threshold = thresholds(model, features, tmp_path)[1]
    texts, times = batched(model, features, threshold, tmp_path)
    assert any(time < row["end"] - 3 for time, row in zip(times, ROWS, strict=True))
    for number, row in enumerate(ROWS):
        changed = {name: {video: rows.copy() for video, rows in videos.items()} for name, videos in features.items()}
        for name, spec in SPECS.items():
            if (video := row["media_id"]) in changed[name]:
                past = spec.rows_before(times[number])
                changed[name][video][past:] = 50 * noise[name][video][past:]
        new_texts, new_times = batched(model, changed, threshold, tmp_path)
        assert (new_texts[number], new_times[number]) == (texts[number], times[number])


def test_an_event_shorter_than_a_row_waits_for_its_first(tmp_path):
    _, times = batched(toy_model(), random_features(0), 1, tmp_path)
    assert times.tolist() == [30, 21.4, 15.36, 7.68, 26, 9, 9, 13]


def test_training_prefixes_are_those_of_the_polls(tmp_path):
    features = random_features(0)
    events = Events(ROWS, {name: store(tmp_path / name, SPECS[name], features[name]) for name in SPECS})
    polls = events.polls
    owners = np.repeat(np.arange(len(ROWS)), np.diff(polls.bounds))
    for times in (polls.times, (polls.times + polls.next_times) / 2):
        assert (events.counts_at(owners, times) == polls.counts).all()


def test_a_caption_is_emitted_once():
    captioner = OnlineCaptioner(toy_model(), threshold=0)
    assert captioner.feed(0.96, audio=np.ones(6)) is None
    caption = captioner.feed(2.56, video=np.ones(10))
    assert (caption.time, caption.fired) == (2.56, True)
    assert captioner.feed(2.88, audio=np.ones(6)) is None
    assert captioner.finish(9) == caption


def test_a_teacher_waits_for_the_end():
    captioner = OnlineCaptioner(toy_model(("video",), detector=None), threshold=0)
    assert captioner.feed(2.56, video=np.ones(10)) is None
    assert captioner.finish(4)[1:] == (4, False)


def test_misuse_names_the_remedy(tmp_path):
    model = toy_model()
    captioner = OnlineCaptioner(model, threshold=1)
    captioner.feed(2.56, video=np.ones(10))
    with pytest.raises(UserError, match="no audio row.*silent=True"):
        captioner.finish(3)
    with pytest.raises(UserError, match="in order of time"):
        captioner.feed(0.96, audio=np.ones(6))
    with pytest.raises(UserError, match="must be 6 finite numbers"):
        captioner.feed(3, audio=np.ones(7))
    with pytest.raises(UserError, match="and not depth"):
        captioner.feed(3, depth=np.ones(6))
    other = store(tmp_path / "other", SPECS["audio"], {"v": np.ones((1, 6))})
    with pytest.raises(UserError, match="needs video features"):
        model.open_stores(video=other.folder, audio=other.folder)


@pytest.mark.parametrize(("policy", "threshold"), [(THIRD_ROW, 0), (STEADY, 1.5), (DETECTOR, 0.5)])
def test_any_policy_speaks_alike_in_a_study_and_live(policy, threshold, tmp_path, monkeypatch):
    monkeypatch.setitem(POLICIES._entries, policy.name, policy)
    model, features = toy_model(), random_features(0)
    events = Events(ROWS, {name: store(tmp_path / name, SPECS[name], features[name]) for name in model.features})
    chosen, times = events.polls.emit(model.levels(policy, events, model.detect(events)), threshold)
    captions = [live(model, features, threshold, row, policy=policy.name, start=row["start"]) for row in ROWS]
    assert [caption.text for caption in captions] == model.caption(events, chosen)
    assert [caption.time for caption in captions] == pytest.approx(times)
    if policy is THIRD_ROW:
        assert times[:2] == pytest.approx([3 * 2.56, 4 * 2.56])
    if policy is STEADY:
        assert {caption.fired for caption in captions} == {True, False}


@pytest.mark.parametrize(
    ("policy", "message"),
    [("share", "yet to come"), ("detector", "is a teacher"), ("constant", "asks no model"), ("clock", "Choose from")],
)
def test_a_policy_that_cannot_run_live_is_refused(policy, message):
    with pytest.raises(UserError, match=message):
        OnlineCaptioner(toy_model(detector=None), policy=policy)

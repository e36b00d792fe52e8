import math
import random

import numpy as np
import pytest

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.corpora.held_out import SAME_FOOTAGE, SAME_PAIR, held_out_later
from vidgloss.corpora.splits import SPLITS, check_captions, write_splits
from vidgloss.corpora.usable import TOO_LATE, check_times, keep_usable
from vidgloss.errors import UserError
from vidgloss.settings.own import Splitting


def pair(text, video=None, start=0, end=math.inf):
    return {"en": text, "de": text.upper(), **({"media_id": video, "start": start, "end": end} if video else {})}


@pytest.fixture
def given(tmp_path):
    def write(name="given", languages=("en", "de"), **splits):
        with write_corpus(tmp_path / name, "talks", languages, SPLITS) as corpus:
            for split, rows in splits.items():
                corpus.add(split, [{"id": f"{split}/{number}", **row} for number, row in enumerate(rows)])
        return Corpus(tmp_path / name)

    return write


@pytest.fixture
def split(given, tmp_path):
    def run(seed=1, followed_by=None, settings=None, **splits):
        later = held_out_later("talks", followed_by and followed_by.folder)
        write_splits(tmp_path / "out", given(**splits), Splitting(**settings or {}), seed, later)
        return Corpus(tmp_path / "out")

    return run


def values(corpus, column):
    return {split: corpus.read(split)[column].to_pylist() for split in corpus.splits}


@pytest.mark.parametrize("seed", range(6))
def test_no_video_or_pair_straddles_and_every_row_is_accounted_for(split, seed):
    draw = random.Random(seed)
    texts = ["", *(f"{case}{number}" for number in range(200) for case in "sS")]
    rows = [pair(draw.choice(texts), seed % 2 and f"v{draw.randrange(60)}") for _ in range(400)]
    corpus = split(seed, train=rows)
    sources = {name: {text.lower() for text in held} for name, held in values(corpus, "en").items()}
    assert not sources["train"] & (sources["validation"] | sources["test"])
    videos = [set(held) - {None} for held in values(corpus, "media_id").values()]
    assert sum(map(len, videos)) == len(set().union(*videos))
    ids = [*sum(values(corpus, "id").values(), []), *corpus.drops()["id"].to_pylist()]
    assert sorted(ids) == sorted(f"train/{number}" for number in range(400))
    assert sum(counts["texts"] for counts in corpus.details["given"].values()) == 400
    assert all(39 <= corpus.splits[name]["texts"] < 55 for name in ("validation", "test"))


def test_the_splits_follow_the_seed_and_not_the_order(split):
    rows = [pair(f"s{number}") for number in range(100)]
    first, reordered, reseeded = (
        set(values(split(seed, train=order, settings={"held_out_limit": 7}), "en")["test"])
        for seed, order in [(1, rows), (1, rows[::-1]), (2, rows)]
    )
    assert len(first) == 7 and first == reordered != reseeded


def test_given_splits_stay_and_what_would_leak_is_dropped_or_counted(split):
    test = [pair("a", "film", 10, 20), pair("", "film", 50, 60)]
    train = [
        pair("A", "other"),
        pair("b", "film", 19, 25),
        pair("c", "film", 20, 55),
        pair("d", "film", 3, 3),
        pair("e"),
    ]
    splits = {"train": train, "validation": [pair("f", "third")], "test": test}
    corpus = split(**splits)
    assert values(corpus, "en") == {"train": ["c"], "validation": ["f"], "test": ["a"]}
    assert corpus.dropped == {SAME_PAIR: 1, SAME_FOOTAGE: 1, "empty text": 1, "no length": 1, "no video id": 1}
    corpus = split(**splits, settings={"overlap": "keep"})
    assert values(corpus, "en")["train"] == ["A", "b", "c"]
    assert corpus.details["overlaps kept"] == {SAME_PAIR: 1, SAME_FOOTAGE: 1}


@pytest.mark.parametrize("overlap", ["drop", "keep"])
def test_pretraining_neither_trains_nor_validates_on_what_the_next_corpus_holds_out(split, given, overlap):
    later = given("later", train=[pair("s0")], validation=[pair("s1")], test=[pair("s2")])
    splits = {"train": [pair(f"s{number}") for number in range(4)], "validation": [pair("v"), pair("S2")]}
    corpus = split(**splits, followed_by=later, settings={"overlap": overlap})
    assert values(corpus, "en") == {"train": ["s0", "s3"], "validation": ["v"]}
    assert corpus.dropped == {SAME_PAIR: 3}


@pytest.mark.parametrize("validation", [[], [pair("v")]])
def test_pretraining_draws_its_validation_from_what_is_not_held_out(split, given, validation):
    rows = [pair(f"s{number}") for number in range(100)]
    first_drawn = [pair(text) for text in values(split(train=rows), "en")["test"]]
    later = given("later", validation=[pair("v")], test=first_drawn)
    corpus = split(train=rows, validation=validation, followed_by=later)
    assert corpus.dropped == {SAME_PAIR: 10 + len(validation)}
    assert [counts["texts"] for counts in corpus.splits.values()] == [81, 9]


def test_the_smallest_corpora(split):
    lopsided = [*(pair(f"s{number}", "a") for number in range(50)), pair("t", "b"), pair("u", "c")]
    for seed in range(5):
        assert [counts["clips"] for counts in split(seed, train=lopsided).splits.values()] == [1, 1, 1]
    with pytest.raises(UserError, match="corpora.talks has 2 different videos"):
        split(train=lopsided[:-1])
    with pytest.raises(UserError, match="none of the 1 rows of the train split .*overlap to keep"):
        split(train=[pair("a")], validation=[pair("a")], test=[pair("b")])


def test_captions_that_meteor_cannot_see_are_refused(given):
    check_captions(given(languages=["en"], train=[{"en": "A café in Zürich"}]))
    check_captions(given(languages=["en"], test=[{"en": "no training rows"}]))
    with pytest.raises(UserError, match="Give English captions"):
        check_captions(given(languages=["en"], train=[{"en": "一只狗在跑 OK"}]))


def test_times_must_fit_the_features(given, tmp_path):
    def store(name, seconds_per_row, *videos):
        with write_features(tmp_path / name, FeatureSpec("mine", "", 2, seconds_per_row)) as writer:
            for video in "ab":
                writer.add(video, np.ones((10, 2))) if video in videos else writer.skip(video, "no sound")
        return FeatureStore(tmp_path / name)

    rows = [pair("s", "a"), *(pair("s", "a", start, start + 2) for start in (0, 4, 6, 9, 30)), pair("s", "b", 0, 1)]
    corpus, video = given(train=rows, validation=rows[:1], test=rows[:1]), store("video", 1, "a")
    check_times(corpus, video, "corpora.talks.video")
    keep_usable(tmp_path / "out", corpus, video, "corpora.talks.video", timed=True)
    assert Corpus(tmp_path / "out").dropped == {TOO_LATE: 1, "no sound": 1}
    with pytest.raises(UserError, match="4 of the 8 texts .* from 4 to 6 s of a.* 2 s.*talks.video.seconds_per_row"):
        check_times(corpus, store("fast", 0.2, "a"), "corpora.talks.video")

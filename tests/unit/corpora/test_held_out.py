import math
import random
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.corpora.footage import Footage, write_marks
from vidgloss.corpora.held_out import SAME_FOOTAGE, SAME_PAIR, HeldOut, held_out_later
from vidgloss.media.decoding import Source


def clip(video, start=0, end=math.inf, text="held"):
    return {"id": video, "media_id": video, "start": float(start), "end": float(end), "en": text, "zh": text}


def noise(seed):
    return np.random.default_rng(seed).normal(size=(200, 3))


@pytest.fixture
def marks(tmp_path):
    def write(corpus, features, folder=None, files=None):
        with write_features(tmp_path / f"features-{corpus}", FeatureSpec("mine", "", 3, 1)) as store:
            for video, rows in features.items():
                store.add(video, rows)
        store = FeatureStore(tmp_path / f"features-{corpus}")
        write_marks(tmp_path / f"{corpus}.json", store, folder, files or {}, tmp_path / "memory")
        return tmp_path / f"{corpus}.json"

    return write


@pytest.fixture
def leaked(tmp_path):
    """Which of a pretraining corpus's clips show what the last corpus holds out."""

    def find(held, clips, marks=None, later_marks=None, names=("films", "talks")):
        with write_corpus(tmp_path / "later", names[1], ["en", "zh"], ["validation", "test"]) as corpus:
            corpus.add("test", held)
        later = held_out_later(names[0], tmp_path / "later", marks, later_marks)
        return list(later.overlaps(pa.Table.from_pylist([{**row, "en": "other"} for row in clips])))

    return find


@pytest.mark.parametrize("seed", range(4))
def test_overlaps_are_those_of_comparing_every_two_rows(seed):
    draw = random.Random(seed)
    texts = [
        "a b",
        "A  B",
        " a b ",
        "a\tb",
        "a\u00a0b",
        "ab",
        "STRASSE",
        "straße",
        "café",
        "cafe\u0301",
        "中",
        "c",
        "d",
    ]

    def rows(count):
        starts = [draw.randrange(200) for _ in range(count)]
        clips = [clip(draw.choice("uv"), start, start + draw.choice([1, 2, 3, 20])) for start in starts]
        return [{**row, "en": draw.choice(texts), "zh": draw.choice(texts)} for row in clips]

    def words(row):
        return [unicodedata.normalize("NFD", row[code].upper()).split() for code in ("en", "zh")]

    held, trained, expected = rows(15), rows(600), {}
    for place, row in enumerate(trained):
        if any(h["media_id"] == row["media_id"] and h["start"] < row["end"] > row["start"] < h["end"] for h in held):
            expected[place] = SAME_FOOTAGE
        elif words(row) in map(words, held):
            expected[place] = SAME_PAIR
    held_out = HeldOut(held, ["zh", "en"], Footage("talks", None), Footage("talks", None))
    table = pa.Table.from_pylist(trained)
    assert held_out.overlaps(table) == expected and len(set(expected.values())) == 2
    pairs = {place: SAME_PAIR for place, row in enumerate(trained) if words(row) in map(words, held)}
    assert held_out.overlaps(table.select(["en", "zh"])) == pairs


def test_features_tell_a_video_and_equal_ids_in_unrelated_folders_do_not(marks, leaked, tmp_path):
    later = marks("talks", {"1": noise(1), "2": noise(2)}, tmp_path / "talks")
    earlier = marks("films", {"1": noise(3), "2": noise(2), "sub/copy": noise(1)}, tmp_path / "films")
    clips = [clip("1"), clip("2"), clip("sub/copy", 15, 30), clip("sub/copy", 20, 30)]
    assert leaked([clip("1", 10, 20)], clips, earlier, later) == [2]
    assert leaked([clip("1", 10, 20)], clips) == []


def test_a_files_bytes_tell_it_under_another_encoder_and_a_cut_keeps_its_time(marks, leaked, tmp_path):
    for name, content in {"a.mp4": "one", "copy.mp4": "one", "other.mp4": "two"}.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "link.mp4").symlink_to("a.mp4")
    later = marks("talks", {"cut": noise(0)}, files={"cut": Source("cut", tmp_path / "a.mp4", 100, 110)})
    files = {name: Source(name, tmp_path / f"{name}.mp4") for name in ("copy", "link", "other", "deleted")}
    earlier = marks("films", {name: noise(seed) for seed, name in enumerate(files, 1)}, files=files)
    clips = [*map(clip, files), clip("copy", 0, 100), clip("copy", 109, 120), clip("copy", 110, 120)]
    assert leaked([clip("cut")], clips, earlier, later) == [0, 1, 5]


def test_one_folder_is_known_however_it_is_spelt(marks, leaked, tmp_path):
    (tmp_path / "all/day1").mkdir(parents=True)
    (tmp_path / "link").symlink_to("all")
    later = marks("talks", {"day1/1": noise(0)}, tmp_path / "all")
    earlier = marks("films", {"1": noise(1), "2": noise(2)}, tmp_path / "all/../link/day1")
    assert leaked([clip("day1/1")], [clip("1"), clip("2")], earlier, later) == [0]


@pytest.mark.parametrize(("rows", "count"), [(np.ones((4, 3)), 2), (np.eye(3), 2), (noise(0), 6)])
def test_blank_or_common_content_tells_a_video_only_with_its_name(marks, leaked, rows, count):
    videos = dict.fromkeys(map(str, range(count)), rows)
    assert leaked([clip("1")], [*map(clip, videos)], marks("films", videos), marks("talks", videos)) == [1]


def test_vatexs_clips_lie_on_the_clock_of_their_youtube_video(leaked):
    vatex, video = clip("Bfyp0C02sko_000030_000040", 0, 10), "Bfyp0C02sko"
    same = [clip(video), clip(video, 39, 50), clip(f"v_{video}"), clip(f"a/Title [{video}]"), clip(f"{video}_35_45")]
    other = [clip(video, 0, 30), clip(video.lower()), clip(f"{video}_000020_000030")]
    assert leaked([vatex], same + other, names=("films", "vatex")) == list(range(len(same)))
    for row in same + other:
        assert leaked([row], [vatex], names=("vatex", "talks")) == [0] * (row in same)

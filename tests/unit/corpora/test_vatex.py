import json
import random
import zipfile

import pytest

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.corpora import vatex
from vidgloss.errors import UserError


def entry(video_id="-a_b_c_000005_000015", captions=10, **changes):
    english, chinese = ([f"{word} {n}" for n in range(captions)] for word in ("dog", "狗"))
    return {"videoID": video_id, "enCap": english, "chCap": chinese, **changes}


@pytest.fixture
def read(tmp_path):
    def run(entries):
        (tmp_path / "a.json").write_text(json.dumps(entries), encoding="utf-8-sig")
        return vatex.read_clips(tmp_path / "a.json", vatex.VALIDATION_FILE)

    return run


@pytest.fixture
def build(tmp_path):
    def run(training, validation, seed=1):
        with write_corpus(tmp_path / "corpus", "vatex", vatex.LANGUAGES, vatex.SPLITS) as writer:
            vatex.add_clips(writer, training, validation, 0.06, seed)
        return Corpus(tmp_path / "corpus")

    return run


def clips_by_split(corpus):
    return {split: set(corpus.read(split)["media_id"].to_pylist()) for split in vatex.SPLITS}


def test_the_last_five_captions_are_the_pairs(read, build):
    (clip,) = read([entry(enCap=["first", "a", " b\n b ", "", "d", "e"])])
    assert (clip.youtube_id, clip.start, clip.end) == ("-a_b_c", 5, 15)
    corpus = build(None, [clip])
    rows = corpus.read("train").to_pylist()
    place = {"media_id": "-a_b_c_000005_000015", "start": 0, "end": 10}
    assert rows[1] == {"id": "-a_b_c_000005_000015#1", **place, "en": "b b", "zh": "狗 6"}
    assert [(row["en"], row["zh"]) for row in rows[2:]] == [("d", "狗 8"), ("e", "狗 9")]
    assert corpus.dropped == {"empty caption": 1}


def test_a_zipped_file_reads_alike(read, tmp_path):
    clips = read([entry()])
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.json", f"data/{vatex.VALIDATION_FILE}")
    assert vatex.read_clips(tmp_path / "a.zip", vatex.VALIDATION_FILE) == clips


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"videos": []}, "not a list of clips"),
        ([], "not a list of clips"),
        ([entry(), "text"], "Entry 2 .* has no videoID"),
        ([entry("abc")], "has the videoID 'abc'"),
        ([entry("../abc_000000_000010")], "has the videoID"),
        ([entry("abc_000010_000010")], "has the videoID"),
        ([entry(chCap=None)], "no list of captions under chCap"),
        ([entry(enCap="a dog")], "no list of captions under enCap"),
        ([entry(chCap=["狗"])], "10 English and 1 Chinese"),
        ([entry(), entry()], "2 times"),
    ],
)
def test_mistakes_are_named(read, entries, message):
    with pytest.raises(UserError, match=message):
        read(entries)


@pytest.mark.parametrize("seed", range(5))
def test_splits_keep_videos_together_and_depend_only_on_the_seed_and_the_ids(read, build, seed):
    generator = random.Random(seed)
    starts = [(video, 10 * n) for video in range(generator.randint(40, 90)) for n in range(generator.randint(1, 3))]
    clips = read([entry(f"v{video}_{start}_{start + 10}", 1) for video, start in starts])
    splits = clips_by_split(build(None, clips, seed))
    assert sorted(name for names in splits.values() for name in names) == sorted(clip.video_id for clip in clips)
    videos = [{name.split("_")[0] for name in names} for names in splits.values()]
    assert sum(map(len, videos)) == len(set.union(*videos))
    assert 0 <= len(splits["test"]) - round(0.06 * len(clips)) <= 2
    assert clips_by_split(build(None, generator.sample(clips, len(clips)), seed)) == splits
    assert clips_by_split(build(None, clips, seed + 1)) != splits


def test_official_splits_halve_the_validation_file_and_keep_its_footage_out_of_training(read, build):
    validation = read([entry(f"v{n}_20_30") for n in range(10)])
    corpus = build(read([entry("t_0_10"), entry("v0_25_35"), entry("v1_30_40")]), validation)
    assert [counts["clips"] for counts in corpus.splits.values()] == [2, 5, 5]
    assert clips_by_split(corpus)["train"] == {"t_0_10", "v1_30_40"}
    assert corpus.dropped == {"overlaps a clip of the validation file": 5}


def test_the_real_validation_file_splits_88_6_6(real_data, build):
    corpus = build(None, vatex.read_clips(real_data / "vatex/validation_2500.json", vatex.VALIDATION_FILE))
    assert [counts["texts"] for counts in corpus.splits.values()] == [11_000, 750, 750]

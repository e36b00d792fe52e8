import json
import shutil

import h5py
import numpy as np
import pytest
from given_features import imported, whole
from mad_samples import MOVIES, sentences, write_mad_files

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.corpora.mad import passes_filter, write_mad, write_nominal_mad
from vidgloss.errors import UserError
from vidgloss.media.imported_features import import_once
from vidgloss.settings.corpora import QualityFilterSettings
from vidgloss.settings.given_features import NAMINGS

SPEC = FeatureSpec("clip-l14", "weights", 8, 0.2, unit_length=True)
POSITIVE = QualityFilterSettings(threshold=0, keep_fraction=None)
VERSION_1 = {
    "1": {"movie": 10142, "ext_timestamps": [-0.5, 2], "sentence": " He says,\n'go'. "},
    "2": {"movie": "0001_A", "ext_timestamps": [3, 4.25], "sentence": "None"},
}


def nominal(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    write_nominal_mad(tmp_path / "corpus", tmp_path / name)
    return [list(row.values()) for row in Corpus(tmp_path / "corpus").read("train").to_pylist()]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(VERSION_1)),
        ("a.csv", ",start,end,text,movie\n0,-0.5,2,\"He says, 'go'.\",10142\n1,3,4.25,None,0001_A\n"),
        (
            "a.CSV",
            "Movie;Start;End;Text;Split\n10142;-0,5;2;He says, 'go'.;train\n0001_A;3;4,25;None;Train\n9;1;2;x;val\n",
        ),
    ],
)
def test_both_versions_give_the_same_corpus(tmp_path, name, text):
    assert nominal(tmp_path, name, text) == [
        ["1", "10142", -0.5, 2, "He says, 'go'."],
        ["2", "0001_A", 3, 4.25, "None"],
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "[]", "is not MAD's"),
        ("a.json", "{}", "no training sentences"),
        ("a.json", json.dumps({"7": {"movie": "a", "ext_timestamps": [1, None], "sentence": "x"}}), "entry 7 needs"),
        ("a.csv", "movie,start,end,text\na,nan,2,x\n", "line 2: a row needs"),
        ("a.csv", "id,movie,start,end,text\n1,a,1,2,x\n1,a,1,2,y\n", "line 3: id '1' is used twice"),
    ],
)
def test_bad_annotations_name_the_place(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        nominal(tmp_path, name, text)


def test_the_filter_keeps_scores_above_the_threshold_or_the_best_share():
    scores = np.array([0.0, 0.3, -0.2, 0.3, 0.9])
    assert passes_filter(scores, POSITIVE).tolist() == [False, True, False, True, True]
    best = QualityFilterSettings(threshold=0.95, keep_fraction=0.4)
    assert passes_filter(scores, best).tolist() == [False, True, False, False, True]


@pytest.fixture
def filtered(tmp_path):
    """Filters ten sentences about a movie of 10 s."""
    spans = [(1, 2), (-1, 2), (9, 12), (3, 3), (4, 5), (1, 2), (-3, -1), (10, 11), (5, 4), (1, 2)]
    with write_corpus(tmp_path / "translated", "mad", ["en", "zh"], ["train"]) as corpus:
        corpus.drop(["10"], "echoed translation")
        for n, (start, end) in enumerate(spans):
            row = {
                "id": str(n),
                "media_id": "lost" if n == 9 else "m",
                "start": start,
                "end": end,
                "en": "a",
                "zh": "一",
            }
            corpus.add("train", [row])
    with write_features(tmp_path / "features", SPEC) as store:
        store.add("m", np.ones((50, 8)))

    def filtered(scores=None, validation_size=2, seed=1):
        inputs = Corpus(tmp_path / "translated"), FeatureStore(tmp_path / "features")
        write_mad(tmp_path / "mad", *inputs, scores, POSITIVE, validation_size, seed)
        return Corpus(tmp_path / "mad")

    return filtered


def test_times_are_clamped_and_every_drop_has_its_reason(filtered):
    corpus = filtered(SegmentScores("qe", list("9876543210"), [1, 1, 1, 1, 0, 1, 1, 1, 1, 1]))
    rows = corpus.read("train").to_pylist() + corpus.read("validation").to_pylist()
    spans = {row["id"]: (row["start"], row["end"]) for row in rows}
    assert spans == {"0": (1, 2), "1": (0, 2), "2": (9, 10), "3": (3, 3), "4": (4, 5)}
    assert corpus.splits["validation"]["texts"] == 2
    assert {drop["id"]: drop["reason"] for drop in corpus.drops().to_pylist()} == {
        "5": "low COMET-QE score",
        "6": "outside the movie",
        "7": "outside the movie",
        "8": "ends before it starts",
        "9": "no features for the movie",
        "10": "echoed translation",
    }
    assert corpus.details["filter"] == {"signature": "qe", "sentences_before": 10, "share_kept": 0.9}


def test_with_no_scores_there_is_no_filter_and_the_seed_decides_the_split(filtered):
    assert filtered().details["filter"] is None
    first, again, other = (filtered(seed=seed).read("validation") for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(UserError, match="6 are left, too few to hold out 6"):
        filtered(validation_size=6)


@pytest.fixture
def hdf5(tmp_path):
    write_mad_files(tmp_path, sentences(2), width=8)
    return tmp_path / "CLIP_L14_frames_features_5fps.h5"


def test_studies_share_one_copy_of_the_features_until_the_file_changes(tmp_path, hdf5):
    def store(name):
        import_once(whole(*MOVIES, "lost"), hdf5, NAMINGS["mad"], SPEC, tmp_path / name / "mad", tmp_path / "cache")
        return FeatureStore(tmp_path / name / "mad")

    first = store("a")
    assert (store("b").folder / "rows.f16").samefile(first.folder / "rows.f16")
    assert list(first.missing) == ["lost"]
    with h5py.File(hdf5, "r+") as file:
        expected = file[MOVIES[1]][5:15].astype(np.float16)
        file[MOVIES[1]][5] = 7
    assert (store("b").read(MOVIES[1], 1, 1.2) == 7).all()
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(FeatureStore(tmp_path / "a/mad").read(MOVIES[1], 1, 3), expected)


def test_the_wrong_features_file_is_refused(tmp_path, hdf5):
    with pytest.raises(UserError, match="named after a clip. Check mad.features"):
        imported(whole("other"), hdf5, "mad", "clip-l14", tmp_path / "a")
    with pytest.raises(UserError, match=r"\(rows, 512\)"):
        imported(whole(*MOVIES), hdf5, "mad", "clip-b32", tmp_path / "a")
    hdf5.write_bytes(hdf5.read_bytes()[:-100])
    with pytest.raises(UserError, match="not a whole HDF5 file"):
        imported(whole(*MOVIES), hdf5, "mad", "clip-l14", tmp_path / "a")

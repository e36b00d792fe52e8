import shutil

import numpy as np
import pytest
from given_features import imported, whole
from toy_captions import store

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore
from vidgloss.artifacts.timed_captions import AnnotatedVideo
from vidgloss.corpora.activitynet import read_splits, write_timed_captions
from vidgloss.errors import UserError

SPEC = FeatureSpec("toy", "", 1, 2.56)
ONE_EVENT = AnnotatedVideo(duration=26, timestamps=[(0, 9)], sentences=["A dog."])


def test_the_real_annotations_load_with_every_drop_counted(real_data, tmp_path):
    folder = real_data / "activitynet"
    splits = read_splits([folder / name for name in ("train.json", "val_2.json", "val_1.json")])
    available = set((folder / "available_mp4.txt").read_text().split())
    durations = {name: video.duration for videos in splits.values() for name, video in videos.items()}
    rows = {name: np.ones((max(1, int(durations[name] / 2.56)), 1)) for name in available & durations.keys()}
    write_timed_captions(tmp_path / "corpus", "activitynet", splits, store(tmp_path / "video", SPEC, rows), None)
    corpus = Corpus(tmp_path / "corpus")
    drops = corpus.drops()["split"].to_pylist()
    for split, videos, events in (("train", 10_009, 37_421), ("validation", 4_885, 17_031), ("test", 4_917, 17_505)):
        assert corpus.details[split]["videos"] == videos
        assert corpus.splits[split]["texts"] + drops.count(split) == events
    assert corpus.dropped == {"no length": 4, "no features": len(drops) - 4}
    assert corpus.details["train"]["events that end past their video"] == 261
    assert all(text == " ".join(text.split()) for text in corpus.read("train")["en"].to_pylist())


def test_events_are_tidied_or_dropped_with_a_reason(tmp_path):
    times = [(-1, 26.01), (5, 99), (7, 7), (30, 40), (1, 2)]
    messy = AnnotatedVideo(duration=26, timestamps=times, sentences=[" A\ndog. ", "b", "c", "d", " "])
    video = store(tmp_path / "video", SPEC, {"messy": np.ones((10, 1)), "silent": np.ones((10, 1))})
    audio = store(tmp_path / "audio", SPEC, {"messy": np.ones((10, 1))})
    videos = {"messy": messy, "silent": ONE_EVENT, "gone": ONE_EVENT}
    write_timed_captions(tmp_path / "corpus", "toy", {"train": videos}, video, audio)
    corpus = Corpus(tmp_path / "corpus")
    kept = corpus.read("train", ["start", "end", "en"]).to_pydict()
    assert kept == {"start": [0, 5, 0], "end": [26.01, 26, 9], "en": ["A dog.", "b", "A dog."]}
    assert corpus.dropped == {"no length": 2, "no caption": 1, "no features": 1}
    assert corpus.details["train"]["videos without sound"] == 1


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        ({"a": np.ones((10, 1))}, "2 of the 3 videos .* no audio features.*audio.source to none"),
        (dict.fromkeys("abc", np.ones((26, 1))), "a row every 1 s .* 2.56 s was expected"),
    ],
)
def test_features_that_cannot_be_these_videos_are_refused(tmp_path, audio, message):
    stores = store(tmp_path / "v", SPEC, dict.fromkeys("abc", np.ones((10, 1)))), store(tmp_path / "a", SPEC, audio)
    with pytest.raises(UserError, match=message):
        write_timed_captions(tmp_path / "corpus", "toy", {"train": dict.fromkeys("abc", ONE_EVENT)}, *stores)


def test_a_half_unpacked_audio_folder_is_not_taken_for_silence(tmp_path):
    videos, rows = dict.fromkeys("abcde", ONE_EVENT), np.ones((10, 1))
    video, given = (
        store(tmp_path / "v", SPEC, dict.fromkeys(videos, rows)),
        save(tmp_path / "given", a=rows, b=rows, c=rows),
    )
    imported(whole(*videos), given, "captions", "toy", tmp_path / "a", 2.56)
    with pytest.raises(UserError, match="2 of the 5 videos"):
        write_timed_captions(tmp_path / "corpus", "toy", {"train": videos}, video, FeatureStore(tmp_path / "a"))


def save(folder, **arrays):
    (folder / "nested").mkdir(parents=True)
    for name, rows in arrays.items():
        np.save(folder / "nested" / name, rows)
    return folder


@pytest.mark.parametrize("zipped", [False, True])
def test_rgb_and_flow_are_added(tmp_path, zipped):
    ones, empty = np.ones((3, 1024)), np.zeros(0)
    path = save(tmp_path / "i3d", v_a_rgb=ones, v_a_flow=2 * ones, v_b_rgb=empty, v_b_flow=empty)
    if zipped:
        path = path.with_name(shutil.make_archive(path, "zip", path).rsplit("/")[-1])
    imported(whole("v_a", "v_b", "v_c"), path, "captions", "i3d", tmp_path / "store")
    features = FeatureStore(tmp_path / "store")
    assert (features.read("v_a") == 3 * ones).all()
    assert features.missing == {"v_b": "features are empty", "v_c": "no features given"}


def test_an_unknown_encoder_takes_its_width_from_the_files(tmp_path):
    path = save(tmp_path / "own", v_a=np.ones((3, 7)))
    imported(whole("v_a"), path, "captions", "own", tmp_path / "store", 1)
    assert FeatureStore(tmp_path / "store").spec.width == 7


@pytest.mark.parametrize(
    ("encoder", "arrays", "message"),
    [
        ("vggish", {"v_a_rgb": np.ones((3, 1024))}, "None of the 1 arrays"),
        ("i3d", {"v_a": np.ones((3, 128))}, r"\(rows, 1024\)"),
        ("i3d", {"v_a_rgb": np.ones((3, 1024))}, "lacks its other half"),
        ("i3d", {"v_a_rgb": np.ones((3, 1024)), "v_a_flow": np.ones((1, 1024))}, "differ in shape"),
        ("vggish", {"v_a": np.array([{}], object)}, "not a complete NumPy array"),
        ("vggish", {"v_a": np.full((3, 128), np.nan)}, "NaN"),
    ],
)
def test_wrong_features_are_refused(tmp_path, encoder, arrays, message):
    with pytest.raises(UserError, match=message):
        imported(whole("v_a"), save(tmp_path / "given", **arrays), "captions", encoder, tmp_path / "store")
    assert not (tmp_path / "store").exists()

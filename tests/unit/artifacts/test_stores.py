import json
import zipfile

import numpy as np
import pytest

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore, recent_store, write_features
from vidgloss.artifacts.files import atomic_file, atomic_folder, read_json, read_lines
from vidgloss.artifacts.predictions import read_predictions, write_predictions
from vidgloss.errors import UserError

SPEC = FeatureSpec("toy", "none", 2, 0.2)


@pytest.fixture
def store(tmp_path):
    with write_features(tmp_path / "store", SPEC) as writer:
        writer.add("a", np.full((3, 2), -1.0))
        writer.add("b", np.arange(50.0).repeat(2).reshape(50, 2))
        writer.skip("c", "private video")
    return FeatureStore(tmp_path / "store")


@pytest.mark.parametrize(
    ("start", "end", "rows"),
    [
        (0, 10, range(50)),
        (0.6, 1.4, [3, 4, 5, 6]),
        (0.61, 0.62, [3]),
        (-5, 0.4, [0, 1]),
        (9.7, 99, [48, 49]),
        (60, 70, [49]),
    ],
)
def test_a_span_has_the_rows_whose_windows_end_in_it(store, start, end, rows):
    assert store.read("b", start, end)[:, 0].tolist() == list(rows)


def test_a_missing_video_gives_its_reason(store):
    with pytest.raises(UserError, match="no features for 'c': private video"):
        store.read("c")


def test_a_truncated_store_is_refused(store):
    (store.folder / "rows.f16").write_bytes(b"\0" * 8)
    with pytest.raises(UserError, match="damaged"):
        FeatureStore(store.folder)


def test_a_newer_format_is_refused(store):
    path = store.folder / "features.json"
    path.write_text(json.dumps({**read_json(path), "version": 99}))
    with pytest.raises(UserError, match="version 99.*Upgrade"):
        FeatureStore(store.folder)


@pytest.mark.parametrize("rows", [np.ones((2, 3)), np.ones((0, 2)), np.full((1, 2), np.nan), np.full((1, 2), 1e6)])
def test_unusable_features_leave_no_store(rows, tmp_path):
    with pytest.raises(UserError, match="features of a"), write_features(tmp_path / "store", SPEC) as writer:
        writer.add("a", rows)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_failed_write_keeps_what_was_there(atomic, tmp_path):
    def content(path):
        return path if atomic is atomic_file else path / "file"

    with atomic(tmp_path / "out") as temporary:
        content(temporary).write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "out") as temporary:
        content(temporary).write_text("new")
        raise OSError("full")
    assert content(tmp_path / "out").read_text() == "old" and len(list(tmp_path.iterdir())) == 1


def test_a_corpus_counts_texts_clips_and_drops(tmp_path):
    rows = [{"id": str(n), "media_id": "m", "start": n // 2, "end": 9, "en": "NA"} for n in range(5)]
    with write_corpus(tmp_path / "corpus", "toy", ["en"], ["train", "test"]) as writer:
        writer.add("train", rows[:3])
        writer.add("train", rows[3:])
        writer.drop(["x", "y"], "gone", "test")
    corpus = Corpus(tmp_path / "corpus")
    assert corpus.splits == {"train": {"texts": 5, "clips": 3}, "test": {"texts": 0, "clips": 0}}
    assert corpus.dropped == {"gone": 2} and corpus.read("train").to_pylist() == rows


def test_predictions_join_by_id_and_a_gap_is_an_error(tmp_path):
    write_predictions(tmp_path / "p.jsonl", [{"id": "a", "text": "x\u2028y"}, {"id": "b", "text": "z"}], {})
    assert [row["text"] for row in read_predictions(tmp_path / "p.jsonl", ["b", "a"])] == ["z", "x\u2028y"]
    with pytest.raises(UserError, match="lacks 1 predictions, such as c"):
        read_predictions(tmp_path / "p.jsonl", ["a", "c"])


def test_lines_read_alike_zipped_or_not_and_only_a_line_feed_ends_one(tmp_path):
    content = "one\rstill one\r\n\r\n三\r\n".encode("utf-8-sig")
    (tmp_path / "a.txt").write_bytes(content)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("folder/a.txt", content)
    for name in ("a.txt", "a.zip"):
        assert list(read_lines(tmp_path / name, "a.txt")) == ["one\rstill one", "", "三"]
    (tmp_path / "a.txt").write_bytes("三".encode("utf-16"))
    with pytest.raises(UserError, match="Save it as UTF-8"):
        list(read_lines(tmp_path / "a.txt"))


def test_a_store_is_opened_again_only_when_it_has_changed(store):
    assert recent_store(store.folder) is recent_store(store.folder)
    with write_features(store.folder, SPEC) as writer:
        writer.add("a", np.full((3, 2), 5.0))
    assert recent_store(store.folder).read("a").tolist() == [[5, 5]] * 3

"""VATEX's three routes through the real rules. They extract with `logmel`, which loads no model."""

import json

import numpy as np
import pytest
from sample_videos import numbered_video, video_site

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.media.encoders import encoder_spec

CORPUS, FEATURES = "results/paper/corpora/vatex", "results/paper/features/vatex"
rows_in = encoder_spec("logmel").rows_before


def annotate(folder, *video_ids):
    (folder / "resources/vatex").mkdir(parents=True)
    entries = [{"videoID": video_id, "enCap": ["a dog"] * 5, "chCap": ["狗"] * 5} for video_id in video_ids]
    (folder / "resources/vatex/vatex_validation_v1.0.json").write_text(json.dumps(entries))


def using(seed=1, **video):
    return {"seed": seed, "vatex": {"splits": "validation-only", "video": {"encoder": "logmel", **video}}}


def test_a_folder_of_videos_is_followed_as_it_changes(workflow, tmp_path):
    annotate(tmp_path, "-a_000010_000012", "b_000001_000004", "c_000000_000002", "d_000000_000002")
    videos = tmp_path / "my videos"
    numbered_video(videos / "-a_000010_000012.MP4", 3, tone=300)
    numbered_video(videos / "whole/b.mkv", 6, tone=500)
    (videos / "c.mp4").write_text("not a video")
    route = {"source": "videos", "path": "my videos", "shards": 2}

    workflow(tmp_path, FEATURES, "--max-threads", "2", settings=using(**route))
    store = FeatureStore(tmp_path / FEATURES)
    assert store.lengths == {"-a_000010_000012": rows_in(2), "b_000001_000004": rows_in(3)}
    assert store.missing == {"c_000000_000002": "unreadable file", "d_000000_000002": "no video file"}
    assert "c.mp4" in (tmp_path / "results/paper/clips/vatex/missing.json").read_text()

    (videos / "notes.txt").touch()
    assert "Nothing to be done" in workflow(tmp_path, FEATURES, settings=using(seed=2, **route))

    cached = {path: path.stat().st_mtime_ns for path in (tmp_path / "results/cache").rglob("*.npy")}
    numbered_video(videos / "c.mp4", 1.1, tone=700)
    (videos / "-a_000010_000012.MP4").unlink()
    workflow(tmp_path, FEATURES, settings=using(**route))
    assert FeatureStore(tmp_path / FEATURES).lengths == {"b_000001_000004": rows_in(3), "c_000000_000002": rows_in(1.1)}
    assert len(cached) == 2 and cached == {path: path.stat().st_mtime_ns for path in cached}


def test_clips_without_features_are_dropped_after_splitting_and_counted(workflow, tmp_path):
    video_ids = [f"v{n}_000000_000010" for n in range(6)]
    annotate(tmp_path, *video_ids)
    workflow(tmp_path, CORPUS, settings=using(source="none"))
    assert not (tmp_path / FEATURES).exists()
    lost, tested = (Corpus(tmp_path / CORPUS).read(split)["media_id"][0].as_py() for split in ("train", "test"))
    (tmp_path / "i3d").mkdir()
    for video_id in set(video_ids) - {lost}:
        np.save(tmp_path / f"i3d/{video_id}.npy", np.ones((1, 32, 1024), np.float32))
    settings = using(source="features", path="i3d", encoder="i3d")

    workflow(tmp_path, CORPUS, settings=settings)
    corpus = Corpus(tmp_path / CORPUS)
    assert [counts["clips"] for counts in corpus.splits.values()] == [3, 1, 1]
    assert corpus.drops().to_pylist()[0] == {"id": f"{lost}#0", "split": "train", "reason": "no features given"}

    (tmp_path / f"i3d/{tested}.npy").unlink()
    assert "test split of vatex has features (no features given: 1)" in workflow(
        tmp_path, CORPUS, settings=settings, fails=True
    )


def test_a_throttled_clip_is_retried_later_and_not_recorded_as_gone(workflow, tmp_path):
    annotate(tmp_path, "ok_000001_000003", "gone_000000_000002", "slow_000002_000004")
    video = numbered_video(tmp_path / "a.mp4", 5, "-movflags", "faststart", tone=440).read_bytes()
    pages = {"ok": video, "slow": (429, "Too Many Requests")}
    with video_site(pages) as (url, asked):

        def run(fails=False, pause_seconds=0):
            download = {"url": url, "pause_seconds": pause_seconds, "retries": 0}
            asked.clear()
            return workflow(tmp_path, FEATURES, settings=using(shards=1, download=download), fails=fails)

        assert "not recorded as gone" in run(fails=True)
        pages["slow"] = (403, "Video unavailable. This content isn't available, try again later")
        assert "blocking downloads" in run(fails=True)
        pages["slow"] = video
        run()
        assert set(asked) == {"slow"}
        assert "Nothing to be done" in run(pause_seconds=5)
    store = FeatureStore(tmp_path / FEATURES)
    assert store.lengths == {"ok_000001_000003": rows_in(2), "slow_000002_000004": rows_in(2)}
    assert store.missing == {"gone_000000_000002": "the video was not found"}


@pytest.mark.parametrize(
    ("video", "message"),
    [
        ({"source": "features", "path": "f", "encoder": "open_clip:RN50"}, "names no weights"),
        ({"path": "clips"}, "Set source to 'videos' or 'features'"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_download(workflow, tmp_path, video, message):
    assert message in workflow(tmp_path, "--dry-run", FEATURES, settings=using(**video), fails=True)

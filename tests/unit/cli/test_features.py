import numpy as np
from sample_videos import numbered_video

from vidgloss.media.encoders import encoder_spec


def test_good_videos_are_written_and_bad_ones_named(vidgloss, tmp_path):
    numbered_video(tmp_path / "mute.mp4", 1)
    numbered_video(tmp_path / "take.2.mkv", 3, tone=440)
    done = vidgloss("features", "mute.mp4", "take.2.mkv", "--encoder", "logmel", "--out", "o", cwd=tmp_path, fails=True)
    assert "mute.mp4: no sound" in done.stderr
    assert done.stdout.split() == ["o/take.2.npy"]
    assert [path.name for path in (tmp_path / "o").iterdir()] == ["take.2.npy"]
    assert np.load(tmp_path / "o/take.2.npy").shape == (
        encoder_spec("logmel").rows_before(3),
        encoder_spec("logmel").width,
    )


def test_mistakes_are_refused_before_any_work(vidgloss, tmp_path):
    assert "both be written" in vidgloss("features", "a/x.mp4", "b/x.mov", "--out", tmp_path / "o", fails=True).stderr
    assert "'clip-l14'?" in vidgloss("features", "x", "--encoder", "l14", "--out", tmp_path / "o", fails=True).stderr
    assert not (tmp_path / "o").exists()

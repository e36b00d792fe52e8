"""A cache of the first revision, whose rows are marked by being -1."""

import numpy as np
import pytest
from sample_videos import FrameNumbers, beeping_video, changing_shape, numbered_video, two_tracks

from vidgloss.artifacts.files import content_digest, digest
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import load_encoder
from vidgloss.media.feature_cache import extract_to_cache, read_cached_rows

pytestmark = pytest.mark.usefixtures("each_ffmpeg")


def is_served(path, rows, start=0.0, end=None, encoder=None):
    encoder, cache = encoder or FrameNumbers(), path.parent / "cache"
    key = digest(content_digest(path), [start, end], encoder.spec.identity, 1)
    (folder := cache / encoder.spec.encoder / key[:2]).mkdir(parents=True, exist_ok=True)
    np.save(folder / f"{key}.npy", np.full((rows, encoder.spec.width), -1, np.float16))
    first, second = (extract_to_cache([Source("a", path, start, end)], encoder, cache, 30)["a"] for _ in range(2))
    assert first == second
    return (read_cached_rows(first.path) == -1).all()


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_an_ordinary_video_is_not_encoded_again(tmp_path, name):
    video = numbered_video(tmp_path / name, 9, tone=440)
    assert (
        is_served(video, 45) and is_served(video, 10, 5.0, 7.0) and is_served(video, 45, encoder=load_encoder("logmel"))
    )


def test_rows_that_may_be_wrong_are_made_again(tmp_path):
    assert not is_served(beeping_video(tmp_path / "late.ts", sound_delay=2), 40, encoder=load_encoder("logmel"))
    assert not is_served(two_tracks(tmp_path / "tracks.mkv", "0", "default"), 10)
    assert not is_served(numbered_video(tmp_path / "cut short.mkv", 9), 20)
    assert not is_served(numbered_video(tmp_path / "a.ts", 9).rename(tmp_path / "misnamed.mp4"), 10, 5.0, 7.0)
    shapes = changing_shape(tmp_path / "shapes.mkv", [(160, 90), (120, 90)])
    assert not is_served(shapes, 10) and not is_served(shapes, 5, 0.4, 1.4)
    assert is_served(shapes, 3, 0.2, 0.8)

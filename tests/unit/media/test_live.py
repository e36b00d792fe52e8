from itertools import islice, zip_longest

import numpy as np
import pytest
from sample_videos import number_on, numbered_video, run_ffmpeg

from vidgloss.media import live
from vidgloss.media.decoding import Frames, Sound, Source, decode
from vidgloss.media.live import decode_together

pytestmark = pytest.mark.usefixtures("each_ffmpeg")
FRAMES, SOUND = Frames(5), Sound(block=3200)


def read_once(path):
    return decode_together(Source("v", f"file:{path}"), FRAMES, SOUND, 30)  # an address, as of a live stream


def in_step(path):
    with read_once(path) as streams:
        frames, blocks = zip(*zip_longest(*streams), strict=True)
    return [number_on(frame) for frame in frames if frame is not None], [block for block in blocks if block is not None]


def with_sound(folder, picture, *options):
    run_ffmpeg("-i", picture, "-f", "lavfi", *options, "-c:v", "copy", "-c:a", "pcm_s16le", folder / "both.mkv")
    return folder / "both.mkv"


def test_both_streams_equal_those_decoded_apart(tmp_path):
    video = numbered_video(tmp_path / "a.mp4", 8, tone=440)
    numbers, blocks = in_step(video)
    assert numbers == list(range(0, 200, 5))
    assert np.array_equal(np.concatenate(blocks), np.concatenate(list(decode(Source("v", video), SOUND))))


def test_a_source_without_sound_gives_no_blocks(tmp_path):
    assert in_step(numbered_video(tmp_path / "a.mp4", 8)) == (list(range(0, 200, 5)), [])


def test_sound_that_drops_out_is_silence_and_returns_in_step(tmp_path):
    gap = ["-i", "aevalsrc=t/100:s=16000:d=40", "-af", "aselect='not(between(t,2,30))'"]
    numbers, blocks = in_step(with_sound(tmp_path, numbered_video(tmp_path / "a.mkv", 40, rate=5), *gap))
    assert numbers == list(range(200))
    assert not np.any(blocks[15:145])
    assert [100 * block[0] for block in blocks[155:195]] == pytest.approx(np.arange(155, 195) / 5, abs=0.02)


def test_a_picture_that_stops_is_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PICTURE_PATIENCE", 10)
    video = with_sound(tmp_path, numbered_video(tmp_path / "a.mkv", 8, rate=5), "-i", "sine=r=16000:d=60")
    with read_once(video) as streams:
        numbers = [number_on(frame) for frame, _ in islice(zip(*streams, strict=True), 200)]
    assert numbers[:15] == list(range(15))
    assert len(numbers) == 200 and len(set(numbers[40:])) == 1

import os
import threading
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from sample_videos import number_on, numbered_video, run_ffmpeg

from vidgloss.media import faults
from vidgloss.media.decoding import Frames, MediaError, Sound, Source, decode

pytestmark = pytest.mark.usefixtures("each_ffmpeg")


def frames(path, *span):
    return decode(Source("video", path, *span), Frames(5))


def numbers(path, *span):
    return [number_on(frame) for frame in frames(path, *span)]


def samples(path, *span):
    return np.concatenate(list(decode(Source("video", path, *span), Sound())))


def failure(path, *span, kind=None, stall_seconds=30):
    with pytest.raises(MediaError) as caught:
        list(decode(Source("video", path, *span), kind or Frames(5), stall_seconds))
    return caught.value.reason


@pytest.mark.parametrize("rate", [3, 24, 29.97])
def test_frame_k_is_the_one_on_show_at_k_fifths_of_a_second(tmp_path, rate):
    assert numbers(numbered_video(tmp_path / "a.mp4", 3, rate=rate))[:15] == [int(k * rate / 5) for k in range(15)]


def test_frames_are_chosen_by_timestamp_where_the_rate_varies(tmp_path):
    sparse = ["-vf", "select='lt(n,25)+not(mod(n,12))+gt(n,90)'", "-fps_mode", "passthrough"]
    shown = [n for n in range(100) if n < 25 or n % 12 == 0 or n > 90]
    expected = [max(n for n in shown if n <= 5 * k) for k in range(20)]
    assert numbers(numbered_video(tmp_path / "a.mkv", 4, *sparse)) == expected


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.TS"])  # the last starts at 1.4 s and has no index
def test_a_span_between_keyframes_gives_exactly_its_frames(tmp_path, name):
    video = numbered_video(tmp_path / name, 9)
    assert numbers(video, 5, 7) == list(range(125, 175, 5))
    assert numbers(video, 5.1, 5.7) == [127, 132, 137]
    assert numbers(video, 8, 18) == list(range(200, 225, 5))
    assert failure(video, 20, 30) == faults.PAST_THE_END


def test_a_change_of_size_within_a_stream_repeats_no_frames(tmp_path):
    small = numbered_video(tmp_path / "a.h264", 2, "-bf", 0)
    large = numbered_video(tmp_path / "b.h264", 2, "-bf", 0, "-vf", "scale=192:64", first=50)
    run_ffmpeg("-r", 25, "-i", f"concat:{small}|{large}", "-c", "copy", tmp_path / "both.mkv")
    assert numbers(tmp_path / "both.mkv") == list(range(0, 100, 5))


def test_names_that_look_like_options_or_protocols_are_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = numbered_video(tmp_path / "a.mp4", 0.4).rename("-i data: 视频 %d.mp4")
    assert numbers(video) == [0, 5]


def test_bad_files_name_their_cause(tmp_path):
    whole = numbered_video(tmp_path / "whole.mp4", 20, "-movflags", "faststart").read_bytes()
    matroska = numbered_video(tmp_path / "whole.mkv", 20).read_bytes()
    for name, content, reason in [
        ("empty.mp4", b"", faults.UNREADABLE),
        ("page.mp4", b"<html>Not found</html>", faults.UNREADABLE),
        ("cut.mp4", whole[:-2000], faults.DAMAGED),
        ("cut.mkv", matroska[:-2000], faults.DAMAGED),
    ]:
        (tmp_path / name).write_bytes(content)
        assert failure(tmp_path / name) == reason, name
    assert failure(tmp_path / "absent.mp4") == failure(tmp_path) == faults.UNREADABLE
    assert failure(tmp_path / "whole.mp4", kind=Sound()) == faults.NO_SOUND


def test_a_source_that_gives_nothing_stalls(tmp_path):
    os.mkfifo(tmp_path / "hanging.mp4")
    assert failure(tmp_path / "hanging.mp4", stall_seconds=0.3) == faults.STALLED


def test_a_live_pipe_gives_frames_before_it_ends(tmp_path):
    stream = numbered_video(tmp_path / "a.mkv", 12).read_bytes()
    os.mkfifo(tmp_path / "live")
    received = threading.Event()

    def send():
        with (tmp_path / "live").open("wb", buffering=0) as pipe:
            pipe.write(stream[: len(stream) * 3 // 4])
            received.wait(60)

    sender = threading.Thread(target=send)
    sender.start()
    with closing(frames(tmp_path / "live")) as live:
        assert [number_on(next(live)) for _ in range(5)] == [0, 5, 10, 15, 20]
        assert sender.is_alive()
    received.set()


def test_sound_is_the_mean_of_the_channels_at_16_khz(tmp_path):
    run_ffmpeg("-f", "lavfi", "-i", "aevalsrc=0.8*sin(2*PI*50*t)|0.2*t:s=44100:d=2", tmp_path / "a.wav")
    time = np.arange(32_000) / 16_000
    expected = 0.4 * np.sin(2 * np.pi * 50 * time) + 0.1 * time
    np.testing.assert_allclose(samples(tmp_path / "a.wav")[50:-50], expected[50:-50], atol=1e-3)
    np.testing.assert_allclose(samples(tmp_path / "a.wav", 1, 1.5)[50:], expected[16_050:24_000], atol=1e-3)


def test_sound_that_starts_late_stays_in_step_with_the_picture(tmp_path):
    late = ["-itsoffset", 1, "-f", "lavfi", "-i", "sine=duration=1", "-c:v", "copy", "-c:a", "pcm_s16le"]
    run_ffmpeg("-i", numbered_video(tmp_path / "a.mp4", 2), *late, tmp_path / "late.mkv")
    assert np.flatnonzero(np.abs(samples(tmp_path / "late.mkv")) > 0.01)[0] == pytest.approx(16_000, abs=50)


REAL_VIDEOS = {  # frames, height, width
    "big_buck_bunny_0_30.webm": (151, 720, 1280),  # its last frame is on show until 30.003 s
    "flipping_a_pancake.mkv": (52, 240, 426),
    "frag-buck-bunny.mp4": (25, 180, 320),
    "ios9.mov": (3, 1280, 720),
    "sar_2x1.mp4": (25, 360, 1280),
    "trim-buck-bunny.webm": (25, 180, 320),
    "var_fps_video.mp4": (75, 128, 128),
    "video_0.mov": (1, 320, 568),
    "video_90.mov": (1, 568, 320),
}


def test_real_awkward_videos_give_the_right_frames(real_data):
    for name, (count, height, width) in REAL_VIDEOS.items():
        shapes = [frame.shape for frame in frames(real_data / "videos" / name)]
        assert (len(shapes), set(shapes)) == (count, {(height, width, 3)}), name
    assert failure(real_data / "videos/ac3.mkv") == faults.NO_PICTURE
    assert len(samples(real_data / "videos/ac3.mkv")) == pytest.approx(32_000, abs=600)


@pytest.mark.parametrize("name", ["video_90.mov", "ios9.mov"])
def test_a_rotation_tag_turns_the_picture_upright(real_data, tmp_path, name):
    run_ffmpeg("-noautorotate", "-i", real_data / "videos" / name, "-frames:v", 1, tmp_path / "stored.ppm")
    clockwise = np.rot90(np.asarray(Image.open(tmp_path / "stored.ppm"), int), -1)
    assert np.abs(list(frames(real_data / "videos" / name))[0] - clockwise).mean() < 2

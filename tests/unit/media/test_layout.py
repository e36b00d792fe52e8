"""Offsets, default tracks and changes of shape, from a file and from a source that is read once."""

import os
import threading
import uuid
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pytest
from sample_videos import beeping_video, changing_shape, number_on, numbered_video, run_ffmpeg, two_tracks

from vidgloss.media.decoding import Frames, Sound, Source, decode
from vidgloss.media.faults import NO_PICTURE, MediaError
from vidgloss.media.live import decode_together

pytestmark = pytest.mark.usefixtures("each_ffmpeg")
FRAMES, SOUND = Frames(5), Sound(block=3200)


def apart(source):
    return list(decode(source, FRAMES)), list(decode(source, SOUND))


def together(source):
    with decode_together(source, FRAMES, SOUND, 30) as streams:
        return [[piece for piece in pieces if piece is not None] for pieces in zip(*zip_longest(*streams), strict=True)]


def read_once(path):
    """Through a named pipe."""
    os.mkfifo(pipe := path.with_name(uuid.uuid4().hex))

    def send():
        with suppress(BrokenPipeError):
            pipe.write_bytes(path.read_bytes())

    threading.Thread(target=send, daemon=True).start()
    return Source("video", pipe)


def each_reading(path):
    return [apart(Source("video", path)), together(read_once(path))]


def first_loud(blocks):
    return next(row for row, block in enumerate(blocks) if np.abs(block).max() > 0.05)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.mpg"])
@pytest.mark.parametrize(("picture_delay", "sound_delay"), [(0, 2), (2, 0)])
def test_the_stream_that_starts_late_keeps_its_offset(tmp_path, name, picture_delay, sound_delay):
    video = beeping_video(tmp_path / name, picture_delay, sound_delay)
    # From a pipe, ffmpeg mistimes an .mpg whose frames are so small that many share a packet.
    for frames, blocks in [apart(Source("video", video))] if name == "a.mpg" else each_reading(video):
        assert first_loud(blocks) == 5 * (3 + sound_delay)
        assert number_on(frames[20]) == pytest.approx(25 * (4 - picture_delay), abs=1)
    frames, blocks = apart(Source("video", video, 1, 6))
    assert first_loud(blocks) == 5 * (2 + sound_delay)
    assert number_on(frames[15]) == pytest.approx(25 * (4 - picture_delay), abs=1)


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
@pytest.mark.parametrize(("picture_delay", "sound_delay"), [(0, 30), (30, 0)])
def test_a_stream_that_starts_after_ffmpegs_usual_search_is_found(tmp_path, name, picture_delay, sound_delay):
    frames, blocks = apart(Source("video", beeping_video(tmp_path / name, picture_delay, sound_delay, seconds=35)))
    assert first_loud(blocks) == 5 * (3 + sound_delay)
    assert number_on(frames[160]) == pytest.approx(25 * (32 - picture_delay), abs=1)


def test_a_live_transport_stream_may_be_silent_for_long(tmp_path):
    assert first_loud(together(read_once(beeping_video(tmp_path / "a.ts", 0, 30, seconds=35)))[1]) == 165


def test_a_transport_stream_is_known_by_its_content(tmp_path):
    video = numbered_video(tmp_path / "a.ts", 9, tone=440).rename(tmp_path / "a.mp4")
    assert [number_on(frame) for frame in decode(Source("video", video, 5, 6), FRAMES)] == list(range(125, 150, 5))


def test_the_default_tracks_are_read(tmp_path):
    matroska, mp4 = (two_tracks(tmp_path / name, "0", "default") for name in ("a.mkv", "a.mp4"))
    piped = list(decode(read_once(matroska), FRAMES, 30)), list(decode(read_once(matroska), SOUND, 30))
    for frames, blocks in [
        *each_reading(matroska),
        piped,
        apart(Source("file", mp4)),
        together(Source("URL", f"file:{mp4}")),
    ]:
        assert (number_on(frames[0]), first_loud(blocks)) == (1000, 5)


@pytest.mark.parametrize("flag", ["0", "default"])
def test_among_equals_the_first_track_is_read(tmp_path, flag):
    frames, blocks = apart(Source("video", two_tracks(tmp_path / "a.mkv", flag, flag)))
    assert (number_on(frames[0]), first_loud(blocks)) == (0, 0)


def test_cover_art_is_no_picture(tmp_path):
    inputs = ["-f", "lavfi", "-i", "sine=d=1", "-f", "lavfi", "-i", "color=s=32x32:d=0.04", "-map", 0, "-map", 1]
    run_ffmpeg(*inputs, "-c:v", "png", "-disposition:v", "attached_pic", song := tmp_path / "song.flac")
    for read, source in [(apart, Source("song", song)), (together, read_once(song))]:
        with pytest.raises(MediaError, match=NO_PICTURE):
            read(source)


@pytest.mark.parametrize(
    "shapes",
    [
        [(160, 90), (90, 160), (160, 90)],
        [(120, 90), (320, 180), (240, 180)],
    ],
)
def test_a_square_stays_square_and_central_when_the_picture_changes_shape(tmp_path, shapes):
    video = changing_shape(tmp_path / "a.mkv", shapes)
    frames = [*decode(Source("video", video), FRAMES), *together(read_once(video))[0]]
    assert len(frames) == 10 * len(shapes)
    for frame in frames:
        rows, columns = np.nonzero(frame[..., 1] > 127)
        assert [np.ptp(rows) + 1, np.ptp(columns) + 1] == pytest.approx([min(frame.shape[:2]) * 0.4] * 2, abs=2)
        assert [rows.mean(), columns.mean()] == pytest.approx(np.divide(frame.shape[:2], 2), abs=2)

import numpy as np
import pytest
from shot_videos import shot_frames

from vidgloss.media.decoding import Frames, Source, decode
from vidgloss.media.shots import Shots


def cuts_of(frames):
    shots = Shots(Frames(5))
    assert len(list(shots.watch(iter(frames)))) == -(-len(frames) // 5)
    return list(shots.cuts)


def test_a_cut_is_known_when_its_first_wanted_frame_is_handed_on_and_nothing_later_was_read():
    frames, shots, read = shot_frames([2, 1.24, 2]), Shots(Frames(5)), []
    known = {}
    for number, frame in enumerate(shots.watch(read.append(frame) or frame for frame in frames)):
        assert len(read) == 5 * number + 1 and np.array_equal(frame, frames[5 * number])
        known |= {shots.cuts.popleft(): number / 5} if shots.cuts else {}
    assert known == {2: 2, 3.4: 3.4}


def test_a_flash_is_one_cut_and_fast_motion_at_a_low_rate_is_none():
    frames = shot_frames([3])
    frames[25] = 255
    assert cuts_of(frames) == [1]
    shaking = shot_frames([0.2] * 20)  # five quite different frames a second
    assert cuts_of(shaking) == [0.2]  # the first has no past to be judged by


@pytest.mark.parametrize(
    ("clip", "cuts"),
    [("G0mjFqytJt4_000152_000162", []), ("Bfyp0C02sko_000248_000258", [5, 7])],  # the first is one shaky shot
)
def test_real_clips(real_data, clip, cuts):
    assert cuts_of(list(decode(Source(clip, real_data / f"vatex/clips/{clip}.mp4"), Frames(25)))) == cuts

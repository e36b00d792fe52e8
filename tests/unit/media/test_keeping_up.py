"""On a clock that only the source moves, so that nothing depends on the machine's speed."""

import threading

import pytest

from vidgloss.media import keeping_up
from vidgloss.media.keeping_up import CAPACITY, keep_up


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(keeping_up, "monotonic", lambda: now[0])
    return (now := [0.0])


def test_a_live_source_loses_what_went_stale_while_the_model_worked(clock):
    working, done = threading.Event(), threading.Event()

    def live():
        yield 0
        working.wait()
        for number in range(1, 1000):
            clock[0] = number / 4
            yield number
        done.set()

    frames = keep_up(live(), 4, lambda: None)
    assert next(frames) == 0
    working.set()
    assert done.wait(60)  # the source was never held up
    assert list(frames) == [None] * 994 + [995, 996, 997, 998, 999]


def test_a_recording_waits_for_a_slow_model_and_is_read_only_a_little_ahead(clock):
    read, got = [], []
    for frame in keep_up((read.append(number) or number for number in range(500)), 1e-9, lambda: None):
        clock[0] += 10
        got.append(frame)
        assert len(read) <= len(got) + CAPACITY + 1
    assert got == list(range(500))


def test_a_failure_follows_the_frames_before_it():
    frames = keep_up((1 / number for number in (1, 0)), 5, lambda: None)
    assert next(frames) == 1
    with pytest.raises(ZeroDivisionError):
        next(frames)

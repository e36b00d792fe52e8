import numpy as np
import pytest

from vidgloss.catalog.policies import SECONDS, SHARE
from vidgloss.inference.emission import Polls
from vidgloss.inference.events import Events


def make_polls(spans, times):
    starts, ends = np.array(spans, float).T
    flat = np.concatenate(times).astype(float)
    return Polls(starts, ends, np.cumsum([0, *map(len, times)]), flat, np.ones((len(flat), 1), int))


def random_polls(random):
    starts, lengths = random.uniform(0, 50, 12), random.uniform(0.2, 20, 12)
    times = [start + np.arange(1, max(2, length)) for start, length in zip(starts, lengths, strict=True)]
    return make_polls(list(zip(starts, starts + lengths, strict=True)), times)


POLLS = make_polls([(0, 4.5), (10, 20), (3, 3.5)], [[1, 2, 3, 4], [12, 14, 16, 18, 20], [4]])


def test_the_first_poll_above_the_threshold_emits_or_else_the_end():
    chosen, times = POLLS.emit(np.array([0.1, 0.5, 0.4, 0.2, 0.3, 0.6, 0.1, 0.9, 0.1, 0.0]), 0.5)
    assert chosen.tolist() == [3, 5, 9]
    assert times.tolist() == [4.5, 14, 4]
    assert POLLS.pooled_latency(times) == pytest.approx((4.5 + 4 + 1) / 15)


def cut_levels(polls, policy):
    return Events.levels(None, policy, polls, draft=str)  # a cut asks nothing of the rows or of a model


@pytest.mark.parametrize("latency", [0.1, 0.234, 0.5, 0.77, 1])
def test_a_cut_meets_any_latency_between_its_steps(latency):
    """A hundred events of ten seconds, with a poll each second."""
    times = np.tile(np.arange(1.0, 11), 100)
    polls = Polls(np.zeros(100), np.full(100, 10.0), np.arange(0, 1001, 10), times, times[:, None])
    _, emitted = polls.emit_at(cut_levels(polls, SECONDS), latency)
    assert polls.pooled_latency(emitted) == pytest.approx(latency, abs=0.001)
    assert np.ptp(emitted) <= 1


def test_a_cut_is_charged_to_the_last_row_that_it_read():
    assert POLLS.emit(cut_levels(POLLS, SHARE), 0.7)[1].tolist() == [3, 16, 4]
    assert POLLS.emit(cut_levels(POLLS, SECONDS), 5)[1].tolist() == [4.5, 14, 4]


@pytest.mark.parametrize("seed", range(10))
def test_raising_the_threshold_never_lowers_any_latency(seed):
    random = np.random.default_rng(seed)
    polls = random_polls(random)
    levels = random.uniform(size=len(polls.times))
    times = np.array([polls.emit(levels, threshold)[1] for threshold in np.linspace(0, 1, 50)])
    assert (np.diff(times, axis=0) >= 0).all()
    assert (times[-1] == polls.deadlines).all()


@pytest.mark.parametrize("seed", range(10))
def test_no_threshold_is_nearer_the_target_than_the_one_chosen(seed):
    random = np.random.default_rng(seed)
    polls = random_polls(random)
    drawn = random.uniform(size=len(polls.times)).round(1)
    for levels in (drawn, drawn - 5, cut_levels(polls, SHARE), cut_levels(polls, SECONDS)):
        possible = np.array([polls.pooled_latency(polls.emit(levels, level)[1]) for level in [-9, *levels]])
        for target in (0.01, 0.3, 0.55, 1):
            reached = polls.pooled_latency(polls.emit(levels, polls.threshold_for(levels, target))[1])
            assert abs(reached - target) == pytest.approx(np.abs(possible - target).min())

import pytest

from vidgloss.catalog.policies import AGREEMENT, Moment


def levels(*drafts):
    level, memory = AGREEMENT.load_level(), {}
    return [level(Moment(0, None, lambda draft=draft: draft, None, memory)) for draft in drafts]


def test_equal_drafts_raise_the_level_towards_one_whatever_their_case_and_punctuation():
    assert levels("A dog runs.", "a dog runs", "A DOG, runs!") == [0, 0.75, 0.9375]


def test_the_level_follows_the_words_in_common():
    assert levels("a dog runs", "a dog sits down here", "two cats") == [0, 0.75 * 2 * 2 / 8, 0]
    assert levels("狗在跑", "狗在叫")[1] == pytest.approx(0.75 * 2 / 3)


def test_saying_nothing_twice_is_no_agreement():
    assert levels("", "...") == [0, 0]

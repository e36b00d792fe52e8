"""The built-in policies. A cut's level is the time of the next poll, so that it speaks at the last before it."""

from difflib import SequenceMatcher

import regex

from vidgloss.catalog.policies import Moment
from vidgloss.inference.emission import TIME_DECIMALS

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")  # a character, in scripts without spaces


def never(moment: Moment) -> bool:
    return False


def seconds(moment: Moment) -> float:
    assert moment.next_chance is not None
    return round(moment.next_chance, TIME_DECIMALS)


def share(moment: Moment) -> float:
    assert moment.next_chance is not None and moment.length
    return round(moment.next_chance / moment.length, TIME_DECIMALS)


def probability(moment: Moment) -> float | None:
    return moment.probability


def agreement(moment: Moment) -> float:
    """The share of their words that the last two drafts have in common, in order, less a quarter of the earlier doubt.

    So two equal drafts give 0.75 and three 0.94, and a threshold can ask for any delay.
    """
    words, (before, level) = WORD.findall(moment.draft().casefold()), moment.memory.get("last", ([], 0.0))
    shared = SequenceMatcher(None, before, words, autojunk=False).ratio() if words else 0.0
    moment.memory["last"] = words, (level := shared * (3 + level) / 4)
    return level

"""The built-in policies. A cut's level is the time of the next poll, so that it speaks at the last before it."""

from vidgloss.catalog.policies import Moment
from vidgloss.inference.emission import TIME_DECIMALS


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

"""How far a simultaneous translation lags behind its source, as SimulEval and OmniSTEval define it.

A word's delay is how much of the source had been read when it was written: words of text, or milliseconds of speech.
Each measure takes a sentence's delays, its source's length in their unit, and its reference's length in words.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, takewhile
from statistics import fmean
from typing import NamedTuple

from vidgloss.text.languages import is_unspaced

Delays = Sequence[float]


def al(delays: Delays, source: float, reference: int) -> float | None:
    """The mean lag behind an even pace, up to the first word that was written with the whole source read."""
    return _mean_lag(delays[: len(_early(delays, source)) + 1], source / reference)


def laal(delays: Delays, source: float, reference: int) -> float | None:
    """AL, with no reward for writing more words than the reference has."""
    return al(delays, source, max(len(delays), reference))


def ap(delays: Delays, source: float, reference: int) -> float | None:
    """The mean share of the source that was read. A translation longer than its reference can exceed 1."""
    return sum(delays) / (source * reference)


def dal(delays: Delays, source: float, reference: int) -> float | None:
    """The mean lag of all words, if each takes its share of the source to write."""
    pace = source / len(delays)
    return _mean_lag(list(accumulate(delays, lambda before, delay: max(delay, before + pace))), pace)


def yaal(delays: Delays, source: float, reference: int) -> float | None:
    """LAAL of only the words that were written before the source ended. Without any, there is none."""
    return _mean_lag(_early(delays, source), source / max(len(delays), reference))


def _early(delays: Delays, source: float) -> list[float]:
    return list(takewhile(lambda delay: delay < source, delays))


def _mean_lag(delays: Delays, pace: float) -> float | None:
    return fmean(delay - written * pace for written, delay in enumerate(delays)) if delays else None


class Measure(NamedTuple):
    heading: str
    of: Callable[[Delays, float, int], float | None]
    digits: int = 2


MEASURES = {
    "al": Measure("AL", al),
    "laal": Measure("LAAL", laal),
    "ap": Measure("AP", ap, digits=4),
    "dal": Measure("DAL", dal),
    "yaal": Measure("YAAL", yaal),
}


def reference_length(reference: str, language: str) -> int:
    """In words or, for a language without spaces, in characters. Only a plain space parts words, as in SimulEval."""
    text = reference.strip()
    return len(text if is_unspaced(language) or not text else text.split(" "))


def sentence_latencies(delays: Delays, source: float, reference: int | None = None) -> dict[str, float | None]:
    """Every measure, or None where a sentence has none. Without a reference, the translation's own length serves."""
    if not (delays := list(delays)) or source <= 0:
        return dict.fromkeys(MEASURES)
    return {name: measure.of(delays, source, reference or len(delays)) for name, measure in MEASURES.items()}


def mean_latencies(sentences: Iterable[dict[str, float | None]]) -> dict[str, float | None]:
    """Each measure's mean over the sentences that have it."""
    rows = list(sentences)
    found = {name: [value for row in rows if (value := row[name]) is not None] for name in MEASURES}
    return {name: fmean(values) if values else None for name, values in found.items()}

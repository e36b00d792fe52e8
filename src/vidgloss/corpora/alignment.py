"""Whether translations stand beside the right sentences, judged by the runs of characters that they share with them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidgloss.text.languages import is_unspaced

SHIFTS = (1, -1, 2, -2, 3, -3)
# A line that is more like a neighbour's reference than its own, by over the margin, is evidence of a shift.
SHIFT_MARGIN, SHIFT_EVIDENCE = 0.05, 1.5
# A line should be more like its own reference than like this share of others. By chance it beats half.
LEAST_RANK, STRANGERS, STRAY_EVIDENCE = 0.7, 20, 3.0


def misfit(texts: Sequence[str], sources: Sequence[str], references: Sequence[str], language: str) -> str | None:
    """What is wrong, if the `texts` do not look like translations of these rows in this order."""
    said = np.array([bool(text.strip()) for text in texts])
    if len({text for text in texts if text.strip()}) < 2:  # so their order cannot matter
        return None
    size, count = 2 if is_unspaced(language) else 3, len(texts)
    grams, *rows = ([_grams(text, size) for text in side] for side in (texts, sources, references))

    def likeness(shift: int) -> NDArray[np.float64]:
        """Of each line to the row that lies so far after its own. A line may be a copy of its source."""
        return np.array(
            [max(_dice(own, side[(line + shift) % count]) for side in rows) for line, own in enumerate(grams)]
        )

    own = likeness(0)
    for shift in SHIFTS:
        evidence, first, last = _heaviest_stretch(likeness(shift) - own - SHIFT_MARGIN)
        if evidence > SHIFT_EVIDENCE:
            place = f"{abs(shift)} {'later' if shift > 0 else 'earlier'}"
            return f"its translations of test sentences {first} to {last} fit the sentences {place} better"
    others = [likeness(shift) for shift in np.random.default_rng(0).permutation(range(1, count))[:STRANGERS].tolist()]
    shortfall = said * (LEAST_RANK - (1 + np.sign(own - np.array(others)).mean(axis=0)) / 2)
    evidence, first, last = _heaviest_stretch(shortfall)
    if evidence > STRAY_EVIDENCE or shortfall.sum() > 0:
        return f"its translations of test sentences {first} to {last} fit other sentences about as well"
    return None


def _grams(text: str, size: int) -> frozenset[str]:
    text = f" {text.casefold()} "
    return frozenset(text[start : start + size] for start in range(len(text) - size + 1))


def _dice(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / max(1, len(one) + len(other))


def _heaviest_stretch(values: NDArray[np.float64]) -> tuple[float, int, int]:
    """The greatest sum of successive values, and the numbers of the first and the last, from 1."""
    sums = np.concatenate([[0], values.cumsum()])
    last = int((sums - np.minimum.accumulate(sums)).argmax())
    before = int(sums[: last + 1].argmin())
    return float(sums[last] - sums[before]), before + 1, last

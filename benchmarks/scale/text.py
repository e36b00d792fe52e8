"""Sentences that mean nothing, but have the lengths and word frequencies of real ones."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

WORDS = 400_000  # of each language
HAN_CHARACTERS = 6_000
ENGLISH_LETTERS = "etaoinshrdlcumwfgypbvkjxqz"  # most frequent first


def _zipf(random: np.random.Generator, kinds: int, count: int, exponent: float) -> NDArray[np.int64]:
    """Ranks below `kinds`, by inverting the distribution of the Zipf-Mandelbrot law."""
    offset, power = 3.0, 1 - exponent
    ranks = random.uniform((kinds + offset) ** power, offset**power, count) ** (1 / power) - offset
    return ranks.astype(np.int64).clip(0, kinds - 1)


def _join(parts: pa.Array, lengths: NDArray[np.int64], separator: str) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], parts), separator)


class Language:
    """English or Chinese. A word is longer the rarer it is, and every instance has the same words."""

    def __init__(self, code: str) -> None:
        random, magnitude = np.random.default_rng(0), np.log10(np.arange(WORDS) + 1)
        if code == "en":
            alphabet, lengths = list(ENGLISH_LETTERS), 1.5 + magnitude + random.exponential(0.8, WORDS)
            self.space, self.stops = " ", ".?!"
        else:
            alphabet = [chr(0x4E00 + number) for number in range(HAN_CHARACTERS)]
            lengths = 1 + 0.25 * magnitude + random.exponential(0.3, WORDS)
            self.space, self.stops = "", "。？！"
        counts = lengths.astype(np.int64)
        self.words = _join(pa.array(alphabet).take(_zipf(random, len(alphabet), int(counts.sum()), 1.05)), counts, "")

    def sentences(
        self, random: np.random.Generator, count: int, words: float, spread: float, vocabulary: int = WORDS
    ) -> pa.Array:
        """Their lengths are log-normal, with a mean of `words`."""
        lengths = np.maximum(1, random.lognormal(np.log(words) - spread**2 / 2, spread, count).round().astype(np.int64))
        bare = _join(self.words.take(_zipf(random, vocabulary, int(lengths.sum()), 1.2)), lengths, self.space)
        stops = pa.array(list(self.stops)).take(_zipf(random, len(self.stops), count, 3))
        return pc.binary_join_element_wise(pc.ascii_capitalize(bare), stops, "")

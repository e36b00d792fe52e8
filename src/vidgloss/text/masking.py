"""Hiding source words, to see how much a model takes from the video."""

import random

from vidgloss.runs import Mask
from vidgloss.text.languages import is_unspaced

MASK = "<mask>"


def mask_sentence(sentence: str, mask: Mask, language: str, seed: str) -> tuple[str, int, int]:
    """The sentence with floor(words x rate) words replaced, how many that is, and how many words it has."""
    unspaced = is_unspaced(language)  # then each character counts as a word
    units = list(sentence) if unspaced else sentence.split()
    words = [place for place, unit in enumerate(units) if not unit.isspace()]
    count = len(words) * mask.percent // 100
    for place in words[len(words) - count :] if mask.place == "end" else random.Random(seed).sample(words, count):
        units[place] = MASK
    return ("" if unspaced else " ").join(units), count, len(words)

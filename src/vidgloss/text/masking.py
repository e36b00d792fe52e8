"""Hiding source words, to see how much a model takes from the video."""

import random

from vidgloss.runs import Mask

MASK = "<mask>"
UNSPACED_LANGUAGES = ("zh", "ja", "th", "lo", "km", "my")  # these are masked character by character


def mask_sentence(sentence: str, mask: Mask, language: str, seed: str) -> tuple[str, int, int]:
    """The sentence with floor(words x rate) words replaced, how many that is, and how many words it has."""
    unspaced = language.lower().split("_")[0] in UNSPACED_LANGUAGES
    units = list(sentence) if unspaced else sentence.split()
    words = [place for place, unit in enumerate(units) if not unit.isspace()]
    count = len(words) * mask.percent // 100
    for place in words[len(words) - count :] if mask.place == "end" else random.Random(seed).sample(words, count):
        units[place] = MASK
    return ("" if unspaced else " ").join(units), count, len(words)

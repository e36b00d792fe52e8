"""MTLD and MSTTR by lexicalrichness, with its defaults, for texts too large to hold as one string."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import regex
from lexicalrichness.lexicalrichness import LexicalRichness, tokenize

from vidgloss.errors import UserError
from vidgloss.text.languages import UNSPACED_CHARACTER

VERSION = 1
SEGMENT_WORDS = 100  # MSTTR's default
STRAY_SHARE = 1e-4  # of words: so few typographic ones stay, so that published figures of plain texts are reproduced
UNSEGMENTED = regex.compile(UNSPACED_CHARACTER + "{5}")  # longer than a word
DELETED = regex.compile(r"[\p{Dash}\p{N}\p{Default_Ignorable_Code_Point}]+")  # as its hyphens and digits are
SEPARATORS = regex.compile(r"[[\p{P}\p{S}ʼ]--\p{Tibetan}]+", regex.V1)  # Tibetan's marks part only syllables


def measure_richness(sentences: Iterable[str], seed: int, origin: str) -> dict[str, Any]:
    """The measures of the sentences in their own order, and shuffled. `origin` names them in messages."""
    numbers: dict[str, int] = defaultdict(count().__next__)  # a word then costs four bytes
    words, ends = _joined(map(numbers.__getitem__, tokenize(sentence)) for sentence in sentences)
    # lexicalrichness knows only ASCII's digits and punctuation, so “door” and door would be two words.
    plain = [[numbers[part] for part in tokenize(_plain(spelling))] for spelling in list(numbers)]
    is_typographic = [parts != [number] for number, parts in enumerate(plain)]
    if sum(map(is_typographic.__getitem__, words)) > STRAY_SHARE * len(words):
        words, ends = _joined(chain(*map(plain.__getitem__, words[start:end])) for start, end in pairwise(ends))
    _check(words, list(numbers), origin)
    shuffled = array("I")
    for place in np.random.default_rng(seed).permutation(len(ends) - 1).data:
        shuffled += words[ends[place] : ends[place + 1]]
    return {"words": len(words), "file_order": _measures(words), "shuffled": _measures(shuffled)}


def _joined(sentences: Iterable[Iterable[int]]) -> tuple[array, array]:
    """All the words, and the bounds of the sentences that have any."""
    words, ends = array("I"), array("q", [0])
    for sentence in sentences:
        words.extend(sentence)
        if len(words) > ends[-1]:
            ends.append(len(words))
    return words, ends


def _plain(spelling: str) -> str:
    return unicodedata.normalize("NFKC", SEPARATORS.sub(" ", DELETED.sub("", spelling)))


def _check(words: array, spellings: list[str], origin: str) -> None:
    sample = words[:: len(words) // 10_000 + 1]
    if sum(1 for word in sample if UNSEGMENTED.search(spellings[word])) > len(sample) / 4:
        raise UserError(f"{origin} does not put spaces between its words. Segment it into words first.")
    if len(words) <= SEGMENT_WORDS:
        raise UserError(f"{origin} has {len(words)} words, and MSTTR needs more than {SEGMENT_WORDS}. Give more text.")


def _measures(words: array) -> dict[str, float]:
    text = LexicalRichness("", tokenizer=lambda _: words)  # its measures only compare words, so numbers serve
    return {"mtld": text.mtld(), "msttr": text.msttr(SEGMENT_WORDS)}

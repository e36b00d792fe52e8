"""The units in which a simultaneous translator reads and writes: words, or characters where there are no spaces."""

import math
import re
from collections.abc import Iterable, Iterator
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.tokens import END
from vidgloss.errors import UserError
from vidgloss.text.languages import is_unspaced
from vidgloss.text.tokenizers import SPACE_MARK, Tokenizer


def word_boundaries(tokenizer: Tokenizer, language: str) -> NDArray[np.bool_]:
    """For each token, whether the word before it is over."""
    begins = np.array([piece.startswith(SPACE_MARK) for piece in tokenizer.pieces()]) | is_unspaced(language)
    begins[END] = True
    return begins


def split_words(text: str, language: str) -> list[str]:
    """Each word or character, with one space before it if it has any."""
    pattern = r" ?\S" if is_unspaced(language) else r" ?\S+"
    return re.findall(pattern, re.sub(r"\s+", " ", text))


def whole_words(text: str, language: str) -> tuple[list[str], str]:
    """Of a text that may go on: the words that cannot grow, and what is left."""
    words, ends_in_space = split_words(text, language), text[-1:].isspace()
    if ends_in_space or is_unspaced(language) or not words:
        return words, " " * ends_in_space
    return words[:-1], words[-1]


def spoken_words(items: str | Iterable[str | tuple[str, float]], language: str) -> Iterator[tuple[str, float]]:
    """Each word of some texts, as they come, with its time. Without one, that is infinite."""
    for item in [items] if isinstance(items, str) else items:
        text, seconds = item if isinstance(item, tuple | list) and len(item) == 2 else (item, math.inf)
        if not (isinstance(text, str) and isinstance(seconds, Real)) or math.isnan(seconds):
            raise UserError(f"Give each word as text, or as (text, seconds), and not as {item!r}.")
        for word in split_words(text if is_unspaced(language) else f" {text}", language):
            yield word, float(seconds)

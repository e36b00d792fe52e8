"""GloVe word vectors, read in one pass that keeps only the words asked for."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.files import read_lines
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

PUBLISHED_NAME = "glove.840B.300d.txt"
EMBEDDINGS_FILE = "embeddings.npy"  # in a vocabulary's folder


def glove_embeddings(path: Path, words: Sequence[str], width: int) -> NDArray[np.float32]:
    """A row for each word. One that GloVe lacks, such as the start token, gets a fixed random row of the usual size."""
    vectors = read_glove(path, words, width)
    logger.info("GloVe has %d of the %d words.", len(vectors), len(words))
    random = np.random.default_rng(0).normal(0, np.std(list(vectors.values())), (len(words), width))
    return np.array([vectors.get(word, row) for word, row in zip(words, random, strict=True)], np.float32)


def read_glove(path: Path, words: Iterable[str], width: int) -> dict[str, NDArray[np.float32]]:
    """The vectors of those `words` that the file has. `path` is the text file, or the zip file that holds it."""
    wanted, vectors = set(words), {}
    for number, line in enumerate(read_lines(path, PUBLISHED_NAME), 1):
        word, _, rest = line.partition(" ")
        if word not in wanted:
            continue
        fields = rest.split()
        try:
            vector = np.array(fields, np.float32)
        except ValueError:
            if len(fields) > width:  # a few published entries, such as "at name@domain.com", hold spaces
                continue
            raise UserError(f"{path}, line {number}: '{word}' is not followed by numbers. Replace the file.") from None
        if len(vector) != width or not np.isfinite(vector).all():
            raise UserError(
                f"{path}, line {number}: '{word}' needs {width} finite numbers, and has {len(vector)}. "
                "Check that the file is complete, and that the recipe's caption_width is the width of its vectors."
            )
        vectors[word] = vector
        wanted.remove(word)
    if not vectors:
        raise UserError(f"{path} has none of the captions' words. Replace it, or set captioning.embeddings to learned.")
    return vectors

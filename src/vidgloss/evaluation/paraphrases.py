"""METEOR's table of five million paraphrases. Loading it all takes Java over ten seconds, and few can ever match."""

import gzip
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LONGEST_PHRASE = 7  # words
LINES_OF_AN_ENTRY = 3  # a probability and two phrases
BLOCK_BYTES = 1 << 20


class Paraphrases:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write_part(self, references: Collection[str], file: IO[bytes]) -> None:
        """The entries with a phrase that occurs in a reference. No other can match, so no score changes."""
        phrases = {
            " ".join(words[start:end]) + "\n"
            for words in (reference.lower().split() for reference in references)
            for start in range(len(words))
            for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1)
        }
        found = pc.is_in(self._lines, pa.array(phrases, pa.string())).to_numpy(zero_copy_only=False)
        occurs = found[1::LINES_OF_AN_ENTRY] | found[2::LINES_OF_AN_ENTRY]
        with gzip.open(file, "wb", compresslevel=0) as packed:
            packed.writelines(
                kept.buffers()[-1] for kept in self._lines.filter(occurs.repeat(LINES_OF_AN_ENTRY)).chunks
            )
        file.flush()

    @cached_property
    def _lines(self) -> pa.ChunkedArray:
        """Each with its line break, so that a selection's buffer is a file's content."""
        blocks = []
        with gzip.open(self.path) as file:
            while text := file.read(BLOCK_BYTES) + file.readline():
                ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
                offsets = np.insert(ends, 0, 0).astype(np.int32)
                blocks.append(pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text)))
        return pa.chunked_array(blocks)

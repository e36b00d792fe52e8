"""One language of a corpus, tokenised once: for each split, all the ids end to end and each sentence's length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import read_metadata, write_metadata
from vidgloss.errors import UserError

VERSION = 1
UNKNOWN, START, END = 0, 1, 2  # the same in every tokenizer


@dataclass(frozen=True)
class Sentences:
    """Token ids. Each sentence lies between START and END, so a decoder's input and labels are two views of it."""

    ids: NDArray[np.int32]
    first: NDArray[np.int64]  # where each sentence's START is
    lengths: NDArray[np.int64]  # with one of START and END

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> Self:
        ids = np.fromiter(chain.from_iterable((START, *sentence, END) for sentence in sentences), np.int32)
        return cls.from_lengths(ids, np.fromiter(map(len, sentences), np.int64) + 1)

    @classmethod
    def from_lengths(cls, ids: NDArray[np.int32], lengths: NDArray[np.int64]) -> Self:
        return cls(ids, (lengths + 1).cumsum() - lengths - 1, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, number: int) -> list[int]:
        return self.ids[self.first[number] + 1 : self.first[number] + self.lengths[number]].tolist()


def write_split(folder: Path, split: str, pieces: Iterable[Sentences]) -> None:
    with (folder / f"{split}.ids").open("wb") as ids, (folder / f"{split}.lengths").open("wb") as lengths:
        for piece in pieces:
            ids.write(piece.ids.astype("<i4").data)
            lengths.write(piece.lengths.astype("<i4").data)


def read_split(folder: Path, split: str) -> Sentences:
    read_details(folder)
    path, lengths = folder / f"{split}.ids", np.fromfile(folder / f"{split}.lengths", "<i4").astype(np.int64)
    if path.stat().st_size != 4 * (lengths.sum() + len(lengths)):
        raise UserError(f"{path} is damaged. Delete {folder} and run again.")
    ids = np.asarray(np.memmap(path, "<i4", "r")) if len(lengths) else np.empty(0, np.int32)
    return Sentences.from_lengths(ids, lengths)


def write_details(folder: Path, details: Mapping[str, Any]) -> None:
    write_metadata(folder / "tokens.json", "tokenised corpus", VERSION, details)


def read_details(folder: Path) -> dict[str, Any]:
    verify_checksums(folder)
    return read_metadata(folder / "tokens.json", "tokenised corpus", VERSION)

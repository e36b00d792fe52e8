"""The source side of many sentences, from which batches are cut without any Python work for each frame."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.tokens import Sentences
from vidgloss.errors import UserError
from vidgloss.nn.network import Inputs
from vidgloss.nn.packing import Packed


@dataclass(frozen=True)
class Clips:
    """Distinct spans of feature rows, and which of them each sentence has."""

    rows: NDArray[np.floating]
    first: NDArray[np.int64]
    lengths: NDArray[np.int64]
    of_sentence: NDArray[np.int64]
    unit_length: bool

    @classmethod
    def of_spans(
        cls, rows: NDArray[np.floating], first: NDArray[np.int64], lengths: NDArray[np.int64], unit_length: bool
    ) -> Self:
        """From one span for each sentence. Equal spans become one clip."""
        spans, of_sentence = np.unique(np.stack([first, lengths], axis=1), axis=0, return_inverse=True)
        return cls(rows, spans[:, 0], spans[:, 1], of_sentence.ravel(), unit_length)

    @classmethod
    def of_corpus(cls, corpus: Corpus, split: str, store: FeatureStore) -> Self:
        spans = corpus.read(split, ["media_id", "start", "end"]).to_pydict()
        return cls.of_spans(store.rows, *store.locate(*spans.values()), store.spec.unit_length)

    def swapped(self, seed: int) -> Self:
        """With each clip replaced by a random other one."""
        if len(self.first) < 2:
            raise UserError("Decoding with another clip needs at least two clips in the test split.")
        cycle = np.random.default_rng(seed).permutation(len(self.first))
        successor = np.roll(cycle, 1)[cycle.argsort()]
        return replace(self, of_sentence=successor[self.of_sentence])


@dataclass(frozen=True)
class Sources:
    text: Sentences
    clips: Clips | None = None

    def batch(self, sentences: NDArray[np.int64], device: torch.device, max_frames: int) -> Inputs:
        """The model's input for these sentences. A clip that several of them share appears once."""
        text = Packed.gather(self.text.ids, self.text.first[sentences] + 1, self.text.lengths[sentences], device)
        if (clips := self.clips) is None:
            return Inputs(text)
        distinct, clip_of = np.unique(clips.of_sentence[sentences], return_inverse=True)
        video = Packed.gather(clips.rows, clips.first[distinct], clips.lengths[distinct], device, max_frames)
        return Inputs(text, video.normalized() if clips.unit_length else video, clip_of)

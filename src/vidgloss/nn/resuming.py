"""A greedy search that goes on from tokens that are written already, of which each sentence has its own number.

Shapes: S sentences with at most L such tokens, and N in all.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidgloss.nn.decoding import DecoderState
from vidgloss.nn.layers import KEY_MULTIPLE
from vidgloss.nn.packing import Packing, to_device


class ResumedState(DecoderState):
    """Its first step takes all those tokens, as (N, 1). Later steps take (S, 1). A token's slot is its position."""

    def __init__(self, started: DecoderState, written: Packing) -> None:
        self.sources, self.caches, self.readers = started.sources, started.caches, []
        self._written: Packing | None = written
        self._next = np.full(len(written.lengths), int(started.position) + 1)  # (S,) the first free position
        self._device, self._slots = written.device, 0

    def opened(self, tokens: Tensor, position: int, token: int) -> Tensor:
        return tokens if self._written is None else tokens.masked_fill(self._written.positions[:, None] == 0, token)

    def advance(self) -> None:
        packing, self._written = self._written or Packing(np.ones_like(self._next), self._device), None
        places = self._next[:, None] + np.arange(packing.shape[1])
        self._slots = max(self._slots, -(-(int(places.max()) + 1) // KEY_MULTIPLE) * KEY_MULTIPLE)
        self._places = to_device(places, self._device)
        for cache in self.caches:
            cache.places = torch.arange(len(places), device=self._device)[:, None], self._places
            cache.packing = packing
        self.position, self.visible = packing.unpad(self._places), self.distances() <= 0
        self.readers = [source.readers(packing.lengths) for source in self.sources]
        self._next = self._next + packing.lengths

    def distances(self) -> Tensor:
        return torch.arange(self._slots, device=self._device) - self._places[:, :, None]

    def select_sentences(self, kept: NDArray[np.int64]) -> None:
        self._keep_memories(kept)
        self._next = self._next[kept]

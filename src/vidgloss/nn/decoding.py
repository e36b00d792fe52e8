"""What an attention decoder carries from one step of the search to the next."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from vidgloss.nn.layers import KEY_MULTIPLE, KeyCache, Memory
from vidgloss.nn.packing import Packing, to_device


class Source:
    """An encoded input, as each decoder layer's cross-attention reads it. Several sentences may share a sequence."""

    def __init__(self, memories: list[Memory], sequence_of: NDArray[np.int64] | None = None) -> None:
        """`sequence_of` gives each sentence's sequence. By default each has its own."""
        self.memories = memories
        self.sequence_of = np.arange(len(memories[0].keys_values)) if sequence_of is None else sequence_of

    def readers(self, rows_per_sentence: NDArray[np.int64] | int) -> Packing:
        """The decoder's rows, grouped by the sequence that they read."""
        stored = self.memories[0].keys_values
        return Packing.of_groups(np.repeat(self.sequence_of, rows_per_sentence), len(stored), stored.device)

    def keep(self, sentences: NDArray[np.int64]) -> None:
        self.sequence_of = self.sequence_of[sentences]
        stored = self.memories[0].keys_values
        used, renumbered = np.unique(self.sequence_of, return_inverse=True)
        if 4 * len(used) <= 3 * len(stored):  # copying costs more than carrying a few idle sequences
            self.memories = [memory.select(to_device(used, stored.device)) for memory in self.memories]
            self.sequence_of = renumbered


class DecoderState:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.caches = [KeyCache() for _ in sources[0].memories]
        self.position: int | Tensor = -1  # of the rows of the step
        self.readers: list[Packing] = []  # for each source
        device = sources[0].memories[0].keys_values.device
        self.visible = torch.ones(len(sources[0].sequence_of), 1, 0, dtype=torch.bool, device=device)  # (S, K, slots)
        self.written_at = torch.zeros_like(self.visible[:, 0], dtype=torch.long)  # (S, slots) each token's position

    def advance(self) -> None:
        """Make room for one more token in every beam. A model calls this first in each step."""
        sentences, beams, slots = self.visible.shape
        # Most tokens are soon dropped by every beam. New ones take their slots, which keeps attention short.
        taken = self.visible.any(dim=1)
        needed = int(taken.sum(dim=1).max()) + beams
        more = (0, max(0, needed + -needed % KEY_MULTIPLE - slots))
        free = F.pad(taken, more).byte().argsort(stable=True)[:, :beams]
        self.visible = F.pad(self.visible, more).scatter(2, free[:, :, None], True)
        places = torch.arange(sentences, device=free.device)[:, None], free
        for cache in self.caches:
            cache.places = places
        self.position += 1
        self.written_at = F.pad(self.written_at, more).scatter(1, free, self.position)
        self.readers = self.readers or [source.readers(beams) for source in self.sources]

    def opened(self, tokens: Tensor, position: int, token: int) -> Tensor:
        """The coming step's tokens, with `token` in place of the search's first, which lies at `position`."""
        return torch.full_like(tokens, token) if self.position + 1 == position else tokens

    def distances(self) -> Tensor:
        """(S, 1, slots): each slot's position less that of the step."""
        return self.written_at[:, None] - self.position

    def select_beams(self, parents: Tensor) -> None:
        if parents.shape[1] != self.visible.shape[1]:
            self.readers = []
        self.visible = self.visible.take_along_dim(parents[:, :, None], dim=1)

    def select_sentences(self, kept: NDArray[np.int64]) -> None:
        self._keep_memories(kept)
        rows = to_device(kept, self.visible.device)
        self.visible, self.written_at, self.readers = self.visible[rows], self.written_at[rows], []

    def _keep_memories(self, kept: NDArray[np.int64]) -> None:
        device = self.visible.device
        holes = np.flatnonzero(kept != np.arange(len(kept)))
        moves = to_device(holes, device), to_device(kept[holes], device)
        for cache in self.caches:
            cache.shrink(len(kept), *moves)
        for source in self.sources:
            source.keep(kept)

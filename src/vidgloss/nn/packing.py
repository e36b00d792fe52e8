"""Sequences of unequal length, laid end to end.

Linear layers, norms and losses run on the packed rows, so they do no arithmetic on padding. Only
attention and convolution see a padded grid. Layouts are worked out on the host, so a GPU never waits.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor


def to_device(array: NDArray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def positions_within(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each packed row's position in its sequence: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


def mean_of_real(values: Tensor, spare: Tensor | None) -> Tensor:
    """The mean over the first axis, without the entries that are spare."""
    if spare is None:
        return values.mean(dim=0)
    return values.masked_fill(spare.view(-1, *[1] * (values.ndim - 1)), 0).sum(dim=0) / (~spare).sum()


class Packing:
    """Where each of N packed rows lies in a grid of B sequences, padded to the longest, L."""

    # Only a FixedPacking has any.
    spare_rows: Tensor | None = None  # (N,)
    spare_sequences: Tensor | None = None  # (B,)

    def __init__(self, lengths: ArrayLike, device: torch.device, order: NDArray[np.int64] | None = None) -> None:
        """`order` lists the packed rows sequence by sequence, if they do not already lie that way."""
        self.lengths = np.asarray(lengths, np.int64)
        self.device = device
        self.shape = (len(self.lengths), int(self.lengths.max()))
        self._filled = np.arange(self.shape[1]) < self.lengths[:, None]
        self._order = order
        self._needs_no_copy = order is None and bool(self._filled.all())

    @classmethod
    def of_groups(cls, groups: NDArray[np.int64], count: int, device: torch.device) -> Self:
        """Rows in any order, each belonging to one of `count` groups."""
        in_order = bool((np.diff(groups) >= 0).all())
        return cls(np.bincount(groups, minlength=count), device, None if in_order else groups.argsort(kind="stable"))

    @property
    def places(self) -> NDArray[np.int64]:
        """(N,) each row's place in the flattened grid."""
        places = np.flatnonzero(self._filled)
        return places if self._order is None else places[self._order.argsort()]

    @cached_property
    def index(self) -> Tensor:
        return to_device(self.places, self.device)

    @cached_property
    def positions(self) -> Tensor:
        """(N,) each row's position in its sequence."""
        return self.index % self.shape[1]

    @cached_property
    def mask(self) -> Tensor:
        """(B, L), true where the grid holds a row."""
        return to_device(self._filled, self.device)

    @property
    def attention_mask(self) -> Tensor | None:
        """(B, 1, 1, L), or None where nothing is padded, which allows the fastest kernels."""
        return None if self._filled.all() else self.mask[:, None, None, :]

    def pad(self, rows: Tensor) -> Tensor:
        """(N, ...) to (B, L, ...), with zeros as padding."""
        if not self._needs_no_copy:
            rows = rows.new_zeros(self._filled.size, *rows.shape[1:]).index_copy_(0, self.index, rows)
        return rows.unflatten(0, self.shape)

    def unpad(self, grid: Tensor) -> Tensor:
        """(B, L, ...) to (N, ...)."""
        rows = grid.flatten(0, 1)
        return rows if self._needs_no_copy else rows.index_select(0, self.index)


@dataclass(frozen=True)
class Packed:
    """Token ids (N,) or feature rows (N, width), with their layout."""

    values: Tensor
    packing: Packing

    @classmethod
    def gather(
        cls,
        rows: NDArray,
        first: NDArray[np.int64],
        lengths: NDArray[np.int64],
        device: torch.device,
        at_most: int | None = None,
    ) -> Self:
        """The sequences `rows[first : first + length]`, read at once. One longer than `at_most` is thinned evenly."""
        taken = lengths if at_most is None else np.minimum(lengths, at_most)
        offsets = positions_within(taken) * np.repeat(lengths, taken) // np.repeat(taken, taken)
        values = to_device(rows.take(np.repeat(first, taken) + offsets, axis=0), device)
        return cls(values.float() if values.is_floating_point() else values.long(), Packing(taken, device))

    def between(self, before: list[int], after: list[int]) -> tuple[Self, Tensor | slice]:
        """With these tokens around each sequence, and where its own tokens then lie."""
        if not (before or after):
            return self, slice(None)
        lengths, device = self.packing.lengths + len(before) + len(after), self.packing.device
        positions, ends = positions_within(lengths), np.repeat(lengths - len(after), lengths)
        own = (positions >= len(before)) & (positions < ends)
        tokens = np.zeros(len(own), np.int64)
        tokens[~own] = np.tile(before + after, len(lengths))
        places = to_device(np.flatnonzero(own), device)
        return type(self)(
            to_device(tokens, device).index_copy(0, places, self.values), Packing(lengths, device)
        ), places

    def normalized(self) -> Self:
        """With every feature row scaled to unit length."""
        return type(self)(torch.nn.functional.normalize(self.values, dim=-1), self.packing)

"""Batches of fixed sizes, with room to spare, which are refilled in place. A CUDA graph can read no others.

Spare rows reach no grid and no loss, so a fixed batch gives the same gradients as the batch that it holds.
"""

from collections.abc import Callable, Iterable
from dataclasses import is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from vidgloss.nn.packing import Packed, Packing, to_device


class Room(NamedTuple):
    """The sizes of one layout."""

    rows: int
    sequences: int
    longest: int


class FixedPacking(Packing):
    """It has no `lengths`, and its methods never ask what it holds: only its tensors differ between batches."""

    def __init__(self, room: Room, device: torch.device) -> None:
        self.device, self.shape = device, (room.sequences, room.longest)
        self._cells = room.sequences * room.longest
        self._numbers = torch.zeros(3, room.rows, dtype=torch.long, device=device)
        self._targets, self.index, self.positions = self._numbers
        self._flags = torch.zeros(self._cells + room.rows + room.sequences, dtype=torch.bool, device=device)
        mask, self.spare_rows, self.spare_sequences = self._flags.split([self._cells, room.rows, room.sequences])
        self.mask = mask.view(self.shape)

    def fill(self, packing: Packing) -> None:
        rows, (sequences, longest) = self._numbers.shape[1], self.shape
        sequence_of, positions = np.divmod(packing.places, packing.shape[1])
        numbers = np.zeros((3, rows), np.int64)
        numbers[0] = self._cells  # spare rows are written just past the grid, and read from its first cell
        numbers[:2, : len(positions)] = sequence_of * longest + positions
        numbers[2, : len(positions)] = positions
        # A spare sequence shows one row of zeros, because attention over nothing is undefined.
        lengths = np.pad(packing.lengths, (0, sequences - packing.shape[0]), constant_values=1)
        mask = np.arange(longest) < lengths[:, None]
        flags = [mask.ravel(), np.arange(rows) >= len(positions), np.arange(sequences) >= packing.shape[0]]
        self._numbers.copy_(to_device(numbers, self.device))
        self._flags.copy_(to_device(np.concatenate(flags), self.device))

    @property
    def attention_mask(self) -> Tensor:
        return self.mask[:, None, None, :]

    def pad(self, rows: Tensor) -> Tensor:
        grid = rows.new_zeros(self._cells + 1, *rows.shape[1:]).index_copy_(0, self._targets, rows)
        return grid[:-1].unflatten(0, self.shape)

    def unpad(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.index)


class FixedBatch[Batch]:
    def __init__(self, example: Batch, rooms: Iterable[Room]) -> None:
        """`rooms` has one entry for each of the example's layouts, as `rooms_needed` lists them."""
        remaining = iter(rooms)

        def fixed(part: Packed | Packing) -> Packed | Packing:
            room = next(remaining)
            if isinstance(part, Packing):
                return FixedPacking(room, part.device)
            values = part.values.new_zeros(room.rows, *part.values.shape[1:])
            return Packed(values, FixedPacking(room, values.device))

        self.batch: Batch = _mapped(example, fixed)
        self._parts = _parts(self.batch)

    def fill(self, batch: Batch) -> None:
        for own, given in zip(self._parts, _parts(batch), strict=True):
            if isinstance(given, Packed):
                own.values[: len(given.values)] = given.values
            _layout(own).fill(_layout(given))


def rooms_needed(batch: object) -> list[Room]:
    return [Room(int(layout.lengths.sum()), *layout.shape) for layout in map(_layout, _parts(batch))]


def _layout(part: Any) -> Any:
    return part.packing if isinstance(part, Packed) else part


def _parts(batch: object) -> list[Any]:
    parts: list[Packed | Packing] = []
    _mapped(batch, parts.append)
    return parts


def _mapped(node: Any, change: Callable[[Packed | Packing], Any]) -> Any:
    """A batch with its packed parts changed. All else is left out, since a replay would not see it change."""
    if isinstance(node, Packed | Packing):
        return change(node)
    if isinstance(node, dict):
        return {key: _mapped(value, change) for key, value in node.items()}
    if isinstance(node, tuple):
        return getattr(type(node), "_make", tuple)(_mapped(value, change) for value in node)
    if is_dataclass(node) and not isinstance(node, type):
        return replace(node, **_mapped(vars(node), change))
    return None

"""Which examples go together. A batch is an array of example numbers."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
POOL_BATCHES = 50  # lengths are sorted within pools of this many batches, so that batches differ between epochs


def cut(order: Indices, size: int, groups: Indices | None = None) -> list[Indices]:
    """Cut `order` into batches of `size`, or of that size on average where neighbours of one group stay together."""
    if groups is None or not len(order):
        return [order[first : first + size] for first in range(0, len(order), size)]
    places = np.arange(len(order))
    group_start = np.maximum.accumulate(np.where(np.diff(groups[order], prepend=-1) != 0, places, 0))
    piece_start = places - (places - group_start) % size  # a group larger than a batch is divided
    return np.split(order, np.flatnonzero(np.diff(piece_start // size)) + 1)


def shuffled_batches(
    examples: Indices, size: int, random: np.random.Generator, groups: Indices | None = None
) -> list[Indices]:
    """Random batches. Given each example's group, such as its clip, groups are shuffled and stay whole."""
    order = random.permutation(examples)
    if groups is not None:
        order = order[np.argsort(random.permutation(groups.max() + 1)[groups[order]], kind="stable")]
    return cut(order, size, groups)


def similar_length_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    """Random batches of examples of like length, for sequences so unequal that attention would mostly see padding."""
    pools = cut(random.permutation(len(lengths)), size * POOL_BATCHES)
    batches = [batch for pool in pools for batch in cut(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[number] for number in random.permutation(len(batches))]

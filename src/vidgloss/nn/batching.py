"""Which examples go together. A batch is an array of example numbers."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
POOL_BATCHES = 50  # lengths are sorted within pools of this many batches, so that batches differ between epochs
MAX_TOGETHER = 5  # of one group's examples, as in VATEX. More leave a batch too few clips to learn from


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
    """Random batches. Given each example's group, such as its clip, a few of a group at a time stay together."""
    order = random.permutation(examples)
    if groups is not None:
        groups = _divided(groups, order)
        order = order[np.argsort(random.permutation(groups.max() + 1)[groups[order]], kind="stable")]
    return cut(order, size, groups)


def _divided(groups: Indices, order: Indices) -> Indices:
    """With each group keeping its first examples in `order`, and the rest in new groups."""
    members = order[np.argsort(groups[order], kind="stable")]
    rank = np.arange(len(members)) - np.searchsorted(groups[members], groups[members])
    later, divided = rank >= MAX_TOGETHER, groups.copy()
    divided[members[later]] = groups.max() + np.cumsum(rank[later] % MAX_TOGETHER == 0)
    return divided


def similar_length_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    """Random batches of examples of like length, for sequences so unequal that attention would mostly see padding."""
    pools = cut(random.permutation(len(lengths)), size * POOL_BATCHES)
    batches = [batch for pool in pools for batch in cut(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[number] for number in random.permutation(len(batches))]

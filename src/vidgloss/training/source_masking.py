"""Hiding the end of some sources in training. A model that always has the whole sentence has no need of the clip."""

from dataclasses import replace

import numpy as np

from vidgloss.nn.network import Inputs
from vidgloss.nn.packing import Packed, positions_within, to_device


def with_masked_ends(inputs: Inputs, share: float, mask: int, random: np.random.Generator) -> Inputs:
    """In about `share` of the sentences, the tokens from a random one on become `mask`. The end token stays."""
    text, lengths = inputs.text, inputs.text.packing.lengths
    first = np.where(random.random(len(lengths)) < share, random.integers(lengths), lengths)
    positions = positions_within(lengths)
    hidden = (positions >= np.repeat(first, lengths)) & (positions < np.repeat(lengths - 1, lengths))
    return replace(
        inputs, text=Packed(text.values.masked_fill(to_device(hidden, text.packing.device), mask), text.packing)
    )

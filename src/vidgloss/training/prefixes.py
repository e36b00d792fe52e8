"""Training on the beginnings of sources, so that one model can translate simultaneously at every delay.

The target stays whole. So the model learns how likely each word is, however much of the source has been read.
"""

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.tokens import Sentences
from vidgloss.inference.sources import Clips, Sources
from vidgloss.nn.batching import Indices
from vidgloss.nn.packing import positions_within

WHOLE_CLIPS = 0.5  # the share of prefixes that keep all their frames, so that the model serves either kind of use


def with_prefixes(
    sources: Sources, batch: Indices, share: float, boundaries: NDArray[np.bool_], random: np.random.Generator
) -> Sources:
    """The batch's sources, of which about `share` stop after a random word, and then lack the end token."""
    text, count = sources.text, len(batch)
    first, lengths = text.first[batch], text.lengths[batch]
    positions = positions_within(lengths)
    stops = boundaries[text.ids[np.repeat(first + 1, lengths) + positions]] & (positions > 0)
    words = np.bincount(np.repeat(np.arange(count), lengths)[stops], minlength=count)
    cut = (random.random(count) < share) & (words > 0)
    read = random.integers(np.maximum(words, 1)) + 1
    lengths[cut] = positions[stops][(words.cumsum() - words + read - 1)[cut]]
    timed = cut & (random.random(count) >= WHOLE_CLIPS)  # drawn for a text model too, which so gets the same prefixes
    if clips := sources.clips:
        frames = clips.lengths[own := clips.of_sentence[batch]]
        frames[timed] = np.maximum(1, frames[timed] * read[timed] // words[timed])
        clips = Clips.of_spans(clips.rows, clips.first[own], frames, clips.unit_length)
    return Sources(Sentences(text.ids, first, lengths), clips)

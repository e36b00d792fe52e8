"""Translating many sentences with a network: batches for the search, cut so that little work is wasted."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.tokens import END, START
from vidgloss.errors import UserError
from vidgloss.inference.sources import Sources
from vidgloss.nn.batching import cut
from vidgloss.nn.network import Network
from vidgloss.nn.packing import to_device
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.search.beam import beam_search
from vidgloss.settings.recipes import TranslationRecipe

CPU_BEAMS = 480  # in a batch
GPU_BYTES_PER_BEAM = 8 << 20  # twice the most that a beam of the papers' models needs in bfloat16, at 200 tokens
TYPICAL_TOKENS = 32  # batches of longer sources are made smaller, which bounds memory
# An output is at most this many times its source, plus the slack, so that a half-trained model cannot ramble.
LENGTH_RATIO, LENGTH_SLACK = 3, 20


@torch.no_grad()
def search_tokens(
    network: Network, recipe: TranslationRecipe, sources: Sources, sentences: NDArray[np.int64] | None = None
) -> list[list[int]]:
    """The best translation of each of `sentences` (by default all), as token ids."""
    sentences = np.arange(len(sources.text)) if sentences is None else sentences
    device, positions = next(network.parameters()).device, recipe.max_positions
    lengths = sources.text.lengths[sentences]
    if (lengths > positions).any():
        raise UserError(f"A sentence has {lengths.max()} tokens, and this model reads at most {positions}. Split it.")
    limits = _output_limits(recipe, lengths)
    clip_of = sources.clips.of_sentence[sentences] if sources.clips else None
    size = max(1, _beams_per_batch(device) // recipe.search.beam)

    outputs: list[list[int]] = [[] for _ in sentences]
    step: Any = network.step
    bar = tqdm(desc="translating", total=len(sentences), unit="sentence", leave=False, delay=1, disable=None)
    with bar, mixed_precision(device, choose_precision(device, recipe.search.precision, network)):
        for batch in _batches_by_length(lengths, clip_of, size):
            state = network.start(sources.batch(sentences[batch], device, positions))
            limit = to_device(limits[batch], device)
            found = beam_search(step, state, limit, beam=recipe.search.beam, start=START, end=END)
            for place, hypothesis in zip(batch, found, strict=True):
                outputs[place] = hypothesis.tokens
            bar.update(len(batch))
    return outputs


def were_cut(outputs: list[list[int]], recipe: TranslationRecipe, source_lengths: NDArray[np.int64]) -> list[bool]:
    """Whether each of the search's outputs stopped at its limit. One that ended by itself left room for END."""
    return (list(map(len, outputs)) >= _output_limits(recipe, source_lengths)).tolist()


def _output_limits(recipe: TranslationRecipe, source_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    most = min(recipe.search.max_tokens, recipe.max_positions)
    return np.minimum(LENGTH_RATIO * source_lengths + LENGTH_SLACK, most)


def _beams_per_batch(device: torch.device) -> int:
    """A step launches some 400 kernels whatever its size, so a GPU takes as many beams as it safely can."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory // GPU_BYTES_PER_BEAM
    return CPU_BEAMS


def _batches_by_length(
    lengths: NDArray[np.int64], clip_of: NDArray[np.int64] | None, size: int
) -> list[NDArray[np.int64]]:
    """Sentences of like length end at about the same step. Those of one clip stay together, so it is encoded once."""
    if clip_of is None:
        order = np.argsort(lengths, kind="stable")
    else:
        clip_means = np.bincount(clip_of, lengths)[clip_of] / np.bincount(clip_of)[clip_of]
        order = np.lexsort((lengths, clip_of, clip_means))
    return [
        piece
        for batch in cut(order, size, clip_of)
        for piece in cut(batch, max(1, len(batch) // max(1, int(lengths[batch].max()) // TYPICAL_TOKENS)), clip_of)
    ]

"""Translating many sentences with a network: batches for the search, cut so that little work is wasted."""

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.tokens import END, START, Sentences
from vidgloss.errors import UserError
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.sources import Sources
from vidgloss.nn.batching import cut
from vidgloss.nn.network import Network
from vidgloss.nn.packing import Packed, to_device
from vidgloss.search.beam import Hypothesis, best_hypotheses
from vidgloss.settings.recipes import TranslationRecipe

CPU_BEAMS, CPU_SENTENCES = 480, 96  # in a batch. With more, fetching their keys costs more than larger products save
GPU_BYTES_PER_BEAM = 8 << 20  # twice the most that a beam of the papers' models needs in bfloat16, at 200 tokens
PAPERS_WEIGHTS = 100_000_000  # a larger network takes fewer beams
TYPICAL_TOKENS = 32  # batches of longer sources are made smaller, which bounds memory
SCORED_TOGETHER = 32  # sentences
# An output is at most this many times its source, plus the slack, so that a half-trained model cannot ramble.
LENGTH_RATIO, LENGTH_SLACK = 3, 20


def search_tokens(
    network: Network | Decoder, recipe: TranslationRecipe, sources: Sources, sentences: NDArray[np.int64] | None = None
) -> list[list[int]]:
    """The best translation of each of `sentences` (by default all), as token ids."""
    return [found[0].tokens for found in search_hypotheses(network, recipe, sources, sentences)]


@torch.no_grad()
def search_hypotheses(
    network: Network | Decoder,
    recipe: TranslationRecipe,
    sources: Sources,
    sentences: NDArray[np.int64] | None = None,
    keep: int = 1,
) -> list[list[Hypothesis]]:
    """The `keep` best translations of each. A caller that searches again saves time by giving a Decoder."""
    decoder = network if isinstance(network, Decoder) else Decoder(network, recipe.search)
    sentences = np.arange(len(sources.text)) if sentences is None else sentences
    device, positions, beam = decoder.device, recipe.max_positions, recipe.search.beam
    _check_lengths(lengths := sources.text.lengths[sentences], positions)
    limits = output_limits(recipe, lengths)
    clip_of = sources.clips.of_sentence[sentences] if sources.clips else None
    size = sentences_per_batch(decoder, beam)

    outputs: list[list[Hypothesis]] = [[] for _ in sentences]
    options = {"beam": beam, "start": START, "end": END, "keep": keep, "forced": decoder.network.forced}
    bar = tqdm(desc="translating", total=len(sentences), unit="sentence", leave=False, delay=1, disable=None)
    with bar, decoder.arithmetic():
        for batch in batches_by_length(lengths, clip_of, size):
            state = decoder.start(sources.batch(sentences[batch], device, positions))
            found = best_hypotheses(decoder.step, state, to_device(limits[batch], device), **options)
            for place, hypotheses in zip(batch, found, strict=True):
                outputs[place] = hypotheses
            bar.update(len(batch))
    return outputs


@torch.no_grad()
def score_tokens(
    network: Network, recipe: TranslationRecipe, sources: Sources, targets: Sentences
) -> NDArray[np.float64]:
    """The mean log-probability of each target's tokens and its end, in float32 and with the recipe's guidance."""
    device, positions, means = next(network.parameters()).device, recipe.max_positions, np.zeros(len(targets))
    _check_lengths(np.maximum(sources.text.lengths, targets.lengths), positions)
    for batch in batches_by_length(targets.lengths, None, SCORED_TOGETHER):
        inputs, first, lengths = sources.batch(batch, device, positions), targets.first[batch], targets.lengths[batch]
        previous, labels = (Packed.gather(targets.ids, first + shift, lengths, device) for shift in (0, 1))
        logits = network(inputs, previous)
        if recipe.search.guidance != 1 and inputs.video:
            logits = network(inputs.without_video(), previous).lerp_(logits, recipe.search.guidance)
        losses = torch.nn.functional.cross_entropy(logits, labels.values, reduction="none")
        means[batch] = -labels.packing.pad(losses).sum(dim=1).cpu().numpy() / lengths
    return means


def _check_lengths(lengths: NDArray[np.int64], positions: int) -> None:
    if (lengths > positions).any():
        raise UserError(f"A sentence has {lengths.max()} tokens, and this model reads at most {positions}. Split it.")


def were_cut(outputs: list[list[int]], recipe: TranslationRecipe, source_lengths: NDArray[np.int64]) -> list[bool]:
    """Whether each of the search's outputs stopped at its limit. One that ended by itself left room for END."""
    return (list(map(len, outputs)) >= output_limits(recipe, source_lengths)).tolist()


def output_limits(recipe: TranslationRecipe, source_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    most = min(recipe.search.max_tokens, recipe.max_positions)
    return np.minimum(LENGTH_RATIO * source_lengths + LENGTH_SLACK, most)


def sentences_per_batch(decoder: Decoder, beam: int) -> int:
    size = max(1, beams_per_batch(decoder) // beam)
    return min(size, CPU_SENTENCES) if decoder.device.type == "cpu" else size


def beams_per_batch(decoder: Decoder) -> int:
    """A step launches some 400 kernels whatever its size, so a GPU takes as many beams as it safely can."""
    if decoder.device.type == "cuda":
        excess = max(1, sum(weight.numel() for weight in decoder.network.parameters()) / PAPERS_WEIGHTS)
        return int(torch.cuda.get_device_properties(decoder.device).total_memory / GPU_BYTES_PER_BEAM / excess)
    return CPU_BEAMS


def batches_by_length(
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

"""Training the translation models."""

from copy import deepcopy

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.bart import as_bart
from benchmarks.measuring import Measured, Setup, forward_flops
from benchmarks.padded import Padded, PaddedConformer, teacher_forcing
from benchmarks.training import TRAINING_PASSES, Baseline, train_in_turns
from benchmarks.workloads import FRAMES, numbered_words, translator, typical, vatex_pairs
from vidgloss.artifacts.tokens import END
from vidgloss.inference.sources import Sources
from vidgloss.nn.batching import Indices, shuffled_batches, similar_length_batches
from vidgloss.nn.network import Network
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.training.translation import Pairs, translation_task

PAPER_BATCH = 32


def train_video(setup: Setup, grouped: bool) -> Measured:
    size = setup.pick(cpu=80, gpu=640, tiny=10) if grouped else PAPER_BATCH
    network, recipe = translator(setup, "conformer", training={"batch_size": size, "group_by_clip": grouped})
    pairs = _pairs(setup, network, recipe)
    padded = PaddedConformer(deepcopy(network).to(setup.device), recipe.architecture.described()["dropout"])

    def loss(batch: Indices) -> Tensor:
        assert (clips := pairs.sources.clips)
        rows = [clips.rows[first : first + FRAMES] for first in clips.first[clips.of_sentence[batch]]]
        previous, labels = teacher_forcing([pairs.targets[number] for number in batch], setup.device)
        logits = padded(padded_text(pairs.sources, batch, setup.device), Padded.of(rows, setup.device), previous)
        return F.cross_entropy(logits.flatten(0, 1), labels.flatten())

    baseline = Baseline(padded.network, loss, _random_batches(pairs, PAPER_BATCH, setup.pick(cpu=3, gpu=100, tiny=1)))
    return _train(setup, network, recipe, pairs, setup.pick(cpu=3, gpu=80 if grouped else 400, tiny=1), baseline)


def train_text(setup: Setup, tuned: bool = False) -> Measured:
    size = setup.pick(cpu=PAPER_BATCH, gpu=512, tiny=4)
    network, recipe = translator(setup, "text", training={"batch_size": size})
    pairs, bart = _pairs(setup, network, recipe), as_bart(network, recipe).to(setup.device)

    def loss(batch: Indices) -> Tensor:
        text = padded_text(pairs.sources, batch, setup.device)
        previous, labels = teacher_forcing([pairs.targets[number] for number in batch], setup.device)
        return bart(text.values, text.mask, previous, labels=labels, use_cache=False).loss

    batches = _random_batches(pairs, size, setup.pick(cpu=4, gpu=100, tiny=2))
    if not tuned:
        return _train(setup, network, recipe, pairs, batches, Baseline(bart, loss, batches))
    lengths = pairs.sources.text.lengths + pairs.targets.lengths
    alike = [batch for batch in similar_length_batches(lengths, size, np.random.default_rng(0)) if len(batch) == size]
    theirs = [alike[number] for number in typical([lengths[batch].sum() for batch in alike], len(batches))]
    return _train(setup, network, recipe, pairs, batches, Baseline(bart, loss, theirs, tuned))


def train_lstm(setup: Setup) -> Measured:
    network, recipe = translator(setup, "lstm", training={"batch_size": 4} if setup.tiny else {})
    return _train(setup, network, recipe, _pairs(setup, network, recipe), setup.pick(cpu=1, gpu=40, tiny=1))


def padded_text(sources: Sources, batch: Indices, device: torch.device) -> Padded:
    return Padded.of([[*sources.text[number], END] for number in batch], device)


def source_flops(network: Network, sources: Sources, batch: Indices) -> float:
    """Each distinct clip counts once."""
    frames = FRAMES * len(set(sources.clips.of_sentence[batch])) if sources.clips else 0
    return forward_flops(network, text=sources.text.lengths[batch].sum(), video=frames, target=0)


def _pairs(setup: Setup, network: Network, recipe: TranslationRecipe) -> Pairs:
    return vatex_pairs(network, recipe, setup.pick(cpu=6250, gpu=62_500, tiny=100))


def _random_batches(pairs: Pairs, size: int, count: int) -> list[Indices]:
    """With as much padding as the average batch of an epoch has."""
    batches = shuffled_batches(np.arange(len(pairs.targets)), size, np.random.default_rng(0))[:-1]
    longest = [pairs.sources.text.lengths[batch].max() + pairs.targets.lengths[batch].max() for batch in batches]
    return [batches[number] for number in typical(longest, count)]


def _train(
    setup: Setup,
    network: Network,
    recipe: TranslationRecipe,
    pairs: Pairs,
    batches: list[Indices] | int,
    baseline: Baseline | None = None,
) -> Measured:
    """On the given batches, or on that many typical ones of the recipe's own."""

    def flops(batch: Indices) -> float:
        decoding = forward_flops(network, text=0, video=0, target=pairs.targets.lengths[batch].sum())
        return TRAINING_PASSES * (source_flops(network, pairs.sources, batch) + decoding)

    network.to(setup.device)
    task = translation_task("benchmark", network, recipe, numbered_words(0), pairs, pairs, [""] * len(pairs.targets))
    if isinstance(batches, int):
        plan = task.plan(np.random.default_rng(0))[:-1]
        tokens = pairs.sources.text.lengths + pairs.targets.lengths
        batches = [plan[number] for number in typical([tokens[batch].sum() for batch in plan], batches)]
    return train_in_turns(setup, network, task, recipe.training, batches, flops, baseline)

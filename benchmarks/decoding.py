"""Beam search with the translation models."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from benchmarks.bart import as_bart, as_ctranslate2
from benchmarks.endings import end_translations
from benchmarks.measuring import Measured, Meter, Mismatch, Setup, forward_flops
from benchmarks.padded import until_end
from benchmarks.translation import padded_text, source_flops
from benchmarks.workloads import translator, typical, vatex_pairs
from vidgloss.artifacts.tokens import END
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_tokens
from vidgloss.nn.batching import Indices, cut
from vidgloss.nn.network import Network
from vidgloss.nn.transformer import Transformer
from vidgloss.settings.recipes import TranslationRecipe

LSTM_TOKENS = 23  # the mean length of a Chinese caption, in characters and with its end
Outputs = list[list[int]]
Decode = Callable[[Indices], Outputs]
Library = Callable[[Setup, Network, TranslationRecipe, Sources], list[Decode]]  # one for each batch size that is tried


def against_transformers(setup: Setup) -> Measured:
    return _against(setup, _transformers, _transformers)


def against_ctranslate2(setup: Setup, int8: bool) -> Measured:
    """With both sides in float32, or with each at its fastest."""
    exact = partial(_ctranslate2, "float32")
    return _against(setup, exact, partial(_ctranslate2, "int8")) if int8 else _against(setup, exact, exact, "float32")


def with_video(setup: Setup) -> Measured:
    rate, flops, outputs, precision = _alone(setup, *_ending_translator(setup, "conformer"))
    tokens = float(np.mean([len(output) + 1 for output in outputs]))
    return Measured(rate * tokens, None, flops / tokens, describe_lengths(outputs), precision)


def lstm(setup: Setup) -> Measured:
    """Its random weights do not end a sentence, so each is cut at the mean length."""
    rate, flops, outputs, precision = _alone(setup, *translator(setup, "lstm", search={"max_tokens": LSTM_TOKENS}))
    return Measured(rate, None, flops, describe_lengths(outputs), precision)


def check_equal(ours: Outputs, theirs: Outputs) -> None:
    if differing := [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]:
        raise Mismatch(f"{len(differing)} of {len(ours)} outputs differ, such as {differing[0]}")


def describe_lengths(outputs: Outputs) -> str:
    lengths = [len(output) for output in outputs]
    return f"outputs of {min(lengths)} to {max(lengths)} tokens, {np.mean(lengths):.1f} on average"


def _transformers(setup: Setup, network: Network, recipe: TranslationRecipe, sources: Sources) -> list[Decode]:
    bart, search = as_bart(network, recipe).to(setup.device).eval(), recipe.search
    size = setup.pick(cpu=32, gpu=512, tiny=8)

    def decode(sentences: Indices) -> Outputs:
        outputs: dict[int, list[int]] = {}
        for batch in cut(sentences[sources.text.lengths[sentences].argsort()], size):
            tokens, mask = padded_text(sources, batch, setup.device)
            found = bart.generate(tokens, attention_mask=mask, num_beams=search.beam, max_new_tokens=search.max_tokens)
            outputs.update(zip(batch, until_end(found), strict=True))
        return [outputs[number] for number in sentences]

    return [decode]


def _ctranslate2(
    precision: str, setup: Setup, network: Network, recipe: TranslationRecipe, sources: Sources
) -> list[Decode]:
    model, search = as_ctranslate2(as_bart(network, recipe), setup.scratch, setup.device, precision), recipe.search

    def decode(size: int, sentences: Indices) -> Outputs:
        text = [[str(token) for token in (*sources.text[number], END)] for number in sentences]
        found = model.translate_batch(  # it sorts by length itself
            text, max_batch_size=size, beam_size=search.beam, max_decoding_length=search.max_tokens
        )
        return [[int(token) for token in result.hypotheses[0]] for result in found]

    sizes = setup.pick(cpu=[16, 32, 96] if precision == "int8" else [96], gpu=[512], tiny=[8])
    return [partial(decode, size) for size in sizes]


def _ending_translator(setup: Setup, model: str) -> tuple[Network, TranslationRecipe]:
    network, recipe = translator(setup, model)
    assert isinstance(network, Transformer)
    end_translations(network)
    return network, recipe


def _against(setup: Setup, exact: Library, timed: Library, precision: str = "auto") -> Measured:
    """Rounding turns random words into others. So outputs are compared in float32, and otherwise only their lengths."""
    network, recipe = _ending_translator(setup, "text")
    pairs, size = (
        vatex_pairs(network, recipe, setup.pick(cpu=6250, gpu=31_250, tiny=250)),
        setup.pick(cpu=96, gpu=7500, tiny=24),
    )
    # Every decoder sorts a test split by length, so a turn is a typical stretch of that order.
    sources = pairs.sources
    stretches = cut(sources.text.lengths.argsort(kind="stable"), size)[:-1]
    turns = [stretches[number] for number in typical([pairs.targets.lengths[part].sum() for part in stretches], 2)]
    chosen = np.concatenate(turns)
    few, on_cpu = chosen[:: len(chosen) // 16], replace(setup, device=torch.device("cpu"))
    references = exact(on_cpu, network.eval(), recipe, sources)
    check_equal(search_tokens(_decoder(network, recipe, "float32"), recipe, sources, few), references[0](few))
    baselines = references if timed is exact and not setup.on_gpu else timed(setup, network, recipe, sources)
    search = partial(search_tokens, decoder := _decoder(network.to(setup.device), recipe, precision), recipe, sources)
    for decode in list[Decode]([search, *baselines]):
        decode(turns[0] if setup.on_gpu else few)

    ours, theirs, outputs = Meter(setup), [Meter(setup) for _ in baselines], []
    for sentences in turns:
        for meter, baseline in zip(theirs, baselines, strict=True):
            found = ours.time(len(sentences), search, sentences)
            expected = meter.time(len(sentences), baseline, sentences)
            if decoder.precision == "float32" and timed is exact and not setup.on_gpu:
                check_equal(found, expected)
            elif not np.isclose(sum(map(len, found)), sum(map(len, expected)), rtol=0.03):
                raise Mismatch(f"{describe_lengths(found)}, but the baseline has {describe_lengths(expected)}")
        outputs += found
    best, flops = max(meter.rate for meter in theirs), _flops(network, recipe, sources, chosen, outputs)
    return Measured(ours.rate, best, flops, describe_lengths(outputs), decoder.precision)


def _decoder(network: Network, recipe: TranslationRecipe, precision: str) -> Decoder:
    """As for the baselines, packing the weights is a part of loading, and is not timed."""
    return Decoder(network, recipe.search.model_copy(update={"precision": precision}))


def _alone(setup: Setup, network: Network, recipe: TranslationRecipe) -> tuple[float, float, Outputs, str]:
    """Sentences a second, the FLOPs of each, the outputs, and the precision."""
    sentences = np.arange(setup.pick(cpu=95, gpu=15_000, tiny=10))
    sources, meter = vatex_pairs(network, recipe, len(sentences)).sources, Meter(setup)
    search = partial(
        search_tokens, decoder := _decoder(network.to(setup.device).eval(), recipe, "auto"), recipe, sources
    )
    search(sentences if setup.on_gpu else sentences[:2])
    outputs = meter.time(len(sentences), search, sentences)
    return meter.rate, _flops(network, recipe, sources, sentences, outputs), outputs, decoder.precision


def _flops(network: Network, recipe: TranslationRecipe, sources: Sources, sentences: Indices, found: Outputs) -> float:
    """For a sentence: one row in the first step, and one for each beam in each further step of its output."""
    rows = sum(1 + recipe.search.beam * min(len(output), recipe.search.max_tokens - 1) for output in found)
    decoding = forward_flops(network, text=0, video=0, target=rows)
    return (source_flops(network, sources, sentences) + decoding) / len(sentences)

import numpy as np
import pytest
import torch
from toys import CPU, MODELS, lively_network, random_sources, tiny_recipe

from vidgloss.artifacts.tokens import END, START, Sentences
from vidgloss.errors import UserError
from vidgloss.inference import translation
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_tokens, were_cut
from vidgloss.nn.packing import Packed
from vidgloss.search.beam import beam_search


@pytest.mark.parametrize("model", MODELS)
def test_a_translation_does_not_depend_on_its_batch_mates(model, monkeypatch):
    recipe = tiny_recipe(model, max_tokens=40)
    network, sources = lively_network(recipe), random_sources(recipe, 14, clips=5)
    together = search_tokens(network, recipe, sources)
    assert len({len(tokens) for tokens in together}) > 2
    assert together == [search_tokens(network, recipe, sources, np.array([number]))[0] for number in range(14)]
    monkeypatch.setattr(translation, "CPU_BEAMS", 12)
    assert together == search_tokens(network, recipe, sources)


@pytest.mark.parametrize("model", MODELS)
def test_the_searchs_scores_are_those_of_teacher_forcing(model):
    """Fails if a cache follows the wrong beam or sentence."""
    recipe = tiny_recipe(model)
    network, sources = lively_network(recipe), random_sources(recipe, 12)
    limits, inputs = np.arange(12) * 5 % 17 + 3, sources.batch(np.arange(12), CPU, 100)
    with torch.no_grad():
        found = beam_search(network.step, network.start(inputs), torch.tensor(limits), beam=4, start=START, end=END)
        targets = Sentences.of([hypothesis.tokens for hypothesis in found])
        lengths = np.minimum(targets.lengths, limits)
        previous, labels = (Packed.gather(targets.ids, targets.first + shift, lengths, CPU) for shift in (0, 1))
        losses = torch.nn.functional.cross_entropy(network(inputs, previous), labels.values, reduction="none")
    expected = [-part.mean().item() for part in losses.split(lengths.tolist())]
    assert [hypothesis.score for hypothesis in found] == pytest.approx(expected, abs=1e-4)


def test_each_clip_is_encoded_once_over_all_batches(monkeypatch):
    recipe = tiny_recipe("conformer", max_tokens=2)
    network, sources, encoded = lively_network(recipe), random_sources(recipe, 60, clips=15), []
    network.video_projection.register_forward_hook(lambda _, inputs, output: encoded.append(len(output)))
    monkeypatch.setattr(translation, "CPU_BEAMS", 36)
    search_tokens(network, recipe, sources)
    assert len(encoded) > 2
    assert sum(encoded) == sources.clips.lengths[np.unique(sources.clips.of_sentence)].sum()


@pytest.mark.parametrize("seed", range(5))
def test_swapping_gives_every_sentence_another_clip(seed):
    clips = random_sources(tiny_recipe("conformer"), 30, seed, clips=2 + seed).clips
    assert (clips.swapped(seed).of_sentence != clips.of_sentence).all()


@pytest.mark.parametrize("limit", [1, 7, 8, 9])
def test_an_output_is_cut_if_it_would_have_gone_on(limit):
    """A greedy search with more room writes the same first tokens, so it shows which outputs had not ended."""
    roomy, tight = (tiny_recipe("transformer", beam=1, max_tokens=most) for most in (20, limit))
    network, sources = lively_network(roomy), random_sources(roomy, 40)
    unended = [len(tokens) + 1 > limit for tokens in search_tokens(network, roomy, sources)]
    assert len(set(unended)) == 2
    assert were_cut(search_tokens(network, tight, sources), tight, sources.text.lengths) == unended


def test_the_sources_length_limits_an_output_too():
    assert were_cut([[3] * 25, [3] * 26], tiny_recipe("text", max_tokens=200), np.array([2, 2])) == [False, True]


def test_an_overlong_sentence_is_refused():
    recipe = tiny_recipe("text", max_positions=8)
    with pytest.raises(UserError, match="9 tokens, and this model reads at most 8"):
        search_tokens(lively_network(recipe), recipe, Sources(Sentences.of([[3] * 8])))


@pytest.mark.parametrize("model", MODELS)
def test_training_and_search_run_in_bfloat16_as_on_a_gpu(model):
    recipe = tiny_recipe(model, max_tokens=4)
    network, sources = lively_network(recipe), random_sources(recipe, 6)
    inputs = sources.batch(np.arange(6), CPU, 100)
    exact = network(inputs, inputs.text)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = network(inputs, inputs.text)
    rounded.float().sum().backward()
    assert rounded.dtype == torch.bfloat16 and (rounded - exact).norm() < 0.15 * exact.norm()
    search = recipe.search.model_copy(update={"precision": "bfloat16"})
    assert len(search_tokens(network, recipe.model_copy(update={"search": search}), sources)) == 6

"""The CPU's fast arithmetic: how near it is to float32, and that a sentence never depends on its batch mates."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from toys import CPU, lively_network, random_sentences, random_sources, tiny_recipe

from vidgloss.errors import UserError
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_hypotheses
from vidgloss.nn.layers import attend
from vidgloss.nn.packing import Packed, Packing
from vidgloss.nn.precision import choose_precision, weight_levels
from vidgloss.nn.products import product_of
from vidgloss.training.losses import token_loss

needs_int8 = pytest.mark.skipif(choose_precision(CPU, integers=True) != "int8", reason="this CPU has no AVX2")


@pytest.mark.parametrize(
    ("precision", "error"),
    [
        ("float32", 1e-6),
        ("bfloat16", 0.006),
        pytest.param("int8", 0.015 if weight_levels() == 127 else 0.025, marks=needs_int8),
    ],
)
def test_a_product_is_as_accurate_for_every_row_and_channel_whatever_their_sizes(precision, error):
    torch.manual_seed(0)
    row_sizes, channel_sizes = torch.logspace(-4, 4, 50)[:, None], torch.logspace(-3, 3, 70)
    rows, weight = torch.randn(50, 96) * row_sizes, torch.randn(70, 96) * channel_sizes[:, None]
    wrong = (product_of(weight, None, precision)(rows) - F.linear(rows, weight)) / row_sizes / channel_sizes / 96**0.5
    assert wrong.square().mean(0).sqrt().max() < error and wrong.square().mean(1).sqrt().max() < error
    bias = torch.arange(70.0)
    assert torch.equal(product_of(weight, bias, precision)(torch.zeros(2, 3, 96)), bias.expand(2, 3, 70))


@needs_int8
@pytest.mark.parametrize(("model", "beam"), [("text", 3), ("conformer", 1), ("conformer", 5), ("t5", 3), ("bart", 1)])
def test_in_int8_a_sentence_has_the_same_words_and_score_in_any_batch(model, beam):
    recipe = tiny_recipe(model, beam, max_tokens=20, **({"width": 128} if model in ("text", "conformer") else {}))
    recipe = recipe.model_copy(update={"search": recipe.search.model_copy(update={"precision": "int8"})})
    network, clips = lively_network(recipe), random_sources(recipe, 12).clips
    sources = Sources(random_sentences(np.random.default_rng(0), 12, longest=40), clips)
    together = [found[0] for found in search_hypotheses(network, recipe, sources)]
    for number, (tokens, score) in enumerate(together):
        ((alone, *_),) = search_hypotheses(network, recipe, sources, np.array([number]))
        assert alone.tokens == tokens and alone.score == pytest.approx(score, rel=1e-5)


@pytest.mark.parametrize(
    ("features", "training", "search"),
    [
        ({"sse2"}, "float32", "float32"),
        ({"avx2"}, "float32", "int8"),
        ({"avx512_vnni"}, "float32", "int8"),
        ({"amx_bf16", "avx_vnni"}, "bfloat16", "int8"),
    ],
)
def test_the_precision_follows_the_processor_and_the_networks_size(features, training, search, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    for network, expected in (
        (torch.nn.Linear(2000, 1000), (training, search)),
        (torch.nn.Linear(9, 9), ("float32",) * 2),
    ):
        assert tuple(choose_precision(CPU, "auto", network, integers=each) for each in (False, True)) == expected
        assert choose_precision(CPU, "float32", network, integers=True) == "float32"
    if search != "int8":
        with pytest.raises(UserError, match="VNNI"):
            choose_precision(CPU, "int8")


@pytest.mark.parametrize("smoothing", [0, 0.3])
def test_the_cpus_loss_and_its_gradient_are_pytorchs(smoothing):
    torch.manual_seed(0)
    logits, labels = (20 * torch.randn(37, 9000)).requires_grad_(), torch.randint(9000, (37,))
    losses = (
        token_loss(logits, Packed(labels, Packing([37], CPU)), smoothing),
        F.cross_entropy(logits, labels, label_smoothing=smoothing),
    )
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, logits) for loss in losses))


@pytest.mark.parametrize("hidden", ["nothing", "later", "padding", "by a bias"])
def test_attention_in_bfloat16_is_that_in_float32(hidden):
    torch.manual_seed(0)
    parts = torch.randn(3, 2, 5, 4, 8)
    mask = {
        "padding": torch.arange(5) < torch.tensor([3, 5]).view(2, 1, 1, 1),
        "by a bias": torch.randn(1, 4, 5, 5),
    }.get(hidden)
    rounded = attend(*parts.bfloat16(), mask, hidden == "later")
    torch.testing.assert_close(rounded.float(), attend(*parts, mask, hidden == "later"), atol=0.03, rtol=0.03)

import numpy as np
import pytest
import torch
import yaml
from toys import CPU, MODELS, VIDEO_WIDTH, VOCABULARY, lively_network, random_sentences, random_sources, tiny_recipe

from vidgloss.errors import UserError
from vidgloss.inference.sources import Sources
from vidgloss.locations import BUNDLE
from vidgloss.nn.layers import Dropout
from vidgloss.nn.network import build_network, inherit_weights
from vidgloss.nn.packing import Packed, Packing
from vidgloss.nn.transformer import Convolution
from vidgloss.settings.recipes import TranslationRecipe


def teacher_forced(network, sources, targets, sentences):
    sentences = np.array(sentences)
    previous = Packed.gather(targets.ids, targets.first[sentences], targets.lengths[sentences], CPU)
    return previous, network(sources.batch(sentences, CPU, 100), previous)


@pytest.mark.parametrize("model", MODELS)
def test_logits_do_not_depend_on_batch_mates(model):
    recipe = tiny_recipe(model)
    network, sources = lively_network(recipe), random_sources(recipe, 9)
    targets = random_sentences(np.random.default_rng(1), 9)
    together = teacher_forced(network, sources, targets, range(9))[1]
    alone = torch.cat([teacher_forced(network, sources, targets, [number])[1] for number in range(9)])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("model", "options"), [*((model, {}) for model in MODELS), ("conformer", {"pre_norm": True})])
def test_cached_and_uncached_logits_agree(model, options):
    recipe = tiny_recipe(model, **options)
    network, sources = lively_network(recipe), random_sources(recipe, 6)
    targets = random_sentences(np.random.default_rng(1), 6, longest=45)  # long enough for the cache to grow
    previous, expected = teacher_forced(network, sources, targets, range(6))
    with torch.no_grad():
        state = network.start(sources.batch(np.arange(6), CPU, 100))
        steps = [network.step(column[:, None], state).whole() for column in previous.packing.pad(previous.values).T]
    assert len(steps) > 16
    torch.testing.assert_close(previous.packing.unpad(torch.cat(steps, dim=1)), expected, atol=1e-4, rtol=1e-4)


def test_text_model_equals_pytorchs_own_transformer():
    recipe = tiny_recipe("text")
    network, sources = lively_network(recipe), random_sources(recipe, 1, seed=3)
    previous, logits = teacher_forced(network, sources, random_sentences(np.random.default_rng(2), 1), [0])

    def reference(kind, layer, attentions, residuals):
        made = kind(16, 2, 24, dropout=0, activation=torch.nn.functional.silu).eval()
        made.linear1, made.linear2 = layer.feed_forward.expand, layer.feed_forward.contract
        for name, (projections, output) in attentions.items():
            attention = getattr(made, name)
            attention.in_proj_weight.data = torch.cat([part.weight for part in projections])
            attention.in_proj_bias.data = torch.cat([part.bias for part in projections])
            attention.out_proj = output
        for number, residual in enumerate(residuals, 1):
            setattr(made, f"norm{number}", residual.norm)
        return made

    def embedded(ids, positions):
        return positions.norm(network.embedding(ids) * 4 + positions.table.weight[: len(ids)])

    memory = embedded(torch.tensor([*sources.text[0], 2]), network.text_encoder.positions)
    for layer in network.text_encoder.layers:
        attentions = {"self_attn": ([layer.attention.query_key_value], layer.attention.output)}
        residuals = [layer.around_attention, layer.around_feed_forward]
        memory = reference(torch.nn.TransformerEncoderLayer, layer, attentions, residuals)(memory)
    rows = embedded(previous.values, network.positions)
    for layer in network.decoder:
        reads = layer.reads["text"]
        attentions = {
            "self_attn": ([layer.attention.query_key_value], layer.attention.output),
            "multihead_attn": ([reads.query, reads.key_value], reads.output),
        }
        residuals = [layer.around_attention, layer.around_reads["text"], layer.around_feed_forward]
        causal = torch.nn.Transformer.generate_square_subsequent_mask(len(rows))
        rows = reference(torch.nn.TransformerDecoderLayer, layer, attentions, residuals)(rows, memory, causal)
    assert len(rows) > 2 and len(memory) > 2
    torch.testing.assert_close(logits, rows @ network.embedding.weight.T, atol=1e-4, rtol=1e-4)


def test_padding_enters_neither_convolution_nor_batch_norm():
    torch.manual_seed(0)
    block, rows, lengths = Convolution(4, 5).train(), torch.randn(12, 4), [2, 9, 1]
    gated = torch.nn.functional.glu(block.expand(rows))
    kernel = block.depthwise.weight[:, :, 0]
    each = torch.cat([torch.nn.functional.conv1d(x.T, kernel, padding=2, groups=4).T for x in gated.split(lengths)])
    normed = (each - each.mean(0)) / (each.var(0, correction=0) + 1e-5).sqrt()
    torch.testing.assert_close(block(rows, Packing(lengths, CPU)), block.output(torch.nn.functional.silu(normed)))


@pytest.mark.parametrize("model", MODELS[1:])
def test_a_shared_clip_is_encoded_once_and_matters(model):
    recipe = tiny_recipe(model)
    network, sources = lively_network(recipe), random_sources(recipe, 20, clips=3)
    targets, encoded = random_sentences(np.random.default_rng(1), 20), []
    network.video_projection.register_forward_hook(lambda _, inputs, output: encoded.append(len(output)))
    right = teacher_forced(network, sources, targets, range(20))[1]
    assert encoded == [sources.clips.lengths.sum()]
    swapped = teacher_forced(network, Sources(sources.text, sources.clips.swapped(0)), targets, range(20))[1]
    assert not torch.allclose(right, swapped, atol=1e-2)


def test_without_a_clip_a_child_of_the_text_model_equals_its_parent():
    parent, child = lively_network(tiny_recipe("text")), lively_network(tiny_recipe("conformer"), seed=1)
    inherit_weights(child, parent.state_dict(), "parent")
    sources, targets = random_sources(tiny_recipe("text"), 4), random_sentences(np.random.default_rng(1), 4)
    expected, found = (teacher_forced(network, sources, targets, range(4))[1] for network in (parent, child))
    torch.testing.assert_close(found, expected)


def test_another_feature_width_renews_only_the_projection():
    recipe = tiny_recipe("transformer")
    parent, child = lively_network(recipe).state_dict(), build_network(recipe.architecture, VOCABULARY, VIDEO_WIDTH + 1)
    inherit_weights(child, parent, "parent")
    renewed = {name for name, weight in child.state_dict().items() if not torch.equal(weight, parent[name])}
    assert renewed == {"video_projection.weight"}  # the bias is zero in both


@pytest.mark.parametrize("change", [{"width": 8}, {"decoder_layers": 1}, {"decoder_layers": 3}, {"pre_norm": True}])
def test_an_unlike_parent_is_refused(change):
    parent = lively_network(tiny_recipe("text", **change)).state_dict()
    with pytest.raises(UserError, match="cannot start from the-parent"):
        inherit_weights(lively_network(tiny_recipe("conformer")), parent, "the-parent")


def test_recipes_have_the_papers_sizes():
    width, hidden, vocabulary = 512, 2048, 24_000
    norm, attention, feed_forward = 2 * width, 4 * (width + 1) * width, 2 * width * hidden + hidden + width
    positions, encoder_layer = 1024 * width + norm, attention + feed_forward + 2 * norm
    text = vocabulary * width + 2 * positions + 6 * encoder_layer + 6 * (encoder_layer + attention + norm)
    transformer = text + 769 * width + positions + 6 * encoder_layer + 6 * (attention + norm)
    conformer = transformer + 6 * (3 * width * width + 31 * width + 2 * norm)
    for model, expected in {"text": text, "transformer": transformer, "conformer": conformer}.items():
        recipe = TranslationRecipe(**yaml.safe_load((BUNDLE / f"models/{model}.yaml").read_text()))
        with torch.device("meta"):
            network = build_network(recipe.architecture, vocabulary, 768)
        assert sum(parameter.numel() for parameter in network.parameters()) == expected


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_in_every_position_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(50_001, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_a_long_clip_is_thinned_evenly():
    rows = np.arange(30, dtype=np.float16)[:, None]
    packed = Packed.gather(rows, np.array([2, 10]), np.array([3, 20]), CPU, at_most=4)
    assert packed.values[:, 0].tolist() == [2, 3, 4, 10, 15, 20, 25]

"""Random weights never end a sentence. These wire a clock into three channels, so that each ends where its input says.

One channel counts the words written, less the number wanted, and the end token's logit rises steeply as it passes
zero. Another stays empty: a channel is read as its difference from that one, which cancels LayerNorm's mean.
All other weights stay dense and random, and choose the words. No decoder is told anything.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.workloads import FIRST_PLAIN_TOKEN
from vidgloss.artifacts.tokens import END
from vidgloss.nn.captioner import Captioner
from vidgloss.nn.layers import CrossAttention
from vidgloss.nn.packing import Packing
from vidgloss.nn.transformer import INITIAL_STD, Transformer

STEEP = 1e6
CLOCK_GAIN = 30  # makes the clock about as large as the other channels, so that int8 rounds neither away


def _silence(network: nn.Module, prefixes: tuple[str, ...], channels: list[int]) -> None:
    """Keep the sublayers under `prefixes` from writing to these channels."""
    for name, weight in network.named_parameters():
        if name.startswith(prefixes) and name.split(".")[-2] in ("output", "contract"):
            weight[channels] = 0


def _read(row: Tensor, channel: int, empty: int, gain: float) -> None:
    row.zero_()
    row[channel], row[empty] = gain, -gain


@torch.no_grad()
def end_translations(network: Transformer) -> None:
    """A source that begins with the id END + n gets a translation of about n tokens. For post-norm models."""
    empty, clock, wanted = reserved = [0, 1, 2]
    tick = INITIAL_STD * network.scale**2 / 250  # one token, as a share of a scaled embedding: a few steps of int8
    words, positions = network.embedding.weight, network.positions.table.weight
    _silence(network, ("text_encoder", "decoder"), reserved)
    for table in (words, positions, network.text_encoder.positions.table.weight):
        table[:, reserved] = 0
    words.copy_(F.normalize(words) * INITIAL_STD * network.scale)  # so that LayerNorm scales every tick alike
    words[END:FIRST_PLAIN_TOKEN, wanted] = torch.arange(FIRST_PLAIN_TOKEN - END) * tick / network.scale
    positions[:, clock] = (torch.arange(len(positions)) + 0.5) * tick

    # One head of the first layer finds the source's first token, and takes its number off the clock.
    read = network.get_submodule("decoder.0.reads.text")
    assert isinstance(read, CrossAttention)
    width = words.shape[1]
    read.query.weight[: width // read.heads] = 0
    read.query.bias[0] = 1
    _read(read.key_value.weight[0], wanted, empty, STEEP)
    _read(read.key_value.weight[width], wanted, empty, 1)
    # The encoder's LayerNorms shrink that number a little, by as much as in these samples.
    numbers = torch.arange(5, 21)
    samples = torch.randint(FIRST_PLAIN_TOKEN, len(words), (len(numbers), 17))
    samples[:, 0], samples[:, -1] = END + numbers, END
    packing = Packing([samples.shape[1]] * len(samples), samples.device)
    first = packing.pad(network.eval().text_encoder(words[samples.flatten()] * network.scale, packing))[:, 0]
    encoded_tick = ((first[:, wanted] - first[:, empty]) / numbers).mean()
    read.output.weight[clock, 0] = -tick / (INITIAL_STD * network.scale) / encoded_tick

    # From here on only the clock's sign matters, so the last layer can be strong enough to vary the words.
    for name, weight in network.decoder[-1].named_parameters():
        if weight.ndim == 2:
            weight.mul_((4 if name.endswith("query.weight") else 1) / (INITIAL_STD * network.scale))

    steep = STEEP * INITIAL_STD / CLOCK_GAIN
    # The output layer is the embedding, so without these signs each token would predict itself.
    gain = network.get_parameter(f"decoder.{len(network.decoder) - 1}.around_feed_forward.norm.weight")
    gain.copy_(5 * torch.randn(width).sign())
    gain[[empty, clock]], gain[wanted] = CLOCK_GAIN, 0
    words[END, clock], words[END, [empty, wanted]] = steep, -steep


@torch.no_grad()
def end_captions(network: Captioner) -> None:
    """An event whose sound has n in its last channel gets a caption of about n words."""
    width = network.embedding.embedding_dim
    # Of the sinusoids that mark position p, the middle one is about p / 100, and the last sine about 0.
    clock, empty, tick = width // 4 * 2, width - 2, 0.01
    network.embedding.weight[:, [clock, empty]] = 0
    _silence(network, ("decoder",), [clock, empty])
    _silence(network, tuple(f"encoder.{depth}.audio" for depth in range(len(network.encoder))), [-1])

    # Every row of sound holds n, plus the last cosine's 1, so attention finds it wherever it looks.
    read = network.blocks[0].reads["audio"]
    assert isinstance(read, CrossAttention)
    value = read.output.in_features
    read.key_value.weight[value] = 0
    read.key_value.weight[value, -1], read.key_value.bias[value] = 1, -1.5
    read.output.weight[clock, 0] = -tick
    for block in network.blocks:  # the bridge's ReLU passes the clock on once it is positive
        weight, bias = (block.bridge.get_parameter(f"1.{name}") for name in ("weight", "bias"))
        weight[empty] = bias[[clock, empty]] = 0
        _read(weight[clock], clock, empty, STEEP)
    _read(network.logits.weight[END], clock, empty, 1)
    network.logits.bias[END] = -10

"""The published translators (T5, Marian, M2M-100, NLLB, mBART) as one network on packed rows, with or without video.

Their weights are frozen where few examples could only harm them: the vocabulary, and the positions.
Shapes: N packed rows, S sentences with K beams each, H heads.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgloss.nn.decoding import DecoderState, Source
from vidgloss.nn.glance import Frames, Glance
from vidgloss.nn.layers import CrossAttention, Dropout, FeedForward, Residual, SelfAttention
from vidgloss.nn.network import Inputs, Network
from vidgloss.nn.packing import Packed, Packing, to_device
from vidgloss.search.logits import Logits
from vidgloss.settings.pretrained import PretrainedSettings, Shape, Stack

BANNED = -1e4  # added to the logit of a token that a model must not write
NEW_WEIGHT_SIZE = 0.5  # the video's weights learn as fast as published ones of this size


def _norm(shape: Shape) -> nn.Module:
    return (nn.RMSNorm if shape.plain else nn.LayerNorm)(shape.width, shape.epsilon)


def _activation(shape: Shape) -> Callable[[Tensor], Tensor]:
    named = {"relu": F.relu, "gelu": F.gelu, "gelu_new": partial(F.gelu, approximate="tanh")}
    return named.get(shape.activation, F.silu)  # type: ignore[return-value]


class Layer(nn.Module):
    def __init__(self, shape: Shape, stack: Stack, dropout: float, decodes: bool) -> None:
        super().__init__()
        width, bias = shape.width, not shape.plain

        def residual() -> Residual:
            return Residual(width, dropout, shape.pre_norm, _norm(shape))

        self.attention = SelfAttention(width, stack.heads, stack.inner_width, bias)
        self.around_attention, self.around_feed_forward = residual(), residual()
        self.feed_forward = FeedForward(width, stack.feed_forward, _activation(shape), 0, shape.gated, bias)
        if decodes:
            self.read = CrossAttention(width, stack.heads, width, stack.inner_width, bias)
            self.around_read = residual()


class Side(nn.Module):
    """The encoder's or the decoder's layers, and its sense of position."""

    def __init__(self, shape: Shape, stack: Stack, dropout: float, decodes: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(shape, stack, dropout, decodes) for _ in range(stack.layers))
        self.positions = nn.Buffer(torch.empty(shape.positions, shape.width)) if shape.positions else None
        self.by_distance = nn.Buffer(torch.empty(stack.heads, 2 * shape.reach + 1)) if shape.reach else None
        self.first_norm = _norm(shape) if shape.embedding_norm else nn.Identity()
        self.norm = _norm(shape) if shape.pre_norm else nn.Identity()
        self.dropout = Dropout(dropout)

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def enter(self, rows: Tensor, positions: Tensor | int) -> Tensor:
        return self.dropout(self.first_norm(rows if self.positions is None else rows + self.positions[positions]))

    def bias(self, distances: Tensor) -> Tensor | None:
        """(B, H, Lq, L), what attention adds for each key's position less its query's, (B, Lq, L)."""
        if self.by_distance is None:
            return None
        reach = self.by_distance.shape[1] // 2
        return self.by_distance[:, distances.clamp(-reach, reach) + reach].transpose(0, 1)

    def bias_within(self, packing: Packing) -> Tensor | None:
        places = torch.arange(packing.shape[1], device=packing.device)
        return self.bias((places - places[:, None])[None])


class PretrainedTranslator(Network):
    resumes = True

    takes_int8 = True

    def __init__(self, settings: PretrainedSettings, vocabulary: int, video_width: int | None = None) -> None:
        """The last token of the vocabulary is the mask, which is read and never written."""
        super().__init__()
        assert settings.shape
        self.shape, self.clip_dropout = (shape := settings.shape), settings.clip_dropout
        self.forced = len(shape.prompts.before_target) - 1
        self.embedding = nn.Parameter(torch.empty(vocabulary, shape.width), requires_grad=False)
        self.output = (
            None if shape.tied else nn.Parameter(torch.empty(vocabulary - 1, shape.width), requires_grad=False)
        )
        self.output_bias = None if shape.plain else nn.Buffer(torch.empty(vocabulary - 1))
        self.encoder = Side(shape, shape.encoder, settings.dropout, decodes=False)
        self.decoder = Side(shape, shape.decoder, settings.dropout, decodes=True)
        if settings.video and video_width:
            self.video_projection = Frames(settings, video_width)
            count = shape.decoder.layers + 1  # before each feed-forward layer, and before the output layer
            self.video_glances = nn.ModuleList(Glance(shape.width, settings.video_width) for _ in range(count))

    def weight_sizes(self) -> dict[nn.Parameter, float]:
        """Families' weights differ tenfold in size, so each steps in proportion to its own, and one rate suits all."""
        return {
            weight: NEW_WEIGHT_SIZE if "video" in name else max(1e-3, weight.detach().square().mean().sqrt().item())
            for name, weight in self.named_parameters()
            if weight.requires_grad and "lora" not in name
        }

    def forward(self, inputs: Inputs, previous: Packed) -> Tensor:
        sources, (*forced, last) = self._encode(inputs), self.shape.prompts.before_target
        tokens = previous.values.masked_fill(previous.packing.positions == 0, last)
        target, own = Packed(tokens, previous.packing).between(forced, [])
        readers = [target.packing, *(source.readers(target.packing.lengths) for source in sources[1:])]
        shown = None
        if self.training and self.clip_dropout and inputs.video:
            sentences = np.repeat(np.arange(len(target.packing.lengths)), target.packing.lengths)
            draws = torch.rand(len(target.packing.lengths), 1, device=tokens.device)
            shown = (draws >= self.clip_dropout)[to_device(sentences, tokens.device)]
        rows = self.decoder.enter(self._embed(target.values), target.packing.positions)
        bias = self.decoder.bias_within(target.packing)

        def attend(depth: int, layer: Layer, rows: Tensor) -> Tensor:
            return layer.around_attention(rows, layer.attention, target.packing, True, bias)

        rows = self._decode(rows, attend, sources, readers, shown)
        return self._logits(rows[own] if forced else rows).whole()

    def start(self, inputs: Inputs) -> DecoderState:
        state = DecoderState(self._encode(inputs))
        for token in self.shape.prompts.before_target[:-1]:
            self._advance(torch.full((len(state.visible), 1), token, device=state.visible.device), state)
        return state

    def step(self, tokens: Tensor, state: DecoderState) -> Logits:
        prompts = self.shape.prompts
        tokens = state.opened(tokens, self.forced, prompts.before_target[-1])
        logits = self._logits(self._advance(tokens, state).unflatten(0, tokens.shape))
        if prompts.banned and logits.bias is not None:
            return logits._replace(bias=logits.bias.index_fill(0, tokens.new_tensor(prompts.banned), BANNED))
        return logits

    def _advance(self, tokens: Tensor, state: DecoderState) -> Tensor:
        state.advance()
        rows = self.decoder.enter(self._embed(tokens.flatten()), state.position)
        mask = state.visible
        if (bias := self.decoder.bias(state.distances())) is not None:
            mask = bias.where(state.visible[:, None], -torch.inf)

        def attend(depth: int, layer: Layer, rows: Tensor) -> Tensor:
            return layer.around_attention(rows, layer.attention.step, state.caches[depth], mask)

        return self._decode(rows, attend, state.sources, state.readers, None)

    def _decode(
        self,
        rows: Tensor,
        attend: Callable[[int, Layer, Tensor], Tensor],
        sources: list[Source],
        readers: list[Packing],
        shown: Tensor | None,
    ) -> Tensor:
        def glance(depth: int, rows: Tensor) -> Tensor:
            if len(sources) == 1:
                return rows
            return self.video_glances[depth](rows, readers[1], sources[1].memories[depth], shown)

        def feed_forward(rows: Tensor, depth: int, layer: Layer) -> Tensor:
            return layer.feed_forward(glance(depth, rows))

        for depth, layer in enumerate(self.decoder.each_layer()):
            rows = layer.around_read(attend(depth, layer, rows), layer.read, readers[0], sources[0].memories[depth])
            rows = layer.around_feed_forward(rows, feed_forward, depth, layer)
        return glance(-1, self.decoder.norm(rows))

    def _encode(self, inputs: Inputs) -> list[Source]:
        text, _ = inputs.text.between(self.shape.prompts.before_source, self.shape.prompts.after_source)
        rows = self.encoder.enter(self._embed(text.values), text.packing.positions)
        bias = self.encoder.bias_within(text.packing)
        for layer in self.encoder.each_layer():
            rows = layer.around_attention(rows, layer.attention, text.packing, False, bias)
            rows = layer.around_feed_forward(rows, layer.feed_forward)
        rows = self.encoder.norm(rows)
        sources = [Source([layer.read.memorize(rows, text.packing) for layer in self.decoder.each_layer()])]
        if video := inputs.video:
            frames = self.video_projection(video)
            memories = [each.read.memorize(frames, video.packing) for each in self.video_glances]  # type: ignore[union-attr, operator]
            sources.append(Source(memories, inputs.clip_of))
        return sources

    def _embed(self, tokens: Tensor) -> Tensor:
        return F.embedding(tokens, self.embedding) * self.shape.embedding_scale

    def _logits(self, rows: Tensor) -> Logits:
        weight = self.embedding[:-1] if self.output is None else self.output
        return Logits(rows * self.shape.output_scale, weight, self.output_bias)

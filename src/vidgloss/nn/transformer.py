"""The translation paper's Transformers: text only, or with a Transformer or Conformer video encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgloss.nn.decoding import DecoderState, Source
from vidgloss.nn.layers import CrossAttention, Dropout, FeedForward, Memory, Residual, SelfAttention
from vidgloss.nn.network import Inputs, Network
from vidgloss.nn.packing import Packed, Packing, mean_of_real
from vidgloss.search.logits import Logits
from vidgloss.settings.architectures import TransformerSettings

INITIAL_STD = 0.02


def residual(settings: TransformerSettings) -> Residual:
    return Residual(settings.width, settings.dropout, settings.pre_norm)


def final_norm(settings: TransformerSettings) -> nn.Module:
    return nn.LayerNorm(settings.width) if settings.pre_norm else nn.Identity()


class Positions(nn.Module):
    """Adds learned positions, then LayerNorm and dropout."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.table = nn.Embedding(settings.max_positions, settings.width)
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, rows: Tensor, positions: Tensor | int) -> Tensor:
        added = self.table.weight[positions] if isinstance(positions, int) else self.table(positions)
        return self.dropout(self.norm(rows + added))


class BatchNorm(nn.BatchNorm1d):
    """Over packed rows, without the spare ones of a fixed batch."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def forward(self, rows: Tensor, spare: Tensor | None = None) -> Tensor:
        if spare is None or not self.training:
            from_batch = self.training and len(rows) > 1  # one frame has no variance
            return F.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias, from_batch)
        mean = mean_of_real(rows.float(), spare)
        centred, count = rows - mean, (~spare).sum()
        variance = mean_of_real(centred.square(), spare)
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_var.lerp_(variance.detach() * count / (count - 1).clamp_min(1), self.momentum)
        return torch.addcmul(self.bias, centred, self.weight * (variance + self.eps).rsqrt())


class Convolution(nn.Module):
    """The Conformer's block. Padding enters the convolution as zeros, and BatchNorm not at all."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.expand = nn.Linear(width, 2 * width, bias=False)
        self.depthwise = nn.Conv2d(width, width, (1, kernel), padding=(0, kernel // 2), groups=width, bias=False)
        self.norm = BatchNorm(width)
        self.output = nn.Linear(width, width, bias=False)

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        grid = packing.pad(F.glu(self.expand(rows)))  # (B, L, width)
        # Seen as (B, width, 1, L) the grid is channels-last, the layout of the fast depthwise kernels.
        rows = packing.unpad(self.depthwise(grid[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0])
        return self.output(F.silu(self.norm(rows, packing.spare_rows)))


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings, convolves: bool) -> None:
        super().__init__()
        self.attention, self.around_attention = SelfAttention(settings.width, settings.heads), residual(settings)
        self.convolution = Convolution(settings.width, settings.kernel) if convolves else None
        self.around_convolution = Residual(settings.width, settings.dropout, pre_norm=True) if convolves else None
        self.feed_forward = FeedForward(settings.width, settings.feed_forward, F.silu)
        self.around_feed_forward = residual(settings)

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        rows = self.around_attention(rows, self.attention, packing)
        if self.around_convolution:
            rows = self.around_convolution(rows, self.convolution, packing)
        return self.around_feed_forward(rows, self.feed_forward)


class Encoder(nn.Module):
    def __init__(self, settings: TransformerSettings, layers: int, convolves: bool = False) -> None:
        super().__init__()
        self.positions = Positions(settings)
        self.layers = nn.ModuleList(EncoderLayer(settings, convolves) for _ in range(layers))
        self.norm = final_norm(settings)

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        rows = self.positions(rows, packing.positions)
        for layer in self.layers:
            rows = layer(rows, packing)
        return self.norm(rows)


class DecoderLayer(nn.Module):
    """Attends to itself, to the text and to the video, in turn."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        names = ["text", "video"] if settings.video_encoder else ["text"]
        self.attention, self.around_attention = SelfAttention(settings.width, settings.heads), residual(settings)
        self.reads = nn.ModuleDict({name: CrossAttention(settings.width, settings.heads) for name in names})
        self.around_reads = nn.ModuleDict({name: residual(settings) for name in names})
        self.feed_forward = FeedForward(settings.width, settings.feed_forward, F.silu)
        self.around_feed_forward = residual(settings)

    def read_sources(self, rows: Tensor, readers: list[Packing], memories: list[Memory]) -> Tensor:
        """All that follows self-attention. With no clip, the video attention and its norm are skipped."""
        for name, packing, memory in zip(self.reads, readers, memories, strict=False):
            rows = self.around_reads[name](rows, self.reads[name], packing, memory)
        return self.around_feed_forward(rows, self.feed_forward)


class Transformer(Network):
    resumes = True

    takes_int8 = True

    def __init__(self, settings: TransformerSettings, vocabulary: int, video_width: int | None = None) -> None:
        super().__init__()
        if not video_width:
            settings = settings.model_copy(update={"video_encoder": None})
        self.scale = settings.width**0.5
        self.embedding = nn.Embedding(vocabulary, settings.width)  # of source and target, and the output layer
        self.text_encoder = Encoder(settings, settings.text_layers)
        self.positions = Positions(settings)
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.norm = final_norm(settings)
        if settings.video_encoder and video_width:
            self.video_projection = nn.Linear(video_width, settings.width)
            self.video_encoder = Encoder(settings, settings.video_layers, settings.video_encoder == "conformer")
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=INITIAL_STD)
            if isinstance(module, nn.Linear) and module.bias is not None:
                nn.init.zeros_(module.bias)

    def forward(self, inputs: Inputs, previous: Packed) -> Tensor:
        sources = self._encode(inputs)
        readers = [packing for packing in (previous.packing, inputs.read_by(previous).clip_readers) if packing]
        rows = self.positions(self.embedding(previous.values) * self.scale, previous.packing.positions)
        for depth, layer in enumerate(self._layers):
            rows = layer.around_attention(rows, layer.attention, previous.packing, True)
            rows = layer.read_sources(rows, readers, [source.memories[depth] for source in sources])
        return F.linear(self.norm(rows), self.embedding.weight)

    def start(self, inputs: Inputs) -> DecoderState:
        return DecoderState(self._encode(inputs))

    def step(self, tokens: Tensor, state: DecoderState) -> Logits:
        state.advance()
        rows = self.positions(self.embedding(tokens.flatten()) * self.scale, state.position)
        for depth, layer in enumerate(self._layers):
            rows = layer.around_attention(rows, layer.attention.step, state.caches[depth], state.visible)
            rows = layer.read_sources(rows, state.readers, [source.memories[depth] for source in state.sources])
        return Logits(self.norm(rows).unflatten(0, tokens.shape), self.embedding.weight)

    @property
    def _layers(self) -> list[DecoderLayer]:
        return [layer for layer in self.decoder if isinstance(layer, DecoderLayer)]

    def _encode(self, inputs: Inputs) -> list[Source]:
        text, video = inputs.text, inputs.video
        rows = self.text_encoder(self.embedding(text.values) * self.scale, text.packing)
        sources = [Source(self._memorize("text", rows, text.packing))]
        if video:
            rows = self.video_encoder(self.video_projection(video.values), video.packing)
            sources.append(Source(self._memorize("video", rows, video.packing), inputs.clip_of))
        return sources

    def _memorize(self, name: str, rows: Tensor, packing: Packing) -> list[Memory]:
        return [layer.reads[name].memorize(rows, packing) for layer in self._layers]  # type: ignore[operator]

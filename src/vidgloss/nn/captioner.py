"""The captioning paper's Transformer: bi-modal (Iashin and Rahtu 2020), or for video alone.

A stream is "audio" or "video". Everything is packed, so no linear layer works on padding.
"""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgloss.nn.decoding import DecoderState, Source
from vidgloss.nn.detector import EndDetector
from vidgloss.nn.layers import CrossAttention, Dropout, FeedForward, Memory, Residual, SelfAttention
from vidgloss.nn.packing import Packed, Packing
from vidgloss.search.logits import Logits
from vidgloss.settings.captioning import CaptionerSettings, DetectorSettings

Streams = Mapping[str, Packed]


def with_positions(rows: Tensor, positions: Tensor) -> Tensor:
    """Add the sinusoids of Vaswani et al. (2017), which exist for an event of any length."""
    channels = torch.arange(rows.shape[1], device=rows.device)
    angles = positions[:, None] * 10_000 ** (-(channels - channels % 2) / len(channels))
    return rows + torch.sin(angles + channels % 2 * (torch.pi / 2))


class Sublayers(nn.Module):
    """What one stream has in an encoder block, and the caption in a decoder block."""

    def __init__(self, settings: CaptionerSettings, width: int, sources: Mapping[str, int]) -> None:
        super().__init__()
        heads, inner = settings.heads, settings.attention_width
        self.attention = SelfAttention(width, heads, inner)
        self.reads = nn.ModuleDict({name: CrossAttention(width, heads, size, inner) for name, size in sources.items()})
        self.feed_forward = FeedForward(width, settings.expansion * width, F.relu, settings.dropout)
        self.around = nn.ModuleDict(
            {name: Residual(width, settings.dropout, pre_norm=True) for name in ("attention", *sources, "feed_forward")}
        )

    def memorize(self, name: str, source: Packed) -> Memory:
        return self.reads[name].memorize(source.values, source.packing)  # type: ignore[operator]


class EncoderBlock(nn.Module):
    def __init__(self, settings: CaptionerSettings, widths: Mapping[str, int]) -> None:
        super().__init__()
        others = {name: {other: size for other, size in widths.items() if other != name} for name in widths}
        self.streams = {name: Sublayers(settings, widths[name], others[name]) for name in widths}
        for name, sublayers in self.streams.items():
            self.add_module(name, sublayers)

    def forward(self, streams: Streams) -> Streams:
        attended = {}
        for name, own in self.streams.items():
            rows, packing = streams[name].values, streams[name].packing
            attended[name] = Packed(own.around["attention"](rows, own.attention, packing), packing)
        encoded = {}
        for name, own in self.streams.items():
            rows, packing = attended[name].values, attended[name].packing
            for other, read in own.reads.items():  # as the other stream stood after its self-attention
                rows = own.around[other](rows, read, packing, own.memorize(other, attended[other]))
            encoded[name] = Packed(own.around["feed_forward"](rows, own.feed_forward), packing)
        return encoded


class DecoderBlock(Sublayers):
    """Attends to itself, and then to the streams in parallel. A bridge joins two streams."""

    def __init__(self, settings: CaptionerSettings, widths: Mapping[str, int]) -> None:
        width, joined = settings.caption_width, settings.caption_width * len(widths)
        super().__init__(settings, width, widths)
        self.bridge = nn.Sequential()
        if len(widths) > 1:
            self.bridge.extend([nn.LayerNorm(joined), nn.Linear(joined, width), Dropout(settings.dropout), nn.ReLU()])

    def read_sources(self, rows: Tensor, readers: list[Packing], memories: list[Memory]) -> Tensor:
        """All that follows self-attention."""
        read = [
            self.around[name](rows, attention, packing, memory)
            for (name, attention), packing, memory in zip(self.reads.items(), readers, memories, strict=True)
        ]
        return self.around["feed_forward"](self.bridge(torch.cat(read, dim=1)), self.feed_forward)


class Captioner(nn.Module):
    def __init__(
        self,
        settings: CaptionerSettings,
        feature_widths: Mapping[str, int],
        vocabulary: int,
        detector: DetectorSettings | None = None,
    ) -> None:
        super().__init__()
        chosen = {"audio": settings.audio_width, "video": settings.video_width}
        widths = {name: chosen[name] or feature_widths[name] for name in sorted(feature_widths)}
        self.projections = nn.ModuleDict(
            {name: nn.Linear(feature_widths[name], widths[name]) if chosen[name] else nn.Identity() for name in widths}
        )
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.Sequential(*(EncoderBlock(settings, widths) for _ in range(settings.encoder_blocks)))
        self.embedding = nn.Embedding(vocabulary, settings.caption_width)
        self.blocks = [DecoderBlock(settings, widths) for _ in range(settings.decoder_blocks)]
        self.decoder = nn.ModuleList(self.blocks)
        self.logits = nn.Linear(settings.caption_width, vocabulary)
        self.detector = EndDetector(detector, widths) if detector else None
        for parameter in self.parameters():
            if parameter.ndim > 1:
                nn.init.xavier_uniform_(parameter)
        if settings.embedding_std:
            nn.init.normal_(self.embedding.weight, std=settings.embedding_std)

    def freeze_embeddings(self, vectors: Tensor) -> None:
        self.embedding.weight.requires_grad_(False).copy_(vectors)

    def encode(self, features: Streams) -> Streams:
        """Attention is bidirectional, so encode each prefix by itself: a slice of a longer one has seen ahead."""
        streams = {}
        for name, project in self.projections.items():
            packing = features[name].packing
            streams[name] = Packed(
                self.dropout(with_positions(project(features[name].values), packing.positions)), packing
            )
        return self.encoder(streams)

    def remember(self, encoded: Streams) -> list[Source]:
        """The keys and values that the decoder reads, computed once for all words."""
        return [Source([block.memorize(name, encoded[name]) for block in self.blocks]) for name in self.projections]

    def forward(self, sources: list[Source], previous: Packed) -> Tensor:
        """Teacher forcing: the logits (N, vocabulary) of the token that follows each of `previous`."""
        rows = self._embed(previous.values, previous.packing.positions)
        readers = [previous.packing] * len(sources)
        for depth, block in enumerate(self.blocks):
            rows = block.around["attention"](rows, block.attention, previous.packing, True)
            rows = block.read_sources(rows, readers, [source.memories[depth] for source in sources])
        return self.logits(rows)

    def step(self, tokens: Tensor, state: DecoderState) -> Logits:
        """From each beam's last token (S, K) to the next one's logits."""
        state.advance()
        rows = self._embed(tokens.flatten(), tokens.new_full((1,), int(state.position)))
        for depth, block in enumerate(self.blocks):
            rows = block.around["attention"](rows, block.attention.step, state.caches[depth], state.visible)
            rows = block.read_sources(rows, state.readers, [source.memories[depth] for source in state.sources])
        return Logits(rows.unflatten(0, tokens.shape), self.logits.weight, self.logits.bias)

    def _embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(with_positions(self.embedding(tokens) * self.embedding.embedding_dim**0.5, positions))

"""The sizes of the built-in translators."""

from typing import Any, Literal, Self

from pydantic import PositiveInt, model_validator

from vidgloss.settings.recipes import MAX_POSITIONS, ArchitectureSettings, Rate


class TransformerSettings(ArchitectureSettings):
    width: PositiveInt
    heads: PositiveInt
    feed_forward: PositiveInt
    text_layers: PositiveInt
    decoder_layers: PositiveInt
    dropout: Rate
    pre_norm: bool = False
    max_positions: PositiveInt = MAX_POSITIONS
    video_encoder: Literal["transformer", "conformer"] | None = None
    video_layers: PositiveInt = 6
    kernel: PositiveInt = 31

    @property
    def uses_video(self) -> bool:
        return self.video_encoder is not None

    def described(self) -> dict[str, Any]:
        ignored = {None: {"video_layers", "kernel"}, "transformer": {"kernel"}}.get(self.video_encoder)
        return {**self.model_dump(exclude=ignored), "activation": "swish"}

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.kernel % 2 == 0:
            raise ValueError(f"kernel ({self.kernel}) must be odd")
        return self


class LstmSettings(ArchitectureSettings):
    embedding: PositiveInt
    encoder_width: PositiveInt  # of each direction; the decoder is four times as wide
    layers: PositiveInt
    dropout: Rate
    max_positions: PositiveInt = MAX_POSITIONS

    @property
    def uses_video(self) -> bool:
        return True

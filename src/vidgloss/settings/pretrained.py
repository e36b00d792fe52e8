"""The settings of a translator that starts from published weights."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from vidgloss.settings.base import Settings
from vidgloss.settings.recipes import ArchitectureSettings, Rate, unless_set


class Stack(Settings):
    layers: PositiveInt
    heads: PositiveInt
    inner_width: PositiveInt  # of attention
    feed_forward: PositiveInt


class Prompts(Settings):
    """Token ids that tell a model which languages to read and write."""

    before_source: list[int] = []
    after_source: list[int] = []  # after its end token
    before_target: list[int]  # the decoder's first input, and then any tokens that it is made to write
    banned: list[int] = []


class Shape(Settings):
    """What the published files say of their network."""

    revision: str
    width: PositiveInt
    encoder: Stack
    decoder: Stack
    activation: Literal["relu", "gelu", "gelu_new", "silu", "swish"]
    epsilon: float = 1e-5
    gated: bool = False
    pre_norm: bool = True
    plain: bool = False  # no biases, and norms that only scale, as in T5
    embedding_norm: bool = False
    embedding_scale: float = 1
    output_scale: float = 1
    tied: bool = True  # the output layer is the embedding
    positions: NonNegativeInt = 0  # rows of its table of positions...
    reach: NonNegativeInt = 0  # ...or else the greatest distance that its attention tells apart
    prompts: Prompts


class PretrainedSettings(ArchitectureSettings):
    weights: str = Field(min_length=1)  # hf:OWNER/NAME[@REVISION], or a folder
    lora: PositiveInt | None = None  # the rank of the adapters that are trained. None trains the layers themselves
    dropout: Rate
    video: bool = False
    video_width: PositiveInt = Field(256, multiple_of=4)
    video_dropout: Rate = 0  # of the features
    clip_dropout: Rate = 0  # the share of sentences that train without their clip, which guidance relies on
    max_positions: PositiveInt = 480
    shape: Shape | None = unless_set(None)  # filled in from the weights

    @property
    def uses_video(self) -> bool:
        return self.video

    @property
    def published(self) -> str:
        return self.weights

    def described(self) -> dict[str, Any]:
        unused = set() if self.video else {"video_width", "video_dropout", "clip_dropout"}
        revision = self.shape.revision[:10] if self.shape else None
        return {**self.model_dump(exclude={"shape", *unused}), "revision": revision}

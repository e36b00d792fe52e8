"""A recipe: one model's architecture and training settings, as kept in `models/`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgloss.settings.base import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]


def unless_set(default: Any) -> Any:
    """A default that is left out of a recipe's JSON, so that a recipe which does not use it keeps its runs."""
    return Field(default, exclude_if=lambda value: value == default)


class TrainingSettings(Settings):
    name: Literal["paper", "fast"] = unless_set("paper")  # of the recipe that these settings start from
    optimizer: Literal["adam", "muon"]
    learning_rate: PositiveFloat
    finetuning_learning_rate: PositiveFloat  # used instead when the run starts from a parent's weights
    batch_size: PositiveInt
    max_epochs: PositiveInt
    patience: PositiveInt
    weight_decay: NonNegativeFloat = 0
    label_smoothing: Rate = 0
    warmup_steps: NonNegativeInt = 0
    decay: bool = False  # linearly, to zero at max_epochs
    group_by_clip: bool = False  # keep a clip's sentences in one batch, so that it is encoded once an epoch
    averaging: Rate = unless_set(0)  # validate and keep an average of the weights over about this share of the steps
    epoch_size: PositiveInt | None = unless_set(None)  # each epoch takes at most this many random examples
    validate_every: PositiveInt = 1  # epochs
    validation_size: PositiveInt = 10_000  # a larger validation split is sampled down to this
    validation_beam: PositiveInt | None = unless_set(None)  # by default 5 for a translator, and 1 for a captioner


class TransformerSettings(Settings):
    kind: Literal["transformer"]
    width: PositiveInt
    heads: PositiveInt
    feed_forward: PositiveInt
    text_layers: PositiveInt
    decoder_layers: PositiveInt
    dropout: Rate
    pre_norm: bool = False
    max_positions: PositiveInt = 1024
    video_encoder: Literal["transformer", "conformer"] | None = None
    video_layers: PositiveInt = 6
    kernel: PositiveInt = 31

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.kernel % 2 == 0:
            raise ValueError(f"kernel ({self.kernel}) must be odd")
        return self


class LstmSettings(Settings):
    kind: Literal["lstm"]
    embedding: PositiveInt
    encoder_width: PositiveInt  # of each direction; the decoder is four times as wide
    layers: PositiveInt
    dropout: Rate
    max_positions: PositiveInt = 1024


class SearchSettings(Settings):
    beam: PositiveInt
    max_tokens: PositiveInt


class TranslationRecipe(Settings):
    architecture: TransformerSettings | LstmSettings = Field(discriminator="kind")
    training: TrainingSettings
    search: SearchSettings

    @property
    def uses_video(self) -> bool:
        return self.architecture.kind == "lstm" or self.architecture.video_encoder is not None

    @property
    def tokenizer(self) -> str:
        """The LSTM baseline reads whole words; the Transformers read pieces."""
        return "words" if self.architecture.kind == "lstm" else "pieces"

"""A recipe: one model's architecture and training settings, as kept in `models/`."""

import pkgutil
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from vidgloss.catalog.architectures import ARCHITECTURES, Architecture
from vidgloss.settings.base import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["auto", "float32", "bfloat16", "int8"]
MAX_POSITIONS = 1024


def unless_set(default: Any) -> Any:
    """A default that is left out of a recipe's JSON, so that a recipe which does not use it keeps its runs."""
    return Field(default, exclude_if=lambda value: value == default)


class TrainingSettings(Settings):
    name: Literal["paper", "fast"] = unless_set("paper")  # of the recipe that these settings start from
    optimizer: Literal["adam", "muon"]
    learning_rate: PositiveFloat
    finetuning_learning_rate: PositiveFloat  # used instead when the run starts from a parent's weights
    batch_size: PositiveInt
    max_epochs: NonNegativeInt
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
    source_masking: Rate = unless_set(0)  # the share of training sources that lose their end to masks, anew each time
    prefixes: Rate = unless_set(0)  # the share of training sources that stop after a random word, anew each time
    precision: Literal["auto", "float32", "bfloat16"] = unless_set("auto")


class ArchitectureSettings(Settings):
    """Each architecture adds its own sizes, and `max_positions` if it reads more or fewer tokens than the default."""

    kind: str

    @property
    def uses_video(self) -> bool:
        return False

    @property
    def published(self) -> str | None:
        """The model whose weights and tokenizer it starts from."""
        return None

    def described(self) -> dict[str, Any]:
        """What tables say of it."""
        return self.model_dump()


def architecture_of(values: Any) -> Any:
    """The settings of the architecture that `values` name as their `kind`."""
    if not isinstance(values, Mapping) or "kind" not in values:
        return values
    return pkgutil.resolve_name(ARCHITECTURES[str(values["kind"])].settings).model_validate(values)


class SearchSettings(Settings):
    beam: PositiveInt
    max_tokens: PositiveInt
    guidance: NonNegativeFloat = unless_set(1)  # multiplies what the clip changes in the logits
    precision: Precision = unless_set("auto")


class TranslationRecipe(Settings):
    architecture: Annotated[SerializeAsAny[ArchitectureSettings], BeforeValidator(architecture_of)]
    training: TrainingSettings
    search: SearchSettings

    @property
    def entry(self) -> Architecture:
        return ARCHITECTURES[self.architecture.kind]

    @property
    def uses_video(self) -> bool:
        return self.architecture.uses_video

    @property
    def tokenizer(self) -> str:
        return self.entry.tokenizer

    @property
    def max_positions(self) -> int:
        """The most tokens in a sentence, and frames in a clip."""
        return getattr(self.architecture, "max_positions", MAX_POSITIONS)

"""The pretraining corpora, and the models that translate and filter MAD."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from vidgloss.settings.base import Settings

Share = Annotated[float, Field(gt=0, lt=1)]


class MachineTranslationSettings(Settings):
    file: Path | None
    engine: str
    url: str | None
    requests_per_second: PositiveFloat
    timeout_seconds: PositiveFloat
    retries: NonNegativeInt


class QualityFilterSettings(Settings):
    threshold: float
    keep_fraction: Annotated[float, Field(gt=0, le=1)] | None


class MadSettings(Settings):
    enabled: bool
    annotations: Path | None
    features: Path | None
    encoder: str
    validation_size: PositiveInt
    translation: MachineTranslationSettings
    filter: QualityFilterSettings


class OpenSubtitlesSettings(Settings):
    enabled: bool
    validation_share: Share


class MsrVttSettings(Settings):
    enabled: bool


class CometSettings(Settings):
    enabled: bool
    model: str
    filter_model: str
    python: Path | None
    batch_size: PositiveInt

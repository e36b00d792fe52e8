"""Settings that change tables and never a model."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from vidgloss.runs import Mask, languages_of
from vidgloss.settings.base import Settings
from vidgloss.settings.corpora import Share

MaskName = Annotated[str, AfterValidator(lambda name: str(Mask.parse(name)))]
Pair = Annotated[str, AfterValidator(lambda pair: "-".join(languages_of(pair)))]


class StatisticsSettings(Settings):
    resamples: Annotated[int, Field(ge=100, le=20_000)]
    confidence: Share


class RankingSettings(Settings):
    pair: Pair
    models: list[str]
    masks: list[MaskName]
    segments_per_model: PositiveInt
    raters: Annotated[int, Field(ge=1, le=100)]

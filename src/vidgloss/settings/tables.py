"""Settings that change tables and never a model."""

from pydantic import PositiveInt

from vidgloss.settings.base import Settings
from vidgloss.settings.corpora import Share


class StatisticsSettings(Settings):
    resamples: PositiveInt
    confidence: Share


class RankingSettings(Settings):
    pair: str
    models: list[str]
    masks: list[str]
    segments_per_model: PositiveInt
    raters: PositiveInt

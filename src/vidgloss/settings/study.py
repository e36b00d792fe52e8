"""A study's settings. Their defaults and meanings are in `workflow/config/paper.yaml`."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from vidgloss.settings.base import Settings
from vidgloss.settings.captioning import CaptioningSettings
from vidgloss.settings.corpora import CometSettings, MadSettings, MsrVttSettings, OpenSubtitlesSettings
from vidgloss.settings.tables import MaskName, Pair, RankingSettings, StatisticsSettings
from vidgloss.settings.video import VideoSettings


class VatexSettings(Settings):
    splits: Literal["official", "validation-only"]
    held_out_share: Annotated[float, Field(gt=0, lt=0.5)]
    video: VideoSettings


class TokenizerSettings(Settings):
    pieces: Annotated[int, Field(ge=300)]
    sample: PositiveInt
    min_word_count: PositiveInt


class TranslationSettings(Settings):
    pair: Pair
    models: list[Literal["lstm", "text", "transformer", "conformer"]]
    masks: list[MaskName]
    skip: list[str]
    recipes: dict[str, dict[str, Any]]


class Study(Settings):
    study: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
    generated: bool
    seed: NonNegativeInt
    seeds: PositiveInt
    threads: PositiveInt
    tables: list[str] | None
    vatex: VatexSettings
    mad: MadSettings
    opensubtitles: OpenSubtitlesSettings
    msrvtt: MsrVttSettings
    comet: CometSettings
    tokenizer: TokenizerSettings
    translation: TranslationSettings
    statistics: StatisticsSettings
    ranking: RankingSettings
    captioning: CaptioningSettings

    @property
    def folder(self) -> str:
        return f"results/{self.study}"

    @property
    def inputs(self) -> str:
        """Where the data sets' published files lie."""
        return f"{self.folder}/inputs" if self.generated else "resources"

    @property
    def training_corpora(self) -> list[str]:
        return ["vatex", *(["mad"] * self.mad.enabled), *(["opensubtitles"] * self.opensubtitles.enabled)]

"""Where a corpus's video comes from, and how it becomes features."""

from pathlib import Path
from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgloss.settings.base import Settings


class DownloadSettings(Settings):
    url: str
    pause_seconds: NonNegativeFloat
    retries: NonNegativeInt
    cookies: Path | None


class VideoSettings(Settings):
    source: Literal["youtube", "videos", "features", "none"]
    path: Path | None
    encoder: str
    shards: PositiveInt
    stall_seconds: PositiveFloat
    download: DownloadSettings

    @model_validator(mode="after")
    def _needs_path(self) -> Self:
        if self.source in ("videos", "features") and self.path is None:
            raise ValueError(f"source '{self.source}' needs a path")
        return self

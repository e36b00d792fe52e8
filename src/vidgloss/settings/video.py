"""Where a corpus's video comes from, and how it becomes features."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from vidgloss.catalog.encoders import ENCODERS
from vidgloss.settings.base import Address, Settings

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class DownloadSettings(Settings):
    url: Address
    pause_seconds: NonNegativeFloat
    retries: NonNegativeInt
    cookies: UserPath | None
    skip_failed: bool

    @field_validator("url")
    @classmethod
    def _names_the_video(cls, url: str) -> str:
        if "{id}" not in url or not url.startswith(("http://", "https://")):
            raise ValueError("write an http or https address with {id} where the video's id goes")
        return url


class VideoSettings(Settings):
    source: Literal["youtube", "videos", "features", "none"]
    path: UserPath | None
    encoder: str
    shards: PositiveInt
    stall_seconds: PositiveFloat
    download: DownloadSettings

    @model_validator(mode="after")
    def _suits_the_source(self) -> Self:
        if self.source in ("videos", "features") and self.path is None:
            raise ValueError(f"source '{self.source}' needs a path")
        if self.source == "youtube" and self.path is not None:
            raise ValueError("a path is given, but source is 'youtube'. Set source to 'videos' or 'features'")
        ENCODERS.check(self.encoder)
        return self

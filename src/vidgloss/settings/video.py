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

from vidgloss.catalog.base import unknown_name
from vidgloss.settings.base import Address, Settings

CLIP_ENCODERS = ("clip-l14", "clip-b32")
PRETRAINED_ENCODERS = (*CLIP_ENCODERS, "i3d", "vggish")
ENCODERS = (*PRETRAINED_ENCODERS, "logmel")  # those that extract features here
IMPORTED_ENCODERS = (*CLIP_ENCODERS, "i3d")  # those whose features a user can bring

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
        if self.encoder not in (*ENCODERS, *IMPORTED_ENCODERS):
            raise ValueError(unknown_name("encoder", self.encoder, sorted({*ENCODERS, *IMPORTED_ENCODERS})))
        usable = IMPORTED_ENCODERS if self.source == "features" else ENCODERS
        if self.source != "none" and self.encoder not in usable:
            raise ValueError(f"source '{self.source}' takes one of {', '.join(usable)}, not '{self.encoder}'")
        return self

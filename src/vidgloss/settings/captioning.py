"""The captioning study's settings, and the recipe in `models/captioner.yaml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from vidgloss.catalog.encoders import ENCODERS
from vidgloss.catalog.policies import INTERVAL, speaking_policy
from vidgloss.settings.base import Settings
from vidgloss.settings.given_features import NAMINGS
from vidgloss.settings.recipes import Rate, SearchSettings, TrainingSettings, unless_set
from vidgloss.settings.video import DownloadSettings, UserPath, VideoSettings

Fraction = Annotated[float, Field(gt=0, le=1)]
BMT_ENCODERS = dict(zip(("video", "audio"), NAMINGS["captions"].published, strict=True))


class CaptionerSettings(Settings):
    audio_width: PositiveInt | None
    video_width: PositiveInt | None
    caption_width: PositiveInt
    attention_width: PositiveInt
    heads: PositiveInt
    expansion: PositiveInt
    encoder_blocks: PositiveInt
    decoder_blocks: PositiveInt
    dropout: Rate
    embedding_std: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.attention_width % self.heads:
            raise ValueError(f"attention_width ({self.attention_width}) must be a multiple of heads ({self.heads})")
        return self


class DetectorSettings(Settings):
    width: PositiveInt
    kernel: PositiveInt
    labels: Literal["accuracy", "gain"] = unless_set("accuracy")
    word_losses: Literal["mean", "sum"] = unless_set("mean")  # which sets their weight against the detector's loss


class CaptionRecipe(Settings):
    architecture: CaptionerSettings
    detector: DetectorSettings | None  # a teacher has none
    training: TrainingSettings
    search: SearchSettings


class StreamSettings(Settings):
    source: Literal["published", "features", "videos", "youtube", "none"]
    path: UserPath | None
    encoder: str
    seconds_per_row: PositiveFloat | None

    @property
    def is_extracted(self) -> bool:
        return self.source in ("videos", "youtube")


class PretrainedSettings(Settings):
    """A published image-text model, which stands in the table untrained."""

    model: str  # hf:OWNER/NAME, or a folder
    prompt: str | None = None
    interval: PositiveFloat = INTERVAL


class CaptioningSettings(Settings):
    enabled: bool
    corpus: str | None
    video: StreamSettings
    audio: StreamSettings
    shards: PositiveInt
    stall_seconds: PositiveFloat
    download: DownloadSettings
    embeddings: Literal["glove", "learned"]
    similarity: Fraction
    sweep: list[Fraction]
    ablation: bool
    start_from_teacher: bool
    policies: list[Annotated[str, AfterValidator(speaking_policy)]]
    pretrained: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")], PretrainedSettings] = unless_set({})
    latencies: Annotated[list[Fraction], Field(min_length=1)]
    curve: list[Fraction]
    recipe: dict[str, Any]
    student_training: dict[str, Any]

    @property
    def streams(self) -> dict[str, StreamSettings]:
        return {"video": self.video} | ({} if self.audio.source == "none" else {"audio": self.audio})

    @property
    def own_corpus(self) -> str | None:
        """The name of the user's timed captions, if they stand in for ActivityNet."""
        return None if self.corpus == "activitynet" else self.corpus

    def video_sets(self) -> dict[str, VideoSettings]:
        """The streams that are extracted from videos, as the rules for video features take them."""
        shared = self.model_dump(include={"shards", "stall_seconds", "download"})
        return {
            f"{self.corpus}-{name}": VideoSettings(**shared, **stream.model_dump(exclude={"seconds_per_row"}))
            for name, stream in self.streams.items()
            if stream.is_extracted
        }

    @model_validator(mode="after")
    def _check_streams(self) -> Self:
        if self.video.source == "none":
            raise ValueError("video.source cannot be 'none'. To leave captioning out, set enabled to false")
        if self.pretrained and not self.video.is_extracted:
            raise ValueError("the models under `pretrained` look at frames. Set video.source to 'videos' or 'youtube'")
        for name, stream in self.streams.items():
            as_published = (BMT_ENCODERS[name], None, None)
            if stream.source == "published" and (stream.encoder, stream.path, stream.seconds_per_row) != as_published:
                raise ValueError(
                    f"{name}.source 'published' means BMT's {BMT_ENCODERS[name]} features as they are. "
                    f"For another encoder, path or rate, set {name}.source to 'features' or 'videos'"
                )
            if stream.source in ("published", "youtube") and self.own_corpus:
                raise ValueError(
                    f"{name}.source '{stream.source}' is for ActivityNet. "
                    f"For {self.corpus}, set {name}.source to 'videos' or 'features', with {name}.path"
                )
            if stream.source == "youtube" and stream.path:
                raise ValueError(f"{name}.path is given, but source is 'youtube'. Set it to 'videos' or 'features'")
            if stream.source in ("videos", "features") and stream.path is None:
                raise ValueError(f"{name}.source '{stream.source}' needs {name}.path")
            if stream.is_extracted and stream.seconds_per_row:
                raise ValueError(f"{name}.seconds_per_row describes given features. For videos, leave it out")
            if stream.source == "features" and not (ENCODERS.described(stream.encoder) or stream.seconds_per_row):
                raise ValueError(f"features of '{stream.encoder}' need {name}.seconds_per_row")
            reads = "sound" if name == "audio" else "frames"
            if stream.is_extracted and ENCODERS[stream.encoder].reads != reads:
                suitable = [entry.name for entry in ENCODERS.values() if entry.reads == reads]
                raise ValueError(
                    f"'{stream.encoder}' cannot extract {name} features. Choose from: {', '.join(suitable)}"
                )
        return self

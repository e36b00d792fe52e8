"""The pretraining corpora, and the models that translate and filter MAD."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgloss.catalog.base import unknown_name
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.settings.base import Address, Settings
from vidgloss.settings.given_features import NAMINGS

Share = Annotated[float, Field(gt=0, lt=1)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
ModelName = Annotated[str, Field(min_length=1), AfterValidator(os.path.expanduser)]  # or a path
MAD_FEATURES = {encoder: features.file for encoder, features in NAMINGS["mad"].published.items()}
MAD_PAIR = "en-zh"
SERVICES = ("none", "google", "libre", "deepl", "baidu", "mymemory")


def _engine(name: str) -> str:
    if name not in SERVICES and not name.startswith("hf:") and "/" not in name and not Path(name).is_dir():
        problem = unknown_name("value", name, list(SERVICES))
        raise ValueError(f"{problem} Or name a translator to run here, as hf:OWNER/NAME or a folder.")
    return name


class Pace(Settings):
    """How hard an engine is pressed, which has no bearing on its answers."""

    requests_per_second: PositiveFloat
    timeout_seconds: PositiveFloat
    retries: NonNegativeInt


class MachineTranslationSettings(Pace):
    file: UserPath | None
    engine: Annotated[str, Field(min_length=1), AfterValidator(_engine)]
    url: Annotated[Address, Field(pattern=r"^https?://")] | None

    @model_validator(mode="after")
    def _has_no_address_if_local(self) -> Self:
        if self.url and self.local_model:
            raise ValueError(f"{self.engine} runs on this machine. Leave the url out")
        return self

    @property
    def local_model(self) -> str | None:
        """The published translator that takes the place of a service, if one does."""
        return None if self.file or self.engine in SERVICES else self.engine

    @property
    def translator(self) -> str:
        """Whose translations the corpus holds. With no engine they are Google's, if the cache has them all."""
        return "google" if self.engine == "none" else self.engine

    @property
    def pace(self) -> Pace | None:
        """None where the user has chosen no host, so that nothing may be sent."""
        chosen = self.engine != "none" or self.url
        return Pace(**self.model_dump(include=set(Pace.model_fields))) if chosen else None

    def obstacle(self, cache: Path) -> str | None:
        """What would stop the translation, if that is known before it starts."""
        return None if (cache / "translations").exists() else why_not_to_send(self.translator, self.url, self.pace)


def why_not_to_send(engine: str, url: str | None, pace: Pace | None) -> str | None:
    """What forbids asking an engine. It is no mistake in a study whose translations are already made."""
    if pace is None:
        return (
            "MAD's text is under a non-disclosure agreement, so it goes to no service that you have not chosen. Set "
            "mad.translation.engine (a translator to run here, such as hf:Helsinki-NLP/opus-mt-en-zh; libre, with the "
            "url of your own server; or google, deepl, baidu or mymemory), or give translations in "
            "mad.translation.file."
        )
    if engine == "libre" and not url:
        return "The libre engine has no default host. Set mad.translation.url to a server that you trust."
    if url and url.startswith("http://") and not _is_loopback(url):
        return (
            f"{url} would carry MAD's text unencrypted. Give mad.translation.url an https address, or reach the "
            "server through a tunnel (ssh -L) and give http://localhost:PORT."
        )
    return None


def _is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class QualityFilterSettings(Settings):
    threshold: float
    keep_fraction: Annotated[float, Field(gt=0, le=1)] | None


class MadSettings(Settings):
    enabled: bool
    annotations: UserPath | None
    features: UserPath | None
    encoder: Annotated[str, AfterValidator(ENCODERS.check)]
    validation_size: PositiveInt
    translation: MachineTranslationSettings
    filter: QualityFilterSettings

    @model_validator(mode="after")
    def _has_features(self) -> Self:
        if self.enabled and not self.features and self.encoder not in MAD_FEATURES:
            raise ValueError(f"MAD publishes features of {' and '.join(MAD_FEATURES)}. For others, set mad.features")
        return self


class OpenSubtitlesSettings(Settings):
    enabled: bool
    validation_share: Share


class MsrVttSettings(Settings):
    enabled: bool


class CometSettings(Settings):
    enabled: bool
    model: ModelName
    filter_model: ModelName
    python: UserPath | None
    batch_size: PositiveInt

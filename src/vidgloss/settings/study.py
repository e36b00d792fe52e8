"""A study's settings. Their defaults and meanings are in `workflow/config/paper.yaml`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from vidgloss.catalog.base import UnknownName, unknown_name
from vidgloss.catalog.metrics import METRICS, translation_metric
from vidgloss.catalog.models import MODELS, label_of
from vidgloss.runs import TEXT_ONLY, languages_of
from vidgloss.settings.base import Settings
from vidgloss.settings.captioning import CaptioningSettings
from vidgloss.settings.corpora import CometSettings, MadSettings, MsrVttSettings, OpenSubtitlesSettings
from vidgloss.settings.models import CAPTIONERS, Models
from vidgloss.settings.own import Corpora, Layout, check_language
from vidgloss.settings.simultaneous import ON_PREFIXES, SimultaneousSettings
from vidgloss.settings.tables import MaskName, Pair, RankingSettings, StatisticsSettings
from vidgloss.settings.video import UserPath, VideoSettings


class VatexSettings(Settings):
    splits: Literal["official", "validation-only"]
    held_out_share: Annotated[float, Field(gt=0, lt=0.5)]
    video: VideoSettings


class TokenizerSettings(Settings):
    pieces: Annotated[int, Field(ge=300)]
    sample: PositiveInt
    min_word_count: PositiveInt


class TranslationSettings(Settings):
    corpus: str | None
    pretraining: list[str]
    pair: Pair
    models: list[str]
    masks: list[MaskName]
    metrics: list[Annotated[str, AfterValidator(translation_metric)]]
    systems: dict[str, UserPath]
    skip: list[str]
    recipes: dict[str, dict[str, Any]]


def implied_by(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that bring corpora of their own leave out each paper's study that they do not mention."""
    implied: dict[str, Any] = {}
    if given.get("corpora"):
        if given.keys().isdisjoint(["translation", "vatex"]):
            implied["translation"] = {"corpus": None}
        if "captioning" not in given:
            implied["captioning"] = {"corpus": None}
        elif isinstance(captioning := given["captioning"], Mapping) and "embeddings" not in captioning:
            own = captioning.get("corpus") not in (None, "activitynet")
            implied["captioning"] = {"embeddings": "learned"} if own else {}
    return implied


class Study(Settings):
    study: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
    generated: bool
    seed: NonNegativeInt
    seeds: PositiveInt
    recipe: Literal["paper", "fast"]
    fast: dict[str, dict[str, Any]]
    precision: Literal["auto", "float32"]
    threads: PositiveInt
    tables: list[str] | None
    corpora: Corpora
    models: Models
    vatex: VatexSettings
    mad: MadSettings
    opensubtitles: OpenSubtitlesSettings
    msrvtt: MsrVttSettings
    comet: CometSettings
    tokenizer: TokenizerSettings
    translation: TranslationSettings
    simultaneous: SimultaneousSettings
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
    def follows_the_paper(self) -> bool:
        """Whether the translation runs are the paper's, so that its figures may stand beside their results."""
        return self.translation.corpus == "vatex" and not self.translation.pretraining

    @property
    def published_corpora(self) -> list[str]:
        return ["vatex", *(["mad"] * self.mad.enabled), *(["opensubtitles"] * self.opensubtitles.enabled)]

    @property
    def training_corpora(self) -> list[str]:
        """Of translation: the one that runs end on, and then those for pretraining."""
        if self.follows_the_paper:
            return self.published_corpora
        earlier = (stage.removesuffix(TEXT_ONLY) for stage in self.translation.pretraining)
        return list(dict.fromkeys([self.translation.corpus, *earlier])) if self.translation.corpus else []

    @property
    def used_corpora(self) -> list[str]:
        """With the user's timed captions, if there are any."""
        captions = self.captioning.own_corpus
        return self.training_corpora + ([captions] if captions and self.captioning.enabled else [])

    @property
    def model_names(self) -> list[str]:
        """Of all the translators that it can train."""
        return [name for name in {**MODELS, **self.models, **self.twins} if name not in CAPTIONERS]

    @property
    def simultaneous_models(self) -> list[str]:
        chosen = self.translation.models if self.simultaneous.models is None else self.simultaneous.models
        return chosen if self.simultaneous.enabled else []

    @property
    def twins(self) -> dict[str, str]:
        """The models that are trained on prefixes for simultaneous translation, each with the one that it is like."""
        return {model + ON_PREFIXES: model for model in self.simultaneous_models if self.simultaneous.prefixes}

    def check_model(self, name: str, setting: str = "") -> str:
        if name not in self.model_names:
            raise UnknownName(setting + unknown_name("model", name, self.model_names, list_all=True))
        return name

    def has_video(self, corpus: str) -> bool:
        if corpus in self.corpora:
            return self.corpora[corpus].video is not None
        return corpus == "mad" or (corpus == "vatex" and self.vatex.video.source != "none")

    def layout(self, corpus: str) -> Layout:
        languages = languages_of(self.translation.pair) if corpus in self.training_corpora else ()
        return self.corpora[corpus].layout(corpus, languages)

    @property
    def extra_columns(self) -> list[str]:
        """The roles of those that the test split has."""
        corpus = self.translation.corpus
        return self.layout(corpus).extra_roles if corpus and corpus in self.corpora else []

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        taken = {spelling.lower() for model in self.model_names for spelling in (model, label_of(model))}
        for name in self.translation.systems:
            if not re.fullmatch(r"[^\W_][\w-]*", name):
                raise ValueError(f"translation.systems: '{name}' names a folder, so use only letters, digits, _ and -")
            if name.lower() in taken:
                raise ValueError(f"translation.systems: '{name}' names another model or system. Write {name}-theirs")
            if not self.translation.corpus:
                raise ValueError("translation.systems needs the translation.corpus whose test split they translate")
            taken.add(name.lower())
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        for section, names in (("translation", self.translation.models), ("ranking", self.ranking.models)):
            for name in names:
                self.check_model(name, f"{section}.models: ")
        plain = [name for name in self.model_names if name not in self.twins]
        for name in self.simultaneous_models:
            if name + ON_PREFIXES in self.twins.keys() & self.models.keys():
                raise ValueError(
                    f"models.{name}{ON_PREFIXES}: simultaneous translation needs that name. Choose another"
                )
            if name not in plain:
                raise ValueError(f"simultaneous.models: {unknown_name('model', name, plain, list_all=True)}")
        return self

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        translation, own = self.translation, list(self.corpora)
        if translation.corpus not in (None, "vatex", *own):
            raise ValueError(f"translation.corpus: {unknown_name('corpus', str(translation.corpus), [*own, 'vatex'])}")
        if translation.pretraining and not translation.corpus:
            raise ValueError("translation.pretraining needs a translation.corpus to go on to")
        others = [name for name in (*own, *self.published_corpora) if name != translation.corpus]
        for stage in translation.pretraining:
            if stage.removesuffix(TEXT_ONLY) not in others:
                choices = unknown_name("corpus", stage, others) if others else "There is no other corpus."
                raise ValueError(f"translation.pretraining takes other corpora that are enabled. {choices}")
        languages = languages_of(translation.pair)
        for name in self.training_corpora:
            if name not in own and set(languages) != {"en", "zh"}:
                raise ValueError(f"{name} is English and Chinese, and translation.pair is {translation.pair}")
            for language in languages:
                check_language(language)
        return self

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        if not any(self.comet.enabled or not METRICS[name].learned for name in self.translation.metrics):
            raise ValueError("translation.metrics needs a metric, such as bleu. COMET counts only with comet.enabled")
        return self

    @model_validator(mode="after")
    def _check_uses(self) -> Self:
        if (captions := self.captioning.own_corpus) and captions not in self.corpora:
            raise ValueError(f"captioning.corpus: {unknown_name('corpus', captions, [*self.corpora, 'activitynet'])}")
        if captions in self.training_corpora:
            raise ValueError(f"{captions} serves both translation and captioning. List it again under another name")
        for name, corpus in self.corpora.items():
            if name not in (*self.training_corpora, captions):
                uses = "translation.corpus, translation.pretraining or captioning.corpus"
                raise ValueError(f"corpora.{name} is unused. Name it in {uses}")
            if name == captions and corpus.video:
                raise ValueError(f"corpora.{name} holds timed captions, so its video goes under captioning.video")
            self.layout(name)
        return self

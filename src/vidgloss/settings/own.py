"""A user's own corpora: their files, what the columns hold, and how they are split."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from vidgloss.catalog.base import unknown_name
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.catalog.models import MODELS
from vidgloss.runs import TEXT_ONLY
from vidgloss.settings import multi30k
from vidgloss.settings.base import Settings
from vidgloss.settings.extra_columns import CONTRASTIVE, FURTHER_REFERENCE, SUBSET, is_extra
from vidgloss.settings.video import UserPath, VideoSettings

SPLITS = ("train", "validation", "test")
ROLES = (
    "video",
    "start",
    "end",
    "split",
    "id",
    "caption",
    SUBSET,
    CONTRASTIVE,
)  # what a column can hold, besides a language
TAKEN_WHERE_PRESENT = ("video", "start", "end", "split")
LANGUAGE = re.compile(r"[A-Za-z]{2,3}(_[A-Za-z0-9]+)*")
# These name other corpora, folders beside the corpora, or keys of translation.recipes.
RESERVED = ("vatex", "mad", "opensubtitles", "msrvtt", "activitynet", "given", "nominal", "translated", "null")
RESERVED_ENDINGS = (TEXT_ONLY, "-video", "-audio")


def check_language(code: str) -> None:
    if code in ROLES or not LANGUAGE.fullmatch(code):
        indonesian = " For Indonesian write id_ID, because id names a row." if code == "id" else ""
        raise ValueError(f"'{code}' is not a language code such as de, pt_BR or en_masked.{indonesian}")


def _corpus_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise ValueError("a corpus's name may hold only letters, digits, _ and -")
    if name.lower() in (*RESERVED, *MODELS, *(model.family for model in MODELS.values())) or name.endswith(
        RESERVED_ENDINGS
    ):
        raise ValueError(f"vidgloss has another use for '{name}'. Choose another name, such as {name}-own")
    return name


def _unmangled(name: Any) -> str:
    """Snakemake reads Norwegian's `no` as False, which JSON then spells in lower case."""
    return "no" if str(name) in ("False", "false") else str(name)


def _by_role(values: Any) -> Any:
    if not isinstance(values, Mapping):
        return values
    named = {}
    for key, value in ((_unmangled(key), value) for key, value in values.items()):
        if key not in ROLES and not LANGUAGE.fullmatch(key) and not FURTHER_REFERENCE.fullmatch(key):
            raise ValueError(f"{unknown_name('key', key, list(ROLES))} Or write a language code, such as de or pt_BR.")
        named[key], *further = value if value and isinstance(value, list) and key not in ROLES else [value]
        named |= {f"{key}+{number}": reference for number, reference in enumerate(further, 2)}
    return named


def _files(value: Any) -> Any:
    if isinstance(value, list):
        raise ValueError("name one table, or say what each parallel file holds, as in {en: talks.en, de: talks.de}")
    return _by_role(value)


def _column(value: Any) -> Any:
    """Snakemake's --config delivers numbers and null as text."""
    if isinstance(value, bool | str):
        value = _unmangled(value)
    if value in (0, "0"):
        raise ValueError("positions count from 1")
    return int(value) if str(value).isdecimal() else None if value == "null" else value


CorpusName = Annotated[str, AfterValidator(_corpus_name)]
Files = Annotated[UserPath | dict[str, UserPath], BeforeValidator(_files)]  # a table, or a text file for each column
Column = Annotated[PositiveInt | str | None, BeforeValidator(_column)]


class OwnVideoSettings(Settings):
    source: Literal["videos", "features"]
    path: UserPath
    encoder: str
    seconds_per_row: PositiveFloat | None = None
    shards: PositiveInt = 4
    stall_seconds: PositiveFloat = 120

    @model_validator(mode="after")
    def _suits_the_source(self) -> Self:
        entry = ENCODERS[self.encoder] if self.source == "videos" else ENCODERS.described(self.encoder)
        if self.source == "videos" and self.seconds_per_row:
            raise ValueError("seconds_per_row describes given features. With source 'videos', leave it out")
        if not entry and not self.seconds_per_row:
            raise ValueError(
                f"'{self.encoder}' is none of {', '.join(ENCODERS)}, so its features need seconds_per_row "
                "(1 will do for one vector an image)"
            )
        if entry and entry.has_many_rates and self.source == "features" and not self.seconds_per_row:
            rate = f"{entry.seconds_per_row:g} if vidgloss made them"
            raise ValueError(f"{entry.name} features come at many rates, so give seconds_per_row ({rate})")
        return self

    def as_set(self, template: VideoSettings) -> VideoSettings:
        """As the rules for video features take it."""
        return template.model_copy(update=self.model_dump(exclude={"seconds_per_row"}))


class Splitting(Settings):
    held_out_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.1  # in each of validation and test, if not given
    held_out_limit: PositiveInt = 5000  # texts in each
    overlap: Literal["drop", "keep"] = "drop"  # training rows that repeat held-out text or footage


class Layout(Settings):
    """All that reading a corpus depends on."""

    name: str
    languages: list[str]  # the source and the target, or none for timed captions
    files: dict[str, Files]  # by the setting that names them: "file", or a split
    columns: dict[str, int | str]  # by role: those that a table must have
    optional: list[str]  # roles that are read where a table has a column of their name
    extras: dict[str, int | str] = Field({}, exclude_if=lambda extras: not extras)  # columns of the test rows' table

    @property
    def test_files(self) -> Files | None:
        """Those that give the test rows, or that they are drawn from."""
        return next((self.files[key] for key in ("test", "file", "train") if key in self.files), None)

    @property
    def extra_roles(self) -> list[str]:
        roles = list(files) if isinstance(files := self.test_files, dict) else list(self.extras)
        return [role for role in roles if self.languages and is_extra(role, self.languages[1])]

    @property
    def texts(self) -> dict[str, str]:
        """By language: the role that holds it."""
        return {language: language for language in self.languages} or {"en": "caption"}


class OwnCorpus(Splitting):
    file: Files | None = None
    train: Files | None = None
    validation: Files | None = None
    test: Files | None = None
    test_set: multi30k.TestSet | None = None  # in place of files: Multi30k's official ones
    columns: Annotated[dict[str, Column], BeforeValidator(_by_role)] = {}
    video: OwnVideoSettings | None = None

    @property
    def files(self) -> dict[str, Files]:
        return {key: files for key in ("file", *SPLITS) if (files := getattr(self, key))}

    @property
    def splitting(self) -> Splitting:
        return Splitting(**self.model_dump(include=set(Splitting.model_fields)))

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if self.test_set and (self.files or self.columns):
            raise ValueError("test_set chooses among Multi30k's official files. With files or columns, leave it out")
        if not self.test_set and list(self.files) != ["file"] and (self.file or not self.train):
            raise ValueError("give either `file`, or `train` with `validation` and `test` where you have them")
        if self.columns.get("split") and not self.file:
            raise ValueError("columns.split is for one `file` that holds all the splits")
        if self.columns and all(isinstance(files, dict) for files in self.files.values()):
            raise ValueError("parallel text files have no columns. Leave `columns` out")
        if len({type(column) for column in self.columns.values() if column}) > 1:
            raise ValueError("columns mixes names and positions. Use names if the table has a header, else positions")
        return self

    def official_paths(self, languages: Sequence[str]) -> dict[str, list[str]]:
        """By split: its files within Multi30k's repository."""
        parts = zip(SPLITS, ("train", "val", self.test_set), strict=True) if self.test_set else ()
        return {split: multi30k.paths_of(part, languages) for split, part in parts}

    def layout(self, name: str, languages: Sequence[str]) -> Layout:
        """For translation between `languages` or, without them, for timed captions."""
        if self.official_paths(languages) and not languages:
            raise ValueError(f"corpora.{name} is Multi30k, which has no timed captions")
        needed = [*languages, *["video"] * bool(self.video)] if languages else ["video", "start", "end", "caption"]
        by_position = any(isinstance(column, int) for column in self.columns.values())
        placed = [role for role in needed if self.columns.get(role, not by_position)]
        for key, files in self.files.items():
            if lacking := [role for role in needed if role not in (files if isinstance(files, dict) else placed)]:
                key = key if isinstance(files, dict) else "columns"
                pair = f" (translation.pair is {'-'.join(languages)})" if lacking[0] in languages else ""
                raise ValueError(f"corpora.{name}.{key} must say where '{lacking[0]}' is{pair}")
        read = (*needed, *TAKEN_WHERE_PRESENT, "id")
        named = {role: column for role, column in self.columns.items() if column and role in read}
        optional = [role for role in TAKEN_WHERE_PRESENT if role not in (*needed, *self.columns)]
        given: list[Mapping[str, Any]] = [
            self.columns,
            *(files for files in self.files.values() if isinstance(files, dict)),
        ]
        extras = [role for roles in given for role in roles if languages and is_extra(role, languages[1])]
        return Layout(
            name=name,
            languages=list(languages),
            files={
                key: {role: files[role] for role in files if role in (*read, *extras)}
                if isinstance(files, dict)
                else files
                for key, files in self.files.items()
            },
            columns={role: role for role in needed} | named,
            optional=[role for role in optional if not by_position and (self.file or role != "split")],
            extras={role: column for role, column in self.columns.items() if column and role in extras},
        )


def _official_by_default(corpora: Any) -> Any:
    given = corpora.get(multi30k.NAME) if isinstance(corpora, Mapping) else None
    if isinstance(given, Mapping) and not any(map(given.get, ("file", *SPLITS, "test_set"))):
        return {**corpora, multi30k.NAME: {**given, "test_set": multi30k.DEFAULT_TEST_SET}}
    return corpora


Corpora = Annotated[dict[CorpusName, OwnCorpus], BeforeValidator(_official_by_default)]

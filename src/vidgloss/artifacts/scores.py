"""The scores of one set of translations, with what the tables need to resample them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from vidgloss.artifacts.files import read_metadata_as, write_metadata

KIND, VERSION = "set of translation scores", 1


class TranslationScores(BaseModel):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]  # each metric's score, under its name

    signatures: dict[str, str]  # by metric
    mask_rate: float | None  # the share of the source that was in fact masked
    ids: list[str]
    clips: list[str]  # of each segment
    counts: dict[str, list[list[int | float]]]  # by metric: the statistics of each segment
    cut: int = 0  # how many translations a length limit ended
    subsets: list[str] = []  # of each segment, if its corpus has a column for them


def clip_of(row: Mapping[str, Any]) -> str:
    """A row's clip or, in a text corpus, nothing but its id."""
    return f"{row['media_id']} {row['start']} {row['end']}" if row["media_id"] else row["id"]


def write_translation_scores(path: Path, scores: TranslationScores) -> None:
    write_metadata(path, KIND, VERSION, scores.model_dump())


def read_translation_scores(path: Path) -> TranslationScores:
    return read_metadata_as(TranslationScores, path, KIND, VERSION)

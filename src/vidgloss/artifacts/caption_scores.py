"""The scores and latency of one set of captions, with what the table needs to resample them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from vidgloss.artifacts.files import read_metadata_as, write_metadata

KIND, VERSION = "set of caption scores", 1


class CaptionScores(BaseModel):
    means: dict[str, float]  # bleu3, bleu4, meteor; and latency: pooled and by_event in per cent, and seconds
    signature: str
    details: dict[str, Any]  # how the captions were made, such as the threshold
    overruns: int  # events that were captioned after their end, because their first row ended later
    videos: list[str]
    # For each video: the metrics, and its events' number, lengths, seconds waited and shares waited, each summed.
    by_video: dict[str, list[float]]


def write_caption_scores(path: Path, scores: CaptionScores) -> None:
    write_metadata(path, KIND, VERSION, scores.model_dump())


def read_caption_scores(path: Path) -> CaptionScores:
    return read_metadata_as(CaptionScores, path, KIND, VERSION)

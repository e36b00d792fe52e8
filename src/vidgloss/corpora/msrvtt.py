"""MSR-VTT's training captions, which serve only to compare lexical richness."""

from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import read_json
from vidgloss.errors import UserError
from vidgloss.experiments.sources import MSRVTT_NAMES


class _Video(BaseModel, coerce_numbers_to_str=True):
    video_id: str
    split: str = Field(pattern=r"(?i)^\s*(train|val\w*|test)\s*$")
    start: FiniteFloat = Field(0, alias="start time")
    end: FiniteFloat = Field(0, alias="end time")


class _Sentence(BaseModel, coerce_numbers_to_str=True):
    sen_id: str
    video_id: str
    caption: str


class _Annotations(BaseModel):
    videos: list[_Video]
    sentences: list[_Sentence]


def write_msrvtt(folder: Path, annotations: Path) -> None:
    """The captions of the training videos, in the order of the file's `sentences`."""
    remedy = f"Replace it with {MSRVTT_NAMES[0]}."
    try:
        data = _Annotations.model_validate(read_json(annotations, *MSRVTT_NAMES))
    except ValidationError as error:
        place = "/".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise UserError(f"{annotations}, at {place}: this is not as in MSR-VTT's annotations. {remedy}") from None
    videos = {video.video_id: video for video in data.videos}
    rows = [
        {"id": row.sen_id, "media_id": row.video_id, "start": video.start, "end": video.end, "en": row.caption}
        for row in data.sentences
        if (video := videos.get(row.video_id)) and video.split.strip().lower() == "train"
    ]
    if not rows:
        raise UserError(f"{annotations} holds no MSR-VTT training captions. {remedy}")
    with write_corpus(folder, "msrvtt", ["en"], ["train"]) as corpus:
        corpus.add("train", rows)
        corpus.drop((row.sen_id for row in data.sentences if row.video_id not in videos), "its video is not listed")

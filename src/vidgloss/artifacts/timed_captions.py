"""The two JSON formats of the ActivityNet Captions challenge: annotations, and predictions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError, model_validator

from vidgloss.artifacts.files import read_json, write_json
from vidgloss.errors import UserError

ANNOTATIONS = '{video: {"duration": seconds, "timestamps": [[start, end], ...], "sentences": [...]}}'
PREDICTIONS = '{"results": {video: [{"sentence": text, "timestamp": [start, end]}, ...]}}'


class TimedCaption(NamedTuple):
    start: float
    end: float
    text: str


class AnnotatedVideo(BaseModel):
    duration: FiniteFloat | None = None
    timestamps: list[tuple[FiniteFloat, FiniteFloat]]
    sentences: list[str]

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if len(self.timestamps) != len(self.sentences):
            raise ValueError(f"{len(self.timestamps)} timestamps, but {len(self.sentences)} sentences")
        return self

    @property
    def events(self) -> list[TimedCaption]:
        return [TimedCaption(*span, text) for span, text in zip(self.timestamps, self.sentences, strict=True)]


class _Prediction(BaseModel):
    sentence: str
    timestamp: tuple[FiniteFloat, FiniteFloat]


class _Submission(BaseModel):
    results: dict[str, list[_Prediction]]


def _read[T](kind: type[T], layout: str, path: Path, *members: str) -> T:
    try:
        return TypeAdapter(kind).validate_python(read_json(path, *members))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "/".join(map(str, problem["loc"])) or "the top level"
        reason = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"{path}, at {place}: {reason}. The file must have the form {layout}.") from None


def read_annotations(path: Path, *members: str) -> dict[str, AnnotatedVideo]:
    if not (videos := _read(dict[str, AnnotatedVideo], ANNOTATIONS, path, *members)):
        raise UserError(f"{path} annotates no video. It must have the form {ANNOTATIONS}.")
    return videos


def read_submission(path: Path) -> dict[str, list[TimedCaption]]:
    videos = _read(_Submission, PREDICTIONS, path).results
    return {video: [TimedCaption(*row.timestamp, row.sentence) for row in rows] for video, rows in videos.items()}


def write_submission(path: Path, predictions: Iterable[Mapping[str, Any]]) -> None:
    """Export rows with `media_id`, `start`, `end`, `text` and `emitted`. A caption keeps its event's segment."""
    results: dict[str, list[dict[str, Any]]] = {}
    for row in predictions:
        entry = {"sentence": row["text"], "timestamp": [row["start"], row["end"]], "emitted": row["emitted"]}
        results.setdefault(row["media_id"], []).append(entry)
    external_data = {"used": True, "details": "Pretrained feature encoders"}
    write_json(path, {"version": "VERSION 1.0", "results": results, "external_data": external_data})


def by_video(events: Sequence[Mapping[str, Any]], texts: Iterable[str]) -> dict[str, list[TimedCaption]]:
    """One text for each row of a corpus, under the row's `media_id` and with its times."""
    videos: dict[str, list[TimedCaption]] = {}
    for event, text in zip(events, texts, strict=True):
        videos.setdefault(event["media_id"], []).append(TimedCaption(event["start"], event["end"], text))
    return videos

"""The words of a file that is to be scored: lines of text, the cues of subtitles, or a run's predictions."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from vidgloss.artifacts.files import read_lines
from vidgloss.errors import UserError
from vidgloss.text.subtitles import FORMATS, read_subtitles

# Lines that no sentence looks like. Scored as text, such files would match each other by their syntax alone.
OTHER_FORMATS = {
    "subtitles": r"[\d:.,]+\d\s*-->\s*\d|\[Script Info\]|\d+:\d\d:\d\d\.\d+,\d+:\d\d",
    "JSON": r'[\[\s]*\{\s*"[^"]*"\s*:|\[\s*".*",\s*"|[\[{]\s*$',
    "XML": r"<\?xml|<(?:src|ref|tst)set\b|<seg\b|<tt\b",
}
OPENING_LINES = 10  # in which a format shows


class Segment(NamedTuple):
    text: str
    id: str | int | None = None


class _Prediction(BaseModel):
    text: str
    id: str | int | None = None


def read_segments(path: Path) -> Iterator[Segment]:
    suffix = path.suffix.lower()
    if suffix in FORMATS:
        return (Segment(cue.text) for cue in read_subtitles(path).cues)
    if suffix in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise UserError(f"{path} is a table. Save the one column that is to be scored as .txt, without its header.")
    return _predictions(path) if suffix == ".jsonl" else _lines(path)


def _predictions(path: Path) -> Iterator[Segment]:
    for number, line in _numbered_lines(path):
        if line.strip():
            try:
                row = _Prediction.model_validate_json(line)
            except ValidationError:
                raise UserError(f'{path}, line {number}: a prediction has the form {{"text": "..."}}.') from None
            yield Segment(row.text, row.id)


def _lines(path: Path) -> Iterator[Segment]:
    for number, line in _numbered_lines(path):
        for name, pattern in OTHER_FORMATS.items() if number <= OPENING_LINES else ():
            if re.match(pattern, line.strip()):
                raise UserError(
                    f"{path}, line {number}: this is {name}, not plain text. Give one segment a line, or a file whose "
                    f"name ends in {', '.join(FORMATS)} or .jsonl, as fits it."
                )
        yield Segment(line)


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A carriage return ends a line only in a file that has no other lines."""
    lines = read_lines(path)
    opening = list(islice(lines, 2))
    return enumerate(chain(opening[0].split("\r") if len(opening) == 1 else opening, lines), 1)

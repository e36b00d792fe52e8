"""A contrastive test: sentences, each with a right and a wrong translation and perhaps a picture or a clip."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vidgloss.artifacts.delimited import Row
from vidgloss.artifacts.records import open_records, read_parallel
from vidgloss.corpora.own import clip_in
from vidgloss.errors import UserError

TEXTS = ("source", "correct", "incorrect")
COMMUTE_FILES = {"source": "src.*", "correct": "correct.*", "incorrect": "incorrect.*", "video": "img.order"}


class Contrast(NamedTuple):
    source: str
    correct: str
    incorrect: str
    media_id: str | None
    span: tuple[float, float]


def read_contrasts(path: Path) -> list[Contrast]:
    """From a table, or from a folder of CoMMuTE's, such as en-de."""
    contrasts = []
    for row in _rows(path):
        try:
            if not any(row.cells.values()):
                continue
            if lacking := [role for role in TEXTS if not row[role]]:
                raise ValueError(f"'{lacking[0]}' is empty. Fill it in, or remove the row.")
            span = (clip := clip_in(row)).get("start", 0), clip.get("end", 0)
            if clip["media_id"] and span[1] <= span[0]:
                raise ValueError("the clip has no length. Give a start, and an end after it.")
        except ValueError as error:
            raise UserError(f"{path}, line {row.line}: {error}") from None
        source, correct, incorrect = (" ".join(row[role].split()) for role in TEXTS)
        contrasts.append(Contrast(source, correct, incorrect, clip["media_id"], span))
    if not contrasts:
        raise UserError(f"{path} has no sentences.")
    return contrasts


def languages_in(path: Path) -> list[str]:
    """The source and target languages of a folder of CoMMuTE's, if its files' names give them."""
    codes = [_file(path, role).suffix[1:] for role in TEXTS[:2]] if path.is_dir() else []
    return codes if all(len(code) == 2 for code in codes) else []


def _rows(path: Path) -> Iterator[Row]:
    if path.is_dir():
        return read_parallel({role: _file(path, role) for role in COMMUTE_FILES})
    return open_records(path, {role: role for role in TEXTS}, ["video", "start", "end"]).rows


def _file(folder: Path, role: str) -> Path:
    if len(found := list(folder.glob(COMMUTE_FILES[role]))) != 1:
        raise UserError(
            f"{folder} must hold one file {COMMUTE_FILES[role]}, and has {len(found)}. Name one of CoMMuTE's folders, "
            f"such as en-de, or a table with the columns {', '.join(TEXTS)} and video."
        )
    return found[0]

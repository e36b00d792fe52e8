"""A user's own files as a corpus, row for row, in the splits that they state. Rows that state none are for training."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.delimited import Row
from vidgloss.artifacts.records import PARQUET_SUFFIXES
from vidgloss.errors import UserError
from vidgloss.experiments.folders import FEATURE_SUFFIXES, SUFFIXES, is_still
from vidgloss.experiments.own_files import LABELLED_BY, naming_the_setting, open_table
from vidgloss.settings.own import Layout

SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("validation", "validate", "valid", "val", "dev", "development"),
    "test": ("test", "testing"),
}
SPLIT_OF = {spelling: split for split, spellings in SPELLINGS.items() for spelling in spellings}
BATCH_ROWS = 10_000
TIMES = ("start", "end")
CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
FILE_SUFFIX = re.compile(f"({'|'.join(map(re.escape, SUFFIXES['videos'] + FEATURE_SUFFIXES))})$", re.IGNORECASE)


def write_given(folder: Path, layout: Layout) -> list[str]:
    """Returns the ids of the videos that the rows name."""
    videos: dict[str, None] = {}
    with write_corpus(folder, layout.name, list(layout.texts), list(SPELLINGS), layout.extra_roles) as corpus:
        waiting: dict[str, list[dict[str, Any]]] = {split: [] for split in SPELLINGS}
        for split, row in _rows(layout):
            videos[row["media_id"]] = None
            if model := row.pop(LABELLED_BY, None):
                models = corpus.details.setdefault(LABELLED_BY, {})  # by split
                models[split] = sorted({*models.get(split, ()), model})
            waiting[split].append(row)
            if len(waiting[split]) == BATCH_ROWS:
                corpus.add(split, waiting[split])
                waiting[split].clear()
        for split, rows in waiting.items():
            corpus.add(split, rows)
    return [video for video in videos if video]


def _rows(layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, files in layout.files.items():
        with naming_the_setting(layout, key):
            yield from _rows_of(key, files, layout)


def _rows_of(key: str, files: Path | dict[str, Path], layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    """Only rows with text are numbered, so that a title above them changes no id, and with it no mask."""
    records = open_table(files, layout)
    origin = records.origin if isinstance(files, dict) else files
    unit = "row" if isinstance(files, Path) and files.suffix.lower() in PARQUET_SUFFIXES else "line"
    prefix, roles, number, ids = "" if key == "file" else f"{key}/", layout.texts, 0, set[str]()
    extras = [role for role in (*layout.extra_roles, LABELLED_BY) if role in records.roles]
    for record in records.rows:
        texts = {language: " ".join(record[role].split()) for language, role in roles.items()}
        number += (has_text := any(texts.values()))
        row_id = str(number) if has_text else f"{unit} {record.line}"
        try:
            if has_text and "id" in record.cells:
                row_id = _new_id(record["id"], ids)
            row = {"id": prefix + row_id, **clip_in(record), **texts}
            split = _split(record) if key == "file" else key
        except ValueError as error:
            raise UserError(f"{origin}, {unit} {record.line}: {error}") from None
        yield split, row | {role: " ".join(record[role].split()) for role in extras}
    if not number:
        raise UserError(f"there are no rows with text in {origin}.")


def _new_id(given: str, seen: set[str]) -> str:
    if not given or given in seen:
        raise ValueError(f"the id '{given}' is empty or repeated. Give each row its own, or leave the id column out.")
    seen.add(given)
    return given


def _split(record: Row) -> str:
    if (given := record.cells.get("split", "train")).lower() not in SPLIT_OF:
        raise ValueError(f"the split is '{given}'. Write train, validation or test, or set columns.split to null.")
    return SPLIT_OF[given.lower()]


def clip_in(record: Row) -> dict[str, Any]:
    """A corpus without times takes whole videos. In one with times, only an image may lack them."""
    if not (video := FILE_SUFFIX.sub("", record.cells.get("video", "")).replace("\\", "/").removeprefix("./")):
        return {"media_id": None}
    times = [record.cells[role] for role in TIMES if role in record.cells]
    if not times or (is_still(record["video"]) and not any(times)):
        return {"media_id": video, "start": 0, "end": math.inf}
    start, end = (_seconds(record, role) for role in TIMES) if len(times) == 2 and all(times) else (0, 0)
    return {"media_id": video, "start": max(start, 0), "end": end}


def _seconds(record: Row, role: str) -> float:
    if clock := CLOCK.fullmatch(record[role]):
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 6)
    try:
        if math.isfinite(seconds := record.number(role)):
            return seconds
    except ValueError:
        pass
    raise ValueError(f"the {role} is '{record[role]}'. Write seconds, such as 83.5, or a time, such as 00:01:23.5.")

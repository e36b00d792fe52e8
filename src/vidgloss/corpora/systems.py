"""Other people's translations of a test split: the sources that they get, and the checks on what comes back."""

import json
import logging
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import write_text
from vidgloss.artifacts.records import JSON_SUFFIXES, PARQUET_SUFFIXES, open_records
from vidgloss.corpora.alignment import misfit
from vidgloss.errors import UserError
from vidgloss.text.segments import read_segments

logger = logging.getLogger(__name__)

TABLE_SUFFIXES = (*JSON_SUFFIXES, *PARQUET_SUFFIXES, ".csv", ".tsv")
REMEDY = "`vidgloss run test_sources` writes the sentences to translate, as test-sources.txt and test-sources.jsonl."

Rows = Sequence[Mapping[str, Any]]


def write_sources(corpus: Corpus, language: str, lines: Path, table: Path) -> None:
    """The test split without its references: one sentence a line, and as rows with their ids and clips."""
    rows = []
    for row in corpus.read("test").to_pylist():
        clip = {"video": row["media_id"], "start": row["start"], "end": None if row["end"] == math.inf else row["end"]}
        rows.append({"id": row["id"], "source": " ".join(row[language].split()), **(clip if row["media_id"] else {})})
    write_text(lines, "".join(f"{row['source']}\n" for row in rows))
    write_text(table, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    logger.info("%s and %s hold the %d test sentences.", lines, table, len(rows))


def read_system(path: Path, rows: Rows, given_ids: Sequence[str], languages: tuple[str, str]) -> list[str]:
    """A translation of each of the test `rows`. `given_ids` are those of the user's test rows, dropped ones too."""
    entries: Rows
    if path.suffix.lower() in TABLE_SUFFIXES:
        records = open_records(path, {"text": "text"}, ["id", "source"])
        entries = [record.cells for record in records.rows]
    else:
        entries = [{"text": segment.text.strip()} for segment in read_segments(path)]
    entries = (
        _by_id(path, entries, rows) if entries and "id" in entries[0] else _by_line(path, entries, rows, given_ids)
    )
    texts = [entry["text"] for entry in entries]
    sources, references = ([row[language] for row in rows] for language in languages)
    if not any(texts):
        raise UserError(f"{path} has no translation of any test sentence. {REMEDY}")
    if all("source" in entry for entry in entries):
        for entry, row, source in zip(entries, rows, sources, strict=True):
            if _letters(entry["source"]) != _letters(source):
                raise UserError(
                    f"{path} translates {entry['source']!r} where the test split has {source!r} (id {row['id']}). "
                    f"It was made for another split or order. {REMEDY}"
                )
    elif problem := misfit(texts, sources, references, languages[1]):
        raise UserError(
            f"{path} does not line up with the test split: {problem}. {REMEDY} If the system is only very poor, add "
            "its translations to the rows of test-sources.jsonl as `text`, which proves their places."
        )
    if empty := texts.count(""):
        logger.warning("%s: %d of %d translations are empty, and are scored so.", path, empty, len(texts))
    return texts


def _by_id(path: Path, entries: Rows, rows: Rows) -> Rows:
    found: dict[str, Mapping[str, Any]] = {}
    for entry in entries:
        if found.setdefault(entry["id"], entry) is not entry:
            raise UserError(f"{path} has the id '{entry['id']}' twice. Give one translation of each sentence.")
    if gaps := [row["id"] for row in rows if row["id"] not in found]:
        raise UserError(f"{path} lacks {len(gaps):,} of the {len(rows):,} test ids, such as '{gaps[0]}'. {REMEDY}")
    if len(found) > len(rows):
        logger.info("%s: %d rows are not in the test split, and are left out.", path, len(found) - len(rows))
    return [found[row["id"]] for row in rows]


def _by_line(path: Path, entries: Rows, rows: Rows, given_ids: Sequence[str]) -> Rows:
    """The lines follow the user's own test rows, or the test split as it is used. Blank lines may pad the end."""
    filled = max((number for number, entry in enumerate(entries, 1) if entry["text"]), default=0)
    used = [row["id"] for row in rows]
    for ids in sorted([used, given_ids], key=lambda ids: len(ids) != len(entries)):
        if ids and filled <= len(ids) <= len(entries):
            return _by_id(path, [{**entry, "id": own} for entry, own in zip(entries, ids, strict=False)], rows)
    before = f", or {len(given_ids):,} before rows were dropped" if len(given_ids) > len(rows) else ""
    raise UserError(f"{path} has {filled:,} translations, and the test split {len(rows):,} sentences{before}. {REMEDY}")


def _letters(text: str) -> str:
    """Tokenising or quoting a sentence changes nothing of this."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", text).casefold())

"""The pairs and the footage that models are validated or tested on, which no stage may train on."""

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vidgloss.artifacts.corpus import Corpus, CorpusWriter
from vidgloss.corpora.footage import Footage

SAME_PAIR = "the same pair is held out"
SAME_FOOTAGE = "the same footage is held out"

Row = Mapping[str, Any]


class HeldOut:
    """`rows` are held out, and their videos are `footage`. Those of the rows that are looked up are `other_footage`."""

    def __init__(self, rows: Iterable[Row], languages: Sequence[str], footage: Footage, other_footage: Footage) -> None:
        self._languages = sorted(languages, key=lambda language: language != "en")
        self._other_footage = other_footage
        self._pairs: set[tuple[str, ...]] = set()
        spans: dict[str, set[tuple[float, float]]] = defaultdict(set)
        for row in rows:
            if len(languages) > 1:  # one caption may well suit two videos
                self._pairs.add(self._pair(row))
            for mark, start, end in footage.spans(row) if row["media_id"] else ():
                spans[mark].add((start, end))
        self._first_texts = pa.array({pair[0] for pair in self._pairs}, pa.string())
        self._clocks = {}  # by mark: the starts in order, and for each the latest end so far
        for mark, held in spans.items():
            starts, ends = zip(*sorted(held), strict=True)
            self._clocks[mark] = starts, list(accumulate(ends, max))

    def overlaps(self, rows: pa.Table | pa.RecordBatch) -> dict[int, str]:
        """By its place in `rows`, why each row that repeats something held out does so."""
        suspects = self._may_be_a_pair(rows[self._languages[0]])
        if self._clocks and "media_id" in rows.column_names:
            suspects = pc.or_(suspects, rows["media_id"].is_valid())
        places = np.flatnonzero(suspects).tolist()
        reasons = map(self._overlap, rows.filter(suspects).to_pylist())
        return {place: reason for place, reason in zip(places, reasons, strict=True) if reason}

    def drop_from(self, rows: pa.Table, corpus: CorpusWriter, split: str | None = None) -> pa.Table:
        """The rows that repeat nothing. The others are recorded in `corpus`."""
        kept = np.ones(len(rows), bool)
        for place, reason in self.overlaps(rows).items():
            corpus.drop([rows["id"][place].as_py()], reason, split)
            kept[place] = False
        return rows if kept.all() else rows.filter(kept)

    def _pair(self, row: Row) -> tuple[str, ...]:
        return tuple(" ".join(unicodedata.normalize("NFC", row[code]).casefold().split()) for code in self._languages)

    def _may_be_a_pair(self, texts: pa.Array) -> pa.BooleanArray:
        """Spares most rows of a large corpus the slow look-up: for tidy ASCII, Arrow computes what `_pair` would."""
        is_tidy = pc.and_not(pc.ascii_is_printable(texts), pc.match_substring(texts, "  "))
        is_held = pc.is_in(pc.ascii_lower(pc.ascii_trim_whitespace(texts)), self._first_texts)
        return pc.or_(is_held, pc.invert(is_tidy))

    def _overlap(self, row: Row) -> str | None:
        for mark, start, end in self._other_footage.spans(row) if row.get("media_id") else ():
            starts, latest_ends = self._clocks.get(mark, ((), ()))
            if (begun := bisect_left(starts, end)) and latest_ends[begun - 1] > start:
                return SAME_FOOTAGE
        return SAME_PAIR if self._pair(row) in self._pairs else None


def held_out_later(
    name: str, followed_by: Path | None, marks: Path | None = None, later_marks: Path | None = None
) -> HeldOut | None:
    """What the corpus `name` must not hold, if it serves for pretraining and is `followed_by` another."""
    if not followed_by:
        return None
    later = Corpus(followed_by)
    rows = (row for split in ("validation", "test") for batch in later.stream(split) for row in batch.to_pylist())
    by_youtube_id = "vatex" in (name, later.name)  # between two of the user's corpora, equal names prove nothing
    footage = Footage(later.name, later_marks, by_youtube_id)
    return HeldOut(rows, later.languages, footage, Footage(name, marks, by_youtube_id))

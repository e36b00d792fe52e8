"""MAD's text: its training annotations in either version, and the choice of the pairs that are trained on."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.delimited import read_table
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import read_json
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.corpora.held_out import HeldOut
from vidgloss.errors import UserError
from vidgloss.experiments.sources import MAD_ANNOTATIONS
from vidgloss.settings.corpora import QualityFilterSettings

logger = logging.getLogger(__name__)

PAPER_SHARE_KEPT = 0.689


def write_nominal_mad(folder: Path, annotations: Path) -> None:
    """Every training sentence in the file's order, with its times as published."""
    is_json = annotations.suffix.lower() in (".json", ".zip")
    rows = list(_read_version_1(annotations) if is_json else _read_version_2(annotations))
    if not rows:
        raise UserError(f"{annotations} holds no training sentences. Check mad.annotations.")
    with write_corpus(folder, "mad", ["en"], ["train"]) as corpus:
        corpus.add("train", rows)


def _read_version_1(path: Path) -> Iterator[dict[str, Any]]:
    entries = read_json(path, MAD_ANNOTATIONS)
    if not isinstance(entries, dict):
        raise UserError(f"{path} is not MAD's {MAD_ANNOTATIONS}, which maps ids to sentences. Check mad.annotations.")
    for row_id, entry in entries.items():
        try:
            start, end = entry["ext_timestamps"]
            yield _row(row_id, entry["movie"], start, end, entry["sentence"])
        except KeyError, TypeError, ValueError, AttributeError, OverflowError:
            raise UserError(
                f"{path}: entry {row_id} needs a movie, a sentence, and two numbers in ext_timestamps."
            ) from None


def _read_version_2(path: Path) -> Iterator[dict[str, Any]]:
    ids = set()
    for number, row in enumerate(read_table(path, ["movie", "start", "end", "text"], optional=["id", "split"]), 1):
        if (split := row.cells.get("split", "train")).casefold().startswith(("val", "dev", "test", "eval")):
            continue
        if not split.casefold().startswith("train"):
            raise UserError(f"{path}, line {row.line}: the split is '{split}'. Write train, val or test.")
        row_id = row.cells.get("id", str(number))
        if row_id in ids:
            raise UserError(f"{path}, line {row.line}: id '{row_id}' is used twice. Correct it, or remove the column.")
        ids.add(row_id)
        try:
            yield _row(row_id, row["movie"], row.number("start"), row.number("end"), row["text"])
        except ValueError:
            raise UserError(
                f"{path}, line {row.line}: a row needs a movie, and start and end in seconds, such as 1234.5. "
                f"This one has '{row['movie']}', '{row['start']}' and '{row['end']}'."
            ) from None


def _row(row_id: str, movie: str | int, start: float, end: float, sentence: str) -> dict[str, Any]:
    start, end = float(start), float(end)
    if movie in ("", None) or not math.isfinite(start + end):
        raise ValueError
    return {"id": row_id, "media_id": str(movie), "start": start, "end": end, "en": " ".join(sentence.split())}


def passes_filter(scores: NDArray[np.float64], settings: QualityFilterSettings) -> NDArray[np.bool_]:
    if settings.keep_fraction is None:
        return scores > settings.threshold
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return ranks < round(settings.keep_fraction * len(scores))


def write_mad(
    folder: Path,
    translated: Corpus,
    features: FeatureStore,
    scores: SegmentScores | None,
    quality: QualityFilterSettings | None,
    validation_size: int,
    seed: int,
    later: HeldOut | None = None,
) -> None:
    """Filter by quality, clamp times to the movies, drop what is held out `later`, and draw a validation split."""
    table = translated.read("train")
    kept = np.ones(len(table), bool)
    with write_corpus(folder, "mad", ["en", "zh"], ["train", "validation"]) as corpus:

        def require(condition: NDArray[np.bool_], reason: str) -> None:
            corpus.drop(table["id"].filter(kept & ~condition).to_pylist(), reason)
            kept[~condition] = False

        corpus.inherit(translated)
        corpus.details["filter"] = None
        if scores and quality:
            require(passes_filter(np.array(scores.of(table["id"].to_pylist())), quality), "low COMET-QE score")
            corpus.details["filter"] = {
                "signature": scores.signature,
                "sentences_before": len(table),
                "share_kept": float(kept.mean()),
            }
            logger.info("The filter keeps %.1f%% (the paper's: %.1f%%).", 100 * kept.mean(), 100 * PAPER_SHARE_KEPT)

        rows = np.array([features.lengths.get(movie, 0) for movie in table["media_id"].to_pylist()])
        durations = rows * features.spec.seconds_per_row
        start, end = table["start"].to_numpy(), table["end"].to_numpy()
        require(rows > 0, "no features for the movie")
        require(start <= end, "ends before it starts")
        require((end > 0) & (start < durations), "outside the movie")
        for name, times in (("start", start), ("end", end)):
            table = table.set_column(table.column_names.index(name), name, [np.clip(times, 0, durations)])
        table = table.filter(kept)
        table = later.drop_from(table, corpus) if later else table

        if len(table) <= validation_size:
            raise UserError(
                f"Of MAD's {len(kept):,} translated sentences {len(table):,} are left, too few to hold out "
                f"{validation_size:,}. Lower mad.validation_size, or loosen mad.filter."
            )
        held_out = np.zeros(len(table), bool)
        held_out[np.random.default_rng(seed).choice(len(table), validation_size, replace=False)] = True
        corpus.add("train", table.filter(~held_out))
        corpus.add("validation", table.filter(held_out))
    logger.info("MAD has %d usable sentences. Dropped: %s", len(table), Corpus(folder).dropped)

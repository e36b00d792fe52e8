"""Leaves out the rows of a corpus that have no features, or that the next corpus holds out, with the reasons."""

import logging
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.corpora.held_out import HeldOut
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

TOO_LATE = "most of the clip lies past its video's end"
GREATEST_LATE_SHARE = 0.2  # beyond it, the unit of time or the rate of the rows is wrong


def keep_usable(
    folder: Path, source: Corpus, store: FeatureStore | None, setting: str, timed: bool, later: HeldOut | None = None
) -> None:
    """`setting` tells the user where the video is set. `timed` also leaves out the clips that overrun their video."""
    with write_corpus(folder, source.name, source.languages, list(source.splits), source.extras) as writer:
        writer.inherit(source)
        for split, counts in source.splits.items():
            if not counts["texts"]:
                dropped = "".join(f" {count} texts were dropped: {why}." for why, count in source.dropped.items())
                raise UserError(
                    f"The {split} split of {source.name} is empty: its annotations hold too few different videos to "
                    f"fill {len(source.splits)} splits. Use the complete files.{dropped}"
                )
            lost: dict[str, str] = {}  # by video
            for batch in source.stream(split):
                if later and split != "test":
                    batch = later.drop_from(batch, writer, split)
                spans = batch.select(["id", "media_id", "start", "end"]).to_pylist() if store else []
                reasons = [_reason_to_drop(row, source, store, timed) for row in spans] if store else []
                for row, reason in zip(spans, reasons, strict=True):
                    if reason:
                        writer.drop([row["id"]], reason, split)
                        lost[row["media_id"]] = reason
                writer.add(split, batch.filter([not reason for reason in reasons]) if reasons else batch)
            if not writer.texts[split] and not lost:
                raise UserError(
                    f"translation.corpus holds out the whole {split} split of {source.name}. "
                    f"Take {source.name} out of translation.pretraining."
                )
            if not writer.texts[split]:
                raise UserError(
                    f"None of the {counts['clips']} clips in the {split} split of {source.name} has features "
                    f"({'; '.join(f'{why}: {count}' for why, count in Counter(lost.values()).most_common())}). "
                    f"Check {setting}.source and {setting}.path."
                )
            logger.info("%s %s: %d of %d texts", source.name, split, writer.texts[split], counts["texts"])


def check_times(corpus: Corpus, store: FeatureStore, setting: str) -> None:
    """Refuse features that cannot be on the clock of the corpus's clips."""
    found, late, example = 0, 0, None
    for split in corpus.splits:
        for batch in corpus.stream(split, ["media_id", "start", "end"]):
            rows = [row for row in batch.to_pylist() if row["media_id"] in store]
            overruns = [row for row in rows if _is_late(row, corpus, store)]
            found, late, example = found + len(rows), late + len(overruns), example or next(iter(overruns), None)
    if example and late > GREATEST_LATE_SHARE * found:
        raise UserError(
            f"{late:,} of the {found:,} texts of {corpus.name} lie past their video's end. One runs from "
            f"{example['start']:g} to {example['end']:g} s of {example['media_id']}, whose features last "
            f"{_duration(example, store):g} s. Give times in seconds from the start of each file, and check "
            f"{setting}.seconds_per_row. If the files are clips already cut, set columns.start and columns.end to null."
        )


def _reason_to_drop(row: Mapping[str, Any], corpus: Corpus, store: FeatureStore, timed: bool) -> str | None:
    if row["media_id"] not in store:
        return store.missing[row["media_id"]]
    return TOO_LATE if timed and _is_late(row, corpus, store) else None


def _duration(row: Mapping[str, Any], store: FeatureStore) -> float:
    return store.lengths[row["media_id"]] * store.spec.seconds_per_row


def _is_late(row: Mapping[str, Any], corpus: Corpus, store: FeatureStore) -> bool:
    """A last, partial window may have no row. A still suits a translation at any time, but no timed caption."""
    if len(corpus.languages) > 1 and store.is_still(row["media_id"]):
        return False
    return _duration(row, store) + store.spec.seconds_per_row < (row["start"] + row["end"]) / 2 < math.inf

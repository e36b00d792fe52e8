"""Completes the splits of a user's corpus, and keeps what is held out from being trained on."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.corpora.footage import Footage
from vidgloss.corpora.held_out import HeldOut
from vidgloss.errors import UserError
from vidgloss.evaluation.captions import require_latin
from vidgloss.experiments.own_files import LABELLED_BY
from vidgloss.settings.own import SPLITS, Splitting

logger = logging.getLogger(__name__)


Row = dict[str, Any]


def write_splits(
    folder: Path, given: Corpus, settings: Splitting, seed: int, later: HeldOut | None = None, marks: Path | None = None
) -> None:
    """A split that `given` lacks is drawn from its training rows. `marks` tell which of its videos are copies.

    A corpus for pretraining needs no test split. Whatever `settings.overlap` says, it is neither trained nor validated
    on what the `later` corpus holds out.
    """
    splits = [split for split in SPLITS if split != "test" or not later or given.splits[split]["texts"]]
    lacking = [split for split in splits[1:] if not given.splits[split]["texts"]]
    if later and _leaks(given, "validation", later).all():  # such as one validation file for both corpora
        lacking = ["validation"]
    places = _draw(given, lacking, settings, seed, later)
    held_rows, footage, overlaps = list[Row](), Footage(given.name, marks), Counter[str]()
    with write_corpus(folder, given.name, given.languages, splits, given.extras) as corpus:
        if models := given.details.get(LABELLED_BY):
            origins = {split: "train" if split in lacking else split for split in splits}
            corpus.details[LABELLED_BY] = {split: models[of] for split, of in origins.items() if of in models}
        counts = corpus.details["given"] = {}
        for split in reversed(splits):
            own = HeldOut(held_rows, given.languages, footage, footage) if split == "train" else None
            clips, texts = set[tuple[str, float, float]](), 0
            for batch in _batches(given, split, places):
                rows, kept = batch.to_pylist(), []
                texts += len(rows)
                clips.update((row["media_id"], row["start"], row["end"]) for row in rows if row["media_id"])
                leaks = later.overlaps(batch) if later and split != "test" else {}
                repeats = own.overlaps(batch) if own else {}
                for place, row in enumerate(rows):
                    reason = _flaw(row, given) or leaks.get(place)
                    if not reason and (overlap := repeats.get(place)):
                        overlaps[overlap] += 1
                        reason = overlap if settings.overlap == "drop" else None
                    if reason:
                        corpus.drop([row["id"]], reason, split)
                    else:
                        kept.append(row)
                corpus.add(split, kept)
                held_rows += [] if own else kept
            counts[split] = {"texts": texts, "clips": len(clips)}
            if not corpus.texts[split]:
                reasons = Counter(drop["reason"] for drop in corpus.drops if drop["split"] == split)
                remedy = f", or set corpora.{given.name}.overlap to keep" if overlaps else ""
                raise UserError(
                    f"corpora.{given.name}: none of the {texts:,} rows of the {split} split is usable "
                    f"({'; '.join(f'{why}: {count:,}' for why, count in reasons.items())}). Check its files{remedy}."
                )
        if settings.overlap == "keep":
            corpus.details["overlaps kept"] = overlaps
        for reason, count in Counter(drop["reason"] for drop in corpus.drops).items():
            logger.info("%s: %d texts left out: %s", given.name, count, reason)


def check_captions(given: Corpus) -> None:
    """Refuse captions that would all score alike."""
    first = next(given.stream("train", ["en"]), None)
    require_latin(first["en"].to_pylist() if first else [], f"corpora.{given.name}")


def _flaw(row: Row, corpus: Corpus) -> str | None:
    if not all(row[language] for language in corpus.languages):
        return "empty text"
    if row["media_id"]:
        return "no length" if row["end"] <= row["start"] else None
    return "no video id" if any(counts["clips"] for counts in corpus.splits.values()) else None


def _draw(
    given: Corpus, lacking: Sequence[str], settings: Splitting, seed: int, later: HeldOut | None
) -> NDArray[np.int8]:
    """For each training row, its split's place in SPLITS. Rows of one video, or else of one source, stay together."""
    if not lacking:
        return np.zeros(given.splits["train"]["texts"], np.int8)

    def key(row: Row) -> int:
        group = f"{seed}/{row['media_id'] or row[given.languages[0]].casefold()}".encode()
        return 0 if _flaw(row, given) else int.from_bytes(hashlib.blake2b(group, digest_size=8).digest())

    keys = np.fromiter((key(row) for batch in given.stream("train") for row in batch.to_pylist()), np.uint64)
    places = _share_out(keys, given, lacking, settings)
    # With one seed, two corpora of the same videos draw the same ones.
    if later and places[leaks := _leaks(given, "train", later)].any():
        return _share_out(np.where(leaks, 0, keys), given, lacking, settings)
    return places


def _leaks(given: Corpus, split: str, later: HeldOut) -> NDArray[np.bool_]:
    leaks, done = np.zeros(given.splits[split]["texts"], bool), 0
    for batch in given.stream(split):
        leaks[[done + place for place in later.overlaps(batch)]] = True
        done += len(batch)
    return leaks


def _share_out(
    keys: NDArray[np.uint64], given: Corpus, lacking: Sequence[str], settings: Splitting
) -> NDArray[np.int8]:
    """Rows with one key go to one split. Those with the key 0 are about to be dropped."""
    places = np.zeros(len(keys), np.int8)
    groups, sizes = np.unique(keys[keys > 0], return_counts=True)  # in the order of their hashes, so at random
    if len(groups) <= len(lacking):
        units = "videos" if given.splits["train"]["clips"] else "source sentences"
        raise UserError(
            f"corpora.{given.name} has {len(groups)} different {units} in its usable training rows, too few to "
            f"hold some out for {' and '.join(lacking)}. Give more, or state each row's split in a column `split`."
        )
    wanted = min(max(1, round(settings.held_out_share * sizes.sum())), settings.held_out_limit)
    for later, split in reversed(list(enumerate(lacking, 1))):  # leave a group for each later split, and for training
        taken = min(int(np.searchsorted(sizes.cumsum(), wanted)) + 1, len(groups) - later)
        places[(groups[0] <= keys) & (keys < groups[taken])] = SPLITS.index(split)
        groups, sizes = groups[taken:], sizes[taken:]
    return places


def _batches(given: Corpus, split: str, places: NDArray[np.int8]) -> Iterator[pa.RecordBatch]:
    """The rows that are given for a split, and then those that are drawn for it."""
    if split != "train":
        yield from given.stream(split)
    if SPLITS.index(split) not in places:
        return
    done = 0
    for batch in given.stream("train"):
        yield batch.filter(places[done : done + len(batch)] == SPLITS.index(split))
        done += len(batch)

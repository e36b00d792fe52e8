"""Completes the splits of a user's corpus, and keeps what is held out from being trained on."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.errors import UserError
from vidgloss.settings.own import SPLITS, Splitting

logger = logging.getLogger(__name__)

SAME_PAIR = "the same pair is held out"
SAME_FOOTAGE = "the same footage is held out"
FOREIGN_LETTERS = 0.2  # the greatest share in captions, whose scores read only ASCII

Row = dict[str, Any]


class HeldOut:
    """The pairs and the footage that a model is validated or tested on."""

    def __init__(self, languages: Sequence[str]) -> None:
        self.languages = languages
        self.pairs: set[tuple[str, ...]] = set()
        self.spans: dict[str, set[tuple[float, float]]] = defaultdict(set)

    def pair(self, row: Row) -> tuple[str, ...]:
        return tuple(row[language].casefold() for language in self.languages)

    def add(self, row: Row, footage: bool = True) -> None:
        if len(self.languages) > 1:  # one caption may well suit two videos
            self.pairs.add(self.pair(row))
        if footage and row["media_id"]:
            self.spans[row["media_id"]].add((row["start"], row["end"]))

    def overlap(self, row: Row) -> str | None:
        if any(start < row["end"] and row["start"] < end for start, end in self.spans.get(row["media_id"], ())):
            return SAME_FOOTAGE
        return SAME_PAIR if self.pair(row) in self.pairs else None


def write_splits(folder: Path, given: Corpus, settings: Splitting, seed: int, followed_by: Corpus | None) -> None:
    """A split that `given` lacks is drawn from its training rows.

    A corpus for pretraining is `followed_by` another. It needs no test split, and must not hold that one's.
    """
    splits = [split for split in SPLITS if split != "test" or not followed_by or given.splits[split]["texts"]]
    places = _draw(given, [split for split in splits[1:] if not given.splits[split]["texts"]], settings, seed)
    held_out, overlaps = HeldOut(given.languages), Counter[str]()
    if followed_by:
        for row in (row for split in SPLITS[1:] for row in followed_by.read(split).to_pylist()):
            held_out.add(row, footage=False)  # equal ids in two corpora need not be one video
    with write_corpus(folder, given.name, given.languages, splits) as corpus:
        counts = corpus.details["given"] = {}
        for split in reversed(splits):
            clips, texts = set[tuple[str, float, float]](), 0
            for rows in _batches(given, split, places):
                texts += len(rows)
                clips.update((row["media_id"], row["start"], row["end"]) for row in rows if row["media_id"])
                kept = []
                for row in rows:
                    reason = _flaw(row, given)
                    if not reason and split != "train":
                        held_out.add(row)
                    elif not reason and (overlap := held_out.overlap(row)):
                        overlaps[overlap] += 1
                        reason = overlap if settings.overlap == "drop" else None
                    if reason:
                        corpus.drop([row["id"]], reason, split)
                    else:
                        kept.append(row)
                corpus.add(split, kept)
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
    letters = [c for text in next(given.stream("train"), {"en": []})["en"] for c in text.as_py() if c.isalpha()]
    if sum(not letter.isascii() for letter in letters) > FOREIGN_LETTERS * len(letters):
        raise UserError(
            f"corpora.{given.name}: the captions are not in the Latin alphabet. Captions are scored with English "
            "METEOR, which would see nothing of them. Give English captions."
        )


def _flaw(row: Row, corpus: Corpus) -> str | None:
    if not all(row[language] for language in corpus.languages):
        return "empty text"
    if row["media_id"]:
        return "no length" if row["end"] <= row["start"] else None
    return "no video id" if any(counts["clips"] for counts in corpus.splits.values()) else None


def _draw(given: Corpus, lacking: Sequence[str], settings: Splitting, seed: int) -> NDArray[np.int8]:
    """For each training row, its split's place in SPLITS. Rows of one video, or else of one source, stay together."""
    places = np.zeros(given.splits["train"]["texts"], np.int8)
    if not lacking:
        return places

    def key(row: Row) -> int:
        group = f"{seed}/{row['media_id'] or row[given.languages[0]].casefold()}".encode()
        return 0 if _flaw(row, given) else int.from_bytes(hashlib.blake2b(group, digest_size=8).digest())

    keys = np.fromiter((key(row) for batch in given.stream("train") for row in batch.to_pylist()), np.uint64)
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


def _batches(given: Corpus, split: str, places: NDArray[np.int8]) -> Iterator[list[Row]]:
    if split != "train" and given.splits[split]["texts"]:
        yield from (batch.to_pylist() for batch in given.stream(split))
        return
    done = 0
    for batch in given.stream("train"):
        yield batch.filter(places[done : done + len(batch)] == SPLITS.index(split)).to_pylist()
        done += len(batch)

"""OpenSubtitles: two aligned text files become a corpus, a bounded number of lines at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import read_lines
from vidgloss.corpora.held_out import HeldOut
from vidgloss.errors import UserError
from vidgloss.experiments.sources import OPENSUBTITLES_CHINESE, OPENSUBTITLES_ENGLISH

BATCH_LINES = 100_000


def write_opensubtitles(
    folder: Path, english: Path, chinese: Path, validation_share: float, seed: int, later: HeldOut | None = None
) -> None:
    """Keep every pair that is not held out `later`, as it is, in the files' order, with its line number as its id."""
    random = np.random.default_rng(seed)
    with write_corpus(folder, "opensubtitles", ["en", "zh"], ["train", "validation"]) as corpus:
        lines = 0
        for en, zh in _aligned_batches(english, chinese):
            ids = pa.array(np.arange(lines + 1, lines + len(en) + 1)).cast(pa.string())
            batch = pa.table({"id": ids, "en": en, "zh": zh})
            lines += len(batch)
            batch = later.drop_from(batch, corpus) if later else batch
            # Each batch tops the validation split up to its share, so one pass gives the exact size.
            wanted = max(1, round(lines * validation_share)) - corpus.texts["validation"]
            held_out = random.permutation(len(batch)) < wanted
            corpus.add("train", batch.filter(~held_out))
            corpus.add("validation", batch.filter(held_out))
        if dropped := len(corpus.drops):
            given = {**corpus.texts, "train": corpus.texts["train"] + dropped}
            corpus.details["given"] = {split: {"texts": texts, "clips": 0} for split, texts in given.items()}
        if not corpus.texts["train"]:
            lost = f" ({dropped} of them held out by the next corpus)" * bool(dropped)
            raise UserError(
                f"{english} has {lines} lines{lost}, which leaves none for training. "
                "Use the whole file, or lower opensubtitles.validation_share."
            )


def _aligned_batches(english: Path, chinese: Path) -> Iterator[tuple[list[str], list[str]]]:
    sides = read_lines(english, OPENSUBTITLES_ENGLISH), read_lines(chinese, OPENSUBTITLES_CHINESE)
    lines = 0
    while True:
        en, zh = (list(islice(side, BATCH_LINES)) for side in sides)
        if len(en) != len(zh):
            totals = [lines + len(batch) + sum(1 for _ in side) for batch, side in zip((en, zh), sides, strict=True)]
            raise UserError(
                f"The English side of OpenSubtitles ({english}) has {totals[0]:,} lines, and the Chinese side "
                f"({chinese}) has {totals[1]:,}. They must match line for line. Is one of them incomplete?"
            )
        if not en:
            return
        lines += len(en)
        yield en, zh

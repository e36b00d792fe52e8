"""A corpus: counts, lengths, drops and samples, at a cost that does not grow with its size."""

import math
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from vidgloss.artifacts.corpus import Corpus
from vidgloss.inspection.layout import Blocks, counted, evenly, facts, grid, spread

MEASURED_ROWS = 8_000  # of a split
PLACES = 8  # in a larger split, that they are taken from


def corpus(folder: Path) -> Blocks:
    data = Corpus(folder)
    yield facts(f"Corpus {data.name}", {"languages": data.languages, **data.details})
    sizes = [[split, counts["texts"], counts["clips"] or None] for split, counts in data.splits.items()]
    yield grid("Size", ["split", "texts", "clips"], sizes)
    yield counted("Texts dropped", data.dropped) or "No text was dropped."
    samples = {split: _sample(folder / f"{split}.parquet") for split in data.splits}
    for split, rows in samples.items():
        lengths = {}
        for language in data.languages:
            texts = [row[language] for row in rows if row[language] is not None]
            lengths[f"{language} characters"] = spread(map(len, texts))
            words = [len(text.split()) for text in texts]
            if sum(words) > 2 * len(words):  # the language puts spaces between its words
                lengths[f"{language} words"] = spread(words)
        if seconds := [row["end"] - row["start"] for row in rows if row["end"] not in (None, math.inf)]:
            lengths["seconds"] = spread(seconds)
        part = f", from {len(rows):,} of its texts" if len(rows) < data.splits[split]["texts"] else ""
        yield facts(f"Lengths in {split}{part}", lengths) if rows else ""
    for split, row in evenly([(split, row) for split, rows in samples.items() for row in rows]):
        yield facts(f"Sample from {split}", row)


def _sample(path: Path) -> list[dict[str, Any]]:
    """All the rows of a small file, or the first few of several row groups. The buffer keeps the rest unread."""
    file = pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
    if file.metadata.num_rows <= MEASURED_ROWS:
        return file.read().to_pylist()
    groups = evenly(range(file.num_row_groups), PLACES)
    return [
        row
        for group in groups
        for batch in islice(file.iter_batches(MEASURED_ROWS // len(groups), [group], use_threads=False), 1)
        for row in batch.to_pylist()
    ]

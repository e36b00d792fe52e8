"""A tokenizer, and a corpus that one has tokenised."""

from pathlib import Path

import numpy as np

from vidgloss.artifacts.tokens import read_details
from vidgloss.inspection.layout import Blocks, facts, grid
from vidgloss.text.tokenizers import WordTokenizer, load_tokenizer


def tokenizer(folder: Path) -> Blocks:
    loaded = load_tokenizer(folder)
    kind = "lower-cased words" if isinstance(loaded, WordTokenizer) else "SentencePiece BPE"
    samples = [loaded.decode([number]) for number in range(len(loaded))[::-1][:: len(loaded) // 16 + 1]]
    yield facts("Tokenizer", {"kind": kind, "size": len(loaded), "samples": " | ".join(filter(None, samples))})


def tokens(folder: Path) -> Blocks:
    details = read_details(folder)
    rates = details.pop("mask_rates")
    yield facts("Tokenised corpus", details)
    rows = []
    for split, rate in rates.items():
        lengths = np.fromfile(folder / f"{split}.lengths", "<i4")  # each counts one marker too
        total = int(lengths.sum()) - len(lengths)
        rows.append(
            [split, len(lengths), total, total / max(1, len(lengths)), int(lengths.max(initial=1)) - 1, 100 * rate]
        )
    yield grid("Size", ["split", "sentences", "tokens", "mean", "longest", "masked %"], rows)

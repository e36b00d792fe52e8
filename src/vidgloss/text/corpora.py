"""Sampling and tokenising whole corpora, a bounded number of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.tokens import Sentences, write_details, write_split
from vidgloss.errors import UserError
from vidgloss.runs import Mask
from vidgloss.text.masking import mask_sentence
from vidgloss.text.tokenizers import Tokenizer


def training_sentences(corpus: Corpus, sample: int | None = None, seed: int = 0) -> Iterator[str]:
    """The training split's sentences in all its languages, from at most `sample` random rows."""
    total = corpus.splits["train"]["texts"]
    chosen, done = np.random.default_rng(seed).permutation(total) < (sample or total), 0
    for rows in corpus.stream("train", corpus.languages):
        for column in rows.filter(chosen[done : done + len(rows)]).columns:
            yield from column.to_pylist()
        done += len(rows)


def tokenize_corpus(corpus: Corpus, tokenizer: Tokenizer, language: str, mask: Mask, seed: int, out: Path) -> None:
    """Mask and tokenise one language of every split. A sentence's mask depends only on the seed and its id."""
    if language not in corpus.languages:
        raise UserError(f"{corpus.name} has {' and '.join(corpus.languages)}, not {language}. Check translation.pair.")
    hidden: Counter[str] = Counter()
    words: Counter[str] = Counter()

    def pieces(split: str) -> Iterator[Sentences]:
        for rows in corpus.stream(split, ["id", language]):
            sentences = rows[language].to_pylist()
            for number, row_id in enumerate(rows["id"].to_pylist() if mask.percent else []):
                sentences[number], masked, total = mask_sentence(sentences[number], mask, language, f"{seed}/{row_id}")
                hidden[split] += masked
                words[split] += total
            yield Sentences.of(tokenizer.encode(sentences))

    with atomic_folder(out) as folder:
        for split in corpus.splits:
            write_split(folder, split, pieces(split))
        rates = {split: hidden[split] / max(1, words[split]) for split in corpus.splits}
        write_details(folder, {"corpus": corpus.name, "language": language, "mask": str(mask), "mask_rates": rates})

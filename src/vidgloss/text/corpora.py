"""Sampling and tokenising whole corpora, a bounded number of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.tokens import END, START, Sentences, write_details, write_split
from vidgloss.errors import UserError
from vidgloss.runs import Mask
from vidgloss.text.masking import mask_sentence
from vidgloss.text.published_tokenizer import PublishedTokenizer
from vidgloss.text.tokenizers import SPACE_MARK, Tokenizer


def training_sentences(corpus: Corpus, sample: int | None = None, seed: int = 0) -> Iterator[str]:
    """The training split's sentences in all its languages, from at most `sample` random rows."""
    total = corpus.splits["train"]["texts"]
    chosen, done = np.random.default_rng(seed).permutation(total) < (sample or total), 0
    for rows in corpus.stream("train", corpus.languages):
        for column in rows.filter(chosen[done : done + len(rows)]).columns:
            yield from column.to_pylist()
        done += len(rows)


def encode_column(tokenizer: Tokenizer, sentences: pa.StringArray, language: str | None = None) -> Sentences:
    """What `tokenizer.encode` gives. No token reaches across a space, so each distinct word is encoded only once."""
    if isinstance(tokenizer, PublishedTokenizer):  # of which that is not known
        return Sentences.of(tokenizer.encode(sentences.to_pylist(), language))
    words = pc.split_pattern(sentences, " ")
    distinct = words.flatten().dictionary_encode()
    if pc.any(
        pc.ends_with(distinct.dictionary, SPACE_MARK)
    ).as_py():  # dropped from the end of a text, but not within it
        return Sentences.of(tokenizer.encode(sentences.to_pylist()))
    tokens = pa.array(tokenizer.encode(distinct.dictionary.to_pylist()), pa.list_(pa.int32())).take(distinct.indices)
    bounds = tokens.offsets.take(words.offsets).to_numpy().astype(np.int64)
    ids = np.insert(tokens.flatten().to_numpy(), bounds.repeat(2)[1:-1], np.tile([START, END], len(sentences)))
    return Sentences.from_lengths(ids, np.diff(bounds) + 1)


def tokenize_corpus(corpus: Corpus, tokenizer: Tokenizer, language: str, mask: Mask, seed: int, out: Path) -> None:
    """Mask and tokenise one language of every split. A sentence's mask depends only on the seed and its id."""
    if language not in corpus.languages:
        raise UserError(f"{corpus.name} has {' and '.join(corpus.languages)}, not {language}. Check translation.pair.")
    hidden: Counter[str] = Counter()
    words: Counter[str] = Counter()

    def masked(split: str, rows: pa.RecordBatch) -> Iterator[str]:
        for row_id, sentence in zip(rows["id"].to_pylist(), rows[language].to_pylist(), strict=True):
            shown, count, total = mask_sentence(sentence, mask, language, f"{seed}/{row_id}")
            hidden[split] += count
            words[split] += total
            yield shown

    def pieces(split: str) -> Iterator[Sentences]:
        for rows in corpus.stream(split, ["id", language] if mask.percent else [language]):
            yield encode_column(
                tokenizer, pa.array(masked(split, rows), pa.string()) if mask.percent else rows[language], language
            )

    with atomic_folder(out) as folder:
        for split in corpus.splits:
            write_split(folder, split, pieces(split))
        rates = {split: hidden[split] / max(1, words[split]) for split in corpus.splits}
        write_details(folder, {"corpus": corpus.name, "language": language, "mask": str(mask), "mask_rates": rates})

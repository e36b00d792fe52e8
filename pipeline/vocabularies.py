"""Tokenizers, and corpora as their tokens. Each function is a stage.

python pipeline/vocabularies.py train_words --corpus corpora/vatex --min-count 5 --tokenizer tokenizer/words
"""

from pathlib import Path

import numpy as np

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.stage import run_stage
from vidgloss.inference.events import read_events
from vidgloss.runs import Mask
from vidgloss.text import corpora as corpus_text
from vidgloss.text.caption_words import caption_words
from vidgloss.text.glove import EMBEDDINGS_FILE, glove_embeddings
from vidgloss.text.tokenizers import PieceTokenizer, WordTokenizer, load_tokenizer


def train_pieces(corpora: list[Path], pieces: int, sample: int, seed: int, tokenizer: Path) -> None:
    """Train a study's joint SentencePiece model on a seeded sample of each corpus's training split."""
    sentences = [
        sentence for corpus in corpora for sentence in corpus_text.training_sentences(Corpus(corpus), sample, seed)
    ]
    with atomic_folder(tokenizer) as folder:
        PieceTokenizer.train(sentences, pieces).save(folder)


def train_words(corpus: Path, min_count: int, tokenizer: Path) -> None:
    """Build the LSTM baseline's vocabulary from a corpus's training split."""
    with atomic_folder(tokenizer) as folder:
        WordTokenizer.train(corpus_text.training_sentences(Corpus(corpus)), min_count).save(folder)


def tokenize_corpus(corpus: Path, tokenizer: Path, language: str, mask: str, seed: int, tokens: Path) -> None:
    """Mask and tokenise one language of a corpus, once for all the runs that read it."""
    corpus_text.tokenize_corpus(Corpus(corpus), load_tokenizer(tokenizer), language, Mask.parse(mask), seed, tokens)


def caption_vocabulary(corpus: Path, vocabulary: Path, glove: Path | None = None, width: int | None = None) -> None:
    """Collect the words of the training captions and, given GloVe, their vectors."""
    tokenizer = WordTokenizer.train(caption_words(event["text"]) for event in read_events(Corpus(corpus), "train"))
    with atomic_folder(vocabulary) as folder:
        tokenizer.save(folder)
        if glove and width:
            np.save(folder / EMBEDDINGS_FILE, glove_embeddings(glove, tokenizer.words, width))


if __name__ == "__main__":
    run_stage(train_pieces, train_words, tokenize_corpus, caption_vocabulary)

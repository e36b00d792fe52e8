"""Collect the words of the training captions and, given GloVe, their vectors.

python pipeline/caption_vocabulary.py --corpus corpora/activitynet --glove resources/glove/glove.840B.300d.zip \
    --width 300 --vocabulary tokenizer/captions
"""

from pathlib import Path

import numpy as np

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.stage import run_stage
from vidgloss.inference.events import read_events
from vidgloss.text.caption_words import caption_words
from vidgloss.text.glove import EMBEDDINGS_FILE, glove_embeddings
from vidgloss.text.tokenizers import WordTokenizer


def main(corpus: Path, vocabulary: Path, glove: Path | None = None, width: int | None = None) -> None:
    tokenizer = WordTokenizer.train(caption_words(event["text"]) for event in read_events(Corpus(corpus), "train"))
    with atomic_folder(vocabulary) as folder:
        tokenizer.save(folder)
        if glove and width:
            np.save(folder / EMBEDDINGS_FILE, glove_embeddings(glove, tokenizer.words, width))


if __name__ == "__main__":
    run_stage(main)

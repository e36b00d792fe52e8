"""Build the LSTM baseline's vocabulary from a corpus's training split.

python pipeline/train_words.py --corpus corpora/vatex --min-count 5 --tokenizer tokenizer/words
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.stage import run_stage
from vidgloss.text.corpora import training_sentences
from vidgloss.text.tokenizers import WordTokenizer


def main(corpus: Path, min_count: int, tokenizer: Path) -> None:
    with atomic_folder(tokenizer) as folder:
        WordTokenizer.train(training_sentences(Corpus(corpus)), min_count).save(folder)


if __name__ == "__main__":
    run_stage(main)

"""Mask and tokenise one language of a corpus, once for all the runs that read it.

    python pipeline/tokenize_corpus.py --corpus corpora/vatex --tokenizer tokenizer/pieces --language en \
        --mask end30 --seed 1 --tokens tokens/pieces/vatex/en-end30
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.runs import Mask
from vidgloss.text.corpora import tokenize_corpus
from vidgloss.text.tokenizers import load_tokenizer


def main(corpus: Path, tokenizer: Path, language: str, mask: str, seed: int, tokens: Path) -> None:
    tokenize_corpus(Corpus(corpus), load_tokenizer(tokenizer), language, Mask.parse(mask), seed, tokens)


if __name__ == "__main__":
    run_stage(main)

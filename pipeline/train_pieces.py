"""Train a study's joint SentencePiece model on a seeded sample of each corpus's training split.

    python pipeline/train_pieces.py --corpora corpora/vatex corpora/mad --pieces 24000 --sample 1000000 \
        --seed 1 --tokenizer tokenizer/pieces
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.stage import run_stage
from vidgloss.text.corpora import training_sentences
from vidgloss.text.tokenizers import PieceTokenizer


def main(corpora: list[Path], pieces: int, sample: int, seed: int, tokenizer: Path) -> None:
    sentences = [sentence for corpus in corpora for sentence in training_sentences(Corpus(corpus), sample, seed)]
    with atomic_folder(tokenizer) as folder:
        PieceTokenizer.train(sentences, pieces).save(folder)


if __name__ == "__main__":
    run_stage(main)

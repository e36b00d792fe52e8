"""Fetch a published translator, and store it as a model for one pair. It is then also the tokenizer of its runs.

python pipeline/fetch_translator.py --weights hf:google-t5/t5-small --pair en-de --model published/t5-small-en-de
"""

from pathlib import Path

from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.model import write_model
from vidgloss.cli.stage import run_stage
from vidgloss.inference.published_translator import import_translator


def main(weights: str, pair: str, model: Path) -> None:
    imported = import_translator(weights, pair)
    with atomic_folder(model) as folder:
        write_model(folder, imported.card, imported.weights)
        imported.tokenizer.save(folder)


if __name__ == "__main__":
    run_stage(main)

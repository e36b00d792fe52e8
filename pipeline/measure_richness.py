"""Measure the lexical richness of a corpus's English training split, or of OpenSubtitles' English file.

python pipeline/measure_richness.py --text corpora/msrvtt --seed 1 --richness richness/msrvtt.json
"""

from collections.abc import Iterable
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import read_lines, write_metadata
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.richness import VERSION, measure_richness
from vidgloss.experiments.sources import OPENSUBTITLES_ENGLISH


def main(text: Path, seed: int, richness: Path) -> None:
    sentences: Iterable[str]
    if text.is_dir():
        sentences = (sentence for batch in Corpus(text).stream("train", ["en"]) for sentence in batch["en"].to_pylist())
    else:
        sentences = read_lines(text, OPENSUBTITLES_ENGLISH)
    write_metadata(richness, "lexical richness", VERSION, measure_richness(sentences, seed, str(text)))


if __name__ == "__main__":
    run_stage(main)

"""Read MAD's training annotations, version 1 (JSON) or 2 (CSV), as an unfiltered English corpus.

python pipeline/prepare_mad.py --annotations MAD_train.json --corpus corpora/nominal/mad
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.corpora.mad import write_nominal_mad


def main(annotations: Path, corpus: Path) -> None:
    write_nominal_mad(corpus, annotations)


if __name__ == "__main__":
    run_stage(main)

"""Draw the splits that a user's corpus lacks, and drop its unusable rows and those that would leak into training.

python pipeline/split_own_corpus.py --given corpora/given/talks --splitting '{"held_out_share": 0.1}' --seed 1 \
    --corpus corpora/nominal/talks
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.splits import write_splits
from vidgloss.settings.own import Splitting


def main(
    given: Path,
    splitting: Splitting,
    seed: int,
    corpus: Path,
    followed_by: Path | None = None,
    marks: Path | None = None,
    later_marks: Path | None = None,
) -> None:
    source = Corpus(given)
    write_splits(corpus, source, splitting, seed, held_out_later(source.name, followed_by, marks, later_marks), marks)


if __name__ == "__main__":
    run_stage(main)

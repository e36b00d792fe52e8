"""Keep MAD's pairs that pass the COMET-QE filter and have video, and hold out a validation set.

python pipeline/filter_mad.py --translated corpora/translated/mad --features features/mad --validation-size 10000 \\
    --seed 1 --scores comet/mad.json --quality '{"threshold": 0, "keep_fraction": null}' --corpus corpora/mad
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.mad import write_mad
from vidgloss.settings.corpora import QualityFilterSettings


def main(
    translated: Path,
    features: Path,
    validation_size: int,
    seed: int,
    corpus: Path,
    scores: Path | None = None,
    quality: QualityFilterSettings | None = None,
    followed_by: Path | None = None,
    marks: Path | None = None,
    later_marks: Path | None = None,
) -> None:
    later = held_out_later("mad", followed_by, marks, later_marks)
    estimates = SegmentScores.read(scores) if scores else None
    write_mad(corpus, Corpus(translated), FeatureStore(features), estimates, quality, validation_size, seed, later)


if __name__ == "__main__":
    run_stage(main)

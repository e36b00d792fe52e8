"""From a corpus as it is given to the rows that models use. Each function is a stage.

python pipeline/filter_corpora.py keep_usable_clips --nominal corpora/nominal/vatex --corpus corpora/vatex
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.activitynet import check_coverage
from vidgloss.corpora.footage import write_marks
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.mad import write_mad
from vidgloss.corpora.splits import write_splits
from vidgloss.corpora.usable import check_times, keep_usable
from vidgloss.media.listings import read_whereabouts
from vidgloss.settings.corpora import QualityFilterSettings
from vidgloss.settings.own import Splitting


def mark_videos(
    features: Path, cache: Path, marks: Path, videos: Path | None = None, folder: Path | None = None
) -> None:
    """Record what tells each video of a corpus under any name, so that held-out footage is found in other rows."""
    write_marks(marks, FeatureStore(features), folder, read_whereabouts(videos) if videos else {}, cache / "checksums")


def split_own_corpus(
    given: Path,
    splitting: Splitting,
    seed: int,
    corpus: Path,
    followed_by: Path | None = None,
    marks: Path | None = None,
    later_marks: Path | None = None,
) -> None:
    """Draw the splits that a user's corpus lacks, and drop rows that are unusable or would leak into training."""
    source = Corpus(given)
    write_splits(corpus, source, splitting, seed, held_out_later(source.name, followed_by, marks, later_marks), marks)


def filter_mad(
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
    """Keep MAD's pairs that pass the COMET-QE filter and have video, and hold out a validation set."""
    later = held_out_later("mad", followed_by, marks, later_marks)
    estimates = SegmentScores.read(scores) if scores else None
    write_mad(corpus, Corpus(translated), FeatureStore(features), estimates, quality, validation_size, seed, later)


def keep_usable_clips(
    nominal: Path,
    corpus: Path,
    features: Path | None = None,
    audio: Path | None = None,
    setting: str | None = None,
    followed_by: Path | None = None,
    marks: Path | None = None,
    later_marks: Path | None = None,
) -> None:
    """Drop the rows of a corpus whose clips have no features, with the reasons. No split may be left empty.

    A user's own corpus comes with `--setting`, which names its video's settings, and has its times checked too.
    """
    source, video = Corpus(nominal), FeatureStore(features) if features else None
    if video and setting:
        check_times(source, video, setting)
    if video and audio:
        check_coverage(sound := FeatureStore(audio), "audio", source.name, video.lengths)
        check_times(source, sound, "captioning.audio")
    later = held_out_later(source.name, followed_by, marks, later_marks)
    keep_usable(corpus, source, video, setting or f"{source.name}.video", timed=bool(setting), later=later)


if __name__ == "__main__":
    run_stage(mark_videos, split_own_corpus, filter_mad, keep_usable_clips)

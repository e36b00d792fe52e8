"""Drop the rows of a corpus whose clips have no features, with the reasons. No split may be left empty.

A user's own corpus comes with `--setting`, which names its video's settings, and has its times checked too.

python pipeline/keep_usable_clips.py --nominal results/paper/corpora/nominal/vatex \
    --features results/paper/features/vatex --corpus results/paper/corpora/vatex
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.activitynet import check_coverage
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.usable import check_times, keep_usable


def main(
    nominal: Path,
    corpus: Path,
    features: Path | None = None,
    audio: Path | None = None,
    setting: str | None = None,
    followed_by: Path | None = None,
    marks: Path | None = None,
    later_marks: Path | None = None,
) -> None:
    source, video = Corpus(nominal), FeatureStore(features) if features else None
    if video and setting:
        check_times(source, video, setting)
    if video and audio:
        check_coverage(sound := FeatureStore(audio), "audio", source.name, video.lengths)
        check_times(source, sound, "captioning.audio")
    later = held_out_later(source.name, followed_by, marks, later_marks)
    keep_usable(corpus, source, video, setting or f"{source.name}.video", timed=bool(setting), later=later)


if __name__ == "__main__":
    run_stage(main)

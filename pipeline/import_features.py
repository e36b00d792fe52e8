"""Copy given features into a feature store. With --cache, studies share one store of the file at --path.

python pipeline/import_features.py --wanted results/paper/clips/vatex/wanted.json --path my/features.h5 \
    --naming vatex --encoder clip-l14 --features results/paper/features/vatex
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.media.imported_features import given_spec, import_features, import_once
from vidgloss.media.listings import WantedClip, read_wanted
from vidgloss.settings.given_features import NAMINGS


def main(
    wanted: Path,
    path: Path,
    naming: str,
    encoder: str,
    features: Path,
    seconds_per_row: float | None = None,
    cache: Path | None = None,
) -> None:
    if wanted.is_dir():  # a corpus, whose training videos are wanted whole
        videos = Corpus(wanted).read("train", ["media_id"])["media_id"].unique().to_pylist()
        clips = [WantedClip(video, video) for video in sorted(videos)]
    else:
        clips = read_wanted(wanted)
    spec = given_spec(NAMINGS[naming], encoder, seconds_per_row)
    if cache:
        import_once(clips, path, NAMINGS[naming], spec, features, cache / "features")
    else:
        import_features(clips, path, NAMINGS[naming], spec, features)


if __name__ == "__main__":
    run_stage(main)

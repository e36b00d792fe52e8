"""Copy the features of a user's whole videos into a feature store. An unknown encoder's width is that of its files.

python pipeline/import_own_features.py --wanted clips/talks/wanted.json --path my/features --encoder resnet \
    --seconds-per-row 0.5 --features features/talks
"""

from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.cli.stage import run_stage
from vidgloss.media.encoders import encoder_spec
from vidgloss.media.imported_features import import_features, usual_width
from vidgloss.media.listings import read_wanted


def main(wanted: Path, path: Path, encoder: str, features: Path, seconds_per_row: float | None = None) -> None:
    clips = read_wanted(wanted)
    known = encoder in ENCODERS
    spec = encoder_spec(encoder) if known else FeatureSpec(encoder, "the user's", usual_width(clips, path), 0)
    with write_features(features, replace(spec, seconds_per_row=seconds_per_row or spec.seconds_per_row)) as store:
        import_features(clips, path, store)


if __name__ == "__main__":
    run_stage(main)

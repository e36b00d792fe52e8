"""Copy BMT's features of one stream, or the user's own, into a feature store.

python pipeline/import_activitynet_features.py --wanted wanted.json --path resources/activitynet/vggish_npy.zip \
    --encoder vggish --features results/paper/features/activitynet-audio
"""

from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.bmt_features import BMT_SPECS, import_video_features
from vidgloss.media.encoders import encoder_spec
from vidgloss.media.listings import read_wanted


def main(wanted: Path, path: Path, encoder: str, features: Path, seconds_per_row: float | None = None) -> None:
    unknown = FeatureSpec(encoder, "the user's", width=0, seconds_per_row=0)
    spec = BMT_SPECS.get(encoder) or (encoder_spec(encoder) if encoder in ENCODERS else unknown)
    spec = replace(spec, seconds_per_row=seconds_per_row or spec.seconds_per_row)
    import_video_features([clip.media_id for clip in read_wanted(wanted)], path, spec, features)


if __name__ == "__main__":
    run_stage(main)

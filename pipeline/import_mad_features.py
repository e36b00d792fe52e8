"""Convert the HDF5 features of MAD's training movies to a feature store, which studies share through the cache.

python pipeline/import_mad_features.py --source CLIP_L14_frames_features_5fps.h5 --nominal corpora/nominal/mad \\
    --encoder clip-l14 --cache results/cache --features features/mad
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.mad_features import import_mad_features
from vidgloss.media.encoders import encoder_spec


def main(source: Path, nominal: Path, encoder: str, cache: Path, features: Path) -> None:
    movies = Corpus(nominal).read("train", ["media_id"])["media_id"].unique().to_pylist()
    import_mad_features(features, source, movies, encoder_spec(encoder), cache)


if __name__ == "__main__":
    run_stage(main)

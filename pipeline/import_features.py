"""Copy the user's own features into a feature store.

python pipeline/import_features.py --wanted results/paper/clips/vatex/wanted.json --path my/features.h5 \
    --encoder clip-l14 --features results/paper/features/vatex
"""

import logging
from pathlib import Path

from vidgloss.artifacts.features import write_features
from vidgloss.cli.stage import run_stage
from vidgloss.media.imported_features import IMPORTED_SPECS, import_features
from vidgloss.media.listings import read_wanted

logger = logging.getLogger("vidgloss")


def main(wanted: Path, path: Path, encoder: str, features: Path) -> None:
    clips = read_wanted(wanted)
    with write_features(features, IMPORTED_SPECS[encoder]) as store:
        import_features(clips, path, store)
    logger.info("%d of %d clips have features.", len(store.lengths), len(clips))


if __name__ == "__main__":
    run_stage(main)

"""Turn ActivityNet's annotations into a corpus of the events that have features, and count the rest.

python pipeline/prepare_activitynet.py --annotations train.json val_2.json val_1.json \
    --video features/activitynet-video --audio features/activitynet-audio --corpus corpora/activitynet
"""

from pathlib import Path

from vidgloss.artifacts.features import FeatureStore
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.activitynet import read_splits, write_timed_captions


def main(annotations: list[Path], video: Path, corpus: Path, audio: Path | None = None) -> None:
    sound = FeatureStore(audio) if audio else None
    write_timed_captions(corpus, "activitynet", read_splits(annotations), FeatureStore(video), sound)


if __name__ == "__main__":
    run_stage(main)

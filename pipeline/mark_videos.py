"""Record what tells each video of a corpus under any name, so that held-out footage is found in other rows.

python pipeline/mark_videos.py --features features/talks --videos clips/talks/found.json --folder my/clips \
    --cache results/cache/features --marks clips/talks/marks.json
"""

from pathlib import Path

from vidgloss.artifacts.features import FeatureStore
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.footage import write_marks
from vidgloss.media.listings import read_whereabouts


def main(features: Path, cache: Path, marks: Path, videos: Path | None = None, folder: Path | None = None) -> None:
    write_marks(marks, FeatureStore(features), folder, read_whereabouts(videos) if videos else {}, cache / "checksums")


if __name__ == "__main__":
    run_stage(main)

"""List the videos that ActivityNet's annotations name.

python pipeline/list_activitynet_videos.py --annotations train.json val_2.json val_1.json --wanted wanted.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.corpora.activitynet import read_splits
from vidgloss.media.listings import WantedClip, write_wanted


def main(annotations: list[Path], wanted: Path) -> None:
    videos = dict.fromkeys(video for split in read_splits(annotations).values() for video in split)
    write_wanted(wanted, (WantedClip(video, video.removeprefix("v_")) for video in videos))


if __name__ == "__main__":
    run_stage(main)

"""Record which file in the user's folder holds each clip.

python pipeline/find_videos.py --wanted results/paper/clips/vatex/wanted.json --folder my/clips \
    --videos results/paper/clips/vatex/videos.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.media.listings import read_wanted, write_whereabouts
from vidgloss.media.video_folder import find_videos


def main(wanted: Path, folder: Path, videos: Path) -> None:
    write_whereabouts(videos, find_videos(read_wanted(wanted), folder))


if __name__ == "__main__":
    run_stage(main)

"""Retry the downloads that failed for a passing reason, and record where each clip lies or why it is gone.

python pipeline/finish_downloads.py --wanted results/paper/clips/vatex/wanted.json --cache results/cache/downloads \
    --download '{"url": ...}' --stall-seconds 120 --videos results/paper/clips/vatex/videos.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.media.downloads import Downloads
from vidgloss.media.listings import read_wanted, write_whereabouts
from vidgloss.settings.video import DownloadSettings


def main(wanted: Path, cache: Path, download: DownloadSettings, stall_seconds: float, videos: Path) -> None:
    write_whereabouts(videos, Downloads(cache, download, stall_seconds).last_pass(read_wanted(wanted)))


if __name__ == "__main__":
    run_stage(main)

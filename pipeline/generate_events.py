"""Generate the demo's stand-in for ActivityNet Captions: videos with sound, and three annotation files.

python pipeline/generate_events.py --seed 1 --videos results/demo/inputs/activitynet/videos
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.demo.events import generate_events


def main(seed: int, videos: Path) -> None:
    generate_events(videos.parent, seed)


if __name__ == "__main__":
    run_stage(main)

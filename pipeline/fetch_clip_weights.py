"""Download CLIP's weights into Hugging Face's cache, so that the nodes that extract features need no network.

python pipeline/fetch_clip_weights.py --encoder clip-l14 --receipt results/paper/weights/clip-l14.txt
"""

from pathlib import Path

from vidgloss.artifacts.files import write_text
from vidgloss.cli.stage import run_stage
from vidgloss.media.clip import fetch_weights
from vidgloss.media.encoders import CLIP_SPECS


def main(encoder: str, receipt: Path) -> None:
    write_text(receipt, fetch_weights(CLIP_SPECS[encoder]) + "\n")


if __name__ == "__main__":
    run_stage(main)

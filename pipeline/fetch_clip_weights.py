"""Download an encoder's weights, so that the nodes that extract features need no network.

python pipeline/fetch_clip_weights.py --encoder clip-l14 --receipt results/paper/weights/clip-l14.txt
"""

from pathlib import Path

from vidgloss.artifacts.files import write_text
from vidgloss.cli.stage import run_stage
from vidgloss.media.encoders import load_encoder


def main(encoder: str, receipt: Path) -> None:
    write_text(receipt, "".join(f"{path}\n" for path in load_encoder(encoder).fetch()))


if __name__ == "__main__":
    run_stage(main)

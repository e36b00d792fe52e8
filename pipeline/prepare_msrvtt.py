"""Read MSR-VTT's training captions, from the official file or the repackaged archive.

python pipeline/prepare_msrvtt.py --annotations train_val_videodatainfo.json --corpus corpora/msrvtt
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.corpora.msrvtt import write_msrvtt


def main(annotations: Path, corpus: Path) -> None:
    write_msrvtt(corpus, annotations)


if __name__ == "__main__":
    run_stage(main)

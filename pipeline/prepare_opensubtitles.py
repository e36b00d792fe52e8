"""Split OpenSubtitles' two text files, zipped or not, into a training and a validation set.

python pipeline/prepare_opensubtitles.py --english en-zh_cn.txt.zip --chinese en-zh_cn.txt.zip \\
    --validation-share 0.05 --seed 1 --corpus corpora/opensubtitles
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.opensubtitles import write_opensubtitles


def main(
    english: Path, chinese: Path, validation_share: float, seed: int, corpus: Path, followed_by: Path | None = None
) -> None:
    write_opensubtitles(corpus, english, chinese, validation_share, seed, held_out_later("opensubtitles", followed_by))


if __name__ == "__main__":
    run_stage(main)

"""Copy a user's files into a corpus as they are, and list its videos. No seed is used, so a new one repeats neither.

python pipeline/read_own_corpus.py --corpus corpora/given/talks --wanted clips/talks/wanted.json --layout \
    '{"name": "talks", "languages": ["en", "de"], "files": {"file": "talks.csv"}, "columns": ..., ...}'
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.own import write_given
from vidgloss.corpora.splits import check_captions
from vidgloss.errors import UserError
from vidgloss.media.listings import WantedClip, write_wanted
from vidgloss.settings.own import Layout


def main(layout: Layout, corpus: Path, wanted: Path) -> None:
    videos = write_given(corpus, layout)
    if "video" in layout.columns and not videos:
        raise UserError(f"No row of {layout.name} names a video. Check corpora.{layout.name}.columns.video.")
    if not layout.languages:
        check_captions(Corpus(corpus))
    write_wanted(wanted, (WantedClip(video, video) for video in videos))


if __name__ == "__main__":
    run_stage(main)

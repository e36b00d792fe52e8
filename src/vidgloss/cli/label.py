"""`vidgloss label`: pseudo-captions of unlabelled videos, to train a student on."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from vidgloss.cli.caption import add_model_arguments, given, load_captioner

CACHE = Path("results/cache/labels")
REVISION = 1


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "label",
        help="write a model's captions of unlabelled videos, to train on",
        description="Print JSON Lines of timed captions, one for each shot, which a study takes as its corpus. "
        f"Finished videos are kept in {CACHE}, so repeat the command after a stop.",
    )
    add_model_arguments(parser)
    parser.add_argument("videos", type=Path, metavar="VIDEOS", help="a folder of videos, or one file")
    parser.set_defaults(action=label)


def label(arguments: argparse.Namespace) -> None:
    from vidgloss.artifacts.files import digest
    from vidgloss.artifacts.journal import Journal
    from vidgloss.catalog.policies import WHOLE
    from vidgloss.inference.labelling import label_videos, videos_in

    videos, captioner = videos_in(arguments.videos.expanduser()), load_captioner(arguments)
    options = given(arguments, "max_seconds", "prompt", "interval")
    journal = Journal(CACHE / digest(captioner.identity, options, REVISION))
    for row in label_videos(videos, partial(captioner.caption, policy=WHOLE.name, **options), arguments.model, journal):
        sys.stdout.buffer.write(f"{json.dumps(row, ensure_ascii=False)}\n".encode())
        sys.stdout.buffer.flush()

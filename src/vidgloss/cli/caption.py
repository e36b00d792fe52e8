"""`vidgloss caption`: captions of a file or a live stream, printed as they are emitted."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from vidgloss.inference.starts import MAX_SECONDS, read_starts
from vidgloss.text.caption_formats import CAPTION_FORMATS


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "caption",
        help="caption a video or a live stream",
        description="Print each caption as it is emitted, after its event's start and the time of emission.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model's folder")
    parser.add_argument("source", metavar="SOURCE", help="a file, a named pipe, - for standard input, a URL, a device")
    parser.add_argument(
        "--starts",
        metavar="LIST|FILE",
        help="when events begin, and perhaps end, such as 0,12.5,1:03-1:20 (default: each when the last is captioned)",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="F",
        help="emit once the detector's probability exceeds this; higher is later (default: 0.5)",
    )
    parser.add_argument(
        "--max-seconds",
        type=float,
        default=MAX_SECONDS,
        metavar="S",
        help="the longest that an event without a given end may last (default: %(default)s)",
    )
    parser.add_argument("--format", choices=CAPTION_FORMATS, default="text", help="of the output (default: text)")
    parser.add_argument("--input-format", metavar="NAME", help="ffmpeg's -f, which a device needs, such as v4l2")
    parser.set_defaults(action=caption)


def caption(arguments: argparse.Namespace) -> None:
    starts = None if arguments.starts is None else read_starts(arguments.starts)

    from vidgloss.inference.captioner import DEFAULT_THRESHOLD, Captioner

    captions = Captioner(arguments.model).caption(
        arguments.source,
        starts,
        threshold=DEFAULT_THRESHOLD if arguments.threshold is None else arguments.threshold,
        max_seconds=arguments.max_seconds,
        input_format=arguments.input_format,
    )
    header, render = CAPTION_FORMATS[arguments.format]
    with closing(captions):
        for emitted in captions:
            sys.stdout.buffer.write((header + render(emitted)).encode())
            sys.stdout.buffer.flush()
            header = ""

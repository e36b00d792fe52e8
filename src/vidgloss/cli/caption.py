"""`vidgloss caption`: captions of a file or a live stream, printed as they are emitted."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidgloss.artifacts.published import is_published
from vidgloss.catalog.policies import INTERVAL
from vidgloss.errors import UserError
from vidgloss.inference.starts import MAX_SECONDS, read_starts
from vidgloss.text.caption_formats import CAPTION_FORMATS

if TYPE_CHECKING:
    from vidgloss.inference.captioner import Captioner
    from vidgloss.inference.published_captioner import PublishedCaptioner


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "caption",
        help="caption a video or a live stream",
        description="Print each caption as it is emitted, after its event's start and the time of emission.",
    )
    add_model_arguments(parser)
    parser.add_argument("source", metavar="SOURCE", help="a file, a named pipe, - for standard input, a URL, a device")
    parser.add_argument(
        "--starts",
        metavar="LIST|FILE",
        help="when events begin, and perhaps end, such as 0,12.5,1:03-1:20 (default: at shot cuts)",
    )
    parser.add_argument(
        "--policy",
        metavar="NAME",
        help="when to speak, from `vidgloss list` (default: agreement for a published model, detector for a student)",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="F",
        help="emit once the agreement, or the detector's probability, exceeds this; higher is later (default: 0.5)",
    )
    parser.add_argument("--format", choices=CAPTION_FORMATS, default="text", help="of the output (default: text)")
    parser.add_argument("--input-format", metavar="NAME", help="ffmpeg's -f, which a device needs, such as v4l2")
    parser.set_defaults(action=caption)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or hf:OWNER/NAME for an image-text model")
    parser.add_argument("--prompt", metavar="TEXT", help="what a published model is asked (default: what is happening)")
    parser.add_argument(
        "--interval",
        type=float,
        metavar="S",
        help=f"between the frames that a published model sees (default: {INTERVAL})",
    )
    parser.add_argument(
        "--precision", choices=("auto", "float32", "bfloat16"), help="of a published model (default: auto, the fastest)"
    )
    parser.add_argument(
        "--max-seconds",
        type=float,
        default=MAX_SECONDS,
        metavar="S",
        help="the longest that an event without a given end may last (default: %(default)s)",
    )


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def load_captioner(arguments: argparse.Namespace) -> Captioner | PublishedCaptioner:
    if is_published(arguments.model):
        from vidgloss.inference.published_captioner import PublishedCaptioner

        return PublishedCaptioner(arguments.model, **given(arguments, "precision"))
    for name in given(arguments, "prompt", "interval", "precision"):
        raise UserError(f"--{name} is for a published model, and {arguments.model} is none. Leave it out.")
    from vidgloss.inference.captioner import Captioner

    return Captioner(Path(arguments.model))


def caption(arguments: argparse.Namespace) -> None:
    starts = None if arguments.starts is None else read_starts(arguments.starts)
    options = given(arguments, "threshold", "max_seconds", "input_format", "policy", "prompt", "interval")
    header, render = CAPTION_FORMATS[arguments.format]
    with closing(load_captioner(arguments).caption(arguments.source, starts, **options)) as captions:
        for emitted in captions:
            sys.stdout.buffer.write((header + render(emitted)).encode())
            sys.stdout.buffer.flush()
            header = ""

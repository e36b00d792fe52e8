"""`vidgloss translate`: lines of text, or subtitles, through a trained model."""

import argparse
import sys
from itertools import islice
from pathlib import Path

from vidgloss.artifacts.files import STANDARD_INPUT, read_lines

LINES_AT_ONCE = 10_000


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "translate",
        help="translate lines of text or subtitles",
        description="Translate one sentence a line, or the cues of a .srt or .vtt file, to standard output.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model's folder")
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="UTF-8 text (default: standard input)",
    )
    video = parser.add_mutually_exclusive_group()
    video.add_argument("--video", type=Path, help="the video that the text belongs to, or a .npy file of its features")
    video.add_argument("--without-video", action="store_true", help="let a video model translate from the text alone")
    parser.set_defaults(action=translate)


def translate(arguments: argparse.Namespace) -> None:
    from vidgloss.inference.translator import Translator
    from vidgloss.inference.videos import rows_of
    from vidgloss.text.subtitles import FORMATS

    translator, video, blind = Translator(arguments.model), arguments.video, arguments.without_video
    translator.translate([], video, without_video=blind)  # a missing video is reported before any text is awaited
    if arguments.file.suffix.lower() in FORMATS:
        _emit(translator.translate_subtitles(arguments.file, video, without_video=blind))
        return
    lines, rows = read_lines(arguments.file), None
    typed = arguments.file == STANDARD_INPUT and sys.stdin.isatty()
    while sentences := list(islice(lines, 1 if typed else LINES_AT_ONCE)):
        if rows is None and video and translator.features:
            rows = rows_of(video, translator.features)
        _emit("".join(f"{line}\n" for line in translator.translate(sentences, rows, without_video=blind)))


def _emit(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()

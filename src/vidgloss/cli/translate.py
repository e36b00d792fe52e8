"""`vidgloss translate`: lines of text, or subtitles, through a trained model."""

import argparse
import json
import logging
import sys
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from vidgloss.artifacts.arrivals import arriving_lines
from vidgloss.artifacts.files import STANDARD_INPUT
from vidgloss.cli import simultaneous
from vidgloss.errors import UserError
from vidgloss.settings.recipes import Precision

if TYPE_CHECKING:
    from vidgloss.inference.videos import Video

logger = logging.getLogger(__name__)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "translate",
        help="translate lines of text or subtitles",
        description="Translate each line of a text, or the cues of a .srt, .vtt or .ass file, to standard output.",
    )
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or a published one: hf:OWNER/NAME")
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="UTF-8 text or subtitles (default: standard input)",
    )
    video = parser.add_mutually_exclusive_group()
    video.add_argument("--video", type=Path, help="the video that the text belongs to, or a .npy file of its features")
    video.add_argument("--without-video", action="store_true", help="let a video model translate from the text alone")
    parser.add_argument("--beam", type=int, metavar="N", help="hypotheses to keep; 1 is greedy (default: the model's)")
    parser.add_argument("--pair", metavar="FROM-TO", help="the languages for a published model, such as en-de")
    parser.add_argument(
        "--n-best", type=int, metavar="N", help="write each line's N best translations, with scores, as JSON"
    )
    parser.add_argument(
        "--precision", choices=get_args(Precision), help="float32 is exact (default: the model's, or auto)"
    )
    simultaneous.add_options(parser)
    parser.set_defaults(action=translate)


def translate(arguments: argparse.Namespace) -> None:
    from vidgloss.inference.translator import Translator
    from vidgloss.inference.videos import rows_of
    from vidgloss.text.subtitles import FORMATS, Subtitles, begin_subtitles

    strategy = simultaneous.chosen_strategy(arguments)
    translator = Translator(arguments.model, pair=arguments.pair, precision=arguments.precision)
    path, beam = arguments.file, arguments.beam
    translator.check_request(arguments.video, arguments.without_video, beam)  # before any text is awaited
    name = "Standard input" if path == STANDARD_INPUT else str(path)
    if strategy:
        for output in simultaneous.outputs(translator, strategy, arguments, name):
            _emit(*output)
        return

    @cache
    def rows() -> Video | None:
        return rows_of(arguments.video, translator.features) if arguments.video and translator.features else None

    # Lines that leave the format open have no words. Either format keeps them, so they are answered at once too.
    batches, opening, answered = arriving_lines(path), list[str](), 0
    subtitled = True if path.suffix.lower() in FORMATS else None
    for lines in batches:
        if subtitled is None:
            subtitled = begin_subtitles(opening + lines)
        if subtitled and arguments.n_best is not None:
            raise UserError(f"{name} holds subtitles, and --n-best takes plain lines.")
        if subtitled:
            subtitles = Subtitles(chain(opening, lines, chain.from_iterable(batches)), name)
            text, problems = translator.translate_cues(subtitles, rows(), beam)
            _emit(text.split("\n", answered)[-1], problems)
            return
        places = [f"{name}, line {answered + number}" for number in range(1, len(lines) + 1)]
        if arguments.n_best is None:
            texts, problems = translator.translate_lines(lines, places, rows(), None, beam)
        else:
            lists = translator.alternatives(lines, arguments.n_best, rows(), without_video=True, beam=beam)
            texts, problems = [json.dumps([each._asdict() for each in best], ensure_ascii=False) for best in lists], []
        _emit("".join(f"{text}\n" for text in texts), problems)
        answered += len(lines)
        if subtitled is None:
            opening += lines


def _emit(text: str, problems: list[str]) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
    for problem in problems:
        logger.warning("Warning: %s", problem)

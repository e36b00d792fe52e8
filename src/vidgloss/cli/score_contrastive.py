"""`vidgloss score contrastive`: whether a model finds the right translation likelier than a wrong one."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path


def add_parser(commands: argparse._SubParsersAction) -> None:
    summary = "how often a model finds the right translation likelier than the wrong one, as in CoMMuTE"
    parser = commands.add_parser("contrastive", help=summary, description=summary)
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or a published one: hf:OWNER/NAME")
    parser.add_argument(
        "test",
        type=Path,
        metavar="TEST",
        help="a folder of CoMMuTE's, such as en-de, or a table with the columns source, correct, incorrect and video",
    )
    video = parser.add_mutually_exclusive_group()
    video.add_argument("--videos", type=Path, metavar="FOLDER", help="the images or videos, or their .npy features")
    video.add_argument("--without-video", action="store_true", help="let a video model judge from the text alone")
    parser.add_argument("--pair", metavar="FROM-TO", help="the languages for a published model, such as en-de")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with each perplexity")
    parser.set_defaults(action=print_accuracy)


def print_accuracy(arguments: argparse.Namespace) -> None:
    from vidgloss.inference.contrastive import run_contrastive
    from vidgloss.inference.translator import Translator

    translator = Translator(arguments.model, pair=arguments.pair)
    result = run_contrastive(translator, arguments.test, arguments.videos, arguments.without_video)
    if arguments.json:
        print(json.dumps({"segments": len(result.correct), **asdict(result)}))
    else:
        print(f"Accuracy  {result.accuracy:.2f}  of {len(result.correct):,} sentences  {result.signature}")

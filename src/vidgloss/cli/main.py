"""The `vidgloss` command.

Each subcommand is a module with `add_parser(commands)`, which sets `action` to a function of the parsed
arguments. Those modules import heavy libraries only inside their actions, so that `--help` is quick.
"""

import argparse
from collections.abc import Sequence
from importlib.metadata import version

from vidgloss.cli import (
    caption,
    clean,
    components,
    doctor,
    features,
    inspect,
    label,
    richness,
    run,
    score_captions,
    score_contrastive,
    score_latency,
    score_translations,
    translate,
)
from vidgloss.cli.collector import collect_less_garbage
from vidgloss.cli.failures import reporting_failures


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vidgloss", description="Video-guided translation and low-latency video captioning."
    )
    parser.add_argument("--version", action="version", version=f"vidgloss {version('vidgloss')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (run, doctor, inspect, clean, components, translate, caption, label, features, richness):
        command.add_parser(commands)
    scores = commands.add_parser("score", help="score translations, captions and more").add_subparsers(required=True)
    for command in (score_translations, score_captions, score_latency, score_contrastive):
        command.add_parser(scores)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    collect_less_garbage()
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(argv)
    if arguments.action is run.run_workflow:
        arguments.snakemake = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    with reporting_failures():
        arguments.action(arguments)

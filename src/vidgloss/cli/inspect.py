"""`vidgloss inspect`: any artifact, readably."""

import argparse
from pathlib import Path


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "inspect",
        help="summarise a study or any of its artifacts",
        description="Summarise a corpus, features, a model, a tokenizer, predictions, scores or a table. "
        "For a study's folder, show what is done and what is pending.",
    )
    parser.add_argument("path", type=Path, metavar="PATH", help="an artifact's folder, or any of its files")
    parser.set_defaults(action=print_summary)


def print_summary(arguments: argparse.Namespace) -> None:
    from vidgloss.inspection.kinds import describe

    print(describe(arguments.path), flush=True)

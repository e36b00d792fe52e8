"""`vidgloss richness`: the lexical richness of a text file."""

import argparse
import json
from pathlib import Path


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "richness",
        help="measure a text's lexical richness",
        description="MTLD and MSTTR of a text, in the file's order and with its lines shuffled.",
    )
    parser.add_argument("file", type=Path, help="UTF-8 text, one sentence a line; subtitles; or a .jsonl")
    parser.add_argument("--seed", type=int, default=1, help="of the shuffle (default: 1)")
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    parser.set_defaults(action=print_richness)


def print_richness(arguments: argparse.Namespace) -> None:
    from vidgloss.evaluation.richness import measure_richness
    from vidgloss.text.segments import read_segments

    lines = (segment.text for segment in read_segments(arguments.file))
    result = measure_richness(lines, abs(arguments.seed), str(arguments.file))
    if arguments.json:
        print(json.dumps({**result.pop("file_order"), **result}))
        return
    print(f"{'':10} {'MTLD':>8} {'MSTTR':>6}")
    for order in ("file_order", "shuffled"):
        print(f"{order.replace('_', ' '):10} {result[order]['mtld']:8.3f} {result[order]['msttr']:6.3f}")
    print(f"{result['words']:,} words")

"""`vidgloss score translations`: BLEU and chrF of one file against another."""

import argparse
import json
from pathlib import Path

from vidgloss.artifacts.files import read_lines
from vidgloss.errors import UserError


def add_parser(commands: argparse._SubParsersAction) -> None:
    summary = "BLEU and chrF, from 0 to 100, with sacreBLEU's signatures"
    parser = commands.add_parser("translations", help=summary, description=summary)
    parser.add_argument("hypotheses", type=Path, metavar="HYP", help="the translations, one a line")
    parser.add_argument("references", type=Path, metavar="REF", help="the references, untokenised, line for line")
    parser.add_argument("--lang", required=True, help="the language of both, such as zh or en")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=print_scores)


def print_scores(arguments: argparse.Namespace) -> None:
    from vidgloss.evaluation.translation import score_translations

    hypotheses, references = read_aligned(arguments.hypotheses, arguments.references)
    scores = score_translations(hypotheses, references, arguments.lang)
    if arguments.json:
        values = {name: score.value for name, score in scores.items()}
        signatures = {name: score.signature for name, score in scores.items()}
        print(json.dumps({**values, "segments": len(references), "signatures": signatures}))
    else:
        for label, score in (("BLEU", scores["bleu"]), ("chrF", scores["chrf"])):
            print(f"{label}  {score.value:6.2f}  {score.signature}")


def read_aligned(hypothesis_file: Path, reference_file: Path) -> tuple[list[str], list[str]]:
    """Both files' lines, without the blank ones that follow the last reference. A blank translation counts."""
    hypotheses, references = list(read_lines(hypothesis_file)), list(read_lines(reference_file))
    while references and not references[-1].strip():
        references.pop()
    while len(hypotheses) > len(references) and not hypotheses[-1].strip():
        hypotheses.pop()
    if not references:
        raise UserError(f"{reference_file} is empty. It needs one reference a line.")
    if len(hypotheses) != len(references):
        raise UserError(
            f"{hypothesis_file} has {len(hypotheses)} lines and {reference_file} has {len(references)}. "
            "They must match line for line."
        )
    return hypotheses, references

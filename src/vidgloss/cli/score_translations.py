"""`vidgloss score translations`: the scores of one file against another."""

import argparse
import json
from pathlib import Path

from vidgloss.catalog.metrics import METRICS, STANDARD, translation_metric
from vidgloss.errors import UserError


def add_parser(commands: argparse._SubParsersAction) -> None:
    summary = "BLEU and chrF, or other metrics, with their signatures"
    parser = commands.add_parser("translations", help=summary, description=summary)
    parser.add_argument("hypotheses", type=Path, metavar="HYP", help="one translation a line, subtitles, or a .jsonl")
    parser.add_argument("references", type=Path, metavar="REF", help="the references, untokenised, line for line")
    parser.add_argument("--lang", required=True, help="the language of both, such as en, zh-CN or jpn_Jpan")
    parser.add_argument("--metrics", default=",".join(STANDARD), help="see `vidgloss list` (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=print_scores)


def print_scores(arguments: argparse.Namespace) -> None:
    from vidgloss.evaluation.scoring import score_translations

    check_language(arguments.lang)
    metrics = [translation_metric(name.strip().lower()) for name in arguments.metrics.split(",")]
    hypotheses, references = read_aligned(arguments.hypotheses, arguments.references)
    scores = score_translations(hypotheses, references, arguments.lang, metrics)
    if arguments.json:
        values = {name: score.value for name, score in scores.items()}
        signatures = {name: score.signature for name, score in scores.items()}
        print(json.dumps({**values, "segments": len(references), "signatures": signatures}))
    else:
        width = max(len(METRICS[name].heading) for name in scores)
        for name, score in scores.items():
            print(f"{METRICS[name].heading:{width}}  {METRICS[name].format(score.value):>6}  {score.signature}")


def check_language(code: str) -> None:
    from vidgloss.text.languages import script_of

    if not script_of(code):
        raise UserError(f"--lang: '{code}' is no language's code. Give one such as en, zh, ja or jpn_Jpan.")


def read_aligned(hypothesis_file: Path, reference_file: Path) -> tuple[list[str], list[str]]:
    """Both files' segments, without the blank ones that pad their ends. A blank translation counts."""
    from vidgloss.text.segments import read_segments

    hypotheses, references = list(read_segments(hypothesis_file)), list(read_segments(reference_file))
    if not any(character.isalnum() for segment in references for character in segment.text):
        raise UserError(f"{reference_file} has no words. It needs one reference a line.")
    if all(segment.id is not None for segment in (*hypotheses, *references)):
        for segments in (hypotheses, references):
            segments.sort(key=lambda segment: str(segment.id))
        if [str(segment.id) for segment in hypotheses] != [str(segment.id) for segment in references]:
            raise UserError(f"{hypothesis_file} and {reference_file} do not hold the same ids. Give the same split.")
    while len(hypotheses) != len(references) and not (longer := max(hypotheses, references, key=len))[-1].text.strip():
        longer.pop()
    if len(hypotheses) != len(references):
        raise UserError(
            f"{hypothesis_file} has {len(hypotheses)} lines and {reference_file} has {len(references)}. "
            "They must match line for line, or cue for cue."
        )
    while not (hypotheses[-1].text.strip() or references[-1].text.strip()):
        del hypotheses[-1], references[-1]
    return [segment.text for segment in hypotheses], [segment.text for segment in references]

"""`vidgloss score translations`: the scores of a file against its references, and a test against another system."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidgloss.catalog.metrics import METRICS, STANDARD, translation_metric
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.evaluation.scoring import Score

logger = logging.getLogger(__name__)

CACHE = Path("results/cache")  # that of the studies in this folder
LEVEL = 0.05


def add_parser(commands: argparse._SubParsersAction) -> None:
    summary = "BLEU and chrF, or other metrics, with their signatures"
    parser = commands.add_parser("translations", help=summary, description=summary)
    parser.add_argument("hypotheses", type=Path, metavar="HYP", help="one translation a line, subtitles, or a .jsonl")
    parser.add_argument(
        "references", type=Path, nargs="+", metavar="REF", help="references, untokenised, line for line"
    )
    parser.add_argument("--lang", required=True, help="the language of both, such as en, zh-CN or jpn_Jpan")
    parser.add_argument(
        "--metrics", default=",".join(STANDARD), help="such as bleu,chrf,ter,comet (default: %(default)s)"
    )
    parser.add_argument("--against", type=Path, metavar="OTHER", help="another system's file, for a paired test")
    parser.add_argument("--source", type=Path, metavar="SRC", help="the sentences that were translated, for COMET")
    parser.add_argument("--comet-model", metavar="MODEL", help="in place of the setting comet.model's default")
    parser.add_argument("--comet-python", type=Path, metavar="PATH", help="an interpreter that has unbabel-comet")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=print_scores)


def print_scores(arguments: argparse.Namespace) -> None:
    from vidgloss.evaluation.paired_test import RESAMPLES, SEED, paired_bootstrap

    check_language(arguments.lang)
    metrics = [translation_metric(name.strip().lower()) for name in arguments.metrics.split(",")]
    scores, *others = _score_systems(arguments, metrics)
    result: dict[str, Any] = {name: score.value for name, score in scores.items()}
    result["segments"] = segments = len(scores[metrics[0]].counts)
    result["signatures"] = {name: score.signature for name, score in scores.items()}
    width, lines = max(len(METRICS[name].heading) for name in scores), []
    for name, score in scores.items():
        metric = METRICS[name]
        line = f"{metric.heading:{width}}  {metric.format(score.value):>6}"
        for other in (system[name] for system in others):
            test, gain = paired_bootstrap(metric, score, other), score.value - other.value
            result.setdefault("against", {})[name] = {"score": other.value, "delta": gain, **test._asdict()}
            line += (
                f" ± {metric.format(test.margin)}  against {metric.format(other.value):>6} ± "
                f"{metric.format(test.other_margin)}  Δ {'+' * (gain >= 0)}{metric.format(gain)}  "
                f"p = {test.p:.4f}{'*' if test.p < LEVEL else ' '}"
            )
        lines.append(f"{line}  {score.signature}")
    if others:
        result["test"] = f"paired-bs|bs:{RESAMPLES}|seed:{SEED}"
        lines.append(
            f"Paired bootstrap, {RESAMPLES:,} resamples of {segments:,} segments, seed {SEED}. "
            f"± gives a 95% interval, and * marks p < {LEVEL}."
        )
    print(json.dumps(result) if arguments.json else "\n".join(lines))


def _score_systems(arguments: argparse.Namespace, metrics: Sequence[str]) -> list[dict[str, Score]]:
    """The scores of the hypotheses, and then of the other system if there is one."""
    from vidgloss.evaluation.scoring import score_translations

    learned = [name for name in metrics if METRICS[name].learned]
    if learned and not arguments.source:
        raise UserError(f"{METRICS[learned[0]].heading} needs the sentences that were translated. Give --source.")
    systems = [arguments.hypotheses, *filter(None, [arguments.against])]
    files = [arguments.hypotheses, *arguments.references, *systems[1:], *[arguments.source] * bool(learned)]
    files = list(dict.fromkeys(files))  # standard input can be read only once
    texts = dict(zip(files, read_aligned(*files, with_words=arguments.references), strict=True))
    given = list(zip(*(texts[path] for path in arguments.references), strict=True))
    references = [[text for text in row if text.strip()] or [""] for row in given]
    if fewer := sum(len(row) < len(arguments.references) for row in references):
        logger.warning("%d segments have fewer references than files, as a blank line is no reference.", fewer)
    counted = [name for name in metrics if name not in learned]
    scores = [score_translations(texts[path], references, arguments.lang, counted) for path in systems]
    if learned:
        judged = _comet_scores(arguments, texts[arguments.source], [texts[path] for path in systems], references)
        scores = [own | dict.fromkeys(learned, score) for own, score in zip(scores, judged, strict=True)]
    return [{name: own[name] for name in metrics} for own in scores]


def _comet_scores(
    arguments: argparse.Namespace, sources: list[str], systems: list[list[str]], references: list[list[str]]
) -> list[Score]:
    from statistics import fmean

    import yaml

    from vidgloss.evaluation.comet import open_comet
    from vidgloss.evaluation.scoring import Score
    from vidgloss.locations import BUNDLE

    default = yaml.safe_load((BUNDLE / "workflow/config/paper.yaml").read_text(encoding="utf-8"))["comet"]
    model, ids = arguments.comet_model or default["model"], [str(line) for line in range(len(sources))]
    with open_comet(model, arguments.comet_python, CACHE, default["batch_size"], download=True) as comet:
        judged = [comet.score_against(ids, sources, hypotheses, references) for hypotheses in systems]
    return [Score(fmean(own.segments), own.signature, [[score, 1] for score in own.segments]) for own in judged]


def check_language(code: str) -> None:
    from vidgloss.text.languages import script_of

    if not script_of(code):
        raise UserError(f"--lang: '{code}' is no language's code. Give one such as en, zh, ja or jpn_Jpan.")


def read_aligned(*files: Path, with_words: Sequence[Path] = ()) -> tuple[list[str], ...]:
    """Each file's segments, without the blank ones that pad their ends. A blank translation counts.

    The files `with_words`, by default the last one, are references.
    """
    from vidgloss.text.segments import read_segments

    read = [list(read_segments(path)) for path in files]
    for path in with_words or files[-1:]:
        if not any(character.isalnum() for segment in read[files.index(path)] for character in segment.text):
            raise UserError(f"{path} has no words. It needs one reference a line.")
    named = [place for place, rows in enumerate(read) if rows and all(row.id is not None for row in rows)]
    for place in named[1:]:
        ids = [str(segment.id) for segment in read[named[0]]]
        if (own := [str(segment.id) for segment in read[place]]) == ids:
            continue
        if sorted(own) != sorted(ids) or len(set(ids)) < len(ids):
            raise UserError(f"{files[named[0]]} and {files[place]} do not hold the same ids. Give the same split.")
        if len(named) < len(files):
            raise UserError(
                f"{files[named[0]]} and {files[place]} hold their ids in different orders, and the lines of the "
                "other files could follow either. Sort them alike."
            )
        read[place] = list(map(dict(zip(own, read[place], strict=True)).__getitem__, ids))
    texts = [[segment.text for segment in segments] for segments in read]
    size = max(number for lines in texts for number, line in enumerate(lines, 1) if line.strip())
    for path, lines in zip(files, texts, strict=True):
        if len(lines) < size:
            longer = next(other for other, own in zip(files, texts, strict=True) if "".join(own[size - 1 :]).strip())
            raise UserError(
                f"{path} has {len(lines)} lines and {longer} has {size}. They must match line for line, or cue for cue."
            )
    return tuple(lines[:size] for lines in texts)

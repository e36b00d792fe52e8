"""`vidgloss score latency`: the quality and the lag of a simultaneous translation, from its log."""

import argparse
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from vidgloss.catalog.metrics import METRICS, STANDARD
from vidgloss.cli.score_translations import check_language
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.artifacts.simultaneous_log import LoggedSentence

logger = logging.getLogger(__name__)

END_MARK = "</s>"  # which some versions of SimulEval log as a word


def add_parser(commands: argparse._SubParsersAction) -> None:
    summary = "BLEU, chrF, AL, LAAL, AP, DAL and YAAL of a simultaneous translation of text or speech"
    parser = commands.add_parser("latency", help=summary, description=summary)
    parser.add_argument("log", type=Path, metavar="LOG", help="in SimulEval's format, such as instances.log")
    parser.add_argument("--lang", required=True, help="the language of the translations, such as de or zh")
    parser.add_argument("--references", type=Path, metavar="REF", help="one a line, in place of any in the log")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=print_latency)


def print_latency(arguments: argparse.Namespace) -> None:
    from vidgloss.evaluation.latency import MEASURES, mean_latencies, reference_length, sentence_latencies
    from vidgloss.evaluation.scoring import score_translations

    check_language(language := arguments.lang)
    sentences = _read_sentences(arguments.log, language)
    references = _references(sentences, arguments.log, arguments.references)
    predictions = [sentence.prediction for sentence in sentences]
    scores = score_translations(predictions, references, language) if any(references) else {}
    latencies = mean_latencies(
        sentence_latencies(sentence.delays, sentence.source_length, reference_length(reference, language))
        for sentence, reference in zip(sentences, references, strict=True)
    )
    if arguments.json:
        values = dict.fromkeys(STANDARD) | {name: score.value for name, score in scores.items()}
        signatures = {name: score.signature for name, score in scores.items()}
        print(json.dumps({**values, **latencies, "segments": len(sentences), "signatures": signatures}))
        return
    for name, score in scores.items():
        print(f"{METRICS[name].heading:4}  {METRICS[name].format(score.value):>7}  {score.signature}")
    for name, value in latencies.items():
        shown = "none" if value is None else f"{value:.{MEASURES[name].digits}f}"
        print(f"{MEASURES[name].heading:4}  {shown:>7}")


def _read_sentences(log: Path, language: str) -> list[LoggedSentence]:
    from vidgloss.artifacts.simultaneous_log import read_log
    from vidgloss.text.languages import is_unspaced

    sentences, unit = [], "characters" if is_unspaced(language) else "words"
    for line, sentence in read_log(log):
        text, words = sentence.prediction, sentence.prediction.split()
        # Logs differ in whether spaces count as characters, and in which spaces part words.
        counts = [len("".join(words)), len(text)] if is_unspaced(language) else [len(words), len(text.split(" "))]
        if len(sentence.delays) not in counts and not (is_unspaced(language) and _fits_with_mark(sentence)):
            raise UserError(
                f"{log}, line {line}: there are {len(sentence.delays)} delays for {counts[0]} {unit}. Latency in "
                f"'{language}' needs one for each. Check --lang, and the unit that the log was written in."
            )
        sentences.append(sentence)
    if not any(sentence.delays and sentence.source_length for sentence in sentences):
        raise UserError(f"{log} has no sentence with a source and a translation.")
    if empty := sum(not (sentence.delays and sentence.source_length) for sentence in sentences):
        logger.warning("%d of %d sentences are empty, and have no latency.", empty, len(sentences))
    if any(sentence.prediction.endswith(END_MARK) for sentence in sentences):
        logger.warning("The log's %s is scored as a word, as OmniSTEval scores it. That lowers BLEU.", END_MARK)
    return sentences


def _fits_with_mark(sentence: LoggedSentence) -> bool:
    """Among characters, the end mark has one delay."""
    return len("".join(sentence.prediction.replace(END_MARK, ".").split())) == len(sentence.delays)


def _references(sentences: list[LoggedSentence], log: Path, file: Path | None) -> list[str]:
    """All are empty if there are none."""
    from vidgloss.text.segments import read_segments

    if file:
        references = [segment.text.strip() for segment in read_segments(file)]
        while len(references) > len(sentences) and not references[-1]:
            references.pop()
        if len(references) != len(sentences):
            raise UserError(f"{log} has {len(sentences)} sentences and {file} has {len(references)}. They must match.")
    else:
        references = [(sentence.reference or "").strip() for sentence in sentences]
    lacking = [not text and bool(sentence.source_length) for text, sentence in zip(references, sentences, strict=True)]
    if not any(references):
        logger.warning("There are no --references, so no BLEU, and latency goes by each translation's own length.")
    elif any(lacking):
        raise UserError(f"Sentence {lacking.index(True) + 1} has no reference in {file or log}. Give one for each.")
    return references

"""`vidgloss score captions`: the scores of timed captions, as the ActivityNet Captions challenge gives them."""

import argparse
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from vidgloss.catalog.base import unknown_name
from vidgloss.catalog.metrics import METRICS, metrics_of
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.evaluation.captions import Videos

logger = logging.getLogger(__name__)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "captions",
        help="BLEU, METEOR, CIDEr and SODA_c of timed captions",
        description="Score timed captions as the ActivityNet Captions challenge does: by video, then averaged.",
    )
    parser.add_argument("predictions", type=Path, metavar="PRED.json", help="in the challenge's submission format")
    parser.add_argument("references", type=Path, nargs="+", metavar="REF.json", help="annotations, such as val_1.json")
    parser.add_argument(
        "--protocol",
        default="given-events",
        help="given-events, the default, pairs captions that overlap by half. challenge is for systems that find their "
        "own events: the mean over four overlaps, with precision and recall",
    )
    parser.add_argument("--metrics", help="some of those in `vidgloss list`, such as meteor,cider (default: all)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=score_captions)


def score_captions(arguments: argparse.Namespace) -> None:
    from vidgloss.artifacts.timed_captions import read_submission
    from vidgloss.evaluation.captions import CaptionScorer, require_latin, signature
    from vidgloss.evaluation.dense_captions import PROTOCOLS, pooled, score_by_protocol

    if not (protocol := PROTOCOLS.get(arguments.protocol)):
        raise UserError(unknown_name("protocol", arguments.protocol, list(PROTOCOLS), list_all=True))
    metrics = _chosen_metrics(arguments.metrics)
    predictions = read_submission(arguments.predictions)
    require_latin((caption.text for said in predictions.values() for caption in said), str(arguments.predictions))
    annotations = [_read_references(path) for path in dict.fromkeys(arguments.references)]
    references = pooled(annotations)
    missing = _check_match(predictions, references, min(protocol.overlaps), arguments)
    with CaptionScorer() as scorer:
        scores = score_by_protocol(scorer, predictions, annotations, protocol, metrics)
    signed = f"{signature(references, protocol.overlaps)}|nrefs:{len(annotations)}|protocol:{arguments.protocol}"
    if arguments.json:
        counts = {"videos": len(references), "videos_without_prediction": missing}
        print(json.dumps({**scores, **counts, "protocol": arguments.protocol, "signature": signed}))
    else:
        headings = [METRICS[name].heading if name in metrics else name.capitalize() for name in scores]
        for heading, (name, score) in zip(headings, scores.items(), strict=True):
            shown = METRICS[name].format(score) if name in metrics else f"{score:.2f}"
            print(f"{heading:{max(map(len, headings))}}  {shown}")
        print(signed)


def _chosen_metrics(option: str | None) -> list[str]:
    known = [*metrics_of("captioning"), *metrics_of("dense captioning")]
    chosen = [name.strip().lower() for name in option.split(",")] if option else known
    for name in chosen:
        if name not in known:
            raise UserError(unknown_name("metric of captions", name, known, list_all=True))
    return chosen


def _read_references(path: Path) -> Videos:
    from vidgloss.artifacts.timed_captions import read_annotations
    from vidgloss.evaluation.captions import require_latin

    references = {video: annotated.events for video, annotated in read_annotations(path).items()}
    require_latin((event.text for events in references.values() for event in events), str(path))
    for video, events in references.items():  # against an unreadable reference, even a right caption is wrong
        require_latin((event.text for event in events), f"{path}, at {video}", greatest_share=0.5)
    if not any(character.isalpha() for events in references.values() for event in events for character in event.text):
        raise UserError(f"{path} has no words in its sentences. Give the annotations with captions.")
    return references


def _check_match(predictions: Videos, references: Videos, least_overlap: float, arguments: argparse.Namespace) -> int:
    """Refuse files that have nothing in common. Gives the number of videos without a prediction."""
    from vidgloss.evaluation.captions import overlap

    files = " and ".join(map(str, arguments.references))
    missing = sum(not predictions.get(video) for video in references)
    if missing == len(references):
        raise UserError(
            f"{arguments.predictions} captions none of the videos in {files}, such as "
            f"{next(iter(references))}. Check that both files are of the same split, and name videos alike."
        )
    if missing:
        logger.warning("%d of %d videos have no prediction, and score zero.", missing, len(references))
    if unknown := len(predictions.keys() - references.keys()):
        logger.warning("%d predicted videos are not in %s, and are ignored.", unknown, files)
    pairs = (
        (said, event) for video in references for said in predictions.get(video, ()) for event in references[video]
    )
    if not any(overlap(*pair) >= least_overlap for pair in pairs):
        raise UserError(
            f"No caption in {arguments.predictions} overlaps an event of {files} by {least_overlap:.0%}, so no words "
            "would be compared. Check that both give [start, end] in seconds."
        )
    return missing

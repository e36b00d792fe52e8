"""`vidgloss score captions`: BLEU and METEOR by the protocol of the ActivityNet Captions challenge."""

import argparse
import json
import logging
from pathlib import Path

from vidgloss.errors import UserError

logger = logging.getLogger(__name__)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "captions",
        help="BLEU-3, BLEU-4 and METEOR of timed captions",
        description="Score timed captions as the ActivityNet Captions challenge does: by video, then averaged.",
    )
    parser.add_argument("predictions", type=Path, metavar="PRED.json", help="in the challenge's submission format")
    parser.add_argument("references", type=Path, metavar="REF.json", help="annotations, such as val_1.json")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(action=score_captions)


def score_captions(arguments: argparse.Namespace) -> None:
    from vidgloss.artifacts.timed_captions import read_annotations, read_submission
    from vidgloss.catalog.metrics import METRICS
    from vidgloss.evaluation.captions import SIGNATURE, UNMATCHED, CaptionScorer, mean_scores, pair_up, require_latin

    predictions = read_submission(arguments.predictions)
    references = {video: annotated.events for video, annotated in read_annotations(arguments.references).items()}
    for path, videos in ((arguments.predictions, predictions), (arguments.references, references)):
        require_latin((caption.text for captions in videos.values() for caption in captions), str(path))
    for video, events in references.items():  # against an unreadable reference, even a right caption is wrong
        require_latin((event.text for event in events), f"{arguments.references}, at {video}", greatest_share=0.5)
    if not any(character.isalpha() for events in references.values() for event in events for character in event.text):
        raise UserError(f"{arguments.references} has no words in its sentences. Give the annotations with captions.")
    missing = sum(not predictions.get(video) for video in references)
    if missing == len(references):
        raise UserError(
            f"{arguments.predictions} captions none of the videos in {arguments.references}, such as "
            f"{next(iter(references))}. Check that both files are of the same split, and name videos alike."
        )
    if missing:
        logger.warning("%d of %d videos have no prediction, and score zero.", missing, len(references))
    if unknown := len(predictions.keys() - references.keys()):
        logger.warning("%d predicted videos are not in %s, and are ignored.", unknown, arguments.references)
    truths = (truth for video, events in references.items() for _, truth in pair_up(predictions.get(video, ()), events))
    if all(truth == UNMATCHED for truth in truths):
        raise UserError(
            f"No caption in {arguments.predictions} overlaps an event of {arguments.references} by half, so no words "
            "would be compared. Check that both give [start, end] in seconds."
        )
    with CaptionScorer() as scorer:
        scores = mean_scores(scorer.score(predictions, references))
    if arguments.json:
        counts = {"videos": len(references), "videos_without_prediction": missing}
        print(json.dumps({**scores, **counts, "signature": SIGNATURE}))
    else:
        for name, score in scores.items():
            print(f"{METRICS[name].heading}  {METRICS[name].format(score)}")
        print(SIGNATURE)

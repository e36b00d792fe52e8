"""Scores of systems that also find the events: the challenge's full protocol, and SODA_c. All are from 0 to 100."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.timed_captions import TimedCaption
from vidgloss.catalog.metrics import METRICS, metrics_of
from vidgloss.evaluation.captions import GIVEN_EVENTS, CaptionScorer, Matching, Videos, overlap

Floats = NDArray[np.float64]
NONSENSE = "qzxvkjwpfbgqzx"  # the challenge draws such a word as the reference of a prediction that overlaps no event


@dataclass(frozen=True)
class Protocol:
    matchings: tuple[Matching, ...]  # scores are the mean over these
    most_predictions: int | None = None  # for a video. Later ones are ignored
    detection: bool = False  # whether it gives the precision and recall of the events

    @property
    def overlaps(self) -> list[float]:
        return [matching.least_overlap for matching in self.matchings]


PROTOCOLS = {
    "given-events": Protocol((GIVEN_EVENTS,)),
    "challenge": Protocol(tuple(Matching(least, NONSENSE) for least in (0.3, 0.5, 0.7, 0.9)), 1000, detection=True),
}


def pooled(annotations: Sequence[Videos]) -> Videos:
    """Each video with its events in all the annotations."""
    videos = dict.fromkeys(chain(*annotations))
    return {video: [event for events in annotations for event in events.get(video, ())] for video in videos}


def score_by_protocol(
    scorer: CaptionScorer, predictions: Videos, annotations: Sequence[Videos], protocol: Protocol, metrics: list[str]
) -> dict[str, float]:
    """`annotations` are the files of references, each of which may annotate a video in its own way."""
    references = pooled(annotations)
    predictions = {video: predictions.get(video, ())[: protocol.most_predictions] for video in references}
    scorer.prepare(caption.text for caption in chain(*predictions.values(), *references.values()))
    paired = [name for name in metrics if name in metrics_of("captioning")]
    by_overlap = [scorer.score(predictions, references, paired, matching) for matching in protocol.matchings]
    scores = {
        name: np.mean(
            [by_video[name] for by_video in by_overlap]
            if name in paired
            else [METRICS[name].load()(scorer, predictions, events).mean() for events in annotations]
        )
        for name in metrics
    }
    if protocol.detection:
        found = [
            _detection(said, (events[video] for events in annotations if video in events), protocol.overlaps)
            for video, said in predictions.items()
        ]
        scores["precision"], scores["recall"] = 100 * np.mean(found, axis=(0, 2))
    return {name: float(score) for name, score in scores.items()}


def _detection(
    predictions: Sequence[TimedCaption], annotations: Iterable[Sequence[TimedCaption]], overlaps: Sequence[float]
) -> Floats:
    """(2, overlaps): a video's precision and recall, each by the annotation that suits it best."""
    best = np.zeros((2, len(overlaps)))
    for events in annotations:
        if predictions and events:
            hits = _overlaps(predictions, events)[..., None] > overlaps  # strictly, unlike the pairing of captions
            best = np.maximum(best, [hits.any(axis=1).mean(axis=0), hits.any(axis=0).mean(axis=0)])
    return best


def soda_c(scorer: CaptionScorer, predictions: Videos, references: Videos) -> Floats:
    """Of each video (Fujita et al. 2020): the F-measure of overlap times METEOR, over the best ordered matching."""
    stories = [(_in_order(predictions.get(video, ())), _in_order(events)) for video, events in references.items()]
    gains = [_overlaps(said, events) for said, events in stories]
    # Published scorers give METEOR the reference as its hypothesis. So does this one, so that its figures compare.
    pairs = [
        (events[column].text, said[row].text)
        for (said, events), gain in zip(stories, gains, strict=True)
        for row, column in np.argwhere(gain)
    ]
    scorer.prepare(chain(*pairs))
    meteors = iter(scorer.meteor_by_video([[pair] for pair in pairs]))
    for gain in gains:
        gain[gain > 0] *= np.fromiter(meteors, float, np.count_nonzero(gain))
    return np.array([2 * best_ordered_matching(gain) / max(1, sum(gain.shape)) for gain in gains])


def best_ordered_matching(gains: Floats) -> float:
    """The greatest sum of cells of which each lies below and to the right of the one before."""
    best = np.zeros(gains.shape[1] + 1)  # with the rows so far, and each number of columns
    for row in gains:
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + row))
    return float(best[-1])


def _overlaps(predictions: Sequence[TimedCaption], events: Sequence[TimedCaption]) -> Floats:
    values = [overlap(*pair) for pair in product(predictions, events)]
    return np.array(values, float).reshape(len(predictions), len(events))


def _in_order(captions: Iterable[TimedCaption]) -> list[TimedCaption]:
    return sorted(captions, key=lambda caption: caption.start)

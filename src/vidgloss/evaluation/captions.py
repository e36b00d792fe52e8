"""BLEU-3, BLEU-4 and METEOR by the protocol of the ActivityNet Captions challenge, from 0 to 100."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.bleu.bleu import Bleu

from vidgloss.artifacts.timed_captions import TimedCaption
from vidgloss.evaluation.coco import Meteor, ptb_tokenize

METRICS = ("bleu3", "bleu4", "meteor")
MIN_OVERLAP = 0.5
UNMATCHED = "abc123!@#"  # the challenge's reference for a prediction that overlaps no event
SIGNATURE = f"activitynet|tiou:{MIN_OVERLAP}|tok:ptb|mean:videos|meteor:1.5|pycocoevalcap:{version('pycocoevalcap')}"

Videos = Mapping[str, Sequence[TimedCaption]]


def overlap(one: TimedCaption, other: TimedCaption) -> float:
    """Temporal intersection over union, with the challenge's epsilon."""
    shared = max(0, min(one.end, other.end) - max(one.start, other.start))
    union = min(max(one.end, other.end) - min(one.start, other.start), one.end - one.start + other.end - other.start)
    return shared / (union + 1e-8) if shared else 0


def pair_up(predictions: Sequence[TimedCaption], references: Sequence[TimedCaption]) -> list[tuple[str, str]]:
    """Each prediction of a video with each reference that it overlaps enough."""
    return [
        (prediction.text, text)
        for prediction in predictions
        for text in [event.text for event in references if overlap(prediction, event) >= MIN_OVERLAP] or [UNMATCHED]
    ]


def mean_scores(by_video: Mapping[str, NDArray[np.float64]]) -> dict[str, float]:
    return {metric: float(values.mean()) for metric, values in by_video.items()}


def sample_videos(events: Sequence[Mapping[str, Any]], size: int) -> Sequence[Mapping[str, Any]]:
    """About `size` of a corpus's events, always the same ones. Videos stay whole, as they are scored whole."""
    videos = sorted({event["media_id"] for event in events})
    kept = set(np.random.default_rng(0).permutation(videos)[: max(1, len(videos) * size // len(events))])
    return [event for event in events if event["media_id"] in kept]


class CaptionScorer:
    """A context manager. METEOR takes seconds to start, so make one early, and score many systems with it."""

    def __enter__(self) -> Self:
        self._meteor = Meteor()
        self._tokenized: dict[str, str] = {}
        return self

    def __exit__(self, *exception: object) -> None:
        self._meteor.close()

    def prepare(self, texts: Iterable[str]) -> None:
        """Tokenize texts that later calls will meet, with one start of Java."""
        new = [text for text in dict.fromkeys([UNMATCHED, *texts]) if text not in self._tokenized]
        self._tokenized.update(zip(new, ptb_tokenize(new), strict=True))

    def score(self, predictions: Videos, references: Videos) -> dict[str, NDArray[np.float64]]:
        """Each metric for each video of `references`, in order. A video with no prediction scores zero."""
        videos = [pair_up(predictions.get(video, ()), events) for video, events in references.items()]
        self.prepare(text for pairs in videos for pair in pairs for text in pair)
        scores = np.zeros((len(METRICS), len(videos)))
        for column, pairs in enumerate(videos):
            if pairs:
                said = {index: [self._tokenized[pair[0]]] for index, pair in enumerate(pairs)}
                truth = {index: [self._tokenized[pair[1]]] for index, pair in enumerate(pairs)}
                bleu, _ = Bleu(4).compute_score(truth, said, verbose=0)
                scores[:, column] = bleu[2], bleu[3], self._meteor.score(truth, said)
        return dict(zip(METRICS, 100 * scores, strict=True))

"""BLEU-3, BLEU-4, METEOR and CIDEr by the protocol of the ActivityNet Captions challenge, from 0 to 100."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partialmethod
from importlib.metadata import version
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider

from vidgloss.artifacts.timed_captions import TimedCaption
from vidgloss.catalog.metrics import METRICS, metrics_of
from vidgloss.errors import UserError
from vidgloss.evaluation.coco import Meteor, Pair, normalize_for_meteor, ptb_tokenize
from vidgloss.text.languages import share_of_letters

FOREIGN_LETTERS = 0.2  # the greatest share in captions, whose scores read only ASCII
UNMATCHED = "abc123!@#"  # the reference for a prediction that overlaps no event, in the challenge's first scorer

Videos = Mapping[str, Sequence[TimedCaption]]


class Matching(NamedTuple):
    """Which references a prediction is compared with."""

    least_overlap: float = 0.5
    unmatched: str = UNMATCHED


GIVEN_EVENTS = Matching()


class PairedVideo(list[Pair]):
    """Each prediction of a video with each reference that it overlaps enough."""

    def __init__(
        self, predictions: Sequence[TimedCaption], events: Sequence[TimedCaption], matching: Matching = GIVEN_EVENTS
    ) -> None:
        self.events = events
        self.truths = {
            prediction: [event.text for event in events if overlap(prediction, event) >= matching.least_overlap]
            or [matching.unmatched]
            for prediction in predictions
        }
        super().__init__((prediction.text, text) for prediction in predictions for text in self.truths[prediction])


def are_single_events(videos: Iterable[Sequence[TimedCaption]]) -> bool:
    """Whether most videos are one event, as clips are, with however many captions."""
    single = [len({(event.start, event.end) for event in events}) == 1 for events in videos]
    return 2 * sum(single) > len(single)


def signature(references: Videos, overlaps: Sequence[float] = (GIVEN_EVENTS.least_overlap,)) -> str:
    weights = "corpus" if are_single_events(references.values()) else "video"
    return (
        f"activitynet|tiou:{','.join(map(str, overlaps))}|tok:ptb|mean:videos|meteor:1.5|cider-idf:{weights}"
        f"|pycocoevalcap:{version('pycocoevalcap')}"
    )


def require_latin(captions: Iterable[str], origin: str, greatest_share: float = FOREIGN_LETTERS) -> None:
    """Refuse captions that would all score alike."""
    if share_of_letters(r"\P{ASCII}", captions) > greatest_share:
        raise UserError(
            f"{origin}: the captions are not in the Latin alphabet. Captions are scored with English METEOR, which "
            "would see nothing of them. Give English captions."
        )


def overlap(one: TimedCaption, other: TimedCaption) -> float:
    """Temporal intersection over union, with the challenge's epsilon."""
    shared = max(0, min(one.end, other.end) - max(one.start, other.start))
    union = min(max(one.end, other.end) - min(one.start, other.start), one.end - one.start + other.end - other.start)
    return shared / (union + 1e-8) if shared else 0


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
        self._normalized: dict[str, str] = {}
        return self

    def __exit__(self, *exception: object) -> None:
        self._meteor.close()

    def prepare(self, texts: Iterable[str]) -> None:
        """Tokenize texts that later calls will meet, all at once: Java is slow to start."""
        new = [text for text in dict.fromkeys([UNMATCHED, "", *texts]) if text not in self._tokenized]
        tokenized = ptb_tokenize(new)
        self._normalized.update(zip(new, normalize_for_meteor(tokenized), strict=True))
        self._tokenized.update(zip(new, tokenized, strict=True))

    def score(
        self,
        predictions: Videos,
        references: Videos,
        metrics: Iterable[str] | None = None,
        matching: Matching = GIVEN_EVENTS,
    ) -> dict[str, NDArray[np.float64]]:
        """Each metric for each video of `references`, in order. A video with no prediction scores zero."""
        videos = self._paired(predictions, references, matching)
        names = metrics_of("captioning") if metrics is None else metrics
        return {name: np.asarray(METRICS[name].load()(self, videos), float) for name in names}

    def meteor(self, predictions: Videos, references: Videos) -> float:
        """The mean of `score`'s METEOR, for those who need no more."""
        return float(self.meteor_by_video(self._paired(predictions, references)).mean())

    def _paired(self, predictions: Videos, references: Videos, matching: Matching = GIVEN_EVENTS) -> list[PairedVideo]:
        videos = [PairedVideo(predictions.get(video, ()), events, matching) for video, events in references.items()]
        self.prepare(chain(*chain(*videos), (event.text for event in chain(*references.values()))))
        return videos

    def _bleu(self, videos: Sequence[Sequence[Pair]], words: int) -> NDArray[np.float64]:
        tokenized = (
            tuple((self._tokenized[said], self._tokenized[truth]) for said, truth in pairs) for pairs in videos
        )
        return _bleus(tuple(tokenized))[:, words - 1]

    bleu3, bleu4 = partialmethod(_bleu, words=3), partialmethod(_bleu, words=4)

    def meteor_by_video(self, videos: Sequence[Sequence[Pair]]) -> NDArray[np.float64]:
        groups = [[(self._normalized[said], self._normalized[truth]) for said, truth in pairs] for pairs in videos]
        return 100 * np.array(self._meteor.scores(groups))

    def cider(self, videos: Sequence[PairedVideo]) -> list[float]:
        """CIDEr weighs a word by how few references have it. The challenge counts those within each video.

        A video of one event would always score zero so. Such videos are scored together, as COCO and MSR-VTT are.
        """
        if not are_single_events(video.events for video in videos):
            scores = [self._ciders([(said, [truth]) for said, truth in pairs]) for pairs in videos]
        else:
            groups = [
                [(said.text, truths) for said, truths in video.truths.items()]
                or [("", [event.text for event in video.events] or [UNMATCHED])]
                for video in videos
            ]
            together = iter(self._ciders(list(chain(*groups))))
            scores = [list(islice(together, len(group))) for group in groups]
        return [100 * float(np.mean(of_video)) if of_video else 0.0 for of_video in scores]

    def _ciders(self, captions: Sequence[tuple[str, Sequence[str]]]) -> list[float]:
        """Of each caption with its references, which together give the weights."""
        said = {index: [self._tokenized[text]] for index, (text, _) in enumerate(captions)}
        truth = {index: [self._tokenized[text] for text in texts] for index, (_, texts) in enumerate(captions)}
        return list(Cider().compute_score(truth, said)[1]) if any(chain(*truth.values())) else [0.0] * len(captions)


@lru_cache(maxsize=1)  # one pass gives them all
def _bleus(videos: Sequence[Sequence[Pair]]) -> NDArray[np.float64]:
    """BLEU-1 to BLEU-4 of each video."""
    scores = np.zeros((len(videos), 4))
    for row, pairs in zip(scores, videos, strict=True):
        said, truth = ({index: [pair[side]] for index, pair in enumerate(pairs)} for side in (0, 1))
        row[:] = Bleu(4).compute_score(truth, said, verbose=0)[0] if pairs else 0
    return 100 * scores

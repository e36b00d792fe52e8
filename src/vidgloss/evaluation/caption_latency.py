"""One system's quality and latency. Every figure is a ratio of sums over videos, so videos can be resampled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vidgloss.artifacts.caption_scores import CaptionScores
from vidgloss.artifacts.timed_captions import by_video
from vidgloss.catalog.metrics import metrics_of
from vidgloss.evaluation.captions import CaptionScorer, signature


def figures_from(totals: Mapping[str, Any], videos: int) -> dict[str, Any]:
    """The table's figures, from the sums of `CaptionScores.by_video` over a draw of `videos` videos."""
    return {
        "pooled": 100 * totals["waited"] / totals["length"],
        "by_event": 100 * totals["share"] / totals["events"],
        "seconds": totals["waited"] / totals["events"],
        **{metric: totals[metric] / videos for metric in metrics_of("captioning")},
    }


def score_system(
    events: Sequence[Mapping[str, Any]],
    predictions: Sequence[Mapping[str, Any]],
    details: Mapping[str, Any],
    scorer: CaptionScorer,
) -> CaptionScores:
    """`predictions` has a `text` and an `emitted` time for each of `events`, in the same order."""
    references = by_video(events, (event["text"] for event in events))
    columns = scorer.score(by_video(events, (row["text"] for row in predictions)), references)
    starts, ends = (np.array([event[key] for event in events]) for key in ("start", "end"))
    emitted = np.array([row["emitted"] for row in predictions])
    numbers = {video: number for number, video in enumerate(references)}
    video_of = [numbers[event["media_id"]] for event in events]
    waited, lengths = emitted - starts, ends - starts
    for name, values in {"events": None, "length": lengths, "waited": waited, "share": waited / lengths}.items():
        columns[name] = np.bincount(video_of, values).astype(float)
    return CaptionScores(
        means=figures_from({name: values.sum() for name, values in columns.items()}, len(references)),
        signature=signature(references),
        details=dict(details),
        overruns=int((emitted > ends).sum()),
        videos=list(references),
        by_video={name: values.tolist() for name, values in columns.items()},
    )

"""ActivityNet Captions as a corpus. Its test captions are not public, so val_2 selects and val_1 reports."""

import logging
import statistics
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.timed_captions import AnnotatedVideo, TimedCaption, read_annotations
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import ANNOTATION_FILES
from vidgloss.settings.given_features import Naming

logger = logging.getLogger(__name__)

ANNOTATION_ROUNDING = 0.011  # seconds by which an event may outlast its video, and keep its published times
MIN_COVERAGE = 0.5  # BMT has features for 91% of the videos; far fewer means that the folder is the wrong one
MAX_PRESUMED_SILENT = 0.1  # of the videos may lack a file of audio features. More means that the folder is incomplete
RATE_TOLERANCE = 0.15  # of the rows that the usual video's duration calls for


def read_splits(paths: Sequence[Path]) -> dict[str, dict[str, AnnotatedVideo]]:
    """`paths` holds train.json, val_2.json and val_1.json, in that order, or for each a zip file that has it."""
    files = zip(ANNOTATION_FILES.items(), paths, strict=True)
    return {split: read_annotations(path, name) for (split, name), path in files}


def write_timed_captions(
    folder: Path,
    name: str,
    splits: Mapping[str, Mapping[str, AnnotatedVideo]],
    video: FeatureStore,
    audio: FeatureStore | None,
) -> None:
    """Write the events that can be captioned, and the reason for each that cannot."""
    with write_corpus(folder, name, ["en"], list(splits)) as corpus:
        for split, videos in splits.items():
            seen = {media_id: annotated for media_id, annotated in videos.items() if media_id in video}
            _check_store(video, "video", split, videos)
            if audio:
                _check_store(audio, "audio", split, seen)
            rows, dropped = [], Counter[str]()
            for media_id, annotated in videos.items():
                for index, event in enumerate(annotated.events):
                    event_id, (start, end, text) = f"{split}/{media_id}/{index}", _tidy(event, annotated.duration)
                    if reason := _reason_to_drop(TimedCaption(start, end, text), media_id in video):
                        corpus.drop([event_id], reason, split)
                        dropped[reason] += 1
                    else:
                        rows.append({"id": event_id, "media_id": media_id, "start": start, "end": end, "en": text})
            if not rows:
                raise UserError(f"No event of the {split} split of {name} is usable: {dict(dropped)}. Check its file.")
            corpus.add(split, rows)
            corpus.details[split] = counts = {
                "videos": len(videos),
                "videos without features": len(videos) - len(seen),
                "videos without sound": sum(media_id not in audio for media_id in seen) if audio else None,
                "events": len(rows) + dropped.total(),
                "events that end past their video": sum(
                    end > (annotated.duration or end)
                    for annotated in videos.values()
                    for _, end in annotated.timestamps
                ),
            }
            logger.info("%s: kept %d events; dropped %s; annotated %s", split, len(rows), dict(dropped), counts)


def _tidy(event: TimedCaption, duration: float | None) -> TimedCaption:
    end = duration if duration and event.end > duration + ANNOTATION_ROUNDING else event.end
    return TimedCaption(max(event.start, 0), end, " ".join(event.text.split()))


def _reason_to_drop(event: TimedCaption, has_features: bool) -> str | None:
    if event.end <= event.start:
        return "no length"
    if not event.text:
        return "no caption"
    return None if has_features else "no features"


def check_coverage(store: FeatureStore, stream: str, owner: str, videos: Collection[str]) -> None:
    """Refuse features that too many of the videos lack."""
    absent = [media_id for media_id in videos if media_id not in store]
    presumed_silent = (
        sum(store.missing.get(media_id) == Naming.absent for media_id in absent) if stream == "audio" else 0
    )
    if len(absent) > (1 - MIN_COVERAGE) * len(videos) or presumed_silent > max(1, MAX_PRESUMED_SILENT * len(videos)):
        reason = store.missing.get(absent[0], "it was never added")
        remedy = (
            ", give each silent video an empty array, or set captioning.audio.source to none"
            if stream == "audio"
            else ""
        )
        raise UserError(
            f"{len(absent)} of the {len(videos)} videos of {owner} have no {stream} features, such as "
            f"{absent[0]} ({reason}). Check captioning.{stream}.path{remedy}."
        )


def _check_store(store: FeatureStore, stream: str, split: str, videos: Mapping[str, AnnotatedVideo]) -> None:
    """Refuse features that cannot be these videos'."""
    check_coverage(store, stream, f"the {split} split", videos)
    step = store.spec.seconds_per_row
    sizes = [
        (video.duration, store.lengths[name]) for name, video in videos.items() if video.duration and name in store
    ]
    # A last, partial window may have a row or not.
    errors = [max(0, abs(rows - seconds / step) - 1) * step / seconds for seconds, rows in sizes]
    if sizes and statistics.median(errors) > RATE_TOLERANCE:
        found = statistics.median(seconds / rows for seconds, rows in sizes)
        raise UserError(
            f"The {stream} features have a row every {found:.3g} s of the annotated durations, but {step:g} s was "
            f"expected. Check captioning.{stream}.encoder, or set captioning.{stream}.seconds_per_row."
        )

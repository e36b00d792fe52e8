"""Which rows show the same footage, whatever their videos are called and wherever they lie.

A video has marks, such as a hash of its file. Two videos that share a mark lie on one clock, so their times compare.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import digest, read_metadata, remembered_digest, write_metadata
from vidgloss.corpora.vatex import CLIP_ID
from vidgloss.media.decoding import Source
from vidgloss.media.listings import Whereabouts

KIND, VERSION = "set of marks of videos", 1
HASHED_ROWS = 64  # of a video's features, evenly spaced: MAD's come in tens of gigabytes
MAX_COPIES = 5  # of one video in one corpus. More are taken for a placeholder
WRAPPED_ID = re.compile(r"v_([\w-]{11})|.*\[([\w-]+)\]")  # as ActivityNet and yt-dlp name a YouTube video


class Span(NamedTuple):
    mark: str
    start: float = 0
    end: float | None = None


def write_marks(path: Path, store: FeatureStore, folder: Path | None, files: Whereabouts, memory: Path) -> None:
    """Mark each video by its features, by the bytes of its file, and by its name in the user's `folder`."""
    contents, blank = {}, set[str]()
    for video in store.lengths:
        rows = store.read(video)
        sample = np.ascontiguousarray(rows[:: math.ceil(len(rows) / HASHED_ROWS)])
        contents[video] = [features := Span(digest(rows.shape, hashlib.sha256(sample).hexdigest()))]
        if ((sample == sample.min()) | (sample == sample.max())).all():
            blank.add(features.mark)
        if isinstance(file := files.get(video), Source):
            with suppress(FileNotFoundError):  # a download may be deleted once its features are stored
                contents[video].append(Span(remembered_digest(Path(file.path), memory), file.start, file.end))
    copies, place, marks = Counter(chain(*contents.values())), folder and folder.resolve(), {}
    for video, spans in contents.items():
        # Unrelated videos share silence, a one-hot label or a site's placeholder. Those tell one only with its name.
        telling = [span for span in spans if span.mark not in blank and copies[span] <= MAX_COPIES]
        named = [span._replace(mark=digest(span.mark, video.rpartition("/")[2])) for span in spans]
        marks[video] = [*telling, *named, *([Span(digest(place / video))] if place else [])]
    write_metadata(path, KIND, VERSION, {"videos": marks, "stills": list(filter(store.is_still, marks))})


class Footage:
    """The videos of one corpus. With `by_youtube_id`, their names are marks too."""

    def __init__(self, corpus: str, marks: Path | None, by_youtube_id: bool = False) -> None:
        self._corpus, self._by_youtube_id = corpus, by_youtube_id
        stored = read_metadata(marks, KIND, VERSION) if marks else {"videos": {}}
        self._marks = {video: [Span(*span) for span in spans] for video, spans in stored["videos"].items()}
        self._stills = set(stored.get("stills", ()))

    def spans(self, row: Mapping[str, Any]) -> Iterator[tuple[str, float, float]]:
        """A row's clip under each mark of its video, in the seconds of that mark's clock. A still is always whole."""
        video = row["media_id"]
        first, last = (0, math.inf) if video in self._stills else (row["start"], row["end"])
        marks = [Span(f"{self._corpus}/{video}"), *self._marks.get(video, ())]
        for mark, start, end in [*marks, _on_youtube(video)] if self._by_youtube_id else marks:
            yield mark, start + first, min(start + last, end or math.inf)


def _on_youtube(video: str) -> Span:
    """A name that is not that of a VATEX clip is taken for the whole video's."""
    name = video.rpartition("/")[2]
    if clip := CLIP_ID.fullmatch(name):
        return Span(f"youtube:{clip[1]}", int(clip[2]), int(clip[3]))
    wrapped = WRAPPED_ID.fullmatch(name)
    return Span(f"youtube:{wrapped[1] or wrapped[2] if wrapped else name}")

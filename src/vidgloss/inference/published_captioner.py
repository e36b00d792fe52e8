"""A published image-text model as a captioner, which needs no training."""

import logging
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

import cv2
from numpy.typing import NDArray
from PIL import Image

from vidgloss.artifacts.features import ROUNDING
from vidgloss.artifacts.files import content_digest, digest
from vidgloss.artifacts.published import published_model
from vidgloss.catalog.policies import AGREEMENT, INTERVAL, Moment, live_policy
from vidgloss.errors import UserError
from vidgloss.inference.captioning import DEFAULT_THRESHOLD
from vidgloss.inference.emission import TIME_DECIMALS
from vidgloss.inference.following import Decoded, Event, LateStarts, Listener, captions_of
from vidgloss.inference.image_text import GrowingPrompt, ImageTextModel
from vidgloss.inference.starts import MAX_SECONDS, Start
from vidgloss.inference.timeline import Timeline, Track
from vidgloss.media.decoding import Frames, Source
from vidgloss.media.keeping_up import keep_up
from vidgloss.text.caption_formats import TimedCaption

logger = logging.getLogger(__name__)

FRAMES = Frames(5)  # of which an event takes one in each interval
MAX_SIDE = 512  # pixels. Some models spend tokens in proportion to a frame's area
NOTICE_SECONDS = 600  # of the source, from one notice of lost frames to the next


class _Event:
    """Takes the first frame from its start on, and then one in each interval. After each, `speaks` is asked."""

    def __init__(
        self,
        prompt: GrowingPrompt,
        interval: float,
        speaks: Callable[[Moment], bool],
        missed: Callable[[float], None],
        start: float,
        end: float,
    ) -> None:
        self.prompt, self.interval, self.speaks, self.missed = prompt, interval, speaks, missed
        self.start, self.end, self.over = start, end, False
        self.due = self.seen = start  # the times of the next frame, and of the last poll
        self.memory: dict[str, Any] = {}

    def follow(self, timeline: Timeline) -> TimedCaption | None:
        row, step, empty = timeline.latest["video"], 1 / FRAMES.rate, not self.prompt.pictures
        arrived = bool(timeline.running) and row.number * step > self.due - ROUNDING
        if (arrived and row.time < self.end + ROUNDING) or (empty and (arrived or not timeline.running)):
            if row.window is None:
                self.missed(row.time)
            else:
                self.prompt.add(row.values)
                self.due, self.seen = row.number * step + self.interval * self.prompt.stride, max(row.time, self.start)
                if self.speaks(Moment(self.seen - self.start, _no_rows, self.prompt.draft, None, self.memory)):
                    self.over = True
                    return TimedCaption(self.start, self.seen, self.prompt.draft(), fired=True)
        if not timeline.running:
            return self.stop(row.time)
        waits = row.time + step < self.end + ROUNDING or (empty and not arrived)
        return None if waits else self.stop(self.end)

    def stop(self, time: float) -> TimedCaption | None:
        self.over = True
        if not self.prompt.pictures:
            return None
        return TimedCaption(self.start, max(min(time, self.end), self.seen), self.prompt.draft(), fired=False)


def _no_rows(stream: str) -> NoReturn:
    raise UserError("This policy reads rows of features, which a published model does not have. Choose another.")


class _Notices:
    """Says that frames are lost, but not so often as to bury the captions."""

    def __init__(self) -> None:
        self.last = -math.inf

    def __call__(self, time: float) -> None:
        if time - self.last >= NOTICE_SECONDS:
            self.last = time
            logger.warning(
                "At %.1f s the live source outruns the model, which gets fewer frames to keep up and may miss a short "
                "event. From a file, no frame is dropped.",
                time,
            )


class PublishedCaptioner:
    """Any image-text model of transformers, named by its folder or as hf:OWNER/NAME. It hears no sound."""

    def __init__(self, name: str | os.PathLike[str], precision: str = "auto") -> None:
        folder, revision = published_model(name)
        self.model = ImageTextModel(folder, precision)
        described = [content_digest(file) for kind in ("*.json", "*.jinja") for file in sorted(folder.glob(kind))]
        self.identity = digest(revision, described, str(self.model.network.dtype))  # of what it says, for caches

    def caption(
        self,
        source: str | os.PathLike[str],
        starts: Iterable[Start] | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        max_seconds: float = MAX_SECONDS,
        input_format: str | None = None,
        policy: str | None = None,
        prompt: str | None = None,
        interval: float = INTERVAL,
    ) -> Generator[TimedCaption]:
        """As `Captioner.caption`. The model is asked `prompt`, and gets a frame every `interval` seconds."""
        chosen = live_policy(policy or AGREEMENT.name, has_detector=False)
        chosen.check_threshold(threshold)
        if not 0 < interval < math.inf:
            raise UserError(f"Frames cannot be {interval:g} s apart. Give a positive number of seconds.")
        level, bar, notices = chosen.load_level(), threshold if chosen.tuned else 0, _Notices()

        def event(start: float, end: float) -> Event:
            growing = GrowingPrompt(self.model, prompt)
            return _Event(growing, interval, lambda moment: level(moment) > bar, notices, start, end)

        return captions_of(source, self._listener(event), starts, max_seconds, input_format)

    def drafts(
        self, source: Source, spans: Sequence[tuple[float, float]], prompt: str | None, interval: float
    ) -> list[list[tuple[float, str]]]:
        """For each span, the time and the caption of every poll that `caption` could make. Spans must differ."""
        found: dict[tuple[float, float], list[tuple[float, str]]] = {span: [] for span in spans}

        def event(start: float, end: float) -> Event:
            def note(moment: Moment) -> bool:
                found[start, end].append((round(start + moment.waited, TIME_DECIMALS), moment.draft()))
                return False

            return _Event(GrowingPrompt(self.model, prompt), interval, note, _Notices(), start, end)

        with suppress(LateStarts):
            deque(captions_of(source, self._listener(event), spans, MAX_SECONDS, None), maxlen=0)
        return list(found.values())

    def _listener(self, event: Callable[[float, float], Event]) -> Listener:
        return Listener(FRAMES, None, self._tracks, event)

    @contextmanager
    def _tracks(self, decoded: Decoded) -> Iterator[dict[str, Track]]:
        track = partial(Track, seconds_per_row=1 / FRAMES.rate, encode=lambda frame: self.model.encode(shown(frame)))
        if not decoded.interrupt:
            yield {"video": track(decoded.frames)}
            return
        with closing(keep_up(map(_shrunk, decoded.frames), FRAMES.rate, decoded.interrupt)) as frames:
            yield {"video": track(frames)}


def shown(frame: NDArray[Any]) -> Image.Image:
    """A frame as the model gets it."""
    return Image.fromarray(_shrunk(frame))


def _shrunk(frame: NDArray[Any]) -> NDArray[Any]:
    if (scale := MAX_SIDE / max(frame.shape)) >= 1:
        return frame
    return cv2.resize(frame, [max(1, round(scale * side)) for side in frame.shape[1::-1]], interpolation=cv2.INTER_AREA)

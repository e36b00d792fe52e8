"""A stored captioning model, ready to use on a file or a live stream."""

import logging
import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, nullcontext
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from vidgloss.artifacts.files import content_digest
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.inference.following import Decoded, Listener, captions_of
from vidgloss.inference.online import OnlineCaptioner, policy_for
from vidgloss.inference.starts import MAX_SECONDS, Start
from vidgloss.inference.timeline import Row, Timeline, Track
from vidgloss.inference.videos import encoder_of
from vidgloss.media.decoding import Frames
from vidgloss.media.encoders import Encoder, checked_rows
from vidgloss.text.caption_formats import TimedCaption

logger = logging.getLogger(__name__)

STREAMS = ("video", "audio")
STUDENTS_SHORTEST_SHOT = 2  # seconds. If its detector has not fired in a shorter one, it could only guess


class _Event:
    """Takes the rows that `Events` gives the same span: those that end during it, and at least one of each stream."""

    def __init__(self, model: CaptionModel, listen: Callable[..., OnlineCaptioner], start: float, end: float) -> None:
        self.listen, self.start, self.end, self.over = listen, start, end, False
        self.bounds = {name: spec.rows_before([start, end]).tolist() for name, spec in model.features.items()}
        self.taken: dict[str, int] = {}  # the number of each stream's latest row
        self.unfed: list[Row] = []
        self.online: OnlineCaptioner | None = None

    def follow(self, timeline: Timeline) -> TimedCaption | None:
        for name, row in timeline.latest.items():
            first, stop = self.bounds[name]
            if name in self.taken:
                wanted = self.taken[name] < row.number < stop
            else:
                wanted = row.number >= first or name not in timeline.running
            if wanted:
                self.taken[name] = row.number
                self.unfed.append(row)
        if "video" not in self.taken or timeline.running.keys() - self.taken.keys():
            return None
        self.online = self.online or self.listen(silent="audio" not in self.taken, start=self.start)
        rows, self.unfed = sorted(self.unfed, key=lambda row: row.time), []
        for time, together in groupby(rows, lambda row: max(row.time, self.start)):
            if caption := self.online.feed(time, **{row.stream: row.values for row in together}):
                return self.stop(caption.time)
        if any(timeline.count(name) < self.bounds[name][1] for name in timeline.running):
            return None
        cut_short = not timeline.running and self.end > timeline.time
        return self.stop(timeline.last_row_time if cut_short else self.end)

    def stop(self, time: float) -> TimedCaption | None:
        self.over = True
        if not self.online:
            return None
        caption = self.online.finish(min(time, self.end))
        return TimedCaption(self.start, caption.time, caption.text, caption.fired)


class Captioner:
    """A stored captioning model, with the encoders that it records."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.model = folder, CaptionModel.load(folder)
        remedy = "Train on extracted ones, or feed such rows to vidgloss.inference.online.OnlineCaptioner."
        self.encoders = {name: encoder_of(spec, remedy) for name, spec in self.model.features.items()}

    @property
    def identity(self) -> str:
        """Of what it says, for caches."""
        return content_digest(self.folder)

    def caption(
        self,
        source: str | os.PathLike[str],
        starts: Iterable[Start] | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        max_seconds: float = MAX_SECONDS,
        input_format: str | None = None,
        policy: str | None = None,
    ) -> Generator[TimedCaption]:
        """Each caption as soon as it is emitted. Closing the generator ends ffmpeg.

        `source` is a file, a named pipe, "-" for standard input, or a URL or device that ffmpeg reads. `starts` holds
        seconds or (start, end) pairs. Without them, events begin at shot cuts.
        """
        policy_for(self.model, policy).check_threshold(threshold)
        if not self.model.network.detector and not policy:
            logger.info("This model is a teacher: it has no detector, and captions each event at its end.")
        frames, sound = (self.encoders[name].decoding if name in self.encoders else None for name in STREAMS)
        assert isinstance(frames, Frames) and not isinstance(sound, Frames)
        event = partial(_Event, self.model, partial(OnlineCaptioner, self.model, threshold, policy=policy))
        listener = Listener(frames, sound, self._tracks, event)
        if self.model.network.detector:
            listener = listener._replace(shortest_shot=STUDENTS_SHORTEST_SHOT)
        captions = captions_of(source, listener, starts, max_seconds, input_format)
        return _without_repeats(captions, max_seconds) if starts is None else captions

    def _tracks(self, decoded: Decoded) -> nullcontext[dict[str, Track]]:
        pieces = dict(zip(STREAMS, (decoded.frames, decoded.sound), strict=True))
        tracks = {
            name: Track(encoder.windows(pieces[name]), encoder.spec.seconds_per_row, partial(_encode, encoder))
            for name, encoder in self.encoders.items()
        }
        return nullcontext(tracks)


def _encode(encoder: Encoder, window: NDArray[Any]) -> NDArray[Any]:
    return checked_rows(encoder, window[None])[0]


def _without_repeats(captions: Generator[TimedCaption], seconds: float) -> Generator[TimedCaption]:
    """The same words so soon again are the same event going on, such as one that was heard before it was seen."""
    with closing(captions):
        shown = None
        for caption in captions:
            if not shown or caption.text != shown.text or caption.start - shown.start >= seconds - 1e-6:
                yield (shown := caption)

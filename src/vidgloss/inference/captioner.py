"""A stored captioning model, ready to use on a file or a live stream."""

import logging
import math
import os
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from vidgloss.errors import UserError
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.inference.events import TIME_DECIMALS
from vidgloss.inference.online import OnlineCaptioner
from vidgloss.inference.starts import MAX_SECONDS, Start, spans_of
from vidgloss.inference.timeline import Row, Timeline
from vidgloss.inference.videos import encoder_of
from vidgloss.media.decoding import NO_PICTURE, STALL_SECONDS, Frames, MediaError, Source
from vidgloss.media.extraction import TOO_SHORT
from vidgloss.media.live import decode_together
from vidgloss.text.caption_formats import TimedCaption

logger = logging.getLogger(__name__)

STREAMS = ("video", "audio")
MIN_SECONDS = 1  # from one start to the next, where events begin by rule
PIPE_REMEDY = "Pipe Matroska or MPEG-TS, or name the file. Most MP4 files cannot be read from a pipe."
REMEDIES = {
    NO_PICTURE: "A captioning model needs a picture, so give a video.",
    TOO_SHORT: "Give a longer video.",
}


class _Event:
    """Takes the rows that `Events` gives the same span: those that end during it, and at least one of each stream."""

    def __init__(self, model: CaptionModel, threshold: float, start: float, end: float) -> None:
        self.model, self.threshold, self.start, self.end = model, threshold, start, end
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
        self.online = self.online or OnlineCaptioner(self.model, self.threshold, silent="audio" not in self.taken)
        rows, self.unfed = sorted(self.unfed, key=lambda row: row.time), []
        for time, together in groupby(rows, lambda row: max(row.time, self.start)):
            if caption := self.online.feed(time, **{row.stream: row.values for row in together}):
                return TimedCaption(self.start, caption.time, caption.text, caption.fired)
        if any(timeline.count(name) < self.bounds[name][1] for name in timeline.running):
            return None
        cut_short = not timeline.running and self.end > timeline.time
        caption = self.online.finish(timeline.last_row_time if cut_short else self.end)
        return TimedCaption(self.start, caption.time, caption.text, caption.fired)


class Captioner:
    """A stored captioning model, with the encoders that it records."""

    def __init__(self, folder: Path) -> None:
        self.model = CaptionModel.load(folder)
        remedy = "Train on extracted ones, or feed such rows to vidgloss.inference.online.OnlineCaptioner."
        self.encoders = {name: encoder_of(spec, remedy) for name, spec in self.model.features.items()}

    def caption(
        self,
        source: str | os.PathLike[str],
        starts: Iterable[Start] | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        max_seconds: float = MAX_SECONDS,
        input_format: str | None = None,
    ) -> Generator[TimedCaption]:
        """Each caption as soon as it is emitted. Closing the generator ends ffmpeg.

        `source` is a file, a named pipe, "-" for standard input, or a URL or device that ffmpeg reads. `starts` holds
        seconds or (start, end) pairs. Without them, each event begins when the one before has its caption.
        """
        if not 0 <= threshold <= 1:
            raise UserError(f"The threshold is a probability. Give one from 0 to 1, not {threshold:g}.")
        if not 0 < max_seconds < math.inf:
            raise UserError(f"The longest event cannot last {max_seconds:g} s. Give a positive number of seconds.")
        if isinstance(starts, str):
            raise UserError("Give the starts as a list of seconds, or of (start, end) pairs.")
        spans = None if starts is None else spans_of(starts, max_seconds)
        if not self.model.network.detector:
            logger.info("This model is a teacher: it has no detector, and captions each event at its end.")
        return self._caption(os.fspath(source), spans, threshold, max_seconds, input_format)

    def _caption(
        self,
        address: str,
        spans: list[tuple[float, float]] | None,
        threshold: float,
        max_seconds: float,
        input_format: str | None,
    ) -> Generator[TimedCaption]:
        source = _source(address, input_format)
        stall_seconds = STALL_SECONDS if "://" in address else None  # a pipe's writer may pause for as long as it likes
        frames, sound = (self.encoders[name].decoding if name in self.encoders else None for name in STREAMS)
        assert isinstance(frames, Frames) and not isinstance(sound, Frames)
        try:
            with decode_together(source, frames, sound, stall_seconds, input_format) as decoded:
                timeline = Timeline(self.encoders, dict(zip(STREAMS, decoded, strict=True)))
                if spans is None:
                    yield from self._by_rule(timeline, threshold, max_seconds)
                else:
                    yield from self._of_spans(timeline, threshold, spans)
                if timeline.failure:
                    raise timeline.failure
        except MediaError as error:
            piped = source.path == "pipe:0" or (isinstance(source.path, Path) and source.path.is_fifo())
            remedy = REMEDIES.get(error.reason, PIPE_REMEDY if piped else "Check that ffmpeg can play it.")
            # An address may hold a password or a key.
            cause = str(error).replace(address, source.id) if "://" in address else error
            raise UserError(f"Cannot caption {source.id}: {cause}. {remedy}") from None

    def _of_spans(
        self, timeline: Timeline, threshold: float, spans: list[tuple[float, float]]
    ) -> Iterator[TimedCaption]:
        coming, current = deque(spans), list[_Event]()
        while (coming or current) and _advance(timeline):
            while coming and coming[0][0] < timeline.time:
                current.append(_Event(self.model, threshold, *coming.popleft()))
            for event in list(current):
                if caption := event.follow(timeline):
                    current.remove(event)
                    yield caption
        if coming and not timeline.failure:
            raise UserError(
                f"The source ends at {timeline.last_row_time:.1f} s, before {len(coming)} of the starts, the first at "
                f"{coming[0][0]:g} s. Give starts in seconds, and the video that they belong to."
            )

    def _by_rule(self, timeline: Timeline, threshold: float, max_seconds: float) -> Iterator[TimedCaption]:
        event, shown = _Event(self.model, threshold, 0.0, float(max_seconds)), None
        while _advance(timeline):
            if event.start < timeline.last_row_time and (caption := event.follow(timeline)):
                # The same words again are the same event going on.
                if not shown or caption.text != shown.text or caption.emitted - shown.emitted >= max_seconds - 1e-6:
                    yield (shown := caption)
                start = max(caption.emitted, timeline.time, event.start + min(MIN_SECONDS, max_seconds))
                event = _Event(
                    self.model, threshold, round(start, TIME_DECIMALS), round(start + max_seconds, TIME_DECIMALS)
                )


def _advance(timeline: Timeline) -> bool:
    """Take one step, unless the source has ended."""
    if not (running := set(timeline.running)):
        return False
    timeline.advance()
    empty = running - timeline.running.keys() - timeline.latest.keys()
    if "video" in empty:
        raise timeline.failure or MediaError(TOO_SHORT)
    if "audio" in empty and not timeline.failure:
        logger.info("The source has no sound, so captions rest on the picture alone.")
    return True


def _source(address: str, input_format: str | None) -> Source:
    """Its id is the name to use in messages."""
    if address == "-":
        if sys.stdin.isatty():
            raise UserError("Standard input is a terminal. Pipe a video into it, or name a file.")
        redirected = Path("/dev/stdin")  # ffmpeg can seek in a file, which most MP4 files need
        return Source("standard input", redirected if redirected.is_file() else "pipe:0")
    if "://" in address:
        return Source("the stream", address)
    path = Path(address).expanduser()
    if path.is_char_device() or (not path.exists() and (input_format or ":" in address)):
        return Source(address, address)
    return Source(address, path)

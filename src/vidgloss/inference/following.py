"""Following a file or a live stream from event to event, whatever model captions them."""

import logging
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from vidgloss.errors import UserError
from vidgloss.inference.emission import TIME_DECIMALS
from vidgloss.inference.starts import Start, spans_of
from vidgloss.inference.timeline import Timeline, Track
from vidgloss.media.decoding import NO_PICTURE, STALL_SECONDS, Frames, MediaError, Sound, Source
from vidgloss.media.extraction import TOO_SHORT
from vidgloss.media.live import decode_together
from vidgloss.media.shots import Shots
from vidgloss.text.caption_formats import TimedCaption

logger = logging.getLogger(__name__)

PIPE_REMEDY = "Pipe Matroska or MPEG-TS, or name the file. Most MP4 files cannot be read from a pipe."
REMEDIES = {
    NO_PICTURE: "A captioning model needs a picture, so give a video.",
    TOO_SHORT: "Give a longer video.",
}


class Event(Protocol):
    start: float
    over: bool

    def follow(self, timeline: Timeline) -> TimedCaption | None:
        """Take the latest rows. Returns the caption, if it is due."""

    def stop(self, time: float) -> TimedCaption | None:
        """The caption of an event that ends early, unless it has seen nothing."""


class Decoded(NamedTuple):
    frames: Iterator[Any]
    sound: Iterator[Any]
    interrupt: Callable[[], None] | None  # ends a source that is no file, from any thread


class Listener(NamedTuple):
    """What a model wants of a source, and what it does with it."""

    frames: Frames
    sound: Sound | None
    tracks: Callable[[Decoded], AbstractContextManager[dict[str, Track]]]
    event: Callable[[float, float], Event]  # from a start and an end
    shortest_shot: float = 1  # seconds. A shorter one gets a caption only if the policy speaks


def captions_of(
    source: str | os.PathLike[str] | Source,
    listener: Listener,
    starts: Iterable[Start] | None,
    max_seconds: float,
    input_format: str | None,
) -> Generator[TimedCaption]:
    """Checks its arguments at once, and opens the source when the first caption is asked for."""
    if not 0 < max_seconds < math.inf:
        raise UserError(f"The longest event cannot last {max_seconds:g} s. Give a positive number of seconds.")
    if isinstance(starts, str):
        raise UserError("Give the starts as a list of seconds, or of (start, end) pairs.")
    spans = None if starts is None else spans_of(starts, max_seconds)
    opened = source if isinstance(source, Source) else _source(os.fspath(source), input_format)
    return _captions(opened, listener, spans, max_seconds, input_format)


def _captions(
    source: Source,
    listener: Listener,
    spans: list[tuple[float, float]] | None,
    max_seconds: float,
    input_format: str | None,
) -> Generator[TimedCaption]:
    remote = isinstance(source.path, str) and "://" in source.path
    stall_seconds = STALL_SECONDS if remote else None  # a pipe's writer may pause for as long as it likes
    shots, processes = Shots(listener.frames), list[Any]()
    wanted = shots.decoding if spans is None else listener.frames
    try:
        with decode_together(source, wanted, listener.sound, stall_seconds, input_format, processes.append) as streams:
            frames = shots.watch(streams[0]) if spans is None else streams[0]
            with listener.tracks(Decoded(frames, streams[1], None if source.file else processes[0].kill)) as tracks:
                timeline = Timeline(tracks)
                if spans is None:
                    yield from _of_shots(timeline, listener, shots.cuts, max_seconds)
                else:
                    yield from _of_spans(timeline, listener, spans)
            if timeline.failure:
                raise timeline.failure
    except MediaError as error:
        piped = source.path == "pipe:0" or (isinstance(source.path, Path) and source.path.is_fifo())
        remedy = REMEDIES.get(error.reason, PIPE_REMEDY if piped else "Check that ffmpeg can play it.")
        # An address may hold a password or a key.
        cause = str(error).replace(str(source.path), source.id) if remote else error
        raise UnusableSource(f"Cannot caption {source.id}: {cause}. {remedy}") from None


class UnusableSource(UserError):
    """The fault lies with this video, and another may do."""


class LateStarts(UserError):
    """Raised after the captions of all the events that the source does hold."""


def _of_spans(timeline: Timeline, listener: Listener, spans: list[tuple[float, float]]) -> Iterator[TimedCaption]:
    coming, current = deque(spans), list[Event]()
    while (coming or current) and _advance(timeline):
        while coming and coming[0][0] < timeline.time:
            current.append(listener.event(*coming.popleft()))
        yield from _follow(current, timeline)
    if coming and not timeline.failure:
        raise LateStarts(
            f"The source ends at {timeline.last_row_time:.1f} s, before {len(coming)} of the starts, the first at "
            f"{coming[0][0]:g} s. Give starts in seconds, and the video that they belong to."
        )


def _of_shots(timeline: Timeline, listener: Listener, cuts: deque[float], max_seconds: float) -> Iterator[TimedCaption]:
    """An event begins at each cut, and `max_seconds` after the last one began."""
    current, due, shot, passed_over = list[Event](), 0.0, 0.0, 0

    def is_short(end: float) -> bool:
        return round(end - shot, TIME_DECIMALS) < listener.shortest_shot

    while _advance(timeline):
        while (start := min(due, cut := round(cuts[0], TIME_DECIMALS) if cuts else math.inf)) < timeline.last_row_time:
            if start == cut:
                cuts.popleft()
                if is_short(cut):
                    passed_over += bool(current)
                else:
                    yield from filter(None, (event.stop(cut) for event in current))
                current, shot = [], cut
            due = round(start + max(max_seconds, 1 / listener.frames.rate), TIME_DECIMALS)
            current.append(listener.event(start, due))
        if shot and not timeline.running and is_short(timeline.last_row_time):
            passed_over += bool(current)
        else:
            yield from _follow(current, timeline)
    if passed_over:
        logger.info("Shots under %g s that got no caption: %d.", listener.shortest_shot, passed_over)


def _follow(events: list[Event], timeline: Timeline) -> Iterator[TimedCaption]:
    yield from filter(None, (event.follow(timeline) for event in events))
    events[:] = [event for event in events if not event.over]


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

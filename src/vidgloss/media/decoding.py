"""Frames and sound as they leave ffmpeg, one piece at a time, from a file or a live stream."""

import re
import socket
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from vidgloss.experiments.folders import is_still
from vidgloss.media.faults import (
    DAMAGED,
    NO_PICTURE,
    NO_SOUND,
    PAST_THE_END,
    STALLED,
    UNREADABLE,
    MediaError,
    PassingFault,
    check_machine,
)
from vidgloss.media.ffmpeg import find_ffmpeg, plain_messages
from vidgloss.media.layout import PICTURE, SOUND, UNINDEXED_FORMATS, layout_of
from vidgloss.media.read_once import Reading, read_once
from vidgloss.media.stills import read_still
from vidgloss.settings.machine import allowed_threads

__all__ = ["NO_PICTURE", "STALL_SECONDS", "Decoding", "Frames", "MediaError", "Sound", "Source", "decode"]

STALL_SECONDS = 120.0
MAX_THREADS = 16  # ffmpeg's own limit, when it chooses
# ffmpeg reports these and still exits with 0.
DAMAGE = re.compile(r"partial file|ended prematurely|error while decoding|invalid data found|corrupt", re.IGNORECASE)

# Frames leave at the first one's size, which the variables 0 and 1 keep; 2 and 3 are this frame's. One of another
# shape gets the same short side, and is cropped or padded about its centre, so the square that encoders read is whole.
SIDE = (
    "st(2,trunc(iw*max(sar,1)));st(3,trunc(ih/min(sar,1)));if(not(ld(0)),st(0,ld(2));st(1,ld(3)));"
    "if(lt(abs(ld(2)/ld(3)*ld(1)/ld(0)-1),0.01),ld({0}),round(ld({1})*min(ld(0),ld(1))/min(ld(2),ld(3))))"
)
# A rotation by 0 does the cropping and padding. It learns of a new size only from the filter just before it.
SQUARE_PIXELS = f"scale=w='{SIDE.format(0, 2)}':h='{SIDE.format(1, 3)}':eval=frame,rotate=0:bilinear=0"


@dataclass(frozen=True)
class Source:
    """A video, or a span of it in seconds. A `path` given as text goes to ffmpeg as it is: a URL, or "pipe:0"."""

    id: str
    path: Path | str
    start: float = 0
    end: float | None = None

    @property
    def file(self) -> Path | None:
        """The path, if it can be read more than once."""
        return self.path if isinstance(self.path, Path) and self.path.is_file() else None


@dataclass(frozen=True)
class Frames:
    """Upright uint8 RGB frames with square pixels, (height, width, 3). Frame k is the one on show at k / rate s."""

    rate: float
    kind: ClassVar = PICTURE
    absent: ClassVar = NO_PICTURE
    # The frame on show at a span's start began before it, and an "accurate" seek would discard it.
    seek_options: ClassVar[dict[str, None]] = {"noaccurate_seek": None}

    def output_options(self, skip: float = 0, delay: float | None = None) -> dict[str, Any]:
        filters = [
            *([] if delay is None else [f"setpts=PTS-STARTPTS+round({delay:f}/TB)"]),
            *([f"setpts=PTS-round({skip:f}/TB)"] if skip else []),
            f"fps={self.rate}:round=up:start_time=0",
            SQUARE_PIXELS,
        ]
        # PPM states each frame's size, which would otherwise take a second process to learn.
        return {"vf": ",".join(filters), "pix_fmt": "rgb24", "vcodec": "ppm", "format": "image2pipe"}

    def read(self, output: IO[bytes]) -> Iterator[NDArray[Any]]:
        while len(header := b"".join(output.readline() for _ in range(3)).split()) == 4:  # P6, width, height, 255
            frame = np.empty((int(header[2]), int(header[1]), 3), np.uint8)
            if output.readinto(frame.data) == frame.size:  # type: ignore[attr-defined]
                yield frame


@dataclass(frozen=True)
class Sound:
    """Mono float32 samples (full scale is 1) in blocks of `block`; the last may be shorter. Sample 0 is at 0 s."""

    rate: int = 16_000
    block: int = 1_600
    kind: ClassVar = SOUND
    absent: ClassVar = NO_SOUND
    seek_options: ClassVar[dict[str, None]] = {}

    def output_options(self, skip: float = 0, delay: float | None = None) -> dict[str, Any]:
        filters = [
            *([] if delay is None else [f"asetpts=PTS-STARTPTS+round({delay:f}/TB)"]),
            *([f"atrim=start={skip:f},asetpts=PTS-round({skip:f}/TB)"] if skip else []),
            # Fill a late start and gaps with silence, to keep in step with the picture, and average the channels.
            f"aresample={self.rate}:async=1:first_pts=0:rematrix_maxval=1",
        ]
        return {"af": ",".join(filters), "ac": 1, "format": "f32le"}

    def read(self, output: IO[bytes]) -> Iterator[NDArray[Any]]:
        while data := output.read(4 * self.block):
            yield np.frombuffer(bytearray(data), "<f4", len(data) // 4)


Decoding = Frames | Sound


def decode(
    source: Source, decoding: Decoding, stall_seconds: float | None = STALL_SECONDS, threads: int | None = None
) -> Generator[NDArray[Any]]:
    """The frames or blocks of sound of `source`, each as soon as it is decoded. Closing the iterator ends ffmpeg.

    Raises `MediaError`, possibly after some pieces, if the source is bad or gives nothing for `stall_seconds`.
    By default ffmpeg takes all the `threads` that this process is allowed. A still is one frame, whatever the span.
    """
    if source.file and is_still(source.file):
        if isinstance(decoding, Sound):
            raise MediaError(NO_SOUND, "it is a still image")
        yield read_still(source.file)
        return
    threads = min(threads or allowed_threads(), MAX_THREADS)
    with ExitStack() as stack:
        if source.file:
            graph, stdin = _file_graph(source, source.file, decoding, threads, stall_seconds), None
        else:
            reading = stack.enter_context(read_once(source.path, stall_seconds))
            after = _options(source, decoding.output_options(source.start))
            graph = stream_graph(reading, [decoding], {"threads": threads}, after)
            stdin = reading.stdin
        graph = graph.global_args("-filter_threads", str(threads))
        yield from run_ffmpeg(graph, source, decoding.read, decoding.absent, stall_seconds, stdin)


def run_ffmpeg[Piece](
    graph: Any,
    source: Source,
    read: Callable[[IO[bytes]], Iterator[Piece]],
    absent: str,
    stall_seconds: float | None,
    stdin: int | None,
    started: Callable[[subprocess.Popen[bytes]], None] | None = None,
) -> Generator[Piece]:
    """What `read` makes of the output of an ffmpeg-python graph. `absent` is the reason to give if there is none."""
    command = graph.compile([find_ffmpeg(), "-nostdin", "-loglevel", "error"])
    ours, theirs = socket.socketpair()  # a pipe whose reads can time out
    ours.settimeout(stall_seconds)
    pieces = 0
    with ours, theirs, ours.makefile("rb") as output, tempfile.TemporaryFile("w+", errors="replace") as messages:
        # A path in /dev/fd names an inherited descriptor. Python's own are not inherited in any case.
        process = subprocess.Popen(command, stdin=stdin, stdout=theirs.fileno(), stderr=messages, close_fds=False)
        try:
            theirs.close()
            if started:
                started(process)
            for piece in read(output):
                pieces += 1
                yield piece
            process.wait(stall_seconds)
        except TimeoutError, subprocess.TimeoutExpired:
            raise PassingFault(STALLED, f"nothing came for {stall_seconds:g} s") from None
        finally:
            process.kill()
            process.wait()
        messages.seek(0)
        lines = plain_messages(messages.readlines(1 << 20))
    if source.file:
        check_machine(process.returncode, lines)
    if any("matches no streams" in line for line in lines):
        raise MediaError(absent, "the file has no such stream")
    if process.returncode:
        raise MediaError(DAMAGED if pieces else UNREADABLE, f"ffmpeg: {lines[0] if lines else process.returncode}")
    damage = next(filter(DAMAGE.search, lines), None)
    if damage and source.file:  # a live stream may start anywhere
        raise MediaError(DAMAGED, f"ffmpeg: {damage}")
    if not pieces:
        raise MediaError(PAST_THE_END) if source.start else MediaError(absent, "the stream is empty")


def stream_graph(reading: Reading, wanted: list[Decoding], before: dict[str, Any], after: dict[str, Any]) -> Any:
    """Of a source that cannot be surveyed first. Only the first of `wanted` must be there."""
    opened = _input(reading.address, **before)
    needed, *others = (f"{decoding.kind}:0" for decoding in wanted)
    if not reading.flags_tracks:
        return ffmpeg.output(opened[needed], *(opened[f"{other}?"] for other in others), "pipe:1", **after)
    # With no stream named, ffmpeg takes the default tracks. The output to nowhere makes it refuse mere cover art.
    check = opened[needed].output("-", format="null", codec="copy")
    return ffmpeg.merge_outputs(check, opened.output("pipe:1", **after))


def _file_graph(source: Source, file: Path, decoding: Decoding, threads: int, stall_seconds: float | None) -> Any:
    layout = layout_of(file, stall_seconds)
    delay = layout.delays.get(decoding.kind)
    seek = source.start if layout.format not in UNINDEXED_FORMATS and delay is None else 0
    before = {"ss": f"{seek:f}", **decoding.seek_options} if seek else {}
    stream = _input(file, threads=threads, **layout.input_options, **before)[layout.stream(decoding.kind)]
    return stream.output("pipe:1", **_options(source, decoding.output_options(source.start - seek, delay)))


def _input(path: Path | str, **options: Any) -> Any:
    address = f"file:{path}" if isinstance(path, Path) else path  # a name may hold a colon
    # Filters that restarted at a change of size or channels would count time from 0 again.
    return ffmpeg.input(address, reinit_filter=0, **options)


def _options(source: Source, options: dict[str, Any]) -> dict[str, Any]:
    span = {} if source.end is None else {"t": f"{source.end - source.start:f}"}
    return {"flush_packets": 1, "threads": 1, **options, **span}

"""Frames and sound as they leave ffmpeg, one piece at a time, from a file or a live stream."""

import re
import socket
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from vidgloss.errors import UserError
from vidgloss.media.ffmpeg import find_ffmpeg
from vidgloss.settings.machine import allowed_threads

STALL_SECONDS = 120.0
MAX_THREADS = 16  # ffmpeg's own limit, when it chooses
NO_PICTURE = "no picture"
NO_SOUND = "no sound"
UNREADABLE = "unreadable file"
DAMAGED = "damaged or incomplete file"
STALLED = "decoding stalled"
PAST_THE_END = "the video ends before the clip starts"

# A seek in these lands between keyframes, so they are decoded from their beginning.
UNINDEXED_SUFFIXES = (".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob")
# ffmpeg reports these and still exits with 0.
DAMAGE = re.compile(r"partial file|ended prematurely|error while decoding|invalid data found|corrupt", re.IGNORECASE)


class MediaError(UserError):
    """Why one video gives no rows. `reason` is short and general, because drops are counted by it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason, self.detail = reason, detail


@dataclass(frozen=True)
class Source:
    """A video, or a span of it in seconds. A `path` given as text goes to ffmpeg as it is: a URL, or "pipe:0"."""

    id: str
    path: Path | str
    start: float = 0
    end: float | None = None


@dataclass(frozen=True)
class Frames:
    """Upright uint8 RGB frames with square pixels, (height, width, 3). Frame k is the one on show at k / rate s."""

    rate: float
    stream: ClassVar = "V:0"  # the capital leaves out cover art
    absent: ClassVar = NO_PICTURE
    # The frame on show at a span's start began before it, and an "accurate" seek would discard it.
    seek_options: ClassVar[dict[str, None]] = {"noaccurate_seek": None}

    def output_options(self, skip: float) -> dict[str, Any]:
        filters = [
            *([f"setpts=PTS-round({skip:f}/TB)"] if skip else []),
            f"fps={self.rate}:round=up:start_time=0",
            "scale=w='iw*max(sar,1)':h='ih/min(sar,1)'",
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
    stream: ClassVar = "a:0"
    absent: ClassVar = NO_SOUND
    seek_options: ClassVar[dict[str, None]] = {}

    def output_options(self, skip: float) -> dict[str, Any]:
        filters = [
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
    By default ffmpeg takes all the `threads` that this process is allowed.
    """
    graph = _graph(source, decoding, min(threads or allowed_threads(), MAX_THREADS))
    return run_ffmpeg(graph, source, decoding.read, decoding.absent, stall_seconds)


def run_ffmpeg[Piece](
    graph: Any, source: Source, read: Callable[[IO[bytes]], Iterator[Piece]], absent: str, stall_seconds: float | None
) -> Generator[Piece]:
    """What `read` makes of the output of an ffmpeg-python graph. `absent` is the reason to give if there is none."""
    command = graph.compile([find_ffmpeg(), "-nostdin", "-loglevel", "error"])
    if isinstance(source.path, Path) and (source.path.is_dir() or not source.path.exists()):
        raise MediaError(UNREADABLE, "it is a folder" if source.path.is_dir() else "it does not exist")
    ours, theirs = socket.socketpair()  # a pipe whose reads can time out
    ours.settimeout(stall_seconds)
    pieces = 0
    with ours, theirs, ours.makefile("rb") as output, tempfile.TemporaryFile("w+", errors="replace") as messages:
        # A shell's <(...) names an inherited descriptor. Python's own are not inherited in any case.
        process = subprocess.Popen(command, stdout=theirs.fileno(), stderr=messages, close_fds=False)
        try:
            theirs.close()
            for piece in read(output):
                pieces += 1
                yield piece
            process.wait(stall_seconds)
        except TimeoutError, subprocess.TimeoutExpired:
            raise MediaError(STALLED, f"nothing came for {stall_seconds:g} s") from None
        finally:
            process.kill()
            process.wait()
        messages.seek(0)
        lines = [re.sub(r"^(\[.*?\] )+", "", line).strip() for line in messages.readlines(1 << 20)]
    if any("matches no streams" in line for line in lines):
        raise MediaError(absent, "the file has no such stream")
    if process.returncode:
        raise MediaError(DAMAGED if pieces else UNREADABLE, f"ffmpeg: {lines[0] if lines else process.returncode}")
    damage = next(filter(DAMAGE.search, lines), None)
    if damage and isinstance(source.path, Path) and source.path.is_file():  # a live stream may start anywhere
        raise MediaError(DAMAGED, f"ffmpeg: {damage}")
    if not pieces:
        raise MediaError(PAST_THE_END) if source.start else MediaError(absent, "the stream is empty")


def ffmpeg_input(source: Source, **options: Any) -> Any:
    address = f"file:{source.path}" if isinstance(source.path, Path) else source.path  # a name may hold a colon
    # Filters that restarted at a change of size or channels would count time from 0 again.
    return ffmpeg.input(address, reinit_filter=0, **options)


def _graph(source: Source, decoding: Decoding, threads: int) -> Any:
    seek = 0 if str(source.path).lower().endswith(UNINDEXED_SUFFIXES) else source.start
    before = {"ss": f"{seek:f}", **decoding.seek_options} if seek else {}
    after = decoding.output_options(source.start - seek)
    if source.end is not None:
        after["t"] = f"{source.end - source.start:f}"
    stream = ffmpeg_input(source, threads=threads, **before)[decoding.stream]
    return stream.output("pipe:1", flush_packets=1, threads=1, **after).global_args("-filter_threads", str(threads))

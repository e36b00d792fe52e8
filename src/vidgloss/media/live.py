"""Picture and sound of one source, which may be a pipe or a camera that can be read only once.

For such a source, one ffmpeg process writes both into one AVI stream. What arrives of one while the other is awaited
is set aside, so neither can block.
"""

import io
import struct
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import takewhile
from subprocess import Popen
from typing import IO, Any

from numpy.typing import NDArray

from vidgloss.experiments.folders import SUFFIXES
from vidgloss.media.decoding import Frames, Sound, Source, decode, run_ffmpeg, stream_graph
from vidgloss.media.faults import NO_PICTURE, NO_SOUND, MediaError
from vidgloss.media.read_once import read_once

# How far one may fall behind the other before a stand-in fills its gap. This bounds what is set aside.
SOUND_PATIENCE = 5  # seconds; then silence
PICTURE_PATIENCE = 600  # then the last frame. A slide show's next frame can be minutes away, and sound is small
SAMPLE_BYTES = 4
FRAME, SAMPLES, STREAM_HEADER = b"00dc", b"01wb", b"strh"  # AVI's names of chunks
END_OF_HEADERS = (b"LIST", b"movi")


@contextmanager
def decode_together(
    source: Source,
    frames: Frames,
    sound: Sound | None,
    stall_seconds: float | None,
    input_format: str | None = None,
    started: Callable[[Popen[bytes]], None] | None = None,
) -> Iterator[tuple[Iterator[NDArray[Any]], Iterator[NDArray[Any]]]]:
    """The frames and the blocks of sound that `decode` would give. A source without sound gives no blocks.

    Read the two in step, from one thread. Leaving the block ends ffmpeg. If the source is no file, `started` gets
    that process, so that another thread can end it sooner.
    """
    if source.file and source.file.suffix.lower() in SUFFIXES["videos"] and not input_format:
        # As in extraction, where each stream ends by itself and no stand-in is needed.
        with closing(decode(source, frames)) as pictures, closing(_sound_if_any(source, sound)) as blocks:
            yield pictures, blocks
        return
    before = {"format": input_format} if input_format else {}
    after = frames.output_options() | (sound.output_options() | {"acodec": "pcm_f32le"} if sound else {"an": None})
    after |= {"format": "avi", "flush_packets": 1, "max_interleave_delta": 1}  # hold nothing back
    with read_once(source.path, stall_seconds) as reading:
        graph = stream_graph(reading, [frames, sound] if sound else [frames], before, after)
        with closing(run_ffmpeg(graph, source, _chunks, NO_PICTURE, stall_seconds, reading.stdin, started)) as chunks:
            splitter = _Splitter(chunks, frames, sound or Sound())
            yield frames.read(_as_file(splitter.frames())), splitter.sound.read(_as_file(splitter.samples()))


def _sound_if_any(source: Source, sound: Sound | None) -> Generator[NDArray[Any]]:
    try:
        yield from decode(source, sound) if sound else ()
    except MediaError as error:
        if error.reason != NO_SOUND:
            raise


def _chunks(output: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The name and content of each chunk of an AVI stream, with its lists flattened."""
    while len(header := output.read(8)) == 8:
        name, size = struct.unpack("<4sI", header)
        size = 4 if name in (b"RIFF", b"LIST") else size
        if len(content := output.read(size)) == size:
            yield name, content
        output.read(size % 2)


class _Track:
    """The bytes of one stream that have arrived and have not been read."""

    def __init__(self) -> None:
        self.chunks: deque[bytes] = deque()
        self.size = 0
        self.filled = 0  # bytes for which a stand-in was read, and which are dropped when they do come

    def add(self, content: bytes) -> None:
        kept, self.filled = content[self.filled :], max(0, self.filled - len(content))
        if kept:
            self.chunks.append(kept)
            self.size += len(kept)

    def take(self, stand_in: bytes) -> bytes:
        if not self.chunks:
            self.filled += len(stand_in)
            return stand_in
        self.size -= len(self.chunks[0])
        return self.chunks.popleft()


class _Splitter:
    def __init__(self, chunks: Iterator[tuple[bytes, bytes]], frames: Frames, sound: Sound) -> None:
        self.chunks, self.frame_rate, self.sound = chunks, frames.rate, sound
        self.tracks = {FRAME: _Track(), SAMPLES: _Track()}
        headers = takewhile(lambda chunk: chunk != END_OF_HEADERS, chunks)
        self.has_sound = (STREAM_HEADER, b"auds") in {(name, content[:4]) for name, content in headers}

    def frames(self) -> Iterator[bytes]:
        own, other, frame = self.tracks[FRAME], self.tracks[SAMPLES], b""
        while True:
            while not own.chunks and other.size < PICTURE_PATIENCE * self.sound.rate * SAMPLE_BYTES:
                if not self._receive():
                    return
            if not (frame := own.take(frame)):
                raise MediaError(NO_PICTURE, f"none came in the first {PICTURE_PATIENCE} s")
            yield frame

    def samples(self) -> Iterator[bytes]:
        own, other, silence = self.tracks[SAMPLES], self.tracks[FRAME], bytes(SAMPLE_BYTES * self.sound.block)
        while self.has_sound:
            while not own.chunks and len(other.chunks) < SOUND_PATIENCE * self.frame_rate:
                if not self._receive():
                    return
            yield own.take(silence)

    def _receive(self) -> bool:
        name, content = next(self.chunks, (b"", b""))
        if name in self.tracks:
            self.tracks[name].add(content)
        return bool(name)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.current = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self.current.readinto(buffer)):
            self.current = io.BytesIO(next(self.pieces, b""))
        return size or self.current.readinto(buffer)


def _as_file(pieces: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Pieces(pieces))

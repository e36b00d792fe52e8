"""Opening a source that may give its bytes only once: a pipe, a device or a URL."""

import os
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from vidgloss.media.faults import STALLED, UNREADABLE, PassingFault

STANDARD_INPUT = "pipe:0"
# Matroska and MP4, which declare their tracks at once and flag the default ones. In other formats, ffmpeg's own
# choice would miss a track that starts late.
FLAGGING_SUFFIXES = (".mkv", ".webm", ".mp4", ".m4v", ".mov")
FLAGGING_FIRST_BYTES = (b"\x1aE\xdf", b"\x00\x00\x00")


@dataclass(frozen=True)
class Reading:
    """What to give ffmpeg."""

    address: Path | str
    flags_tracks: bool
    stdin: int | None = None


@contextmanager
def read_once(path: Path | str, stall_seconds: float | None) -> Iterator[Reading]:
    """A pipe's first bytes tell its format, and are then handed on with the rest."""
    if isinstance(path, Path) and (path.is_dir() or not path.exists()):
        raise PassingFault(UNREADABLE, "it is a folder" if path.is_dir() else "it does not exist")
    if isinstance(path, Path) and path.is_file():
        with path.open("rb") as file:
            first = os.pread(file.fileno(), 3, 0)
        yield Reading(path, first in FLAGGING_FIRST_BYTES)
    elif path == STANDARD_INPUT or (isinstance(path, Path) and path.is_fifo()):
        with _relay(path, stall_seconds) as reading:
            yield reading
    else:
        yield Reading(path, str(path).partition("?")[0].lower().endswith(FLAGGING_SUFFIXES))


@contextmanager
def _relay(path: Path | str, stall_seconds: float | None) -> Iterator[Reading]:
    # A blocking open would wait for the writer with no time-out.
    descriptor = os.dup(0) if path == STANDARD_INPUT else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    with os.fdopen(descriptor, "rb", buffering=0) as pipe:
        if not select.select([pipe], [], [], stall_seconds)[0]:
            raise PassingFault(STALLED, f"nothing came for {stall_seconds:g} s")
        first = pipe.read(3)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            (pump := threading.Thread(target=_pump, args=(first, pipe, ours), daemon=True)).start()
            try:
                yield Reading(STANDARD_INPUT, first in FLAGGING_FIRST_BYTES, theirs.fileno())
            finally:
                theirs.close()
                with suppress(OSError):
                    ours.shutdown(socket.SHUT_RDWR)  # wakes the pump, whether it waits to read or to write
                pump.join()


def _pump(piece: bytes, pipe: IO[bytes], target: socket.socket) -> None:
    with suppress(OSError):  # ffmpeg has ended
        while piece:
            target.sendall(piece)
            ready, _, _ = select.select([pipe.fileno(), target.fileno()], [], [])
            piece = b"" if target.fileno() in ready else pipe.read(1 << 16)
        target.shutdown(socket.SHUT_WR)

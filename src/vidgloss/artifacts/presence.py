"""Tells other processes, on any host of the file system, that this one lives, and what it leaves if it is killed.

A process locks its file, which shows at once on the same host, and touches it every few seconds, because not every
shared file system carries locks between hosts. The file's first line describes it. The others name temporary files.
"""

import atexit
import fcntl
import json
import os
import shutil
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

PARTIAL = ".partial-"  # how the name of every temporary file and folder begins
BEAT_SECONDS = 2
SILENCE_SECONDS = 120  # twice as long as NFS may remember a file's date
POLL_SECONDS = 0.1

_own: dict[Path, int] = {}  # this process's file, and its descriptor


def announce(path: Path, lifeline: Path, **details: Any) -> None:
    """Keep `path` for as long as this process lives, and send it SIGTERM if `lifeline` is removed."""
    draft = path.with_name(f"{path.name}.new")  # nobody must find it unlocked
    descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o666)
    with suppress(OSError):  # a file system without locks
        fcntl.lockf(descriptor, fcntl.LOCK_EX)
    inode = os.fstat(descriptor).st_ino
    _append(descriptor, {"host": socket.gethostname(), "process": os.getpid(), "inode": inode, **details})
    draft.rename(path)
    _own[path] = descriptor
    atexit.register(path.unlink, missing_ok=True)
    atexit.register((ending := threading.Event()).set)  # which runs first
    threading.Thread(target=_beat, args=(descriptor, lifeline, ending), daemon=True).start()


def note_temporary(path: Path) -> None:
    """Have `path` removed if this process turns out to have been killed."""
    for descriptor in _own.values():
        _append(descriptor, str(path.absolute()))


def is_own(path: Path) -> bool:
    """To be asked first: a process that opens its own file again loses its lock."""
    return path in _own


def describe(path: Path) -> dict[str, Any]:
    """What a process announced, or nothing if its file is gone or damaged."""
    try:
        with path.open("rb") as file:
            return dict(json.loads(file.readline()))
    except FileNotFoundError, ValueError:
        return {}


def is_alive(path: Path) -> bool:
    """For a process on another host, this waits for its next beat, or until it has been silent for too long."""
    try:
        with path.open("rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if describe(path).get("host") == socket.gethostname():
            return False
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    except OSError:  # a file system without locks
        pass
    with suppress(FileNotFoundError):
        first = _last_beat(path)
        while _last_beat(path) == first:
            os.utime(path.parent)  # a file server has a clock of its own
            if path.parent.stat().st_mtime - first > SILENCE_SECONDS:
                return False
            time.sleep(POLL_SECONDS)
        return True
    return False


def clear_away(path: Path) -> None:
    """Remove a dead process's temporary files, and then its own."""
    with suppress(FileNotFoundError):
        is_copy = describe(path).get("inode") != path.stat().st_ino  # the original's process may well be alive
        for line in [] if is_copy else path.read_bytes().splitlines()[1:]:
            with suppress(ValueError):  # a line that was cut short
                if (temporary := Path(json.loads(line))).name.startswith(PARTIAL):
                    shutil.rmtree(temporary) if temporary.is_dir() else temporary.unlink(missing_ok=True)
        path.unlink()


def _append(descriptor: int, value: Any) -> None:
    os.write(descriptor, json.dumps(value).encode() + b"\n")


def _last_beat(path: Path) -> float:
    with path.open("rb") as file:  # opening makes NFS ask its server
        return os.fstat(file.fileno()).st_mtime


def _beat(descriptor: int, lifeline: Path, ending: threading.Event) -> None:
    while True:
        time.sleep(BEAT_SECONDS)
        with suppress(OSError):  # a file server's passing fault ends nothing
            os.utime(descriptor)
            if lifeline not in lifeline.parent.iterdir() and not ending.is_set():
                ending.set()
                os.kill(os.getpid(), signal.SIGTERM)

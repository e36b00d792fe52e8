"""The state that lets a killed training go on exactly where it was last saved."""

import pickle
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from vidgloss.artifacts.files import atomic_file, content_digest, digest
from vidgloss.errors import UserError

VERSION = 1
MIN_SECONDS_BETWEEN_SAVES = 5.0
SHARE_OF_TIME_SAVING = 0.02
MAX_HASHED_BYTES = 2**32


def resume_path(model: Path, settings: Any, inputs: Sequence[Path | None]) -> Path:
    """Where the training of `model` keeps its state: a name that changes with its settings and its inputs' content."""
    contents = [_fingerprint(path) for path in inputs if path]
    return model.with_name("resume") / f"{digest(settings, contents)}.pt"


def _fingerprint(path: Path) -> object:
    """Files too large to hash at every start, such as a feature store's rows, count by size and time of change."""
    if path.is_dir():
        return {item.name: _fingerprint(item) for item in path.iterdir() if not item.name.startswith(".")}
    status = path.stat()
    return content_digest(path) if status.st_size <= MAX_HASHED_BYTES else [status.st_size, status.st_mtime_ns]


class ResumeFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._next_save = time.monotonic() + MIN_SECONDS_BETWEEN_SAVES

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_save

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise UserError(f"{self.path} is damaged. Delete it to start this training again.") from None
        if state["version"] > VERSION:
            raise UserError(f"A newer vidgloss wrote {self.path}. Upgrade, or delete it to start this training again.")
        return state

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        with atomic_file(self.path) as temporary, temporary.open("wb") as file:
            torch.save({"version": VERSION, **state}, file)
        now = time.monotonic()
        self._next_save = now + max(MIN_SECONDS_BETWEEN_SAVES, (now - started) / SHARE_OF_TIME_SAVING)


@contextmanager
def deferred_termination() -> Iterator[threading.Event]:
    """An event that SIGTERM sets instead of ending the process, so that a pre-empted job can save first."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: requested.set())
    try:
        yield requested
    finally:
        signal.signal(signal.SIGTERM, previous)

"""The state that lets a killed training go on exactly where it was last saved."""

import pickle
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from vidgloss.artifacts.files import atomic_file
from vidgloss.errors import UserError

VERSION = 1
MIN_SECONDS_BETWEEN_SAVES = 5.0
SHARE_OF_TIME_SAVING = 0.02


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

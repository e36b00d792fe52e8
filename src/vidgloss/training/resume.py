"""The state that lets a killed training go on exactly where it was last saved."""

import logging
import pickle
import signal
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch

from vidgloss.artifacts.files import atomic_file
from vidgloss.artifacts.presence import PARTIAL
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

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
        for leftover in self.path.parent.glob(f"{PARTIAL}*{self.path.suffix}"):  # of a kill while saving
            leftover.unlink()
        if not self.path.exists():
            return None
        try:
            with zipfile.ZipFile(self.path) as archive:  # torch writes checksums, but does not read them
                if archive.testzip():
                    raise zipfile.BadZipFile
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except RuntimeError, EOFError, OSError, ValueError, zipfile.BadZipFile, pickle.UnpicklingError:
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


class Stopped(BaseException):
    """A signal has asked the training to stop."""


class Termination:
    """Within its block, SIGTERM and Ctrl-C are noted instead of ending the process, so that a job can save first."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._at_once = False

    def __enter__(self) -> Self:
        numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
        self._previous = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def check(self) -> None:
        if self.signal:
            raise Stopped

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For long work that changes no state, and so can be broken off."""
        self._at_once = True
        try:
            self.check()
            yield
        finally:
            self._at_once = False

    def _note(self, number: int, _: object) -> None:
        self.signal, at_once, self._at_once = number, self._at_once, False
        if at_once:
            raise Stopped

"""The state that lets a killed training go on exactly where it was last saved."""

import logging
import os
import pickle
import shutil
import signal
import threading
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import atomic_file, atomic_folder, content_digest, digest
from vidgloss.artifacts.presence import PARTIAL
from vidgloss.errors import UserError
from vidgloss.experiments import claims

logger = logging.getLogger(__name__)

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


def restore_finished(model: Path, resume: Path) -> bool:
    """Make `model` without training, if this training once ended and its run was killed before recording that."""
    if not (kept := claims.finished_copy(model) / resume.stem).exists():
        return False
    verify_checksums(kept)
    logger.info("%s was trained to its end before the last run stopped.", model)
    _link_model(kept, model, resume)
    return True


@contextmanager
def finished_model(model: Path, resume: Path) -> Iterator[Path]:
    """A folder to write the trained model into, which then becomes `model`, and outlasts it until its run ends."""
    shutil.rmtree(claims.finished_copy(model), ignore_errors=True)  # of other settings
    with atomic_folder(kept := claims.finished_copy(model) / resume.stem) as folder:
        yield folder
    _link_model(kept, model, resume)
    if claims.RUN_VARIABLE not in os.environ:
        shutil.rmtree(kept.parent)


def _link_model(kept: Path, model: Path, resume: Path) -> None:
    with atomic_folder(model) as folder:
        for file in kept.glob("[!.]*"):
            try:
                (folder / file.name).hardlink_to(file)
            except OSError:  # a file system without links
                shutil.copyfile(file, folder / file.name)
    shutil.rmtree(resume.parent, ignore_errors=True)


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

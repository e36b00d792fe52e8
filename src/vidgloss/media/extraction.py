"""Many videos through one encoder. Threads decode ahead while the model runs, and batches span videos."""

import queue
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.files import content_digest
from vidgloss.media.decoding import STALL_SECONDS, Source, decode
from vidgloss.media.encoders import Encoder, checked_rows
from vidgloss.media.faults import DAMAGED, READ_ERROR, UNREADABLE, MediaError, PassingFault, patiently, reading
from vidgloss.settings.machine import allowed_threads

TOO_SHORT = "too short for one row"
MAX_WORKERS = 16  # by default; further threads go to each one's ffmpeg
SPOOL_BYTES = 1 << 22  # of one video's rows; more go to disk

RESTART = np.empty(0)  # in place of a window: those before it came from an attempt that failed

Outcome = NDArray[np.float32] | MediaError


class _Video:
    """One video on its way through: a thread that fills a bounded queue with its windows, and its rows so far."""

    def __init__(self, source: Source, encoder: Encoder, stall_seconds: float, threads: int) -> None:
        self.source, self.width = source, encoder.spec.width
        self.failure: MediaError | None = None
        self.rows = tempfile.SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115 (`outcome` or `cancel` closes it)
        self._windows: queue.Queue[NDArray[Any] | Exception | None] = queue.Queue(2 * encoder.batch_size)
        threading.Thread(target=self._decode, args=(encoder, stall_seconds, threads), daemon=True).start()

    def _decode(self, encoder: Encoder, stall_seconds: float, threads: int) -> None:
        decoded = partial(decode, self.source, encoder.decoding, stall_seconds, threads)
        try:
            if file := self.source.file:
                patiently(partial(self._attempt, file, encoder, decoded), file)
            else:
                self._fill(encoder, decoded())
            ending = None
        except Exception as error:
            ending = error
        self._put(ending)

    def _attempt(self, file: Path, encoder: Encoder, decoded: Callable[[], Generator[NDArray[Any]]]) -> None:
        try:
            if self._put(RESTART):
                self._fill(encoder, decoded())
        except MediaError as failure:
            if not isinstance(failure, PassingFault):
                _confirm(failure, file, decoded)
            raise

    def _fill(self, encoder: Encoder, decoded: Generator[NDArray[Any]]) -> None:
        with closing(decoded):
            all(map(self._put, encoder.windows(decoded)))

    def _put(self, item: NDArray[Any] | Exception | None) -> bool:
        """False once nobody waits for it."""
        try:
            self._windows.put(item)
        except queue.ShutDown:
            return False
        return True

    def windows(self) -> Iterator[NDArray[Any]]:
        while isinstance(item := self._windows.get(), np.ndarray):
            yield item
        if isinstance(item, MediaError):
            self.failure = item
        elif item is not None:
            raise item

    def outcome(self) -> Outcome:
        with self.rows as file:
            if self.failure or not (size := file.tell()):
                return self.failure or MediaError(TOO_SHORT)
            file.seek(0)
            rows = np.memmap(file, np.float32, "r") if size > SPOOL_BYTES else np.frombuffer(file.read(), np.float32)
            return rows.reshape(-1, self.width)

    def cancel(self) -> None:
        self._windows.shutdown(immediate=True)
        self.rows.close()


def _confirm(failure: MediaError, file: Path, decoded: Callable[[], Iterator[object]]) -> None:
    """ffmpeg can take a failed read for damage. A bad video fails alike twice, and its bytes can be read."""
    try:
        deque(decoded(), maxlen=0)
    except MediaError as second:
        if not isinstance(second, PassingFault) and second.reason == failure.reason:
            if failure.reason in (DAMAGED, UNREADABLE):
                with reading(file):
                    content_digest(file)
            return
    raise PassingFault(READ_ERROR, str(failure))


def extract(
    sources: Iterable[Source],
    encoder: Encoder,
    stall_seconds: float = STALL_SECONDS,
    workers: int | None = None,
    full_batches: bool = False,
) -> Iterator[tuple[Source, Outcome]]:
    """Each source in order, with its read-only rows or the reason why it has none. `workers` videos decode at once.

    A file is tried again after a passing fault, so a `PassingFault` as the reason is one that has persisted.
    Batches are filled in the order of `sources`, whichever decodes first, so equal inputs give equal bits.
    A row's last bits depend on its batch's size, and so on where a job began, unless `full_batches` pads short ones.
    """
    later = iter(sources)
    first = list(islice(later, workers or min(MAX_WORKERS, allowed_threads())))
    threads = max(1, allowed_threads() // max(1, len(first)))  # of each ffmpeg
    upcoming = (_Video(source, encoder, stall_seconds, threads) for source in chain(first, later))
    decoding = deque(islice(upcoming, len(first)))
    decoded: deque[_Video] = deque()  # their last windows may still wait in the batch
    batch: list[tuple[_Video, NDArray[Any]]] = []

    def run_batch() -> Iterator[tuple[Source, Outcome]]:
        if batch:
            windows = islice(cycle(window for _, window in batch), encoder.batch_size if full_batches else len(batch))
            rows = checked_rows(encoder, np.stack(list(windows)))[: len(batch)]
            for (owner, _), row in zip(batch, rows, strict=True):
                owner.rows.write(row.tobytes())
            batch.clear()
        while decoded:
            finished = decoded.popleft()
            yield finished.source, finished.outcome()

    try:
        while decoding:
            video = decoding[0]
            for window in video.windows():
                if window is RESTART:
                    batch[:] = [entry for entry in batch if entry[0] is not video]
                    video.rows.truncate(video.rows.seek(0))
                    continue
                batch.append((video, window))
                if len(batch) == encoder.batch_size:
                    yield from run_batch()
            decoded.append(decoding.popleft())
            decoding.extend(islice(upcoming, 1))
            if not batch or not decoding:
                yield from run_batch()
    finally:
        for video in (*decoding, *decoded):
            video.cancel()

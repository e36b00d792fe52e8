"""The rows of a source's streams, in the order in which their windows end."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.inference.events import TIME_DECIMALS
from vidgloss.media.decoding import MediaError
from vidgloss.media.encoders import Encoder, checked_rows


@dataclass(eq=False)
class Row:
    stream: str
    number: int
    time: float  # when its window ends
    encoder: Encoder
    window: NDArray[Any]

    @cached_property
    def values(self) -> NDArray[np.float32]:
        """Encoded only if some event reads it."""
        return checked_rows(self.encoder, self.window[None])[0]


class Timeline:
    """Waits only for the row that is due next, and keeps only the latest of each stream."""

    def __init__(self, encoders: Mapping[str, Encoder], decoded: Mapping[str, Iterator[NDArray[Any]]]) -> None:
        self.encoders = encoders
        self.running = {name: encoder.windows(decoded[name]) for name, encoder in encoders.items()}  # not yet ended
        self.latest: dict[str, Row] = {}
        self.time = 0.0
        self.failure: MediaError | None = None  # why the source ended early

    def count(self, stream: str) -> int:
        return self.latest[stream].number + 1 if stream in self.latest else 0

    @property
    def last_row_time(self) -> float:
        return max((row.time for row in self.latest.values()), default=0)

    def advance(self) -> None:
        """Move to the next time at which rows are due. A stream that has none has ended."""
        due = {
            name: round((self.count(name) + 1) * self.encoders[name].spec.seconds_per_row, TIME_DECIMALS)
            for name in self.running
        }
        self.time = min(due.values())
        for name in [name for name, time in due.items() if time == self.time]:
            try:
                window = next(self.running[name], None)
            except MediaError as error:
                window, self.failure = None, self.failure or error
            if window is None:
                del self.running[name]
            else:
                self.latest[name] = Row(name, self.count(name), self.time, self.encoders[name], window)

"""The rows of a source's streams, in the order in which their windows end."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from vidgloss.inference.emission import TIME_DECIMALS
from vidgloss.media.decoding import MediaError

ENDED = object()


class Track(NamedTuple):
    """One stream, as a model reads it."""

    windows: Iterator[Any]  # one for each row
    seconds_per_row: float
    encode: Callable[[Any], Any]


@dataclass(eq=False)
class Row:
    stream: str
    number: int
    time: float  # when its window ends
    encode: Callable[[Any], Any]
    window: Any

    @cached_property
    def values(self) -> Any:
        """Encoded only if some event reads it, and once however many do."""
        return self.encode(self.window)


class Timeline:
    """Waits only for the row that is due next, and keeps only the latest of each stream."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self.running = dict(tracks)  # not yet ended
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
            name: round((self.count(name) + 1) * track.seconds_per_row, TIME_DECIMALS)
            for name, track in self.running.items()
        }
        self.time = min(due.values())
        for name in [name for name, time in due.items() if time == self.time]:
            try:
                window = next(self.running[name].windows, ENDED)
            except MediaError as error:
                window, self.failure = ENDED, self.failure or error
            if window is ENDED:
                del self.running[name]
            else:
                self.latest[name] = Row(name, self.count(name), self.time, self.running[name].encode, window)

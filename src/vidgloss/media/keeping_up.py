"""Reading a source while a slow model works, so that a live one loses frames and does not fall behind."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from time import monotonic
from typing import NamedTuple

CAPACITY = 50  # frames read ahead
PATIENCE = 1.0  # seconds for which a live frame may wait
# A source is live if its latest frames took this share of their own duration to come. A recording comes much faster.
LIVE_PACE, FEWEST_TO_JUDGE = 0.7, 5


class _Arrival[Frame](NamedTuple):
    number: int
    time: float
    frame: Frame


class _Reader[Frame](threading.Thread):
    def __init__(self, frames: Iterator[Frame], rate: float) -> None:
        super().__init__(daemon=True)
        self.frames, self.rate = frames, rate
        self.arrived = deque[_Arrival[Frame]](maxlen=CAPACITY)
        self.changed = threading.Condition()
        self.live = self.ended = False
        self.failure: Exception | None = None

    def run(self) -> None:
        waits, asked = deque[float](maxlen=CAPACITY), None
        try:
            for number, frame in enumerate(self.frames):
                now = monotonic()
                if asked is not None:  # the first frame waits for ffmpeg to start
                    waits.append(now - asked)
                with self.changed:
                    self.live = len(waits) >= FEWEST_TO_JUDGE and sum(waits) * self.rate > LIVE_PACE * len(waits)
                    self.changed.wait_for(lambda: self.live or self.ended or len(self.arrived) < CAPACITY)
                    if self.ended:
                        return
                    self.arrived.append(_Arrival(number, now, frame))
                    self.changed.notify()
                asked = monotonic()
        except Exception as error:
            self.failure = error
        finally:
            self.end()

    def take(self) -> _Arrival[Frame] | None:
        """The oldest frame that is not stale, or else the newest. None at the end."""
        with self.changed:
            self.changed.wait_for(lambda: self.arrived or self.ended)
            while self.live and len(self.arrived) > 1 and monotonic() - self.arrived[0].time > PATIENCE:
                self.arrived.popleft()
            self.changed.notify()
            return self.arrived.popleft() if self.arrived else None

    def end(self) -> None:
        with self.changed:
            self.ended = True
            self.changed.notify()


def keep_up[Frame](frames: Iterator[Frame], rate: float, interrupt: Callable[[], None]) -> Generator[Frame | None]:
    """The frames, with None for each that a live source gave while nobody asked. A recording waits, and loses none.

    A thread reads them. On closing, `interrupt` must make a read that is under way return.
    """
    (reader := _Reader(frames, rate)).start()
    try:
        given = 0
        while arrival := reader.take():
            yield from (None for _ in range(given, arrival.number))
            yield arrival.frame
            given = arrival.number + 1
        if reader.failure:
            raise reader.failure
    finally:
        reader.end()
        interrupt()
        reader.join()

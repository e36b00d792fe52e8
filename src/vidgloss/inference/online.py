"""Captioning one event while it happens."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from vidgloss.errors import UserError
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.nn.captioner import Streams


class Caption(NamedTuple):
    text: str
    time: float  # of emission, on the clock of the rows
    fired: bool  # False: the event ended first


class OnlineCaptioner:
    """Is fed one event's feature rows as they arrive, and returns a caption when the detector fires.

    Feed each row at the time when its window ends, and rows that end together in one call. `finish` may be called
    once each stream has a row, which for a very short event is after its end.
    """

    def __init__(self, model: CaptionModel, threshold: float = DEFAULT_THRESHOLD, silent: bool = False) -> None:
        """`silent` says that the video has no sound. A teacher has no detector, so it waits for `finish`."""
        self.model, self.threshold = model, threshold
        self.caption: Caption | None = None
        self.probability: float | None = None  # the detector's, at the latest poll
        self._time = -np.inf
        self._rows: dict[str, list[NDArray[np.float16]]] = {name: [] for name in model.features}
        if silent and "audio" in self._rows:
            self._rows["audio"].append(np.zeros(model.features["audio"].width, np.float16))

    @property
    def ready(self) -> bool:
        """Whether each stream has a row."""
        return all(self._rows.values())

    @torch.no_grad()
    def feed(self, time: float, **rows: ArrayLike) -> Caption | None:
        """Take one new row of `video`, of `audio`, or of both. Rows that follow the caption are ignored."""
        if self.caption:
            return None
        if time < self._time:
            raise UserError(f"A row of {time:g} s came after one of {self._time:g} s. Feed rows in order of time.")
        checked = {name: self._check(name, row) for name, row in rows.items()}
        self._time = time
        for name, row in checked.items():
            self._rows[name].append(row)
        if self.ready and self.model.network.detector:
            encoded = self._encode()
            self.probability = float(self.model.probabilities(encoded)[0])
            if self.probability > self.threshold:
                self._emit(encoded, time, fired=True)
        return self.caption

    @torch.no_grad()
    def finish(self, time: float) -> Caption:
        """The event ended at `time`. Returns its caption: the one already emitted, or else one from all its rows."""
        if not self.ready:
            empty = " and ".join(name for name, rows in self._rows.items() if not rows)
            raise UserError(
                f"This event has no {empty} row yet. Feed one first, or pass silent=True if it has no sound."
            )
        return self.caption or self._emit(self._encode(), max(time, self._time), fired=False)

    def _check(self, stream: str, row: ArrayLike) -> NDArray[np.float16]:
        if not (spec := self.model.features.get(stream)):
            raise UserError(f"This model reads {' and '.join(self.model.features)}, and not {stream}.")
        rounded = np.array(row, np.float16)  # as in the feature store that the model was trained on
        if rounded.shape != (spec.width,) or not np.isfinite(rounded).all():
            raise UserError(
                f"A {stream} row must be {spec.width} finite numbers from {spec.encoder}. Its shape: {rounded.shape}."
            )
        return rounded

    def _encode(self) -> Streams:
        streams = {
            name: self.model.pack(name, np.stack(rows), np.array([len(rows)])) for name, rows in self._rows.items()
        }
        return self.model.network.encode(streams)

    def _emit(self, encoded: Streams, time: float, fired: bool) -> Caption:
        self.caption = Caption(self.model.tokenizer.decode(self.model.search(encoded)[0]), time, fired)
        return self.caption

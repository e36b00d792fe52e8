"""Captioning one event while it happens."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from vidgloss.catalog.policies import DETECTOR, WHOLE, Moment, Policy, live_policy
from vidgloss.errors import UserError
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.nn.captioner import Streams


class Caption(NamedTuple):
    text: str
    time: float  # of emission, on the clock of the rows
    fired: bool  # False: the event ended first


def policy_for(model: CaptionModel, name: str | None) -> Policy:
    is_student = bool(model.network.detector)
    return live_policy(name or (DETECTOR if is_student else WHOLE).name, is_student)


class OnlineCaptioner:
    """Is fed one event's feature rows as they arrive, and returns a caption when its policy speaks.

    Feed each row at the time when its window ends, and rows that end together in one call. `finish` may be called
    once each stream has a row, which for a very short event is after its end.
    """

    def __init__(
        self,
        model: CaptionModel,
        threshold: float = DEFAULT_THRESHOLD,
        silent: bool = False,
        policy: str | None = None,
        start: float = 0,
    ) -> None:
        """`silent` says that the video has no sound, and `start` is when the event began, on the clock of the rows.

        With no `policy`, a student speaks when its detector fires, and a teacher waits for `finish`.
        """
        chosen = policy_for(model, policy)
        self.model, self.threshold, self._start = model, threshold if chosen.tuned else 0, start
        self._level, self._memory = chosen.load_level(), dict[str, Any]()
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
        if self.ready:
            encode = cache(self._encode)
            draft = cache(lambda: self._say(encode()))
            if self.model.network.detector:
                self.probability = float(self.model.probabilities(encode())[0])
            moment = Moment(time - self._start, self._stacked, draft, self.probability, self._memory)
            if self._level(moment) > self.threshold:
                self.caption = Caption(draft(), time, fired=True)
        return self.caption

    @torch.no_grad()
    def finish(self, time: float) -> Caption:
        """The event ended at `time`. Returns its caption: the one already emitted, or else one from all its rows."""
        if not self.ready:
            empty = " and ".join(name for name, rows in self._rows.items() if not rows)
            raise UserError(
                f"This event has no {empty} row yet. Feed one first, or pass silent=True if it has no sound."
            )
        self.caption = self.caption or Caption(self._say(self._encode()), max(time, self._time), fired=False)
        return self.caption

    def _check(self, stream: str, row: ArrayLike) -> NDArray[np.float16]:
        if not (spec := self.model.features.get(stream)):
            raise UserError(f"This model reads {' and '.join(self.model.features)}, and not {stream}.")
        rounded = np.array(row, np.float16)  # as in the feature store that the model was trained on
        if rounded.shape != (spec.width,) or not np.isfinite(rounded).all():
            raise UserError(
                f"A {stream} row must be {spec.width} finite numbers from {spec.encoder}. Its shape: {rounded.shape}."
            )
        return rounded

    def _stacked(self, stream: str) -> NDArray[np.float16]:
        return np.stack(self._rows[stream])

    def _encode(self) -> Streams:
        streams = {
            name: self.model.pack(name, np.stack(rows), np.array([len(rows)])) for name, rows in self._rows.items()
        }
        return self.model.network.encode(streams)

    def _say(self, encoded: Streams) -> str:
        return self.model.tokenizer.decode(self.model.search(encoded)[0])

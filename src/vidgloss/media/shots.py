"""Shot cuts, found as the frames pass and from past frames alone."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import cv2
from numpy.typing import NDArray
from scenedetect import ContentDetector, FrameTimecode

from vidgloss.media.decoding import Frames

WATCH_RATE = 25  # frames a second. At a model's own 5, a shaking camera changes the picture as much as a cut
WATCH_SIZE = (128, 72)
MEMORY = 12  # frames
CONTRAST = 3  # a cut changes the picture this many times as much as any remembered frame did


class _SuddenChange(ContentDetector):
    """Tells cuts from fast motion as `AdaptiveDetector` does, which cannot serve here because it looks ahead."""

    def __init__(self) -> None:
        super().__init__(min_scene_len=0)
        self.recent = deque([0.0], MEMORY)

    def process_frame(self, timecode: FrameTimecode, frame_img: NDArray[Any]) -> list[FrameTimecode]:
        cuts, usual = super().process_frame(timecode, frame_img), max(self.recent)
        self.recent.append(self._frame_score or 0.0)
        return cuts if self.recent[-1] >= CONTRAST * usual else []


class Shots:
    """Stands between ffmpeg, which delivers `decoding`, and a model, which gets the `wanted` frames."""

    def __init__(self, wanted: Frames) -> None:
        self.wanted, self.stride = wanted, max(1, round(WATCH_RATE / wanted.rate))
        self.decoding = Frames(wanted.rate * self.stride)
        self.cuts: deque[float] = deque()  # the time of the first wanted frame of each new shot. Take them from it

    def watch(self, frames: Iterator[NDArray[Any]]) -> Iterator[NDArray[Any]]:
        """A cut is in `cuts` before its frame is handed on."""
        detector, cut = _SuddenChange(), False
        for number, frame in enumerate(frames):
            coarse = frame[:: max(1, len(frame) // 288), :: max(1, frame.shape[1] // 512)]
            small = cv2.cvtColor(cv2.resize(coarse, WATCH_SIZE, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
            cut |= bool(detector.process_frame(FrameTimecode(number, float(WATCH_RATE)), small))
            if number % self.stride == 0:
                if cut:
                    self.cuts.append(number / self.decoding.rate)
                cut = False
                yield frame

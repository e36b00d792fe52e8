from numpy.typing import NDArray

from vidgloss.media.encoders import Encoder


class Colour(Encoder):
    def encode(self, windows: NDArray) -> NDArray:
        return windows.mean(axis=(1, 2)) / 255  # (frames, height, width, 3) to (frames, 3)

"""What an encoder's code provides. Importing this module loads no model and no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.catalog.encoders import AUTO, ENCODERS, EXACT, EncoderEntry
from vidgloss.errors import UserError
from vidgloss.media.decoding import Decoding, Frames, Sound


class Encoder(ABC):
    """Only `encode` must be written. Making one is cheap: weights load at the first `encode`."""

    batch_size = 1  # how many windows `encode` gets at most. Above 1, all windows must have one shape
    precisions: tuple[str, ...] = (EXACT,)  # in which `encode` can compute, the fastest first

    def __init__(self, entry: EncoderEntry) -> None:
        self.entry, self.spec = entry, replace(spec_of(entry), precision=EXACT)

    @property
    def precision(self) -> str:
        return self.spec.precision or EXACT

    def is_native(self, precision: str) -> bool:
        """Whether this machine computes at full speed in one of `precisions`."""
        return True

    def use_precision(self, wanted: str) -> None:
        """Before the first `encode`. "auto" is the fastest here, and one that it does not offer is float32."""
        offered = filter(self.is_native, self.precisions) if wanted == AUTO else {wanted} & set(self.precisions)
        self.spec = replace(self.spec, precision=next(iter(offered), EXACT))

    @property
    def decoding(self) -> Decoding:
        """What ffmpeg must deliver."""
        if self.entry.reads == "frames":
            return Frames(self.entry.rate or 1 / self.entry.seconds_per_row)
        rate = round(self.entry.rate or Sound.rate)
        return Sound(rate, round(rate * self.entry.seconds_per_row))

    def windows(self, decoded: Iterator[NDArray[Any]], /) -> Iterator[NDArray[Any]]:
        """One window for each row, each as soon as its input has come. Runs in several threads.

        By default a window is a frame, uint8 (height, width, 3), or a row's float32 samples of sound.
        """
        wanted = self.decoding
        return (piece for piece in decoded if isinstance(wanted, Frames) or len(piece) == wanted.block)

    @abstractmethod
    def encode(self, windows: NDArray[Any], /) -> NDArray[np.floating]:
        """(windows, ...) to (windows, width). The windows may come from different videos."""

    def fetch(self) -> list[str]:
        """The paths of the weights, downloaded if need be. A workflow calls it on the host that has the network."""
        from vidgloss.media import checkpoints

        return [str(checkpoints.fetch(checkpoint)) for checkpoint in self.entry.checkpoints]


def spec_of(entry: EncoderEntry) -> FeatureSpec:
    """A raised revision counts as other weights, and so reaches the keys of cached rows and of models."""
    weights = entry.weights if entry.revision == 1 else f"{entry.weights}, revision {entry.revision}"
    return FeatureSpec(entry.name, weights, entry.width, entry.seconds_per_row, entry.unit_length)


def encoder_spec(name: str) -> FeatureSpec:
    return spec_of(ENCODERS[name])


def load_encoder(name: str) -> Encoder:
    entry = ENCODERS[name]
    return entry.load()(entry)


def checked_rows(encoder: Encoder, windows: NDArray[Any]) -> NDArray[np.float32]:
    """Rows of another width would be read askew, and rows that are not finite would stay in the cache."""
    rows, expected = np.asarray(encoder.encode(windows), np.float32), (len(windows), encoder.spec.width)
    if rows.shape != expected or not np.isfinite(rows).all():
        found = f"the shape {rows.shape}, not {expected}" if rows.shape != expected else "NaN or infinite values"
        raise UserError(f"The encoder {encoder.spec.encoder} gave rows with {found}. Correct its code or its entry.")
    return rows

"""VGGish with AudioSet's weights: one row for each 0.96 s of sound, raw, as in BMT's features."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from vidgloss.catalog.encoders import EncoderEntry
from vidgloss.media import checkpoints
from vidgloss.media.decoding import Sound
from vidgloss.media.encoders import Encoder
from vidgloss.media.logmel import FRAME, HOP, RATE, log_mel_spectrogram
from vidgloss.nn.devices import default_device
from vidgloss.nn.vggish import VggishNetwork

STEP = 96 * HOP  # samples
OVERLAP = FRAME - HOP  # the last of a row's 96 frames reaches 15 ms into the next row


class Vggish(Encoder):
    decoding = Sound(RATE, HOP)
    batch_size = 32

    def __init__(self, entry: EncoderEntry) -> None:
        super().__init__(entry)
        self.device = default_device()

    def windows(self, blocks: Iterator[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
        samples = np.empty(0, np.float32)
        for block in blocks:
            samples = np.concatenate([samples, block])
            while len(samples) >= STEP + OVERLAP:
                yield samples[: STEP + OVERLAP]
                samples = samples[STEP:]

    @torch.inference_mode()
    def encode(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.model(torch.from_numpy(log_mel_spectrogram(windows)).to(self.device)).cpu().numpy()

    @cached_property
    def model(self) -> torch.nn.Module:
        return checkpoints.load(self.entry.checkpoints[0], VggishNetwork, self.device)

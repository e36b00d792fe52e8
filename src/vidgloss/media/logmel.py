"""An audio encoder that needs no weights: the mean and the peak of each mel band, over VGGish's spectrogram."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidgloss.media.encoders import Encoder

RATE = 16_000
FRAME, HOP, FFT = 400, 160, 512  # samples
BANDS, LOWEST, HIGHEST = 64, 125, 7500  # hertz
LOG_OFFSET = 0.01


@cache
def _mel_filters() -> NDArray[np.float32]:
    """(frequencies, bands): triangles that are evenly spaced on the HTK mel scale."""
    mels = np.log1p(np.fft.rfftfreq(FFT, 1 / RATE) / 700)
    centres, step = np.linspace(np.log1p(LOWEST / 700), np.log1p(HIGHEST / 700), BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / step).astype(np.float32)


def log_mel_spectrogram(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """(..., samples) to (..., frames, bands), with whole frames only."""
    frames = sliding_window_view(samples, FRAME, axis=-1)[..., ::HOP, :]
    periodic_hann = np.hanning(FRAME + 1)[:-1].astype(np.float32)
    return np.log(np.abs(np.fft.rfft(frames * periodic_hann, FFT)) @ _mel_filters() + LOG_OFFSET)


class LogMel(Encoder):
    """Silence gives zeros, as does a video without sound. A row hears nothing outside its own window."""

    batch_size = 256

    def encode(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        levels = log_mel_spectrogram(windows) - np.log(np.float32(LOG_OFFSET))
        return np.concatenate([levels.mean(axis=1), levels.max(axis=1)], axis=1)

import numpy as np
from scipy import signal

from vidgloss.media.encoders import load_encoder
from vidgloss.media.logmel import log_mel_spectrogram


def test_the_spectrogram_matches_one_built_on_scipy():
    samples = np.random.default_rng(0).normal(0, 0.1, 4000).astype(np.float32)
    hertz, _, spectrum = signal.stft(samples, 16_000, "hann", 400, 240, 512, boundary=None, padded=False)
    mels, edges = 1127 * np.log(1 + hertz / 700), np.linspace(*1127 * np.log(1 + np.array([125, 7500]) / 700), 66)
    filters = np.array([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(64)])
    magnitudes = np.abs(spectrum) * 200  # scipy divides by the window's sum
    np.testing.assert_allclose(log_mel_spectrogram(samples), np.log(filters @ magnitudes + 0.01).T, atol=1e-3)


def test_silence_is_zeros_and_a_row_hears_only_its_own_window():
    encoder = load_encoder("logmel")
    size = encoder.decoding.block
    blocks = [np.zeros(size, np.float32), np.sin(np.arange(size, dtype=np.float32)), np.ones(size - 1, np.float32)]
    quiet, loud = encoder.encode(np.stack(list(encoder.windows(iter(blocks)))))
    assert quiet.shape == (encoder.spec.width,)
    assert np.abs(quiet).max() < 1e-5
    assert loud.max() > 5

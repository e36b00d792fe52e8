import numpy as np
import pytest
import torch

from vidgloss.inference.videos import encoder_of
from vidgloss.media.decoding import Source, decode
from vidgloss.media.imported_features import given_spec
from vidgloss.nn.vggish import VggishNetwork
from vidgloss.settings.given_features import NAMINGS


@pytest.fixture
def encoder():
    return encoder_of(given_spec(NAMINGS["captions"], "vggish"))


def test_the_network_has_the_checkpoints_keys_and_shapes():
    convolutions = {0: (64, 1), 3: (128, 64), 6: (256, 128), 8: (256, 256), 11: (512, 256), 13: (512, 512)}
    weights = {f"features.{number}": (*shape, 3, 3) for number, shape in convolutions.items()}
    weights |= {"embeddings.0": (4096, 12288), "embeddings.2": (4096, 4096), "embeddings.4": (128, 4096)}
    with torch.device("meta"):
        network = VggishNetwork()
        assert network(torch.empty(3, 96, 64)).shape == (3, 128)
    assert {key: value.shape for key, value in network.state_dict().items()} == {
        f"{layer}.{kind}": shape if kind == "weight" else shape[:1]
        for layer, shape in weights.items()
        for kind in ("weight", "bias")
    }


def test_the_networks_input_is_cut_from_one_spectrogram_of_the_whole_sound(encoder):
    """The reference is built on torch.stft, with filters interpolated on the mel scale."""
    samples = np.random.default_rng(0).normal(0, 0.1, 3 * 15_360 + 240).astype(np.float32)
    padded = torch.nn.functional.pad(torch.from_numpy(samples), (56, 56))  # stft centres 400 samples in 512
    spectrum = torch.stft(padded, 512, 160, 400, torch.hann_window(400), center=False, return_complex=True).abs()
    mels = 2595 * np.log10(1 + np.array([125, 7500, *np.linspace(0, 8000, 257)]) / 700)
    edges = np.linspace(*mels[:2], 66)
    filters = np.array([np.interp(mels[2:], edges[band : band + 3], [0, 1, 0]) for band in range(64)])
    expected = np.log(filters @ spectrum.numpy() + 0.01).T.reshape(3, 96, 64)

    encoder.model = torch.nn.Identity()
    found = encoder.encode(np.stack(list(encoder.windows(iter(np.array_split(samples, 50))))))
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert len(list(encoder.windows(iter([samples[:-1]])))) == 2


@pytest.mark.parametrize(
    ("video", "folder"), [("v_GGSY1Qvo990", "reference_features"), ("women_long_jump", "activitynet/features")]
)
def test_real_videos_give_as_many_rows_as_were_published(encoder, real_data, video, folder):
    windows = encoder.windows(decode(Source(video, real_data / f"activitynet/clips/{video}.mp4"), encoder.decoding))
    assert (len(list(windows)), encoder.spec.width) == np.load(real_data / folder / f"{video}_vggish.npy").shape

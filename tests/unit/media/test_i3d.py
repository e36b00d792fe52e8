import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from sample_videos import number_on, numbered_video
from torchvision.models.optical_flow import Raft_Large_Weights

from vidgloss.catalog.encoders import ENCODERS
from vidgloss.errors import UserError
from vidgloss.inference.videos import encoder_of
from vidgloss.media.decoding import Source, decode
from vidgloss.media.imported_features import given_spec
from vidgloss.nn.i3d import I3dNetwork
from vidgloss.settings.given_features import NAMINGS


@pytest.fixture
def encoder():
    return encoder_of(given_spec(NAMINGS["captions"], "i3d"))


def test_vatexs_i3d_is_not_taken_for_this_one():
    with pytest.raises(UserError, match="imported i3d features"):
        encoder_of(given_spec(NAMINGS["vatex"], "i3d"))


@pytest.mark.parametrize(("channels", "parameters"), [(3, 12_697_264), (2, 12_675_312)])
def test_the_network_has_the_checkpoints_keys_and_size(channels, parameters):
    blocks, branches = ("3b", "3c", "4b", "4c", "4d", "4e", "4f", "5b", "5c"), ("0", "1.0", "1.1", "2.0", "2.1", "3.1")
    units = ["conv3d_1a_7x7", "conv3d_2b_1x1", "conv3d_2c_3x3"]
    units += [f"mixed_{block}.branch_{branch}" for block in blocks for branch in branches]
    parts = ["conv3d.weight", *(f"batch3d.{name}" for name in ("weight", "bias", "running_mean", "running_var"))]
    keys = [f"{unit}.{part}" for unit in units for part in parts]
    keys += ["conv3d_0c_1x1.conv3d.weight", "conv3d_0c_1x1.conv3d.bias"]
    with torch.device("meta"):
        network = I3dNetwork(channels).eval()
    assert sum(parameter.numel() for parameter in network.parameters()) == parameters
    # Strictly, and without the counters that PyTorch's BatchNorm gained after the checkpoints were made.
    shapes = network.state_dict()
    network.load_state_dict({key: torch.zeros(()).expand(shapes[key].shape) for key in keys}, assign=True)
    assert not any(value.is_meta for value in network.state_dict().values())


def test_strided_layers_pad_as_tensorflow_does():
    network, x = I3dNetwork(2).eval().requires_grad_(False), torch.rand(1, 2, 8, 12, 12)
    first = network.conv3d_1a_7x7
    expected = first.batch3d(F.conv3d(F.pad(x, (2, 3) * 3), first.conv3d.weight, stride=2)).relu()
    torch.testing.assert_close(first(x), expected)
    for pool in (network.pool_2a, network.pool_3a):
        assert torch.equal(pool(x), F.max_pool3d(F.pad(x, (0, 1) * 2), (1, 3, 3), (1, 2, 2)))
    assert torch.equal(network.pool_4a(x), F.max_pool3d(F.pad(x, (0, 1) * 3), 3, 2))

    maps = []
    network.mixed_5c.register_forward_hook(lambda _, __, output: maps.append(output))
    row = network(torch.rand(1, 2, 64, 32, 32))
    assert maps[0].shape == (1, 1024, 8, 1, 1)
    torch.testing.assert_close(row, F.avg_pool3d(maps[0], (2, 1, 1), 1).mean(dim=(2, 3, 4)), atol=0, rtol=1e-4)


def test_row_k_has_the_frames_from_its_start_to_its_end(encoder, tmp_path):
    video = numbered_video(tmp_path / "a.mp4", 6, "-vf", "scale=96:96:flags=neighbor", rate=50)
    stacks = encoder.windows(decode(Source("v", video), encoder.decoding))
    numbers = [[number_on(frame.transpose(1, 2, 0)) for frame in stack] for stack in stacks]
    assert numbers == [[*range(0, 129, 2)], [*range(128, 257, 2)], (3 * [*range(256, 300, 2)])[:65]]


@pytest.mark.parametrize(("frames", "rows"), [(0, 0), (1, 1), (64, 1), (76, 1), (77, 2)])
def test_a_short_rest_gives_no_row_unless_it_is_all(encoder, frames, rows):
    assert sum(1 for _ in encoder.windows(iter(frames * [np.zeros((256, 256, 3), np.uint8)]))) == rows


def test_a_real_video_gives_as_many_rows_as_bmt_published(encoder, real_data):
    frames = decode(Source("v", real_data / "activitynet/clips/women_long_jump.mp4"), encoder.decoding)
    rows = sum(1 for _ in encoder.windows(np.zeros((256, 256, 3), np.uint8) for _ in frames))
    assert (rows, encoder.spec.width) == np.load(real_data / "activitynet/features/women_long_jump_rgb.npy").shape


@pytest.mark.parametrize(("shape", "resized"), [((360, 640), (256, 455)), ((500, 100), (1280, 256))])
def test_the_networks_get_the_central_crops_scaled_from_minus_one_to_one(encoder, shape, resized):
    frames, given = np.random.default_rng(0).integers(0, 256, (4, *shape, 3), np.uint8), []

    def network(clip):
        given.append(clip[0].numpy())
        return torch.full((1, 1024), float(len(clip[0])))

    def raft(first, second, updates):
        assert not any(side % 8 or side > 512 for side in first.shape[2:])
        return [None] * (updates - 1) + [40 * (second - first)[:, :2]]

    encoder.models = [network, network, raft]
    (stack,) = encoder.windows(iter(frames))
    assert encoder.encode(stack[None, :4]).tolist() == [[3 + 2] * 1024]
    top, left = ((side - 224) // 2 for side in resized)
    images = [Image.fromarray(frame).resize(resized[::-1], Image.Resampling.BILINEAR) for frame in frames[:3]]
    crops = np.stack(images)[:, top : top + 224, left : left + 224].transpose(3, 0, 1, 2)
    rgb, flow = given
    np.testing.assert_allclose(rgb, crops / 127.5 - 1, atol=0.02)
    np.testing.assert_allclose(flow[:, :2], np.clip(2 * np.diff(rgb[:2], axis=1), -1, 1), atol=0.01)


def test_rafts_checksum_is_the_one_in_torchvisions_name():
    raft = ENCODERS["i3d"].checkpoints[-1]
    assert raft.url == Raft_Large_Weights.C_T_SKHT_V1.url and raft.name.endswith(f"-{raft.sha256}.pth")


def test_rafts_weights_are_torchvisions_sintel_model(encoder):
    assert encoder.entry.checkpoints[-1].url == Raft_Large_Weights.C_T_SKHT_V1.url

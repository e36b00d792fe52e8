"""Each encoder's rows on a GPU against the CPU's, with random weights, so that nothing is downloaded."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from sample_videos import numbered_video

from vidgloss.media import checkpoints, i3d, towers
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import load_encoder
from vidgloss.media.extraction import extract


@pytest.fixture(autouse=True)
def random_weights(monkeypatch, tmp_path):
    def build(_, network, device):
        torch.manual_seed(0)
        network = network()
        for module in network.modules():  # by default, a deep network's output would hardly depend on its input
            if isinstance(module, torch.nn.Conv3d | torch.nn.Linear):
                torch.nn.init.kaiming_normal_(module.weight)
        return network.to(device).eval()

    def tower_weights(encoder):
        torch.manual_seed(0)
        weights = {f"visual.{name}": tensor for name, tensor in encoder.build().state_dict().items()}
        save_file(weights, tmp_path / "tower.safetensors")
        return [str(tmp_path / "tower.safetensors")]

    monkeypatch.setattr(checkpoints, "load", build)
    monkeypatch.setattr(towers.Tower, "fetch", tower_weights)
    monkeypatch.setattr(i3d, "RAFT_UPDATES", 1)


@pytest.mark.parametrize("name", ["clip-b32", "clip-l14", "open_clip:ViT-B-16-SigLIP/webli", "vggish", "i3d"])
def test_an_encoder_gives_the_cpus_rows(name, on_the_cpu, tmp_path):
    source = Source("video", numbered_video(tmp_path / "video.mp4", 2, tone=440))
    with on_the_cpu():
        reference = load_encoder(name)
    (_, expected), (_, found) = (next(iter(extract([source], encoder))) for encoder in (reference, load_encoder(name)))
    assert found.shape == expected.shape and np.isfinite(found).all()
    assert F.cosine_similarity(torch.tensor(found), torch.tensor(expected)).min() > 0.999

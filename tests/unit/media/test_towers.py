import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from vidgloss.errors import UserError
from vidgloss.media.encoders import load_encoder


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ViT-B-32", "names no weights"),
        ("ViT-B-32/", "names no weights"),
        ("ViT-B-16-SigLIP/web", "no weights 'web' .* Choose from: webli"),
        ("ViT-B-16-siglip/webli", "Did you mean 'ViT-B-16-SigLIP'"),
        ("ViT-B-32/openai", "another activation.*open_clip:ViT-B-32-quickgelu/openai"),
        ("ViTamin-S/datacomp1b", "only as a pickle"),
        ("CLAP-HTSAT-tiny-Roberta-base/laion", "no image tower"),
    ],
)
def test_a_tower_that_would_give_wrong_rows_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        load_encoder(f"open_clip:{name}")


@pytest.mark.parametrize("name", ["ViT-B-16-SigLIP-256/webli", "ViT-L-14-CLIPA/datacomp1b", "RN50x4-quickgelu/openai"])
def test_a_tower_gets_the_pixels_that_open_clip_would_give_it(name):
    encoder, (model, tag) = load_encoder(f"open_clip:{name}"), name.split("/")
    encoder.model = torch.nn.Identity()
    frame = np.random.default_rng(0).integers(0, 256, (90, 161, 3), np.uint8)
    published, size = open_clip.get_pretrained_cfg(model, tag), open_clip.get_model_config(model)["vision_cfg"]
    manner = {key: published[key] for key in ("mean", "std", "interpolation", "resize_mode")}
    expected = open_clip.image_transform(size["image_size"], False, **manner)(Image.fromarray(frame))
    np.testing.assert_allclose(encoder.encode(np.stack(list(encoder.windows(iter([frame])))))[0], expected, atol=2e-3)


def test_a_tower_never_runs_with_some_weights_missing(tmp_path):
    encoder, file = load_encoder("open_clip:ViT-B-16-SigLIP/webli"), tmp_path / "weights.safetensors"
    encoder.fetch = lambda: [str(file)]
    save_file({"visual.weight": torch.ones(1, 1), "bias": torch.ones(1)}, file)
    with pytest.raises(UserError, match="does not fit"):
        encoder.with_weights(torch.nn.Linear(1, 1))
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(UserError, match="is damaged"):
        encoder.with_weights(torch.nn.Linear(1, 1))

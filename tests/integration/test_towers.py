"""SigLIP with its real weights (0.8 GB), against open_clip's own preprocessing and model."""

import numpy as np
import open_clip
import torch
from PIL import Image
from sample_videos import numbered_video

from vidgloss.media.decoding import Frames, Source, decode


def test_siglips_rows_are_open_clips_own(vidgloss, tmp_path):
    video = numbered_video(tmp_path / "a.mp4", 0.4)
    vidgloss("features", video, "--encoder", "open_clip:ViT-B-16-SigLIP/webli", "--out", tmp_path)
    model, _, preprocess = open_clip.create_model_and_transforms("ViT-B-16-SigLIP", pretrained="webli")
    images = torch.stack([preprocess(Image.fromarray(frame)) for frame in decode(Source("a", video), Frames(5))])
    with torch.inference_mode():
        expected = model.eval().encode_image(images).numpy()
    assert expected.shape == (2, 768)
    np.testing.assert_allclose(np.load(tmp_path / "a.npy"), expected, atol=1e-4)

"""ViT-L/14 with its real weights (1.7 GB) through the workflow, on the first second of a real VATEX clip."""

import json

import numpy as np
import open_clip
import torch
from PIL import Image

from vidgloss.artifacts.features import FeatureStore
from vidgloss.media.decoding import Frames, Source, decode


def test_the_workflow_gives_open_clips_own_rows(workflow, real_data, tmp_path):
    video, video_id = real_data / "vatex/clips/Bfyp0C02sko_000248_000258.mp4", "Bfyp0C02sko_000248_000249"
    (tmp_path / "resources/vatex").mkdir(parents=True)
    entries = [{"videoID": video_id, "enCap": ["unused"], "chCap": ["unused"]}]
    (tmp_path / "resources/vatex/vatex_validation_v1.0.json").write_text(json.dumps(entries))
    (tmp_path / f"resources/{video_id}.mp4").symlink_to(video)
    settings = {"splits": "validation-only", "video": {"source": "videos", "path": "resources", "shards": 1}}
    workflow(
        tmp_path,
        "results/paper/features/vatex",
        "--max-threads",
        "2",
        settings={"vatex": settings, "precision": "float32"},
    )
    rows = FeatureStore(tmp_path / "results/paper/features/vatex").read(video_id)
    assert rows.shape == (5, 768)

    model, _, preprocess = open_clip.create_model_and_transforms("ViT-L-14-quickgelu", pretrained="openai")
    *_, frame = decode(Source(video_id, video, 0, 1), Frames(5))
    with torch.inference_mode():
        (expected,) = model.eval().encode_image(preprocess(Image.fromarray(frame))[None]).numpy()
    assert np.linalg.norm(rows[-1] - expected) < 0.02 * np.linalg.norm(expected)

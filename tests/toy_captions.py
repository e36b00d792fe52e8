"""Small feature stores and untrained captioners."""

from pathlib import Path

import torch
import yaml

from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.inference.captioning import CaptionModel
from vidgloss.settings.base import merged
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.text.tokenizers import WordTokenizer

PAPER_RECIPE = yaml.safe_load((Path(__file__).parents[1] / "models/captioner.yaml").read_text())
TINY = {
    "architecture": {"caption_width": 12, "attention_width": 16, "heads": 2, "expansion": 2, "embedding_std": None},
    "detector": {"width": 8},
    "search": {"max_tokens": 6},
}
SPECS = {"video": FeatureSpec("toy", "", 10, 2.56, unit_length=True), "audio": FeatureSpec("toy", "", 6, 0.96)}
WORDS = WordTokenizer.train(["a man woman dog runs jumps sings on the grass stage"])


def store(folder, spec, videos):
    with write_features(folder, spec) as writer:
        for media_id, rows in videos.items():
            writer.add(media_id, rows)
    return FeatureStore(folder)


def toy_model(streams=("video", "audio"), seed=0, **overrides):
    torch.manual_seed(seed)
    recipe = CaptionRecipe.parse(merged(PAPER_RECIPE, TINY, overrides), "a test")
    model = CaptionModel.create(recipe, WORDS, {name: SPECS[name] for name in streams})
    model.network.logits.bias.data[:4] = -30  # no special tokens, so that every word of a caption shows
    return model


def event(media_id, start, end, text="a man runs"):
    return {"id": f"{media_id}/{start}/{end}", "media_id": media_id, "start": start, "end": end, "text": text}

"""Tiny models and random inputs for the tests."""

import numpy as np
import torch

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.artifacts.model import ModelCard, TrainingRecord, write_model
from vidgloss.artifacts.tokens import Sentences
from vidgloss.inference.sources import Clips, Sources
from vidgloss.nn.network import build_network
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.tokenizers import WordTokenizer

CPU = torch.device("cpu")
MODELS = ["text", "transformer", "conformer", "lstm"]
STACK = {"layers": 2, "heads": 2, "inner_width": 16, "feed_forward": 24}
PROMPTS = {"before_source": [4, 5], "before_target": [2, 6]}
SHAPES = {  # of published translators
    "t5": {"plain": True, "reach": 4, "output_scale": 0.25},
    "bart": {"positions": 490, "embedding_norm": True},
}
VOCABULARY, VIDEO_WIDTH = 13, 6


def tiny_recipe(model, beam=3, max_tokens=12, training=None, **architecture):
    if model == "lstm":
        sizes = {"kind": "lstm", "embedding": 12, "encoder_width": 6, "layers": 2}
    elif model in SHAPES:
        shape = {
            "revision": "0",
            "width": 16,
            "encoder": STACK,
            "decoder": STACK,
            "activation": "relu",
            "prompts": PROMPTS,
        }
        sizes = {
            "kind": "pretrained",
            "weights": "toy",
            "video": True,
            "video_width": 8,
            "shape": shape | SHAPES[model],
        }
    else:
        sizes = {"kind": "transformer", "width": 16, "heads": 2, "feed_forward": 24, "text_layers": 1}
        sizes |= {"decoder_layers": 2, "video_layers": 2, "kernel": 5}
        sizes["video_encoder"] = None if model == "text" else model
    rates = {"learning_rate": 0.01, "finetuning_learning_rate": 0.005}
    return TranslationRecipe(
        architecture={**sizes, "dropout": 0.1, **architecture},
        training={"optimizer": "adam", "batch_size": 8, "max_epochs": 3, "patience": 3, **rates, **(training or {})},
        search={"beam": beam, "max_tokens": max_tokens},
    )


def new_network(recipe, vocabulary, video_width):
    """With random numbers in place of what a published model's files would give, and one more token for its mask."""
    network = build_network(recipe.architecture, vocabulary + bool(recipe.architecture.published), video_width)
    for name, tensor in network.state_dict().items() if recipe.architecture.published else ():
        if name.endswith(("embedding", "positions", "by_distance", "output_bias")):
            tensor.normal_(std=0.5)
        elif name.endswith("moments"):
            tensor[1] = 1
    return network


def lively_network(recipe, seed=0, video_width=VIDEO_WIDTH):
    """Random weights, large enough that outputs depend on inputs and end at unequal lengths."""
    torch.manual_seed(seed)
    network = new_network(recipe, VOCABULARY, video_width)
    for name, parameter in network.named_parameters():
        if parameter.ndim > 1:
            torch.nn.init.normal_(
                parameter, std=0.12 if name == "embedding.weight" and recipe.tokenizer == "pieces" else 0.5
            )
    return network.eval()


def random_sentences(random, count, longest=9):
    return Sentences.of([random.integers(3, VOCABULARY, random.integers(0, longest)).tolist() for _ in range(count)])


def random_sources(recipe, count, seed=0, clips=4):
    """Sentences and clips of unequal lengths, with the sentences of a clip scattered."""
    random = np.random.default_rng(seed)
    text = random_sentences(random, count)
    if not recipe.uses_video:
        return Sources(text)
    lengths = random.integers(1, 12, clips)
    rows = random.normal(size=(lengths.sum(), VIDEO_WIDTH)).astype(np.float16)
    return Sources(text, Clips(rows, lengths.cumsum() - lengths, lengths, random.integers(0, clips, count), True))


def save_translator(folder, model, spec=None):
    """A model's folder, with random weights and the words a to i."""
    spec, recipe = spec or FeatureSpec("toy", "none", VIDEO_WIDTH, 0.2, unit_length=True), tiny_recipe(model)
    record = TrainingRecord(seconds=0, epochs=0, best_epoch=0, steps=0, device="none", history=[])
    card = ModelCard(
        task="translation",
        name=f"en-zh/{model}/none/vatex",
        recipe=recipe.model_dump(),
        features={"video": spec} if recipe.uses_video else {},
        parent=None,
        seed=0,
        parameters=0,
        training=record,
        details={"languages": ["en", "zh"]},
    )
    folder.mkdir(parents=True)
    write_model(folder, card, lively_network(recipe, video_width=spec.width).state_dict())
    WordTokenizer.train(["a b c d e f g h i"]).save(folder)
    return folder

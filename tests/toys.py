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
VOCABULARY, VIDEO_WIDTH = 13, 6


def tiny_recipe(model, beam=3, max_tokens=12, training=None, **architecture):
    if model == "lstm":
        sizes = {"kind": "lstm", "embedding": 12, "encoder_width": 6, "layers": 2}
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


def lively_network(recipe, seed=0, video_width=VIDEO_WIDTH):
    """Random weights, large enough that outputs depend on inputs and end at unequal lengths."""
    torch.manual_seed(seed)
    network = build_network(recipe.architecture, VOCABULARY, video_width)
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

"""Untrained captioners in folders of their own, and cheap encoders at the rates of I3D and VGGish."""

import numpy as np
import torch
from sample_videos import number_on
from toy_captions import PAPER_RECIPE, SPECS, TINY, WORDS

from vidgloss.artifacts.model import ModelCard, TrainingRecord, write_model
from vidgloss.inference.captioning import CaptionModel
from vidgloss.media.decoding import Frames, Sound
from vidgloss.settings.base import merged
from vidgloss.settings.captioning import CaptionRecipe


def save_captioner(folder, features, **overrides):
    torch.manual_seed(0)
    recipe = CaptionRecipe.parse(merged(PAPER_RECIPE, TINY, overrides), "a test")
    record = TrainingRecord(seconds=0, epochs=0, best_epoch=0, steps=0, device="CPU", history=[])
    fields = {"name": "toy", "parent": None, "seed": 0, "parameters": 0, "training": record}
    card = ModelCard(task="captioning", recipe=recipe.model_dump(), features=features, **fields)
    folder.mkdir(parents=True)
    write_model(folder, card, CaptionModel.create(recipe, WORDS, features).network.state_dict())
    WORDS.save(folder)
    return folder


class Scrambler:
    """Each row is noise, seeded by the number on the frame or by the loudness of the sound."""

    batch_size = 8

    def __init__(self, spec):
        self.spec, self.encoded = spec, 0
        self.sees = spec == SPECS["video"]
        self.decoding = Frames(1 / spec.seconds_per_row) if self.sees else Sound(block=15_360)

    def windows(self, pieces):
        if self.sees:
            return (np.array([number_on(frame)]) for frame in pieces)
        return (np.array([int(np.abs(block).sum())]) for block in pieces if len(block) == self.decoding.block)

    def encode(self, windows):
        self.encoded += len(windows)
        return np.float32([np.random.default_rng(seed).normal(size=self.spec.width) for seed in windows])

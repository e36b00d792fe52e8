"""Every model with a small training task, on the default device."""

from typing import NamedTuple

import numpy as np
import torch
from toy_captions import SPECS, event, store, toy_model
from toys import MODELS, SHAPES, VIDEO_WIDTH, new_network, random_sentences, random_sources, tiny_recipe

from vidgloss.inference.events import Events
from vidgloss.nn import devices
from vidgloss.settings.recipes import TrainingSettings
from vidgloss.text.tokenizers import WordTokenizer
from vidgloss.training.captioning import student_task, teacher_task
from vidgloss.training.trainer import Task
from vidgloss.training.translation import Pairs, translation_task

ALL_MODELS = [*MODELS, *SHAPES, "teacher", "student"]
WORDS = WordTokenizer.train(["a b c d e f g h i"])
EXAMPLES = 40


class Toy(NamedTuple):
    network: torch.nn.Module
    task: Task
    training: TrainingSettings


def toy_events(folder):
    random, words = np.random.default_rng(0), ["a", "dog", "runs", "on", "the", "grass"]
    stores = {
        name: store(folder / name, spec, {"v": random.normal(size=(round(50 / spec.seconds_per_row), spec.width))})
        for name, spec in SPECS.items()
    }
    return Events([event("v", n, n + 1 + n % 9, " ".join(words[: 1 + n % 6])) for n in range(EXAMPLES)], stores)


def toy_task(model, folder, dropout=0.0, **training):
    if model in (*MODELS, *SHAPES):
        recipe = tiny_recipe(model, training=training, dropout=dropout)
        torch.manual_seed(0)
        network = new_network(recipe, len(WORDS), VIDEO_WIDTH).to(devices.default_device())
        pairs = Pairs(random_sources(recipe, EXAMPLES), random_sentences(np.random.default_rng(1), EXAMPLES))
        references = [WORDS.decode(pairs.targets[number]) for number in range(EXAMPLES)]
        return Toy(network, translation_task(model, network, recipe, WORDS, pairs, pairs, references), recipe.training)
    sizes = {"dropout": dropout, "encoder_blocks": 1, "decoder_blocks": 1}
    training = {"batch_size": 8, "max_epochs": 3, "learning_rate": 0.01, **training}
    events, teacher = toy_events(folder), toy_model(architecture=sizes, training=training, detector=None)
    if model == "teacher":
        return Toy(teacher.network, teacher_task(model, teacher, events, _no_score), teacher.recipe.training)
    student = toy_model(seed=1, architecture=sizes, training=training)
    task = student_task(model, student, events, _no_score, teacher, 0.1, imitates=True)
    return Toy(student.network, task, student.recipe.training)


def _no_score():
    return {"selection": 0}

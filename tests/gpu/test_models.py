"""Every model's gradients, training, resume and search on a GPU, against the CPU's."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from toy_captions import toy_model
from toy_tasks import ALL_MODELS, toy_events, toy_task
from toys import MODELS, SHAPES, lively_network, random_sources, tiny_recipe

from vidgloss.inference import translation
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.training.trainer import Trainer


def loss_and_gradient(toy):
    batch = toy.task.load(np.arange(24), np.random.default_rng(0))
    device = next(toy.network.train().parameters()).device
    with mixed_precision(device, choose_precision(device, "auto", toy.network)):
        loss = toy.task.objective(batch)
    loss.backward()
    return loss.item(), torch.cat(
        [parameter.grad.flatten().cpu() for parameter in toy.network.parameters() if parameter.requires_grad]
    )


def trainer_of(toy, folder):
    return Trainer(toy.network, toy.task, toy.training, seed=1, resume=folder / "state.pt")


def losses(trainer):
    return [row["loss"] for row in trainer.train().history]


@pytest.mark.parametrize("model", ALL_MODELS)
def test_gradients_in_mixed_precision_are_the_cpus(model, on_the_cpu, tmp_path):
    with on_the_cpu():
        expected_loss, expected = loss_and_gradient(toy_task(model, tmp_path))
    loss, gradient = loss_and_gradient(toy_task(model, tmp_path))
    assert loss == pytest.approx(expected_loss, rel=0.01)
    assert F.cosine_similarity(gradient, expected, dim=0) > 0.995


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
@pytest.mark.parametrize("model", ALL_MODELS)
def test_a_training_follows_the_cpus(model, optimizer, on_the_cpu, tmp_path):
    settings = {"optimizer": optimizer, "averaging": 0.2, "max_epochs": 4, "patience": 4}
    with on_the_cpu():
        expected = losses(trainer_of(toy_task(model, tmp_path, **settings), tmp_path / "cpu"))
    found = losses(trainer_of(toy_task(model, tmp_path, **settings), tmp_path / "gpu"))
    assert found == pytest.approx(expected, rel=0.03) and found[-1] < found[0]


@pytest.mark.parametrize("then", ["gpu", "cpu"])
@pytest.mark.parametrize("model", ALL_MODELS)
def test_a_stopped_training_goes_on_as_an_undisturbed_one(model, then, on_the_cpu, tmp_path):
    def trainer(folder):
        return trainer_of(toy_task(model, tmp_path, optimizer="muon", averaging=0.2), tmp_path / folder)

    expected, stopped = losses(trainer("undisturbed")), trainer("stopped")
    validate = stopped.task.validate
    stopped.task = replace(stopped.task, validate=lambda: os.kill(os.getpid(), signal.SIGTERM) or validate())
    with pytest.raises(SystemExit):
        stopped.train()
    if then == "cpu":
        with on_the_cpu():
            resumed = trainer("stopped")
    else:
        resumed = trainer("stopped")
    found = losses(resumed)
    assert found[0] == stopped.progress.history[0]["loss"] and found == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("model", [*MODELS, *SHAPES])
def test_the_search_finds_the_cpus_translations(model, monkeypatch):
    recipe = tiny_recipe(model)
    network, sources = lively_network(recipe), random_sources(recipe, 200)
    expected = translation.search_tokens(network, recipe, sources)

    def share_equal():
        found = translation.search_tokens(network.cuda(), recipe, sources)
        return np.mean([one == other for one, other in zip(found, expected, strict=True)])

    assert share_equal() > 0.7  # random weights leave many near ties for bfloat16 to break
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)  # as on an older GPU
    assert share_equal() > 0.98


def test_a_captioner_says_and_detects_what_it_does_on_the_cpu(on_the_cpu, tmp_path):
    with on_the_cpu():
        reference = toy_model()
    model, events = toy_model(), toy_events(tmp_path)
    polls = np.arange(len(events.polls.times))
    assert model.device.type == "cuda" and model.caption(events, polls) == reference.caption(events, polls)
    np.testing.assert_allclose(model.detect(events), reference.detect(events), atol=1e-3)

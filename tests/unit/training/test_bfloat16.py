"""Every model in bfloat16 on a CPU, which networks this small would not choose. Any CPU can emulate it."""

import numpy as np
import pytest
import torch
from toy_captions import toy_model
from toy_tasks import ALL_MODELS, toy_events, toy_task

from vidgloss.nn.precision import mixed_precision
from vidgloss.training.trainer import Trainer


@pytest.mark.parametrize("model", ALL_MODELS)
def test_a_training_follows_that_in_float32(model, tmp_path):
    def trained(precision):
        toy = toy_task(model, tmp_path, optimizer="muon", max_epochs=1, batch_size=20, precision=precision)
        return Trainer(toy.network, toy.task, toy.training, seed=1, resume=tmp_path / precision / "state.pt").train()

    exact, rounded = trained("float32"), trained("bfloat16")
    assert rounded.precision == "bfloat16" and rounded.history[0]["loss"] != exact.history[0]["loss"]
    assert rounded.history[0]["loss"] == pytest.approx(exact.history[0]["loss"], rel=0.02)


def test_a_captioner_detects_and_speaks_as_in_its_validation(tmp_path):
    model, events = toy_model(), toy_events(tmp_path)
    with torch.no_grad(), mixed_precision(model.device, "bfloat16"):
        probabilities, captions = model.detect(events), model.caption(events, np.arange(20))
    np.testing.assert_allclose(probabilities, model.detect(events), atol=0.05)
    assert np.mean(np.equal(captions, model.caption(events, np.arange(20)))) > 0.5

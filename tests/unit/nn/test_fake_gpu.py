"""Every model's GPU branches, on fake CUDA tensors, which have a device, a dtype and a shape but no values.

They need no GPU. Autograd and the search's choices need a real one, and are in tests/gpu.
"""

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode, is_fake
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from toy_tasks import ALL_MODELS, toy_task
from toys import MODELS, VIDEO_WIDTH, VOCABULARY, random_sources, tiny_recipe

from vidgloss.errors import UserError
from vidgloss.inference.captioning import CaptionModel
from vidgloss.nn import decoding, devices, lstm
from vidgloss.nn.fixed import FixedBatch, rooms_needed
from vidgloss.nn.network import build_network
from vidgloss.nn.precision import mixed_precision
from vidgloss.settings.machine import RUN_VARIABLE
from vidgloss.training.optimizers import build_optimizers

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="tests/gpu has the real thing")
GPU = torch.device("cuda", 0)


class Watch(TorchDispatchMode):
    """Notes the dtypes of all that is computed on the GPU. Fake tensors themselves refuse to mix devices."""

    def __init__(self):
        super().__init__()
        self.dtypes = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        for tensor in filter(is_fake, tree_leaves(args)):
            tensor.constant = None  # with a known value, it would be computed for real
        results = operation(*args, **kwargs or {})
        self.dtypes |= {result.dtype for result in tree_leaves(results) if torch.is_tensor(result) and result.is_cuda}
        return results


@pytest.fixture
def fake_gpu(monkeypatch):
    with FakeTensorMode(allow_non_fake_inputs=True), Watch() as watch, torch.no_grad():
        for name, value in {"is_available": True, "is_bf16_supported": True, "current_device": 0}.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, value=value, **__: value)
        monkeypatch.setattr(devices, "check_gpu", lambda device: None)
        monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
        monkeypatch.setattr(torch.nn.Module, "to", _moved)
        monkeypatch.setattr(CaptionModel, "generate", lambda self, events, which, counts: [[4, 5]] * len(which))
        monkeypatch.setattr(torch.backends.cudnn, "enabled", False)  # it would ask the driver
        # These two and `generate` read their tensors' values.
        monkeypatch.setattr(lstm, "pack_padded_sequence", lambda grid, *_, **__: grid.transpose(0, 1))
        monkeypatch.setattr(lstm, "pad_packed_sequence", lambda rows, **_: [rows.transpose(0, 1)])
        yield watch


def _moved(network, device):
    weights = {name: tensor.to(device) for name, tensor in network.state_dict().items()}
    network.load_state_dict(weights, assign=True)
    return network


@pytest.mark.parametrize("model", ALL_MODELS)
def test_a_training_step_stays_on_the_gpu_and_out_of_float16(model, fake_gpu, tmp_path):
    network, task, settings = toy_task(model, tmp_path, dropout=0.1, optimizer="muon")
    batches = [task.load(np.arange(8), np.random.default_rng(0))]
    if task.replayable:
        (fixed := FixedBatch(batches[0], rooms_needed(batches[0]))).fill(batches[0])
        batches.append(fixed.batch)
    network.train()
    fake_gpu.dtypes.clear()  # features arrive as float16
    for batch in batches:
        with mixed_precision(GPU, "bfloat16"):
            loss = task.objective(batch)
        assert (loss.device, loss.dtype, loss.shape) == (GPU, torch.float32, ())
    assert torch.bfloat16 in fake_gpu.dtypes and torch.float16 not in fake_gpu.dtypes

    for parameter in network.parameters():
        parameter.grad = torch.empty_like(parameter)
    build_optimizers(network, settings)[0].step()
    assert {(weight.device, weight.dtype) for weight in network.parameters()} == {(GPU, torch.float32)}


def test_the_lstms_encoders_run_outside_autocast(fake_gpu, tmp_path):
    """Only cuDNN's own kernel would turn to float16, and a fake tensor does not reach it."""
    (network, task, _), seen = toy_task("lstm", tmp_path), []
    for encoder in (network.text_encoder, network.video_encoder):
        encoder.lstm.register_forward_pre_hook(
            lambda _, inputs: seen.append((torch.is_autocast_enabled("cuda"), inputs[0].dtype))
        )
    with mixed_precision(GPU, "bfloat16"):
        task.objective(task.load(np.arange(8), None))
    assert seen == [(False, torch.float32)] * 2


@pytest.mark.parametrize("model", MODELS)
def test_a_search_step_gives_float32_scores(model, fake_gpu, monkeypatch):
    monkeypatch.setattr(decoding, "int", lambda slots_taken: 2, raising=False)  # which a fake tensor cannot tell
    recipe = tiny_recipe(model)
    network = build_network(recipe.architecture, VOCABULARY, VIDEO_WIDTH).to(GPU).eval()
    inputs = random_sources(recipe, 5).batch(np.arange(5), GPU, 20)
    fake_gpu.dtypes.clear()
    with mixed_precision(GPU, "bfloat16"):
        state, first = network.start(inputs), torch.zeros(5, 1, dtype=torch.long, device=GPU)
        network.step(first, state)
        state.select_beams(first.expand(5, 3))
        state.select_sentences(np.array([0, 4]))
        scores, tokens = network.step(first.expand(5, 3)[:2], state).best(4)
    assert (scores.device, scores.dtype, scores.shape) == (GPU, torch.float32, (2, 3, 4))
    assert tokens.device == GPU and torch.float16 not in fake_gpu.dtypes


@pytest.mark.parametrize("given", [{"CUDA_VISIBLE_DEVICES": "0"}, {"SLURM_STEP_GPUS": "1"}])
def test_a_job_that_cannot_use_its_gpu_stops(given, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    assert devices.default_device().type == "cpu"  # a command was given nothing
    monkeypatch.setenv(RUN_VARIABLE, "a run")
    with pytest.raises(UserError, match="cannot use the GPU: .*(driver|CUDA)"):
        devices.default_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.default_device().type == "cpu"

"""Replayed steps against plain ones: through CUDA graphs on a GPU, and through a tape of operations on a CPU."""

import copy

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from toy_captions import SPECS, event, store, toy_model
from toys import VIDEO_WIDTH, random_sentences, random_sources, tiny_recipe

from vidgloss.inference.events import Events
from vidgloss.nn.devices import default_device
from vidgloss.nn.network import build_network
from vidgloss.nn.packing import Packed
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.text.tokenizers import WordTokenizer
from vidgloss.training.captioning import student_task, teacher_task
from vidgloss.training.graphs import CudaRecorder, RecordedGradients
from vidgloss.training.translation import Pairs, translation_task

WORDS = WordTokenizer.train(["a b c d e f g h i"])
GPU = torch.cuda.is_available()
WAITS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Tape(TorchDispatchMode):
    """Like a CUDA graph, it repeats operations on the same memory, runs no Python, and allows no talk with the host."""

    def __init__(self, work):
        super().__init__()
        self.calls = []
        with self:
            work()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert not WAITS & set(operation.tags) and "lift_fresh" not in str(operation), operation
        results = operation(*args, **kwargs or {})
        if not operation.is_view:
            self.calls.append((operation, args, kwargs or {}, results))
        return results

    @torch.no_grad()
    def __call__(self):
        for operation, args, kwargs, results in self.calls:
            for kept, new in zip(tree_leaves(results), tree_leaves(operation(*args, **kwargs)), strict=True):
                if kept is not None and kept is not new:
                    kept.data.copy_(new)


def assert_replays_agree(network, task, batches):
    """Returns how many of the batches were replayed."""
    recordings, record = [], CudaRecorder() if GPU else Tape
    precision = choose_precision(default_device(), "auto", network)
    recorded = RecordedGradients(
        network.train(), task.objective, lambda work: recordings.append(1) or record(work), precision
    )
    tolerance = 0.05 if GPU else 1e-4
    for number, which in enumerate(batches):
        batch, before = task.load(which, np.random.default_rng(number)), copy.deepcopy(network.state_dict())
        with mixed_precision(default_device(), precision):
            loss = task.objective(batch)
        loss.backward()
        expected = outcome(network, loss)
        network.load_state_dict(before)
        found = outcome(network, recorded(batch))
        for one, other in zip(found, expected, strict=True):
            assert (one - other).norm() <= tolerance * other.norm()
        with torch.no_grad():  # a replay must see the weights change
            for parameter in network.parameters():
                parameter.mul_(1.005)
    return len(batches) - len(recordings)


def outcome(network, loss):
    gradients = torch.cat([parameter.grad.flatten() for parameter in network.parameters()])
    network.zero_grad()
    return [loss.detach().clone(), gradients, *(buffer.float().clone() for buffer in network.buffers())]


@pytest.mark.parametrize("model", ["text", "conformer"])
def test_a_translators_replayed_steps_equal_plain_ones(model):
    recipe = tiny_recipe(model, training={"label_smoothing": 0.1}, dropout=0, max_positions=11, decoder_layers=1)
    torch.manual_seed(0)
    network = build_network(recipe.architecture, len(WORDS), VIDEO_WIDTH).to(default_device())
    random = np.random.default_rng(0)
    pairs = Pairs(random_sources(recipe, 200, clips=30), random_sentences(random, 200, longest=11))
    task = translation_task("toy", network, recipe, WORDS, pairs, pairs, [""] * 200)
    batches = [random.choice(200, random.integers(17, 21), replace=False) for _ in range(20)]
    assert task.replayable and assert_replays_agree(network, task, batches) >= 5


@pytest.mark.parametrize("student", [None, {"labels": "accuracy"}, {"labels": "gain", "word_losses": "sum"}])
def test_a_captioners_replayed_steps_equal_plain_ones(student, tmp_path):
    random = np.random.default_rng(0)
    stores = {
        name: store(tmp_path / name, spec, {"v": random.normal(size=(round(40 / spec.seconds_per_row), spec.width))})
        for name, spec in SPECS.items()
    }
    words = ["a", "dog", "runs", "on", "the", "grass"]
    events = Events([event("v", n, n + 1 + n % 9, " ".join(words[: 1 + n % 6])) for n in range(30)], stores)
    sizes = {"dropout": 0, "encoder_blocks": 1, "decoder_blocks": 1}
    model = teacher = toy_model(architecture=sizes, detector=None)
    task = teacher_task("teacher", teacher, events, dict)
    if student:
        model = toy_model(seed=1, architecture=sizes, detector=student)
        task = student_task("student", model, events, dict, teacher, 0.1, imitates=True)
    batches = [random.choice(30, random.integers(17, 21), replace=False) for _ in range(20)]
    assert task.replayable and assert_replays_agree(model.network, task, batches) >= 5


@pytest.mark.parametrize("seed", range(3))
def test_recordings_stop_growing_on_batches_of_realistic_lengths(seed):
    random, recordings = np.random.default_rng(seed), []
    recorded = RecordedGradients(
        torch.nn.Linear(1, 1), None, lambda work: recordings.append(step) or (lambda: None), "float32"
    )
    tokens, rows, room = np.zeros(1000, np.int32), 0, 0
    for step in range(600):  # noqa: B007
        lengths = random.lognormal(2.9, 0.3, (2, 32)).astype(int) + 1
        recorded(tuple(Packed.gather(tokens, 0 * row, row, torch.device("cpu")) for row in lengths))
        rows += lengths.sum()
        room += max(bucket.sizes[:, 0].sum() for bucket in recorded.buckets.values())
    assert len(recordings) < 30 and sum(step >= 300 for step in recordings) < 8
    assert room < 1.35 * rows

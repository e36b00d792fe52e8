"""Training and decoding with the captioning models."""

from copy import deepcopy
from typing import SupportsFloat

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from benchmarks.decoding import Outputs, check_equal, describe_lengths
from benchmarks.endings import end_captions
from benchmarks.measuring import Measured, Meter, Setup, forward_flops
from benchmarks.padded import Padded, PaddedCaptioner, teacher_forcing
from benchmarks.training import TRAINING_PASSES, Baseline, train_in_turns
from benchmarks.workloads import activitynet_events, captioner, typical
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events
from vidgloss.nn.batching import Indices, shuffled_batches
from vidgloss.training.captioning import student_task, teacher_task
from vidgloss.training.trainer import Task

SIMILARITY = 0.6


def train_teacher(setup: Setup) -> Measured:
    model = captioner(setup)
    events = activitynet_events(setup, model, setup.pick(cpu=1600, gpu=16_000, tiny=64))
    padded, settings = _padded(model), model.recipe.training
    captions, words = _captions(model, events)

    def loss(batch: Indices) -> Tensor:
        previous, labels = teacher_forcing([captions[number] for number in batch], setup.device)
        logits = padded.network.logits(padded(_padded_streams(setup, events, batch), previous))
        return F.cross_entropy(logits.flatten(0, 1), labels.flatten(), label_smoothing=settings.label_smoothing)

    def flops(batch: Indices) -> float:
        return TRAINING_PASSES * _flops(model, events.counts[batch], words[batch].sum())

    task = teacher_task("benchmark", model, events, dict)
    batches = _planned_batches(task, events, setup.pick(cpu=6, gpu=400, tiny=1))
    baseline = Baseline(padded.network, loss, _random_batches(setup, events, setup.pick(cpu=2, gpu=100, tiny=1)))
    return train_in_turns(setup, model.network, task, settings, batches, flops, baseline)


def train_student(setup: Setup) -> Measured:
    """With the teacher's loss. The teacher captions every event once beforehand, which is not timed."""
    model, teacher = captioner(setup, student=True), captioner(setup)
    end_captions(teacher.network)
    count = setup.pick(cpu=8, gpu=400, tiny=1)
    events = activitynet_events(setup, model, count * model.recipe.training.batch_size)
    task, (_, words) = (
        student_task("benchmark", model, events, dict, teacher, SIMILARITY, True),
        _captions(model, events),
    )

    def flops(batch: Indices) -> float:
        """The student reads half an event on average, and reads the teacher's caption without a gradient."""
        counts, tokens = events.counts[batch], words[batch].sum()
        learning = TRAINING_PASSES * _flops(model, counts / 2, tokens)
        return learning + _flops(model, 0 * counts, tokens) + _flops(teacher, counts, tokens)

    batches = _planned_batches(task, events, count)
    return train_in_turns(setup, model.network, task, model.recipe.training, batches, flops)


def decode(setup: Setup) -> Measured:
    """The baseline is so slow that it gets only typical batches of the events that vidgloss captions."""
    model = captioner(setup)
    end_captions(model.network)
    events = activitynet_events(setup, model, setup.pick(cpu=512, gpu=16_000, tiny=32))
    padded, limit = _padded(model), model.recipe.search.max_tokens
    steps = np.minimum(_captions(model, events)[1], limit)
    batches = _random_batches(setup, events, setup.pick(cpu=1, gpu=10, tiny=1), steps)

    def generate(which: Indices) -> Outputs:
        return model.generate(events, which, events.counts[which])

    def baseline(batch: Indices) -> Outputs:
        return padded.greedy(_padded_streams(setup, events, batch), limit)

    everything, ours, theirs = np.arange(len(events)), Meter(setup), Meter(setup)
    generate(everything if setup.on_gpu else everything[:2])
    baseline(batches[0] if setup.on_gpu else everything[:2])
    before, after = everything[::2], everything[1::2]
    found = dict(zip(before, ours.time(len(before), generate, before), strict=True))
    expected = [output for batch in batches for output in theirs.time(len(batch), baseline, batch)]
    found.update(zip(after, ours.time(len(after), generate, after), strict=True))
    check_equal([found[number] for number in np.concatenate(batches)], expected)
    flops = _flops(model, events.counts, sum(min(len(output) + 1, limit) for output in found.values()))
    return Measured(ours.rate, theirs.rate, flops / len(events), describe_lengths(list(found.values())))


def sweep_detector(setup: Setup) -> Measured:
    """The detector at every poll of every event, each prefix encoded afresh."""
    model, meter = captioner(setup, student=True), Meter(setup)
    events = activitynet_events(setup, model, setup.pick(cpu=16, gpu=5000, tiny=2))
    model.detect(events, stop_above=0)  # the first poll alone
    meter.time(len(events), model.detect, events)
    flops, polls = _flops(model, events.polls.counts, 0), len(events.polls.times)
    return Measured(meter.rate, None, flops / len(events), f"{polls / len(events):.0f} polls an event")


def _padded(model: CaptionModel) -> PaddedCaptioner:
    return PaddedCaptioner(deepcopy(model.network), model.recipe.architecture.dropout)


def _padded_streams(setup: Setup, events: Events, batch: Indices) -> dict[str, Padded]:
    return {
        name: Padded.of([own.store.rows[own.offsets[event] :][: own.counts[event]] for event in batch], setup.device)
        for name, own in events.streams.items()
    }


def _captions(model: CaptionModel, events: Events) -> tuple[Outputs, Indices]:
    """Their tokens, and how many each has with its end."""
    captions = model.tokenizer.encode([row["text"] for row in events.rows])
    return captions, np.array([len(caption) + 1 for caption in captions])


def _flops(model: CaptionModel, counts: np.ndarray, tokens: SupportsFloat) -> float:
    return forward_flops(model.network, **dict(zip(model.features, counts.sum(axis=0), strict=True)), target=tokens)


def _planned_batches(task: Task, events: Events, count: int) -> list[Indices]:
    plan = task.plan(np.random.default_rng(0))
    return [plan[number] for number in typical([events.counts[batch].sum() for batch in plan], count)]


def _random_batches(setup: Setup, events: Events, count: int, steps: Indices | None = None) -> list[Indices]:
    """With the average cost of padding to the longest event and, in decoding, of waiting for the longest caption."""
    random, size = np.random.default_rng(0), setup.pick(cpu=32, gpu=32, tiny=4)
    batches = [batch for _ in range(20) for batch in shuffled_batches(np.arange(len(events)), size, random)]
    costs = [events.counts[batch].max() * (1 if steps is None else steps[batch].max()) for batch in batches]
    return [batches[number] for number in typical(costs, count)]

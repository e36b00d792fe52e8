"""The real trainer and a plain training loop, taking turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.measuring import Measured, Meter, Mismatch, Setup
from vidgloss.nn.batching import Indices
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.settings.recipes import TrainingSettings
from vidgloss.training.resume import ResumeFile
from vidgloss.training.trainer import Task, Trainer

TRAINING_PASSES = 3  # the backward pass costs two forward ones
COMPARED = 2  # examples
Batches = Sequence[Indices]


@dataclass(frozen=True)
class Baseline:
    """Trained in float32, by Adam with its default implementation. If `tuned`, fused and in mixed precision."""

    network: nn.Module
    loss: Callable[[Indices], Tensor]
    batches: Batches
    tuned: bool = False


class NeverSaved(ResumeFile):
    """A real training spaces its saves so that they take 2% of its time. One save would distort a short one."""

    @property
    def due(self) -> bool:
        return False


def train_in_turns(
    setup: Setup,
    network: nn.Module,
    task: Task,
    settings: TrainingSettings,
    batches: Batches,
    flops: Callable[[Indices], float],
    baseline: Baseline | None = None,
) -> Measured:
    """Examples a second, with the reading of batches. Each turn is an epoch, timed from its plan to its validation."""
    count = min(4, len(batches), len(baseline.batches)) if baseline else 1
    # An untimed turn comes first, in which memory is claimed. A GPU sees every batch in it, and records its graphs.
    turns = [batches if setup.on_gpu else batches[-1:], *(batches[turn::count] for turn in range(count))]
    ours, theirs, turn = Meter(setup), Meter(setup), -1
    if baseline:
        _compare_losses(network, task, baseline)
        train_baseline = _plain_loop(baseline, settings)
        train_baseline(baseline.batches[:10] if setup.on_gpu else baseline.batches[-1:])

    def plan(_: np.random.Generator) -> Batches:
        nonlocal turn
        turn += 1
        if turn:
            if baseline:
                own = baseline.batches[turn - 1 :: count]
                theirs.time(sum(map(len, own)), train_baseline, own)
            ours.start()
        return turns[turn]

    def validate() -> dict[str, float]:
        if turn:
            ours.stop(sum(map(len, turns[turn])))
        return {task.select_by: 0}

    settings = settings.model_copy(update={"max_epochs": len(turns), "patience": len(turns)})
    state = setup.scratch / "state.pt"
    trainer = Trainer(network, replace(task, plan=plan, validate=validate), settings, seed=0, resume=state)
    trainer.resume = NeverSaved(state)
    trainer.train()
    note = f"batches of {settings.batch_size}"
    return Measured(
        ours.rate, theirs.rate if baseline else None, sum(map(flops, batches)) / ours.amount, note, trainer.precision
    )


def _plain_loop(baseline: Baseline, settings: TrainingSettings) -> Callable[[Batches], None]:
    weights = list(baseline.network.train().parameters())
    optimizer = torch.optim.Adam(weights, settings.learning_rate, fused=baseline.tuned or None)
    precision = choose_precision(device := weights[0].device, "auto" if baseline.tuned else "float32")

    def train(batches: Batches) -> None:
        for batch in batches:
            with mixed_precision(device, precision):
                loss = baseline.loss(batch)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return train


@torch.no_grad()
def _compare_losses(network: nn.Module, task: Task, baseline: Baseline) -> None:
    """Without dropout, both sides must be the same function."""
    network.eval()
    baseline.network.eval()
    batch = baseline.batches[0][:COMPARED]
    ours, theirs = float(task.objective(task.load(batch, np.random.default_rng(0)))), float(baseline.loss(batch))
    if not np.isclose(ours, theirs, rtol=2e-5):
        raise Mismatch(f"the loss is {ours}, and the baseline's {theirs}")

"""The one trainer: it owns the optimiser, precision, early stopping, resume and history of every model."""

import json
import logging
import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from vidgloss.artifacts.model import TrainingRecord, write_history
from vidgloss.errors import UserError
from vidgloss.nn.batching import Indices
from vidgloss.nn.devices import describe_device
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.settings.recipes import TrainingSettings
from vidgloss.training.averaging import WeightAverage
from vidgloss.training.curves import Curves
from vidgloss.training.graphs import CudaRecorder, RecordedGradients
from vidgloss.training.optimizers import build_optimizers
from vidgloss.training.resume import ResumeFile, Stopped, Termination

logger = logging.getLogger(__name__)
STEPS_BETWEEN_LOSS_CHECKS = 50  # reading the loss makes the host wait for a GPU
SECONDS_BETWEEN_REPORTS = 2
MAX_LOSS = 1000  # for each token. A blind guess costs about 10


@dataclass(frozen=True)
class Task[Batch]:
    """What to learn. For a resume to be exact, `plan` and `load` take all their randomness from the generator given."""

    name: str
    plan: Callable[[np.random.Generator], Sequence[Indices]]  # one epoch's batches
    load: Callable[[Indices, np.random.Generator], Batch]
    objective: Callable[[Batch], Tensor]
    validate: Callable[[], dict[str, float]]  # called in eval mode; all its values go into the history
    select_by: str  # the one of them to maximise
    replayable: bool = False  # `objective` also takes a FixedBatch, and never reads a tensor's values on the host


@dataclass
class Progress:
    epoch: int = 1
    batch: int = 0  # how many of this epoch's are done
    steps: int = 0
    seconds: float = 0
    best_epoch: int = 0
    best_score: float = -math.inf
    setbacks: int = 0  # validations since the best
    history: list[dict[str, float]] = field(default_factory=list)


class Trainer[Batch]:
    def __init__(
        self,
        model: nn.Module,
        task: Task[Batch],
        settings: TrainingSettings,
        *,
        seed: int,
        resume: Path,
        finetuning: bool = False,
        curves: Path | None = None,
    ) -> None:
        """`resume` is the state's file, whose name must change with anything that would change the result.

        `curves` is a folder for TensorBoard.
        """
        self.model, self.task, self.settings, self.seed = model, task, settings, seed
        self.device = next(model.parameters()).device
        self.peak_rate = settings.finetuning_learning_rate if finetuning else settings.learning_rate
        self.precision = choose_precision(self.device, settings.precision, model)
        self.optimizers = build_optimizers(model, settings, self.precision)
        self.average = WeightAverage(model, settings.averaging)
        graphs = task.replayable and self.device.type == "cuda" and os.environ.get("VIDGLOSS_CUDA_GRAPHS") != "0"
        self.recorded = RecordedGradients(model, task.objective, CudaRecorder(), self.precision) if graphs else None
        self.resume = ResumeFile(resume)
        self.progress = Progress()
        self.best_weights: dict[str, Tensor] = {}
        self.loss_sum = torch.zeros((), dtype=torch.float64, device=self.device)
        self._curves, self._termination = Curves(curves), Termination()
        self._clock = self._next_report = time.monotonic()

    def train(self) -> TrainingRecord:
        """Train until the validation score stops rising. The model is left with its best weights, in eval mode."""
        torch.manual_seed(self.seed)
        if state := self.resume.load():
            self._restore(state)
        progress = self.progress
        self._curves.begin(progress.history)
        with closing(self._curves), self._termination as termination:
            try:
                while progress.epoch <= self.settings.max_epochs and progress.setbacks < self.settings.patience:
                    for _ in self._epoch():
                        termination.check()
                        if self.resume.due:
                            self._save()
            except Stopped:
                self._save()
                logger.warning("%s: stopped at step %d. Run again to go on.", self.task.name, progress.steps)
                sys.exit(128 + (termination.signal or 0))
        if not self.settings.max_epochs:
            progress.history = [{"epoch": 0, "steps": 0, **self._validate(), "seconds": self._seconds()}]
            progress.best_epoch = 0
        self.model.load_state_dict(self.best_weights)
        self.model.eval()
        return TrainingRecord(
            seconds=self._seconds(),
            epochs=progress.epoch - 1,
            best_epoch=progress.best_epoch,
            steps=progress.steps,
            device=describe_device(self.device),
            precision=self.precision,
            history=progress.history,
        )

    def _epoch(self) -> Iterator[None]:
        """What is left of the current epoch. Yields wherever the state may be saved."""
        progress = self.progress
        plan = self.task.plan(np.random.default_rng([self.seed, progress.epoch]))
        if self.settings.epoch_size:
            plan = plan[: math.ceil(self.settings.epoch_size / self.settings.batch_size)]
        title = f"{self.task.name}, epoch {progress.epoch}"
        self.model.train()
        with tqdm(desc=title, total=len(plan), initial=progress.batch, unit="batch", leave=False, disable=None) as bar:
            for batch in self._batches(plan):
                done = (progress.epoch - 1 + progress.batch / len(plan)) / self.settings.max_epochs
                self._step(batch, done)
                bar.update()
                if progress.batch % STEPS_BETWEEN_LOSS_CHECKS == 0:
                    bar.set_postfix(loss=(loss := self._mean_loss()), refresh=False)
                    self._curves.add({"steps": progress.steps, "loss_within_epoch": loss})
                self._report(done)
                yield
        self._finish_epoch()
        yield

    def _batches(self, plan: Sequence[Indices]) -> Iterator[Batch]:
        """The remaining batches. For a GPU, the next one is read while the current one trains."""
        epoch, numbers = self.progress.epoch, range(self.progress.batch, len(plan))

        def load(number: int) -> Batch:
            with self.recorded.recording if self.recorded else nullcontext():
                return self.task.load(plan[number], np.random.default_rng([self.seed, epoch, number + 1]))

        if self.device.type == "cpu" or not numbers:
            yield from map(load, numbers)
            return
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(load, numbers[0])
            for number in numbers[1:]:
                current, coming = coming, reader.submit(load, number)
                yield current.result()
            yield coming.result()

    def _step(self, batch: Batch, done: float) -> None:
        settings, progress = self.settings, self.progress
        rate = self.peak_rate * min(1, (progress.steps + 1) / (settings.warmup_steps + 1))
        if self.recorded:
            loss = self.recorded(batch)
        else:
            with mixed_precision(self.device, self.precision):
                loss = self.task.objective(batch)
            loss.backward()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = (rate * (1 - done) if settings.decay else rate) * group.get("size", 1)
            optimizer.step()
            optimizer.zero_grad()
        self.loss_sum += loss.detach()
        progress.batch += 1
        progress.steps += 1
        self.average.update(progress.steps)

    def _finish_epoch(self) -> None:
        settings, progress = self.settings, self.progress
        loss, scores = self._mean_loss(), {}
        if progress.epoch % settings.validate_every == 0 or progress.epoch == settings.max_epochs:
            with self.average.applied():
                scores = self._validate()
        row = {"epoch": progress.epoch, "steps": progress.steps, "seconds": self._seconds(), "loss": loss, **scores}
        progress.history.append(row)
        self._curves.add(row)
        write_history(self.resume.path.parent, progress.history)
        if scores:
            shown = ", ".join(f"{name} {value:.4g}" for name, value in {"loss": loss, **scores}.items())
            logger.info("%s, epoch %d: %s", self.task.name, progress.epoch, shown)
        progress.epoch, progress.batch = progress.epoch + 1, 0
        self.loss_sum.zero_()

    def _validate(self) -> dict[str, float]:
        """Score the model's weights, and keep them if they are the best so far."""
        progress = self.progress
        self.model.eval()
        with torch.no_grad(), mixed_precision(self.device, self.precision), self._termination.at_once():
            scores = {name: float(score) for name, score in self.task.validate().items()}
        progress.setbacks += 1
        if scores[self.task.select_by] > progress.best_score or not self.best_weights:
            progress.best_score, progress.best_epoch = scores[self.task.select_by], progress.epoch
            progress.setbacks = 0
            self.best_weights = {name: x.to("cpu", copy=True) for name, x in self.model.state_dict().items()}
        return scores

    def _report(self, done: float) -> None:
        """For the display of the run, which may be on another machine."""
        if time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS
        left = self._seconds() * (1 - done) / done if done else None
        report = {"epoch": self.progress.epoch, "epochs": self.settings.max_epochs, "seconds_left": left}
        self.resume.path.parent.mkdir(parents=True, exist_ok=True)
        self.resume.path.with_name("progress.json").write_text(json.dumps(report))

    def _mean_loss(self) -> float:
        loss = self.loss_sum.item() / max(1, self.progress.batch)
        if not loss < MAX_LOSS:
            raise UserError(
                f"{self.task.name} diverged: its loss is {loss:.4g} by step {self.progress.steps}. "
                "Lower the learning rate in its recipe, or add warmup_steps."
            )
        return loss

    def _seconds(self) -> float:
        """The time spent on this training, over all its starts."""
        previous, self._clock = self._clock, time.monotonic()
        self.progress.seconds += self._clock - previous
        return round(self.progress.seconds, 2)

    def _save(self) -> None:
        self._mean_loss()  # never save a diverged model over a sound one
        self._seconds()
        state = {
            "progress": vars(self.progress),
            "weights": self.model.state_dict(),
            "best_weights": self.best_weights,
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "average": self.average.averages,
            "loss_sum": self.loss_sum,
            "random": torch.get_rng_state(),
            "gpu_random": torch.cuda.get_rng_state() if self.device.type == "cuda" else None,
        }
        self.resume.save(state)

    def _restore(self, state: dict[str, Any]) -> None:
        self.progress, self.best_weights = Progress(**state["progress"]), state["best_weights"]
        self.model.load_state_dict(state["weights"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self.average.restore(state.get("average", []))
        self.loss_sum.copy_(state["loss_sum"])
        torch.set_rng_state(state["random"])
        if self.device.type == "cuda" and state["gpu_random"] is not None:
            torch.cuda.set_rng_state(state["gpu_random"])
        logger.info("%s: going on from epoch %d, step %d", self.task.name, self.progress.epoch, self.progress.steps)

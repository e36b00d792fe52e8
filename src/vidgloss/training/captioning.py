"""What the trainer needs in order to train a teacher on whole events, and a student on their beginnings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.timed_captions import by_video
from vidgloss.artifacts.tokens import Sentences
from vidgloss.evaluation.captions import CaptionScorer, sample_videos
from vidgloss.experiments.captioning import POSITIVE_LABELS
from vidgloss.inference.captioning import DEFAULT_THRESHOLD, CaptionModel
from vidgloss.inference.events import Events
from vidgloss.nn.batching import Indices, similar_length_batches
from vidgloss.nn.captioner import Streams
from vidgloss.text.caption_words import caption_words
from vidgloss.training.captioning_losses import detection_labels, gain_labels, student_loss, word_accuracy
from vidgloss.training.losses import Forced, token_loss
from vidgloss.training.trainer import Task

Validate = Callable[[], dict[str, float]]
TIE_BREAK = 1e-6  # of two epochs with the same METEOR, the one with less latency is kept
COUNTED_LABELS = 1000


@dataclass(frozen=True)
class StudentBatch:
    prefixes: Streams
    wholes: Streams | None  # for the teacher's loss, and for the gain from waiting
    truth: Forced
    teachers: Forced  # the teacher's own captions


def teacher_task(name: str, model: CaptionModel, events: Events, validate: Validate) -> Task[tuple[Streams, Forced]]:
    network, truth = model.network, _references(model, events)

    def load(which: Indices, _: np.random.Generator) -> tuple[Streams, Forced]:
        return model.read(events, which, events.counts[which]), Forced.gather(truth, which, model.device)

    def objective(batch: tuple[Streams, Forced]) -> Tensor:
        wholes, forced = batch
        logits = network(network.remember(network.encode(wholes)), forced.previous)
        return token_loss(logits, forced.labels, model.recipe.training.label_smoothing)

    return Task(name, _planner(model, events), load, objective, validate, "selection", replayable=True)


def student_task(
    name: str,
    model: CaptionModel,
    events: Events,
    validate: Validate,
    teacher: CaptionModel,
    similarity: float,
    imitates: bool,
) -> Task[StudentBatch]:
    """`similarity` is S. `imitates` turns the teacher's loss on; the teacher shapes the labels either way."""
    network, frozen, truth = model.network, teacher.network.eval(), _references(model, events)
    settings, training = model.recipe.detector, model.recipe.training
    assert settings
    by_gain = settings.labels == "gain"
    teachers = Sentences.of(_in_training(teacher).generate(events, np.arange(len(events)), events.counts))

    def load(which: Indices, random: np.random.Generator) -> StudentBatch:
        emissions = random.uniform(events.starts[which], events.ends[which])
        return StudentBatch(
            model.read(events, which, events.counts_at(which, emissions)),
            teacher.read(events, which, events.counts[which]) if imitates or by_gain else None,
            Forced.gather(truth, which, model.device),
            Forced.gather(teachers, which, model.device),
        )

    def judged(batch: StudentBatch) -> tuple[Streams, Tensor, Tensor | None, Tensor]:
        """The encoded prefixes, the student's and the teacher's logits, and the detector's labels."""
        encoded = network.encode(batch.prefixes)
        sources = network.remember(encoded)
        logits = network(sources, batch.truth.previous)
        with torch.no_grad():
            wholes = frozen.remember(frozen.encode(batch.wholes)) if batch.wholes else []
            teacher_logits = frozen(wholes, batch.truth.previous) if imitates else None
            students = network(sources, batch.teachers.previous)
            if by_gain:
                prefixes = frozen.remember(frozen.encode(batch.prefixes))
                now, at_end = (frozen(seen, batch.teachers.previous) for seen in (prefixes, wholes))
                detections = gain_labels([students, now], at_end, batch.teachers.labels, similarity)
            else:
                to_teacher = word_accuracy(students, batch.teachers.labels)
                detections = detection_labels(word_accuracy(logits, batch.truth.labels), to_teacher, similarity)
        return encoded, logits, teacher_logits, detections

    def objective(batch: StudentBatch) -> Tensor:
        assert network.detector
        encoded, logits, teacher_logits, detections = judged(batch)
        ends, summed = network.detector(encoded), settings.word_losses == "sum"
        return student_loss(
            logits, batch.truth.labels, teacher_logits, ends, detections, training.label_smoothing, summed
        )

    def validate_and_count() -> dict[str, float]:
        """The labels are counted on the same training prefixes each time, so a resumed training has the same count."""
        random = np.random.default_rng(0)
        sample = batched(random.permutation(len(events))[:COUNTED_LABELS], training.batch_size, strict=False)
        labels = torch.cat([judged(load(np.array(which), random))[-1] for which in sample])
        return {**validate(), POSITIVE_LABELS: labels.mean().item()}

    return Task(name, _planner(model, events), load, objective, validate_and_count, "selection", replayable=True)


class Validation:
    """METEOR and pooled latency. The validation split selects the epoch; the test split is only plotted."""

    def __init__(
        self,
        model: CaptionModel,
        splits: Mapping[str, Sequence[Mapping[str, Any]]],
        stores: Mapping[str, FeatureStore],
        scorer: CaptionScorer,
    ) -> None:
        self.model, self.scorer = _in_training(model), scorer
        size = model.recipe.training.validation_size
        self.events = {split: Events(sample_videos(rows, size), stores) for split, rows in splits.items()}

    def __call__(self) -> dict[str, float]:
        scores, captions = {}, {}
        for split, events in self.events.items():
            polls, detects = events.polls, self.model.network.detector
            levels = self.model.detect(events, DEFAULT_THRESHOLD) if detects else np.zeros(len(polls.times))
            chosen, times = polls.emit(levels, DEFAULT_THRESHOLD)
            captions[split] = self.model.caption(events, chosen)
            scores[f"{split}_latency"] = polls.pooled_latency(times)
        references = {split: [row["text"] for row in events.rows] for split, events in self.events.items()}
        self.scorer.prepare(text for texts in (*captions.values(), *references.values()) for text in texts)
        for split, events in self.events.items():
            said, truth = by_video(events.rows, captions[split]), by_video(events.rows, references[split])
            scores[f"{split}_meteor"] = self.scorer.meteor(said, truth)
        return {**scores, "selection": scores["validation_meteor"] - TIE_BREAK * scores["validation_latency"]}


def _in_training(model: CaptionModel) -> CaptionModel:
    """Without the recipe's own beam, which can then change with no new training."""
    search = model.recipe.search.model_copy(update={"beam": model.recipe.training.validation_beam or 1})
    return replace(model, recipe=model.recipe.model_copy(update={"search": search}))


def _references(model: CaptionModel, events: Events) -> Sentences:
    return Sentences.of(model.tokenizer.encode([caption_words(row["text"]) for row in events.rows]))


def _planner(model: CaptionModel, events: Events) -> Callable[[np.random.Generator], list[Indices]]:
    return lambda random: similar_length_batches(events.counts.sum(axis=1), model.recipe.training.batch_size, random)

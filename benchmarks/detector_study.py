"""Does the end detector beat a clock? Students with each kind of label and loss, each against itself under a cut.

    python benchmarks/detector_study.py --studies plain joined

`--studies` are folders that msrvtt_captioning.py laid out. All is done in one process, and each model is kept as its
last epoch leaves it. Thresholds are chosen on validation, whose scores are printed too, to choose a student by.
Each figure is a mean over seeds, with its interval over clips and its standard deviation over seeds.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from vidgloss.artifacts.features import FeatureSpec, FeatureStore, write_features
from vidgloss.artifacts.timed_captions import by_video, read_annotations
from vidgloss.catalog.policies import STUDENT_SECONDS
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.captions import CaptionScorer
from vidgloss.evaluation.constant_caption import best_constant_caption
from vidgloss.evaluation.statistics import Bootstrap, spread
from vidgloss.experiments.captioning import ANNOTATION_FILES, CaptionRun
from vidgloss.experiments.recipes import captioner_recipe, read_recipe_file
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events
from vidgloss.locations import BUNDLE
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study
from vidgloss.text.caption_words import caption_words
from vidgloss.text.tokenizers import WordTokenizer
from vidgloss.training.captioning import POSITIVE_LABELS, student_task, teacher_task
from vidgloss.training.trainer import Task, Trainer

METRICS, SPLITS = ("meteor", "cider"), ("validation", "test")
EQUATION_21 = {"labels": "accuracy", "word_losses": "mean"}
STUDENTS: dict[str, dict[str, Any]] = {
    "fast": {},
    "eq. 21": {"detector": EQUATION_21},
    "eq. 21, means, smoothing 0.7": {"detector": EQUATION_21, "training": {"label_smoothing": 0.7}},
    "eq. 21, sums, no smoothing": {
        "detector": EQUATION_21 | {"word_losses": "sum"},
        "training": {"label_smoothing": 0},
    },
}

Figures = dict[str, Any]  # each a number, or one for each clip


@dataclass
class Experiment:
    settings: dict[str, Any]
    rows: dict[str, list[dict[str, Any]]]  # by split, one for each caption
    store: FeatureStore
    scorer: CaptionScorer
    scratch: Path

    def __post_init__(self) -> None:
        self.study = Study.parse(self.settings, "the study")
        self.words = WordTokenizer.train(caption_words(row["text"]) for row in self.rows["train"])
        self.training = Events(self.rows["train"], {"video": self.store})
        self.clips = {
            split: Events(list({row["media_id"]: row for row in self.rows[split]}.values()), {"video": self.store})
            for split in SPLITS
        }

    def train(
        self, seed: int, teacher: CaptionModel | None = None, changes: dict[str, Any] | None = None
    ) -> tuple[CaptionModel, dict[str, float]]:
        """A teacher or its student, and the last row of its history."""
        study = Study.parse(merged(self.settings, {"models": {"student": changes or {}}}), "a student")
        similarity = study.captioning.similarity
        recipe = captioner_recipe(study, CaptionRun("visual", similarity if teacher else None))
        torch.manual_seed(seed)
        model = CaptionModel.create(recipe, self.words, {"video": self.store.spec})
        if teacher:
            model.network.load_state_dict(teacher.network.state_dict(), strict=False)
            task: Task = student_task("student", model, self.training, _no_score, teacher, similarity, imitates=True)
        else:
            task = teacher_task("teacher", model, self.training, _no_score)
        once = recipe.training.model_copy(update={"validate_every": recipe.training.max_epochs})
        with TemporaryDirectory(dir=self.scratch) as folder:
            trainer = Trainer(model.network, task, once, seed=seed, resume=Path(folder, "s"), finetuning=bool(teacher))
            return model, trainer.train().history[-1]

    def score(self, split: str, texts: list[str]) -> Figures:
        rows = self.rows[split]
        references = by_video(rows, (row["text"] for row in rows))
        return self.scorer.score(by_video(self.clips[split].rows, texts), references, METRICS)

    def whole(self, model: CaptionModel, split: str) -> Figures:
        clips = self.clips[split]
        return self.score(split, model.caption(clips, clips.polls.bounds[1:] - 1))

    def against_cut(self, student: CaptionModel, split: str) -> Iterator[tuple[float, Figures]]:
        """At each target: the detector, and its gain over the same student under a cut of the same latency."""
        tuning, clips = self.clips["validation"], self.clips[split]
        for_choosing, levels = student.detect(tuning), student.detect(clips)
        polls, clock = clips.polls, student.levels(STUDENT_SECONDS, clips)
        for target in self.study.captioning.latencies:
            chosen, times = polls.emit(levels, tuning.polls.threshold_for(for_choosing, target))
            latency = polls.pooled_latency(times)
            texts = student.caption(clips, np.r_[chosen, polls.emit_at(clock, latency)[0]])
            self.scorer.prepare(texts)
            detector, cut = self.score(split, texts[: len(clips)]), self.score(split, texts[len(clips) :])
            gains = {f"Δ{name}": detector[name] - cut[name] for name in METRICS}
            yield target, {"latency": 100 * latency, **detector, **gains}

    def describe(self, seeds: list[Figures]) -> str:
        """The mean over seeds, its interval, and the standard deviation between seeds."""
        parts = []
        for name in seeds[0]:
            values = np.array([figures[name] for figures in seeds])
            deviation = spread(values.reshape(len(seeds), -1).mean(axis=1))
            parts.append(f"{name} {values.mean():.2f}")
            if values.ndim > 1:
                bootstrap = Bootstrap([*map(str, range(values.shape[1]))], self.study.statistics, seed=1)
                if interval := bootstrap.interval(bootstrap.means(values.mean(axis=0))):
                    parts[-1] += " [{:.2f}, {:.2f}]".format(*interval)
            parts[-1] += f" ±{deviation:.2f}" if deviation is not None else ""
        return ", ".join(parts)


def _no_score() -> dict[str, float]:
    return {"selection": 0}


def open_experiment(folder: Path, scorer: CaptionScorer, scratch: Path) -> Experiment:
    settings = merged(*map(read_recipe_file, (BUNDLE / "workflow/config/paper.yaml", folder / "msrvtt.yaml")))
    features = {file.stem: np.load(file) for file in sorted(folder.glob("features/*.npy"))}
    spec = FeatureSpec("msrvtt", "", width=next(iter(features.values())).shape[1], seconds_per_row=1)
    with write_features(scratch / "features", spec) as writer:
        for name, values in features.items():
            writer.add(name, values)
    rows = {
        split: [
            {"media_id": name, **event._asdict()}
            for name, video in read_annotations(folder / "resources/activitynet" / file).items()
            for event in video.events
        ]
        for split, file in ANNOTATION_FILES.items()
    }
    return Experiment(settings, rows, FeatureStore(scratch / "features"), scorer, scratch)


def measure(experiment: Experiment, seeds: int) -> Iterator[tuple[str, str, Figures]]:
    """The split, the name and the figures of each row of the result, once for each seed."""
    rows = experiment.rows
    text = best_constant_caption([row["text"] for row in rows["train"]], rows["validation"], experiment.scorer)
    for split, clips in experiment.clips.items():
        yield split, "constant caption", experiment.score(split, [text] * len(clips))
    for seed in tqdm(range(1, seeds + 1), unit="seed", disable=None):
        teacher, _ = experiment.train(seed)
        for split in SPLITS:
            yield split, "teacher, whole event", experiment.whole(teacher, split)
        for name, changes in STUDENTS.items():
            student, history = experiment.train(seed, teacher, changes)
            yield "train", name, {"positive labels": 100 * history[POSITIVE_LABELS]}
            for split in SPLITS:
                yield split, f"{name}, whole event", experiment.whole(student, split)
                for target, figures in experiment.against_cut(student, split):
                    yield split, f"{name}, target {target:.0%}", figures


def main(studies: list[Path], seeds: int = 3) -> None:
    with CaptionScorer() as scorer:
        for folder in studies:
            with TemporaryDirectory() as scratch:
                experiment, results = open_experiment(folder, scorer, Path(scratch)), defaultdict(list)
                for split, name, figures in measure(experiment, seeds):
                    results[split, name].append(figures)
                for split, name in sorted(results):
                    print(f"{folder.name}, {split}, {name}: {experiment.describe(results[split, name])}", flush=True)


if __name__ == "__main__":
    run_stage(main)

"""The captioning study as data: its runs, the rows of its table, and the figures that the paper published."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from vidgloss.catalog.policies import (
    AGREEMENT,
    CONSTANT,
    DETECTOR,
    POLICIES,
    SECONDS,
    SHARE,
    STUDENT_SECONDS,
    WHOLE,
    Policy,
)
from vidgloss.experiments.translation_paper import PLAIN
from vidgloss.settings.base import Settings
from vidgloss.settings.captioning import CaptioningSettings
from vidgloss.settings.study import Study
from vidgloss.settings.tables import StatisticsSettings

RUN_PATTERN = r"(av|visual)/(?:teacher|student-s(0\.\d*[1-9]|1)(-no-st)?)(?:\.seed([2-9]|[1-9]\d+))?"
ANNOTATION_FILES = {"train": "train.json", "validation": "val_2.json", "test": "val_1.json"}  # by split
SCORES = "captioning/scores"
POSITIVE_LABELS = "positive_labels"  # in a student's history: the share of its detector's labels that are 1
SAME_LATENCY = 0.051  # how far a target may lie from a row of the paper that it is shown beside


@dataclass(frozen=True)
class CaptionRun:
    """One trained model, such as av/teacher or visual/student-s0.6."""

    modality: str  # "av" or "visual"
    similarity: float | None = None  # S. A teacher has none
    imitates: bool = True  # False: without the teacher's loss ("no-st")
    repeat: int = 1  # which of the study's seeds

    @classmethod
    def parse(cls, name: str) -> Self:
        if not (match := re.fullmatch(RUN_PATTERN, name)):
            raise ValueError(f"'{name}' is not a captioning run, such as av/teacher or visual/student-s0.6.")
        return cls(match[1], float(match[2]) if match[2] else None, not match[3], int(match[4] or 1))

    def __str__(self) -> str:
        role = f"student-s{self.similarity:g}{'' if self.imitates else '-no-st'}" if self.similarity else "teacher"
        return f"{self.modality}/{role}{f'.seed{self.repeat}' if self.repeat > 1 else ''}"

    @property
    def teacher(self) -> Self | None:
        return replace(self, similarity=None, imitates=True) if self.similarity else None

    @property
    def streams(self) -> list[str]:
        return ["video", "audio"] if self.modality == "av" else ["video"]

    def repeats(self, seeds: int) -> list[Self]:
        return [replace(self, repeat=repeat) for repeat in range(1, seeds + 1)]


@dataclass(frozen=True)
class PretrainedRun:
    """A published image-text model, by its name under `captioning.pretrained`. It has no training, and so no seeds."""

    name: str
    model: str
    interval: float

    def __str__(self) -> str:
        return f"pretrained/{self.name}"

    def repeats(self, seeds: int) -> list[Self]:
        return [self]


class Published(NamedTuple):
    latency: float  # per cent
    bleu3: float
    bleu4: float
    meteor: float


# Table 1 of Hori, Hori and Le Roux (2021).
PAPER = {
    "Baseline": [Published(100, 4.66, 2.05, 10.67)],
    "Naive method": [Published(55, 4.31, 1.76, 10.20), Published(33, 3.69, 1.37, 9.59)],
    "Proposed (w/o ST)": [Published(55, 4.22, 1.77, 10.38), Published(29, 3.75, 1.52, 9.93)],
    "Proposed": [Published(56, 4.40, 1.82, 10.45), Published(28, 3.84, 1.57, 10.00)],
    "Baseline (visual only)": [Published(100, 4.08, 1.80, 10.21)],
    "Proposed (visual only)": [Published(54, 3.82, 1.61, 10.05), Published(30, 3.45, 1.42, 9.71)],
}
# A captioner counts as trained by the paper's recipe if it has all these settings, most of which are BMT's.
CAPTIONER_RECIPE = {
    **{"caption_width": 300, "attention_width": 1024, "heads": 4, "expansion": 4, "dropout": 0.1},
    **{"encoder_blocks": 2, "decoder_blocks": 2, "audio_width": None, "video_width": None},
    **PLAIN,
    **{"learning_rate": 5e-5, "finetuning_learning_rate": 5e-5, "weight_decay": 0, "label_smoothing": 0.7},
    **{"batch_size": 32, "max_epochs": 100, "patience": 30, "beam": 1},
}


def system_name(policy: str, target: float | None) -> str:
    """Names the predictions of one policy at one target latency, such as "detector-0.55"."""
    return policy if target is None else f"{policy}-{target:g}"


def control_name(system: str) -> str:
    """Names the control's predictions at the very latency that a system of the same model reached."""
    return f"control-of-{system}"


def targets_of(policy: str, latencies: list[float]) -> list[float | None]:
    """A policy without a threshold has one operating point, and no target."""
    return [*dict.fromkeys(latencies)] if POLICIES[policy].tuned else [None]


@dataclass(frozen=True)
class Method:
    """Rows of the table, one for each target latency, and a line of the trade-off figure."""

    label: str
    policy: str
    run: CaptionRun | PretrainedRun | None

    def scores(self, target: float | None, seeds: int, of_control: bool = False) -> list[str]:
        """The file of each seed, within the folder of scores."""
        system = system_name(self.policy, target)
        name = f"{control_name(system) if of_control else system}.json"
        return [f"{run}/{name}" for run in self.run.repeats(seeds)] if self.run else [name]

    def published(self, target: float | None) -> Published | None:
        rows = PAPER.get(self.label, [])
        return next((row for row in rows if abs(row.latency / 100 - (target or 1)) < SAME_LATENCY), None)


def main_modality(settings: CaptioningSettings) -> str:
    """What the baselines, the ablation and the sweep are run on."""
    return "av" if "audio" in settings.streams else "visual"


def pretrained_policies(settings: CaptioningSettings) -> list[Policy]:
    """A published model follows every policy that needs no detector."""
    further = (POLICIES[name] for name in settings.policies if POLICIES[name].model == "teacher")
    return [*dict.fromkeys((WHOLE, SHARE, SECONDS, AGREEMENT, *further))]


def methods(settings: CaptioningSettings) -> list[Method]:
    def method(policy: Policy, modality: str, imitates: bool = True) -> Method:
        run = CaptionRun(modality, settings.similarity if policy.model == "student" else None, imitates)
        label = policy.label + " (w/o ST)" * (not imitates) + " (visual only)" * (modality == "visual")
        return Method(label, policy.name, run)

    main = main_modality(settings)
    found = [method(policy, main) for policy in (WHOLE, SHARE, SECONDS, STUDENT_SECONDS)]
    found += [method(DETECTOR, main, imitates=False)] * settings.ablation
    found += [method(policy, main) for policy in (DETECTOR, *(POLICIES[name] for name in settings.policies))]
    found += [method(policy, "visual") for policy in (WHOLE, DETECTOR)]
    for name, own in settings.pretrained.items():
        run = PretrainedRun(name, own.model, own.interval)
        found += [Method(f"{name}: {policy.label}", policy.name, run) for policy in pretrained_policies(settings)]
    return [*dict.fromkeys(found), Method(CONSTANT.label, CONSTANT.name, None)]


class CaptionPlan(Settings):
    """All that the table and the trade-off figure depend on, besides the scores."""

    title: ClassVar[str] = "Caption quality and latency"
    methods: list[Method]
    latencies: list[float]
    seed: int
    seeds: int
    statistics: StatisticsSettings
    own_corpus: str | None = None  # in place of ActivityNet
    paired: bool = True  # with differences from the control, which is matched only at the table's targets

    @property
    def control(self) -> Method:
        return next(method for method in self.methods if POLICIES[method.policy].control)

    def rival_scores(self, method: Method, target: float | None) -> list[str]:
        """What a row is set against, if it differs from the control only in its policy or only in its model."""
        control = self.control
        if not self.paired or method == control or isinstance(method.run, PretrainedRun):
            return []
        if method.run == control.run:
            return method.scores(target, self.seeds, of_control=True)
        return control.scores(target, self.seeds) if method.policy == SECONDS.name else []

    @property
    def runs(self) -> list[CaptionRun]:
        return [method.run for method in self.methods if isinstance(method.run, CaptionRun)]

    @property
    def similarity(self) -> float:
        """The proposed method's S."""
        return next(run.similarity for run in self.runs if run.similarity)

    def inputs(self) -> list[str]:
        return [*model_paths(self.runs, self.seeds), SCORES]


class SweepPlan(Settings):
    """What Figure 3 plots: the teacher, and a student for each S."""

    title: ClassVar[str] = "Latency and METEOR on the test split during training"
    models: list[str]
    similarity: float  # the proposed method's S

    def inputs(self) -> list[str]:
        return self.models


def model_paths(runs: Iterable[CaptionRun], seeds: int) -> list[str]:
    return [f"captioning/{repeat}/model" for run in dict.fromkeys(runs) for repeat in run.repeats(seeds)]


def caption_plan(study: Study, latencies: list[float] | None = None) -> CaptionPlan:
    settings, shared = study.captioning, {name: getattr(study, name) for name in ("seed", "seeds", "statistics")}
    targets = latencies or settings.latencies
    return CaptionPlan(methods=methods(settings), latencies=targets, own_corpus=settings.own_corpus, **shared)


def curve_plan(study: Study) -> CaptionPlan:
    plan = caption_plan(study, sorted(study.captioning.latencies + study.captioning.curve))
    return plan.model_copy(update={"paired": False})


def sweep_plan(study: Study) -> SweepPlan:
    settings = study.captioning
    runs = (CaptionRun(main_modality(settings), s) for s in [None, *sorted({*settings.sweep, settings.similarity})])
    return SweepPlan(models=model_paths(runs, study.seeds), similarity=settings.similarity)


def policies_by_run(settings: CaptioningSettings) -> dict[CaptionRun, list[str]]:
    """The first seed's runs that the table names, and how each is asked to emit."""
    policies: dict[CaptionRun, list[str]] = {}
    for method in methods(settings):
        if isinstance(method.run, CaptionRun):
            policies.setdefault(method.run, []).append(method.policy)
    return policies

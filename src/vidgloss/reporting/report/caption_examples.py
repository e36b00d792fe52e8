"""Every method's caption of each test event, when it spoke, and the detectors' probabilities over time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sacrebleu.metrics.chrf import CHRF

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.catalog.policies import POLICIES, WHOLE, Policy
from vidgloss.engine.jobs import Job, JobRecord
from vidgloss.experiments.captioning import CaptionPlan, CaptionRun, Method, system_name, targets_of
from vidgloss.reporting.charts import thinned
from vidgloss.reporting.colours import method_colour
from vidgloss.reporting.report.examples import Clip, Example, ExampleSet, Pair, System, sample
from vidgloss.text.caption_words import caption_words

MAX_POLLS = 60  # that are drawn of one event


@dataclass(frozen=True)
class Captioner:
    """A method at one target latency."""

    method: Method
    target: float | None

    @property
    def policy(self) -> Policy:
        return POLICIES[self.method.policy]

    @property
    def key(self) -> str:
        return f"{self.method.run}/{system_name(self.method.policy, self.target)}"

    @property
    def group(self) -> str:
        untuned = "After the whole event" if self.policy is WHOLE else "With no target"
        return f"At {100 * self.target:g}% latency" if self.target else untuned

    @property
    def name(self) -> str:
        return f"{self.method.label} at {100 * self.target:g}%" if self.target else self.method.label

    def predictions(self, folder: Path) -> Path:
        return folder / f"{self.method.run}/predictions/{system_name(self.method.policy, self.target)}.jsonl"


def events_folder(record: JobRecord, jobs: Sequence[Job]) -> str | None:
    """The corpus that `jobs` captioned, if they did."""
    inputs = (name for job in jobs if f"{record.study}/captioning/scores" in job.outputs for name in job.inputs)
    return next((name for name in inputs if (record.locate(name) / "corpus.json").exists()), None)


def caption_sets(record: JobRecord, corpus_folder: str, plan: CaptionPlan) -> Iterator[ExampleSet]:
    """One, unless the captions were deleted."""
    folder, corpus = record.folder / "captioning", Corpus(record.locate(corpus_folder))
    planned = [Captioner(m, target) for m in plan.methods if m.run for target in targets_of(m.policy, plan.latencies)]
    if not (systems := [system for system in planned if system.predictions(folder).exists()]):
        return
    language, rows = corpus.languages[0], corpus.read("test").to_pylist()
    examples = [Example(row["id"], Clip.of(row), None, row[language]) for row in sample(rows, len(systems))]
    _add_captions(examples, [read_predictions(s.predictions(folder), [e.id for e in examples]) for s in systems])
    detectors = {place: system.method.run for place, system in enumerate(systems) if system.policy.detects}
    for run in dict.fromkeys(detectors.values()):
        if (path := folder / f"{run}/probabilities/test.jsonl").exists():
            _add_polls(examples, path, [place for place in detectors if detectors[place] == run])

    cuts = {system.target: system.key for system in systems if system.policy.control}
    labels = [method.label for method in plan.methods]

    def described(system: Captioner) -> System:
        detects, cut = system.policy.detects, cuts.get(system.target)
        threshold = max(prediction_details(system.predictions(folder))["threshold"], 0) if detects else None
        colour = method_colour(system.method.label, labels)
        return System(system.key, system.name, system.group, colour, fixed_cut=cut, threshold=threshold)

    yield ExampleSet(
        title="Captioning",
        unit="event",
        corpus=corpus_folder,
        languages=(None, language),
        total=len(rows),
        systems=[described(system) for system in systems],
        pairs=list(_pairs(systems)),
        examples=examples,
    )


def _add_captions(examples: Sequence[Example], systems: Sequence[Sequence[Mapping[str, Any]]]) -> None:
    """Captioners write neither capitals nor punctuation, so chrF counts neither."""
    for example, *rows in zip(examples, *systems, strict=True):
        chrf = CHRF(references=[[caption_words(example.reference)]])
        scores = {text: chrf.corpus_score([caption_words(text)], None).score for text in {row["text"] for row in rows}}
        for row in rows:
            example.add(row["text"], scores[row["text"]], waited=round(row["emitted"] - row["start"], 2))


def _add_polls(examples: Sequence[Example], path: Path, systems: Sequence[int]) -> None:
    """These systems are one detector with several thresholds."""
    for example, polls in zip(examples, read_predictions(path, [example.id for example in examples]), strict=True):
        start = (example.clip and example.clip.start) or 0
        points = thinned(list(zip(polls["times"], polls["probabilities"], strict=True)), MAX_POLLS)
        course = [[round(time - start, 2) for time, _ in points], [round(value, 2) for _, value in points]]
        example.details.setdefault("polls", {}).update(dict.fromkeys(systems, course))


def _pairs(systems: Sequence[Captioner]) -> Iterator[Pair]:
    """At each target, the proposed method against the fixed cut, and then against each other method."""
    main = next((system.method for system in systems if system.policy.detects and _imitates(system)), None)
    for one in (system for system in systems if system.method == main):
        others = [system for system in systems if system != one and system.target in (one.target, None)]
        for other in sorted(others, key=lambda system: not system.policy.control):
            yield Pair(f"Captioning {one.group.lower()}", f"{one.name} against {other.name}", one.key, other.key)


def _imitates(system: Captioner) -> bool:
    return isinstance(system.method.run, CaptionRun) and system.method.run.imitates

"""Every system's translation of the test split, and the comparisons that the tables make."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.catalog.metrics import BY_SENTENCE, METRICS
from vidgloss.engine.jobs import JobRecord
from vidgloss.evaluation.scoring import scores_of
from vidgloss.experiments.plans import CORPORA, labels_of, scores_path
from vidgloss.reporting.colours import RunColours
from vidgloss.reporting.report.examples import Clip, Example, ExampleSet, Pair, System, sample
from vidgloss.reporting.report.results import Decoding, StoredTable
from vidgloss.runs import Run, languages_of

UNQUOTABLE = ("mad",)  # its licence forbids passing its text on
VIDEO = {"test": "own", "test-other-clip": "other", "test-no-clip": "none"}  # by condition


def translation_sets(record: JobRecord, tables: Sequence[StoredTable], colours: RunColours) -> Iterator[ExampleSet]:
    """One for each corpus and pair of languages."""
    by_test: dict[tuple[str, str], list[Decoding]] = defaultdict(list)
    for system in dict.fromkeys(system for stored in tables for group in stored.groups for system in group):
        if _can_show(record.folder, system):
            by_test[system.run.corpus, system.run.pair].append(system)
    for (corpus, pair), systems in by_test.items():
        source, target = languages_of(pair)
        rows = Corpus(record.folder / "corpora" / corpus).read("test").to_pylist()
        sees = any(system.run.sees_video for system in systems)
        examples = [
            Example(row["id"], Clip.of(row) if sees else None, row[source], row[target])
            for row in sample(rows, len(systems))
        ]
        for system in systems:
            _add_outputs(examples, record.folder, system)
        yield ExampleSet(
            title=f"Translation of {CORPORA.get(corpus, corpus)}, {pair}",
            unit="sentence",
            corpus=f"{record.study}/corpora/{corpus}",
            languages=(source, target),
            total=len(rows),
            systems=[_described(system, colours) for system in systems],
            pairs=_pairs(tables, systems),
            examples=examples,
        )


def _predictions(study: Path, system: Decoding) -> Path:
    return study / f"translation/{system.run}/predictions/{system.condition}.jsonl"


def _can_show(study: Path, system: Decoding) -> bool:
    """A user may have deleted what a finished table was made from."""
    files = [_predictions(study, system), study / scores_path(*system), study / "corpora" / system.run.corpus]
    return system.run.corpus not in UNQUOTABLE and all(file.exists() for file in files)


def _add_outputs(examples: Sequence[Example], study: Path, system: Decoding) -> None:
    stored = read_translation_scores(study / scores_path(*system))
    scores = dict(zip(stored.ids, scores_of(METRICS[BY_SENTENCE], stored.counts[BY_SENTENCE]).tolist(), strict=True))
    rows = read_predictions(_predictions(study, system), [example.id for example in examples])
    for example, row in zip(examples, rows, strict=True):
        masked = example.place_of(row["source"]) if system.run.mask != "none" and "source" in row else None
        clip = Clip.of(row["clip"]) if "clip" in row else None
        example.add(row["text"], scores[example.id], masked=masked, clip=clip, unfinished=row.get("cut"))


def _described(system: Decoding, colours: RunColours) -> System:
    video = VIDEO[system.condition] if system.run.sees_video else "none"
    return System(system.key, system.name, labels_of(system.run, ["Mask"])[0], colours[system.run], video)


def _pairs(tables: Sequence[StoredTable], systems: Sequence[Decoding]) -> list[Pair]:
    """First each video model against the text model that was trained like it, and then the tables' rows."""
    entries = [entry for stored in tables if stored.plan for entry in stored.plan.entries]
    texts = {Decoding(entry.run): entry.rivals["text"] for entry in entries if "text" in entry.rivals}
    groups = {
        (system, Decoding(Run.parse(texts[system]))): "Video against text only"
        for system in reversed(systems)
        if system in texts
    }
    groups = dict(sorted(groups.items(), key=lambda item: (item[0][0].run.mask != "none", len(item[0][0].run.stages))))
    for entry in (entry for entry in entries if "system" in entry.rivals):
        groups.setdefault((Decoding(entry.run), Decoding(Run.parse(entry.rivals["system"]))), "Against another system")
    for stored in tables:
        for first, *others in stored.groups:
            for other in others:
                groups.setdefault((other, first), f"Table {stored.name}")
    return [
        Pair(group, f"{one.name} against {systems[systems.index(other)].name}", one.key, other.key)
        for (one, other), group in groups.items()
        if one in systems and other in systems
    ]

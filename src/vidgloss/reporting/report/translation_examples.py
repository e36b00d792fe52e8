"""Translations side by side: all the systems under each mask, and each comparison that a table makes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.evaluation.translation import chrf_of_counts
from vidgloss.experiments.jobs import JobRecord
from vidgloss.experiments.plans import Plan, labels_of, scores_path
from vidgloss.reporting.report.examples import (
    LONGEST_LIST,
    Clip,
    Example,
    Output,
    View,
    at_random,
    highest,
    wins_and_losses,
)
from vidgloss.runs import Run, languages_of

MAX_EXAMPLES = 500  # in all views together, unless that leaves a list fewer than two
UNQUOTABLE = ("mad",)  # its licence forbids passing its text on


class System(NamedTuple):
    run: Run
    condition: str

    def predictions(self, study: Path) -> Path:
        return study / f"translation/{self.run}/predictions/{self.condition}.jsonl"

    @property
    def labels(self) -> list[str]:
        return labels_of(self.run, ["Model", "Mask", "Pretraining", "Clip"], self.condition)


@dataclass(frozen=True)
class Selection:
    """A view to be. A comparison ranks by `compared[0]` minus `compared[1]`."""

    section: str
    systems: list[System]
    compared: tuple[System, ...] = ()


def translation_views(record: JobRecord, plans: Mapping[str, Plan]) -> list[View]:
    """`plans` are by their tables' names."""
    study = record.folder
    selections = list(_selections(study, plans))
    length = min(max(MAX_EXAMPLES // (2 * len(selections) or 1), 2), LONGEST_LIST)

    @cache
    def segments(corpus: str) -> list[dict[str, Any]]:
        return Corpus(study / "corpora" / corpus).read("test").to_pylist()

    @cache
    def scores(system: System) -> NDArray[np.float64]:
        stored = read_translation_scores(study / scores_path(*system))
        by_id = dict(zip(stored.ids, chrf_of_counts(np.array(stored.counts["chrf"])), strict=True))
        return np.array([by_id[row["id"]] for row in segments(system.run.corpus)])

    # Choose first and read afterwards, so that only one system's translations are in memory at a time.
    chosen = [_choose(selection, {s: scores(s) for s in selection.systems}, length) for selection in selections]
    wanted: dict[System, set[int]] = defaultdict(set)
    for selection, lists in zip(selections, chosen, strict=True):
        for system in selection.systems:
            wanted[system].update(*lists.values())
    said = {}
    for system, places in wanted.items():
        ids = [segments(system.run.corpus)[place]["id"] for place in places]
        said[system] = dict(zip(places, read_predictions(system.predictions(study), ids), strict=True))

    def example(selection: Selection, names: Mapping[System, str], place: int) -> Example:
        run = selection.systems[0].run
        row, (source, target) = segments(run.corpus)[place], languages_of(run.pair)
        given = {"Source": (row[source], source)}
        for system in selection.systems:
            if system.run.mask != "none" and "source" in said[system][place]:
                given[f"Masked: {system.labels[1].lower()}"] = said[system][place]["source"], source
        given["Reference"] = row[target], target
        outputs = [
            Output(name, said[system][place]["text"], scores(system)[place], compared=system in selection.compared)
            for system, name in names.items()
        ]
        gains = [scores(system)[place] for system in selection.compared]
        remark = f"{gains[0] - gains[1]:+.1f} chrF".replace("-", "−") if gains else ""
        clip = Clip(f"{record.study}/corpora/{run.corpus}", row["media_id"], row["start"], row["end"])
        return Example(row["id"], given, outputs, target, clip, remark)

    views = []
    for selection, lists in zip(selections, chosen, strict=True):
        title, note, names = _wording(selection)
        examples = {name: [example(selection, names, place) for place in places] for name, places in lists.items()}
        views.append(View(selection.section, title, note, examples))
    return views


def _selections(study: Path, plans: Mapping[str, Plan]) -> Iterator[Selection]:
    groups = [
        (name, [System(Run.parse(entry.name), entry.condition) for entry in group])
        for name, plan in plans.items()
        if plan.kind in ("comparison", "ablation")
        for group in plan.groups
    ]
    groups = [(name, systems) for name, systems in groups if all(_can_show(study, system) for system in systems)]
    families: dict[tuple[str, str, str], dict[System, None]] = defaultdict(dict)
    for system in (system for _, systems in groups for system in systems if system.condition == "test"):
        families[system.run.corpus, system.run.pair, system.run.mask][system] = None
    for family in families.values():
        models = [system.run.model for system in family]
        yield Selection("Translation", sorted(family, key=lambda system: models.index(system.run.model)))
    seen = set()
    for name, (first, *others) in groups:
        for pair in ((other, first) for other in others):
            if pair not in seen:
                seen.add(pair)
                yield Selection(f"Table {name}", [first, *others], pair)


def _can_show(study: Path, system: System) -> bool:
    """A user may have deleted what a finished table was made from."""
    files = [system.predictions(study), study / scores_path(*system), study / "corpora" / system.run.corpus]
    return system.run.corpus not in UNQUOTABLE and all(file.exists() for file in files)


def _choose(selection: Selection, scores: Mapping[System, NDArray[np.float64]], length: int) -> dict[str, list[int]]:
    if selection.compared:
        return wins_and_losses(scores[selection.compared[0]] - scores[selection.compared[1]], length)
    table = np.array([*scores.values()])
    mean = table.mean(axis=0)
    lists = {"At random": at_random(mean.tolist(), LONGEST_LIST)}
    if len(table) > 1:
        lists["Most disagreement"] = highest(np.ptp(table, axis=0), LONGEST_LIST)
    return lists | {"Best": highest(mean, LONGEST_LIST), "Worst": highest(-mean, LONGEST_LIST)}


def _wording(selection: Selection) -> tuple[str, str, dict[System, str]]:
    """The title says what the systems share, and each system's name how it differs."""
    columns = list(zip(*(system.labels for system in selection.systems), strict=True))
    differs = [len(set(column)) > 1 for column in columns]
    shared = [column[0] for column, differ in zip(columns[:3], differs, strict=False) if not differ]
    names = {
        system: _joined(label for label, differ in zip(system.labels, differs, strict=True) if differ) or columns[0][0]
        for system in selection.systems
    }
    if selection.compared:
        one, other = (names[system] for system in selection.compared)
        note = f"Ranked by sentence chrF: {one} minus {other}."
        return f"{_joined(shared)}: {one} against {other}".removeprefix(": "), note, names
    run = selection.systems[0].run
    title = f"All systems: {_joined([run.corpus, run.pair, *shared])}"
    return title, "Best and worst are by the systems' mean sentence chrF, and disagreement by its range.", names


def _joined(labels: Iterable[str]) -> str:
    return " · ".join(labels)

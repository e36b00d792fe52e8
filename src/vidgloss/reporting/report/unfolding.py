"""A few test sentences as they unfold: what each system writes after each source word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidgloss.artifacts.predictions import read_predictions
from vidgloss.experiments.plans import log_path
from vidgloss.reporting.report.results import StoredTable
from vidgloss.reporting.report.translation_examples import UNQUOTABLE
from vidgloss.runs import languages_of
from vidgloss.text.words import split_words

SENTENCES = 3


@dataclass(frozen=True)
class Unfolding:
    source: str
    reference: str
    languages: tuple[str, str]
    systems: list[str]
    steps: dict[str, list[tuple[str, list[str]]]]  # by policy: each source word, and what each system then wrote


def unfoldings(study: Path, tables: Sequence[StoredTable]) -> Iterator[Unfolding]:
    """The sentences are spread evenly over the test split, so their results play no part in the choice."""
    for plan in (stored.plan for stored in tables if stored.plan):
        if not plan.simultaneous or plan.runs[0].corpus in UNQUOTABLE:
            continue
        paths = {
            ", ".join(timing.labels): [study / log_path(entry.run, entry.condition, timing) for entry in plan.entries]
            for timing in plan.simultaneous.timings
            if timing.policy
        }
        if not all(path.exists() for each in paths.values() for path in each):  # a user may have deleted them
            continue
        logs = {policy: [_sample(read_predictions(path)) for path in each] for policy, each in paths.items()}
        languages = languages_of(plan.runs[0].pair)
        systems = [", ".join(filter(None, (model, clip.lower()))) for model, clip in (e.labels for e in plan.entries)]
        for number, row in enumerate(next(iter(logs.values()))[0]):
            steps = {policy: _steps([log[number] for log in each], *languages) for policy, each in logs.items()}
            yield Unfolding(row["source"], row["reference"], languages, systems, steps)


def _sample(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return rows[:: max(1, len(rows) // SENTENCES)][:SENTENCES]


def _steps(rows: Sequence[dict[str, Any]], source: str, target: str) -> list[tuple[str, list[str]]]:
    def written(row: dict[str, Any], read: int) -> str:
        words = zip(split_words(row["text"], target), row["delays"], strict=True)
        return "".join(word for word, delay in words if delay == read).strip()

    heard = enumerate(split_words(rows[0]["source"], source), 1)
    return [(word.strip(), [written(row, read) for row in rows]) for read, word in heard]

"""A study's stored tables, with the run that each row of a comparison stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from vidgloss.artifacts.tables import Estimate, Row, Table, load_table
from vidgloss.catalog.metrics import Metric
from vidgloss.catalog.models import MODELS
from vidgloss.experiments.plans import Plan, labels_of
from vidgloss.runs import Run


class Decoding(NamedTuple):
    """A translation run, with the clips that it was given."""

    run: Run
    condition: str = "test"

    @property
    def key(self) -> str:
        return f"{self.run}/{self.condition}".removesuffix("/test")

    @property
    def name(self) -> str:
        """Such as "Conformer (pretrained on MAD with video, mask: end 30%, another clip)"."""
        model, pretraining, mask, clip = labels_of(self.run, ["Model", "Pretraining", "Mask", "Clip"], self.condition)
        traits = [f"pretrained on {pretraining}"] * (len(self.run.stages) > 1)
        traits += [f"{mask.lower()} masked"] * (self.run.mask != "none") + [clip.lower()] * (self.condition != "test")
        return f"{model} ({', '.join(traits)})" if traits else model


def precedence(run: Run) -> int:
    """A user's own models come first, and then the papers' main one."""
    return -[*MODELS, run.model].index(run.model)


class Scored(NamedTuple):
    """A row of a comparison."""

    table: str
    system: Decoding
    first: Decoding  # of its group, which its differences are from
    cells: Row
    metric: Metric  # the one to quote

    def estimate(self, key: str) -> Estimate | None:
        return cell if isinstance(cell := self.cells.get(key), Estimate) else None


@dataclass(frozen=True)
class StoredTable:
    name: str
    table: Table
    plan: Plan | None  # only a translation table has one

    @classmethod
    def read(cls, path: Path) -> Self:
        table, provenance = load_table(path.with_suffix(".json"))
        settings = provenance["settings"]
        return cls(path.stem, table, Plan.model_validate(settings) if "groups" in settings else None)

    @property
    def metric(self) -> Metric:
        """Of a table of translation scores: the first that the study names."""
        assert self.plan and self.plan.scoring
        return self.plan.scoring.computed[0]

    @property
    def groups(self) -> list[list[Decoding]]:
        """The systems that the table compares, each with the first of its group."""
        groups = self.plan.groups if self.plan and self.plan.kind in ("comparison", "ablation") else []
        return [[Decoding(entry.run, entry.condition) for entry in group] for group in groups]


def scored_rows(tables: Sequence[StoredTable]) -> Iterator[Scored]:
    for stored in tables:
        if stored.plan and stored.plan.kind == "comparison":
            pairs = [(system, group[0]) for group in stored.groups for system in group]
            for (system, first), cells in zip(pairs, stored.table.rows, strict=True):
                yield Scored(stored.name, system, first, cells, stored.metric)

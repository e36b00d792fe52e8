"""A comparison, made afresh for each part of the test split that the corpus's column of subsets names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.artifacts.tables import Column
from vidgloss.errors import UserError
from vidgloss.experiments.plans import Plan
from vidgloss.reporting.body import Body
from vidgloss.reporting.comparisons import comparison

MOST_SUBSETS = 50
UNNAMED = "(none)"


def by_subset(study: Path, plan: Plan) -> Body:
    scores = read_translation_scores(study / plan.scores_of(plan.runs[0], plan.entries[0].condition))
    names, places = dict[str, str](), dict[str, list[int]]()  # letter case does not tell subsets apart
    for place, name in enumerate(scores.subsets):
        places.setdefault(names.setdefault(name.casefold(), name or UNNAMED), []).append(place)
    if len(places) > MOST_SUBSETS:
        raise UserError(
            f"corpora.{plan.runs[0].corpus}.columns.subset has {len(places):,} different values in the test split, "
            f"and a table shows at most {MOST_SUBSETS}. Name a column of categories."
        )
    bodies = {name: comparison(study, plan, places[name]) for name in sorted(places, key=_in_order)}
    first = next(iter(bodies.values()))
    labels = sum(column.label for column in first.columns)
    return replace(
        first,
        columns=[
            Column(key="subset", heading="Subset", label=True),
            *first.columns[:labels],
            Column(key="sentences", heading="Sentences", format=",d"),
            *first.columns[labels:],
        ],
        rows=[
            {"subset": name, "sentences": len(body.ids), **row} for name, body in bodies.items() for row in body.rows
        ],
        notes=["Each subset is scored and tested by itself, and nothing allows for their number.", *_notes(bodies)],
        ids=scores.ids,
    )


def _notes(bodies: Mapping[str, Body]) -> Iterator[str]:
    """Each sentence once, with its subsets unless it holds for all."""
    holders: dict[str, list[str]] = {}
    for name, body in bodies.items():
        for sentence in (sentence for note in body.notes for sentence in re.split(r"(?<=\.) ", note)):
            holders.setdefault(sentence, []).append(name)
    for sentence, names in sorted(holders.items(), key=lambda item: -len(item[1])):
        yield sentence if len(names) >= len(bodies) else f"{', '.join(names)}: {sentence}"


def _in_order(name: str) -> tuple[bool, str]:
    return name == UNNAMED, name.casefold()

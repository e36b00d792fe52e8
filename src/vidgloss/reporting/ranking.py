"""The table of human rankings, from the sheets that came back."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidgloss.artifacts.ratings import Item, read_key, read_ranks
from vidgloss.artifacts.tables import P_VALUE, Column, Estimate, Row
from vidgloss.errors import UserError
from vidgloss.evaluation.statistics import Bootstrap, tukey_hsd
from vidgloss.experiments.plans import RANKING_KEY, Entry, Plan
from vidgloss.reporting.body import Body, label_columns, planned_cells

logger = logging.getLogger(__name__)

Rating = tuple[Item, list[int | None]]


def ranking(study: Path, plan: Plan) -> Body:
    assert plan.scoring
    key = read_key(study / RANKING_KEY)
    ranks = read_ranks([Path(sheet) for sheet in plan.sheets], key)
    ratings = [(key[code], given) for code, given in sorted(ranks.items()) if all(given)]
    if not ratings:
        raise UserError(f"No row is fully ranked in {', '.join(plan.sheets)}. Put only filled-in sheets there.")
    by_mask: dict[str, list[list[Entry]]] = defaultdict(list)
    for group in plan.groups:
        by_mask[group[0].labels[0]].append(group)
    rows = [row for groups in by_mask.values() for row in _ranked_under_one_mask(plan, groups, ratings)]

    raters = len({item.rater for item, _ in ratings}), len({item.rater for item in key.values()})
    account = f"{len(ratings):,} of {len(key):,} rows, by {raters[0]} of {raters[1]} raters"
    if partly := len(ranks) - len(ratings):
        account += f"; partly ranked rows, which are left out: {partly:,}"
    logger.info("Ratings: %s.", account)
    rank = Column(key="rank", heading="Mean rank", format=".3f")
    columns = [
        *label_columns(plan),
        *(Column(key=unit, heading=unit.title(), format=",d") for unit in ("segments", "ratings")),
        rank,
        Column(key="p_tukey", heading="p (Tukey)", format=P_VALUE),
        rank.papers(),
    ]
    notes = [
        f"Ranks run from 1 (best) to {len(plan.groups[0])}, with ties. A segment counts once, with its raters' mean.",
        f"* marks a row that differs from the first with the same mask in Tukey's HSD test, over clips, at "
        f"p < {plan.scoring.level:g}. Brackets hold {100 * plan.scoring.statistics.confidence:g}% intervals that "
        "resample clips. Both take these raters as given.",
    ]
    return Body(columns, rows, notes, {"Ratings": account}, sorted({item.segment for item, _ in ratings}))


def _ranked_under_one_mask(plan: Plan, groups: list[list[Entry]], ratings: list[Rating]) -> Iterator[Row]:
    """A row for each pretraining, with the models pooled."""
    assert plan.scoring
    places = {entry.name: [first.labels for first in groups[0]].index(entry.labels) for g in groups for entry in g}
    by_segment = defaultdict(list)
    for item, given in ratings:
        if item.runs[0] in places:
            unblinded = sorted(zip((places[run] for run in item.runs), given, strict=True))
            by_segment[item.clip, item.segment].append([rank for _, rank in unblinded])
    counts = {"segments": len(by_segment), "ratings": sum(map(len, by_segment.values()))}
    rows = [{**planned_cells(plan, entry), **counts} for entry in groups[0]]
    if by_segment:
        means = [np.array(ranks).mean(axis=0) for ranks in by_segment.values()]
        bootstrap = Bootstrap([clip for clip, _ in by_segment], plan.scoring.statistics, plan.scoring.seed)
        pairs = tukey_hsd(bootstrap.group_totals(means))
        for place, (row, draws) in enumerate(zip(rows, bootstrap.means(means).T, strict=True)):
            row["p_tukey"] = p = float(pairs[0, place]) if place and pairs is not None else None
            significant = None if p is None else p < plan.scoring.level
            row["rank"] = Estimate(value=draws[0], interval=bootstrap.interval(draws), significant=significant)
    yield from rows

"""The table of human rankings, from the sheets that came back."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidgloss.artifacts.ratings import Item, read_key, read_ranks
from vidgloss.artifacts.tables import P_VALUE, Column, Estimate, Row
from vidgloss.errors import UserError
from vidgloss.evaluation.statistics import Bootstrap, fewest_groups, tukey_hsd
from vidgloss.experiments.plans import RANKING_KEY, Entry, Plan
from vidgloss.reporting.body import Body, label_columns, planned_cells
from vidgloss.reporting.resampling import intervals_note, untested_note, video_of
from vidgloss.runs import Run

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
        *(Column(key=unit, heading=unit.title(), format=",d") for unit in ("videos", "segments", "ratings")),
        rank,
        Column(key="p_tukey", heading="p (Tukey)", format=P_VALUE),
        rank.papers(),
    ]
    sample = f"{len({_video(item) for item, _ in ratings}):,} test videos that were rated, under each mask apart"
    notes = [
        f"Ranks run from 1 (best) to {len(plan.groups[0])}, with ties. A segment counts once, with its raters' mean.",
        f"* marks a row that differs from the first with the same mask in Tukey's HSD test, over videos, at "
        f"p < {plan.scoring.level:g}.",
        f"{intervals_note(plan.scoring.statistics, sample)} Intervals and tests take these raters as given.",
    ]
    if any(row["videos"] in range(1, fewest_groups(plan.scoring.level)) for row in rows):
        notes.append(f"A mask without p-values has {untested_note(plan.scoring.level)}")
    return Body(columns, rows, notes, {"Ratings": account}, sorted({item.segment for item, _ in ratings}))


def _ranked_under_one_mask(plan: Plan, groups: list[list[Entry]], ratings: list[Rating]) -> Iterator[Row]:
    """A row for each pretraining, with the models pooled."""
    assert plan.scoring
    places = {entry.name: [first.labels for first in groups[0]].index(entry.labels) for g in groups for entry in g}
    by_segment = defaultdict(list)
    for item, given in ratings:
        if item.runs[0] in places:
            unblinded = sorted(zip((places[run] for run in item.runs), given, strict=True))
            by_segment[_video(item), item.segment].append([rank for _, rank in unblinded])
    videos = [video for video, _ in by_segment]
    counts = {"videos": len(set(videos)), "segments": len(by_segment), "ratings": sum(map(len, by_segment.values()))}
    rows = [{**planned_cells(plan, entry), **counts} for entry in groups[0]]
    if by_segment:
        means = [np.array(ranks).mean(axis=0) for ranks in by_segment.values()]
        bootstrap = Bootstrap(videos, plan.scoring.statistics, plan.scoring.seed)
        can_test = bootstrap.groups >= fewest_groups(plan.scoring.level)
        pairs = tukey_hsd(bootstrap.group_totals(means)) if can_test else None
        for place, (row, draws) in enumerate(zip(rows, bootstrap.means(means).T, strict=True)):
            row["p_tukey"] = p = float(pairs[0, place]) if place and pairs is not None else None
            significant = None if p is None else p < plan.scoring.level
            interval = bootstrap.interval(draws, within=(1, len(rows)))
            row["rank"] = Estimate(value=draws[0], interval=interval, significant=significant)
    yield from rows


def _video(item: Item) -> str:
    return video_of(item.clip, Run.parse(item.runs[0]).corpus)

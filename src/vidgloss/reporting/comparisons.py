"""Tables that compare the scores of translation runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from vidgloss.artifacts.tables import P_VALUE, Column, Row
from vidgloss.catalog.metrics import METRICS
from vidgloss.evaluation.statistics import paired_t_test, tukey_hsd
from vidgloss.experiments.plans import Entry, Plan, Rival
from vidgloss.reporting.body import Body, label_columns, planned_cells, score_column
from vidgloss.reporting.resampling import intervals_note, untested_note
from vidgloss.reporting.scoreboard import Result, Scoreboard

P_COLUMNS = [
    Column(key=key, heading=f"p ({test})", format=P_VALUE)
    for key, test in {"p_t_test": "t-test", "p_bootstrap": "bootstrap", "p_tukey": "Tukey"}.items()
]
CUT = Column(key="cut", heading="Cut", format=",d")


def comparison(study: Path, plan: Plan, places: Sequence[int] | None = None) -> Body:
    """Each row's scores, its difference from the first row of its group, and those from its rivals."""
    board = Scoreboard(study, plan, places)
    results = {(entry.name, entry.condition): board.result(entry) for entry in plan.entries}
    rows = [row for group in plan.groups for row in _compared(board, group, results)]
    scores = [score_column(metric) for metric in METRICS.values() if metric in board.metrics]
    scores += map(_delta_column, _compared_metrics(board))
    rivals = [rival for rival in plan.rivals if any(rival.key in entry.rivals for entry in plan.entries)]
    columns = [
        *label_columns(plan),
        Column(key="masked", heading="Masked", format=".1%"),
        CUT,
        *scores,
        *P_COLUMNS,
        *(column for rival in rivals for column in _rival_columns(board, rival)),
        *(column.papers() for column in scores),
    ]
    notes = [_test_note(board)] if len(rows) > len(plan.groups) else []
    if rivals:
        meanings = " ".join(f"“vs {rival.heading}” is {rival.meaning}." for rival in rivals)
        marks = f" * there marks p < {board.scoring.level:g}, where p is the larger from {_paired_tests(board)}."
        notes.append(meanings + marks * board.can_test)
    if any(row["masked"] for row in rows):
        notes.append("Masked is the share of the test source that was in fact hidden.")
    return _scored_body(board, columns, rows, notes, compares=bool(rivals) or len(rows) > len(plan.groups))


def _compared(board: Scoreboard, group: list[Entry], results: Mapping[tuple[str, str], Result]) -> Iterator[Row]:
    own = [results[entry.name, entry.condition] for entry in group]
    for entry, result, p_values in zip(group, own, _p_values(board, own), strict=True):
        row: Row = {**planned_cells(board.plan, entry), **p_values, "masked": result.mask_rate or None}
        row["cut"] = result.cut
        p = max(p_values.values(), default=None)
        for metric in result.draws:
            row[metric] = board.score(result, metric, p if metric == board.tested else None)
            if result is not own[0] and metric in _compared_metrics(board):
                row[f"delta_{metric}"] = board.difference(result - own[0], metric)
        for rival in (rival for rival in board.plan.rivals if rival.key in entry.rivals):
            gain = result - results[entry.rivals[rival.key], entry.condition]
            row[f"p_vs_{rival.key}"] = p = board.largest_p(gain, board.tested)
            for metric in _rival_metrics(board, rival):
                row[f"vs_{rival.key}_{metric}"] = board.difference(gain, metric, p if metric == board.tested else None)
        yield row


def _p_values(board: Scoreboard, results: list[Result]) -> list[dict[str, float]]:
    """For each row of a group, the p-values that must all be small for a mark. The first row has none."""
    if board.scoring.test == "paired":
        return [{}, *(board.paired_tests(result - results[0], board.tested) for result in results[1:])]
    pairs = tukey_hsd(np.transpose([result.by_video[board.tested] for result in results]))
    if pairs is None or not board.can_test:
        return [{} for _ in results]
    return [{}, *({"p_tukey": float(np.delete(pairs[row], row).max())} for row in range(1, len(results)))]


def _rival_metrics(board: Scoreboard, rival: Rival) -> list[str]:
    return _compared_metrics(board) if rival.every_metric else [board.tested]


def _rival_columns(board: Scoreboard, rival: Rival) -> Iterator[Column]:
    versus = f"vs {rival.heading}"
    for metric in (METRICS[name] for name in _rival_metrics(board, rival)):
        yield Column(
            key=f"vs_{rival.key}_{metric.name}", heading=f"{metric.heading} {versus}", format=f"+.{metric.digits}f"
        )
    yield Column(key=f"p_vs_{rival.key}", heading=f"p ({versus})", format=P_VALUE)


def _test_note(board: Scoreboard) -> str:
    plan = board.plan
    constant = [
        heading
        for place, heading in enumerate(plan.headings[:-1])
        if all(entry.labels[place] == group[0].labels[place] for group in plan.groups for entry in group)
    ]
    shared = " and ".join(", ".join(constant).lower().rsplit(", ", 1))
    tests = {
        "paired": f"that row in both {_paired_tests(board)}",
        "tukey": f"every other row of its group (the largest p is shown) in Tukey's HSD test of {_tested(board)}, "
        f"over {_units(board)}",
    }
    marks = f" * on a score marks a row that differs from {tests[board.scoring.test]}, at p < {board.scoring.level:g}."
    difference = f"Δ is the difference from the first row{f' with the same {shared}' if shared else ''}."
    return difference + marks * board.can_test


def _paired_tests(board: Scoreboard) -> str:
    return f"a paired t-test of {_tested(board)} and a paired bootstrap, over {_units(board)}"


def _tested(board: Scoreboard) -> str:
    return "sentence-level " * (not METRICS[board.tested].learned) + METRICS[board.tested].heading


def _units(board: Scoreboard) -> str:
    return "videos" if board.has_videos else "sentences"


def ablation(study: Path, plan: Plan) -> Body:
    """The second run of each group less the first, averaged over the groups that have the same labels."""
    board = Scoreboard(study, plan)
    pairs: dict[tuple[str, ...], list[list[Entry]]] = {}
    for group in plan.groups:
        pairs.setdefault(tuple(group[0].labels), []).append(group)
    rows = []
    for groups in pairs.values():
        gains = [board.result(after) - board.result(before) for before, after in groups]
        mean = Result.mean(gains)
        row: Row = {**planned_cells(plan, groups[0][0]), "masks": len(groups), "cut": mean.cut}
        for metric in _compared_metrics(board):
            row[f"p_videos_{metric}"] = p = board.largest_p(mean, metric)
            row[f"p_{metric}"] = paired_t_test([gain.draws[metric][:, 0].mean() for gain in gains])
            row[f"delta_{metric}"] = board.difference(mean, metric, p)
        rows.append(row)
    columns, papers = [*label_columns(plan), Column(key="masks", heading="Masks", format="d"), CUT], []
    for metric in _compared_metrics(board):
        delta = _delta_column(metric, least_digits=2)
        columns += [
            delta,
            Column(key=f"p_videos_{metric}", heading=f"p ({delta.heading}, videos)", format=P_VALUE),
            Column(key=f"p_{metric}", heading=f"p ({delta.heading}, masks)", format=P_VALUE),
        ]
        papers.append(delta.papers())
    marks = f" * marks p < {board.scoring.level:g} over videos: the larger from a paired t-test and a paired bootstrap."
    notes = [
        "Δ is the score after pretraining with video less the score after pretraining on text, averaged over the "
        "masks." + marks * board.can_test,
        "The p over masks is the paper's paired t-test, which needs two or more. It earns no mark, because all masks "
        "are scored on the same videos.",
    ]
    return _scored_body(board, [*columns, *papers], rows, notes, compares=True)


def _compared_metrics(board: Scoreboard) -> list[str]:
    """Those that get columns of differences: all but one that would be tested, were a better one not there."""
    others = [metric.name for metric in board.metrics if not metric.trust]
    return [name for name in METRICS if name in (board.metrics[0].name, board.tested, *others)]


def _delta_column(metric: str, least_digits: int = 0) -> Column:
    digits = max(least_digits, METRICS[metric].digits)
    return Column(key=f"delta_{metric}", heading=f"Δ{METRICS[metric].heading}", format=f"+.{digits}f")


def _scored_body(board: Scoreboard, columns: list[Column], rows: list[Row], notes: list[str], compares: bool) -> Body:
    seeds, units = board.plan.repeats, _units(board)
    if compares and not board.can_test:
        notes.append(f"No difference is tested or marked, as there are {untested_note(board.scoring.level, units)}")
    if any(row["cut"] for row in rows):
        notes.append(
            "Cut counts the translations that a length limit ended, in all the runs behind a row. They are scored as "
            "they stand."
        )
    else:
        rows = [{key: cell for key, cell in row.items() if key != "cut"} for row in rows]
    sample = f"{board.bootstrap.groups:,} test {units}" + f" ({len(board.ids):,} sentences)" * board.has_videos
    notes.append(
        intervals_note(board.scoring.statistics, sample)
        + f" Scores are means ± standard deviations over {seeds} seeds." * (seeds > 1)
        + f" Intervals and tests allow for the choice of {units}, and not for the chance in training."
    )
    signatures = "; ".join(f"{METRICS[metric].heading} {signature}" for metric, signature in board.signatures.items())
    lacking = (METRICS[name].heading for name in board.scoring.metrics if name not in board.signatures)
    stamps = dict.fromkeys(lacking, "not computed, because comet.enabled is false")
    return Body(columns, rows, [*notes, f"Signatures: {signatures}"], stamps, board.ids)

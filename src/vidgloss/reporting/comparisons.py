"""Tables that compare the scores of translation runs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidgloss.artifacts.tables import P_VALUE, Column, Row
from vidgloss.evaluation.statistics import paired_t_test, tukey_hsd
from vidgloss.experiments.plans import Entry, Plan
from vidgloss.reporting.body import Body, label_columns, planned_cells
from vidgloss.reporting.scoreboard import Result, Scoreboard

METRICS = {"comet": ("COMET", ".4f"), "bleu": ("BLEU", ".1f"), "chrf": ("chrF", ".1f")}
P_COLUMNS = [
    Column(key=key, heading=f"p ({test})", format=P_VALUE)
    for key, test in {"p_t_test": "t-test", "p_bootstrap": "bootstrap", "p_tukey": "Tukey"}.items()
]


def comparison(study: Path, plan: Plan) -> Body:
    """Each row's scores, and its difference from the first row of its group."""
    board = Scoreboard(study, plan)
    rows = [row for group in plan.groups for row in _compared(board, group)]
    metrics = [metric for metric in METRICS if metric in rows[0]]
    scores = [Column(key=metric, heading=METRICS[metric][0], format=METRICS[metric][1]) for metric in metrics]
    scores += [_delta_column(metric, METRICS[metric][1]) for metric in _compared_metrics(board)]
    masked = Column(key="masked", heading="Masked", format=".1%")
    columns = [*label_columns(plan), masked, *scores, *P_COLUMNS, *(column.papers() for column in scores)]
    notes = [_test_note(board)] if len(rows) > len(plan.groups) else []
    if any(row["masked"] for row in rows):
        notes.append("Masked is the share of the test source that was in fact hidden.")
    return _scored_body(board, columns, rows, notes)


def _compared(board: Scoreboard, group: list[Entry]) -> Iterator[Row]:
    results = [board.result(entry) for entry in group]
    for entry, result, p_values in zip(group, results, _p_values(board, results), strict=True):
        row: Row = {**planned_cells(board.plan, entry), **p_values, "masked": result.mask_rate or None}
        for metric, draws in result.draws.items():
            tested = metric == board.tested and p_values
            row[metric] = board.estimate(draws, board.is_significant(*p_values.values()) if tested else None)
            if result is not results[0] and metric in _compared_metrics(board):
                row[f"delta_{metric}"] = board.estimate(draws - results[0].draws[metric])
        yield row


def _p_values(board: Scoreboard, results: list[Result]) -> Iterator[dict[str, float | None]]:
    """For each row of a group, the p-values that must all be small for a mark. The first row has none."""
    yield {}
    if board.scoring.test == "tukey":
        pairs = tukey_hsd(np.transpose([result.by_clip for result in results]))
        for row in range(1, len(results)):
            yield {"p_tukey": None if pairs is None else float(np.delete(pairs[row], row).max())}
    else:
        for result in results[1:]:
            gain = (result.draws[board.tested] - results[0].draws[board.tested]).mean(axis=0)
            t_test = paired_t_test(result.by_clip - results[0].by_clip)
            yield {"p_t_test": t_test, "p_bootstrap": board.bootstrap.p_value(gain)}


def _test_note(board: Scoreboard) -> str:
    metric = "COMET" if board.scoring.comet else "sentence-level chrF"
    plan, units = board.plan, "clips" if board.has_clips else "sentences"
    constant = [
        heading
        for place, heading in enumerate(plan.headings[:-1])
        if all(entry.labels[place] == group[0].labels[place] for group in plan.groups for entry in group)
    ]
    shared = " and ".join(", ".join(constant).lower().rsplit(", ", 1))
    tests = {
        "paired": f"that row in both a paired t-test of {metric} and a paired bootstrap",
        "tukey": f"every other row of its group (the largest p is shown) in Tukey's HSD test of {metric}",
    }
    return (
        f"Δ is the difference from the first row{f' with the same {shared}' if shared else ''}. "
        f"* marks a row that differs from {tests[board.scoring.test]}, over {units}, at p < {board.scoring.level:g}."
    )


def ablation(study: Path, plan: Plan) -> Body:
    """The second run of each group less the first, averaged over the groups that have the same labels."""
    board = Scoreboard(study, plan)
    pairs: dict[tuple[str, ...], list[list[Entry]]] = {}
    for group in plan.groups:
        pairs.setdefault(tuple(group[0].labels), []).append(group)
    rows = []
    for groups in pairs.values():
        results = [[board.result(entry) for entry in group] for group in groups]
        row: Row = {**planned_cells(plan, groups[0][0]), "masks": len(groups)}
        for metric in _compared_metrics(board):
            gains = np.array([after.draws[metric] - before.draws[metric] for before, after in results])
            row[f"p_{metric}"] = p = paired_t_test(gains[..., 0].mean(axis=1))
            row[f"delta_{metric}"] = board.estimate(gains.mean(axis=0), None if p is None else board.is_significant(p))
        rows.append(row)
    columns, papers = [*label_columns(plan), Column(key="masks", heading="Masks", format="d")], []
    for metric in _compared_metrics(board):
        delta = _delta_column(metric, ".4f" if metric == "comet" else ".2f")
        columns += [delta, Column(key=f"p_{metric}", heading=f"p ({delta.heading})", format=P_VALUE)]
        papers.append(delta.papers())
    note = (
        "Δ is the score after pretraining with video less the score after pretraining on text, averaged over the "
        f"masks. * marks p < {board.scoring.level:g} in a paired t-test over the masks, which needs two or more."
    )
    return _scored_body(board, [*columns, *papers], rows, [note])


def _compared_metrics(board: Scoreboard) -> list[str]:
    return [metric for metric in METRICS if metric in (board.tested, "bleu")]


def _delta_column(metric: str, digits: str) -> Column:
    return Column(key=f"delta_{metric}", heading=f"Δ{METRICS[metric][0]}", format=f"+{digits}")


def _scored_body(board: Scoreboard, columns: list[Column], rows: list[Row], notes: list[str]) -> Body:
    statistics, seeds = board.scoring.statistics, board.plan.repeats
    tested = f"test clips ({len(board.ids):,} sentences)" if board.has_clips else "test sentences"
    sample = (
        f"Brackets hold {100 * statistics.confidence:g}% intervals, from {statistics.resamples:,} resamples of the "
        f"{board.bootstrap.groups:,} {tested}. "
        + (f"Scores are means ± standard deviations over {seeds} seeds. " if seeds > 1 else "")
        + f"Intervals and tests allow for the choice of {'clips' if board.has_clips else 'sentences'}, "
        + "and not for the chance in training."
    )
    signatures = "; ".join(f"{METRICS[metric][0]} {signature}" for metric, signature in board.signatures.items())
    stamps = {} if board.scoring.comet else {"COMET": "not computed, because comet.enabled is false"}
    return Body(columns, rows, [*notes, sample, f"Signatures: {signatures}"], stamps, board.ids)

"""The last lines of a run: its main scores and its report, or why it failed."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidgloss.artifacts.tables import load_table
from vidgloss.catalog.metrics import METRICS
from vidgloss.inspection.layout import grid
from vidgloss.inspection.study import logged_failure
from vidgloss.reporting.formats import full_title, printed_rows

# For each study, its tables of scores from the most telling.
MAIN_TABLES = (("comparison", "mad-pretraining", "text-pretraining", "masking"), ("caption-latency",))
MAX_ROWS, MAX_FAILURES, MAX_LINES = 12, 3, 6


def results(study: Path, made: Iterable[str]) -> Iterator[str]:
    """`made` has the files that the run was asked for, which are up to date."""
    files = set(map(Path, made))
    keys = ["pooled", *(name for name, metric in METRICS.items() if not metric.minor)]
    for names in MAIN_TABLES:
        if path := next(filter(files.__contains__, (study / "tables" / f"{name}.json" for name in names)), None):
            table = load_table(path)[0]
            table = table.model_copy(update={"columns": [c for c in table.columns if c.label or c.key in keys]})
            rows, columns = printed_rows(table), table.filled_columns
            right = [not column.label for column in columns]
            yield grid(full_title(table), [column.heading for column in columns], rows[:MAX_ROWS], right)
            if len(rows) > MAX_ROWS:
                yield f"  and {len(rows) - MAX_ROWS} more rows in {path.with_suffix('.md')}"
    if (report := study / "report.html") in files:
        yield f"Report: {report}"


def failure(jobs: list[Any], errors: list[str], log: Path | None) -> Iterator[str]:
    """`jobs` are Snakemake's events of those that failed, and `errors` are its other messages."""
    for job in jobs[:MAX_FAILURES]:
        own_log = next((path for path in map(Path, job.log) if path.is_file()), None)
        cause = own_log and logged_failure(own_log)
        yield f"{job.rule_name} failed{f'. Its log is {own_log}' if own_log else '.'}"
        unexplained = job.rule_msg or "It gave no cause, as when the system ends a job that has run out of memory."
        yield from (cause or unexplained).strip().splitlines()[:MAX_LINES]
    if len(jobs) > MAX_FAILURES:
        yield f"{len(jobs) - MAX_FAILURES} more jobs failed."
    if not jobs:
        yield from errors[0].splitlines()[:MAX_LINES] if errors else ["The run was stopped."]
    yield f"Finished work is kept, so the same command goes on from here.{f' The full log is {log}' if log else ''}"

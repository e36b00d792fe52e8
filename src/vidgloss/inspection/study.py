"""A study's folder: which of the jobs that its last run planned are done, and which are not."""

import re
import time
from collections import Counter, defaultdict
from datetime import timedelta
from functools import cache
from pathlib import Path

from vidgloss.engine.jobs import Job, JobRecord
from vidgloss.inspection.history import read_history
from vidgloss.inspection.layout import Blocks, facts, grid, shown

DONE, STARTED, FAILED, STALE, PENDING = STATES = ("done", "started", "failed", "stale", "pending")
RESULTS = (".md", ".png", ".html")  # one file for each table, figure and report
FAILURE = re.compile(r"(?P<error>\bError: .*)|(?P<fault>This is a fault in vidgloss:)(?P<traceback>.+)", re.DOTALL)
LOG_TAIL_BYTES = 1 << 14


def study(folder: Path) -> Blocks:
    record = JobRecord.read(folder)
    states = job_states(record)
    changed = record.changed_settings()
    done = "done before the edit" if changed else DONE
    summary = {
        "data": "generated stand-ins" if record.generated else None,
        "planned": time.strftime("%Y-%m-%d %H:%M", time.localtime(record.planned / 1e9)),
        "jobs": f"{Counter(states.values())[DONE]} of {len(states)} {done}",
    }
    yield facts(f"Study {Path(record.study).name}", summary)
    if changed:
        yield f"Edited since then: {shown(changed)}. To see what that makes stale, run the study with -n."

    by_rule: dict[str, Counter[str]] = defaultdict(Counter)
    for job, state in states.items():
        by_rule[job.rule][state] += 1
    present = [state for state in STATES if state in states.values()]
    rows = [[rule, *(counts[state] or None for state in present)] for rule, counts in by_rule.items()]
    yield grid("Jobs", ["rule", *(done if state == DONE else state for state in present)], rows)

    open_jobs = {job: state for job, state in states.items() if state != DONE}
    for title, state in (("Started: running, or cut short", STARTED), ("Failed", FAILED)):
        chosen = [job for job in open_jobs if open_jobs[job] == state]
        yield grid(title, [], ([_short(record, job.outputs[0]), _news(record, job, state)] for job in chosen))
    results = {
        _short(record, name): done if state == DONE else state
        for job, state in states.items()
        for name in job.outputs
        if name.endswith(RESULTS)
    }
    on_disk = [*folder.glob("tables/*.md"), *folder.glob("figures/*.png"), *folder.glob("report.html")]
    for path in on_disk:
        results.setdefault(path.relative_to(folder).as_posix(), "not in this plan, so perhaps stale")
    yield grid("Results", [], sorted(results.items()))


def job_states(record: JobRecord) -> dict[Job, str]:
    """Each job's state, in the order of the DAG.

    A job is done if its outputs are newer than its last reason to run: Snakemake's decision to run it, a change
    to an input since Snakemake last looked, or such a reason of a job that it depends on.
    """
    modified = cache(lambda name: _modified(record.locate(name)))
    due: dict[Job, int] = {}
    states = {}
    for job in record.leading_to(reversed(record.makers)):
        watched = [name for name in job.inputs if name not in job.ancient]
        reasons = [*map(modified, watched), *(due[record.makers[name]] for name in watched if name in record.makers)]
        due[job] = max([job.planned * job.needed, *(reason for reason in reasons if reason > job.planned)])
        made = min(map(modified, job.outputs))
        if made and made >= due[job]:
            states[job] = DONE
        elif made:
            states[job] = STALE
        elif job.needed and job.log and modified(job.log) >= due[job] and not _was_used(record, job):
            states[job] = FAILED if _failure(record, job) else STARTED  # a stage opens its log as it starts
        else:
            states[job] = STARTED if _history_folder(record, job) else PENDING
    return states


def _modified(path: Path) -> int:
    """When a file or a finished folder was made, as Snakemake reckons it, or 0 if it does not exist."""
    for stamp in (path / ".snakemake_timestamp", path):
        if stamp.exists():
            return stamp.stat().st_mtime_ns
    return 0


def _history_folder(record: JobRecord, job: Job) -> Path | None:
    """Where a training that has finished an epoch, and not all of them, keeps its history."""
    output = record.locate(job.outputs[0])
    folder = output.with_name("resume")
    return folder if output.name == "model" and (folder / "history.tsv").is_file() else None


def _was_used(record: JobRecord, job: Job) -> bool:
    """Whether a later job has used its outputs, which were then deleted."""
    return any(
        _modified(record.locate(other.outputs[0])) >= job.planned
        for other in record.jobs
        if not set(job.outputs).isdisjoint(other.inputs)
    )


def logged_failure(path: Path) -> str | None:
    """The message with which a stage's log ends, if the stage has failed. Of a traceback, its last line."""
    with path.open("rb") as log:
        log.seek(max(0, log.seek(0, 2) - LOG_TAIL_BYTES))
        match = FAILURE.search(log.read().decode(errors="replace").strip())
    return match and (match["error"] or f"{match['fault']} {match['traceback'].splitlines()[-1]}")


def _failure(record: JobRecord, job: Job) -> str | None:
    return (message := logged_failure(record.locate(str(job.log)))) and message.splitlines()[0]


def _news(record: JobRecord, job: Job, state: str) -> str:
    if state == FAILED:
        return f"{_failure(record, job)} ({_short(record, str(job.log))})"
    if not (folder := _history_folder(record, job)):
        return f"last logged {_ago(record.locate(str(job.log)))}"
    latest = {name: value for row in read_history(folder) for name, value in row.items() if name != "seconds"}
    return f"{shown(latest)}; {_ago(folder / 'history.tsv')}"


def _ago(path: Path) -> str:
    return f"{timedelta(seconds=max(0, round(time.time() - path.stat().st_mtime)))} ago"


def _short(record: JobRecord, name: str) -> str:
    return name.removeprefix(f"{record.study}/")

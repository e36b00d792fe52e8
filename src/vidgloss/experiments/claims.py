"""Which runs are at work in this folder, and on which files. Unlike Snakemake's lock, a claim ends with its run.

A run has the file <run>.run, and each of its jobs <run>.<job>.job. A job whose run's file is gone stops itself.
"""

import atexit
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Collection
from pathlib import Path

from vidgloss.artifacts import presence
from vidgloss.errors import UserError
from vidgloss.settings.machine import RUN_VARIABLE

FOLDER = Path(".snakemake/runs")


def end_dead_runs(tell: Callable[[str], object]) -> list[Path]:
    """Stop the jobs that have outlived their runs, and remove their temporary files. Returns the other live runs."""
    live = []
    for run in FOLDER.absolute().glob("*.run"):
        if presence.is_own(run):
            continue
        if (host := presence.describe(run).get("host")) not in (None, os.uname().nodename):
            tell(f"Checking for up to {presence.SILENCE_SECONDS} s whether the run on {host} is still alive.")
        if presence.is_alive(run):
            live.append(run)
        else:
            presence.clear_away(run)
    for job in FOLDER.glob("*.job"):
        if job.with_suffix("").with_suffix(".run").exists():
            continue
        if presence.is_alive(job):
            tell(f"Stopping a job of a run that has ended ({_whereabouts(job)}). A training saves its state first.")
            while presence.is_alive(job):
                time.sleep(presence.POLL_SECONDS)
        presence.clear_away(job)
    return live


def claim(reads: Collection[str], writes: Collection[str], tell: Callable[[str], object]) -> None:
    """Begin a run, unless a live one writes what this one reads or writes, or reads what it writes."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    own = FOLDER.absolute() / f"{uuid.uuid4().hex[:12]}.run"
    # Before looking, so that two runs that start at once cannot both miss the other.
    presence.announce(own, own, reads=sorted(reads), writes=sorted(writes))
    os.environ[RUN_VARIABLE] = str(own)
    for run in end_dead_runs(tell):
        other = presence.describe(run)
        written, read = set(other.get("writes", ())), set(other.get("reads", ()))
        if shared := written.intersection([*reads, *writes]) or read.intersection(writes):
            raise UserError(
                f"Another run is at work on {min(shared)} ({_whereabouts(run)}). Wait for it to end, or stop it."
            )


def join_run() -> None:
    """Make this process a job of the run that started it, if one did."""
    if not os.environ.get(RUN_VARIABLE):
        return
    run = Path(os.environ[RUN_VARIABLE])
    presence.announce(run.with_suffix(f".{uuid.uuid4().hex[:12]}.job"), run)
    if not run.exists():  # it waited in a queue, and its outputs may be another run's by now
        raise UserError("The run that submitted this job has ended, so the job does nothing.")


def use_own_scratch() -> None:
    """Keep this process's temporary files, which may hold cookies, in a private folder that no kill leaves for good."""
    scratch = Path(tempfile.gettempdir(), f"{presence.PARTIAL}{uuid.uuid4().hex[:12]}")
    presence.note_temporary(scratch)
    scratch.mkdir(mode=0o700)
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    tempfile.tempdir = str(scratch)


def finished_copy(model: Path) -> Path:
    """Where a job keeps its trained model until the run has recorded it: a job that is repeated loses its outputs."""
    return model.with_name(".finished")


def _whereabouts(path: Path) -> str:
    details = presence.describe(path)
    return f"process {details.get('process')} on {details.get('host')}"

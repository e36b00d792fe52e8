"""Which runs are at work in this folder, and on which files. Unlike Snakemake's lock, a claim ends with its run.

A run has the file <run>.run, and each of its jobs <run>.<job>.job. A job whose run's file is gone stops itself.
"""

import atexit
import os
import shutil
import signal
import tempfile
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vidgloss.artifacts import presence
from vidgloss.errors import UserError
from vidgloss.settings.machine import RUN_VARIABLE

FOLDER = Path(".snakemake/runs")


class Order(NamedTuple):
    """What a run tells a job whose result is kept."""

    rule: str
    outputs: list[str]
    settings: str  # a hash of its params
    forced: bool  # the user asks for it to be made anew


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


def claim(
    reads: Collection[str], writes: Collection[str], tell: Callable[[str], object], orders: Sequence[Order] = ()
) -> None:
    """Begin a run, unless a live one writes what this one reads or writes, or reads what it writes."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    own = FOLDER.absolute() / f"{uuid.uuid4().hex[:12]}.run"
    # Before looking, so that two runs that start at once cannot both miss the other.
    presence.announce(own, own, reads=sorted(reads), writes=sorted(writes), orders=orders)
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


@cache
def order_for(output: Path) -> Order | None:
    """The order of the job that has this first output, from the run that started this process. It outlasts the run."""
    orders = presence.describe(Path(run)).get("orders", ()) if (run := os.environ.get(RUN_VARIABLE)) else ()
    return next((order for order in map(Order._make, orders) if order.outputs[0] == str(output)), None)


def stop_own_jobs() -> None:
    """End this run's claim, which stops its jobs everywhere within seconds. Those on this host are told at once."""
    Path(os.environ[RUN_VARIABLE]).unlink(missing_ok=True)
    for job in filter(presence.is_alive, _own_jobs_here()):
        with suppress(ProcessLookupError, KeyError):  # it has just ended
            os.kill(presence.describe(job)["process"], signal.SIGTERM)


def clear_own_jobs() -> None:
    """Remove the temporary files, which may hold cookies, of this run's jobs that a signal has ended on this host."""
    for job in _own_jobs_here():
        if not presence.is_alive(job):
            presence.clear_away(job)


def _own_jobs_here() -> list[Path]:
    jobs = FOLDER.glob(f"{Path(os.environ[RUN_VARIABLE]).stem}.*.job")
    return [job for job in jobs if presence.describe(job).get("host") == os.uname().nodename]


def _whereabouts(path: Path) -> str:
    details = presence.describe(path)
    return f"process {details.get('process')} on {details.get('host')}"

"""What `vidgloss run` shows while its jobs run, in place of Snakemake's output."""

import json
import logging
import os
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from vidgloss.engine import kept
from vidgloss.errors import UserError
from vidgloss.inspection.history import read_history

QUIET_SECONDS = 60  # off a terminal, a step of many jobs reports this often
SCORES = {"chrf": "chrF", "validation_meteor": "METEOR"}  # that select an epoch, as the history names them
MAX_JOBS_SHOWN = 12


def divert_output(log: Path) -> TextIO:
    """Send all that this process and its jobs print to `log`. Returns what was standard error."""
    log.parent.mkdir(parents=True, exist_ok=True)
    terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    with log.open("wb") as file:
        sys.stdout.flush()
        sys.stdout = os.fdopen(os.dup(1), "w", errors="replace")  # for the run's results
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    return terminal


class Progress(logging.Handler):
    """Follows Snakemake's events. A step is a training, or all the jobs of another rule."""

    def __init__(self, rules: Counter[str], terminal: TextIO | None) -> None:
        """`rules` counts the jobs to come. Without a `terminal`, it only notes what fails."""
        super().__init__()
        self.rules, self.done = rules, Counter[str]()
        self.running: dict[int, Any] = {}  # by Snakemake's number, its event
        self.failed: dict[int, Any] = {}
        self.errors: list[str] = []  # of Snakemake's own
        self._console = Console(file=terminal, quiet=not terminal, markup=False, highlight=False, soft_wrap=True)
        self._started = self._last_line = time.monotonic()
        self._live = Live(
            console=self._console,
            get_renderable=self._screen,
            refresh_per_second=1,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        if self._console.is_interactive:
            self._live.start()

    def emit(self, record: Any) -> None:
        match getattr(record, "event", None):
            case "job_info":
                self.running[record.jobid] = record
                self.failed.pop(record.jobid, None)  # it is tried again
            case "job_error":
                self.failed[record.jobid] = record
                self.running.pop(record.jobid, None)
                self.say(f"{self._count()} {_title(record)} failed")
            case "job_finished" if (job := self.running.pop(record.job_id, None)) and job.rule_name in self.rules:
                self.done[job.rule_name] += 1
                self._report(job)
            case _ if record.levelno >= logging.ERROR:
                self.errors.append(record.getMessage())

    def say(self, line: str) -> None:
        self._console.print(line)
        self._last_line = time.monotonic()

    def stop(self) -> None:
        self._live.stop()

    def _report(self, job: Any) -> None:
        done, total = self.done[job.rule_name], self.rules[job.rule_name]
        if model := _model_of(job):
            reused = kept.REUSED in Path(job.log[0]).read_text(errors="replace")
            outcome = "not trained again: an equal model was kept" if reused else _score(model, best=True)
            self.say(f"{self._count()} {_title(job)}: {outcome}")
        elif not self._live.is_started and (done == total or time.monotonic() - self._last_line > QUIET_SECONDS):
            self.say(f"{self._count()} {job.rule_name}{f': {done} of {total} jobs' * (total > 1)}")

    def _count(self) -> str:
        return f"[{self.done.total():>{len(str(self.rules.total()))}}/{self.rules.total()}]"

    def _screen(self) -> Group:
        jobs = sorted(self.running.copy().values(), key=lambda job: not _model_of(job))
        lines = [f"{self.done.total()} of {self.rules.total()} jobs done in {_clock(time.monotonic() - self._started)}"]
        lines += [f"  {_title(job)}{_training_state(job)}" for job in jobs[:MAX_JOBS_SHOWN]]
        lines += [f"  and {len(jobs) - MAX_JOBS_SHOWN} more"] * (len(jobs) > MAX_JOBS_SHOWN)
        return Group(*(Text(line, overflow="fold", no_wrap=False) for line in lines))


def _title(job: Any) -> str:
    if model := _model_of(job):
        return f"train {Path(*model.parts[3:-1])}"
    return " ".join([job.rule_name, *getattr(job, "wildcards", {}).values()])


def _model_of(job: Any) -> Path | None:
    return output if job.output and (output := Path(job.output[0])).name == "model" else None


def _training_state(job: Any) -> str:
    with suppress(OSError, ValueError):  # it has not begun, or is just writing
        if model := _model_of(job):
            state = json.loads(model.with_name("resume").joinpath("progress.json").read_text())
            left = state["seconds_left"] and f"up to {_clock(state['seconds_left'])} left"
            parts = f"epoch {state['epoch']} of {state['epochs']}", _score(model.with_name("resume")), left
            return ": " + ", ".join(filter(None, parts))
    return ""


def _score(folder: Path, best: bool = False) -> str:
    with suppress(OSError, UserError):  # no epoch has ended
        history = read_history(folder)
        for key, name in SCORES.items():
            if scores := [row[key] for row in history if key in row]:
                return f"validation {name} {max(scores) if best else scores[-1]:.1f}"
    return ""


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))

"""Starts a program of `pipeline/` in a Slurm job, and carries it over pre-emption and, if it trains, time limits.

usage: python -m vidgloss.cli.slurm_job PROGRAM [ARGUMENT ...]

The job puts itself back in the queue. Snakemake sees one job that waits again, so this uses up none of the retries,
which are for failures.
"""

import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from vidgloss.cli.failures import reporting_failures
from vidgloss.engine.needs import NEEDS, stage_of

logger = logging.getLogger("vidgloss")

MAX_SECONDS_TO_STOP = 300
MIN_SECONDS_TO_SAVE = 30


def main(program: str, *arguments: str) -> int:
    if not {"CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS"} & os.environ.keys():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # not every site hides the GPUs that a job was not given
    resumes, ended_by_slurm = NEEDS[stage_of(program, *arguments)].resumes, threading.Event()
    resume = Path(arguments[arguments.index("--model") + 1]).with_name("resume") if resumes else None
    saved_before = last_save(resume)

    def on_termination(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        ended_by_slurm.set()
        stage.terminate()
        # Some sites cancel a pre-empted job, and the plugin would wait for ever for it to come back.
        if about_job("PreemptTime").isdecimal():
            requeue("pre-empted")

    with subprocess.Popen([sys.executable, program, *arguments]) as stage:
        signal.signal(signal.SIGTERM, on_termination)
        out_of_time = resumes and stop_before_the_limit(stage)
    # Only a training that has got further, so that none can go round for ever.
    if out_of_time and stage.returncode and last_save(resume) > saved_before and not ended_by_slurm.is_set():
        requeue("near its time limit")
    return stage.returncode if stage.returncode >= 0 else 128 - stage.returncode


def stop_before_the_limit(training: subprocess.Popen[bytes]) -> bool:
    """Wait for the training to end. Returns whether it had to be told to."""
    end = about_job("EndTime")
    left = int(end) - time.time() if end.isdecimal() else math.inf
    margin = min(MAX_SECONDS_TO_STOP, left / 3)
    with suppress(subprocess.TimeoutExpired):
        training.wait(left - margin)
        return False
    training.terminate()
    with suppress(subprocess.TimeoutExpired):
        training.wait(max(margin * 2 / 3, MIN_SECONDS_TO_SAVE))
    training.kill()  # if it is in a long validation, its last periodic save must do
    return True


def last_save(resume: Path | None) -> int:
    return max((state.stat().st_mtime_ns for state in resume.glob("[!.]*.pt")), default=0) if resume else 0


def requeue(reason: str) -> None:
    """Where a site refuses this, the job fails, and Snakemake retries it."""
    logger.info("This job is %s, and goes back into the queue.", reason)
    subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]])


def about_job(field: str) -> str:
    command = ["squeue", "--noheader", "--states=all", "--jobs", os.environ["SLURM_JOB_ID"], "--Format", field]
    environment = {**os.environ, "SLURM_TIME_FORMAT": "%s"}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout.strip()


if __name__ == "__main__":
    with reporting_failures():
        status = main(*sys.argv[1:])
    sys.exit(status)

"""Starts a program of `pipeline/` on a GPU of its own, or on none if it needs none.

usage: python -m vidgloss.cli.gpu_job LOCKS GPUS PROGRAM [ARGUMENT ...]

GPUS lists the devices, with commas, or is "none". One that is listed twice takes two jobs.
"""

import fcntl
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vidgloss.cli.shared_job import run_shared
from vidgloss.engine.needs import NEEDS, stage_of


def claim(locks: Path, gpus: Sequence[str]) -> str:
    """Wait for a free device. Its lock outlives `exec`, and the kernel lifts it however the process ends."""
    locks.mkdir(parents=True, exist_ok=True)
    files = [os.open(locks / str(place), os.O_WRONLY | os.O_CREAT) for place in range(len(gpus))]
    while True:
        for file, gpu in zip(files, gpus, strict=True):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.set_inheritable(file, True)
                return gpu
        time.sleep(0.2)


def main(locks: str, gpus: str, program: str, *arguments: str) -> None:
    wants_one = gpus != "none" and NEEDS[stage_of(program, *arguments)].gpu
    os.environ["CUDA_VISIBLE_DEVICES"] = claim(Path(locks), gpus.split(",")) if wants_one else ""
    if not wants_one:
        run_shared(program, *arguments)
    os.execv(sys.executable, [sys.executable, program, *arguments])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
    sys.exit(130)

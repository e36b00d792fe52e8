"""What this machine, or this job's part of it, has. Nothing here loads torch."""

import os
import re
import subprocess
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

RUN_VARIABLE = "VIDGLOSS_RUN"  # gives a run's file to its jobs


def allowed_threads() -> int:
    """How many threads this process may keep busy: a job's `threads`, which Snakemake exports, or else its cores."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(given)) if given.isdecimal() else len(os.sched_getaffinity(0))


def memory_mb() -> int:
    """The machine's memory, or the limit of the container or batch job that this process is in."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    group = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
    for folder in (group, *group.parents):
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(Path("/sys/fs/cgroup", folder, "memory.max").read_text()))
    return min(limits) // 10**6


def visible_gpus() -> list[str]:
    """Each GPU that this process may use, as CUDA_VISIBLE_DEVICES would name it."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = (name.strip() for name in chosen.split(","))
        return list(takewhile(re.compile(r"\d+|(GPU|MIG)-.+").fullmatch, names))  # CUDA too stops at an invalid one
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=60).stdout
    except OSError, subprocess.TimeoutExpired:
        return []
    # By UUID, since nvidia-smi and CUDA may number them differently. A divided GPU is followed by its parts.
    return re.findall(r"\(UUID: (MIG-[^)]+|GPU-[^)]+(?!\)\s+MIG))\)", listing)


def job_was_given_a_gpu() -> bool:
    """Whether this process is a workflow's job for which a launcher or a cluster has set a GPU aside."""
    given = visible_gpus() if "CUDA_VISIBLE_DEVICES" in os.environ else "SLURM_STEP_GPUS" in os.environ
    return RUN_VARIABLE in os.environ and bool(given)

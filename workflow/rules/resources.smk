"""What each job asks for, and how it is started, on one machine or on a cluster. None of this reruns a job."""

import os
from itertools import cycle, islice

from vidgloss.engine.needs import NEEDS
from vidgloss.engine.sharing import share_one_process
from vidgloss.settings.machine import memory_mb, visible_gpus

SLOWER_WITHOUT_GPU = 6
GPUS = visible_gpus() if workflow.is_main_process else []
GPU_JOBS = workflow.global_resources.get("gpu").value  # how many at once, from --resources
ON_ONE_MACHINE = workflow.is_main_process and workflow.nodes is None  # a cluster needs --jobs
GPU_SLOTS = list(islice(cycle(GPUS), len(GPUS) if GPU_JOBS is None else GPU_JOBS))


def gpu_threads(wanted, spare_shares=1):
    """At most an equal share of the cores for each GPU, with one share to spare for the jobs that need none."""
    if not (ON_ONE_MACHINE and GPU_SLOTS):
        return wanted
    return max(1, min(wanted, (workflow.resource_settings.cores or 1) // (len(GPU_SLOTS) + spare_shares)))


def let_jobs_share_a_process():
    if ON_ONE_MACHINE:
        share_one_process()


def needs(stage):
    """The resources of a rule that runs this stage. Each retry asks for more."""
    need = NEEDS[stage].in_miniature() if study.generated else NEEDS[stage]
    resources = {"mem_mb": lambda wildcards, attempt: round(1000 * need.gigabytes * attempt)}
    if need.resumes:
        resources["runtime"] = need.minutes
    elif need.minutes:
        minutes = need.minutes * (SLOWER_WITHOUT_GPU if need.gpu and GPU_JOBS == 0 else 1)
        resources["runtime"] = lambda wildcards, attempt: minutes * attempt
    # A node does not learn of --resources, so there a job takes whatever it was given.
    if need.gpu and not workflow.remote_exec:
        resources["gpu"] = 1
    return resources


if ON_ONE_MACHINE:
    limits = {"mem_mb": memory_mb()}  # Snakemake lowers a larger request to this
    if GPU_SLOTS:
        # Downloads last for days, and must not hold the cores that the GPUs' jobs need.
        limits |= {"gpu": len(GPU_SLOTS), "downloads": gpu_threads(sys.maxsize)}
    for name, limit in limits.items():
        if name not in workflow.global_resources:
            workflow.register_resource(name, limit)

if workflow.remote_exec and "SLURM_CONF" in os.environ:
    os.environ["VIDGLOSS_SLURM_CONF"] = os.environ["SLURM_CONF"]
    os.environ["PATH"] = f"{Path(workflow.basedir, 'workflow/bin')}:{os.environ['PATH']}"

if GPUS:
    launcher = ["-m", "vidgloss.cli.gpu_job", workflow.snakemake_tmp_dir / "gpus", ",".join(GPU_SLOTS) or "none"]
elif workflow.remote_exec and "SLURM_JOB_ID" in os.environ:
    launcher = ["-m", "vidgloss.cli.slurm_job"]
elif ON_ONE_MACHINE:
    launcher = ["-Pm", "vidgloss.cli.shared_job"]
else:
    launcher = []

# Named in commands rather than written into them, so that moving the installation or changing the machine reruns
# nothing. Without `exec`, a shell would die of a signal that its stage means to survive.
python = ["exec", sys.executable, *map(str, launcher)]

"""The programs, cores, memory and GPUs that a study's jobs will find on this machine."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from importlib.metadata import version

from vidgloss.errors import UserError
from vidgloss.evaluation.coco import java
from vidgloss.inspection.doctor.findings import Finding, Outlook
from vidgloss.media.ffmpeg import find_ffmpeg
from vidgloss.settings.machine import memory_mb, visible_gpus

FFMPEG_RULES = ("generate_vatex", "generate_events", "download_clips", "extract_features")


def check_programs(outlook: Outlook) -> Iterator[Finding]:
    def check(name: str, command: Callable[[], list[str]], rules: tuple[str, ...], remedy: str) -> Finding:
        try:
            done = subprocess.run(command(), capture_output=True, text=True, errors="replace", timeout=60, check=True)
            return Finding("ok", name, (done.stdout + done.stderr).partition("\n")[0].partition(" Copyright")[0])
        except UserError as error:
            detail = str(error)
        except OSError, subprocess.SubprocessError:
            detail = f"{command()[0]} does not run. {remedy}"
        return Finding("PROBLEM" if outlook.pending(*rules) else "note", name, detail)

    yield Finding("ok", "packages", ", ".join(f"{name} {version(name)}" for name in ("vidgloss", "snakemake", "torch")))
    repair = "Repair it, or take it off PATH to use the one that came with vidgloss."
    yield check("ffmpeg", lambda: [find_ffmpeg(), "-version"], FFMPEG_RULES, repair)
    yield check("java", lambda: java("-version"), ("train_captioner", "score_captions"), repair)
    if outlook.pending("download_clips"):
        yield Finding("ok", "yt-dlp", f"{version('yt-dlp')}. If downloads fail: pip install --upgrade yt-dlp")
    if python := outlook.study.comet.python:
        comet_rules = "set_up_comet", "estimate_mad_quality", "score_comet"
        yield check("COMET's Python", lambda: [str(python), "-V"], comet_rules, "Check comet.python.")
    if sbatch := shutil.which("sbatch"):
        yield Finding("note", "Slurm", f"{sbatch} is here. To use the cluster: vidgloss run --workflow-profile slurm")


def check_hardware(outlook: Outlook) -> Iterator[Finding]:
    yield Finding("ok", "CPU", f"{len(os.sched_getaffinity(0))} cores, {memory_mb() / 1000:.0f} GB of memory")
    if not (gpus := visible_gpus()):
        yield Finding("note", "GPU", "None is visible here. Small studies need none, and the papers' models do.")
        return
    import torch

    from vidgloss.nn.devices import check_gpu

    for number in range(torch.cuda.device_count() or len(gpus)):
        try:
            check_gpu(torch.device("cuda", number))
        except UserError as error:
            yield Finding("PROBLEM", f"GPU {number}", str(error).replace("\n", " "))
        else:
            gpu = torch.cuda.get_device_properties(number)
            yield Finding("ok", f"GPU {number}", f"{gpu.name}, {gpu.total_memory / 1e9:.0f} GB")

"""Runs targets through the workflow, and tells what each job took."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scale import shell
from vidgloss.engine.sharing_protocol import ADDRESS_VARIABLE
from vidgloss.errors import UserError

ANNOUNCEMENT = re.compile(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", re.MULTILINE)  # of a job, in Snakemake's log


@dataclass(frozen=True)
class Usage:
    rule: str
    output: str
    cpu_seconds: float
    peak_mb: float
    asked_mb: int
    disk_mb: float


def run_measured(folder: Path, arguments: Sequence[str]) -> list[Usage]:
    """`vidgloss run` with these arguments, in `folder`."""
    bash, usage, log = folder.absolute() / "bash", folder / shell.USAGE_FILE, folder / "workflow.log"
    measured = shlex.join([sys.executable, "-IS", shell.__file__])
    bash.write_text(f'#!/bin/sh\nunset {ADDRESS_VARIABLE}\nexec {measured} "$@"\n')  # each job in a process of its own
    bash.chmod(0o755)
    usage.write_text("")
    command = [sys.executable, "-m", "vidgloss", "run", *arguments, "--default-resources", f"shell_exec={str(bash)!r}"]
    command.append("--verbose")
    with log.open("w") as file:
        if subprocess.run(command, cwd=folder, stdout=file, stderr=file).returncode:
            raise UserError(f"The workflow failed. See {log}.")
    records = [json.loads(line) for line in usage.read_text().splitlines()]
    jobs = []
    for rule, lines in ANNOUNCEMENT.findall(log.read_text()):
        fields = dict(re.findall(r"^    (\w+): (.*)", lines, re.MULTILINE))
        record = next(record for record in reversed(records) if fields["log"] in shlex.split(record["command"]))
        asked = int(re.findall(r"\bmem_mb=(\d+)", fields["resources"])[0])
        outputs = fields["output"].split(", ")
        size = sum(_megabytes(folder / output) for output in outputs)
        jobs.append(Usage(rule, outputs[0], record["cpu_seconds"], record["peak_mb"], asked, size))
    return jobs


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file()) / 1e6

"""`vidgloss doctor`: whether a study can run here, and what it lacks."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from vidgloss.cli.run import add_study_options
from vidgloss.errors import UserError

BOOKKEEPING = Path(".snakemake")


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "doctor",
        help="check what a study needs, before running it",
        description="Check programs, GPUs, disk space and inputs for a study in this folder, and count its jobs. "
        "The exit status is 1 if something would stop the run.",
        allow_abbrev=False,
    )
    add_study_options(parser)
    parser.add_argument("--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="single settings")
    parser.set_defaults(action=print_findings)


def print_findings(arguments: argparse.Namespace) -> None:
    from vidgloss.engine.jobs import Job
    from vidgloss.inspection.doctor.disk import check_disk
    from vidgloss.inspection.doctor.findings import Outlook
    from vidgloss.inspection.doctor.inputs import check_inputs
    from vidgloss.inspection.doctor.machine import check_hardware, check_programs
    from vidgloss.inspection.layout import grid
    from vidgloss.settings.study import Study

    plan = dry_run(arguments)
    outlook = Outlook(Study.parse(plan["config"], "the study's settings"), [Job(**job) for job in plan["jobs"]])
    checks = {"Programs": check_programs, "Hardware": check_hardware, "Disk": check_disk, "Inputs": check_inputs}
    states: Counter[str] = Counter()
    for title, check in checks.items():
        findings = list(check(outlook))
        states.update(finding.state for finding in findings)
        print(grid(title, [], [(each.state, each.subject, each.detail) for each in findings]), end="\n\n", flush=True)

    rules = Counter(job.rule for job in outlook.pending())
    print(f"Jobs to come: {rules.total():,} of {len(outlook.jobs):,}")
    for line in textwrap.wrap(", ".join(f"{rule}:{count}" for rule, count in rules.most_common()), 110):
        print(" ", line.replace(":", " "))
    if states["to fetch"]:
        print("\nA run fetches what it needs. The target `downloads` does that in advance.")
    if problems := states["PROBLEM"]:
        print(f"\n{problems} problem{'s' * (problems > 1)} would stop the study {outlook.study.study}.", flush=True)
        sys.exit(1)
    print(f"\nNothing stands in the way of the study {outlook.study.study}.", flush=True)


def dry_run(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings and the jobs, as `workflow/rules/doctor.smk` writes them."""
    command = [sys.executable, "-m", "vidgloss", "run", "--preset", arguments.preset, "--dry-run", "--quiet", "rules"]
    for option, values in (("--configfile", arguments.configfile), ("--config", arguments.config)):
        command += [option, *values] if values else []
    first_here = not BOOKKEEPING.exists()
    with tempfile.TemporaryDirectory() as scratch:
        plan = Path(scratch, "plan.json")
        environment = {**os.environ, "VIDGLOSS_PLAN": str(plan)}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if first_here:
            _remove_traces()
        if done.returncode:
            said = done.stdout.rpartition("Building DAG of jobs...\n")[2]
            raise UserError(said.partition("Error: ")[2].strip() if "\nError: " in f"\n{said}" else said.strip())
        return json.loads(plan.read_text())


def _remove_traces() -> None:
    """Only what a dry run leaves, since a real one may have begun meanwhile."""
    (BOOKKEEPING / "iocache/latest.pkl").unlink(missing_ok=True)
    for folder in [*BOOKKEEPING.glob("*"), BOOKKEEPING]:
        with suppress(OSError):
            folder.rmdir()

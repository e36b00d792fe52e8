"""Runs `vidgloss run` in a copy of a process that has imported Snakemake, which takes longer than most tests' jobs."""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

PRELOADED = ["snakemake.cli", "snakemake.report.html_reporter", "smart_open"]
PRELOADED += [f"vidgloss.{name}" for name in ("cli.main", "cli.ending", "cli.progress", "experiments.tables")]


def run_warm(arguments, cwd, environment):
    """Returns what `subprocess.run` would. Variables that Python reads as it starts have no effect."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_command, args=(arguments, cwd, environment, outputs))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text("utf-8") for path in outputs))


def _command(arguments, cwd, environment, outputs):
    from vidgloss.cli.main import main

    gc.freeze()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    started = []
    os.execv = lambda _, command: started.extend(map(str, command[1:]))  # which would unload everything
    main(arguments)
    sys.argv = started
    runpy.run_path(started[0], run_name="__main__")

"""Runs and jobs are real processes here, so that they can be killed."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from vidgloss.artifacts import presence
from vidgloss.engine import claims

PRELUDE = """
import os, signal, sys, tempfile
from pathlib import Path
from vidgloss.artifacts import presence
from vidgloss.artifacts.files import atomic_file
from vidgloss.engine import claims
presence.BEAT_SECONDS = 0.02
"""
RUN = "claims.claim({reads}, {writes}, str); print(os.environ[claims.RUN_VARIABLE], flush=True); input()"
JOB = """
claims.join_run()
claims.use_own_scratch()
signal.signal(signal.SIGTERM, lambda *_: (Path("saved").touch(), os._exit(143)))
with atomic_file(Path("out/file")) as partial, tempfile.NamedTemporaryFile() as cookies:
    partial.touch()
    print(cookies.name, flush=True)
    input()
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a process, and returns it with the first line that it prints. Its errors count as lines."""
    monkeypatch.chdir(tmp_path)
    started = []

    def start(code, run=""):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        hook = "sys.excepthook = lambda kind, error, _: print(error)\n"
        environment = {**os.environ, claims.RUN_VARIABLE: run}
        started.append(subprocess.Popen([sys.executable, "-c", PRELUDE + hook + code], env=environment, **pipes))
        return started[-1], started[-1].stdout.readline().strip()

    yield start
    for process in started:
        kill(process)


def kill(process):
    process.kill()
    process.communicate()


@pytest.mark.parametrize(
    ("reads", "writes", "clash"),
    [(["made"], [], "made"), ([], ["made"], "made"), ([], ["read"], "read"), (["read"], ["other"], None)],
)
def test_a_live_runs_files_are_respected_and_a_dead_ones_are_free(start, reads, writes, clash):
    first, _ = start(RUN.format(reads=["read"], writes=["made"]))
    second, said = start(RUN.format(reads=reads, writes=writes))
    assert f"at work on {clash} (process {first.pid} " in said if clash else said.endswith(".run")
    kill(first)
    kill(second)
    assert start(RUN.format(reads=reads, writes=writes))[1].endswith(".run")
    assert len(list(claims.FOLDER.iterdir())) == 1


def test_a_dead_runs_jobs_are_stopped_and_leave_nothing(start):
    owner, run = start(RUN.format(reads=[], writes=["out/file"]))
    (orphan, cookies), (killed, more_cookies) = start(JOB, run), start(JOB, run)
    kill(killed)
    assert claims.end_dead_runs(print) == [Path(run)] and len(list(Path("out").iterdir())) == 2
    kill(owner)
    assert claims.end_dead_runs(print) == []
    assert Path("saved").exists() and orphan.wait() == 128 + signal.SIGTERM
    assert not [*Path("out").iterdir(), *claims.FOLDER.iterdir()]
    assert not Path(cookies).parent.exists() and not Path(more_cookies).parent.exists()
    assert (
        "has ended, so the job does nothing" in start("presence.BEAT_SECONDS = 60" + JOB, run)[1]
    )  # as if from a queue


def test_a_copy_of_the_folder_leaves_the_originals_jobs_alone(start, tmp_path, monkeypatch):
    _, cookies = start(JOB, start(RUN.format(reads=[], writes=[]))[1])
    (tmp_path / "copy").mkdir()
    subprocess.run(["cp", "-a", ".snakemake", "copy"], check=True)
    monkeypatch.chdir("copy")
    assert claims.end_dead_runs(print) == []
    assert Path(cookies).exists() and any((tmp_path / "out").iterdir())


def test_a_run_on_another_host_lives_while_its_file_is_touched(tmp_path):
    path, done = tmp_path / "a.run", threading.Event()
    path.write_text(json.dumps({"host": "elsewhere"}))

    def beat():
        while not done.wait(0.02):
            path.touch()

    (thread := threading.Thread(target=beat)).start()
    alive = presence.is_alive(path)
    done.set()
    thread.join()
    os.utime(path, (time.time() - presence.SILENCE_SECONDS + 0.3,) * 2)
    assert alive and not presence.is_alive(path)

"""A stand-in for Snakemake starts the shared process, and small programs report how they were run."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from vidgloss.engine.sharing_protocol import ADDRESS_VARIABLE

RUN = f"""
import os, sys
from vidgloss.engine.sharing import share_one_process
share_one_process()
print(os.environ["{ADDRESS_VARIABLE}"], flush=True)
sys.stdin.read()
"""
LIBRARY = "import os; loaded_by = os.getpid()"
PROGRAM = """
import atexit, json, os, signal, sys
import early
if __name__ == "__main__":
    import late
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    atexit.register(print, "cleared up")
    seen = {"process": os.getpid(), "early": early.loaded_by, "late": late.loaded_by, "arguments": sys.argv[1:]}
    print(json.dumps(seen), flush=True)
    exec(sys.stdin.read())
"""


class Run:
    def __init__(self, folder):
        for name, text in {"early": LIBRARY, "late": LIBRARY, "program": PROGRAM}.items():
            (folder / f"{name}.py").write_text(text)
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        self.folder, self.environment = folder, os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
        self.process = self.python("-c", RUN)
        self.environment[ADDRESS_VARIABLE] = self.process.stdout.readline().strip()
        (self.server,) = psutil.Process(self.process.pid).children()

    def python(self, *arguments, **variables):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = self.environment | variables
        return subprocess.Popen([sys.executable, *arguments], cwd=self.folder, env=environment, text=True, **pipes)

    def job(self, *arguments, **variables):
        """Its stand-in, once it is at work, and what it saw. It then runs the code that it is sent."""
        stand_in = self.python("-Pm", "vidgloss.cli.shared_job", "program.py", *arguments, **variables)
        return stand_in, json.loads(stand_in.stdout.readline())

    def is_shared(self, **variables):
        stand_in, seen = self.job(**variables)
        assert stand_in.communicate() == ("cleared up\n", "") and stand_in.returncode == 0
        return seen["process"] != stand_in.pid


@pytest.fixture
def run(tmp_path):
    yield (run := Run(tmp_path))
    assert run.process.communicate() == ("", "")  # these pipes close only once the server has ended too


def test_libraries_load_once_and_jobs_leave_each_other_nothing(run):
    first, seen = run.job("a b", "", "ü\n")
    assert seen["early"] == run.server.pid and seen["late"] == seen["process"]
    assert seen["arguments"] == ["a b", "", "ü\n"]
    assert first.communicate("early.loaded_by = 0") == ("cleared up\n", "")
    second, seen = run.job()
    assert seen["early"] == seen["late"] == run.server.pid
    second.communicate()


def test_a_stand_in_ends_as_its_job_does(run):
    endings = {"sys.exit(3)": 3, "1 / 0": 1, "os.kill(os.getpid(), 9)": -9, "os.kill(os.getpid(), 1)": -1}
    for (code, status), (stand_in, _) in zip(endings.items(), [run.job() for _ in endings], strict=True):
        complaint = stand_in.communicate(code)[1]
        assert stand_in.returncode == status and ("ZeroDivisionError" in complaint) == (status == 1)


def test_signals_to_a_stand_in_reach_its_job_alone(run):
    (stopped, _), (killed, _), (spared, _) = (run.job() for _ in range(3))
    stopped.terminate()
    killed.kill()
    assert stopped.wait() == 7 and stopped.communicate()[0] == "cleared up\n"
    assert killed.stdout.read() == ""  # which returns once the job has gone
    killed.communicate()
    for number in (signal.SIGINT, signal.SIGTERM):  # as sent to the whole group
        run.server.send_signal(number)
    assert spared.communicate()[0] == "cleared up\n" and spared.returncode == 0


def test_a_job_outlasts_a_killed_run_and_later_ones_run_alone(run):
    stand_in, _ = run.job()
    run.process.kill()
    run.process.wait()
    assert not run.is_shared()
    assert stand_in.communicate()[0] == "cleared up\n" and stand_in.returncode == 0


def test_a_job_that_has_lost_the_shared_process_ends_and_counts_as_failed(run):
    stand_in, _ = run.job()
    run.server.kill()
    printed, complaint = stand_in.communicate()
    assert printed == "cleared up\n" and stand_in.returncode == 1 and "counts as failed" in complaint
    assert not run.is_shared()


def test_a_job_with_more_threads_or_another_environment_runs_alone(run):
    assert [run.is_shared(**given) for given in ({"OMP_NUM_THREADS": "2"}, {}, {"LANGUAGE": "xx"}, {})] == [0, 1, 0, 1]


def test_nothing_is_forked_once_a_library_has_started_a_thread(run):
    thread = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
    (run.folder / "early.py").write_text(f"{LIBRARY}\n{thread}")
    assert not run.is_shared()

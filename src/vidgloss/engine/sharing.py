"""The process that a local run's jobs share. It imports their libraries once, and forks a copy of itself for each job.

Snakemake still starts a process for each job, `vidgloss.cli.shared_job`, which stands in for the copy. Over a socket:

    stand-in: its standard streams, and one line of JSON with its command line, folder and environment
    here:     one byte, if the job has started. Otherwise the stand-in runs the program itself
    stand-in: a byte for each signal that it gets. If it dies, the job is killed
    here:     the job's exit status
"""

import ast
import atexit
import gc
import json
import multiprocessing
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, Any

from vidgloss.engine.needs import stage_of
from vidgloss.engine.sharing_protocol import ADDRESS_VARIABLE, SIGNALS, STREAMS, is_own_user


def share_one_process() -> None:
    """Start it for the jobs that this process starts. It ends once this process and they have ended."""
    os.environ[ADDRESS_VARIABLE] = name = f"vidgloss-{uuid.uuid4().hex}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")  # in no folder, so no kill leaves it behind
        listener.listen()
        command = [sys.executable, "-Pm", __name__, str(listener.fileno())]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(server.communicate)


@dataclass
class Job:
    stage: str
    process: BaseProcess
    stand_in: socket.socket
    imports: IO[str]  # where the job lists the modules that it had to load for itself
    killed: bool = False


class Server:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._jobs: list[Job] = []
        self._environment: dict[str, str] | None = None
        self._to_import: dict[str, list[str]] = {}  # before a stage's next job

    def serve(self) -> None:
        """Standard input closes when the run ends, however it ends. Its jobs may outlast it."""
        calls: list[Any] = [self._listener, sys.stdin]
        while calls or self._jobs:
            stand_ins = [job.stand_in for job in self._jobs if not job.killed]
            ready = wait([*calls, *stand_ins, *(job.process.sentinel for job in self._jobs)])
            for job in list(self._jobs):
                if job.process.sentinel in ready:
                    self._finish(job)
                elif job.stand_in in ready:
                    _relay_signal(job)
            if sys.stdin in ready:
                calls.clear()
                self._listener.close()
            elif self._listener in ready:
                self._answer()

    def _answer(self) -> None:
        stand_in, streams = self._listener.accept()[0], list[int]()
        with stand_in, suppress(OSError, ValueError):  # it has died meanwhile
            if is_own_user(stand_in):
                streams = socket.recv_fds(stand_in, 1, len(STREAMS))[1]
                with stand_in.makefile("rb") as lines:
                    request = json.loads(lines.readline())
                if self._prepare(request["command"], request["folder"], request["environment"]):
                    self._start(request["command"], stand_in, streams)
        for stream in streams:
            os.close(stream)

    def _prepare(self, command: list[str], folder: str, environment: dict[str, str]) -> bool:
        """Load what a job needs. Returns whether a copy of this process would do just what a new one would."""
        if self._environment is None:  # libraries read it as they load, so the first job's holds for all
            self._environment = environment
            os.environ.clear()
            os.environ.update(environment, JE_ARROW_MALLOC_CONF="background_thread:false")
        if environment != self._environment or folder != str(Path.cwd()) or _has_threads():
            return False
        stage = stage_of(*command)
        for name in self._to_import.get(stage, _imported_at_the_top(Path(command[0]))):
            with suppress(Exception):  # the job meets the same fault, and reports it
                import_module(name)
        self._to_import[stage] = []
        gc.freeze()  # or each job's collector would visit, and so copy, all that is loaded
        return not _has_threads()

    def _start(self, command: list[str], stand_in: socket.socket, streams: list[int]) -> None:
        imports = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed when the job ends)
        process = multiprocessing.get_context("fork").Process(target=self._run, args=(command, streams, imports))
        process.start()
        self._jobs.append(Job(stage_of(*command), process, stand_in.dup(), imports))
        stand_in.send(b"\0")

    def _run(self, command: list[str], streams: list[int], imports: IO[str]) -> None:
        """In the copy. It keeps its own stand-in's socket, so that the stand-in outlasts it even if the server dies."""
        for other in (self._listener, *(job.stand_in for job in self._jobs)):
            other.close()
        for given, stream in zip(streams, STREAMS, strict=True):
            os.dup2(given, stream)
            os.close(given)
        sys.stdin = sys.__stdin__ = open(0, closefd=False)  # type: ignore[misc]  # noqa: SIM115
        sys.argv = command
        sys.path.insert(0, str(Path(command[0]).parent))
        Path("/proc/self/comm").write_text(stage_of(*command))  # its name in `top`
        loaded = set(sys.modules)
        gc.enable()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        runpy.run_path(command[0], run_name="__main__")
        with imports:
            print(*(name for name in list(sys.modules) if name not in loaded), file=imports)

    def _finish(self, job: Job) -> None:
        self._jobs.remove(job)
        job.process.join()
        with job.imports, job.stand_in, suppress(OSError):  # the stand-in has died
            job.imports.seek(0)
            self._to_import[job.stage] += job.imports.read().split()
            job.stand_in.send(str(job.process.exitcode).encode())
        job.process.close()


def _has_threads() -> bool:
    """A copy would lack them, and might wait for them for ever. CUDA too shows itself by its threads."""
    return len(list(Path("/proc/self/task").iterdir())) > 1


def _relay_signal(job: Job) -> None:
    number = signal.SIGKILL
    with suppress(OSError, IndexError):  # the stand-in has died
        number = signal.Signals(job.stand_in.recv(1)[0])
    job.killed = number == signal.SIGKILL
    if job.process.pid and job.process.is_alive():
        os.kill(job.process.pid, number)


def _imported_at_the_top(program: Path) -> list[str]:
    statements = ast.parse(program.read_bytes()).body
    plain = [alias.name for statement in statements if isinstance(statement, ast.Import) for alias in statement.names]
    return plain + [statement.module or "" for statement in statements if isinstance(statement, ast.ImportFrom)]


if __name__ == "__main__":
    # A signal to the whole process group is meant for the run and its jobs, and this process ends with them.
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    gc.disable()  # it only imports, and so makes no garbage
    Server(socket.socket(fileno=int(sys.argv[1]))).serve()
    atexit._run_exitfuncs()
    os._exit(0)  # as its copies do. Unloading is slow, and Triton would report its frozen objects as leaks

"""Has the run's shared process run a program of `pipeline/`, and stands in for it. See `vidgloss.engine.sharing`.

usage: python -m vidgloss.cli.shared_job PROGRAM [ARGUMENT ...]

A job of several threads is no small one, and libraries fix their threads as they load. So it runs on its own.
"""

import json
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from vidgloss.engine.sharing_protocol import ADDRESS_VARIABLE, SIGNALS, STREAMS, is_own_user


def run_shared(*command: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with socket.socket(socket.AF_UNIX) as server:
        if os.environ.get("OMP_NUM_THREADS") != "1" or not _has_started(server, command):
            os.execv(sys.executable, [sys.executable, *command])
        status = _exit_status(server)
    if status < 0:  # end as the job did
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def _has_started(server: socket.socket, command: tuple[str, ...]) -> bool:
    request = {"command": command, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    with suppress(KeyError, OSError):  # there is no such process, or no longer
        server.connect(f"\0{os.environ[ADDRESS_VARIABLE]}")
        if is_own_user(server):
            socket.send_fds(server, [b"\0"], STREAMS)
            server.sendall(f"{json.dumps(request)}\n".encode())
            return bool(server.recv(1))
    return False


def _exit_status(server: socket.socket) -> int:
    def relay(number: int, _: object) -> None:
        with suppress(OSError):  # the job has just ended
            server.send(bytes([number]))

    for number in SIGNALS:
        signal.signal(number, relay)
    with suppress(OSError, ValueError):
        return int(server.recv(16))
    sys.exit("Error: The process that this run's jobs share was killed, so this job counts as failed.")


if __name__ == "__main__":
    run_shared(*sys.argv[1:])

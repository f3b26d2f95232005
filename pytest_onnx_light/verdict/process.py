"""A worker's process. This module is light, so that one can start before onnx is imported."""

import contextlib
import math
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from .spinning import spin

KEPT_OUTPUT = 16 << 10

# A little work to do while the worker is busy, which says whether there was any. With one, the two
# processes are taken to have a core each.
Chore = Callable[[], bool]

_early: "list[Process]" = []


def worker_environment() -> dict[str, str]:
    variables = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    # The package may be importable only through this process's search path.
    home = str(Path(__file__).parents[2])
    if "site-packages" not in home:
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.getenv("PYTHONPATH")]))
    return variables


class Process:
    """In a session of its own: Ctrl-C reaches only us, and one signal ends all that it started."""

    def __init__(self) -> None:
        self.environment = worker_environment()
        self.connection, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        descriptors = theirs.fileno(), lifeline
        self.child = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-u",
                "-m",
                f"{__package__}.worker_main",
                *map(str, descriptors),
            ],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=descriptors,
            env=self.environment,
            start_new_session=True,
        )
        theirs.close()
        os.close(lifeline)
        self._poll = select.poll()
        self._poll.register(self.connection, select.POLLIN)

    def exchange(
        self, request: tuple[Any, ...], timeout: float | None, chore: Chore | None = None
    ) -> Any:
        """Raises EOFError if the process dies, and TimeoutError."""
        deadline = time.monotonic() + (timeout or math.inf)
        try:
            self.connection.send((chore is not None, *request))
            if chore:
                while not self._poll.poll(0) and chore():
                    pass
                spin(self._poll)
            # A child of the worker can hold the connection open after the worker has died.
            while not self._poll.poll(100):
                if self.child.poll() is not None:
                    raise EOFError
                if time.monotonic() > deadline:
                    self.child.send_signal(signal.SIGUSR1)  # which prints where it is
                    time.sleep(0.1)
                    raise TimeoutError
            return self.connection.recv()
        except TimeoutError:
            raise
        except OSError:
            raise EOFError from None

    def take_output(self) -> str:
        if not (size := self._log.seek(0, os.SEEK_END)):
            return ""
        self._log.seek(max(0, size - KEPT_OUTPUT))
        text = self._log.read().decode(errors="replace")
        self._log.truncate(0)
        return text

    def end(self, grace: float) -> int:
        self.connection.close()
        deadline = time.monotonic() + grace
        try:  # `wait` with a timeout would double its sleeps
            while self.child.poll() is None and time.monotonic() < deadline:
                time.sleep(0.001)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.child.pid, signal.SIGKILL)
            os.close(self._lifeline)
            self._log.close()
        return self.child.wait()


def start_early() -> None:
    """Start the next worker's process now, so that it imports onnx while this one does."""
    _early.append(Process())


def end_unused() -> None:
    while _early:
        _early.pop().end(0)


def new_process() -> Process:
    return _early.pop() if _early else Process()

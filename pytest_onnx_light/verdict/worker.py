"""A runtime in a process of its own, which is started anew whenever it dies or hangs."""

import contextlib
import math
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from ..core.contract import Answer
from ..core.errors import ConfigurationError, describe_exit
from ..core.model_files import portable
from ..core.outcome import Outcome, Verdict
from ..core.values import Value
from .attempt import timed_out
from .process import Chore, Process, new_process, worker_environment
from .shipping import Shipment

DEFAULT_TIMEOUT = 120.0
LEAST_LOAD_TIMEOUT = 60.0
SHOWN_LINES = 25


def checked_timeout(seconds: float | None) -> float | None:
    """From an option's value, in which None is the default and 0 is no limit."""
    if seconds is not None and not 0 <= seconds < math.inf:
        raise ConfigurationError(f"the timeout must be 0 or more seconds, not {seconds}")
    return DEFAULT_TIMEOUT if seconds is None else seconds or None


def surroundings() -> tuple[dict[str, str], str]:
    """What a worker takes over from this process: its environment and its folder."""
    return worker_environment(), str(Path.cwd())


def _last_lines(output: str) -> str:
    ours = ("pytest_onnx_light/", "<frozen ", "Extension modules:")
    lines = [
        line for line in output.splitlines() if line.strip() and not any(o in line for o in ours)
    ]
    shown = "".join(f"\n  {line[:500]}" for line in lines[-SHOWN_LINES:])
    return f"the runtime's last output:{shown}" if shown else ""


class Worker:
    def __init__(self, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        self.chore: Chore | None = None
        self._timeout = timeout
        self._process: Process | None = None
        self._shipment: Shipment | None = None
        self._loaded = False
        self._folder = ""
        self._facts: dict[str, Any] = {}

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Process:
        """Early, if wished, so that it imports while the caller does something else."""
        self._process = self._process or new_process()
        return self._process

    def close(self, grace: float = 2) -> int:
        """An idle worker leaves by itself, which lets coverage tools and the like finish."""
        process, self._process, self._loaded = self._process, None, False
        return process.end(grace) if process else 0

    def load(self, shipment: Shipment) -> dict[str, Any]:
        """The runtime's facts. Raises ConfigurationError if it cannot be loaded."""
        environment, folder = surroundings()
        if self._process and not self._loaded and self._process.environment != environment:
            self.close(0)  # some variables count only as a process starts
        process = self.start()
        before = process.environment
        same = (shipment, environment, folder) == (self._shipment, before, self._folder)
        if self._loaded and same:
            return self._facts
        changes = {name: environment.get(name) for name, _ in before.items() ^ environment.items()}
        self._shipment, self._folder, process.environment = shipment, folder, environment
        timeout = self._timeout and max(self._timeout, LEAST_LOAD_TIMEOUT)
        reply = self._exchange(("load", shipment, sys.path, folder, changes), timeout)
        if isinstance(reply, Verdict):
            text = f"runtime {shipment.spec or 'rt'!r} fails to load: {reply.message}"
            reply = ConfigurationError(f"{text}\n{reply.details}".strip())
        if isinstance(reply, Exception):
            self.close(0)
            raise reply
        self._loaded, self._facts = True, dict(reply)
        return self._facts

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict:
        assert self._shipment
        if self._loaded and self.start().child.poll() is not None:
            # This case has not run yet, so it is not to blame.
            warnings.warn(
                f"between two cases, the runtime {describe_exit(self.close())}", stacklevel=1
            )
        if not self._loaded:
            try:
                self.load(self._shipment)
            except ConfigurationError as error:
                return Verdict(Outcome.ERROR, "restart", str(error))
        with portable(model) as source:
            reply: Answer | Verdict = self._exchange(("run", source, list(inputs)), self._timeout)
        return reply

    def _exchange(self, request: tuple[Any, ...], timeout: float | None) -> Any:
        process = self.start()
        try:
            reply = process.exchange(request, timeout, self.chore)
        except TimeoutError:
            verdict = timed_out(timeout or 0, _last_lines(process.take_output()))
            self.close(0)
            return verdict
        except EOFError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.child.wait(5)
            output = _last_lines(process.take_output())
            how = describe_exit(self.close(0))
            cause = how.removeprefix("was killed by ")
            return Verdict(Outcome.CRASH, cause, f"the runtime's process {how}", output)
        except BaseException:
            self.close(0)  # it is in the midst of a case
            raise
        if output := process.take_output():
            encoding = sys.stdout.encoding or "utf-8"
            sys.stdout.write(output.encode(encoding, "backslashreplace").decode(encoding))
        return reply

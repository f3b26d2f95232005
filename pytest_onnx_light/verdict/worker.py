"""A runtime in a process of its own, which is started anew whenever it dies or hangs."""

import math
import pickle
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from ..core.contract import Answer, Overrides
from ..core.errors import ConfigurationError, describe_exit
from ..core.model_files import portable
from ..core.outcome import NOT_LOADED, Outcome, Verdict, timed_out
from ..core.values import Value
from ..isolation.child import deadline_in
from ..isolation.output import excerpt
from ..runtimes.spec import LIVE_PROGRAM
from .messages import HEADER, framed, read_reply
from .shipping import Shipment
from .starting import Process, new_process, worker_environment

DEFAULT_TIMEOUT = 120.0
LEAST_LOAD_TIMEOUT = 60.0
EXIT_SECONDS = 10.0
MOST_FAILED_LOADS = 3  # in a row; after that, each case is refused at once


def checked_timeout(seconds: float | None) -> float | None:
    """From an option's value, in which None is the default and 0 is no limit."""
    if seconds is not None and not 0 <= seconds < math.inf:
        raise ConfigurationError(f"the timeout must be 0 or more seconds, not {seconds}")
    return DEFAULT_TIMEOUT if seconds is None else seconds or None


def surroundings() -> tuple[dict[str, str], str]:
    """What a worker takes over from this process: its environment and its folder."""
    return worker_environment(), str(Path.cwd())


def _last_words(process: Process) -> str:
    ours = ("pytest_onnx_light/", "<frozen ", "Extension modules:")
    lines = process.log.take().splitlines()
    theirs = [line for line in lines if line.strip() and not any(o in line for o in ours)]
    if theirs and theirs[-1].endswith("(most recent call first):"):  # all its frames were ours
        theirs.pop()
    shown = "".join(f"\n  {line}" for line in excerpt(theirs))
    return f"the runtime's last output:{shown}" if shown else ""


class Worker:
    """`incidents` gathers the deaths that no request was there to witness."""

    def __init__(self, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        self.timeout = timeout
        self.takes_overrides = False
        self.incidents: list[str] = []
        self.served: list[str] = []  # the cases that the present process has had, if they are named
        self._process: Process | None = None
        self._shipment: Shipment | None = None
        self._loaded = False
        self._folder = ""
        self._facts: dict[str, Any] = {}
        self._failed_loads: list[str] = []

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Process:
        """Early, if wished, so that it imports while the caller does something else."""
        self._process = self._process or new_process()
        return self._process

    def kill(self) -> None:
        process, self._process, self._loaded = self._process, None, False
        self.served = []
        if process:
            process.kill()

    def close(self) -> None:
        """An idle worker leaves by itself, which shows a fault in a runtime's clean-up."""
        try:
            if self._process and self._loaded:
                was_gone = self._process.has_ended
                if (code := self._process.wait(EXIT_SECONDS)) or was_gone:
                    when = "between two cases" if was_gone else "at its exit"
                    when += f", after {self.served[-1]}" if self.served else ""
                    text = f"the runtime's process {describe_exit(code or 0)} {when}"
                    self.incidents.append(f"{text}\n{_last_words(self._process)}".strip())
        finally:
            self.kill()

    def load(self, shipment: Shipment) -> dict[str, Any]:
        """The runtime's facts. Raises ConfigurationError if it cannot be loaded."""
        environment, folder = surroundings()
        if self._process and not self._loaded and self._process.environment != environment:
            self.kill()  # some variables count only as a process starts
        self._notice_death()
        process = self.start()
        before = process.environment
        same = (shipment, environment, folder) == (self._shipment, before, self._folder)
        if self._loaded and same:
            return self._facts
        changes = {name: environment.get(name) for name, _ in before.items() ^ environment.items()}
        self._shipment, self._folder, process.environment = shipment, folder, environment
        timeout = self.timeout and max(self.timeout, LEAST_LOAD_TIMEOUT)
        reply = self._exchange(("load", shipment, sys.path, folder, changes), timeout)
        if isinstance(reply, Verdict):
            text = f"{shipment.title} fails to load: {reply.message}"
            reply = f"{text}\n{reply.details}".strip()
        if isinstance(reply, str):
            self.kill()
            raise ConfigurationError(reply)
        self._loaded, self._facts, self.takes_overrides = True, dict(reply[0]), reply[1]
        return self._facts

    def change_to(self, shipment: Shipment) -> None:
        """As `load`, for a runtime that has loaded before: a failure is left to `ready`."""
        if len(self._failed_loads) < MOST_FAILED_LOADS:
            try:
                self.load(shipment)
                self._failed_loads.clear()
            except ConfigurationError as error:
                self._failed_loads.append(str(error))

    def _notice_death(self) -> None:
        if self._process and self._loaded and self._process.has_ended:
            self.close()

    def ready(self) -> Verdict | None:
        """Replaces a process that has died, so that the next case is not blamed for it."""
        assert self._shipment
        self._notice_death()
        if not self._loaded:
            self.change_to(self._shipment)
        if self._loaded:
            return None
        return Verdict(Outcome.ERROR, NOT_LOADED, f"the case did not run: {self._failed_loads[-1]}")

    def use(self, method: str, model: onnx.ModelProto, *arguments: Any) -> Any:
        if failure := self.ready():
            return failure
        with portable(model) as source:
            return self._exchange(("use", method, source, *arguments), self.timeout)

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict:
        reply: Answer | Verdict = self.use("ask", model, list(inputs))
        return reply

    def prepare(self, model: onnx.ModelProto, refill: bool) -> Verdict | None:
        reply: Verdict | None = self.use("prepare", model, refill)
        return reply

    def run(self, inputs: Sequence[Value], overrides: Overrides) -> Answer | Verdict:
        request = "use", "run", None, list(inputs), dict(overrides)
        reply: Answer | Verdict = self._exchange(request, self.timeout)
        return reply

    def release(self) -> Verdict | None:
        if not self._loaded:  # the session has gone with its process
            return None
        reply: Verdict | None = self._exchange(("use", "release", None), self.timeout)
        return reply

    def _exchange(self, request: tuple[Any, ...], timeout: float | None) -> Any:
        process, deadline = self.start(), deadline_in(timeout)
        try:
            process.send(framed(request), deadline)
            (size,) = HEADER.unpack(process.receive(HEADER.size, deadline))
            reply = read_reply(process.receive(size, deadline))
        except TimeoutError:
            process.process.send_signal(signal.SIGUSR1)  # which prints where it is
            time.sleep(0.1)
            is_served = self._facts.get("origin") == LIVE_PROGRAM
            advice = "a program must end each reply with a newline, and flush it\n" * is_served
            reply = timed_out(timeout or 0, f"{advice}{_last_words(process)}".strip())
        except EOFError:
            code = process.wait(5)
            how = "closed its connection" if code is None else describe_exit(code)
            cause, text = how.removeprefix("was killed by "), f"the runtime's process {how}"
            reply = Verdict(Outcome.CRASH, cause, text, _last_words(process))
        except (pickle.UnpicklingError, ValueError, TypeError) as error:
            text = f"the runtime's process sent a damaged reply: {error}"
            reply = Verdict(Outcome.CRASH, "damaged reply", text, _last_words(process))
        except BaseException:
            self.kill()  # it is in the midst of a case
            raise
        else:
            process.log.relay()
            return reply
        self.kill()
        return reply

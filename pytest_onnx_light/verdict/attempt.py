"""Asking a runtime in this process, and turning what it raises into a verdict."""

import re
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import FrameType
from typing import Protocol, TypeVar

import onnx

from ..core.contract import Answer, Runtime, ask, copy_model
from ..core.errors import DECLINED, Crashed
from ..core.outcome import Outcome, Verdict
from ..core.values import Value

LONGEST_MESSAGE = 2000
ALARM_REPEAT = 0.1  # seconds; a bare `except` or a destructor can swallow one alarm
T = TypeVar("T")


class Asker(Protocol):
    """A runtime, wherever it runs."""

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict: ...


class _Expired(BaseException):
    """Not an Exception, which the runtime might catch."""


def timed_out(seconds: float, details: str = "") -> Verdict:
    return Verdict(Outcome.TIMEOUT, "no answer", f"no answer within {seconds:g} s", details)


def _text_of(error: BaseException) -> str:
    try:
        return str(error).strip()[:LONGEST_MESSAGE]
    except Exception:
        return ""


def their_traceback(error: BaseException) -> str:
    """The last frames, without ours and the import system's."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not re.search(r"pytest_onnx_light/|importlib", f.filename)]
    return "".join(traceback.format_list(theirs[-6:]))


def verdict_of(error: BaseException) -> Verdict:
    name, text = type(error).__name__, _text_of(error)
    # pytest.skip() is known by name, since only the plugin imports pytest.
    if isinstance(error, DECLINED) or name == "Skipped":
        return Verdict(Outcome.UNSUPPORTED, "declined", text or name)
    if isinstance(error, Crashed):
        return Verdict(Outcome.CRASH, text.partition(":")[0].rpartition(" ")[2], text)
    details = their_traceback(error).rstrip()
    return Verdict(Outcome.ERROR, name, f"{name}: {text}" if text else name, details, error)


def guarded(action: Callable[[], T]) -> T | Verdict:
    """Even SystemExit is the runtime's failure, and not the end of the run."""
    try:
        return action()
    except (KeyboardInterrupt, _Expired):
        raise
    except BaseException as error:
        return verdict_of(error)


@contextmanager
def _alarm(seconds: float | None, expired: list[bool]) -> Iterator[None]:
    """Interrupts Python code. Native code that hangs can only be stopped in a worker."""
    in_main = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def expire(_: int, frame: FrameType | None) -> None:
        # Raised anywhere else, it could skip the clean-up below.
        if any(caller.f_code is guarded.__code__ for caller, _ in traceback.walk_stack(frame)):
            expired.append(True)
            raise _Expired

    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds, ALARM_REPEAT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        # This discards an alarm still on its way, which by default would end the process.
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)


class InProcess:
    def __init__(self, rt: Runtime, timeout: float | None = None) -> None:
        self.rt, self.timeout = rt, timeout

    def attempt(self, action: Callable[[], T]) -> T | Verdict:
        expired: list[bool] = []
        with suppress(_Expired), _alarm(self.timeout, expired):
            result = guarded(action)
        return timed_out(self.timeout or 0) if expired else result

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict:
        return self.attempt(lambda: ask(partial(self.rt, copy_model(model)), inputs))

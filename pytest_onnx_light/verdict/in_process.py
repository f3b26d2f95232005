"""Asking a runtime in this process, within a time limit."""

import faulthandler
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TypeVar

from ..core.contract import Runtime
from ..core.judging import Direct
from ..core.outcome import Expired, Verdict, guarded, timed_out

ALARM_REPEAT = 0.1  # seconds; a bare `except` or a destructor can swallow one alarm
NATIVE_PATIENCE = 10.0  # seconds that native code gets to return, beyond twice its limit
T = TypeVar("T")


@contextmanager
def _alarm(seconds: float | None, expired: list[bool]) -> Iterator[None]:
    """Interrupts Python code, and native code as soon as it returns."""
    in_main = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def expire(_: int, frame: FrameType | None) -> None:
        # Raised anywhere else, it could skip the clean-up below.
        if any(caller.f_code is guarded.__code__ for caller, _ in traceback.walk_stack(frame)):
            expired.append(True)
            raise Expired

    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds, ALARM_REPEAT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        # This discards an alarm still on its way, which by default would end the process.
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)


@contextmanager
def _last_resort(seconds: float | None, stderr: int | None) -> Iterator[None]:
    """Native code that never returns cannot be interrupted, so the process ends with status 1."""
    if not seconds or stderr is None:
        yield
        return
    faulthandler.dump_traceback_later(2 * seconds + NATIVE_PATIENCE, exit=True, file=stderr)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


class InProcess(Direct):
    """Given `stderr`, it ends this process rather than hang in native code, and says so there."""

    def __init__(self, rt: Runtime, timeout: float | None = None, stderr: int | None = None):
        super().__init__(rt)
        self.timeout, self._stderr = timeout, stderr

    def attempt(self, action: Callable[[], T], besides: float = 0) -> T | Verdict:
        """`besides` is the time that the action is known to need, apart from one slow call."""
        expired: list[bool] = []
        limit = self.timeout and self.timeout + besides
        with suppress(Expired), _last_resort(limit, self._stderr), _alarm(limit, expired):
            result = guarded(action)
        return timed_out(self.timeout or 0) if expired else result

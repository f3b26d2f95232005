"""What became of a case."""

import enum
import os
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from .compare import Mismatch
from .errors import DECLINED, Crashed
from .values import Value

LONGEST_MESSAGE = 2000
T = TypeVar("T")


class Outcome(enum.StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    UNSUPPORTED = "unsupported"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"


FAILURES = (Outcome.WRONG, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT)
# The causes of an error in which the runtime never saw the case. No expectation excuses one.
DAMAGED = "damaged case"
SETUP = "setup"
NOT_LOADED = "restart"
NOT_RUN = (DAMAGED, SETUP, NOT_LOADED)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    cause: str = ""  # a word or two, by which failures are grouped
    message: str = ""
    details: str = ""
    exception: BaseException | None = field(default=None, compare=False)  # in process only
    run: int = 0  # of a session, from 0
    position: int = 0  # of the data set
    # For a wrong answer: the runtime's outputs, and where they differ.
    answer: Value = field(default=None, compare=False, repr=False)
    mismatch: Mismatch | None = field(default=None, compare=False, repr=False)
    changed: bool | None = None  # did a pass change the model?
    rewritten: tuple[str, ...] = ()  # the operators of which it left fewer nodes
    complete: bool | None = None  # did an inference state every shape?


PASSED = Verdict(Outcome.PASS)


class Expired(BaseException):
    """Interrupts a runtime that is out of time. Not an Exception, which it might catch."""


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
        return Verdict(Outcome.UNSUPPORTED, "declined", text or name, "", error)
    if isinstance(error, Crashed):
        how = text.partition(":")[0].removeprefix("the program ")
        return Verdict(Outcome.CRASH, how.removeprefix("was killed by "), text, "", error)
    details = their_traceback(error).rstrip()
    return Verdict(Outcome.ERROR, name, f"{name}: {text}" if text else name, details, error)


def guarded(action: Callable[[], T]) -> T | Verdict:
    """Even SystemExit is the runtime's failure, and not the end of the run.

    If the runtime forks, its child ends here: it would otherwise answer a second time.
    """
    process, status = os.getpid(), 0
    try:
        return action()
    except (KeyboardInterrupt, Expired):
        status = 1
        raise
    except BaseException as error:
        code = (error.code or 0) if isinstance(error, SystemExit) else 1
        status = code if isinstance(code, int) else 1
        return verdict_of(error)
    finally:
        if os.getpid() != process:
            os._exit(status)

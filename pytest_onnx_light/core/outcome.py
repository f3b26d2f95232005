"""What became of a case."""

import enum
from dataclasses import dataclass, field


class Outcome(enum.StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    UNSUPPORTED = "unsupported"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"


FAILURES = (Outcome.WRONG, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT)
# The causes of an error that say nothing of the runtime.
DAMAGED = "damaged case"
SETUP = "setup"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    cause: str = ""  # a word or two, by which failures are grouped
    message: str = ""
    details: str = ""
    exception: BaseException | None = field(default=None, compare=False)  # in process only


PASSED = Verdict(Outcome.PASS)

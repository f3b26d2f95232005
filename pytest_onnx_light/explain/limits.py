"""Keeping a search within its time, and its user informed."""

import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.outcome import Outcome, Verdict

QUIET_SECONDS = 2.0
LEAST_PATIENCE = 2.0  # seconds that a piece of a model that hangs is given


class Effort:
    """`seconds` are for making a failure smaller, and count from the first attempt at that."""

    def __init__(
        self, seconds: float | None = None, show: Callable[[str], None] | None = None
    ) -> None:
        self.seconds, self._show = seconds, show
        self.ran_out = False
        self._deadline: float | None = None
        self._shown = time.monotonic()

    def is_spent(self) -> bool:
        self._deadline = self._deadline or time.monotonic() + (self.seconds or math.inf)
        self.ran_out = time.monotonic() > self._deadline
        return self.ran_out

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For confirming a hang, which takes the runtime's whole timeout."""
        start = time.monotonic()
        yield
        self._deadline = self._deadline and self._deadline + time.monotonic() - start

    def report(self, progress: str) -> None:
        if self._show and time.monotonic() > self._shown + QUIET_SECONDS:
            self._show(progress)
            self._shown = time.monotonic()


@contextmanager
def impatient(asker: object, like: Verdict) -> Iterator[None]:
    """Waiting out each hang would use up the time. What is found must be confirmed afterwards."""
    timeout = getattr(asker, "timeout", None)
    if like.outcome is not Outcome.TIMEOUT or not timeout:
        yield
        return
    vars(asker)["timeout"] = min(timeout, max(LEAST_PATIENCE, timeout / 30))
    try:
        yield
    finally:
        vars(asker)["timeout"] = timeout


def _gist(message: str) -> list[str]:
    """The first words, without names and numbers."""
    return re.findall(r"\b[A-Za-z]+\b", re.sub(r"'[^']*'|\"[^\"]*\"", "", message))[:12]


def fails_alike(found: Verdict, like: Verdict) -> bool:
    """A piece can raise or crash for reasons of its own, as when it has no inputs."""
    if found.outcome is not like.outcome:
        return False
    if like.outcome is Outcome.WRONG:
        return True
    same_words = like.outcome is not Outcome.ERROR or _gist(found.message) == _gist(like.message)
    return found.cause == like.cause and same_words

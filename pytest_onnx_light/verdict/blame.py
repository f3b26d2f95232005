"""Whose fault a crash is: the case that was running, or an earlier one that damaged the process."""

import time
from collections.abc import Callable
from dataclasses import replace

from ..core.outcome import NOT_RUN, Outcome, Verdict
from .worker import Worker

SEARCH_SECONDS = 30.0
MOST_SEARCHES = 3  # in a run

Trial = Callable[[str], Verdict]  # runs the case of that name in the worker


def _is_fatal(verdict: Verdict) -> bool:
    """After a MemoryError, as after a crash, the process cannot be trusted."""
    return verdict.outcome is Outcome.CRASH or verdict.cause == "MemoryError"


class Blame:
    def __init__(self, worker: Worker) -> None:
        self.worker, self._searches = worker, 0

    def _attempt(self, name: str, action: Callable[[], Verdict]) -> tuple[Verdict, list[str]]:
        """With the cases that its process had before it."""
        if failure := self.worker.ready():
            return failure, []
        served, count = self.worker.served, len(self.worker.served)
        verdict = action()
        self.worker.served.append(name)
        if not _is_fatal(verdict):
            return verdict, []
        self.worker.kill()
        return verdict, served[:count]

    def judge(self, name: str, action: Callable[[], Verdict], trial: Trial | None) -> Verdict:
        """A crash that the case does not bring about by itself becomes an incident of the run.

        Without a `trial`, with which to run earlier cases again, a crash is taken as it comes.
        """
        first, earlier = self._attempt(name, action)
        if not (earlier and trial):
            return first
        alone, _ = self._attempt(name, action)
        if alone.cause in NOT_RUN:
            return first
        if _is_fatal(alone):
            note = "It does so in a fresh worker too."
            return replace(alone, details=f"{note}\n{alone.details}".strip())
        culprit = self._culprit(trial, earlier, name)
        blame = (
            f"It does so again after {culprit}, which is at fault"
            if culprit
            else f"The fault is intermittent, or lies with one of the {len(earlier)} earlier "
            f"cases of that process, of which the last was {earlier[-1]}"
        )
        text = f"in {name}, {first.message}, but not in a fresh worker. {blame}"
        self.worker.incidents.append(f"{text}\n{first.details}".strip())
        if alone.outcome is Outcome.PASS:
            return replace(alone, message=f"passed in a fresh worker; before that, {first.message}")
        return alone

    def _dies_after(
        self, trial: Trial, names: list[str], victim: str, deadline: float
    ) -> bool | None:
        """None if time runs out."""
        self.worker.kill()
        for name in (*names, victim):
            if time.monotonic() > deadline:
                return None
            if _is_fatal(trial(name)):
                return True
        return False

    def _culprit(self, trial: Trial, earlier: list[str], victim: str) -> str | None:
        """Halves the earlier cases, while there is time."""
        self._searches += 1
        if self._searches > MOST_SEARCHES:
            return None
        deadline, known = time.monotonic() + SEARCH_SECONDS, len(self.worker.incidents)
        try:
            while len(earlier) > 1:
                first, second = earlier[: len(earlier) // 2], earlier[len(earlier) // 2 :]
                if (dies := self._dies_after(trial, second, victim, deadline)) is None:
                    return None
                earlier = second if dies else first
            return earlier[0] if self._dies_after(trial, earlier, victim, deadline + 5) else None
        finally:
            self.worker.kill()
            del self.worker.incidents[known:]

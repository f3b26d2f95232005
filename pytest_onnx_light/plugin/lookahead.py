"""Building the next cases while a worker runs the present one."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from ..core.case import Content, TestCase, TestMode

DEPTH = 16  # enough for the slow runs to pay for the slow builds


def _is_self_contained(case: TestCase) -> bool:
    """Other cases can be huge, or be made from what a fixture sets up."""
    is_ours = case.name.startswith("test_cc_") or "official" in case.tags
    return is_ours and case.mode is TestMode.NODE and "user" not in case.tags


class Lookahead:
    """Only cases are built early. The runtime meets none before that case's own test."""

    def __init__(self, order: Iterable[tuple[object, TestCase]] = ()) -> None:
        """`order` has the tests, each with its case, as they are likely to run."""
        tests = list(order)
        self._cases = [case for _, case in tests]
        self._places = {test: place for place, (test, _) in enumerate(tests)}
        self._first = 0  # the place of the first of `_built`
        self._built: deque[Content | None] = deque()

    def build_one(self) -> bool:
        """False if there was nothing to do."""
        place = self._first + len(self._built)
        if len(self._built) >= DEPTH or place >= len(self._cases):
            return False
        content = None
        if _is_self_contained(case := self._cases[place]):
            with suppress(Exception):  # its own test builds it again, and reports that
                content = case.load()
        self._built.append(content)
        return True

    def load(self, test: object, case: TestCase) -> Content:
        place, content = self._places.get(test, -1), None
        if place >= self._first:
            for _ in range(place + 1 - self._first):  # the tests before it may have been skipped
                content = self._built.popleft() if self._built else None
            self._first = place + 1
        return content or case.load()

"""The suite as a unittest class."""

import re
import unittest
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from .core.case import TestCase
from .core.contract import Runtime
from .core.errors import DECLINED
from .registry.lookup import collect_test_case
from .runtimes.spec import to_runtime

Patterns: TypeAlias = "str | re.Pattern[str] | Iterable[str | re.Pattern[str]] | None"


def _matches(patterns: Patterns, absent: bool) -> Callable[[str], bool]:
    listed = [patterns] if isinstance(patterns, str | re.Pattern) else list(patterns or ())
    compiled = [re.compile(pattern) for pattern in listed]
    return lambda name: any(p.search(name) for p in compiled) if compiled else absent


def make_test_class(
    rt: Runtime | str,
    include_regex: Patterns = None,
    exclude_regex: Patterns = None,
    atols: Mapping[str, float] | None = None,
    rtols: Mapping[str, float] | None = None,
) -> type[unittest.TestCase]:
    """A class with a test for each case. `atols` and `rtols` override tolerances, by case name.

    A declined case is skipped; a runtime that declines all of several is an error.
    """
    runtime = to_runtime(rt)
    included, excluded = _matches(include_regex, True), _matches(exclude_regex, False)
    cases = [
        case for name, case in collect_test_case().items() if included(name) and not excluded(name)
    ]
    if not cases:
        raise ValueError("the patterns select no case")
    declined: set[str] = set()

    def method(case: TestCase) -> Callable[[unittest.TestCase], None]:
        def test(self: unittest.TestCase) -> None:
            atol, rtol = ((table or {}).get(case.name) for table in (atols, rtols))
            try:
                case.assert_allclose(runtime, atol, rtol)
            except DECLINED as error:
                declined.add(case.name)
                raise unittest.SkipTest(f"unsupported: {error}") from None

        return test

    def refuse_all_declined(_: type) -> None:
        if len(declined) == len(cases) > 1:
            raise AssertionError(f"the runtime declined all {len(cases)} cases")

    members: dict[str, Any] = {
        case.name if case.name.startswith("test") else f"test_{case.name}": method(case)
        for case in cases
    }
    members["tearDownClass"] = classmethod(refuse_all_declined)
    return type("OnnxRuntimeTest", (unittest.TestCase,), members)

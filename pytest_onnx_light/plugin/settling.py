"""The expectations file at the end of a run: its stale entries, and its update."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from ..core.case import TestMode
from ..core.outcome import NOT_RUN, Outcome
from ..core.pretty import printable
from ..expectations.entries import Expectations, Facts
from ..registry.generated import PREFIX as GENERATED_PREFIX
from ..registry.scope import Scope
from ..report.results import Report
from .settings import Settings


def _universe(settings: Settings, report: Report, scope: Scope, thorough: bool) -> list[Facts]:
    """The cases that the scope may hold, and those that ran, with the types and tags they had."""
    cases = (case for mode in TestMode for case in settings.cases(mode, thorough))
    known = {case.name: Facts.of(case) for case in cases if scope.may_hold(case)}
    for result in report.results:
        name = result.case
        ops = known[name].ops if name in known else [result.op_type, *result.operators]
        known[name] = Facts(name, ops, result.dtypes, [*result.tags, result.kind])
    return list(known.values())


def stale_patterns(settings: Settings, expectations: Expectations, report: Report) -> list[str]:
    stale = expectations.unmatched(_universe(settings, report, Scope(), settings.thorough))
    if not settings.thorough and any(pattern.startswith("test_cc_") for pattern in stale):
        stale = expectations.unmatched(_universe(settings, report, Scope(), thorough=True))
    # Another count or seed has other generated cases.
    return [pattern for pattern in stale if not pattern.startswith(GENERATED_PREFIX)]


def accept_outcomes(settings: Settings, file: Path, scope: Scope, report: Report) -> bool:
    """Makes the file expect them, and the report say so. Returns whether the file changed."""
    from ..expectations.updating import Observation, update_expectations  # slow to import

    usable = [result for result in report.results if result.cause not in NOT_RUN]
    claims = {r.key: printable(cause.claim) for cause in report.causes() for r in cause.results}
    seen = [
        Observation(
            r.case, r.runtime, Outcome(r.outcome), r.op_type, r.cause, claims.get(r.key, "")
        )
        for r in usable
    ]
    # With a scope, an entry need not spare the cases that are never run.
    universe = _universe(settings, report, scope, settings.thorough)
    changed = update_expectations(file, seen, universe, cache(settings.users_cases))
    accepted = {result.key for result in usable if not result.is_green}
    report.results = [
        replace(r, expected=[r.outcome]) if r.key in accepted else r for r in report.results
    ]
    return changed

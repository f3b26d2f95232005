"""The expectations file at the end of a run: its doubtful entries, and its update."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..core.case import TestMode
from ..core.outcome import NOT_RUN, Outcome
from ..core.pretty import counted, first_few, printable
from ..expectations.entries import Expectations, Facts
from ..registry.generated import PREFIX as GENERATED_PREFIX
from ..registry.scope import Scope
from ..report.results import Report, Result
from .settings import Settings

NAMED_OPERATORS = 8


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


def likely_slips(expectations: Expectations, report: Report) -> Iterator[str]:
    """Entries that are valid, but can hardly be meant."""
    named = {entry.runtime for entry in expectations.entries if entry.runtime}
    if named and named.isdisjoint(report.runtimes):
        names, here = (", ".join(sorted(each)) for each in (named, report.runtimes))
        yield f"the entries for the runtime {names} do not apply: this run is of {here}"
    for rtol in sorted({entry.tolerance.rtol or 0 for entry in expectations.entries}):
        if rtol >= 1:
            yield f"a [[tolerance]] has rtol = {rtol:g}, which accepts even an answer of zeros"


def _changes(accepted: list[Result]) -> Iterator[str]:
    """An update takes in regressions too, so it says what it took."""
    for outcome in Outcome:
        counts = Counter(r.op_type or "(model)" for r in accepted if r.outcome == outcome)
        ranked = [
            f"{name} {counts[name]}" for name in sorted(counts, key=lambda n: (-counts[n], n))
        ]
        if ranked:
            what = "now passing" if outcome is Outcome.PASS else f"newly recorded as {outcome}"
            cases = counted(counts.total(), "case")
            yield f"  {what}: {cases} ({first_few(ranked, NAMED_OPERATORS)})"


def accept_outcomes(settings: Settings, file: Path, scope: Scope, report: Report) -> list[str]:
    """Makes the file expect them, and the report say so. Returns lines on what changed."""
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
    accepted = {result.key: result for result in usable if not result.is_green}
    report.results = [
        replace(r, expected=[r.outcome]) if r.key in accepted else r for r in report.results
    ]
    headline = f"{file} {'was updated' if changed else 'is up to date'}"
    return [headline, *map(printable, _changes(list(accepted.values())))]

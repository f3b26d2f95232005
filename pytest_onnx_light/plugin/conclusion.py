"""From a verdict to a result in the reports, and from that to pytest's outcome."""

import pytest

from ..core.case import Content, TestCase
from ..core.criterion import OWN_TOLERANCE
from ..core.judging import NO_OVERRIDES
from ..core.outcome import FAILURES, NOT_RUN, Outcome, Verdict
from ..core.pretty import printable
from ..report.results import GROUNDS, Result, case_fields
from .commands import commands
from .settings import Settings
from .subjects import Subject


def result_of(
    verdict: Verdict, case: TestCase, content: Content | None, subject: Subject, runtime: str
) -> Result:
    """`runtime` is the subject's name, with the parameters of its fixtures."""
    settings, details = subject.settings, verdict.details
    expected, reason, tolerance = None, "", OWN_TOLERANCE
    if settings.expectations:
        tolerance = settings.expectations.tolerance_for(case, runtime)
        entry = settings.expectations.entry_for(case, runtime)
        excused = entry and verdict.cause not in NOT_RUN
        expected = [str(outcome) for outcome in entry.outcomes] if entry and excused else ["pass"]
        reason = entry.reason if entry and excused else ""
        # Overrides are claimed by the runtime's own attribute, and not by a scope.
        if settings.expectations.scope and verdict.cause == NO_OVERRIDES.cause:
            expected = [str(Outcome.UNSUPPORTED)]
    if verdict.outcome != Outcome.PASS or "pass" not in (expected or ["pass"]):
        has_failed = verdict.outcome in FAILURES
        shown = content if has_failed else None
        is_known = has_failed and (settings.update or verdict.outcome in (expected or ()))
        ending = "\n".join(commands(settings, case, subject, shown, is_known))
        details = "\n\n".join(filter(None, (details, shown.model_text() if shown else "", ending)))
    return Result(
        runtime=runtime,
        outcome=str(verdict.outcome),
        message=verdict.message,
        cause=verdict.cause,
        details=details,
        form=settings.form,
        expected=expected,
        reason=reason,
        run=verdict.run,
        subject=subject.kind,
        at_opset=settings.at_opset or case.at_opset,
        scoped=bool(settings.expectations and settings.expectations.scope),
        tolerated=tolerance != OWN_TOLERANCE,
        changed=verdict.changed,
        rewritten=verdict.rewritten,
        complete=verdict.complete,
        **case_fields(case),
    )


def conclude(result: Result, settings: Settings) -> None:
    __tracebackhide__ = True
    text = f"{result.outcome}: {result.message}" if result.message else result.outcome
    has_run = result.cause not in NOT_RUN
    accepted = result.is_green or (settings.update and has_run)
    if accepted:
        if result.outcome == Outcome.UNSUPPORTED:
            pytest.skip(text.partition("\n")[0][:300])
        if not result.failed:
            return
        # Under --runxfail this returns.
        pytest.xfail(f"known {result.outcome}: {result.reason or result.cause}")
    lines = [text, f"case: {printable(result.case)}, on {result.runtime}"]
    if result.has_ground and has_run:
        lines.append(f"ground: {result.ground} ({GROUNDS[result.ground]})")
    if result.expected is not None and has_run and not accepted:
        declined = "inside the scope" if result.scoped else "lost support"
        headline = {"pass": "unexpected pass", "unsupported": f"{declined}, {text}"}
        lines[0] = headline.get(result.outcome, text)
        reason = f" ({result.reason})" if result.reason else ""
        lines.append(
            f"{settings.expect_file} expects {' or '.join(result.expected)}{reason}; "
            "--onnx-update-expect accepts every change in the run"
        )
    pytest.fail("\n".join([*lines, result.details]).rstrip(), pytrace=False)

"""From a verdict to a result in the reports, and from that to pytest's outcome."""

import pytest

from ..core.case import Content, TestCase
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
    if verdict.outcome in FAILURES:
        ending = "\n".join(commands(settings, case, subject, content))
        parts = (details, content.model_text() if content else "", ending)
        details = "\n\n".join(filter(None, parts))
    expected, reason = None, ""
    if settings.expectations:
        entry = settings.expectations.entry_for(case, runtime)
        excused = entry and verdict.cause not in NOT_RUN
        expected = [str(outcome) for outcome in entry.outcomes] if entry and excused else ["pass"]
        reason = entry.reason if entry and excused else ""
        # Overrides are claimed by the runtime's own attribute, and not by a scope.
        if settings.expectations.scope and verdict.cause == NO_OVERRIDES.cause:
            expected = [str(Outcome.UNSUPPORTED)]
    is_plain_pass = verdict.outcome == Outcome.PASS and "pass" in (expected or ["pass"])
    if verdict.outcome not in FAILURES and not is_plain_pass:
        details = "\n\n".join(filter(None, (details, *commands(settings, case, subject, None))))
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
        changed=verdict.changed,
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
    if result.failed and has_run:
        lines.append(f"ground: {result.ground} ({GROUNDS[result.ground]})")
    if result.expected is not None and has_run and not accepted:
        declined = "inside the scope" if result.scoped else "lost support"
        headline = {"pass": "unexpected pass", "unsupported": f"{declined}, {text}"}
        lines[0] = headline.get(result.outcome, text)
        reason = f" ({result.reason})" if result.reason else ""
        lines.append(
            f"{settings.expect_file} expects {' or '.join(result.expected)}{reason}; "
            "--onnx-update-expect accepts the change"
        )
    pytest.fail("\n".join([*lines, result.details]).rstrip(), pytrace=False)

"""The judging loop: a case's data sets go to a runtime in order, and give one verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import onnx

from .contract import Answer, Overrides, Runtime, Session, ask, copy_model
from .criterion import OWN_TOLERANCE, Tolerance
from .outcome import FAILURES, NOT_RUN, PASSED, Outcome, Verdict, guarded
from .values import Value, copy_value

if TYPE_CHECKING:
    from .case import Content

T = TypeVar("T")
NO_OVERRIDES = Verdict(
    Outcome.UNSUPPORTED,
    "no overrides",
    "the case overrides an initializer, which needs a runtime in Python with `overrides = True`",
)


class Asker(Protocol):
    """A runtime, wherever it runs. Each call gives a verdict if it fails."""

    @property
    def takes_overrides(self) -> bool: ...

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict:
        """One call of `rt`, outside any session."""

    def prepare(self, model: onnx.ModelProto, refill: bool) -> Verdict | None: ...

    def run(self, inputs: Sequence[Value], overrides: Overrides) -> Answer | Verdict: ...

    def release(self) -> Verdict | None: ...


class Direct:
    """A runtime in this process, with no limit on its time."""

    def __init__(self, rt: Runtime) -> None:
        self.rt = rt
        self.session: Session | None = None

    @property
    def takes_overrides(self) -> bool:
        return getattr(self.rt, "overrides", False) is True

    def attempt(self, action: Callable[[], T]) -> T | Verdict:
        return guarded(action)

    def ask(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> Answer | Verdict:
        return self.attempt(lambda: ask(partial(self.rt, copy_model(model)), inputs))

    def prepare(self, model: onnx.ModelProto, refill: bool) -> Verdict | None:
        return self.attempt(lambda: setattr(self, "session", Session(self.rt, model, refill)))

    def run(self, inputs: Sequence[Value], overrides: Overrides) -> Answer | Verdict:
        assert self.session
        return self.attempt(partial(self.session.ask, inputs, overrides))

    def release(self) -> Verdict | None:
        return self.attempt(lambda: setattr(self, "session", None))


def judge_answer(
    content: "Content",
    position: int,
    answer: Answer | Verdict,
    tolerance: Tolerance = OWN_TOLERANCE,
) -> Verdict:
    if isinstance(answer, Verdict):
        return replace(answer, position=position)
    if (mismatch := content.judge(position, answer, *tolerance)) is None:
        return PASSED
    return Verdict(
        Outcome.WRONG,
        mismatch.cause,
        mismatch.summary,
        "\n".join(mismatch.details),
        position=position,
        answer=copy_value(answer.outputs),  # the runtime may use its buffers again
        mismatch=mismatch,
    )


def _runs(content: "Content", asker: Asker, tolerance: Tolerance, order: Sequence[int]) -> Verdict:
    """The first failure. Declining one data set does not excuse the others."""
    result = PASSED
    for run, position in enumerate(order):
        overrides = content.overrides_of(position)
        if overrides and not asker.takes_overrides:
            verdict = replace(NO_OVERRIDES, position=position)
        else:
            answer = asker.run(content.data_sets[position].inputs, overrides)
            verdict = judge_answer(content, position, answer, tolerance)
        if verdict.outcome in FAILURES:
            return replace(verdict, run=run)
        if verdict is not PASSED and result is PASSED:
            result = replace(verdict, run=run)
    return result


def _session(
    content: "Content",
    asker: Asker,
    tolerance: Tolerance,
    order: Sequence[int],
    afterwards: Callable[[], Verdict | None] | None = None,
) -> tuple[Verdict, bool]:
    """The verdict, and whether one of the runs gave it."""
    if refusal := asker.prepare(content.model, content.refill):
        return refusal, False
    verdict = _runs(content, asker, tolerance, order)
    later = afterwards() if afterwards and verdict is PASSED else None
    ending = asker.release()
    if verdict.outcome not in FAILURES and (failure := later or ending):
        return failure, False
    return verdict, verdict is not PASSED


def judge(
    content: "Content",
    asker: Asker,
    tolerance: Tolerance = OWN_TOLERANCE,
    timing: Callable[[], Verdict | None] | None = None,
) -> Verdict:
    """Several data sets are one session. `timing` is called in a session that has passed."""
    if not asker.takes_overrides:
        content = content.with_overrides_fed()
    order = list(range(len(content.data_sets)))
    if timing:
        order.append(0)  # a runtime can be right once, and wrong from a buffer that it reuses
    if len(order) == 1 and not content.overrides_of(0):
        answer = asker.ask(content.model, content.data_sets[0].inputs)
        return judge_answer(content, 0, answer, tolerance)
    verdict, in_a_run = _session(content, asker, tolerance, order, timing)
    if not in_a_run or len(order) == 1 or verdict.outcome not in FAILURES:
        return verdict
    place = f"data set {verdict.position}, "
    if verdict.run == 0:
        place += "in a fresh session"
    elif (fresh := _session(content, asker, tolerance, [verdict.position])[0]) is PASSED:
        place += "which passes in a fresh session"
    elif fresh.cause in NOT_RUN:
        place += "which could not be tried in a fresh session"
    else:
        place += "which fails in a fresh session too"
    message = f"run {verdict.run + 1} of {len(order)} ({place}): {verdict.message}"
    return replace(verdict, message=message)

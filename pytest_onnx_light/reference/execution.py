"""One run of an assembled program: Python values in, and Python values or an exception out."""

from typing import Any

from ..core.errors import Unsupported
from ..core.values import Value
from .assembly import Plan
from .hooks import Hooks, take_error
from .lowering import node_label
from .marshal import from_c, to_c
from .native import ffi, lib
from .program import Program


def execute(
    program: Program, plan: Plan, values: list[Value], hooks: Hooks, share: bool = True
) -> list[Value]:
    """With `share`, large results keep the C runtime's memory instead of a copy."""
    keep: list[Any] = []
    feeds: list[Any] = []
    try:
        for value in values:
            feeds.append(to_c(value, keep))
    except BaseException:
        for feed in feeds:
            lib.ol_release(feed)
        raise
    outcomes: list[Any] = []
    try:
        # With no bytecode between the call and the store, Ctrl-C cannot lose the outcome.
        outcomes.extend(map(lib.ol_run, (plan.pointer,), (feeds,), (hooks.pointer,)))
        if not (outcome := outcomes[0]):
            raise MemoryError("the C runtime cannot start a run")
        if outcome.status:
            raise _failure(program, outcome)
        return [from_c(value, share) for value in ffi.unpack(outcome.results, plan.results)]
    finally:
        if outcomes and outcomes[0]:
            lib.ol_finish(outcomes[0])


def _failure(program: Program, outcome: Any) -> BaseException:
    message = ffi.string(outcome.message).decode(errors="replace") or "out of memory"
    kinds = {lib.OL_UNSUPPORTED: Unsupported, lib.OL_NO_MEMORY: MemoryError}
    kind = kinds.get(outcome.status, ValueError)
    step = program.steps[outcome.node] if outcome.node >= 0 else None
    if outcome.status == lib.OL_STOPPED:
        error = take_error()
        if not (step and step.host and isinstance(error, ValueError)):
            return error
        message = f"{error}{message}"
    return kind(f"{node_label(step.proto, step.place)}: {message}" if step else message)

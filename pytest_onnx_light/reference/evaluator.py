"""ReferenceEvaluator: the C runtime's face in Python."""

import difflib
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from ..core.errors import Unsupported
from ..core.graphs import fed_inputs
from ..core.loading import ModelSource, load_model
from ..core.values import Value
from .assembly import Assembly, Plan
from .feeds import feed_check
from .hooks import Hooks, take_error
from .lowering import lower, node_label
from .marshal import from_c, to_c
from .native import ffi, lib
from .trace import Trace

_KEPT_PLANS = 32


def _unknown(what: str, name: object, known: Sequence[str]) -> ValueError:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"it has {list(known[:20])}"
    return ValueError(f"the model has no {what} {name!r}; {hint}")


class ReferenceEvaluator:
    """Runs a model, given as a ModelProto, its bytes or its path. Threads may share one.

    With `verbose` at 2 it prints each node as it runs, and at 3 each value too.
    """

    def __init__(self, model: ModelSource, verbose: int = 0) -> None:
        proto = load_model(model)
        self.verbose = verbose
        self.program = lower(proto)
        self.input_names = [info.name for info in fed_inputs(proto.graph)]
        self.output_names = [info.name for info in proto.graph.output]
        self._checks = {info.name: feed_check(info) for info in proto.graph.input}
        self._assembly = Assembly(self.program)
        self._hooks = Hooks(self.program)
        self._plans: dict[tuple[tuple[str, ...], tuple[str, ...]], Plan] = {}
        self._usual_plan = self._plan(tuple(self.input_names), tuple(self.output_names))
        self._usual_checks = [self._checks[name] for name in self.input_names]

    @overload
    def run(
        self,
        output_names: Sequence[str] | None,
        feeds: Mapping[str, Value],
        intermediate: Literal[False] = False,
    ) -> list[Value]: ...

    @overload
    def run(
        self,
        output_names: Sequence[str] | None,
        feeds: Mapping[str, Value],
        intermediate: Literal[True],
    ) -> dict[str, Value]: ...

    def run(
        self,
        output_names: Sequence[str] | None,
        feeds: Mapping[str, Value],
        intermediate: bool = False,
    ) -> list[Value] | dict[str, Value]:
        """The values of those names, which may be intermediates; None means the outputs.

        With `intermediate`, a dict of all the main graph's values instead.
        """
        if not isinstance(feeds, Mapping) or isinstance(output_names, str):
            raise TypeError("run takes a list of output names, or None, and a dict of inputs")
        names = tuple(self.output_names if output_names is None else output_names)
        plan = self._plan(tuple(feeds), names)
        if intermediate:
            names = tuple(self.program.named)
            plan = self._plan(tuple(feeds), names)
        values = [self._checks[name](value) for name, value in feeds.items()]
        hooks = self._hooks
        if self.verbose >= 2:
            hooks = Hooks(self.program, Trace(self.program, feeds, self.verbose))
        results = self._execute(plan, values, hooks)
        return dict(zip(names, results, strict=True)) if intermediate else results

    def run_in_order(self, *inputs: Value, hooks: Hooks | None = None) -> list[Value]:
        """The outputs, for inputs in the order of `input_names`."""
        if len(inputs) != len(self._usual_checks):
            raise ValueError(
                f"the model takes the inputs {self.input_names}, but got {len(inputs)}"
            )
        values = list(map(operator.call, self._usual_checks, inputs))
        return self._execute(self._usual_plan, values, hooks or self._hooks)

    def _plan(self, fed: tuple[str, ...], wanted: tuple[str, ...]) -> Plan:
        if plan := self._plans.get((fed, wanted)):
            return plan
        named = self.program.named
        for name in fed:
            if name not in self._checks:
                raise _unknown("input", name, list(self._checks))
        if missing := set(self.input_names) - set(fed):
            raise ValueError(
                f"input {min(missing)!r} is missing; the model takes {self.input_names}"
            )
        for name in wanted:
            if name not in named:
                raise _unknown("value", name, list(named))
        if len(self._plans) >= _KEPT_PLANS:
            self._plans.clear()
        plan = self._assembly.plan([named[n] for n in fed], [named[n] for n in wanted])
        self._plans[fed, wanted] = plan
        return plan

    def _execute(self, plan: Plan, values: list[Value], hooks: Hooks) -> list[Value]:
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
                raise self._failure(outcome)
            return [from_c(value, True) for value in ffi.unpack(outcome.results, plan.results)]
        finally:
            if outcomes and outcomes[0]:
                lib.ol_finish(outcomes[0])

    def _failure(self, outcome: Any) -> BaseException:
        message = ffi.string(outcome.message).decode(errors="replace") or "out of memory"
        kinds = {lib.OL_UNSUPPORTED: Unsupported, lib.OL_NO_MEMORY: MemoryError}
        kind = kinds.get(outcome.status, ValueError)
        step = self.program.steps[outcome.node] if outcome.node >= 0 else None
        if outcome.status == lib.OL_STOPPED:
            error = take_error()
            if not (step and step.host and isinstance(error, ValueError)):
                return error
            message = f"{error}{message}"
        return kind(f"{node_label(step.proto, step.place)}: {message}" if step else message)

"""ReferenceEvaluator: the C runtime's face in Python."""

import difflib
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, overload

import onnx

from ..core.errors import Unsupported
from ..core.graphs import declared_shape, fed_inputs
from ..core.loading import ModelSource
from ..core.values import Value, copy_value
from .assembly import Assembly, Plan
from .execution import execute
from .feeds import feed_check
from .hooks import Hooks
from .lowering import lower
from .native import lib
from .program import Program
from .reading import read_model
from .trace import Trace
from .tuned.planner import rewrite

_KEPT_PLANS = 32


def _unknown(what: str, name: object, known: Sequence[str]) -> ValueError:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"it has {list(known[:20])}"
    return ValueError(f"the model has no {what} {name!r}; {hint}")


def _fixed_shapes(graph: onnx.GraphProto, program: Program) -> dict[int, tuple[int, ...]]:
    shapes = {}
    for info in fed_inputs(graph):
        shape = declared_shape(info.type)
        if shape is not None and len(dims := [d for d in shape if isinstance(d, int)]) == len(
            shape
        ):
            shapes[program.named[info.name]] = tuple(dims)
    return shapes


class ReferenceEvaluator:
    """Runs a model, given as a ModelProto, its bytes or its path. Threads may share one.

    With `verbose` at 2 it prints each node as it runs, and at 3 each value too.
    """

    def __init__(self, model: ModelSource, verbose: int = 0) -> None:
        proto, arrays = read_model(model)
        self.verbose = verbose
        self._program = program = lower(proto, arrays)
        arrays.clear()  # so that the planner can let each go
        self.input_names = [info.name for info in fed_inputs(proto.graph)]
        self.output_names = [info.name for info in proto.graph.output]
        self._checks = {info.name: feed_check(info) for info in proto.graph.input}
        self._usual_checks = [self._checks[name] for name in self.input_names]
        self._usual_feeds = set(self.input_names)
        self._hooks = Hooks(program)
        self._plans: dict[tuple[tuple[str, ...], tuple[str, ...]], Plan] = {}
        self._usual_slots = [program.named[name] for name in self.input_names], program.main.outputs
        self._rewritten = None
        if lib.ol_get_isa() != lib.OL_PLAIN:
            self._rewritten = rewrite(program, _fixed_shapes(proto.graph, program))
        assembly = Assembly(self._rewritten.program) if self._rewritten else self._assembly
        self._tuned_plan = assembly.plan(*self._usual_slots)

    @cached_property
    def program(self) -> Program:
        """The model as it was written, with any weights that the planner has packed."""
        for slot, unpack in self._rewritten.unpackers.items() if self._rewritten else ():
            self._program.constants[slot] = unpack()
        return self._program

    @cached_property
    def _assembly(self) -> Assembly:
        return Assembly(self.program)

    @cached_property
    def _usual_plan(self) -> Plan:
        return self._assembly.plan(*self._usual_slots)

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
        is_usual = not intermediate and self.verbose < 2 and feeds.keys() == self._usual_feeds
        if is_usual and output_names is None:
            return self.run_in_order(*map(feeds.__getitem__, self.input_names))
        names = tuple(self.output_names if output_names is None else output_names)
        if is_usual and self._rewritten and set(names) <= set(self.output_names):
            values = [self._checks[name](feeds[name]) for name in self.input_names]
            if (results := self._run_rewritten(values)) is not None:
                made = dict(zip(self.output_names, results, strict=True))
                return [
                    copy_value(made[n]) if n in names[:i] else made[n] for i, n in enumerate(names)
                ]
        plan = self._plan(tuple(feeds), names)
        if intermediate:
            names = tuple(self.program.named)
            plan = self._plan(tuple(feeds), names)
        values = [self._checks[name](value) for name, value in feeds.items()]
        hooks = self._hooks
        if self.verbose >= 2:
            hooks = Hooks(self.program, Trace(self.program, feeds, self.verbose))
        results = execute(self._program, plan, values, hooks)
        return dict(zip(names, results, strict=True)) if intermediate else results

    def run_in_order(self, *inputs: Value, hooks: Hooks | None = None) -> list[Value]:
        """The outputs, for inputs in the order of `input_names`."""
        if len(inputs) != len(self._usual_checks):
            raise ValueError(
                f"the model takes the inputs {self.input_names}, but got {len(inputs)}"
            )
        values = list(map(operator.call, self._usual_checks, inputs))
        if self._rewritten and not hooks and (results := self._run_rewritten(values)) is not None:
            return results
        return execute(self._program, self._usual_plan, values, hooks or self._hooks)

    def _run_rewritten(self, values: list[Value]) -> list[Value] | None:
        """None leaves the run to the model as it was written. So a fused node may refuse shapes
        that it was not made for, and every error names a node of the user's."""
        if lib.ol_get_isa() != lib.OL_PLAIN:
            with suppress(ValueError, Unsupported, MemoryError):
                return execute(self._program, self._tuned_plan, values, self._hooks)
        return None

    def _plan(self, fed: tuple[str, ...], wanted: tuple[str, ...]) -> Plan:
        if plan := self._plans.get((fed, wanted)):
            return plan
        named = self._program.named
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

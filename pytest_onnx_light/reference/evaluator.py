"""ReferenceEvaluator: the C runtime's face in Python."""

import difflib
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, overload

import onnx

from ..core.errors import Unsupported
from ..core.graphs import declared_shape, fed_inputs
from ..core.loading import ModelSource
from ..core.values import Value
from .assembly import Assembly, Plan
from .execution import execute
from .feeds import Check, feed_check
from .hooks import Hooks
from .lowering import lower
from .native import lib
from .program import Program
from .reading import read_model
from .trace import Trace
from .tuned.planner import rewrite

_KEPT_REQUESTS = 32
_MAPPINGS = dict, Mapping  # the first is far quicker to test for


def _unknown(what: str, name: object, known: Sequence[str]) -> ValueError:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"it has {list(known[:20])}"
    return ValueError(f"the model has no {what} {name!r}; {hint}")


def _fixed_shapes(graph: onnx.GraphProto, program: Program) -> dict[int, tuple[int, ...]]:
    shapes = {}
    for info in fed_inputs(graph):
        shape = declared_shape(info.type)
        dims = [dim for dim in shape or () if isinstance(dim, int)]
        if dims == shape:
            shapes[program.named[info.name]] = tuple(dims)
    return shapes


@dataclass(slots=True)
class _Request:
    """What runs with the same names for their feeds and their results have in common."""

    checks: list[Check]
    feeds: list[int]
    results: list[int]
    rewritten: Plan | None
    as_written: Plan | None = None  # made on demand, since it may need the weights unpacked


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
        self._hooks = Hooks(program)
        self._rewritten = None
        if lib.ol_get_isa() != lib.OL_PLAIN:
            self._rewritten = rewrite(program, _fixed_shapes(proto.graph, program))
        self._fastest = Assembly(self._rewritten.program if self._rewritten else program)
        self._requests: dict[tuple[tuple[str, ...], tuple[str, ...]], _Request] = {}
        self._usual = self._request(tuple(self.input_names), tuple(self.output_names))

    @cached_property
    def program(self) -> Program:
        """The model as it was written, with any weights that the planner has packed."""
        for slot, unpack in self._rewritten.unpackers.items() if self._rewritten else ():
            self._program.constants[slot] = unpack()
        return self._program

    @cached_property
    def _assembly(self) -> Assembly:
        return Assembly(self.program) if self._rewritten else self._fastest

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
        if not isinstance(feeds, _MAPPINGS) or isinstance(output_names, str):
            raise TypeError("run takes a list of output names, or None, and a dict of inputs")
        names = tuple(self.output_names if output_names is None else output_names)
        request = self._request(tuple(feeds), names)
        if intermediate:
            names = tuple(self._program.named)
            request = self._request(tuple(feeds), names)
        values = list(map(operator.call, request.checks, feeds.values()))
        hooks = None
        if self.verbose >= 2:
            hooks = Hooks(self.program, Trace(self.program, feeds, self.verbose))
        results = self._execute(request, values, hooks)
        return dict(zip(names, results, strict=True)) if intermediate else results

    def run_in_order(self, *inputs: Value, hooks: Hooks | None = None) -> list[Value]:
        """The outputs, for inputs in the order of `input_names`."""
        if len(inputs) != len(checks := self._usual.checks):
            raise ValueError(
                f"the model takes the inputs {self.input_names}, but got {len(inputs)}"
            )
        return self._execute(self._usual, list(map(operator.call, checks, inputs)), hooks)

    def _execute(self, request: _Request, values: list[Value], hooks: Hooks | None) -> list[Value]:
        if request.rewritten and not hooks and lib.ol_get_isa() != lib.OL_PLAIN:
            # If this fails, the model runs as it was written. So a fused node may refuse shapes
            # that it was not made for, and every error names a node of the user's.
            with suppress(ValueError, Unsupported, MemoryError):
                return execute(self._program, request.rewritten, values, self._hooks)
        if not request.as_written:
            request.as_written = self._assembly.plan(request.feeds, request.results)
        return execute(self._program, request.as_written, values, hooks or self._hooks)

    def _request(self, fed: tuple[str, ...], wanted: tuple[str, ...]) -> _Request:
        if request := self._requests.get((fed, wanted)):
            return request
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
        if len(self._requests) >= _KEPT_REQUESTS:
            self._requests.clear()
        feeds, results = [named[name] for name in fed], [named[name] for name in wanted]
        is_usual = len(fed) == len(self.input_names) and set(wanted) <= set(self.output_names)
        plan = self._fastest.plan(feeds, results) if self._rewritten and is_usual else None
        request = _Request([self._checks[name] for name in fed], feeds, results, plan)
        self._requests[fed, wanted] = request
        return request

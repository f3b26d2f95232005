"""A test case: a name and a few facts, until someone asks for its model."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import onnx

from .arithmetic import ieee_arithmetic
from .compare import Mismatch, compare_outputs, show_element
from .contract import Answer, Overrides, Runtime, copy_model
from .criterion import Criterion, Tolerance
from .element_types import element_type
from .errors import Unsupported
from .graphs import fed_inputs
from .judging import Direct, judge
from .outcome import PASSED, Outcome
from .pretty import pretty_onnx, pretty_value
from .values import Value, describe

SHOWN_MODEL_LINES = 30
SHOWN_INPUTS = 8


class TestMode(enum.StrEnum):
    __test__ = False

    NODE = "node"
    BENCHMARK = "benchmark"


class DataSet(NamedTuple):
    inputs: list[Value]
    outputs: list[Value]


@dataclass(frozen=True)
class Content:
    """What a case is made of, once built."""

    model: onnx.ModelProto
    data_sets: list[DataSet]
    criteria: list[list[Criterion]]  # for each data set, for each output
    overrides: Sequence[Overrides] = ()  # for each data set, if any has some
    refill: bool = False  # whether a session's runs may be given the same arrays

    def __post_init__(self) -> None:
        """Fed inputs come first, so that a runtime may pair them with `graph.input` by position."""
        graph = self.model.graph
        if len(graph.input) > 1 and (graph.initializer or graph.sparse_initializer):
            fed = {info.name for info in fed_inputs(graph)}
            if any(info.name not in fed for info in graph.input[: len(fed)]):
                object.__setattr__(self, "model", copy_model(self.model))
                self.model.graph.input.sort(key=lambda info: info.name not in fed)

    @classmethod
    def with_tolerance(
        cls, model: onnx.ModelProto, data_sets: list[DataSet], atol: float, rtol: float
    ) -> "Content":
        criterion = Criterion(atol, rtol)
        return cls(model, data_sets, [[criterion] * len(data.outputs) for data in data_sets])

    def overrides_of(self, position: int) -> Overrides:
        return self.overrides[position] if self.overrides else {}

    def with_overrides_fed(self) -> "Content":
        """If every data set overrides the same initializers, these are inputs like any other."""
        names = {frozenset(overrides) for overrides in self.overrides}
        if len(names) != 1 or not (fed := names.pop()):
            return self
        model, before = copy_model(self.model), [i.name for i in fed_inputs(self.model.graph)]
        for index in reversed(range(len(model.graph.initializer))):
            if model.graph.initializer[index].name in fed:
                del model.graph.initializer[index]
        data_sets = []
        for data, overrides in zip(self.data_sets, self.overrides, strict=True):
            values = {**dict(zip(before, data.inputs, strict=True)), **overrides}
            data_sets.append(
                data._replace(inputs=[values[i.name] for i in fed_inputs(model.graph)])
            )
        return replace(self, model=model, data_sets=data_sets, overrides=())

    @ieee_arithmetic()
    def judge(
        self,
        position: int,
        answer: Answer,
        atol: float | None = None,
        rtol: float | None = None,
        factor: float = 1,
    ) -> Mismatch | None:
        """What is wrong with the answer to one data set, with the context a bug report needs."""
        inputs, outputs = self.data_sets[position]
        criteria = [each.overridden(atol, rtol, factor) for each in self.criteria[position]]
        mismatch = compare_outputs(answer.outputs, outputs, criteria, inputs)
        if mismatch is None and answer.altered_input is None:
            return None
        overrides = self.overrides_of(position)
        names = [*(info.name for info in fed_inputs(self.model.graph)), *overrides]
        if mismatch is None:
            altered = names[answer.altered_input or 0]
            return Mismatch("altered input", f"input {altered!r} was altered")
        place, inputs = "", [*inputs, *overrides.values()]
        shape = None
        if mismatch.output is not None:
            place += f"output {self.model.graph.output[mismatch.output].name!r}: "
            shape = getattr(outputs[mismatch.output], "shape", None)
        shown = [
            _show_input(name, value, mismatch.index, shape)
            for name, value in zip(names[:SHOWN_INPUTS], inputs, strict=False)
        ]
        if not mismatch.details and mismatch.expected is not None:  # a wrong shape or type
            known = mismatch.actual is not None and element_type(mismatch.actual.dtype)
            actual = pretty_value(mismatch.actual) if known else describe(mismatch.actual)
            shown[:0] = f"expected:  {pretty_value(mismatch.expected)}", f"actual:    {actual}"
        details = (*mismatch.details, *shown)
        return replace(mismatch, summary=place + mismatch.summary, details=details)

    def model_text(self) -> str:
        lines = pretty_onnx(self.model).splitlines()
        if len(lines) > SHOWN_MODEL_LINES:
            lines[SHOWN_MODEL_LINES:] = [f"... and {len(lines) - SHOWN_MODEL_LINES} more lines"]
        return "\n".join(lines)


def _show_input(
    name: str, value: Value, index: tuple[int, ...] | None, shape: tuple[int, ...] | None
) -> str:
    """The input and, if it broadcasts to the output, its element at the bad index."""
    text = f"input {name!r}: {pretty_value(value)}"
    if index and shape and isinstance(value, np.ndarray) and value.size > 1:
        pairs = zip(reversed(value.shape), reversed(shape), strict=False)
        if value.ndim <= len(shape) and all(dim in (1, full) for dim, full in pairs):
            text += f"; at that index {show_element(np.broadcast_to(value, shape), index)}"
    return text


@dataclass(eq=False, slots=True)
class TestCase:
    """A model, inputs for it, and the outputs that a runtime must give."""

    __test__ = False

    name: str
    build: Callable[[], Content] = field(repr=False)
    kind: str = "node"  # or "model", and for official cases "simple" or "real"
    tags: frozenset[str] = frozenset()
    mode: TestMode = TestMode.NODE
    op_type: str = ""  # the operator under test, if there is just one
    domain: str = ""
    opset: int = 0  # what the model imports of that domain
    dtypes: Sequence[str] = ()  # element types; the one under test comes first
    operators: Sequence[str] = ()  # for a model of several nodes, all of theirs
    # For a case that is planned and not stored: the same at the first of these opsets that allows.
    replan: "Callable[[Sequence[int]], TestCase | None] | None" = field(default=None, repr=False)
    at_opset: int = 0  # the opset that it was moved to, if any
    _content: Content | None = field(default=None, repr=False, init=False)

    @ieee_arithmetic()
    def load(self) -> Content:
        """The content, built anew unless `model` or `data_sets` already keeps it."""
        return self._content or self.build()

    def _kept(self) -> Content:
        self._content = self.load()
        return self._content

    @property
    def model_name(self) -> str:
        return self.name

    @property
    def model(self) -> onnx.ModelProto:
        return self._kept().model

    @property
    def data_sets(self) -> list[DataSet]:
        return self._kept().data_sets

    def _criteria(self) -> Sequence[Criterion]:
        return [criterion for row in self._kept().criteria for criterion in row]

    @property
    def atol(self) -> float:
        """The greatest absolute tolerance of any element."""
        return max((float(np.max(c.atol, initial=0)) for c in self._criteria()), default=0.0)

    @property
    def rtol(self) -> float:
        return max((criterion.rtol for criterion in self._criteria()), default=0.0)

    def assert_allclose(
        self, rt: Runtime, atol: float | None = None, rtol: float | None = None
    ) -> None:
        """Run `rt`, and raise AssertionError if it is wrong. Tolerances apply to floats only."""
        __tracebackhide__ = True
        content = self.load()
        verdict = judge(content, Direct(rt), Tolerance(atol, rtol))
        if verdict.exception:
            if verdict.run and verdict.outcome is not Outcome.UNSUPPORTED:
                verdict.exception.add_note(f"{self.name}: {verdict.message}")
            raise verdict.exception
        if verdict.outcome is Outcome.UNSUPPORTED:
            raise Unsupported(verdict.message)
        if verdict is not PASSED:
            lines = [f"{self.name}: {verdict.message}", *verdict.details.splitlines()]
            raise AssertionError("\n".join([*lines, "", content.model_text()]))

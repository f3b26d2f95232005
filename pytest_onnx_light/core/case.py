"""A test case: a name and a few facts, until someone asks for its model."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import onnx

from .compare import Mismatch, compare_outputs, show_element
from .contract import Answer, Runtime, ask, copy_model
from .criterion import Criterion
from .graphs import fed_inputs
from .pretty import pretty_onnx, pretty_value
from .values import Value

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

    @classmethod
    def with_tolerance(
        cls, model: onnx.ModelProto, data_sets: list[DataSet], atol: float, rtol: float
    ) -> "Content":
        criterion = Criterion(atol, rtol)
        return cls(model, data_sets, [[criterion] * len(data.outputs) for data in data_sets])

    def judge(
        self, position: int, answer: Answer, atol: float | None = None, rtol: float | None = None
    ) -> Mismatch | None:
        """What is wrong with the answer to one data set, with the context a bug report needs."""
        inputs, outputs = self.data_sets[position]
        criteria = [criterion.overridden(atol, rtol) for criterion in self.criteria[position]]
        mismatch = compare_outputs(answer.outputs, outputs, criteria, inputs)
        names = [info.name for info in fed_inputs(self.model.graph)]
        if mismatch is None:
            if answer.altered_input is None:
                return None
            return Mismatch("altered input", f"input {names[answer.altered_input]!r} was altered")
        place = f"data set {position}, " if len(self.data_sets) > 1 else ""
        shape = None
        if mismatch.output is not None:
            place += f"output {self.model.graph.output[mismatch.output].name!r}: "
            shape = getattr(outputs[mismatch.output], "shape", None)
        shown = [
            _show_input(name, value, mismatch.index, shape)
            for name, value in zip(names[:SHOWN_INPUTS], inputs, strict=False)
        ]
        return Mismatch(mismatch.cause, place + mismatch.summary, (*mismatch.details, *shown))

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
    dtypes: tuple[str, ...] = ()  # element types; the one under test comes first
    operators: tuple[str, ...] = ()  # for a model of several nodes, all of theirs
    _content: Content | None = field(default=None, repr=False, init=False)

    def load(self) -> Content:
        """The content, built anew unless `model` or `data_sets` already keeps it."""
        return self._content or self.build()

    def _kept(self) -> Content:
        self._content = self.load()
        return self._content

    @property
    def model_name(self) -> str:
        return self.name.removeprefix("test_")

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
        for position, data in enumerate(content.data_sets):
            answer = ask(partial(rt, copy_model(content.model)), data.inputs)
            if mismatch := content.judge(position, answer, atol, rtol):
                lines = [f"{self.name}: {mismatch.summary}", *mismatch.details]
                raise AssertionError("\n".join([*lines, "", content.model_text()]))

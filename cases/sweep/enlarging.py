"""An operator's scenarios again, at the sizes where runtimes switch to their fast paths."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.case import Content, TestCase
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.values import Value

from .operands import Context, Data, Operand, Special, as_operand
from .plan import case_name, home_case, schemas_in_force
from .records import RECORDS, SOURCES
from .scenario import Record, Scenario, Types, phrase
from .sessions import at_home, session_case, walk_cases
from .variations import Base, joined

# Those for which runtimes have kernels of their own.
TUNED = (t.FLOAT32, t.FLOAT16, t.FLOAT64, t.INT32, t.INT64, t.INT8, t.UINT8, t.BOOL, t.BFLOAT16)
# Designs do not say which of their axes and indices an earlier opset forbids.
DESIGNED_FROM = 13


def _from_both_ends(count: int, period: int) -> Array:
    forward = np.arange(count)
    return np.asarray(np.minimum(forward, forward[::-1]) % period)


class Resized(Operand):
    """Random data is drawn afresh. Listed values repeat, so that the first is also the last."""

    def __init__(self, operand: Operand, shape: tuple[int, ...]) -> None:
        super().__init__(operand.type, operand.like, operand.constant)
        self.operand, self.shape = operand, shape

    def suits(self, type_: ElementType) -> bool:
        return self.operand.suits(type_)

    def tags(self, type_: ElementType) -> frozenset[str]:
        return self.operand.tags(type_)

    def make(self, type_: ElementType, context: Context) -> Value:
        if isinstance(self.operand, Data) and self.operand.shape:
            return self._drawn(copy(self.operand), type_, context)
        small = self.operand.make(type_, context)
        if small.size == 1:  # a bound, a scale or an exponent
            return small
        if small.ndim == len(self.shape):
            return small[np.ix_(*map(_from_both_ends, self.shape, small.shape))]
        places = _from_both_ends(int(np.prod(self.shape)), small.size)
        return small.reshape(-1)[places].reshape(self.shape)

    def _drawn(self, data: Data, type_: ElementType, context: Context) -> Value:
        data.shape, data.distinct = self.shape, False
        values = data.make(type_, context)
        if isinstance(data, Special):  # at both ends, and for each input in another place
            position = len(context.inputs)
            values.flat[[position, -1 - position]] = data.listed(type_)[0]
        return values


@dataclass(frozen=True)
class Enlarger:
    """What a design is given: the operator's record, and copies of its scenarios."""

    record: Record

    @property
    def types(self) -> list[ElementType]:
        """The tuned types that the operator's first input takes, the most used first."""
        allowed = schemas_in_force(self.record.domain, self.record.name)[0].input_at(0)
        return [type_ for type_ in TUNED if type_ in allowed.element_types()]

    def scenario(self, name: str) -> Scenario:
        return next(scenario for scenario in self.record.scenarios if scenario.name == name)

    def __call__(
        self, source: str, label: str, *inputs: Any, types: Types | None = None, **named: Any
    ) -> Scenario:
        """The scenario named `source`, with its tags. A tuple resizes the input in its place, and
        anything else replaces it."""
        scenario = copy(self.scenario(source))
        scenario.name, scenario.named = phrase(source, label), scenario.named | named
        scenario.types, scenario.inputs = types or scenario.types, list(scenario.inputs)
        for position, (old, new) in enumerate(zip(scenario.inputs, inputs, strict=False)):
            if old and isinstance(new, tuple):
                scenario.inputs[position] = Resized(old, new)
            else:
                scenario.inputs[position] = as_operand(new)
        return scenario


Design: TypeAlias = Callable[[Enlarger], Iterable[Any]]
Maker: TypeAlias = Callable[[Record, Any], Iterable[TestCase]]  # from what a design yields


@dataclass(frozen=True)
class _Application:
    operator: str
    design: Design
    make: Maker

    @property
    def name(self) -> str:
        return f"{self.operator} {self.design.__module__}.{self.design.__name__}"


def _cases(application: _Application, thorough: bool) -> Iterator[TestCase]:
    record = next(record for record in RECORDS.values() if record.name == application.operator)
    if schemas_in_force(record.domain, record.name):  # the installed onnx may lack it
        for item in application.design(Enlarger(record)):
            yield from application.make(record, item)


def _register(make: Maker, operators: str) -> Callable[[Design], Design]:
    def register(design: Design) -> Design:
        applications = (_Application(name, design, make) for name in operators.split())
        SOURCES.extend(partial(_cases, application) for application in applications)
        return design

    return register


def _single(word: str, record: Record, scenario: Scenario) -> Iterator[TestCase]:
    scenario = copy(scenario)
    scenario.name = phrase(word, scenario.name)
    case = home_case(record, scenario, "big")
    if case and "trivial" not in case.tags:
        if replan := case.replan:
            oldest = min(case.opset, DESIGNED_FROM)
            case.replan = lambda opsets: replan([opset for opset in opsets if opset >= oldest])
        yield case


def _big_bases(record: Record, scenarios: Sequence[Scenario]) -> list[Base]:
    return [replace(base, tags=base.tags | {"big"}) for base in at_home(record, scenarios)]


def _walked(record: Record, scenario: Scenario) -> Iterator[TestCase]:
    for base in _big_bases(record, [scenario]):
        yield from walk_cases(case_name(record, "session_mid", scenario.name), base)


def _in_order(name: str, bases: Sequence[Base]) -> Content:
    return joined(name, [base.run(f"{name} {run}") for run, base in enumerate(bases)])


def _in_turn(record: Record, scenarios: Sequence[Scenario]) -> Iterator[TestCase]:
    if not (bases := _big_bases(record, scenarios)):
        return
    for word, order in (("", bases), ("backwards", bases[::-1])):
        name = case_name(record, "session", scenarios[0].name, word)
        yield session_case(name, partial(_in_order, name, [*order, order[0]]), *order)


# Each of these registers a design for some operators, whose names are parted by spaces.
# A scenario gives one case, in the first of its types, and none if that would be trivial:
big = partial(_register, partial(_single, "big"))  # test_cc_<operator>_big_<scenario>
midsize = partial(_register, partial(_single, "mid"))  # test_cc_<operator>_mid_<scenario>
# A scenario gives its walks, test_cc_<operator>_session_mid_<scenario>_<walk>:
walked = partial(_register, _walked)
# A list of scenarios with one model gives a session of them, and one in the opposite order:
in_turn = partial(_register, _in_turn)

"""Fitting a scenario to one version's schema, and choosing element types for it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.schemas import TENSOR, Parameter, Schema

from .operands import Operand, as_operand
from .scenario import Record, Scenario

Binding: TypeAlias = dict[str, ElementType]  # by the name of an input or output

# The type that a scenario runs in unless it asks for others.
_FIRST_INPUT_ORDER = (t.FLOAT32, t.INT32, t.INT64, t.UINT8, t.INT8, t.BOOL, t.STRING)
_OTHER_ORDER = (t.FLOAT32, t.INT64, t.UINT8, t.INT8, t.INT32, t.BOOL, t.STRING)
FORMS = (
    TENSOR,
    "seq(tensor({}))",
    "optional(tensor({}))",
    "optional(seq(tensor({})))",
    "seq(map(int64, {}))",
    "seq(map(string, {}))",
)


@dataclass
class Variable:
    """Inputs and outputs that share a type. The first of them lends it its name."""

    names: list[str]
    candidates: list[ElementType]
    requested: Sequence[ElementType] | None = None
    fixed: bool = False


@dataclass
class Fit:
    record: Record
    scenario: Scenario
    schema: Schema
    inputs: list[Operand | None]
    attributes: dict[str, Any]
    variables: dict[str, Variable] = field(default_factory=dict)

    def constrain(self, parameter: Parameter, form: str | None, operand: Operand | None) -> None:
        forms = [form] if form else [f for f in FORMS if parameter.element_types(f)][:1]
        allowed = parameter.element_types(*forms)
        variable = self.variables.setdefault(parameter.variable, Variable([], list(allowed)))
        if parameter.name not in variable.names:
            variable.names.append(parameter.name)
        if operand and operand.type:
            allowed, variable.fixed = (operand.type,) if operand.type in allowed else (), True
        variable.candidates = [
            c for c in variable.candidates if c in allowed and (not operand or operand.suits(c))
        ]

    def constrain_named(self, name: str, operand: Operand | None) -> Variable | None:
        for parameter in (*self.schema.inputs, *self.schema.outputs):
            if parameter.name == name:
                if operand or parameter.variable not in self.variables:
                    form = operand.form if operand and operand.form != TENSOR else None
                    self.constrain(parameter, form, operand)
                elif name not in (names := self.variables[parameter.variable].names):
                    names.append(name)
                return self.variables[parameter.variable]
        return None

    def complete(self, chosen: Binding) -> Binding | None:
        """All the types, given some; None if the version or the record does not allow that."""
        binding: Binding = {}
        tied = self.record.tied
        # A tie holds both ways, so that sweeping either end moves the other.
        chosen = {tied[n]: type_ for n, type_ in chosen.items() if self.binds(n, type_)} | chosen
        ordered = sorted(self.variables.values(), key=lambda v: any(n in tied for n in v.names))
        first = next(iter(self.variables.values()), None)
        for variable in ordered:
            names, options = variable.names, variable.candidates
            pick = next((chosen[name] for name in names if name in chosen), None)
            if pick is None:
                wishes = [binding.get(tied[name]) for name in names if name in tied]
                wishes += [self.record.defaults.get(name) for name in names]
                wishes += _FIRST_INPUT_ORDER if variable is first else _OTHER_ORDER
                pick = next((wish for wish in wishes if wish and wish in options), options[0])
            if pick not in options:
                return None
            binding.update(dict.fromkeys(names, pick))
        accepts = self.record.accepts
        return binding if not accepts or accepts(binding, self.schema.version) else None

    def binds(self, name: str, type_: ElementType) -> bool:
        """Does choosing this type for `name` also set the type that it is tied to?"""
        leader = self.record.tied.get(name)
        return any(leader in v.names and type_ in v.candidates for v in self.variables.values())

    def requested(self) -> Iterator[Binding]:
        """The bindings that the scenario asks for."""
        asked = {
            v.names[0]: v.requested for v in self.variables.values() if v.requested is not None
        }
        for types in itertools.product(*asked.values()):
            if (binding := self.complete(dict(zip(asked, types, strict=True)))) is not None:
                yield binding

    def swept(self) -> Iterator[Binding]:
        """Each type of each variable about which the scenario says nothing, in turn."""
        asked = [v.names[0] for v in self.variables.values() if v.requested]
        base = next(self.requested(), {})
        if asked and not base:
            return
        kept = {name: base[name] for name in asked}
        for variable in self.variables.values():
            for type_ in variable.candidates if variable.requested is None else ():
                if binding := self.complete(kept | {variable.names[0]: type_}):
                    yield binding


def _place_inputs(scenario: Scenario, schema: Schema) -> tuple[list[Any], dict[str, Any]] | None:
    inputs, attributes = list(scenario.inputs), {}
    attribute_names = {name.lower(): name for name in schema.attribute_types}
    positions = {parameter.name.lower(): i for i, parameter in enumerate(schema.inputs)}
    for key, value in scenario.named.items():
        if value is None:
            continue
        if key.lower() in attribute_names:
            attributes[attribute_names[key.lower()]] = value
        elif (position := positions.get(key.lower())) is not None:
            inputs += [None] * (position + 1 - len(inputs))
            inputs[position] = as_operand(value)
        else:
            return None
    while inputs and inputs[-1] is None:
        inputs.pop()
    native = schema.native
    fits = (
        native.min_input <= len(inputs) <= native.max_input
        and all(operand or schema.input_at(i).optional for i, operand in enumerate(inputs))
        and schema.required <= attributes.keys()
        and max(scenario.outputs or [0]) < native.max_output
    )
    return (inputs, attributes) if fits else None


def fit(record: Record, scenario: Scenario, schema: Schema) -> Fit | None:
    """None if this version cannot express the scenario."""
    placed = scenario.since <= schema.version <= scenario.until and _place_inputs(scenario, schema)
    if not placed:
        return None
    result = Fit(record, scenario, schema, *placed)
    for position, operand in enumerate(result.inputs):
        parameter = schema.input_at(position)
        if operand and operand.type and not parameter.homogeneous:
            if operand.type not in parameter.element_types(operand.form):
                return None
        elif operand:
            result.constrain(parameter, operand.form, operand)
    for value in (*result.attributes.values(), *scenario.captured.values()):
        if (
            isinstance(value, Operand)
            and value.like
            and not result.constrain_named(value.like, value)
        ):
            return None
    if isinstance(scenario.types, Mapping):
        for name, types in scenario.types.items():
            if not (variable := result.constrain_named(name, None)):
                return None
            variable.fixed = isinstance(types, ElementType)
            variable.requested = [types] if isinstance(types, ElementType) else types
    elif scenario.types is not None:
        next(iter(result.variables.values())).requested = scenario.types
    for parameter in schema.outputs:
        if parameter.variable in result.variables:
            result.constrain_named(parameter.name, None)
    return result if all(v.candidates for v in result.variables.values()) else None

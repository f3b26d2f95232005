"""Building a planned case: its inputs, its node, and the oracle's outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper

from pytest_onnx_light.core.case import Content, DataSet
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import FLOAT32, INT64, STRING, ElementType
from pytest_onnx_light.core.graphs import declared_element_type
from pytest_onnx_light.core.schemas import OLDEST_OPSET, TENSOR, Parameter
from pytest_onnx_light.core.tensors import array_to_tensor
from pytest_onnx_light.core.values import Value

from .accuracy import Result, settle
from .binding import FORMS, Binding, Fit
from .consulting import consult, keywords_for, widened
from .modelling import COMPANION_OPSETS, declare, stamp
from .operands import Computed, Context, Operand

_LIST_TYPES = {AttributeProto.INTS: INT64, AttributeProto.STRINGS: STRING}
_SCALARS = {AttributeProto.INT: int, AttributeProto.FLOAT: float}
_LISTS = {AttributeProto.INTS: int, AttributeProto.FLOATS: float, AttributeProto.STRINGS: str}


def make_attribute(name: str, kind: Any, value: Any, context: Context) -> AttributeProto:
    if isinstance(value, AttributeProto):  # as an earlier run of a session has it
        return value
    if isinstance(value, Computed):
        value = value.function(context)
    if isinstance(value, Operand):
        type_ = value.type or context.types.get(value.like or "") or _LIST_TYPES.get(kind, FLOAT32)
        value = value.make(type_, context)
    if kind in _SCALARS:
        value = _SCALARS[kind](np.asarray(value).item())
    elif kind in _LISTS:
        value = [_LISTS[kind](item) for item in np.array(value, object).flat]
    elif isinstance(value, np.ndarray):
        value = array_to_tensor(value)
    return helper.make_attribute(name, value, attr_type=kind)


def _consult(
    fitted: Fit, node: onnx.NodeProto, context: Context, captured: dict[str, Value]
) -> list[Result]:
    oracle = fitted.scenario.oracle or fitted.record.oracle
    extras = {"version": context.version, "types": context.types, "output_count": len(node.output)}
    keywords = keywords_for(oracle, node.attribute, fitted.schema.defaults, **extras)
    return consult(oracle, context.inputs, keywords | captured)


def _value_name(parameter: Parameter, position: int) -> str:
    return f"{parameter.name}_{position}" if parameter.variadic else parameter.name


def output_positions(fitted: Fit) -> Sequence[int]:
    required = [i for i, parameter in enumerate(fitted.schema.outputs) if not parameter.optional]
    return fitted.scenario.outputs or required or [0]


def _output_names(fitted: Fit, taken: list[str]) -> list[str]:
    schema, wanted = fitted.schema, output_positions(fitted)
    names = [_value_name(schema.output_at(i), i) for i in range(max(wanted) + 1)]
    return [(f"{n}_out" if n in taken else n) if i in wanted else "" for i, n in enumerate(names)]


def _output_form(fitted: Fit, parameter: Parameter, value: Value) -> str:
    for position, operand in enumerate(fitted.inputs):
        twin = fitted.schema.input_at(position)
        if operand and parameter.homogeneous and twin.variable == parameter.variable:
            return operand.form
    forms = [form for form in FORMS if parameter.element_types(form)]
    if value is None:
        forms = [form for form in forms if form.startswith("optional")]
    elif isinstance(value, list):
        key = next((key for item in value if isinstance(item, dict) for key in item), None)
        word = "seq" if key is None else "map(string" if isinstance(key, str) else "map(int64"
        forms = [form for form in forms if word in form]
    return forms[0] if forms else TENSOR


def _output_type(
    parameter: Parameter, form: str, binding: Binding, model: onnx.ModelProto, name: str
) -> ElementType:
    if parameter.name in binding:
        return binding[parameter.name]
    if len(allowed := parameter.element_types(form)) == 1:
        return allowed[0]
    graph = onnx.shape_inference.infer_shapes(model).graph
    inferred = (declared_element_type(i.type) for i in graph.value_info if i.name == name)
    if type_ := next(inferred, None):
        return type_
    raise ValueError(f"the type of {name} is not known: its oracle must give Result(type=)")


def build(name: str, fitted: Fit, binding: Binding, opset: int, tags: frozenset[str]) -> Content:
    schema, scenario = fitted.schema, fitted.scenario
    context = Context(Draws(name), schema.version, opset, binding, [])
    opsets = {"": COMPANION_OPSETS.get(schema.domain, OLDEST_OPSET)} | {schema.domain: opset}
    model = stamp(onnx.GraphProto(name=name), opsets)
    graph = model.graph
    node = graph.node.add(op_type=schema.name, domain=schema.domain or None)

    inputs = []
    for position, operand in enumerate(fitted.inputs):
        parameter = schema.input_at(position)
        node.input.append(_value_name(parameter, position) if operand else "")
        type_ = operand and (operand.type or binding[parameter.name])
        value: Value = operand.make(type_, context) if operand and type_ else None
        context.inputs.append(widened(value))
        if operand and operand.constant:
            graph.initializer.append(array_to_tensor(value, node.input[-1]))
            model.ir_version = max(model.ir_version, 4)
        elif operand and type_:
            graph.input.add(name=node.input[-1], type=declare(operand.form, type_, value))
            inputs.append(value)
    captured = {}
    for key, operand in scenario.captured.items():
        type_ = operand.type or binding[operand.like or ""]
        inputs.append(operand.make(type_, context))
        graph.input.add(name=key, type=declare(operand.form, type_, inputs[-1]))
        captured[key] = widened(inputs[-1])
    for key, value in sorted(fitted.attributes.items()):
        node.attribute.append(make_attribute(key, schema.attribute_types[key], value, context))
    node.output.extend(_output_names(fitted, list(node.input)))

    results = _consult(fitted, node, context, captured)
    outputs, criteria = [], []
    for position, output in enumerate(node.output):
        if output:
            result, parameter = results[position], schema.output_at(position)
            form = result.form or _output_form(fitted, parameter, result.value)
            type_ = result.type or _output_type(parameter, form, binding, model, output)
            value, criterion = settle(
                result, type_, scenario.accuracy or fitted.record.accuracy, tags
            )
            graph.output.add(name=output, type=declare(form, type_, value, scenario.known_shapes))
            outputs.append(value)
            criteria.append(criterion)
    return Content(model, [DataSet(inputs, outputs)], [criteria])

"""The runs of a session: a scenario built again with other values or shapes, as one model."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import onnx

from pytest_onnx_light.core.case import Content, DataSet
from pytest_onnx_light.core.contract import Answer, copy_model
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.graphs import fed_inputs, freeze_inputs, inner_type
from pytest_onnx_light.core.tensors import array_to_tensor, tensor_to_array
from pytest_onnx_light.core.values import Value

from .binding import Binding, Fit
from .building import build
from .operands import Context, Data, Operand

# From an input's position and shape to its shape in another run.
Reshaping: TypeAlias = Callable[[int, tuple[int, ...]], tuple[int, ...]]


class Unfit(Exception):
    """These runs make no session: one is invalid, or they do not share a model."""


class Pinned(Operand):
    """A value that is already made, in the place of the operand `like`."""

    def __init__(self, like: Operand, value: Value) -> None:
        super().__init__(like.type, like.like, like.constant)
        self.form, self.value = like.form, value

    def make(self, type_: ElementType, context: Context) -> Value:
        return self.value


@dataclass(frozen=True)
class Base:
    """A scenario in one version and with one choice of types."""

    fitted: Fit
    binding: Binding
    opset: int
    tags: frozenset[str]

    def run(self, seed: str) -> Content:
        return build(seed, self.fitted, self.binding, self.opset, self.tags)

    def given(self, operands: Mapping[int, Operand]) -> "Base":
        """With other recipes for the inputs at those positions."""
        inputs = [operands.get(position, old) for position, old in enumerate(self.fitted.inputs)]
        return replace(self, fitted=replace(self.fitted, inputs=inputs))

    def name_at(self, position: int) -> str:
        return self.fitted.schema.input_at(position).name

    def type_at(self, position: int) -> ElementType:
        operand = self.fitted.inputs[position]
        return (operand and operand.type) or self.binding[self.name_at(position)]

    def values_in(self, run: Content) -> dict[int, Value]:
        """The node's inputs, by position."""
        graph = run.model.graph
        named = dict(zip((info.name for info in graph.input), run.data_sets[0].inputs, strict=True))
        named |= {tensor.name: tensor_to_array(tensor) for tensor in graph.initializer}
        return {position: named[name] for position, name in enumerate(graph.node[0].input) if name}

    def varied(
        self,
        first: Content,
        seed: str,
        reshaping: Reshaping | None = None,
        kept: Sequence[int] = (),
    ) -> Content:
        """Another run of `first`'s node. Its constants stay, and so do the inputs `kept`."""
        inputs, values = list(self.fitted.inputs), self.values_in(first)
        for position, operand in enumerate(inputs):
            if operand and (operand.constant or position in kept):
                inputs[position] = Pinned(operand, values[position])
            elif reshaping and isinstance(operand, Data):
                inputs[position] = other = copy(operand)
                other.shape = reshaping(position, operand.shape)
        attributes = {
            attribute.name: attribute for attribute in first.model.graph.node[0].attribute
        }
        fitted = replace(self.fitted, inputs=inputs, attributes=attributes)
        try:
            run = replace(self, fitted=fitted).run(seed)
        except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
            raise Unfit from error  # the oracle's way to say that the shapes do not go together
        if reshaping:
            _require_valid(run)
            if _is_left_open(run) and not _is_left_open(first):
                raise Unfit  # a runtime may refuse it, as a reflection wider than the axis
        return run


def _is_left_open(run: Content) -> bool:
    """Does the text define no element of some output?"""
    masks = (each.judged for each in run.criteria[0])
    return any(mask is not None and mask.size and not mask.any() for mask in masks)


def _require_valid(run: Content) -> None:
    """By onnx's shape inference, given the values of all that may be a shape, an axis or a size."""
    model, inputs = copy_model(run.model), run.data_sets[0].inputs
    tensors = (
        (position, value)
        for position, (value, info) in enumerate(zip(inputs, model.graph.input, strict=True))
        if info.type.HasField("tensor_type")
    )
    freeze_inputs(model, {position: value for position, value in tensors if value.ndim < 2})
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError as error:
        raise Unfit from error


def _tensor_type(type_: onnx.TypeProto) -> onnx.TypeProto.Tensor:
    inner = inner_type(type_)
    return type_.tensor_type if inner is None else _tensor_type(inner)


def _dimensions(model: onnx.ModelProto) -> list[onnx.TensorShapeProto.Dimension]:
    infos = (*model.graph.input, *model.graph.output)
    return [dim for info in infos for dim in _tensor_type(info.type).shape.dim]


def but_for_sizes(run: Content) -> bytes:
    """Equal for runs that can share a model."""
    model = copy_model(run.model)
    model.graph.ClearField("name")
    for dim in _dimensions(model):
        dim.Clear()
    return bytes(model.SerializeToString(deterministic=True))


def _is_new(session: Content, position: int, before: int) -> bool:
    return session.judge(position, Answer(session.data_sets[before].outputs)) is not None


def joined(name: str, runs: Sequence[Content]) -> Content:
    """One model, whose sizes are symbolic where the runs differ. Sizes that agree share a name."""
    if len(set(map(but_for_sizes, runs))) > 1:
        raise Unfit
    model = copy_model(runs[0].model)
    model.graph.name = name
    symbols: dict[tuple[int, ...], str] = {}
    for dim, *others in zip(_dimensions(model), *(_dimensions(r.model) for r in runs), strict=True):
        if not all(other.HasField("dim_value") for other in others):
            dim.Clear()
        elif len(set(sizes := tuple(other.dim_value for other in others))) > 1:
            dim.dim_param = symbols.setdefault(sizes, f"size{len(symbols)}")
    data_sets, criteria = [run.data_sets[0] for run in runs], [run.criteria[0] for run in runs]
    session = Content(model, data_sets, criteria, refill=True)
    if not any(_is_new(session, position, 0) for position in range(1, len(runs))):
        raise Unfit  # the first answer would do for all
    return session


def _without(session: Content, names: Sequence[str]) -> list[DataSet]:
    fed = [info.name not in names for info in fed_inputs(session.model.graph)]
    return [
        DataSet([value for value, stays in zip(inputs, fed, strict=True) if stays], outputs)
        for inputs, outputs in session.data_sets
    ]


def _by_name(session: Content, position: int) -> dict[str, Value]:
    names = (info.name for info in fed_inputs(session.model.graph))
    return dict(zip(names, session.data_sets[position].inputs, strict=True))


def _with_initializers(session: Content, values: Mapping[str, Value]) -> onnx.ModelProto:
    model = copy_model(session.model)
    model.ir_version = max(model.ir_version, 4)
    model.graph.initializer.extend(array_to_tensor(value, name) for name, value in values.items())
    return model


def with_weights(session: Content, names: Sequence[str]) -> Content:
    """These inputs, which all runs share, become initializers, as an export's weights are."""
    first = _by_name(session, 0)
    model = _with_initializers(session, {name: first[name] for name in names})
    stay = [info for info in session.model.graph.input if info.name not in names]
    del model.graph.input[:]
    model.graph.input.extend(stay)
    return replace(session, model=model, data_sets=_without(session, names))


def with_default(session: Content, name: str, overriding: Sequence[int]) -> Content:
    """The input gets its first value as an initializer, which those runs override."""
    values = [_by_name(session, run)[name] for run in range(len(session.data_sets))]
    default, other = values[0], values[overriding[0]]
    if default.shape != other.shape or np.array_equal(default, other) or not _is_new(session, 1, 0):
        raise Unfit
    model = _with_initializers(session, {name: default})
    overrides = [{name: value} if run in overriding else {} for run, value in enumerate(values)]
    return replace(session, model=model, data_sets=_without(session, [name]), overrides=overrides)

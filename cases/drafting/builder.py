"""A graph that is evaluated as it is written, so that each step can depend on the values so far."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper

from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import BOOL, FLOAT32, INT64, Array, ElementType
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.schemas import Parameter, Schema, find_schema
from pytest_onnx_light.core.tensors import array_to_tensor

from ..evaluator import Estimate, Evaluator, known
from ..sweep import Context, Data
from .dice import Dice
from .sketch import BROADCASTING, ML, ML_OPSET, Shape, Sketch, Term, Variant, domain_of

MOST_ELEMENTS = 1 << 20


class Unfit(ValueError):
    """The step does not suit this graph."""


@dataclass(frozen=True)
class Source:
    """An input or a constant."""

    array: Array
    fed: bool
    again: Callable[[Shape, int], Array] | None = None  # for a shape, and the number of the run
    resizable: bool = False


def _resolved(value: Any) -> Any:
    return value() if callable(value) else value


def shape_of(sizes: Sequence[Any]) -> Shape:
    """Each is a size or several, or a function that gives them."""
    return tuple(int(n) for size in sizes for n in np.ravel(_resolved(size)))


class Builder(Sketch):
    def __init__(
        self, name: str, variant: Variant, opset: int, tags: frozenset[str] = frozenset()
    ) -> None:
        super().__init__(variant)
        self.name, self.opset, self.tags = name, opset, tags
        self.opsets = {"": opset, ML: ML_OPSET}
        self.dice, self.draws = Dice(name), Draws(name)
        self.manner = {"conventions": "convention" in tags, "tighten": False}
        self.evaluator = Evaluator(self.opsets, **self.manner)  # type: ignore[arg-type]
        self.nodes: list[onnx.NodeProto] = []
        self.terms: dict[str, Term] = {}
        self.sources: dict[str, Source] = {}
        self.rigid: set[str] = set()  # values that keep their shapes through a session

    def needs(self, opset: int) -> None:
        if opset > self.opset:
            raise Unfit(f"it needs opset {opset}")

    def mark(self) -> tuple[int, int]:
        return len(self.nodes), len(self.terms)

    def undo(self, mark: tuple[int, int]) -> None:
        del self.nodes[mark[0] :]
        while len(self.terms) > mark[1]:
            self.sources.pop(self.terms.popitem()[0], None)

    def source(self, source: Source) -> Term:
        name = f"{'x' if source.fed else 'c'}{len(self.terms)}"
        self.sources[name] = source
        self.terms[name] = Term(self, name, source.array.shape, known(source.array))
        return self.terms[name]

    def drawn(self, recipe: Data, type_: ElementType, fed: bool) -> Term:
        if math.prod(recipe.shape) > MOST_ELEMENTS:
            raise Unfit("it is too large")
        context = Context(self.draws, self.opset, self.opset, {}, [])

        def again(shape: Shape, run: int) -> Array:
            resized = copy(recipe)
            resized.shape = shape
            return np.asarray(resized.make(type_, context))

        return self.source(Source(again(recipe.shape, 0), fed, again, resizable=fed))

    def input(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        fed = not self.twisted("folded")
        return self.drawn(Data(*shape_of(shape), **bounds), type or self.type, fed)

    def weight(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        type_ = type or self.type
        usual: dict[str, Any] = {"low": -1, "high": 1} if type_.is_float else {}
        return self.drawn(Data(*shape_of(shape), **usual | bounds), type_, self.twisted("fed"))

    def constant(self, value: Any, type: ElementType | None = None) -> Term:
        return self.source(Source(np.asarray(narrow(_resolved(value), type or self.type)), False))

    def parameter(self, *values: Any, type: ElementType) -> Term:
        arrays = [np.asarray(narrow(_resolved(value), type)) for value in values]
        return self.source(Source(arrays[0], True, lambda _, run: arrays[run % len(arrays)]))

    def _literal(self, value: Any, type_: ElementType, op_type: str) -> Term:
        array = np.asarray(narrow(value, type_))
        if op_type not in BROADCASTING or op_type == "Pow" or not type_.is_float:
            return self.source(Source(array, False))
        other = np.asarray(narrow(np.asarray(value) * 1.5 + np.copysign(0.25, value), type_))
        return self.source(Source(array, False, lambda _, run: other))

    def _literal_type(
        self, value: Any, parameter: Parameter, bound: dict[str, ElementType]
    ) -> ElementType:
        """That of a term with the same type variable, or else the usual one of its kind."""
        allowed, kind = parameter.element_types(), np.asarray(value).dtype.kind
        wishes = [self.type, FLOAT32] if kind == "f" else [BOOL] if kind == "b" else [INT64]
        usual = next((wish for wish in wishes if wish in allowed), allowed[0])
        return bound.get(parameter.variable, usual)

    def node(
        self, op_type: str, inputs: Sequence[Any], keywords: dict[str, Any], outputs: int
    ) -> list[Term]:
        domain = domain_of(op_type)
        schema = find_schema(domain, op_type, self.opsets[domain])
        assert schema
        node, given = onnx.NodeProto(op_type=op_type, domain=domain or None), list(inputs)
        positions = {parameter.name: i for i, parameter in enumerate(schema.inputs)}
        for key, value in keywords.items():
            if key in schema.attribute_types:
                node.attribute.append(_attribute(schema, key, _resolved(value)))
            elif key in positions:
                given += [None] * (positions[key] + 1 - len(given))
                given[positions[key]] = value
            else:
                raise Unfit(f"{op_type} has no {key} in opset {self.opset}")
        while given and given[-1] is None:
            given.pop()
        bound = {
            schema.input_at(i).variable: x.known.type
            for i, x in enumerate(given)
            if isinstance(x, Term) and isinstance(x.known, Estimate)
        }
        for position, value in enumerate(map(_resolved, given)):
            if value is not None and not isinstance(value, Term):
                type_ = self._literal_type(value, schema.input_at(position), bound)
                value = self._literal(value, type_, op_type)
            node.input.append(value.name if value else "")
        return self.add(node, range(outputs))

    def add(self, node: onnx.NodeProto, outputs: Sequence[int]) -> list[Term]:
        """Names the outputs at those positions, and evaluates the node."""
        first = len(self.terms)
        names = {position: f"v{first + i}" for i, position in enumerate(outputs)}
        node.output.extend(names.get(position, "") for position in range(max(outputs) + 1))
        self.vet(node)
        found = self.evaluator.node(node, {x: self.terms[x].known for x in node.input if x})
        for name, y in found.items():
            tensor = isinstance(y, Estimate)
            if tensor and not y.grounds <= self.tags:
                raise Unfit(f"{node.op_type} rests on {' and '.join(sorted(y.grounds))}")
            self.terms[name] = Term(self, name, y.value.shape if tensor else (), y)
        self.nodes.append(node)
        return [self.terms[name] for name in found]

    def vet(self, node: onnx.NodeProto) -> None:
        """A chance to refuse a node before it is evaluated."""

    def is_constant(self, name: str) -> bool:
        return name in self.sources and not self.sources[name].fed


def _attribute(schema: Schema, key: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, ElementType):
        value = value.code
    elif isinstance(value, np.ndarray):
        value = array_to_tensor(value)
    kind: Any = schema.attribute_types[key]
    return helper.make_attribute(key, value, attr_type=kind)

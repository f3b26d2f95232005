"""Graphs and functions, a node at a time."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper

from pytest_onnx_light.core.arithmetic import ieee_arithmetic
from pytest_onnx_light.core.graphs import (
    canonical_domain,
    declared_element_type,
    fed_inputs,
    names_read,
    opsets_of,
    subgraphs,
)
from pytest_onnx_light.core.tensors import sparse_to_array, tensor_to_array
from pytest_onnx_light.core.values import Value

from ..training import DOMAIN as TRAINING
from .calls import Call, Unjudgeable, declared, describe_node, look_up
from .containers import CONTAINERS
from .control import CONTROL, Flow, follow
from .estimates import Known, known
from .gradient import gradient
from .nodes import Manner, apply

_DEEPEST_CALL = 64


def needed_nodes(
    nodes: Sequence[onnx.NodeProto], outputs: Iterable[str], given: Iterable[str] = ()
) -> list[onnx.NodeProto]:
    """Those that lead from the given values to the outputs, in order."""
    wanted, needed, known_already = set(outputs), [], set(given)
    for node in reversed(nodes):
        if wanted.intersection(node.output) - known_already:
            needed.append(node)
            wanted.update(names_read(node))
    return needed[::-1]


def _between(
    graph: Sequence[onnx.NodeProto], values: Mapping[str, Known], y: str, point: dict[str, Known]
) -> tuple[list[onnx.NodeProto], dict[str, Known]]:
    """The nodes from the point to y, and all that they read."""
    nodes = needed_nodes(graph, [y], point)
    read = {name for node in nodes for name in names_read(node)}
    return nodes, {name: values[name] for name in read if name in values} | point


def _resolved(node: onnx.NodeProto, given: Mapping[str, onnx.AttributeProto]) -> onnx.NodeProto:
    """A function's node, with the caller's attributes in the place of references."""

    def resolve(inner: onnx.NodeProto) -> None:
        for graph in subgraphs(inner):
            for each in graph.node:
                resolve(each)
        for position in reversed(range(len(inner.attribute))):
            attribute = inner.attribute[position]
            name, reference = attribute.name, attribute.ref_attr_name
            if reference in given:
                attribute.CopyFrom(given[reference])
                attribute.name = name
            elif reference:
                del inner.attribute[position]

    result = onnx.NodeProto()
    result.CopyFrom(node)
    resolve(result)
    return result


class Initializers(Mapping[str, Value]):
    """A graph's, decoded whenever they are read, since they can be large."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._dense = {tensor.name: tensor for tensor in graph.initializer}
        self._sparse = {sparse.values.name: sparse for sparse in graph.sparse_initializer}

    def __getitem__(self, name: str) -> Value:
        if name in self._sparse:
            return sparse_to_array(self._sparse[name])
        return tensor_to_array(self._dense[name])

    def __contains__(self, name: object) -> bool:
        return name in self._dense or name in self._sparse

    def __iter__(self) -> Iterator[str]:
        return iter([*self._dense, *self._sparse])

    def __len__(self) -> int:
        return len(self._dense) + len(self._sparse)


class Constants(Initializers):
    def __getitem__(self, name: str) -> Known:
        return known(super().__getitem__(name))


def fed_values(graph: onnx.GraphProto, inputs: Sequence[Value]) -> dict[str, Known]:
    fed = zip(fed_inputs(graph), inputs, strict=True)
    return {info.name: known(x, declared_element_type(info.type)) for info, x in fed}


class Evaluator:
    """Evaluates nodes under one set of opsets. It keeps no values, so any node may be tried.

    conventions: where the text is silent, expect what practice agrees on
    stepwise:    hold arithmetic and Cast to IEEE 754's rounding at every node
    tighten:     spend time on bounds that would otherwise grow loose; see drift.py
    most_trips:  of a Loop
    """

    def __init__(
        self,
        opsets: Mapping[str, int],
        functions: Iterable[onnx.FunctionProto] = (),
        *,
        conventions: bool = True,
        stepwise: bool = False,
        tighten: bool = True,
        most_trips: int = 100_000,
    ) -> None:
        self._opsets, self._most_trips, self._depth = opsets, most_trips, 0
        self._functions = {(canonical_domain(f.domain), f.name, f.overload): f for f in functions}
        self._manner = Manner(conventions, stepwise, tighten)
        self._draws = np.random.Generator(np.random.PCG64(0))

    @classmethod
    def of(cls, model: onnx.ModelProto, **options: Any) -> "Evaluator":
        return cls(opsets_of(model), model.functions, **options)

    def node(
        self,
        node: onnx.NodeProto,
        values: Mapping[str, Known],
        graph: Sequence[onnx.NodeProto] = (),
    ) -> dict[str, Known]:
        """Its outputs by name, given all that it reads. Raises Unjudgeable.

        Only Gradient needs the other nodes of its graph.
        """
        try:
            if missing := [name for name in node.input if name and name not in values]:
                raise ValueError(f"nothing before it gives its input {missing[0]!r}")
            with ieee_arithmetic(), np.errstate(all="ignore"):
                inputs = [values[name] if name else None for name in node.input]
                if (node.domain, node.op_type) == (TRAINING, "Gradient"):
                    outputs = gradient(self.node, node, inputs, partial(_between, graph, values))
                else:
                    outputs = self._outputs(node, inputs, values)
            named = zip(node.output, outputs[: len(node.output)], strict=True)
            return {name: value for name, value in named if name}
        except Unjudgeable:
            raise
        except Exception as error:  # an oracle checks little, and fails as numpy does
            cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
            raise Unjudgeable(f"{describe_node(node)}: {cause}") from error

    @ieee_arithmetic()
    def run(
        self,
        graph: onnx.GraphProto,
        inputs: Sequence[Value],
        overrides: Mapping[str, Value] | None = None,
    ) -> list[Known]:
        """The outputs for what a runtime is fed, and for initializers that a session replaces."""
        values = fed_values(graph, inputs) | {
            name: known(x) for name, x in (overrides or {}).items()
        }
        return self._body(graph.node, [o.name for o in graph.output], values, Constants(graph))

    def _body(
        self,
        nodes: Sequence[onnx.NodeProto],
        outputs: Sequence[str],
        own: MutableMapping[str, Known],
        *outer: Any,
    ) -> list[Known]:
        values, whole, nodes = ChainMap(own, *outer), nodes, needed_nodes(nodes, outputs)
        last_reader = {name: node for node in nodes for name in names_read(node)}
        for node in nodes:
            own.update(self.node(node, values, whole))
            for name in node.input:
                if last_reader.get(name) is node and name not in outputs:
                    own.pop(name, None)
        if missing := [name for name in outputs if name not in values]:
            raise Unjudgeable(f"nothing gives the output {missing[0]!r}")
        return [values[name] for name in outputs]

    def _outputs(
        self, node: onnx.NodeProto, inputs: list[Known], values: Mapping[str, Known]
    ) -> list[Known]:
        domain = canonical_domain(node.domain)
        if function := self._functions.get((domain, node.op_type, node.overload)):
            return self._call(function, node, inputs)
        if any(subgraphs(node)) and (schema := look_up(node, self._opsets)[1]):
            if not domain and node.op_type in CONTROL:
                return self._control(node, schema.version, inputs, values)
            if schema.native.has_context_dependent_function:  # the text, in nodes
                types = [declared(x).SerializeToString() for x in inputs]
                body = schema.native.get_context_dependent_function(node.SerializeToString(), types)
                return self._call(onnx.FunctionProto.FromString(body), node, inputs, values)
        call = Call.bind(node, inputs, self._opsets, self._manner.conventions)
        if container := CONTAINERS.get(call.name):
            return [container(call)]
        return apply(call, self._manner, self._draws)

    def _control(
        self, node: onnx.NodeProto, version: int, inputs: list[Known], values: Mapping[str, Known]
    ) -> list[Known]:
        def run(graph: onnx.GraphProto, given: Sequence[Known]) -> list[Known]:
            own = {info.name: x for info, x in zip(graph.input, given, strict=False)}
            outputs = [info.name for info in graph.output]
            return self._body(graph.node, outputs, own, Constants(graph), values)

        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        return follow(node.op_type, Flow(inputs, attributes, version, run, self._most_trips))

    def _call(
        self, function: onnx.FunctionProto, node: onnx.NodeProto, inputs: list[Known], *outer: Any
    ) -> list[Known]:
        if self._depth == _DEEPEST_CALL:
            raise ValueError("its function calls itself")
        inner = copy(self)
        inner._opsets, inner._depth = {**self._opsets, **opsets_of(function)}, self._depth + 1
        given = {each.name: each for each in (*function.attribute_proto, *node.attribute)}
        own = dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False))
        nodes = [_resolved(each, given) for each in function.node]
        return inner._body(nodes, function.output[: len(node.output)], own, *outer)

"""What an optimiser needs to find a chain of nodes in a model's main graph, and to change it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pytest_onnx_light.core.contract import copy_model
from pytest_onnx_light.core.graphs import declared_shape, names_read, opsets_of


class Graph:
    """A copy of a model, with the shapes that inference gives."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = copy_model(model)
        self.graph = self.model.graph
        inferred = onnx.shape_inference.infer_shapes(model).graph
        infos = (*inferred.input, *inferred.value_info, *inferred.output)
        self.types = {
            tensor.name: helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
            for tensor in self.graph.initializer
        } | {info.name: info.type for info in infos}

    def chains(self, pattern: Sequence[str]) -> Iterator[tuple[onnx.NodeProto, ...]]:
        """Nodes of which each reads the first output of the one before. "A|B" is either."""
        *before, last = pattern
        for chain in self.chains(before) if before else [()]:
            nodes = self.readers(chain[-1].output[0]) if chain else self.graph.node
            yield from ((*chain, node) for node in nodes if node.op_type in last.split("|"))

    def readers(self, name: str) -> list[onnx.NodeProto]:
        return [node for node in self.graph.node if name in names_read(node)]

    def producer(self, name: str) -> onnx.NodeProto:
        """An empty node for an input or an initializer."""
        return next((node for node in self.graph.node if name in node.output), onnx.NodeProto())

    def uses(self, name: str) -> int:
        return len(self.readers(name)) + sum(info.name == name for info in self.graph.output)

    def shape(self, name: str) -> list:
        """Empty if the rank is unknown."""
        return declared_shape(self.types.get(name, onnx.TypeProto())) or []

    def element_type(self, name: str) -> int:
        return self.types.get(name, onnx.TypeProto()).tensor_type.elem_type

    def constant(self, name: str) -> np.ndarray | None:
        if any(info.name == name for info in self.graph.input) and self.model.ir_version >= 4:
            return None
        tensor = next((each for each in self.graph.initializer if each.name == name), None)
        if name and (node := self.producer(name)).op_type == "Constant":
            tensor = attribute(node, "value")
        return None if tensor is None else numpy_helper.to_array(tensor)

    def operand(self, node: onnx.NodeProto, position: int, name: str = "") -> np.ndarray | None:
        """A constant input, or the attribute `name` that older opsets have in its place."""
        if (value := attribute(node, name)) is not None:
            return np.array(value)
        return self.constant(node.input[position]) if position < len(node.input) else None

    def add(self, value: np.ndarray) -> str:
        name = f"rewritten/{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def insert(self, before: onnx.NodeProto, op_type: str, inputs: list, output: str) -> None:
        position = list(self.graph.node).index(before)
        self.graph.node.insert(position, helper.make_node(op_type, inputs, [output]))

    def set_operand(self, node: onnx.NodeProto, position: int, name: str, value: list) -> None:
        if attribute(node, name) is None:
            node.input[position] = self.add(np.array(value, np.int64))
        else:
            set_attribute(node, name, value)


def attribute(node: onnx.NodeProto, name: str, default=None):
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)


def set_attribute(node: onnx.NodeProto, name: str, value) -> None:
    others = [each for each in node.attribute if each.name != name]
    node.ClearField("attribute")
    node.attribute.extend([*others, helper.make_attribute(name, value)])


def become(node: onnx.NodeProto, op_type: str, *inputs: str) -> None:
    node.CopyFrom(helper.make_node(op_type, inputs, list(node.output)))


def other_input(node: onnx.NodeProto, producer: onnx.NodeProto) -> str:
    return node.input[1] if node.input[0] == producer.output[0] else node.input[0]


def rewritten(
    pattern: Sequence[str], change: Callable[..., bool], model: onnx.ModelProto
) -> onnx.ModelProto | None:
    """The model after `change(graph, *chain)` on each chain, if that reports any change.

    As in an optimiser, a chain counts only if nothing else uses the values within it. A step of
    the pattern that ends in "|shared" lifts that for its output.
    """
    graph, changed = Graph(model), False
    for chain in list(graph.chains(pattern)):
        steps = list(zip(chain, (step.split("|") for step in pattern), strict=True))
        intact = all(node.op_type in step for node, step in steps)
        if intact and all("shared" in s or graph.uses(n.output[0]) == 1 for n, s in steps[:-1]):
            changed |= change(graph, *chain)
    if not changed:
        return None
    graph.graph.ClearField("value_info")
    return graph.model


def opset_of(graph: Graph) -> int:
    return opsets_of(graph.model)[""]


def are_linked(*nodes: onnx.NodeProto) -> bool:
    """Whether each node has the one before as its first input."""
    return all(b.input[0] == a.output[0] for a, b in pairwise(nodes))

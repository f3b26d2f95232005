"""How a seeded bug is written: a function that answers one node, nearly as the C runtime does."""

from collections.abc import Callable
from dataclasses import dataclass

import onnx
from onnx import helper

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.schemas import find_schema


@dataclass(frozen=True)
class Bug:
    name: str
    op_type: str
    kind: str
    answer: Callable


def bug(op_type, kind):
    """Decorates `answer(node)`, which returns the node's outputs as the faulty runtime has them."""
    return lambda answer: Bug(answer.__name__, op_type, kind, answer)


class Node:
    """`inputs` has None for an omitted one. `attributes` includes the schema's defaults."""

    def __init__(self, proto, opsets, inputs, captured=None):
        self.proto, self.opsets, self.inputs = proto, opsets, list(inputs)
        self.captured = captured or {}
        schema = find_schema(proto.domain, proto.op_type, opsets[proto.domain])
        self.version = schema.version
        self.attributes = {
            attribute.name: helper.get_attribute_value(attribute)
            for attribute in (*schema.defaults.values(), *proto.attribute)
        }

    def input(self, position):
        return self.inputs[position] if position < len(self.inputs) else None

    def run(self, inputs=None, *, opset=None, **changes):
        """The right outputs for other inputs, another opset or changed attributes (None drops)."""
        inputs = self.inputs if inputs is None else inputs
        names = ["" if value is None else f"in/{i}" for i, value in enumerate(inputs)]
        for i, name in enumerate(self.proto.input[: len(inputs)]):
            if name and self.inputs[i] is None:  # an empty optional, not an omitted input
                names[i] = f"in/{i}"
        node = onnx.NodeProto(op_type=self.proto.op_type, domain=self.proto.domain, input=names)
        node.output.extend(name and f"out/{i}" for i, name in enumerate(self.proto.output))
        node.attribute.extend(a for a in self.proto.attribute if a.name not in changes)
        node.attribute.extend(
            helper.make_attribute(k, v) for k, v in changes.items() if v is not None
        )
        feeds = {n: v for n, v in zip(names, inputs, strict=True) if n} | self.captured
        graph = onnx.GraphProto(node=[node])
        graph.input.extend(onnx.ValueInfoProto(name=n, type=_kind(v)) for n, v in feeds.items())
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
        opsets = self.opsets | ({node.domain: opset} if opset else {})
        imports = [helper.make_opsetid(*item) for item in opsets.items()]
        return ReferenceEvaluator(onnx.ModelProto(graph=graph, opset_import=imports)).run(
            None, feeds
        )


def _kind(value):
    if value is None:
        return helper.make_optional_type_proto(onnx.TypeProto(tensor_type={}))
    if isinstance(value, list):
        return helper.make_sequence_type_proto(onnx.TypeProto(tensor_type={}))
    if isinstance(value, dict):
        codes = {str: onnx.TensorProto.STRING, int: onnx.TensorProto.INT64}
        key, item = (codes.get(type(x), 1) for x in next(iter(value.items()), (0, 0.0)))
        return helper.make_map_type_proto(key, helper.make_tensor_type_proto(item, []))
    return onnx.TypeProto()

"""Checking a node against its schema, and decoding its attributes."""

import numpy as np
import onnx
from onnx import AttributeProto

from ..core.element_types import Array
from ..core.schemas import Schema
from ..core.values import sparse_to_array, tensor_to_array


def check_node(
    schema: Schema, node: onnx.NodeProto, attributes: dict[str, AttributeProto], fed: list[bool]
) -> None:
    """Raise ValueError unless the counts, and the attributes' names and types, fit the schema."""
    native = schema.native
    counts = (
        ("inputs", len(fed), native.min_input, native.max_input),
        ("outputs", len(node.output), native.min_output, native.max_output),
    )
    for what, count, least, most in counts:
        if not least <= count <= most:
            bound = f"at least {least}" if count < least else f"at most {most}"
            raise ValueError(f"it has {count} {what}, but version {schema.version} takes {bound}")
    for position, present in enumerate(fed):
        parameter = schema.input_at(position)
        if not (present or parameter.optional):
            raise ValueError(f"input {position} ({parameter.name}) cannot be omitted")
    for name, attribute in attributes.items():
        if name not in schema.attribute_types:
            if name.startswith("__"):  # reserved for tools' own notes
                continue
            raise ValueError(f"version {schema.version} has no attribute {name!r}")
        if attribute.type != (wanted := schema.attribute_types[name]):
            wanted_name, given = map(AttributeProto.AttributeType.Name, (wanted, attribute.type))
            raise ValueError(f"attribute {name!r} must be {wanted_name}, but is {given}")
    if missing := schema.required - attributes.keys():
        raise ValueError(f"attribute {min(missing)!r} is missing")


def attribute_to_array(attribute: AttributeProto) -> Array | None:
    """None for the kinds that no kernel reads."""
    match attribute.type:
        case AttributeProto.INT:
            return np.array(attribute.i, np.int64)
        case AttributeProto.INTS:
            return np.array(attribute.ints, np.int64)
        case AttributeProto.FLOAT:
            return np.array(attribute.f, np.float32)
        case AttributeProto.FLOATS:
            return np.array(attribute.floats, np.float32)
        case AttributeProto.STRING:
            return np.array(attribute.s, object)
        case AttributeProto.STRINGS:
            return np.array(list(attribute.strings), object)
        case AttributeProto.TENSOR:
            return tensor_to_array(attribute.t)
        case AttributeProto.SPARSE_TENSOR:
            return sparse_to_array(attribute.sparse_tensor)
    return None

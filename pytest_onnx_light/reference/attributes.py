"""Checking a node against its schema, and decoding its attributes."""

import numpy as np
import onnx
from onnx import AttributeProto

from ..core.element_types import Array
from ..core.schemas import Schema
from .limits import decode_constant

_FIELDS = {
    AttributeProto.INT: "i",
    AttributeProto.INTS: "ints",
    AttributeProto.FLOAT: "f",
    AttributeProto.FLOATS: "floats",
    AttributeProto.STRING: "s",
    AttributeProto.STRINGS: "strings",
    AttributeProto.TENSOR: "t",
    AttributeProto.SPARSE_TENSOR: "sparse_tensor",
    AttributeProto.GRAPH: "g",
}

# The specification gives these a meaning for 0 and 1 only, and readers differ on the rest: onnx's
# shape inference takes keepdims=2 for false, and its reference for true.
_FLAGS = frozenset({
    "align_corners", "allowzero", "antialias", "ceil_mode", "count_include_pad", "exclude_outside",
    "exclusive", "input_forget", "interleaved", "inverse", "is_causal", "keepdims",
    "largest", "new_axis", "noop_with_empty_axes", "onesided", "periodic", "reverse", "saturate",
    "select_last_index", "training_mode", "upper",
})  # fmt: skip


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
        if name in schema.attribute_types:
            _check_attribute(name, attribute, schema.attribute_types[name])
        elif not name.startswith("__"):  # reserved for tools' own notes
            raise ValueError(f"version {schema.version} has no attribute {name!r}")
    if missing := schema.required - attributes.keys():
        raise ValueError(f"attribute {min(missing)!r} is missing")


def _check_attribute(name: str, attribute: AttributeProto, type_: int) -> None:
    if attribute.type != type_:
        wanted, given = map(AttributeProto.AttributeType.Name, (type_, attribute.type))
        raise ValueError(f"attribute {name!r} must be {wanted}, but is {given}")
    for field, _ in attribute.ListFields():
        if field.name != _FIELDS.get(attribute.type) and field.name in _FIELDS.values():
            raise ValueError(f"attribute {name!r} has its value in the wrong field, {field.name}")
    if name in _FLAGS and attribute.i not in (0, 1):
        raise ValueError(f"{name} must be 0 or 1, but is {attribute.i}")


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
            return decode_constant(attribute.t)
        case AttributeProto.SPARSE_TENSOR:
            return decode_constant(attribute.sparse_tensor)
    return None

"""What a case is like, in phrases that follow "with". Passing cases have them too, for contrast."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx

from ...core.case import Content
from ...core.element_types import BY_CODE, BY_DTYPE, Array
from ...core.graphs import all_nodes, canonical_domain, fed_inputs, opsets_of
from ...core.pretty import printable
from ...core.schemas import find_schema
from ...core.tensors import tensor_to_array
from ...core.values import Value

SCANNED_ELEMENTS = 1 << 16  # of each tensor
LONGEST_ATTRIBUTE = 40
_KINDS = {list: "a sequence", dict: "a map", type(None): "an absent optional"}
_ATTRIBUTE = onnx.AttributeProto


def _attribute_traits(attribute: onnx.AttributeProto) -> Iterator[str]:
    name, kind = printable(attribute.name), attribute.type
    yield f"the attribute {name}"
    if kind == _ATTRIBUTE.INT:
        is_type = name in ("to", "dtype", "output_dtype") and attribute.i in BY_CODE
        yield f"{name}={BY_CODE[attribute.i] if is_type else attribute.i}"
        if attribute.i < 0:
            yield f"negative {name}"
        elif attribute.i > 1 and not is_type:
            yield f"{name} above 1"
    elif kind == _ATTRIBUTE.FLOAT:
        yield f"{name}={attribute.f:.6g}"
    elif kind == _ATTRIBUTE.STRING and len(attribute.s) <= LONGEST_ATTRIBUTE:
        yield f"{name}={attribute.s.decode(errors='replace')!r}"
    elif kind == _ATTRIBUTE.INTS and (items := attribute.ints[:LONGEST_ATTRIBUTE]):
        low, high = min(items), max(items)
        if low < 0:
            yield f"negative {name}"
        if high > (neutral := 0 if "pad" in name else 1):
            yield f"{name} above {neutral}"
        if low != high:
            yield f"unequal {name}"


def _value_traits(array: Array, formal: str) -> Iterator[str]:
    """`formal` is the input's name in its operator's schema, if it is not the first."""
    type_ = BY_DTYPE.get(array.dtype)
    if type_ is None or not array.size or not (type_.is_float or type_.is_integer):
        return
    values = array.ravel()[:SCANNED_ELEMENTS]
    if type_.is_float or type_.bits < 8:
        values = values.astype(np.float64)
    low, high = values.min().item(), values.max().item()
    if not (math.isfinite(low) and math.isfinite(high)):
        if math.isnan(low):
            yield "NaN in an input"
        if np.isinf(values).any():
            yield "infinity in an input"
        values = values[np.isfinite(values)]
        low, high = values.min(initial=0), values.max(initial=0)
    if low < 0:
        yield f"negative {formal}" if formal and type_.is_integer else "negative inputs"
    magnitude = max(-low, high)
    if type_.is_float and magnitude > math.sqrt(type_.highest) > 100:
        yield "huge inputs"
    elif type_.is_integer:
        yield from _integer_traits(low, high)


def _integer_traits(low: int, high: int) -> Iterator[str]:
    if max(-low, high) > 2**24:
        yield "integers beyond 2^24"
    if low < -(2**31) or high >= 2**31:
        yield "integers beyond int32"
    if max(-low, high) > 2**53:
        yield "integers beyond 2^53"


def _output_traits(values: Array) -> Iterator[str]:
    type_ = BY_DTYPE.get(values.dtype)
    if type_ and type_.is_float and np.isnan(values).any():
        yield "NaN in an output"
    elif type_ and type_.is_integer and type_.bits >= 32 and values.size:
        yield from _integer_traits(int(values.min()), int(values.max()))


def _tensors(values: Iterable[Value], traits: set[str]) -> list[Array]:
    found = []
    for value in values:
        if isinstance(value, np.ndarray):
            found.append(value)
        elif kind := _KINDS.get(type(value)):
            traits.add(kind)
            found += _tensors(value, traits) if isinstance(value, list) else ()
    return found


def _shape_traits(shapes: Sequence[tuple[int, ...]], role: str) -> Iterator[str]:
    for position, shape in enumerate(shapes):
        if not shape or 0 in shape:
            what = "an empty" if shape else "a rank-0"
            yield f"{what} {role}"
            if position == 0:
                yield f"{what} first {role}"
    if shapes:
        yield f"{role}s of rank {max(map(len, shapes))}"


def _lone_node_traits(model: onnx.ModelProto, formals: dict[str, str]) -> Iterator[str]:
    """Also fills `formals`, from the names of the node's inputs to those in its schema."""
    node = model.graph.node[0]
    domain = canonical_domain(node.domain)
    schema = find_schema(domain, node.op_type, opsets_of(model).get(domain, 0))
    if schema is None or not schema.inputs:
        return
    for position, name in enumerate(node.input[1:], 1):
        formal = schema.input_at(position)
        formals[name] = "" if formal.variable == schema.inputs[0].variable else formal.name
        if formal.optional and name:
            yield f"the input {formal.name}"
        elif formal.variadic and position > 1:
            yield "more than two inputs"
    if len(node.output) > 1:
        yield "several outputs"


def _operands(model: onnx.ModelProto, inputs: Sequence[Value]) -> dict[str, Value]:
    """By name. A lone node's constants are its inputs as much as those that are fed."""
    graph = model.graph
    operands = {info.name: value for info, value in zip(fed_inputs(graph), inputs, strict=False)}
    for tensor in graph.initializer if len(graph.node) == 1 else ():
        if math.prod(tensor.dims) <= SCANNED_ELEMENTS and not tensor.external_data:
            try:
                operands[tensor.name] = tensor_to_array(tensor)
            except (ValueError, TypeError, NotImplementedError):
                continue  # a user's damaged tensor is the runtime's to refuse
    return operands


@np.errstate(all="ignore")
def trait_fields(content: Content, position: int | None = None) -> dict[str, Any]:
    """Fields of a result. They describe the data set that failed, or else all of them."""
    model = content.model
    nodes = [*all_nodes(model.graph), *(node for f in model.functions for node in f.node)]
    traits = {t for node in nodes for a in node.attribute for t in _attribute_traits(a)}
    formals: dict[str, str] = {}
    if len(model.graph.node) == 1:
        traits.update(_lone_node_traits(model, formals))
    if opset := opsets_of(model).get(""):
        traits.add(f"opset {opset}")
    if model.graph.initializer:
        traits.add("an initializer")
    if any(content.overrides):
        traits.add("an overridden initializer")
    if content.data_sets[1:]:
        traits.add("several data sets")
    sizes = [0, 0]
    for data in content.data_sets if position is None else content.data_sets[position:][:1]:
        operands = _operands(model, data.inputs)
        inputs, outputs = _tensors(operands.values(), traits), _tensors(data.outputs, traits)
        for side, (role, tensors) in enumerate((("input", inputs), ("output", outputs))):
            traits.update(_shape_traits([tensor.shape for tensor in tensors], role))
            traits.update(f"{BY_DTYPE.get(t.dtype, t.dtype)} {role}s" for t in tensors)
            sizes[side] = max([sizes[side], *(tensor.size for tensor in tensors)])
        if inputs[1:] and inputs[0].shape != inputs[1].shape:
            traits.add("inputs of different shapes")
        for name, value in operands.items():
            for tensor in _tensors([value], traits):
                traits.update(_value_traits(tensor, formals.get(name, "")))
        for tensor in outputs:
            traits.update(_output_traits(tensor.ravel()[:SCANNED_ELEMENTS]))
    operators = sorted({printable(node.op_type) for node in nodes}) if nodes[1:] else []
    return {"traits": sorted(traits), "sizes": sizes, "operators": operators}

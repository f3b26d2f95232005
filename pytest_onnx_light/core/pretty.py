"""Models and values as text for people."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np
import onnx

from .compare import show_element
from .element_types import BY_CODE, Array, type_of, widen
from .graphs import canonical_domain, declared_shape, inner_type
from .loading import ModelSource, load_model
from .tensors import tensor_to_array
from .values import Value, describe

SHOWN_ELEMENTS = 12
SHOWN_CHARACTERS = 200


def printable(text: str | bytes) -> str:
    """One line that cannot move a terminal's cursor."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> list[str]:
    """The lines of a table, with numbers to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(widths[i]) if i in left else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in cells
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def _type_name(code: int) -> str:
    return BY_CODE[code].name if code in BY_CODE else "?"


def pretty_type(type_: onnx.TypeProto) -> str:
    kind = type_.WhichOneof("value")
    if (inner := inner_type(type_)) is not None:
        key = f"{_type_name(type_.map_type.key_type)}, " if kind == "map_type" else ""
        return f"{str(kind).removesuffix('_type')}({key}{pretty_type(inner)})"
    if kind != "tensor_type":
        return str(kind or "?").removesuffix("_type")
    shape = declared_shape(type_)
    dims = ", ".join("?" if dim is None else printable(str(dim)) for dim in shape or ())
    return _type_name(type_.tensor_type.elem_type) + ("" if shape is None else f"[{dims}]")


def value_range(array: Array) -> str:
    """`in [min, max]` over the elements that are numbers, or nothing."""
    if type_of(array).kind in ("string", "complex"):
        return ""
    numbers = array[~np.isnan(widen(array))] if type_of(array).is_float else array.reshape(-1)
    if not numbers.size:
        return ""
    wide = widen(numbers)
    low, high = (show_element(numbers, (int(i),)) for i in (wide.argmin(), wide.argmax()))
    return f" in [{low}, {high}]"


def pretty_value(value: Value) -> str:
    """A small tensor in full; a large one by its range."""
    if isinstance(value, list):
        items = ", ".join(map(pretty_value, value[:3]))
        return f"[{items}{f', ... {len(value)} in all' if len(value) > 3 else ''}]"
    if not isinstance(value, np.ndarray):
        return printable(repr(value)[:SHOWN_CHARACTERS])
    if value.size > SHOWN_ELEMENTS:
        return describe(value) + value_range(value)
    indices = np.ndindex(value.shape) if value.size else ()  # it would list each vast, empty axis
    return f"{describe(value)} [{', '.join(show_element(value, i) for i in indices)}]"


def _pretty_tensor(tensor: onnx.TensorProto) -> str:
    try:
        return pretty_value(tensor_to_array(tensor))
    except (ValueError, TypeError, NotImplementedError):
        state = "external" if tensor.data_location == onnx.TensorProto.EXTERNAL else "damaged"
        return f"{_type_name(tensor.data_type)}{tuple(tensor.dims)} ({state})"


def _pretty_item(item: object) -> str:
    match item:
        case bytes():
            return repr(item.decode(errors="replace")[:SHOWN_CHARACTERS])
        case float():
            return str(np.float32(item))
        case onnx.TensorProto():
            return _pretty_tensor(item)
        case onnx.SparseTensorProto():
            return f"sparse {_type_name(item.values.data_type)}{tuple(item.dims)}"
        case onnx.TypeProto():
            return pretty_type(item)
        case onnx.GraphProto():
            return f"graph {printable(item.name)}"
        case list():
            more = f", ... {len(item)} in all" if len(item) > SHOWN_ELEMENTS else ""
            return f"[{', '.join(map(_pretty_item, item[:SHOWN_ELEMENTS]))}{more}]"
    return str(item)


def pretty_attribute(node: onnx.NodeProto, attribute: onnx.AttributeProto) -> str:
    if attribute.ref_attr_name:
        text = f"@{printable(attribute.ref_attr_name)}"
    elif attribute.type == onnx.AttributeProto.UNDEFINED:
        text = "?"
    elif attribute.name in ("to", "dtype", "output_dtype") and attribute.i and not node.domain:
        text = _type_name(attribute.i)
    else:
        text = _pretty_item(onnx.helper.get_attribute_value(attribute))
    return f"{printable(attribute.name)}={text}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(printable(name) or '""' for name in names)


def node_signature(node: onnx.NodeProto) -> str:
    """Such as `Cast(input) -> output`."""
    return f"{printable(node.op_type)}({_names(node.input)}) -> {_names(node.output)}"


def pretty_node(node: onnx.NodeProto) -> str:
    notes = [pretty_attribute(node, attribute) for attribute in node.attribute]
    if canonical_domain(node.domain):
        notes.append(f"domain={printable(node.domain)}")
    text = node_signature(node) + (f"  [{', '.join(notes)}]" if notes else "")
    return text + (f"  # {printable(node.name)}" if node.name else "")


def _metadata_lines(entries: Iterable[onnx.StringStringEntryProto], indent: str) -> Iterator[str]:
    for entry in entries:
        yield f"{indent}metadata: {printable(f'{entry.key}={entry.value[:SHOWN_CHARACTERS]}')}"


def _node_lines(nodes: Iterable[onnx.NodeProto], indent: str) -> Iterator[str]:
    for position, node in enumerate(nodes):
        yield f"{indent}{position}: {pretty_node(node)}"
        yield from _metadata_lines(node.metadata_props, indent + "    ")
        for attribute in node.attribute:
            for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield f"{indent}    {printable(attribute.name)}:"
                yield from _graph_lines(graph, indent + "        ")


def _graph_lines(graph: onnx.GraphProto, indent: str) -> Iterator[str]:
    yield f"{indent}graph: {printable(graph.name)}"
    yield from _metadata_lines(graph.metadata_props, indent)
    for info in graph.input:
        yield f"{indent}input: {printable(info.name)} {pretty_type(info.type)}"
    for tensor in graph.initializer:
        yield f"{indent}constant: {printable(tensor.name)} {_pretty_tensor(tensor)}"
    for sparse in graph.sparse_initializer:
        yield f"{indent}constant: {printable(sparse.values.name)} {_pretty_item(sparse)}"
    yield from _node_lines(graph.node, indent)
    for info in graph.output:
        yield f"{indent}output: {printable(info.name)} {pretty_type(info.type)}"


def _model_lines(model: onnx.ModelProto) -> Iterator[str]:
    for opset in model.opset_import:
        yield f"opset: {printable(opset.domain) or 'ai.onnx'} {opset.version}"
    if model.producer_name:
        yield f"producer: {printable(f'{model.producer_name} {model.producer_version}'.strip())}"
    yield from _metadata_lines(model.metadata_props, "")
    yield from _graph_lines(model.graph, "")
    for function in model.functions:
        name = printable(f"{function.domain}.{function.name}")
        yield f"function: {name}({_names(function.input)}) -> {_names(function.output)}"
        yield from _node_lines(function.node, "    ")


def pretty_onnx(model: ModelSource) -> str:
    """A model as text: a line for each opset, input, constant, node and output."""
    on_disk = isinstance(model, str | os.PathLike)
    return "\n".join(_model_lines(load_model(model, external_data=not on_disk)))

"""Questions about a model's structure."""

import math
from collections.abc import Iterator, Mapping, Sequence

import onnx

from .element_types import BY_CODE, Array, ElementType
from .tensors import array_to_tensor


def fed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """The inputs that a runtime is given: those without an initializer."""
    constants = {tensor.name for tensor in graph.initializer}
    constants.update(sparse.values.name for sparse in graph.sparse_initializer)
    return [info for info in graph.input if info.name not in constants]


def freeze_inputs(model: onnx.ModelProto, values: Mapping[int, Array]) -> None:
    """Turn the fed inputs at those positions into initializers, in place."""
    graph = model.graph
    named = {fed_inputs(graph)[position].name: value for position, value in values.items()}
    graph.initializer.extend(array_to_tensor(value, name) for name, value in named.items())
    if model.ir_version >= 4:  # before that, every initializer is also an input
        for position in reversed(range(len(graph.input))):
            if graph.input[position].name in named:
                del graph.input[position]


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.type == onnx.AttributeProto.GRAPH:
            yield attribute.g
        yield from attribute.graphs


def all_nodes(graph: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.NodeProto]:
    """The graph's nodes, and those of its subgraphs."""
    for node in graph.node:
        yield node
        for subgraph in subgraphs(node):
            yield from all_nodes(subgraph)


def model_nodes(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    """Those of its graph, of its functions, and of their subgraphs."""
    yield from all_nodes(model.graph)
    for function in model.functions:
        yield from all_nodes(function)


def model_graphs(model: onnx.ModelProto) -> list[onnx.GraphProto]:
    """Its graph, and every subgraph of that and of its functions."""
    return [model.graph, *(graph for node in model_nodes(model) for graph in subgraphs(node))]


def each_name_read(node: onnx.NodeProto, levels: float = math.inf) -> Iterator[str]:
    """A node's inputs, and then what so many levels of its subgraphs capture from outside."""
    yield from filter(None, node.input)
    for graph in subgraphs(node) if levels > 0 else ():
        own = {info.name for info in graph.input} | {tensor.name for tensor in graph.initializer}
        own.update(sparse.values.name for sparse in graph.sparse_initializer)
        own.update(name for inner in graph.node for name in inner.output)
        read = [name for inner in graph.node for name in each_name_read(inner, levels - 1)]
        read += (info.name for info in graph.output)
        yield from (name for name in read if name not in own)


def names_read(node: onnx.NodeProto) -> list[str]:
    return list(dict.fromkeys(each_name_read(node)))


def canonical_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def opsets_of(model: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {canonical_domain(opset.domain): opset.version for opset in model.opset_import}


def inner_type(type_: onnx.TypeProto) -> onnx.TypeProto | None:
    """What a sequence, an optional or a map holds."""
    match type_.WhichOneof("value"):
        case "sequence_type":
            return type_.sequence_type.elem_type
        case "optional_type":
            return type_.optional_type.elem_type
        case "map_type":
            return type_.map_type.value_type
    return None


def declared_element_type(type_: onnx.TypeProto) -> ElementType | None:
    """The type of a tensor's elements, however deep in containers."""
    inner = inner_type(type_)
    return (
        BY_CODE.get(type_.tensor_type.elem_type) if inner is None else declared_element_type(inner)
    )


def declared_shape(type_: onnx.TypeProto) -> list[int | str | None] | None:
    """A tensor's dimensions, as numbers, names or None. None if even the rank is unknown."""
    if not type_.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or None
        for dim in type_.tensor_type.shape.dim
    ]


def allows_shape(type_: onnx.TypeProto, shape: Sequence[int]) -> bool:
    if (declared := declared_shape(type_)) is None:
        return True
    return len(declared) == len(shape) and all(
        dim == size for dim, size in zip(declared, shape, strict=True) if isinstance(dim, int)
    )

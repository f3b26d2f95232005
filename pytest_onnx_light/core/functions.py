"""A model's local functions, which can stand for far more nodes than the model holds."""

from collections.abc import Mapping, Sequence

import onnx

from .graphs import canonical_domain, subgraphs

MAX_NESTING = 64  # of subgraphs and function calls together
MOST_INFERRED_NODES = 200_000

FunctionKey = tuple[str, str, str]


def called(node: onnx.NodeProto) -> FunctionKey:
    return canonical_domain(node.domain), node.op_type, node.overload


def local_functions(model: onnx.ModelProto) -> dict[FunctionKey, onnx.FunctionProto]:
    return {(canonical_domain(f.domain), f.name, f.overload): f for f in model.functions}


def inlined_size(
    graph: onnx.GraphProto, functions: Mapping[FunctionKey, onnx.FunctionProto]
) -> int:
    """The number of nodes once functions are inlined, in time linear in the model's own size.

    Recursion, and nesting past the limit, add nothing: lowering reports them with their node.
    """
    sizes: dict[FunctionKey, int] = {}

    def size_of(nodes: Sequence[onnx.NodeProto], depth: int) -> int:
        size = len(nodes)
        for node in nodes if depth < MAX_NESTING else ():
            if (key := called(node)) in functions and key not in sizes:
                sizes[key] = 0
                sizes[key] = size_of(functions[key].node, depth + 1)
            size += sizes.get(key, 0) + sum(size_of(g.node, depth + 1) for g in subgraphs(node))
        return size

    return size_of(graph.node, 0)


def is_inferable(model: onnx.ModelProto) -> bool:
    """onnx's shape inference walks a function's body at each call, and cannot be interrupted."""
    functions = local_functions(model)
    return not functions or inlined_size(model.graph, functions) <= MOST_INFERRED_NODES

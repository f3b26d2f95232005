"""ONNX wants a graph's nodes in topological order. Any other can still mean only one thing."""

from collections.abc import Container, Iterator, Sequence

import onnx

from ..core.functions import MAX_NESTING
from ..core.graphs import each_name_read


def _names_read(node: onnx.NodeProto) -> Iterator[str]:
    return each_name_read(node, MAX_NESTING)  # lowering declines deeper subgraphs


def in_running_order(
    nodes: Sequence[onnx.NodeProto], defined: Container[str]
) -> Iterator[tuple[int, onnx.NodeProto]]:
    """The nodes and their positions, each after those that make what it reads.

    The caller adds a node's outputs to `defined` before it asks for the next. A node whose input
    is missing, or is in a cycle with it, comes anyway, and the caller refuses it.
    """
    makers: dict[str, int] = {}
    seen: set[int] = set()
    for first in range(len(nodes)):
        path = [] if first in seen else [(first, _names_read(nodes[first]))]
        seen.add(first)
        while path:
            position, names = path[-1]
            name = next((name for name in names if name and name not in defined), None)
            if name is None:
                path.pop()
                yield position, nodes[position]
                continue
            makers = makers or {made: at for at, node in enumerate(nodes) for made in node.output}
            if (maker := makers.get(name, position)) not in seen:
                seen.add(maker)
                path.append((maker, _names_read(nodes[maker])))

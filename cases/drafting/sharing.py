"""Second readers, for the values and constants that a rewrite would like to have to itself."""

from collections.abc import Sequence

import onnx

from ..evaluator import Estimate
from .builder import Builder
from .sketch import Term


def intermediates(g: Builder, nodes: Sequence[onnx.NodeProto]) -> list[Term]:
    """The first output of each node but the last."""
    return [g.terms[next(filter(None, node.output))] for node in nodes[:-1]]


def _stand_in(g: Builder, name: str) -> str:
    """A new input in the range of that value, unless it may be a shape or an index."""
    x = g.terms[name].known if name else None
    if not isinstance(x, Estimate) or g.is_constant(name) or not x.value.size:
        return name
    if not (x.type.is_float and x.type.bits >= 16) and not (x.type.is_integer and x.type.bits == 8):
        return name
    low, high = (float(f"{end:.2g}") for end in (x.value.min(), x.value.max()))
    low, high = min(low, x.type.highest), max(high, x.type.lowest)  # 255 has become 260
    return g.input(*x.value.shape, type=x.type, low=low, high=high).name


def twins(g: Builder, nodes: Sequence[onnx.NodeProto]) -> list[Term]:
    """Each node that reads a constant, again: with the same constants and other inputs."""
    found = []
    for node in nodes:
        if not g.rigid.isdisjoint(node.input):  # only its scenario knows what it may be given
            continue
        if any(map(g.is_constant, node.input)) and not all(map(g.is_constant, node.input)):
            twin = onnx.NodeProto(
                op_type=node.op_type,
                domain=node.domain or None,
                input=[_stand_in(g, name) for name in node.input],
                attribute=node.attribute,
            )
            found += g.add(twin, [i for i, name in enumerate(node.output) if name])
    return [y for y in found if isinstance(y.known, Estimate)]

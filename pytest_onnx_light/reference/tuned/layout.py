"""Fused convolutions keep the channels last. Each is made between two Transposes, and those are
then moved past the nodes in between, until they meet and cancel."""

import numpy as np

from ...core.element_types import Array
from ..program import OMITTED
from .codes import grid_of
from .draft import Draft, Node
from .formulas import FLOATS

_TO_LAST, _TO_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]
_ELEMENTWISE = frozenset({
    "Abs", "Add", "Cast", "Clip", "Div", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish",
    "Identity", "LeakyRelu", "Max", "Min", "Mish", "Mul", "Neg", "Pow", "PRelu", "Relu", "Selu",
    "Sigmoid", "Softplus", "Sqrt", "Sub", "Sum", "Swish", "Tanh", "fused.Gelu",
})  # fmt: skip
_MOST_TAPS = 1024  # a pool's window can be far larger than its image


def _already_moved(draft: Draft, slot: int) -> Node | None:
    return next((node for node in draft.readers(slot) if _moves(node, _TO_LAST)), None)


def to_channels_last(draft: Draft, near: Node, slot: int) -> int:
    made = _already_moved(draft, slot)
    return (made or draft.add(near, "Transpose", [slot], perm=_TO_LAST)).output


def to_channels_first(draft: Draft, old: Node, new: Node) -> None:
    """`new` takes the place of `old`, and makes its output with the channels last."""
    draft.replace(old, draft.add(old, "Transpose", [new.output], perm=_TO_FIRST))


def _moves(node: Node, perm: list[int]) -> bool:
    return node.op == "Transpose" and node.get("perm") == perm and node.output != OMITTED


def _source(draft: Draft, slot: int) -> int | None:
    """The same image with its channels last, if there is one."""
    node = draft.maker(slot, "Transpose")
    return (
        node.inputs[0] if node and node not in draft.deferred and _moves(node, _TO_FIRST) else None
    )


def _elementwise(draft: Draft, node: Node) -> Node | None:
    operands: list[int | Array] = []
    for slot in node.inputs:
        if (source := _source(draft, slot)) is not None or slot == OMITTED:
            operands.append(slot if source is None else source)
        elif moved := _already_moved(draft, slot):
            operands.append(moved.output)
        elif (value := draft.constant(slot)) is None or value.ndim > 4:
            return None
        elif value.size == 1:
            operands.append(slot)
        else:
            operands.append(
                value.reshape((1,) * (4 - value.ndim) + value.shape).transpose(_TO_LAST)
            )
    inputs = [v if isinstance(v, int) else draft.new_constant(v) for v in operands]
    return draft.add(node, node.schema, inputs, **node.attributes)


def _concat(draft: Draft, node: Node) -> Node | None:
    sources = [source for slot in node.inputs if (source := _source(draft, slot)) is not None]
    if len(sources) < len(node.inputs) or not -4 <= node.get("axis", 1) < 4:
        return None
    return draft.add(node, node.schema, sources, axis=_TO_FIRST[node.get("axis", 1)])


def _mean(draft: Draft, node: Node, x: int) -> Node | None:
    axes = draft.listed(node, "axes", 1) if node.op == "ReduceMean" else [2, 3]
    if not axes or not node.get("keepdims", 1) or not all(-4 <= axis < 4 for axis in axes):
        return None
    moved = draft.new_constant(np.array([_TO_FIRST[axis] for axis in axes], np.int64))
    return draft.add(node, "ReduceMean", [x, moved], keepdims=1, noop_with_empty_axes=0)


def _max_pool(draft: Draft, node: Node, x: int) -> Node | None:
    kernel = node.get("kernel_shape")
    if node.get("storage_order") or len(kernel) != 2 or kernel[0] * kernel[1] > _MOST_TAPS:
        return None
    return draft.add(node, "fused.MaxPool", [x], **node.attributes)


def _batch_normalization(draft: Draft, node: Node, x: int) -> Node | None:
    """As three nodes, which the convolution before them can then take in."""
    given = [value for slot in node.inputs[1:] if (value := draft.constant(slot)) is not None]
    if len(given) < 4 or node.get("training_mode") or not node.get("spatial", 1):
        return None
    scale, bias, mean, variance = given
    if any((v.dtype, v.shape) != (FLOATS[0], (scale.size,)) for v in given) or scale.size == 1:
        return None
    factor = scale / np.sqrt(variance.astype(np.float64) + node.get("epsilon"))
    for op, value in (("Sub", mean), ("Mul", factor.astype(np.float32)), ("Add", bias)):
        made = draft.add(node, op, [x, draft.new_constant(value)])
        x = made.output
    return made


def _with_channels_last(draft: Draft, node: Node) -> Node | None:
    x = _source(draft, node.inputs[0])
    if node.op in _ELEMENTWISE:
        reads_image = any(_source(draft, slot) is not None for slot in node.inputs)
        return _elementwise(draft, node) if reads_image else None
    if x is None:
        return None
    match node.op:
        case "QuantizeLinear" | "DequantizeLinear" if grid_of(draft, node):
            return _elementwise(draft, node)
        case "Concat":
            return _concat(draft, node)
        case "GlobalAveragePool" | "ReduceMean":
            return _mean(draft, node, x)
        case "MaxPool":
            return _max_pool(draft, node, x)
        case "BatchNormalization":
            return _batch_normalization(draft, node, x)
    return None


def cancel_transposes(draft: Draft) -> None:
    for node in draft.nodes() if any(draft.nodes("fused.Conv", "fused.Depthwise")) else ():
        if not node.inputs or len(node.outputs) != 1 or node.output == OMITTED:
            continue
        if _moves(node, _TO_LAST) and (source := _source(draft, node.inputs[0])) is not None:
            draft.bypass(node, source)
        elif moved := _with_channels_last(draft, node):
            to_channels_first(draft, node, moved)

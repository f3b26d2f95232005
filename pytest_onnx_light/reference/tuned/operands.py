"""Reads a product or convolution as x times constant weights, on floats or on codes.

`axes` are those of Weights. Each function gives None for a node that is not of its kind.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.element_types import BY_DTYPE, Array
from ..program import OMITTED
from .codes import BYTES, grid_from, grid_of, has_usual_types
from .draft import Draft, Node
from .ending import Ending
from .formulas import FLOATS
from .packing import signed, to_panels

_MOST_TERMS = 1 << 15  # so many products of two 9-bit numbers stay within int32

Axes = tuple[int, ...]


@dataclass
class Operands:
    x: int
    w: int
    axes: Axes
    ending: Ending
    # With codes on both sides: the slot of x's zero point, and the zero point of each filter.
    x_zero_point: int = OMITTED
    w_zero_points: Array | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


def _weights(draft: Draft, slot: int, axes: Axes) -> Array | None:
    array = draft.constant(slot)
    return array if array is not None and array.ndim == len(axes) and array.size else None


def _for_each_filter(value: Array | None, filters: int, dtype: Any) -> Array | None:
    if value is None or value.dtype != dtype or value.shape not in ((), (1,), (filters,)):
        return None
    return np.broadcast_to(value.astype(np.float64), filters)


def _floats(draft: Draft, node: Node, axes: Axes) -> Operands | None:
    slot = node.inputs[1]
    moved = draft.maker(slot, "Transpose")
    if moved and moved in draft.deferred and len(axes) == 2 and moved.get("perm", [1, 0]) == [1, 0]:
        slot, axes = moved.inputs[0], axes[::-1]
    w = _weights(draft, slot, axes)
    if w is None or w.dtype not in FLOATS or not node.allows(w.dtype):
        return None
    return Operands(node.inputs[0], slot, axes, Ending.bare(w.dtype, w.shape[axes[0]]))


def _codes(draft: Draft, slots: list[int], axes: Axes, result: Any) -> Operands | None:
    x, x_zero, w, w_zero = slots
    if (codes := _weights(draft, w, axes)) is None or codes.dtype not in BYTES:
        return None
    filters = codes.shape[axes[0]]
    zero = np.zeros((), codes.dtype) if w_zero == OMITTED else draft.constant(w_zero)
    zero_points = _for_each_filter(zero, filters, codes.dtype)
    if zero_points is None or codes.size > _MOST_TERMS * filters:
        return None
    return Operands(x, w, axes, Ending.bare(result, filters), x_zero, zero_points)


def _apply_scales(draft: Draft, ending: Ending, x_scale: float, w_scale: int) -> bool:
    scales = _for_each_filter(draft.constant(w_scale), len(ending.scale), np.float32)
    return scales is not None and ending.multiply(x_scale * scales)


def _constant_codes(draft: Draft, node: Node) -> Node | None:
    """The DequantizeLinear that makes the node's weights."""
    w = draft.maker(node.inputs[1], "DequantizeLinear")
    return w if w and w in draft.deferred and has_usual_types(w) else None


def _is_along(dequantize: Node, axis: int, rank: int) -> bool:
    return dequantize.get("axis") in (axis, axis - rank)


def _dequantized(draft: Draft, node: Node, axes: Axes) -> Operands | None:
    x, w = draft.maker(node.inputs[0], "DequantizeLinear"), _constant_codes(draft, node)
    if not (x and w and (grid := grid_of(draft, x))) or w.get("block_size"):
        return None
    scale = draft.constants[w.inputs[1]]
    if draft.constants.get(w.input(2), scale).size != scale.size:
        return None
    if scale.size > 1 and not _is_along(w, axes[0], len(axes)):
        return None
    found = _codes(draft, [x.inputs[0], x.inputs[2], w.inputs[0], w.input(2)], axes, np.float32)
    return found if found and _apply_scales(draft, found.ending, grid.scale, w.inputs[1]) else None


def _is_single(draft: Draft, slot: int) -> bool:
    if quantize := draft.maker(slot, "DynamicQuantizeLinear"):
        return slot != quantize.output
    return (value := draft.constant(slot)) is not None and value.size == 1


def _integer(draft: Draft, node: Node, axes: Axes) -> Operands | None:
    x, w, x_zero, w_zero = map(node.input, range(4))
    fits = x_zero == OMITTED or _is_single(draft, x_zero)
    return _codes(draft, [x, x_zero, w, w_zero], axes, np.int32) if fits else None


def _linear(draft: Draft, node: Node, axes: Axes) -> Operands | None:
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, b = map(node.input, range(9))
    given, made = grid_from(draft, x_scale, x_zero), grid_from(draft, y_scale, y_zero)
    if not (given and made and (found := _codes(draft, [x, x_zero, w, w_zero], axes, made.dtype))):
        return None
    ending = found.ending
    ending.zero_point, (ending.low, ending.high) = made.zero_point, made.steps(-np.inf, np.inf)
    bias = np.zeros(ending.scale.shape, np.int32) if b == OMITTED else draft.constant(b)
    if bias is None or bias.dtype != np.int32 or bias.shape != ending.scale.shape:
        return None
    ending.add(bias)
    return found if _apply_scales(draft, ending, given.scale / made.scale, w_scale) else None


def _blocks(draft: Draft, node: Node, axes: Axes) -> Operands | None:
    """Floats times a matrix that stays codes, and is dequantized a strip at a time."""
    w = _constant_codes(draft, node) if len(axes) == 2 else None
    if not w or (codes := _weights(draft, w.inputs[0], axes)) is None:
        return None
    type_, scale = BY_DTYPE[codes.dtype], draft.constants[w.inputs[1]]
    zero = draft.constants.get(w.input(2), np.zeros(scale.shape, codes.dtype))
    if not (type_.is_integer and type_.bits <= 8 and w.allows(codes.dtype)):
        return None
    if scale.dtype != np.float32 or (zero.dtype, zero.shape) != (codes.dtype, scale.shape):
        return None
    (filters, depth), size = codes.transpose(axes).shape, w.get("block_size", 0)
    is_per_filter = scale.shape == (filters,) and _is_along(w, axes[0], 2)
    if size > 0 and scale.ndim == 2 and _is_along(w, axes[1], 2):
        scale, zero = scale.transpose(axes), zero.transpose(axes)
    elif size == 0 and (scale.ndim == 0 or is_per_filter):
        scale, zero = (np.broadcast_to(value, filters)[:, None] for value in (scale, zero))
        size = depth
    else:
        return None
    if scale.shape != (filters, -(-depth // size)):
        return None
    found = Operands(node.inputs[0], w.inputs[0], axes, Ending.bare(np.float32, filters))
    found.attributes = {
        "block_size": min(size, depth),
        "code_scales": to_panels(scale),
        "code_zero_points": to_panels(signed(zero).astype(np.float32)),
    }
    return found


def _add_bias(draft: Draft, node: Node, ending: Ending) -> bool:
    if node.get("alpha", 1) != 1 and not ending.multiply(node.get("alpha")):
        return False
    if node.input(2) == OMITTED:
        return True
    bias, filters = draft.constant(node.inputs[2]), len(ending.scale)
    shapes = [(filters,)] if node.op == "Conv" else [(), (1,), (filters,), (1, filters)]
    if bias is None or bias.dtype != ending.dtype or bias.shape not in shapes:
        return False
    beta = node.get("beta", 1)
    return beta != 0 and ending.add(beta * bias.astype(np.float64).reshape(-1))


def read_operands(draft: Draft, node: Node, axes: Axes, floats: bool = True) -> Operands | None:
    """Without `floats`, only a node that has codes on both sides."""
    if node.op.endswith("Integer"):
        return _integer(draft, node, axes)
    if node.op.startswith("QLinear"):
        return _linear(draft, node, axes)
    found = _dequantized(draft, node, axes)
    if floats:
        found = found or _blocks(draft, node, axes) or _floats(draft, node, axes)
    return found if found and _add_bias(draft, node, found.ending) else None

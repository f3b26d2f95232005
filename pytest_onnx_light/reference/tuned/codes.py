"""Reading the parameters of quantization, and the rewrites that keep values as codes."""

from typing import NamedTuple

import numpy as np

from ...core.element_types import BY_DTYPE, Array
from ..program import OMITTED
from .draft import Draft, Node
from .ending import is_moderate

BYTES = (np.dtype(np.uint8), np.dtype(np.int8))


class Grid(NamedTuple):
    """Codes of one byte, which stand for the float32 (code - zero_point) * scale."""

    scale: float
    zero_point: int
    dtype: np.dtype[np.generic]

    def steps(self, low: float, high: float) -> tuple[float, float]:
        """The codes less the zero point that QuantizeLinear gives to these bounds."""
        type_ = BY_DTYPE[self.dtype]
        quotients = np.rint(np.array([low, high], np.float32) / np.float32(self.scale))
        steps = quotients.clip(type_.lowest - self.zero_point, type_.highest - self.zero_point)
        return float(steps[0]), float(steps[1])


def grid_from(draft: Draft, scale_slot: int, zero_slot: int) -> Grid | None:
    scale, zero = draft.constant(scale_slot), draft.constant(zero_slot)
    if scale is None or zero is None or scale.dtype != np.float32 or zero.dtype not in BYTES:
        return None
    if {scale.shape, zero.shape} - {(), (1,)} or not (scale.item() > 0 and is_moderate(scale)):
        return None
    return Grid(scale.item(), zero.item(), zero.dtype)


def has_usual_types(node: Node, zero: Array | None = None) -> bool:
    """No attribute of this QuantizeLinear or DequantizeLinear asks for another precision."""
    made = BY_DTYPE[zero.dtype].code if zero is not None and node.op == "QuantizeLinear" else 1
    return node.get("precision", 0) in (0, 1) and node.get("output_dtype", 0) in (0, made)


def grid_of(draft: Draft, node: Node | None) -> Grid | None:
    """That of a QuantizeLinear or DequantizeLinear with one constant scale and zero point."""
    if not node or node.get("block_size"):
        return None
    grid = grid_from(draft, node.inputs[1], node.input(2))
    return grid if grid and has_usual_types(node, draft.constant(node.inputs[2])) else None


def bounds_of(draft: Draft, node: Node, dtype: np.dtype[np.generic]) -> tuple[float, float] | None:
    """Those of a Relu, or of a Clip whose bounds are constant."""
    if not node.allows(dtype):
        return None
    if node.op == "Relu":
        return 0.0, np.inf
    highest = float(BY_DTYPE[dtype].highest)
    bounds = []
    for name, position, absent in (("min", 1, -highest), ("max", 2, highest)):
        value = np.array(node.get(name, absent)).astype(dtype)
        given = (
            value if node.input(position) == OMITTED else draft.scalar(node.inputs[position], dtype)
        )
        if given is None or np.isnan(float(given)):
            return None
        bounds.append(float(given))
    return bounds[0], bounds[1]


def _add_codes(draft: Draft, add: Node) -> None:
    last, bounds = add, (-np.inf, np.inf)
    if clip := draft.sole_reader(add.output, "Relu", "Clip"):
        if not (given := bounds_of(draft, clip, np.dtype(np.float32))):
            return
        last, bounds = clip, given
    quantize = draft.sole_reader(last.output, "QuantizeLinear")
    left, right = (draft.maker(slot, "DequantizeLinear") for slot in add.inputs)
    a, b, y = (grid_of(draft, node) for node in (left, right, quantize))
    if not (left and right and quantize and a and b and y) or a.dtype != b.dtype:
        return
    low, high = y.steps(*bounds)
    fused = draft.add(
        quantize,
        "fused.AddCodes",
        [left.inputs[0], right.inputs[0]],
        scales=[a.scale / y.scale, b.scale / y.scale],
        zero_points=np.array([a.zero_point, b.zero_point], a.dtype),
        low=low,
        high=high,
        y_zero_point=y.zero_point,
        y_type=BY_DTYPE[y.dtype].code,
    )
    draft.replace(quantize, fused)


def _pool_codes(draft: Draft, pool: Node) -> None:
    """The greatest code stands for the greatest number."""
    before = draft.maker(pool.inputs[0], "DequantizeLinear")
    after = draft.sole_reader(pool.output, "QuantizeLinear")
    if before and after and (grid := grid_of(draft, before)) and grid == grid_of(draft, after):
        attributes = pool.attributes | {"x_type": BY_DTYPE[grid.dtype].code}
        draft.replace(after, draft.add(after, "fused.MaxPool", before.inputs[:1], **attributes))


def keep_codes(draft: Draft) -> None:
    for node in draft.nodes("Add", "fused.MaxPool") if any(draft.nodes("QuantizeLinear")) else ():
        (_add_codes if node.op == "Add" else _pool_codes)(draft, node)

"""A fused product or convolution takes in the nodes that follow it, while its ending has room."""

import numpy as np

from ..program import OMITTED
from .codes import bounds_of, grid_of
from .draft import Draft, Node
from .ending import RESIDUAL, X_SCALE, Ending
from .formulas import FLOATS


def _become(draft: Draft, fused: Node, follower: Node, inputs: list[int] | None = None) -> Node:
    grown = draft.add(follower, fused.op, inputs or fused.inputs, **fused.attributes)
    grown.ending = fused.ending
    return draft.replace(follower, grown)


def _with_input(fused: Node, position: int, slot: int) -> list[int]:
    return [slot if at == position else given for at, given in enumerate(fused.inputs)]


def _apply(draft: Draft, ending: Ending, op: str, slot: int) -> bool:
    """Applies a constant that has one element for each column, or one for all."""
    value = draft.constant(slot)
    if value is None or value.dtype != ending.dtype:
        return False
    if value.size > 1 and (value.size, value.shape[-1]) != (len(ending.scale),) * 2:
        return False
    row = value.astype(np.float64).reshape(-1)
    if op in ("Add", "Sub"):
        done = row.size > 0 and ending.add(row if op == "Add" else -row)
    else:
        done = row.size > 0 and ending.multiply(row if op == "Mul" else 1 / row)
    if done:
        ending.least_rank = max(ending.least_rank, value.ndim)
    return done


def _take_cast(draft: Draft, fused: Node, ending: Ending) -> Node:
    """Cast(sums of codes) * (the scale from DynamicQuantizeLinear * the weights' scales)."""
    cast = draft.sole_reader(fused.output, "Cast")
    if ending.dtype != np.int32 or not cast or cast.get("to") != 1:
        return fused
    ending.dtype = np.dtype(np.float32)
    fused = _become(draft, fused, cast)
    mul = draft.sole_reader(fused.output, "Mul")
    scales = draft.maker(mul.other_input(fused.output), "Mul") if mul else None
    for dynamic, constant in (scales.inputs, scales.inputs[::-1]) if scales else ():
        quantize = draft.maker(dynamic, "DynamicQuantizeLinear")
        is_scale = quantize and quantize.outputs[1] == dynamic
        if mul and is_scale and _apply(draft, ending, "Mul", constant):
            return _become(draft, fused, mul, _with_input(fused, X_SCALE, dynamic))
    return fused


def _take_constants(draft: Draft, fused: Node, ending: Ending) -> Node:
    while node := draft.sole_reader(fused.output, "Add", "Sub", "Mul", "Div"):
        in_order = node.op in ("Add", "Mul") or node.inputs[0] == fused.output
        if not (in_order and node.allows(ending.dtype)):
            break
        if not _apply(draft, ending, node.op, node.other_input(fused.output)):
            break
        fused = _become(draft, fused, node)
    return fused


def _take_followers(draft: Draft, fused: Node, ending: Ending) -> None:
    fused = _take_cast(draft, fused, ending)
    if ending.dtype not in FLOATS:
        return
    fused = _take_constants(draft, fused, ending)
    if (add := draft.sole_reader(fused.output, "Add")) and add.allows(ending.dtype):
        inputs = _with_input(fused, RESIDUAL, add.other_input(fused.output))
        fused = _become(draft, fused, add, inputs)
    clip = draft.sole_reader(fused.output, "Relu", "Clip")
    if clip and clip.inputs[0] == fused.output and (bounds := bounds_of(draft, clip, ending.dtype)):
        ending.low, ending.high = bounds
        fused = _become(draft, fused, clip)
    if (
        "column_sums" in fused.attributes
        and fused.inputs[X_SCALE] == fused.inputs[RESIDUAL] == OMITTED
    ):
        _take_quantization(draft, fused, ending)


def _take_quantization(draft: Draft, fused: Node, ending: Ending) -> None:
    quantize = draft.sole_reader(fused.output, "QuantizeLinear")
    if quantize and (grid := grid_of(draft, quantize)) and ending.multiply(1 / grid.scale):
        ending.dtype, ending.zero_point = grid.dtype, grid.zero_point
        ending.low, ending.high = grid.steps(ending.low, ending.high)
        _become(draft, fused, quantize)


def take_followers(draft: Draft) -> None:
    # The later of two that meet in an Add takes it, so that neither result waits for long.
    for node in reversed(list(draft.nodes("fused.Product", "fused.Conv", "fused.Depthwise"))):
        if node.ending:
            _take_followers(draft, node, node.ending)

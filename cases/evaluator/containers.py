"""Operators that put tensors into containers and take them out, each with its bounds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import BOOL, INT64

from .calls import Call
from .estimates import Estimate, Known, exactly
from .nodes import pin
from .reach import undecided


def _position(call: Call, at: int, past_the_end: int = 0) -> int:
    """By default, the last."""
    count = len(call.inputs[0])
    if at >= len(call.inputs):
        position = count - 1 + past_the_end
    elif not (given := pin(call.inputs[at])).exact:
        raise undecided(call, at)
    else:
        position = given.value.item()
    if not -count <= position < count + past_the_end:
        raise ValueError(f"a sequence of {count} has no position {position}")
    return position + count if position < 0 else position


def _insert(call: Call) -> Known:
    items, position = call.inputs[0], _position(call, 2, past_the_end=1)
    return [*items[:position], call.inputs[1], *items[position:]]


def _erase(call: Call) -> Known:
    items, position = call.inputs[0], _position(call, 1)
    return items[:position] + items[position + 1 :]


def _element(call: Call) -> Known:
    if call.inputs[0] is None:
        raise ValueError("its optional is empty")
    return call.inputs[0]


def _zip_map(call: Call) -> Known:
    x: Estimate = call.inputs[0]
    keys = call.keywords.get("classlabels_int64s") or call.keywords["classlabels_strings"]
    value, low, high, mask = np.atleast_2d(x.value, x.low, x.high, x.mask)
    if value.shape[1:] != (len(keys),):
        raise ValueError(f"it has {len(keys)} labels for the shape {x.value.shape}")

    def item(*index: Any) -> Estimate:
        at = (*index, ...)
        judged = None if mask[at] else mask[at]
        return replace(x, value=value[at], low=low[at], high=high[at], judged=judged, drift=None)

    return [{key: item(row, i) for i, key in enumerate(keys)} for row in range(len(value))]


def _first(call: Call) -> Known:
    return call.inputs[0] if call.inputs else None


CONTAINERS: dict[str, Callable[[Call], Known]] = {
    "Identity": _first,
    "Optional": _first,
    "OptionalGetElement": _element,
    "OptionalHasElement": lambda call: exactly(np.array(_first(call) is not None), BOOL),
    "SequenceAt": lambda call: call.inputs[0][_position(call, 1)],
    "SequenceConstruct": lambda call: list(call.inputs),
    "SequenceEmpty": lambda _: [],
    "SequenceErase": _erase,
    "SequenceInsert": _insert,
    "SequenceLength": lambda call: exactly(np.array(len(call.inputs[0]), np.int64), INT64),
    "ZipMap": _zip_map,
}

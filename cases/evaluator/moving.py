"""Operators that only move elements. Run on the elements' numbers, the oracle shows where to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from .calls import Call
from .drift import PROBES, drift_of
from .estimates import Estimate, Known, both, estimates_in
from .reach import undecided

_FIRST = """ArrayFeatureExtractor CenterCropPad Compress DepthToSpace Dropout Expand Flatten Gather
    GatherElements GatherND Reshape ReverseSequence Slice SpaceToDepth Split SplitToSequence Squeeze
    Tile Transpose Trilu Unsqueeze ConcatFromSequence MaxUnpool"""
# The positions of the inputs whose elements are moved.
_DATA: dict[str, Sequence[int]] = {
    **dict.fromkeys(_FIRST.split(), (0,)),
    **dict.fromkeys(["Pad", "Scatter", "ScatterElements", "ScatterND"], (0, 2)),
    "Concat": range(1 << 31),
    "OneHot": (2,),
    "TensorScatter": (0, 1),
    "Where": (1, 2),
}
# The position of an input that chooses for each element of the output on its own.
_CHOOSER = {"Where": 0, "Gather": 1, "GatherElements": 1, "GatherND": 1, "ArrayFeatureExtractor": 1}


def only_moves(call: Call) -> bool:
    training = call.name == "Dropout" and len(call.inputs) > 2 and call.inputs[2].value.any()
    return call.name in _DATA and call.keywords.get("reduction", "none") == "none" and not training


class _Sources:
    """The elements of several tensors, numbered from 1. What an operator fills in is not."""

    def __init__(self, tensors: Iterable[Estimate]) -> None:
        self.tensors = list(tensors)
        self.count = 0

    def numbered(self, x: Known) -> Any:
        if isinstance(x, list):
            return [self.numbered(item) for item in x]
        first, self.count = self.count, self.count + x.value.size
        return (np.arange(first, self.count) + _OFFSET).reshape(x.value.shape)

    def take(self, numbers: Array, parts: Sequence[Array], filler: Any, probes: int = 0) -> Array:
        lead = (probes,) if probes else ()
        flat = [
            part.reshape(*lead, x.value.size) for part, x in zip(parts, self.tensors, strict=True)
        ]
        if not self.count:
            return np.broadcast_to(filler, (*lead, *numbers.shape))
        joined = flat[0] if len(flat) == 1 else np.concatenate(flat, -1)
        moved = (
            (numbers >= _OFFSET) & (numbers < _OFFSET + self.count) & (numbers % 1 == _OFFSET % 1)
        )
        taken = joined.take(np.where(moved, numbers - _OFFSET, 0).astype(np.intp), -1)
        return np.asarray(taken if moved.all() else np.where(moved, taken, filler), joined.dtype)

    def move(self, numbers: Array, y: Estimate, draws: np.random.Generator) -> Estimate:
        xs, numbers = self.tensors, np.asarray(numbers)
        low = self.take(numbers, [x.low for x in xs], y.value)
        high = self.take(numbers, [x.high for x in xs], y.value)
        judged, drift = y.judged, None
        if any(x.judged is not None for x in xs):
            judged = both(judged, self.take(numbers, [x.mask for x in xs], True))
        if any(x.drift is not None for x in xs):
            drift = self.take(numbers, [drift_of(x, draws) for x in xs], 0.0, PROBES)
        terms = max(x.terms for x in xs)
        return replace(y, low=low, high=high, judged=judged, drift=drift, terms=terms)


# No float32, and so no attribute that an operator fills with, is a number that ends like this.
_OFFSET = 2.0**30 + 0.5


def move(call: Call, outputs: list[Known], draws: np.random.Generator) -> list[Known]:
    """The outputs, with the bounds of the elements that they hold."""
    data = [i for i, x in enumerate(call.inputs) if i in _DATA[call.name] and x is not None]
    steering = [position for position in call.open_inputs() if position not in data]
    for position in steering:
        unknown = call.inputs[position].judged is not None and call.name != "Where"
        if position != _CHOOSER.get(call.name) or unknown:
            raise undecided(call, position)
    sources = _Sources(estimates_in([call.inputs[position] for position in data]))
    numbered = {position: sources.numbered(call.inputs[position]) for position in data}
    found = [result.value for result in call.results(numbered)]
    if call.name == "Dropout":  # its mask is not moved
        return [sources.move(found[0], outputs[0], draws), *outputs[1:]]
    if isinstance(outputs[0], list):
        return [[sources.move(*pair, draws) for pair in zip(found[0], outputs[0], strict=True)]]
    moved = [sources.move(*pair, draws) for pair in zip(found, outputs, strict=True)]
    if not steering:
        return moved

    [position], [y] = steering, moved
    chooser = call.inputs[position]
    first, last = (
        call.results(numbered | {position: end})[0] for end in (chooser.low, chooser.high)
    )
    if call.name != "Where" or y.value.dtype.kind not in "fiub":
        judged = both(y.judged, np.asarray(first.value == last.value))
        return [replace(y, judged=both(judged, chooser.judged if call.name == "Where" else None))]
    a, b = (sources.move(end.value, outputs[0], draws) for end in (first, last))
    judged = a.mask & b.mask & chooser.mask & ((a.low != a.low) == (b.low != b.low))
    low, high = np.asarray(np.minimum(a.low, b.low)), np.asarray(np.maximum(a.high, b.high))
    return [replace(y, low=low, high=high, judged=judged, drift=None)]

"""What a rule tells of an output: where the exact operator can take it, from any honest inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import Array

from ..sweep.accuracy import Result
from .calls import Call
from .estimates import Estimate, both


@dataclass
class Reach:
    """Arrays broadcast to the output's shape. The node's own tolerance is not in them."""

    low: Any
    high: Any
    judged: Any = None
    drift: Array | None = None
    curved: Any = None  # the part that drift does not follow; by default, what is lopsided
    scale: Any = None  # the greatest of the oracle's, if it changes quickly with the inputs
    criterion: Criterion | None = None  # see Estimate


@dataclass
class Step:
    """A node whose inputs are not all exact, and what it gives at their values."""

    call: Call
    open: list[int]  # the positions of those inputs
    results: Sequence[Result]
    outputs: Sequence[Estimate]
    draws: np.random.Generator
    tighten: bool  # whether drift may be used

    def inputs(self) -> dict[int, Estimate]:
        return {position: self.call.inputs[position] for position in self.open}

    def require(self, *positions: int) -> None:
        """Only the inputs at these positions may be open."""
        if others := [position for position in self.open if position not in positions]:
            raise undecided(self.call, others[0])


Rule: TypeAlias = Callable[[Step], list[Reach]]


class Undecided(ValueError):
    """An input that must be exact, such as a shape, is not."""

    position = 0


def undecided(call: Call, position: int) -> Undecided:
    name = call.node.input[position]
    error = Undecided(f"honest runtimes may differ on its input {name!r}, and so on all it gives")
    error.position = position
    return error


def around(y: Estimate, radius: Any) -> Reach:
    """Not judged where the radius is not finite."""
    judged = np.isfinite(radius)
    radius = np.where(judged, radius, 0)
    if y.type.is_integer:
        judged = judged & (y.value - radius >= y.type.lowest) & (y.value + radius <= y.type.highest)
        judged &= radius < 2.0**50
        radius = np.ceil(np.where(judged, radius, 0)).astype(y.value.dtype)
    return Reach(y.low - radius, y.high + radius, judged)


def hull(y: Estimate, others: Sequence[Estimate]) -> Reach:
    """From the least to the greatest. An element that is NaN in only some is not judged."""
    reach = Reach(y.low, y.high)
    for other in others:
        reach.low, reach.high = np.minimum(reach.low, other.low), np.maximum(reach.high, other.high)
        reach.judged = both(reach.judged, other.judged)
    if y.type.is_float and (lost := np.isnan(reach.low)).any():
        same = [np.isnan(each.value) for each in (y, *others)]
        reach.judged = both(reach.judged, ~lost | np.logical_and.reduce(same))
    return reach


def poisoned(x: Estimate, values: Array) -> Array:
    """NaN where an element is not judged, which spreads to all that depends on it."""
    return values if x.judged is None else np.where(x.judged, values, np.nan)

"""Shapes past the usual thresholds, and data that stays telling at those sizes."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import narrow

from ..sweep import Context, Data, Scenario

# Each has over 65,536 elements. In the odd ones, 15 are left after the last whole vector.
ODD = (271, 257)
ODD_IMAGES = (2, 35, 31, 33)
IMAGES = (2, 32, 32, 40)
PAST_2_POW_18 = (2, 32, 64, 68)
PAST_2_POW_20 = (1031, 1033)


def telling_places(length: int) -> Array:
    """Every position: first the ends, then where blocks and the shares of threads meet."""
    seams = [length // 2, *(1 << bit for bit in range(length.bit_length() - 1, 2, -1))]
    first = np.array([-1, 0, -2, *(seam - side for seam in seams for side in (0, 1))]) % length
    places = np.concatenate([first, np.arange(length)[::-1]])
    return np.asarray(places[np.sort(np.unique(places, return_index=True)[1])])


class Peaks(Data):
    """Rows along `axes`, each with one greatest element, at each of the telling places in turn.

    All are negative if the type allows, so they lose to a running maximum that starts at 0. A
    `sign` of -1 mirrors that for a minimum. In every second row, `special` replaces the peak.
    """

    def __init__(
        self, *shape: int, axes: Sequence[int] = (-1,), sign: int = 1, special: float | None = None
    ) -> None:
        super().__init__(*shape)
        self.axes, self.sign, self.special = axes, sign, special

    def make(self, type_: ElementType, context: Context) -> Array:
        length = math.prod(self.shape[axis] for axis in self.axes)
        rows = np.arange(math.prod(self.shape) // length)
        table = context.draws.uniform([len(rows), length], -100, -52)
        # Within 80 of the rest, so that no exponential of a difference is near underflow.
        peaks = context.draws.uniform([len(rows)], -50, -21)
        turns = rows if self.special is None else rows // 2
        if self.special is not None:
            peaks[::2] = self.special
        table[rows, telling_places(length)[turns % length]] = peaks
        table = table * self.sign + (0 if type_.lowest else 102)
        x = np.empty(self.shape)
        lined_up = np.moveaxis(x, self.axes, range(-len(self.axes), 0))
        lined_up[...] = table.reshape(lined_up.shape)
        return narrow(np.trunc(x) if type_.is_integer else x, type_)


def summed_exactly(scenario: Scenario) -> Scenario:
    """With 20-bit factors, whose products the oracle sums exactly on any number of threads."""
    scenario = copy(scenario)
    scenario.inputs = list(map(copy, scenario.inputs))
    for operand in scenario.inputs:
        if isinstance(operand, Data):
            operand.step = 2.0**-18
    return scenario

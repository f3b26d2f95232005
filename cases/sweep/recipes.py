"""Operands that many families want."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import narrow

from .operands import Computed, Context, Data, Values

Recipe: TypeAlias = Callable[..., Data]  # from a shape


def distinct(*shape: int, **options: Any) -> Data:
    """Data in which a misplaced element shows."""
    return Data(*shape, distinct=True, **options)


def initializer(*shape: int, **options: Any) -> Data:
    """Weights, which a real model holds."""
    return Data(*shape, constant=True, **options)


def fixed(values: Any) -> Values:
    """A shape, an axis or a bound that a real model would hold as an initializer."""
    return Values(values, constant=True)


def zeros(*shape: int) -> Data:
    return Data(*shape, low=0, high=0, step=1)


def drawn(items: Sequence[Any], *shape: int, **options: Any) -> Computed:
    """The items in a random order, each of them at least once if there is room."""
    return Computed(lambda context: context.draws.choice(shape, np.array(items, object)), **options)


def whole_terms(*shape: int) -> Data:
    """Never 0, and so small that float32 sums a million products of them exactly, in any order."""
    return Data(*shape, low=-3, high=3, step=1, nonzero=True)


def even_factors(*shape: int) -> Data:
    """To multiply HeavyEnds by: each of its heavy terms stays heavy."""
    return Data(*shape, low=0.75, high=1.25)


class HeavyEnds(Data):
    """Long rows along `axes`, of which six terms have all the weight, so that losing one shows.

    They are the last two, the first, one more near the end, one beside a power of two and one
    anywhere, and lie between `peak` / 2 and `peak`. Row by row, each in turn is the peak itself.
    All other terms are `rest`, which should count for nothing, give or take `noise`.
    """

    def __init__(
        self,
        *shape: int,
        axes: Sequence[int] = (-1,),
        peak: float = 64,
        rest: float = 0,
        noise: float = 0,
    ) -> None:
        super().__init__(*shape)
        self.axes, self.peak, self.rest, self.noise = axes, peak, rest, noise

    def suits(self, type_: ElementType) -> bool:
        return type_.is_float and type_.bits >= 16

    def make(self, type_: ElementType, context: Context) -> Array:
        draws = context.draws
        x = self.rest + self.noise * draws.integers(self.shape, -64, 64) / 64
        lined_up = np.moveaxis(x, self.axes, range(-len(self.axes), 0))
        length = math.prod(self.shape[axis] for axis in self.axes)
        for row in range(x.size // length if length else 0):
            near_end = -draws.integers([1], 3, 64)
            block = 1 << draws.integers([1], 0, length.bit_length() - 1)
            edge, anywhere = block - draws.integers([1], 0, 1), draws.integers([1], 0, length - 1)
            places = np.concatenate([[-1, 0, -2], near_end, edge, anywhere]) % length
            weights = draws.integers([6], 16, 31) / 32
            lined_up.flat[row * length + places] = self.peak * weights
            lined_up.flat[row * length + places[row % 6]] = self.peak
        return narrow(x, type_)

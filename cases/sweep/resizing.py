"""Giving a scenario's inputs other sizes.

A record does not say which sizes are free, so changes are tried until the oracle and onnx's shape
inference accept one.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pytest_onnx_light.core.case import Content

from .operands import Data, Operand, Values
from .variations import Base, Reshaping, Unfit


def shape_of(operand: Operand | None) -> tuple[int, ...] | None:
    if isinstance(operand, Values) and not callable(operand.values):
        return np.shape(np.array(operand.values, object))
    return operand.shape if isinstance(operand, Data) else None


def fed_operands(base: Base) -> dict[int, Operand]:
    inputs = enumerate(base.fitted.inputs)
    return {position: operand for position, operand in inputs if operand and not operand.constant}


def leading_shape(base: Base) -> tuple[int, tuple[int, ...]]:
    """The position and shape of the first fed input that can be given another."""
    for position, operand in fed_operands(base).items():
        if isinstance(operand, Data) and operand.shape and all(operand.shape):
            return position, operand.shape
    raise Unfit


def batch_axis(base: Base) -> int:
    return 1 if base.fitted.record.family == "recurrent" and leading_shape(base)[1][1:] else 0


def reshapings(base: Base, axes: Sequence[int], sizes: Sequence[int]) -> list[Reshaping]:
    """Ways to give those axes of the leading input those sizes, with the inputs that share them."""
    leader, before = leading_shape(base)
    changes = {before[axis]: size for axis, size in zip(axes, sizes, strict=True)}
    after = tuple(sizes[axes.index(a)] if a in axes else n for a, n in enumerate(before))

    def of_the_same_shape(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if shape == before else shape

    def of_the_same_sizes(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if position == leader else tuple(changes.get(n, n) for n in shape)

    return [of_the_same_shape, of_the_same_sizes]


def is_empty(run: Content) -> bool:
    return any(isinstance(y, np.ndarray) and y.size == 0 for y in run.data_sets[0].outputs)


def reshaped(
    name: str, base: Base, axes: Sequence[int], steps: Sequence[Sequence[int]], weights: bool
) -> Iterator[tuple[list[Content], Callable[[Sequence[int]], Content], list[int]]]:
    """For each way that works: the runs, how to make one more, and the inputs that they share."""
    first = base.run(name)
    for way in range(2):
        changing = reshapings(base, axes, steps[0])[way]
        still = [
            position
            for position, operand in fed_operands(base).items()
            if weights
            and isinstance(operand, Data | Values)
            and (isinstance(operand, Values) or changing(position, operand.shape) == operand.shape)
        ]

        def another(sizes: Sequence[int], way: int = way, still: list[int] = still) -> Content:
            return base.varied(first, f"{name} {sizes}", reshapings(base, axes, sizes)[way], still)

        with contextlib.suppress(Unfit):
            runs = [first, *map(another, steps)]
            if not any(map(is_empty, runs)):
                yield runs, another, still

"""Giving a scenario's inputs other sizes.

A record does not say which sizes are free, so changes are tried until the oracle and onnx's shape
inference accept one.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
    is_time_first = base.fitted.record.family == "recurrent" and len(leading_shape(base)[1]) > 1
    return 1 if is_time_first else 0


def reshapings(base: Base, axes: Sequence[int], sizes: Sequence[int]) -> list[Reshaping]:
    """Ways to give those axes of the leading input those sizes, with the inputs that share them."""
    leader, before = leading_shape(base)
    wanted = dict(zip(axes, sizes, strict=True))
    changes = {before[axis]: size for axis, size in wanted.items()}
    after = tuple(wanted.get(axis, size) for axis, size in enumerate(before))

    def of_the_same_shape(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if shape == before else shape

    def of_the_same_sizes(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if position == leader else tuple(changes.get(n, n) for n in shape)

    return [of_the_same_shape, of_the_same_sizes]


def is_empty(run: Content) -> bool:
    return any(isinstance(y, np.ndarray) and y.size == 0 for y in run.data_sets[0].outputs)


@dataclass(frozen=True)
class Resizer:
    """Makes runs in which some axes have other sizes, by one of the `reshapings`."""

    name: str
    base: Base
    first: Content
    axes: Sequence[int]
    way: int
    kept: Sequence[int]  # the inputs whose values all runs share

    def run(self, *sizes: int) -> Content:
        reshaping = reshapings(self.base, self.axes, sizes)[self.way]
        return self.base.varied(self.first, f"{self.name} {list(sizes)}", reshaping, self.kept)


def _unchanged(base: Base, reshaping: Reshaping) -> list[int]:
    return [
        position
        for position, operand in fed_operands(base).items()
        if isinstance(operand, Values)
        or (isinstance(operand, Data) and reshaping(position, operand.shape) == operand.shape)
    ]


def resized(
    name: str,
    base: Base,
    axes: Sequence[int],
    steps: Sequence[Sequence[int]],
    keep_weights: bool = False,
) -> Iterator[tuple[list[Content], Resizer]]:
    """For each way that works: the first run and one for each step, and what makes more."""
    first = base.run(name)
    for way, reshaping in enumerate(reshapings(base, axes, steps[0])):
        kept = _unchanged(base, reshaping) if keep_weights else []
        resizer = Resizer(name, base, first, axes, way, kept)
        with contextlib.suppress(Unfit):
            runs = [first, *(resizer.run(*sizes) for sizes in steps)]
            if not any(map(is_empty, runs)):
                yield runs, resizer

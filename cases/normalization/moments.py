"""Standardising by a mean and a variance, and the inputs on which that goes wrong."""

from collections.abc import Callable, Sequence
from math import inf, nan, prod
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    HALVES,
    IEEE,
    MANY_TERMS,
    SINGLE,
    SUM,
    WIDE_FLOATS,
    Accuracy,
    Computed,
    Context,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    zeros,
)


def average(x: Array, axes: Sequence[int]) -> Array:
    return np.asarray(x.sum(tuple(axes), keepdims=True) / count(x, axes))


def count(x: Array, axes: Sequence[int]) -> int:
    return prod(x.shape[axis] for axis in axes)


def moments(x: Array, axes: Sequence[int]) -> tuple[Array, Array]:
    mean = average(x, axes)
    return mean, average((x - mean) ** 2, axes)


def standardized(x: Array, axes: Sequence[int], epsilon: float) -> Result:
    """The mean is rounded at the size of the elements, however small their spread."""
    mean, variance = moments(x, axes)
    deviation = np.sqrt(variance + epsilon)
    size = (abs(x) + average(abs(x), axes)) / 2
    return Result((x - mean) / deviation, scale=size / deviation, terms=count(x, axes))


def affine(unit: Result, scale: Array, bias: Any, accuracy: Accuracy = SUM) -> Result:
    size = unit.scale * abs(scale) + abs(bias)
    return Result(unit.value * scale + bias, scale=size, terms=unit.terms, accuracy=accuracy)


def per_channel(values: Array, x: Array) -> Array:
    """Parameters whose first axis is the channel, lined up with x."""
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - values.ndim))


def uneven(*shape: int) -> Computed:
    """Data whose mean and spread change along every axis, so that no two slices share them."""

    def make(context: Context) -> Array:
        x = context.draws.uniform(shape, -2, 2)
        for axis, length in enumerate(shape):
            along = [length if other == axis else 1 for other in range(len(shape))]
            x = x * context.draws.uniform(along, 0.6, 1.4) + context.draws.uniform(along, -0.5, 0.5)
        return x

    return Computed(make)


def with_first(value: float, *shape: int) -> Computed:
    """Only the slice of the first element may be spoilt."""

    def make(context: Context) -> Array:
        x = context.draws.uniform(shape, -3, 3)
        x.flat[0] = value
        return x

    return Computed(make)


def wide_statistics(scenario: Callable[..., Scenario], name: str, x: Data, types: Any) -> Scenario:
    """The function bodies scale and shift in 16 bits, so there is no bias that could cancel."""
    made = scenario(name, x, types=types, tags=ACCUMULATOR)
    if len(made.inputs) > 2 and isinstance(bias := made.inputs[2], Data):
        made.inputs[2] = zeros(*bias.shape)
    return made


def value_scenarios(scenario: Callable[..., Scenario], *shape: int) -> list[Scenario]:
    """`scenario(name, x, **options)` supplies the other inputs."""
    return [
        scenario("epsilon", uneven(*shape), epsilon=0.5),
        scenario("epsilon_0", Data(*shape, low=-0.003, high=0.003), epsilon=0.0, types=SINGLE),
        scenario("default_epsilon_dominates", Data(*shape, low=-0.003, high=0.003), types=SINGLE),
        scenario("zero_variance", Data(*shape, low=2, high=2), types=SINGLE),
        scenario("all_zero", zeros(*shape)),
        # E[x^2] - E[x]^2 cancels to nothing.
        scenario("large_mean", Data(*shape, low=4093, high=4099), types=WIDE_FLOATS, tags=IEEE),
        wide_statistics(scenario, "large_squares", Data(*shape, low=-2000, high=2000), [t.FLOAT16]),
        scenario("nan", with_first(nan, *shape), tags=IEEE),
        scenario("infinity", with_first(inf, *shape), tags=IEEE),
    ]


def heavy_ends(scenario: Callable[..., Scenario], *shape: int) -> list[Scenario]:
    """Equal deviations would all be rounded the same way as they are summed, so there is noise."""
    x = HeavyEnds(*shape, MANY_TERMS, noise=1)
    return [
        scenario("heavy_ends", x, types=SINGLE),
        wide_statistics(scenario, "heavy_ends_accumulator", x, [t.FLOAT16]),
    ]


def accumulator(scenario: Callable[..., Scenario], *shape: int) -> Scenario:
    return wide_statistics(scenario, "accumulator", Data(*shape, low=0, high=4), HALVES)

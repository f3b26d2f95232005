"""Elementwise operators of any number of inputs, and Clip."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import FLOAT32, Array, ElementType

from ..sweep import (
    BENCHMARK_SIZE,
    BROADCASTS,
    EVERY,
    EXACT,
    FLOATS,
    SHAPES,
    SUM,
    Accuracy,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    operator,
)


def variadic(name: str, oracle: Callable[..., Any], accuracy: Accuracy) -> None:
    same = Data(3, 4, 5)
    scenarios = [
        Scenario("", same, same, same),
        Scenario("one_input", same),
        Scenario("two_inputs", same, same),
        Scenario("many_inputs", *[Data(2, 7)] * 11),
        *(Scenario(label, Data(*shape), Data(*shape)) for label, shape in SHAPES.items()),
        *(Scenario(label, Data(*a), Data(*b), since=8) for label, (a, b) in BROADCASTS.items()),
        Scenario("broadcast_three_ways", Data(5), Data(4, 1), Data(3, 1, 1), since=8),
        Scenario("all_negative", *[Data(20, low=-9, high=-1)] * 2, types=EVERY),
        Scenario("special_values", Special(pair=0), Special(pair=1), types=FLOATS),
        Scenario("extremes", Extreme(pair=0), Extreme(pair=1), types=EVERY),
    ]
    large = Data(BENCHMARK_SIZE)
    operator(
        name, oracle, accuracy, scenarios, benchmarks=[Scenario("", large, large)], changed=[8]
    )


def extremum(propagating: np.ufunc, ignoring: np.ufunc) -> Callable[..., Result]:
    """IEEE 754 has both kinds of maximum, and the text does not say which this is."""
    return lambda *xs: Result(reduce(propagating, xs), alternative=reduce(ignoring, xs))


def total(*xs: Array) -> Result:
    return Result(sum(xs), scale=sum(map(abs, xs)))


def mean(*xs: Array) -> Result:
    return Result(sum(xs) / len(xs), scale=sum(map(abs, xs)) / len(xs))


def clip(x: Array, min: Any = None, max: Any = None, *, types: dict[str, ElementType]) -> Result:
    type_ = types["input"]
    low = np.asarray(type_.lowest if min is None else min, x.dtype)
    high = np.asarray(type_.highest if max is None else max, x.dtype)
    y = np.minimum(high, np.maximum(x, low))
    # An absent bound is the type's limit, but is widely read as no bound: so infinity may stay.
    limit = np.minimum(float(type_.highest), FLOAT32.highest)  # version 6 has it as a default
    unbounded = (x == np.inf) & (high >= limit) | (x == -np.inf) & (low <= -limit)
    return Result(y, judged=x == x, alternative=np.where(unbounded, x, y))


variadic("Max", extremum(np.maximum, np.fmax), EXACT)
variadic("Min", extremum(np.minimum, np.fmin), EXACT)
variadic("Sum", total, SUM)
variadic("Mean", mean, SUM)

VALUES = Data(4, 9, low=-6, high=6)
operator(
    "Clip",
    clip,
    EXACT,
    [
        Scenario("", VALUES, min=1, max=4),
        *(Scenario(label, Data(*shape), min=-1, max=2) for label, shape in SHAPES.items()),
        Scenario("min_only", VALUES, min=2),
        Scenario("max_only", VALUES, max=2),
        Scenario("no_bounds", VALUES),
        Scenario("negative_bounds", VALUES, min=-4, max=-2, types=EVERY),
        Scenario("fractional_bounds", VALUES, min=-1.25, max=0.375, types=FLOATS),
        Scenario("equal_bounds", VALUES, min=2, max=2),
        Scenario("min_above_max", VALUES, min=3, max=1, types=EVERY, since=13),
        Scenario("constant_bounds", VALUES, Values(0, constant=True), Values(4, constant=True)),
        Scenario("special_values", Special(), min=-0.5, max=0.5, types=FLOATS),
        Scenario("special_values_no_bounds", Special()),
        Scenario("extremes_min_only", Extreme(), min=3, types=EVERY, since=11),
        Scenario("extremes_max_only", Extreme(), max=3, types=EVERY, since=11),
    ],
    benchmarks=[
        Scenario("", Data(BENCHMARK_SIZE), Values(-1, constant=True), Values(1, constant=True))
    ],
)

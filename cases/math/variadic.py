"""Elementwise operators of any number of inputs."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    BENCHMARK_SIZE,
    BROADCASTS,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    IEEE_FLOATS,
    SHAPES,
    SUBNORMAL,
    SUM,
    TRIVIAL,
    Accuracy,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    mark,
    operator,
    subnormals,
    zeros,
)
from .unary import WITH_NAN


def variadic(name: str, oracle: Callable[..., Any], accuracy: Accuracy, *more: Scenario) -> None:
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
        Scenario("subnormals", Values(subnormals), zeros(6), types=IEEE_FLOATS, tags=SUBNORMAL),
        *more,
    ]
    large = Data(BENCHMARK_SIZE)
    operator(
        name, oracle, accuracy, scenarios, benchmarks=[Scenario("", large, large)], changed=[8]
    )


def extremum(propagating: np.ufunc, ignoring: np.ufunc) -> Callable[..., Result]:
    """IEEE 754 has both kinds of maximum, and the text does not say which this is."""

    def oracle(*xs: Array) -> Result:
        y = reduce(propagating, xs)
        return Result(y, alternative=reduce(ignoring, xs), usual=Result(y))

    return oracle


def total(*xs: Array) -> Result:
    return Result(sum(xs), scale=sum(map(abs, xs)))


def mean(*xs: Array) -> Result:
    return Result(sum(xs) / len(xs), scale=sum(map(abs, xs)) / len(xs))


NAN = Scenario("nan_propagates", WITH_NAN, WITH_NAN, types=FLOATS, tags=CONVENTION)
variadic("Max", extremum(np.maximum, np.fmax), EXACT, NAN)
variadic("Min", extremum(np.minimum, np.fmin), EXACT, NAN)
variadic("Sum", total, SUM)
variadic(
    "Mean",
    mean,
    SUM,
    Scenario(
        "sum_exceeds_type", *[Data(9, low=4e4, high=6e4)] * 3, types=[t.FLOAT16], tags=ACCUMULATOR
    ),
)
mark("Max Min Sum Mean", TRIVIAL, "one_input")
mark("Sum", TRIVIAL, "subnormals")

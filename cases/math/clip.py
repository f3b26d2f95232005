"""Clip."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    BENCHMARK_SIZE,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    IEEE_FLOATS,
    SHAPES,
    SUBNORMAL,
    TRIVIAL,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    customary,
    fixed,
    mark,
    operator,
    subnormals,
)
from .unary import WITH_NAN


def clip(x: Array, min: Any = None, max: Any = None, *, types: dict[str, ElementType]) -> Result:
    type_ = types["input"]
    low = np.asarray(type_.lowest if min is None else min, x.dtype)
    high = np.asarray(type_.highest if max is None else max, x.dtype)
    y = np.minimum(high, np.maximum(x, low))
    # An absent bound is the type's limit, but is widely read as no bound: so infinity may stay.
    limit = np.minimum(float(type_.highest), t.FLOAT32.highest)  # version 6 has it as a default
    unbounded = (x == np.inf) & (high >= limit) | (x == -np.inf) & (low <= -limit)
    return customary(Result(y, alternative=np.where(unbounded, x, y)), x != x)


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
        Scenario("min_above_max", VALUES, min=5, max=2, types=EVERY, since=13),
        Scenario("constant_bounds", VALUES, fixed(0), fixed(4)),
        Scenario("special_values", Special(), min=-0.5, max=0.5, types=FLOATS),
        Scenario(
            "subnormals", Values(subnormals), min=-1, max=1, types=IEEE_FLOATS, tags=SUBNORMAL
        ),
        Scenario("nan_propagates", WITH_NAN, min=-1, max=2, types=FLOATS, tags=CONVENTION),
        Scenario("special_values_no_bounds", Special()),
        Scenario("extremes_min_only", Extreme(), min=3, types=EVERY, since=11),
        Scenario("extremes_max_only", Extreme(), max=3, types=EVERY, since=11),
    ],
    benchmarks=[Scenario("", Data(BENCHMARK_SIZE), fixed(-1), fixed(1))],
)
mark("Clip", TRIVIAL, "*no_bounds", "subnormals")

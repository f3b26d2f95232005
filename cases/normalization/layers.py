"""Normalisation over the trailing axes: LayerNormalization and RMSNormalization."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    MANY_TERMS,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    TypeOf,
    initializer,
    mark,
    operator,
)
from .moments import (
    accumulator,
    affine,
    average,
    count,
    heavy_ends,
    moments,
    standardized,
    uneven,
    value_scenarios,
)


def layer_normalization(
    x: Array,
    scale: Array,
    bias: Any = 0,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
    types: dict[str, ElementType],
) -> tuple[Result, ...]:
    axes, stash = range(axis % x.ndim, x.ndim), t.BY_CODE[stash_type]
    mean, variance = moments(x, axes)
    inverse, size = 1 / np.sqrt(variance + epsilon), average(abs(x), axes)
    statistic = partial(Result, terms=count(x, axes), type=stash)
    return (
        affine(standardized(x, axes, epsilon), scale, bias, SUM.through(types["X"], stash)),
        statistic(mean, scale=size),
        statistic(inverse, scale=inverse * (1 + size * inverse) / 2),
    )


def rms_normalization(
    x: Array,
    scale: Array,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
    types: dict[str, ElementType],
) -> Result:
    axes = range(axis % x.ndim, x.ndim)
    y = x / np.sqrt(average(x * x, axes) + epsilon) * scale
    accuracy = SUM.through(types["Y"], t.BY_CODE[stash_type])
    return Result(y, scale=y / 2, terms=count(x, axes), accuracy=accuracy)


X = uneven(3, 4, 7)


def trailing_scenarios(scenario: Callable[..., Scenario]) -> list[Scenario]:
    """`scenario(name, x, shape of the parameters, **options)`."""
    return [
        scenario("", X),
        scenario("first_axis", X, (3, 4, 7), axis=0),
        scenario("middle_axis", X, (4, 7), axis=1),
        scenario("last_axis", X, axis=2),
        scenario("negative_axis", uneven(2, 3, 4, 5), (4, 5), axis=-2),
        scenario("most_negative_axis", X, (3, 4, 7), axis=-3),
        scenario("square", uneven(7, 7, 7)),
        scenario("vector", Data(7)),
        scenario("axis_of_length_1", Data(3, 1), (1,), types=SINGLE),
        scenario("rank_6", uneven(*SHAPES["rank_6"]), (2, 1, 5), axis=3),
        scenario("empty", Data(2, 0, 7)),
        scenario("long_rows", uneven(3, 4099), (4099,)),
        scenario("many_rows", uneven(1031, 37), (37,)),
        scenario("broadcast_scalar", X, ()),
        scenario("broadcast_row", X, (7,), axis=1),
        scenario("broadcast_column", X, (4, 1), axis=1),
        scenario("broadcast_full_rank", X, (1, 1, 7)),
        scenario("broadcast_over_outer_axes", X, (3, 1, 7)),
        *value_scenarios(scenario, 3, 4, 7),
        accumulator(partial(scenario, shape=(4099,)), 2, 4099),
        *heavy_ends(partial(scenario, shape=(MANY_TERMS,)), 2),
    ]


def layer(name: str, x: Any, shape: Any = (7,), **options: Any) -> Scenario:
    return Scenario(name, x, Data(*shape, nonzero=True), Data(*shape), **options)


def rms(name: str, x: Any, shape: Any = (7,), **options: Any) -> Scenario:
    return Scenario(name, x, Data(*shape, nonzero=True), **options)


def benchmarks(parameters: int) -> list[Scenario]:
    return [
        Scenario(label, Data(*shape), *[initializer(shape[-1])] * parameters, tags=tags)
        for label, shape, tags in [
            ("", (16, 512, 768), ACCUMULATOR),
            ("odd", (13, 577, 1001), ACCUMULATOR),
        ]
    ]


operator(
    "LayerNormalization",
    layer_normalization,
    SUM,
    [
        *trailing_scenarios(layer),
        Scenario("no_bias", X, Data(7), types=FLOATS),
        Scenario("no_bias_epsilon", X, Data(7), epsilon=0.5),
        Scenario("no_bias_middle_axis", X, Data(4, 7), axis=1, outputs=3),
        Scenario("bias_shaped_unlike_scale", X, Data(4, 7), Data(7), axis=1),
        Scenario("constant_parameters", X, *[initializer(7)] * 2),
        layer("statistics", X, outputs=3, types=FLOATS),
        layer("statistics_first_axis", X, (3, 4, 7), axis=0, outputs=3),
        layer("statistics_negative_axis", X, (4, 7), axis=-2, outputs=3, epsilon=0.5),
        layer("statistics_long_rows", uneven(3, 4099), (4099,), outputs=3),
        layer("mean_only", X, outputs=2),
        layer("inverse_deviation_only", X, outputs=[0, 2]),
        layer("stash", X, outputs=3, stash_type=TypeOf("Mean"), types={"Mean": FLOATS}),
    ],
    benchmarks=benchmarks(2),
)
operator(
    "RMSNormalization",
    rms_normalization,
    SUM,
    [
        *trailing_scenarios(rms),
        Scenario("constant_scale", X, initializer(7)),
        rms("stash_float32", X, stash_type=1, types=[t.FLOAT16]),
        rms("stash_float64", X, stash_type=11, types=WIDE_FLOATS),
        # In earlier releases, the normalized value has the type of X.
        rms("wider_scale", X, types={"X": t.FLOAT16, "scale": t.FLOAT32}, release=(1, 24)),
        rms("narrower_scale", X, types={"X": t.FLOAT32, "scale": t.FLOAT16}, release=(1, 24)),
    ],
    benchmarks=benchmarks(1),
    tied={"scale": "X"},
)
mark("RMSNormalization", TRIVIAL, "all_zero")

"""Normalisation without learned parameters: by a norm, by moments, and by nearby channels."""

from functools import partial
from math import nan
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    EXACT,
    FLOATS,
    FUNCTION,
    IEEE,
    IEEE_FLOATS,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    mark,
    operator,
    zeros,
)
from .moments import accumulator, average, count, heavy_ends, moments, uneven, with_first


def lp_normalization(x: Array, *, axis: int, p: int) -> Result:
    norm = (abs(x) ** p).sum(axis, keepdims=True) ** (1 / p)
    y = np.where(norm == 0, 0, x / norm)
    return Result(y, scale=y, terms=x.shape[axis])


def lp_scenarios(label: str, p: int | None) -> list[Scenario]:
    def scenario(name: str, x: object, **options: Any) -> Scenario:
        return Scenario(label + name, x, p=p, **options)

    return [
        scenario("first_axis", Data(3, 4, 5), axis=0),
        scenario("middle_axis", Data(3, 4, 5), axis=1),
        scenario("last_axis", Data(4, 5), axis=1),
        scenario("negative_axis", Data(2, 3, 4, 5), axis=-3),
        scenario("axis_of_length_1", Data(6, 1, nonzero=True)),
        scenario("zero_norm", [[0, 0, 0], [1, -2, 0], [0, 0, 0]], types=IEEE_FLOATS),
        scenario("zero_norm_in_columns", [[0, 3, 0], [0, -4, 1]], axis=0),
        # Far below any epsilon that a kernel might add to the norm.
        scenario("tiny_values", Data(3, 5, low=-1e-15, high=1e-15), types=SINGLE),
        scenario("long_rows", Data(3, 4099), types=SINGLE),
        scenario("many_columns", Data(*SHAPES["large"]), axis=0, types=SINGLE),
        accumulator(scenario, 2, 4099),
        *heavy_ends(scenario, 2),
    ]


operator(
    "LpNormalization",
    lp_normalization,
    SUM,
    [
        Scenario("", Data(3, 4, 5)),
        Scenario("l1", Data(3, 4, 5), p=1, types=FLOATS),
        Scenario("l2", Data(4, 5), p=2, axis=-1),
        *lp_scenarios("", None),
        *lp_scenarios("l1_", 1),
        Scenario("vector", Data(7), axis=0),
        Scenario("squares_exceed_type", [[300, -400], [3, 4]], types=[t.FLOAT16], tags=ACCUMULATOR),
        Scenario("rank_6", Data(*SHAPES["rank_6"]), axis=2),
        Scenario("empty", Data(0, 3)),
        Scenario("nan", with_first(nan, 3, 4), tags=IEEE),
    ],
    benchmarks=[Scenario("", Data(4096, 768), tags=ACCUMULATOR)],
)


def mean_variance_normalization(
    x: Array, *, axes: list[int], version: int, epsilon: float = 1e-9
) -> Result:
    axes = axes or list(range(x.ndim))
    mean, variance = moments(x, axes)
    deviation = np.sqrt(variance) + epsilon
    y, scale = (x - mean) / deviation, (abs(x) + average(abs(x), axes)) / 2 / deviation
    if version < 29:  # the variance is E[x^2] - E[x]^2, which cancels
        scale = scale + abs(y) * mean**2 / variance
    # Version 9 has the epsilon in its function body, but not in its text.
    other = (x - mean) / np.sqrt(variance) if version == 9 else None
    return Result(y, scale=scale, terms=count(x, axes), alternative=other)


NHW = (0, 2, 3)
IMAGES = uneven(2, 3, 4, 5)
# The first version, and the first release, whose text has the epsilon.
WITH_EPSILON: dict[str, Any] = {"axes": NHW, "since": 13, "release": (1, 24)}
TINY = Data(2, 3, 4, 5, low=-3e-9, high=3e-9)
operator(
    "MeanVarianceNormalization",
    mean_variance_normalization,
    SUM,
    [
        Scenario("", IMAGES, axes=NHW),
        # In earlier versions, onnx's checker cannot expand the function body without axes.
        Scenario("default_axes", IMAGES, types=FLOATS, since=29),
        Scenario("per_instance", IMAGES, axes=[2, 3]),
        Scenario("across_channels", IMAGES, axes=[1, 2, 3]),
        Scenario("every_axis", IMAGES, axes=[0, 1, 2, 3]),
        Scenario("one_axis", uneven(3, 9, 4), axes=[1]),
        Scenario("unsorted_axes", IMAGES, axes=[3, 1]),
        Scenario("negative_axes", IMAGES, axes=[-1, -4], since=13),
        Scenario("empty_axes", IMAGES, axes=[], since=29),
        Scenario("default_axes_rank_5", uneven(2, 3, 4, 5, 2), since=29),
        Scenario("vector", Data(9), axes=[0]),
        Scenario("rank_6", uneven(*SHAPES["rank_6"]), axes=[0, 2, 5]),
        Scenario("empty", Data(2, 0, 4, 5), axes=NHW),
        Scenario("large", uneven(2, 3, 37, 113), axes=NHW),
        Scenario("epsilon", IMAGES, epsilon=0.5, types=FLOATS),
        Scenario("default_epsilon_dominates", TINY, types=SINGLE, **WITH_EPSILON),
        Scenario("all_zero", zeros(2, 3, 4, 5), **WITH_EPSILON),
        # The mean of 32 twos is exact in any order, so nothing is left to divide by epsilon.
        Scenario(
            "zero_variance", Data(2, 3, 4, 4, low=2, high=2), types=FLOATS, since=29, accuracy=EXACT
        ),
        Scenario("large_mean", Data(2, 3, 4, 5, low=4093, high=4099), types=WIDE_FLOATS, since=29),
        Scenario(
            "large_squares",
            Data(2, 3, 4, 5, low=-2000, high=2000),
            types=[t.FLOAT16],
            since=29,
        ),
        accumulator(partial(Scenario, since=29), 2, 2, 7, 293),
        *heavy_ends(partial(Scenario, axes=[1]), 2),
        Scenario("nan", with_first(nan, 2, 3, 4, 5), axes=NHW, tags=IEEE),
    ],
    benchmarks=[Scenario("", Data(8, 64, 56, 56), axes=NHW, tags=ACCUMULATOR)],
    # Earlier function bodies add a float32 constant, so onnx's checker rejects other types.
    accepts=lambda types, version: version >= 29 or types["X"] is t.FLOAT32,
    changed=[13],
)
mark("MeanVarianceNormalization", TRIVIAL, "all_zero", "zero_variance")


def lrn(x: Array, *, alpha: float, beta: float, bias: float, size: int) -> Result:
    before, after = (size - 1) // 2, size // 2
    square_sum = np.zeros_like(x)
    for c in range(x.shape[1]):
        square_sum[:, c] = (x[:, max(0, c - before) : c + after + 1] ** 2).sum(1)
    y = x / (bias + alpha / size * square_sum) ** beta
    # A window that slides by adding and subtracting carries its errors across the channels.
    return Result(y, scale=y, terms=x.shape[1])


def strong(name: str, x: Any, size: int, **options: Any) -> Scenario:
    """The default alpha hides a wrong window. This one's alpha / size is exact in float32."""
    return Scenario(name, x, size=size, alpha=size * 0.375, **options)


CHANNELS = Data(2, 7, 3, 4)
operator(
    "LRN",
    lrn,
    FUNCTION,
    [
        strong("", CHANNELS, size=3),
        Scenario("defaults", Data(2, 7, 3, 4, low=-200, high=200), size=5, types=SINGLE),
        *(strong(f"size_{size}", CHANNELS, size=size) for size in (1, 2, 4, 5, 7)),
        strong("size_above_channels", Data(2, 3, 4, 5), size=9),
        strong("beta", CHANNELS, size=3, beta=1.25),
        strong("beta_half", CHANNELS, size=3, beta=0.5),
        strong("beta_1", CHANNELS, size=3, beta=1.0),
        strong("bias", CHANNELS, size=3, bias=2.5),
        Scenario("every_attribute", CHANNELS, size=5, alpha=1.25, beta=0.375, bias=0.5),
        strong("batch_above_channels", Data(5, 3, 2, 4), size=3),
        strong("one_channel", Data(2, 1, 3, 4), size=3),
        strong("many_channels", Data(1, 259, 2, 3), size=5),
        strong("rank_3", Data(2, 5, 7), size=3),
        strong("rank_5", Data(2, 5, 3, 2, 4), size=3),
        strong("large_planes", Data(2, 5, 37, 31), size=3),
        Scenario(
            "squares_exceed_type",
            Data(2, 7, 3, 4, low=-600, high=600),
            size=5,
            types=[t.FLOAT16],
            tags=ACCUMULATOR,
        ),
        strong("nan", with_first(nan, 2, 7, 3, 4), size=3, tags=IEEE),
        strong("empty", Data(0, 5, 3, 4), size=3),
    ],
    benchmarks=[Scenario("", Data(2, 96, 55, 55, low=-100, high=100), size=5)],
)

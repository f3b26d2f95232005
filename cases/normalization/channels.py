"""Normalisation with parameters for each channel: by batch, by instance and by group."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    SINGLE,
    SUM,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    Special,
    initializer,
    operator,
    phrase,
)
from .moments import (
    accumulator,
    affine,
    average,
    heavy_ends,
    moments,
    per_channel,
    standardized,
    uneven,
    value_scenarios,
)

# All have six channels.
LAYOUTS = {
    "rank_3": (2, 6, 7),
    "rank_5": (2, 6, 3, 4, 5),
    "rank_6": (2, 6, 3, 1, 2, 5),
    "batch_1": (1, 6, 4, 5),
    "all_dimensions_equal": (6, 6, 6, 6),
    "large_planes": (2, 6, 37, 113),
}


def batch_normalization(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    var: Array,
    *,
    epsilon: float,
    momentum: float,
    training_mode: int = 0,
    spatial: int = 1,  # shows in the shapes of the parameters
    version: int,
    output_count: int,
    types: dict[str, ElementType],
) -> tuple[Result, ...]:
    scale, bias = per_channel(scale, x), per_channel(bias, x)
    accuracy = SUM.through(types["X"], *types.values())
    if not (training_mode or output_count > 1):
        mean, deviation = per_channel(mean, x), np.sqrt(per_channel(var, x) + epsilon)
        unit = Result((x - mean) / deviation, scale=(abs(x) + abs(mean)) / deviation)
        return (affine(unit, scale, bias, accuracy),)

    axes = [axis for axis in range(x.ndim) if axis != 1]
    unit = standardized(x, axes, epsilon)
    current_mean, current_var = (moment.reshape(-1) for moment in moments(x, axes))

    def running(old: Array, current: Array, size: Array) -> Result:
        return Result(
            old * momentum + current * (1 - momentum),
            scale=abs(old) * momentum + size * (1 - momentum),
            terms=unit.terms,
            accuracy=SUM.through(types.get("input_mean", types["X"]), *types.values()),
        )

    size = average(abs(x), axes).reshape(-1)
    y, new_mean = affine(unit, scale, bias, accuracy), running(mean, current_mean, size)
    new_var = running(var, current_var, current_var + size * np.sqrt(current_var))
    if version >= 14:
        return y, new_mean, new_var
    # Which variance is kept, and what is saved for the gradient, are not specified.
    saved = Result(current_mean, judged=False), Result(current_var, judged=False)
    return y, new_mean, replace(new_var, judged=False), *saved


def batch(name: str, x: Any, channels: Any = (6,), var: Any = None, **options: Any) -> Scenario:
    values = Data(*channels, nonzero=True)
    var = var or Data(*channels, low=0.25, high=4)
    return Scenario(name, x, values, values, values, var, **options)


def training(name: str, x: Any, channels: Any = (6,), **options: Any) -> Scenario:
    return batch(phrase("training", name), x, channels, training_mode=1, outputs=3, **options)


IMAGES = uneven(2, 6, 4, 5)
MIXED = {"X": t.FLOAT16, "scale": t.FLOAT32, "input_mean": t.FLOAT32}

operator(
    "BatchNormalization",
    batch_normalization,
    SUM,
    [
        batch("", IMAGES),
        *(batch(label, Data(*shape)) for label, shape in LAYOUTS.items()),
        batch("rank_1", Data(7), [1], since=9),
        batch("rank_2", Data(4, 6)),
        batch("one_channel", Data(3, 1, 5), [1]),
        batch("many_channels", Data(2, 259, 3), [259]),
        batch("empty", Data(0, 6, 4)),
        batch("epsilon", IMAGES, epsilon=0.5),
        batch("default_epsilon_dominates", IMAGES, var=[0, 1e-6, 1e-5, 3e-5, 1e-4, 1e-8]),
        batch("ignores_momentum", IMAGES, momentum=0.25),
        batch("inference_mode", IMAGES, training_mode=0),
        batch("special_values", Special(2, 6, 5, only=[np.nan])),
        batch("spatial", IMAGES, spatial=1),
        batch("not_spatial", IMAGES, (6, 4, 5), spatial=0),
        batch("float32_parameters", IMAGES, types=MIXED, since=15),
        batch("float32_statistics", IMAGES, types=MIXED | {"scale": t.FLOAT16}),
        batch("float64_scale", IMAGES, types={"X": t.FLOAT32, "scale": t.FLOAT64}, since=15),
        Scenario("constant_parameters", IMAGES, *[initializer(6)] * 3, initializer(6, low=0.25)),
        training("", IMAGES, types=FLOATS),
        *(training(label, uneven(*shape)) for label, shape in LAYOUTS.items()),
        *value_scenarios(training, 2, 6, 4, 5),
        accumulator(training, 2, 6, 2051),
        *heavy_ends(partial(training, channels=[2]), 1, 2),
        training("rank_1", Data(7), [1]),
        training("rank_2", Data(9, 6)),
        training("one_sample", Data(1, 6), types=SINGLE),
        training("momentum", IMAGES, momentum=0.25),
        training("momentum_0", IMAGES, momentum=0.0),
        training("momentum_1", IMAGES, momentum=1.0),
        training("float32_parameters", IMAGES, types=MIXED, since=15),
        batch("training_by_outputs", IMAGES, outputs=5, momentum=0.25, until=9),
    ],
    benchmarks=[
        Scenario("", Data(32, 64, 56, 56), *[initializer(64)] * 3, initializer(64, low=0.25))
    ],
    tied={"scale": "X", "input_mean": "X"},
    changed=[9],
)


def instance_normalization(x: Array, scale: Array, bias: Array, *, epsilon: float) -> Result:
    unit = standardized(x, range(2, x.ndim), epsilon)
    return affine(unit, per_channel(scale, x), per_channel(bias, x))


def scaled(name: str, x: Any, channels: int = 6, **options: Any) -> Scenario:
    return Scenario(name, x, Data(channels, nonzero=True), Data(channels), **options)


operator(
    "InstanceNormalization",
    instance_normalization,
    SUM,
    [
        scaled("", IMAGES),
        *(scaled(label, uneven(*shape)) for label, shape in LAYOUTS.items()),
        *value_scenarios(scaled, 2, 6, 4, 5),
        accumulator(scaled, 1, 6, 4099),
        *heavy_ends(partial(scaled, channels=2), 1, 2),
        scaled("one_channel", uneven(3, 1, 7), 1),
        scaled("many_channels", uneven(2, 259, 9), 259),
        scaled("one_element_each", Data(2, 6, 1, 1), types=SINGLE),
        scaled("empty", Data(0, 6, 4)),
        Scenario("constant_parameters", IMAGES, initializer(6), initializer(6)),
    ],
    benchmarks=[
        Scenario("", Data(6, 64, 96, 96), initializer(64), initializer(64), tags=ACCUMULATOR)
    ],
)


def group_normalization(
    x: Array,
    scale: Array,
    bias: Array,
    *,
    epsilon: float,
    num_groups: int,
    stash_type: int,
    types: dict[str, ElementType],
) -> Result:
    groups = x.reshape(len(x), num_groups, int(np.prod(x.shape[1:])) // num_groups)
    unit = standardized(groups, [2], epsilon)
    unit = replace(unit, value=unit.value.reshape(x.shape), scale=unit.scale.reshape(x.shape))
    accuracy = SUM.through(types["X"], t.BY_CODE[stash_type])
    return affine(unit, per_channel(scale, x), per_channel(bias, x), accuracy)


grouped = partial(scaled, num_groups=2)
operator(
    "GroupNormalization",
    group_normalization,
    SUM,
    [
        grouped("", IMAGES),
        *(grouped(label, uneven(*shape)) for label, shape in LAYOUTS.items()),
        *value_scenarios(grouped, 2, 6, 4, 5),
        accumulator(grouped, 1, 6, 1367),
        *heavy_ends(partial(grouped, channels=2), 1, 2),
        grouped("one_group", IMAGES, num_groups=1),
        grouped("three_groups", IMAGES, num_groups=3),
        grouped("group_per_channel", IMAGES, num_groups=6),
        grouped("many_groups", uneven(2, 160, 3), 160, num_groups=32),
        grouped("rank_2", uneven(3, 16), 16),
        grouped("empty", Data(0, 6, 4)),
        grouped("stash_float32", IMAGES, stash_type=1, types=[t.FLOAT16]),
        grouped("stash_float64", IMAGES, stash_type=11, types=WIDE_FLOATS),
        Scenario("constant_parameters", IMAGES, initializer(6), initializer(6), num_groups=3),
    ],
    benchmarks=[
        Scenario("", Data(2, 320, 48, 48), *[initializer(320)] * 2, num_groups=32, tags=ACCUMULATOR)
    ],
)

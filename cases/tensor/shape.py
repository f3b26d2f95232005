"""Operators that read or change a tensor's shape, and leave its elements in order."""

import math
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.values import Value

from ..sweep import (
    BENCHMARK_SIZE,
    EVERY,
    EXACT,
    MOVED,
    SHAPES,
    TRIVIAL,
    Data,
    OptionalOf,
    Scenario,
    SequenceOf,
    Special,
    distinct,
    fixed,
    mark,
    operator,
)
from .moving import INT64_MAX, INT64_MIN, with_values

CUBE = distinct(3, 5, 7)
RANK_4 = distinct(2, 3, 4, 5)
ALL_SHAPES = [Scenario(label, Data(*shape)) for label, shape in SHAPES.items()]


def shape(x: Array, start: int = 0, end: int | None = None) -> Array:
    # Python's slices count from the back and clamp just as the specification does.
    return np.array(x.shape[start:end], np.int64)


SHAPE_RANGES = {
    "start": (1, None),
    "end": (None, 3),
    "start_and_end": (1, 3),
    "start_0": (0, None),
    "end_0": (None, 0),
    "negative_start": (-3, None),
    "negative_end": (None, -1),
    "negative_start_and_end": (-3, -1),
    "start_is_minus_rank": (-4, 2),
    "start_is_rank": (4, None),
    "start_above_rank": (9, None),
    "start_below_minus_rank": (-6, None),
    "end_above_rank": (2, 7),
    "end_below_minus_rank": (None, -6),
    "start_equals_end": (2, 2),
    "start_after_end": (3, 1),
    "extreme_bounds": (INT64_MIN, INT64_MAX),
}
MEASURED = [
    Scenario("", CUBE),
    *ALL_SHAPES,
    Scenario("long", Data(70001)),
    Scenario("special_values", Special(3, 4)),
]
operator(
    "Shape",
    shape,
    EXACT,
    [
        *MEASURED,
        *(Scenario(label, RANK_4, start=a, end=b) for label, (a, b) in SHAPE_RANGES.items()),
        Scenario("rank_0_with_bounds", Data(), start=-1, end=1),
    ],
)
operator("Size", lambda x: np.array(x.size), EXACT, MEASURED)


def reshape(x: Array, shape: Array, allowzero: int = 0) -> Array:
    return x.reshape([x.shape[i] if n == 0 and not allowzero else n for i, n in enumerate(shape)])


operator(
    "Reshape",
    reshape,
    MOVED,
    [
        *with_values(Scenario("", CUBE, [7, 15])),
        Scenario("same_shape", CUBE, [3, 5, 7]),
        Scenario("reversed_dimensions", CUBE, [7, 5, 3]),
        Scenario("infers_first", RANK_4, [-1, 2, 10]),
        Scenario("infers_middle", RANK_4, [4, -1, 2]),
        Scenario("infers_last", RANK_4, [8, -1]),
        Scenario("infers_only", RANK_4, [-1]),
        Scenario("infers_1", RANK_4, [120, -1]),
        Scenario("copies_first", RANK_4, [0, 60]),
        Scenario("copies_middle", RANK_4, [6, 1, 0, 5]),
        Scenario("copies_all", RANK_4, [0, 0, 0, 0]),
        Scenario("copies_then_infers", RANK_4, [0, 0, -1]),
        Scenario("infers_then_copies", RANK_4, [-1, 0, 2]),
        Scenario("copies_into_higher_rank", distinct(6, 4), [2, 0, 1, -1, 1]),
        Scenario("allowzero_0", RANK_4, [4, 0, -1], allowzero=0),
        Scenario("allowzero", Data(0, 3, 4), [3, 4, 0], allowzero=1),
        Scenario("allowzero_in_the_middle", Data(2, 5, 0), [7, 0, 0], allowzero=1),
        Scenario("allowzero_past_input_rank", Data(0), [2, 3, 0], allowzero=1),
        Scenario("allowzero_infers", RANK_4, [-1, 8], allowzero=1),
        Scenario("empty", Data(2, 0, 3), [6, 0]),
        Scenario("empty_copies_nonzero", Data(2, 0, 3), [0, 0, 7]),
        Scenario("empty_infers_0", Data(2, 0, 3), [-1, 5]),
        Scenario("rank_0", Data(), [1, 1]),
        Scenario("rank_0_infers", Data(), [-1]),
        Scenario("to_rank_0", Data(1, 1), []),
        Scenario("rank_6", RANK_4, [2, 1, 3, 2, 5, 2]),
        Scenario("large", Data(37, 2062), [-1]),
    ],
    benchmarks=[Scenario("", Data(96, 256, 256), fixed([0, -1, 64]))],
)


def flatten(x: Array, axis: int) -> Array:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


operator(
    "Flatten",
    flatten,
    MOVED,
    [
        *with_values(Scenario("", CUBE)),
        *(Scenario(f"axis_{a}", RANK_4, axis=a) for a in range(5)),
        *(Scenario(f"axis_minus_{a}", RANK_4, axis=-a, since=11) for a in range(1, 5)),
        Scenario("empty", Data(2, 0, 3)),
        Scenario("empty_outer", Data(2, 0, 3), axis=2),
        Scenario("rank_0", Data(), axis=0),
        Scenario("rank_1", Data(5)),
        Scenario("rank_1_axis_0", Data(5), axis=0),
        Scenario("rank_6", Data(*SHAPES["rank_6"]), axis=3),
        Scenario("large", Data(3, 67, 1031), axis=1),
    ],
    benchmarks=[Scenario("", Data(64, 256, 16, 16))],
)


def as_axes(axes: Any) -> tuple[int, ...]:
    return tuple(int(axis) for axis in np.ravel(axes))


ONES = distinct(1, 3, 1, 5, 1)
operator(
    "Squeeze",
    lambda x, axes=None: np.squeeze(x, None if axes is None else as_axes(axes)),
    MOVED,
    [
        *with_values(Scenario("", distinct(1, 5, 1, 7, 1), axes=[0, 2])),
        Scenario("no_axes", ONES),
        Scenario("no_axes_adjacent_ones", distinct(1, 1, 4, 1, 1, 3)),
        Scenario("no_axes_no_ones", CUBE),
        Scenario("first", ONES, axes=[0]),
        Scenario("middle", ONES, axes=[2]),
        Scenario("last", ONES, axes=[4]),
        Scenario("unsorted_axes", ONES, axes=[4, 0], since=11),
        Scenario("negative_axis", ONES, axes=[-1], since=11),
        Scenario("axis_is_minus_rank", ONES, axes=[-5], since=11),
        Scenario("mixed_signs", ONES, axes=[-3, 4, 0], since=11),
        Scenario("empty", Data(1, 0, 3, 1), axes=[0]),
        Scenario("empty_no_axes", Data(1, 0, 3, 1)),
        Scenario("rank_0", Data()),
        Scenario("to_rank_0", Data(1, 1), axes=[0, 1]),
        Scenario("to_rank_0_no_axes", Data(1, 1, 1)),
        Scenario("large", Data(37, 1, 1031), axes=[1]),
    ],
    benchmarks=[Scenario("", Data(1, 2048, 2048), axes=fixed([0]))],
)
operator(
    "Unsqueeze",
    lambda x, axes: np.expand_dims(x, as_axes(axes)),
    MOVED,
    [
        *with_values(Scenario("", CUBE, axes=[0, 3])),
        *(Scenario(f"axis_{a}", CUBE, axes=[a]) for a in (0, 1, 3)),
        Scenario("adjacent_axes", CUBE, axes=[1, 2]),
        Scenario("axes_past_input_rank", CUBE, axes=[3, 4, 5]),
        Scenario("unsorted_axes", CUBE, axes=[4, 0, 2], since=11),
        Scenario("negative_axis", CUBE, axes=[-1], since=11),
        Scenario("negative_axes", CUBE, axes=[-2, -4], since=11),
        Scenario("axis_is_minus_rank", CUBE, axes=[-4], since=11),
        Scenario("mixed_signs", CUBE, axes=[-1, 1, -4], since=11),
        Scenario("empty_axes", CUBE, axes=[], since=13),
        Scenario("empty", Data(2, 0, 3), axes=[1]),
        Scenario("rank_0", Data(), axes=[0]),
        Scenario("rank_0_two_axes", Data(), axes=[0, 1]),
        Scenario("large", Data(37, 1031), axes=[1]),
    ],
    benchmarks=[Scenario("", Data(2048, 2048), axes=fixed([0]))],
)


def identity(x: Value) -> Value:
    return x


ITEMS = SequenceOf(distinct(2, 3), distinct(5), distinct())
operator(
    "Identity",
    identity,
    MOVED,
    [
        *with_values(Scenario("", CUBE)),
        *ALL_SHAPES,
        Scenario("sequence", ITEMS, types=EVERY),
        Scenario("empty_sequence", SequenceOf()),
        Scenario("optional", OptionalOf(distinct(2, 3)), types=EVERY),
        Scenario("optional_sequence", OptionalOf(ITEMS), types=EVERY),
        Scenario("optional_empty_sequence", OptionalOf(SequenceOf())),
        Scenario("empty_optional", OptionalOf(CUBE, present=False)),
        Scenario("empty_optional_sequence", OptionalOf(ITEMS, present=False)),
    ],
    benchmarks=[Scenario("", Data(2 * BENCHMARK_SIZE))],
)

mark("Identity", TRIVIAL)
mark("Size", TRIVIAL, "empty")
mark("Reshape", TRIVIAL, "same_shape", "copies_all")
mark("Squeeze", TRIVIAL, "no_axes_no_ones")
mark("Unsqueeze", TRIVIAL, "empty_axes")

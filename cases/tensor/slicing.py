"""Slice."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import CONVENTION, MOVED, TRIVIAL, Data, Scenario, distinct, fixed, operator
from .moving import (
    INDEX_TYPES,
    INT32_MAX,
    INT32_MIN,
    INT64_MAX,
    INT64_MIN,
    WIDTHS,
    WIDTHS_AND_STRING,
    with_values,
)


def slice_(x: Array, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Array:
    axes = range(len(starts)) if axes is None else axes
    steps = [1] * len(starts) if steps is None else steps
    for entry in zip(axes, starts, ends, steps, strict=True):
        axis, start, end, step = map(int, entry)
        n = x.shape[axis]
        start, end = (bound + n if bound < 0 else bound for bound in (start, end))
        if step > 0:
            start, end = min(max(start, 0), n), min(max(end, 0), n)
        else:
            start, end = min(max(start, 0), n - 1), min(max(end, -1), n - 1)
        x = x.take(np.array(range(start, end, step), np.intp), axis)
    return x


BLOCK = distinct(5, 6, 7)


def cut(name: str, start: int, end: int, step: int | None = None, **options: Any) -> Scenario:
    """Along a middle axis of length 9."""
    steps = None if step is None else [step]
    bounds: dict[str, Any] = {"starts": [start], "ends": [end], "axes": [1], "steps": steps}
    return Scenario(name, distinct(2, 9, 3), **bounds, **options)


INT32_BOUNDS = {"starts": t.INT32}
operator(
    "Slice",
    slice_,
    MOVED,
    [
        *with_values(Scenario("", BLOCK, starts=[1, 2], ends=[4, 7], axes=[0, 2])),
        Scenario("default_axes", BLOCK, starts=[1, 0, 3], ends=[3, 5, 6]),
        Scenario("default_axes_are_the_first", BLOCK, starts=[1, 2], ends=[3, 5], until=1),
        # From version 10 the default is all the axes, which two bounds do not match.
        Scenario("fewer_bounds_than_axes", BLOCK, [1, 2], [3, 5], tags=CONVENTION),
        Scenario("steps_without_axes", BLOCK, [0, 5, 1], [5, 0, 7], None, [2, -2, 3]),
        Scenario("unsorted_axes", BLOCK, starts=[3, 1, 0], ends=[7, 4, 2], axes=[2, 0, 1]),
        Scenario(
            "unsorted_axes_with_steps",
            BLOCK,
            [6, 1],
            [0, 5],
            [2, 0],
            [-2, 3],
            types={"starts": INDEX_TYPES},
        ),
        Scenario(
            "negative_axes",
            BLOCK,
            [1, -4],
            [-1, 4],
            [-1, -3],
            since=11,
            types={"starts": INDEX_TYPES},
        ),
        Scenario("first_axis", BLOCK, starts=[2], ends=[4], axes=[0]),
        cut("whole_axis", 0, 9, tags=TRIVIAL),
        cut("one_element", 4, 5),
        cut("negative_start", -4, 8),
        cut("negative_end", 2, -1),
        cut("start_is_minus_length", -9, 3),
        cut("start_below_minus_length", -12, 3, since=13),
        cut("end_below_minus_length", 0, -12, since=13),
        cut("end_past_length", 3, 1000),
        cut("start_is_length", 9, 12),
        cut("start_past_length", 1000, 2000),
        cut("start_equals_end", 4, 4),
        cut("start_after_end", 6, 2),
        cut("end_0", 0, 0),
        cut("end_int64_max", 2, INT64_MAX),
        cut("end_past_int32", 2, 2**32 + 4),
        cut("end_int32_max", 2, INT32_MAX, 2, types=INT32_BOUNDS),
        cut("step_1", 2, 7, 1),
        cut("step_divides_span", 1, 7, 3),
        cut("step_leaves_remainder", 1, 8, 3),
        cut("step_past_length", 2, 9, 20),
        cut("step_int64_max", 2, 9, INT64_MAX),
        cut("step_to_int64_max", 1, INT64_MAX, 3),
        cut("step_start_after_end", 5, 4, 3),
        cut("backward", 7, 2, -1),
        cut("backward_to_0", 8, 0, -1),
        cut("backward_step_divides_span", 7, 1, -3),
        cut("backward_step_leaves_remainder", 8, 1, -3),
        cut("backward_negative_bounds", -2, -7, -2),
        cut("backward_end_minus_1", 5, -1, -1),
        cut("backward_end_is_minus_length", 5, -9, -1),
        cut("backward_through_first", 5, -10, -1, since=13),
        cut("backward_start_is_length", 9, 3, -2, since=13),
        cut("backward_start_past_length", 1000, 3, -1, since=13),
        cut("backward_start_below_minus_length", -12, -20, -1, since=13),
        cut("backward_end_past_length", 5, 1000, -1, since=13),
        cut("backward_end_int64_max", 5, INT64_MAX, -1, since=13),
        cut("backward_start_before_end", 2, 6, -1),
        cut("backward_end_int64_min", -1, INT64_MIN, -1, since=11),
        cut("backward_end_int32_min", -1, INT32_MIN, -2, since=11, types=INT32_BOUNDS),
        cut("backward_extreme_bounds", INT64_MAX, INT64_MIN, -4, since=13),
        cut("backward_step_past_length", 6, 0, -20),
        Scenario(
            "reverses_all_axes",
            BLOCK,
            [-1] * 3,
            [INT64_MIN] * 3,
            [0, 1, 2],
            [-1] * 3,
            since=11,
            types=WIDTHS_AND_STRING,
        ),
        Scenario("strides_last_axis", Data(19, 263), [1], [263], [1], [2], types=WIDTHS),
        Scenario("empty", Data(3, 0, 4), starts=[1, 0], ends=[3, 5], axes=[0, 1]),
        Scenario("rank_1", distinct(9), starts=[2], ends=[6]),
        Scenario("rank_6", distinct(3, 2, 4, 3, 2, 5), [1, 3, 0], [3, 0, 5], [0, 2, 5], [1, -2, 2]),
        Scenario("large", Data(37, 1031), starts=[3, 5], ends=[36, 1030]),
        Scenario("long", Data(70001), starts=[65530], ends=[70000]),
    ],
    benchmarks=[
        Scenario("", Data(16, 512, 1024), fixed([256]), fixed([1024]), fixed([2])),
        Scenario("strided", Data(16, 512, 512), *map(fixed, ([0, 1], [512] * 2, [1, 2], [2, 2]))),
    ],
)

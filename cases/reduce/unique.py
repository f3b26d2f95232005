"""Unique."""

from functools import partial
from math import inf
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    CONVENTION,
    EVERY,
    EXACT,
    IEEE,
    SINGLE,
    Computed,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    Values,
    customary,
    distinct,
    mark,
    operator,
)
from .terms import tied


def unique(x: Array, *, sorted: int, axis: int | None = None) -> tuple[Result, ...]:
    x, axis = (x.reshape(-1), 0) if axis is None else (x, axis)
    keys = [tuple(np.ravel(part).tolist()) for part in np.moveaxis(x, axis, 0)[:, None]]
    first: dict[tuple[Any, ...], int] = {}
    for position, key in enumerate(keys):
        first.setdefault(key, position)
    order = list(first)
    if sorted:
        order.sort()
    place = {key: position for position, key in enumerate(order)}
    indices = np.array([first[key] for key in order], np.int64)
    inverse = np.array([place[key] for key in keys], np.int64)
    outputs = x.take(indices, axis), indices, inverse, np.bincount(inverse)
    # The text does not say how strings are ordered. It is usually by code point.
    return tuple(customary(Result(y), bool(sorted) and x.dtype == object) for y in outputs)


def repeated_slices(*shape: int, axis: int) -> Computed:
    """Slices that often repeat, and whose order may depend on a late element."""

    def make(context: Context) -> Array:
        pool = context.draws.integers(shape, -1, 0)
        picks = context.draws.choice([shape[axis]], np.arange(shape[axis] * 2 // 3))
        return pool.take(picks, axis)

    return Computed(make)


COARSE = Data(3, 4, 5, step=0.5)
ORDERED = [type_ for type_ in EVERY if type_.kind != "complex"]
EACH_TWICE = Values(lambda type_: np.tile(Extreme().listed(type_)[::-1], 2))
every_output = partial(Scenario, outputs=4, types=SINGLE)

operator(
    "Unique",
    unique,
    EXACT,
    [
        # Unsorted, since complex numbers have no order.
        every_output("", COARSE, sorted=0, types=None),
        every_output("sorted", COARSE, types=ORDERED),
        every_output("extremes", EACH_TWICE, sorted=1, types=ORDERED),
        Scenario("values_only", COARSE, types=SINGLE),
        Scenario("values_only_unsorted", COARSE, sorted=0),
        Scenario("indices_only", COARSE, outputs=2, types=SINGLE),
        Scenario("inverse_indices_only", COARSE, outputs=[0, 2], types=SINGLE),
        Scenario("counts_only", COARSE, outputs=[0, 3], sorted=0),
        *(
            every_output(label + order, repeated_slices(*shape, axis=axis), axis=axis, sorted=flag)
            for order, flag in [("", None), ("_unsorted", 0)]
            for label, shape, axis in [
                ("first_axis", (12, 3), 0),
                ("middle_axis", (2, 15, 3), 1),
                ("last_axis", (3, 2, 15), 2),
                ("negative_axis", (2, 3, 15), -1),
                ("most_negative_axis", (12, 2, 3), -3),
                ("axis_of_vector", (9,), 0),
                ("rank_6", (2, 1, 9, 2, 1, 3), 2),
            ]
        ),
        every_output("rows", tied(20, 2), axis=0, types=[t.INT64, t.INT8, t.FLOAT64]),
        every_output(
            "rows_of_strings",
            [["b", "a"], ["a", "bc"], ["ab", "c"], ["b", "a"]],
            axis=0,
            types=None,
        ),
        every_output("all_equal", [[2, 2, 2], [2, 2, 2]]),
        every_output("all_distinct", distinct(4, 5)),
        every_output("empty", Data(0)),
        every_output("rank_0", Data()),
        every_output("length_1", Data(1)),
        every_output("large", Data(4099, step=1 / 128)),
        every_output(
            "large_index_in_narrow_lanes",
            Values(lambda _: np.bincount([300, 69997, 69997])),
            types=(t.INT8, t.INT16, t.FLOAT16),
        ),
        every_output("large_counts", tied(1031), sorted=0),
        every_output("infinities", [inf, 1, -inf, inf, -inf, 0], tags=IEEE),
        every_output("signed_zeros", [0.0, 1, -0.0, -1, 0.0], tags=IEEE),
    ],
    benchmarks=[every_output("", Data(1 << 16, step=1 / 256), types=None)],
)
mark("Unique", CONVENTION, "sorted", "extremes", "rows_of_strings", X=[t.STRING])

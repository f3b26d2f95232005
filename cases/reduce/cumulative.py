"""Running sums, products and log-sum-exps along an axis."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, nan

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    EXACT,
    FLOATS,
    HALVES,
    IEEE,
    MANY_TERMS,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_SIGNED,
    Data,
    HeavyEnds,
    Recipe,
    Result,
    Scenario,
    Values,
    exact,
    fixed,
    mark,
    operator,
    whole_terms,
)
from .terms import INFINITIES, NANS, WIDE_INTEGERS, WIDE_TYPES, near_one, positive


def running(step: np.ufunc, x: Array, axis: Array, exclusive: int, reverse: int) -> Array:
    order = slice(None, None, -1 if reverse else 1)
    terms = np.moveaxis(exact(x), int(axis), 0)[order]
    if exclusive:
        terms = np.concatenate([np.full_like(terms[:1], step.identity), terms[:-1]])
    return np.moveaxis(step.accumulate(terms)[order], 0, int(axis))


def cum_sum(x: Array, axis: Array, *, exclusive: int, reverse: int) -> Result:
    size = running(np.add, abs(x.astype(float)), axis, 0, reverse)
    return Result(running(np.add, x, axis, exclusive, reverse), scale=size, terms=x.shape[axis])


def cum_prod(x: Array, axis: Array, *, exclusive: int, reverse: int) -> Result:
    y = running(np.multiply, x, axis, exclusive, reverse)
    return Result(y, scale=y, terms=x.shape[axis])


def log_cum_sum_exp(x: Array, *, axis: int) -> Result:
    """A running logarithm is rounded at its own size at every step."""
    y = np.logaddexp.accumulate(x, axis)
    return Result(y, scale=1 + abs(y) / 4, terms=x.shape[axis])


def cumulative(
    name: str, oracle: Callable[..., Result], data: Recipe, bulk: Recipe, more: Sequence[Scenario]
) -> None:
    x = data(3, 4, 5)
    directions = {
        "forward": (0, 0),
        "exclusive": (1, 0),
        "reverse": (0, 1),
        "exclusive_reverse": (1, 1),
    }
    scenarios = [
        Scenario("", x, 1),
        *(
            Scenario(f"{way}_{label}", values, axis, exclusive=exclusive, reverse=reverse)
            for way, (exclusive, reverse) in directions.items()
            for label, values, axis in [
                ("first_axis", x, 0),
                ("middle_axis", data(2, 3, 4, 5), -2),
                ("last_axis", x, -1),
                ("axis_of_length_1", data(3, 1, 2), 1),
                ("empty", data(2, 0, 3), 1),
            ]
        ),
        *(
            Scenario(f"{way}_long_rows", bulk(2, 4099), 1, exclusive=e, reverse=r, types=SINGLE)
            for way, (e, r) in directions.items()
        ),
        Scenario("exclusive_reverse", x, 2, exclusive=1, reverse=1, types=(*WIDE_TYPES, *FLOATS)),
        Scenario("most_negative_axis", x, -3, types={"axis": WIDE_SIGNED}),
        Scenario("constant_axis", x, fixed(2)),
        Scenario("length_1", data(1), 0),
        Scenario("rank_6", data(*SHAPES["rank_6"]), 2),
        Scenario("empty_other_axis", data(2, 0, 3), 2),
        Scenario("many_columns", bulk(*SHAPES["large"]), 0, types=SINGLE),
        Scenario("accumulator", bulk(2, 4099), 1, types=HALVES, tags=ACCUMULATOR),
        Scenario("special_values", INFINITIES + NANS, 1, types=FLOATS, tags=IEEE),
        # Taking an element back out of the inclusive result fails on these.
        Scenario("special_values_exclusive", INFINITIES + NANS, 1, exclusive=1, tags=IEEE),
        *more,
    ]
    rows = Scenario("", bulk(2048, 1024), fixed(1), tags=ACCUMULATOR)
    operator(name, oracle, SUM, scenarios, benchmarks=[rows])


WITH_ZEROS = [[2, 0, 3, 4], [0, -2, 3, 5], [-2, -3, 4, 0]]
WIDE_FACTORS = Values(lambda type_: [[type_.highest // 22 * 2 - 1, 1, 11], [3, 5, 7]])

cumulative(
    "CumSum",
    cum_sum,
    Data,
    positive,
    [
        Scenario("wide_integers", WIDE_INTEGERS, 1, types=WIDE_TYPES),
        Scenario("every_term_counts", whole_terms(2, MANY_TERMS), 1, types=SINGLE, accuracy=EXACT),
        Scenario("heavy_ends", HeavyEnds(3, MANY_TERMS), 1, types=HALVES),
    ],
)
cumulative(
    "CumProd",
    cum_prod,
    partial(Data, nonzero=True),
    near_one,
    [
        Scenario("wide_integers", WIDE_FACTORS, 1, types=WIDE_TYPES),
        Scenario("zeros", WITH_ZEROS, 1),
        Scenario("zeros_exclusive", WITH_ZEROS, 1, exclusive=1, types=[t.FLOAT32, t.INT32]),
        Scenario("zeros_exclusive_reverse", WITH_ZEROS, 1, exclusive=1, reverse=1),
    ],
)
mark("CumSum CumProd", TRIVIAL, "*axis_of_length_1")

# The text itself covers NaN, the infinities, stability and the accumulator's width.
PREFIXES = [*INFINITIES, *NANS, [-inf, -inf, 1, 2], [inf, 1, nan, 2], [-inf, nan, inf, 1]]
operator(
    "LogCumSumExp",
    log_cum_sum_exp,
    SUM,
    [
        Scenario("", Data(3, 4, 5)),
        *(
            Scenario(label, Data(3, 4, 5), axis=axis)
            for label, axis in [
                ("first_axis", 0),
                ("middle_axis", 1),
                ("last_axis", 2),
                ("negative_axis", -1),
                ("most_negative_axis", -3),
            ]
        ),
        Scenario("empty", Data(2, 0, 3), axis=1),
        Scenario("empty_other_axis", Data(2, 0, 3)),
        Scenario("length_1", Data(1)),
        Scenario("rank_6", Data(*SHAPES["rank_6"]), axis=2),
        Scenario("many_columns", Data(*SHAPES["large"]), types=SINGLE),
        Scenario("long_rows", Data(2, 4099), axis=1, types=FLOATS),
        Scenario("special_values", PREFIXES, axis=1, types=FLOATS),
        # Shifting by the whole row's maximum loses the early prefixes.
        Scenario(
            "large_magnitudes",
            [[-1000, -996, 0, 1000, 996], [1000, 0, -1000, 1004, 1]],
            axis=1,
            types=FLOATS,
        ),
    ],
    benchmarks=[Scenario("", Data(512, 1024), axis=1)],
)

"""The ten Reduce operators. `reduction` sweeps axes, shapes, types and special values."""

from collections.abc import Sequence
from functools import partial
from math import nan
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.values import Value

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    HALVES,
    IEEE,
    IEEE_FLOATS,
    INTEGERS,
    MANY_TERMS,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    UNSIGNED,
    WIDE_FLOATS,
    WIDE_SIGNED,
    Accuracy,
    Context,
    Data,
    Extreme,
    HeavyEnds,
    Recipe,
    Scenario,
    Special,
    Values,
    exact,
    fixed,
    mark,
    operator,
    whole_terms,
)
from .rules import Rule, extremum, l2, log_sum, log_sum_exp, mean, over_axes, product, summed
from .terms import INFINITIES, NANS, WIDE_INTEGERS, WIDE_TYPES, near_one, positive

NAN_IN_COLUMNS = Special(5, 67, only=[nan], share=0.03, low=1)


def axis_scenarios(data: Recipe) -> list[Scenario]:
    """Negative axes are defined from version 11, and the empty set in every version from 13."""
    x, x4, none = data(3, 4, 5), data(2, 3, 4, 5), fixed([])
    return [
        Scenario("", x, axes=[1]),
        Scenario("first_axis", x, axes=[0], keepdims=0),
        Scenario("last_axis", x, axes=[2], keepdims=1),
        Scenario("negative_axes", x4, axes=[-1, -4], keepdims=0, since=11),
        Scenario("adjacent_axes", x4, axes=[1, 2], keepdims=0),
        Scenario("unsorted_axes", x4, axes=[3, 1]),
        Scenario("every_axis_listed", x, axes=[2, 0, 1], keepdims=0),
        Scenario("no_axes", x),
        Scenario("no_axes_to_scalar", x, keepdims=0),
        Scenario("empty_axes", x, [], keepdims=0),
        Scenario("constant_axes", x4, fixed([-2, 0])),
        Scenario("noop_no_axes", x, noop_with_empty_axes=1),
        Scenario("noop_empty_axes", x, none, noop_with_empty_axes=1, keepdims=0),
        Scenario("noop_with_axes_given", x, [1], noop_with_empty_axes=1),
        Scenario("axis_of_length_1", data(3, 1, 5), axes=[1], keepdims=0),
        Scenario("keeps_other_axes_of_length_1", data(1, 4, 1, 3), axes=[1], keepdims=0),
        Scenario("rank_0", data(), since=13),
        Scenario("length_1", data(1), axes=[0], keepdims=0),
        Scenario("rank_6", data(*SHAPES["rank_6"]), axes=[0, 2, 5]),
        Scenario("empty_output", data(2, 0, 3), axes=[2], keepdims=0, since=13),
    ]


def empty_sets(types: Sequence[ElementType]) -> list[Scenario]:
    return [
        Scenario("empty_set", Data(2, 0, 3), axes=[1], types=types, since=13),
        Scenario("empty_set_no_axes", Data(2, 0, 3), keepdims=0, since=13),
    ]


def reduction(
    name: str,
    rule: Rule,
    accuracy: Accuracy,
    more: Sequence[Scenario],
    data: Recipe = Data,
    bulk: Recipe | None = None,
    timed: Sequence[Scenario] = (),
    timed_rows: int = 4096,
    ends: Recipe = HeavyEnds,
) -> None:
    """`bulk` makes the data of long reductions, where `data` would overflow, and `ends`
    that of the longest."""
    bulk = bulk or data
    scenarios = [
        *axis_scenarios(data),
        Scenario("long_rows", bulk(3, 4099), axes=[1], types=WIDE_FLOATS),
        Scenario("many_columns", bulk(*SHAPES["large"]), axes=[0], types=SINGLE),
        Scenario("large_middle_axis", bulk(5, 131, 67), axes=[1], keepdims=0, types=SINGLE),
        Scenario("large_to_scalar", bulk(257, 263), keepdims=0, types=SINGLE),
        Scenario("heavy_ends", ends(3, MANY_TERMS), axes=[1], types=FLOATS),
        Scenario(
            "heavy_ends_in_columns",
            ends(MANY_TERMS, 3, axes=[0]),
            axes=[0],
            types=(t.FLOAT32, t.FLOAT16),
        ),
        Scenario("heavy_ends_to_scalar", ends(257, 263, axes=[0, 1]), keepdims=0, types=SINGLE),
        Scenario("infinities", INFINITIES, axes=[1], types=IEEE_FLOATS, tags=IEEE),
        Scenario("nan", NANS, axes=[1], tags=IEEE),
        Scenario("nan_in_columns", NAN_IN_COLUMNS, axes=[0]),
        *more,
    ]
    tags = () if accuracy is EXACT else ACCUMULATOR
    benchmark = Scenario("", bulk(timed_rows, 1024), axes=fixed([1]), tags=tags)
    operator(name, over_axes(rule), accuracy, scenarios, benchmarks=[benchmark, *timed])


def accumulator(data: Recipe = positive) -> list[Scenario]:
    """A 16-bit total stops growing after a few hundred or thousand such terms."""
    options: dict[str, Any] = {"types": HALVES, "tags": ACCUMULATOR}
    return [
        Scenario("accumulator", data(2, 4099), axes=[1], **options),
        Scenario("accumulator_in_columns", data(4099, 3), axes=[0], **options),
    ]


def wide_integers(values: Values = WIDE_INTEGERS) -> Scenario:
    return Scenario("wide_integers", values, axes=[1], types=WIDE_TYPES)


def other_layouts(tags: Sequence[str]) -> list[Scenario]:
    return [
        Scenario(label, Data(*shape), axes=fixed(axes), tags=tags)
        for label, shape, axes in [
            ("columns", (8192, 1024), [0]),
            ("spatial", (64, 255, 31, 33), [2, 3]),
            ("odd", (16381, 1021), [1]),
        ]
    ]


def extreme_pairs(type_: ElementType) -> Array:
    """Each with the one before it, and the first and the last with themselves."""
    x = Extreme().listed(type_)
    return np.concatenate([np.stack([x, np.roll(x, 1)], 1), x[[[0, 0], [-1, -1]]]])


class Rare(Data):
    """Among booleans the one that wins is rare, or it would be every result."""

    def __init__(self, *shape: int, winner: bool) -> None:
        super().__init__(*shape)
        self.winner = winner

    def make(self, type_: ElementType, context: Context) -> Value:
        if type_ is not t.BOOL:
            return super().make(type_, context)
        return context.draws.choice(self.shape, (np.arange(6) == 0) == self.winner)


def ordering(sign: int) -> list[Scenario]:
    """Every term of `one_sign` loses to a running value that starts at 0."""
    low, high = sorted((-sign, -9 * sign))
    return [
        *empty_sets(EVERY),
        Scenario("one_sign", Data(3, 5, low=low, high=high), axes=[1], types=EVERY),
        Scenario("extremes", Values(extreme_pairs), axes=[1], types=EVERY),
        Scenario("truth_table", [[0, 0], [0, 1], [1, 0], [1, 1]], axes=[1], types=[t.BOOL]),
        Scenario("every_position", Values(lambda _: sign * np.eye(67) + 3), axes=[1]),
        Scenario("nan_propagates", NANS, axes=[1], types=FLOATS, tags=CONVENTION),
        Scenario("nan_propagates_in_columns", NAN_IN_COLUMNS, axes=[0], tags=CONVENTION),
    ]


def roots(type_: ElementType) -> list[list[int]]:
    """Odd, with a square just inside the type."""
    return [[(1 << type_.bits // 2 - 1) + 1, 2], [3, 4]]


EVERY_TERM = [
    Scenario(label, whole_terms(*shape), axes=[axis], types=SINGLE, accuracy=EXACT)
    for label, shape, axis in [
        ("every_term_counts", (2, 70001), 1),
        ("every_term_counts_in_columns", (70001, 2), 0),
    ]
]
SUMS = [*empty_sets((t.FLOAT32, t.INT32)), *accumulator(), *EVERY_TERM]
LOGARITHMS = [*empty_sets(IEEE_FLOATS), *accumulator()]

reduction(
    "ReduceSum",
    lambda x, *_: summed(x),
    SUM,
    [*SUMS, wide_integers(), Scenario("many_integers", Data(70001), types=[t.INT32])],
    timed=other_layouts(ACCUMULATOR),
    timed_rows=16384,
)
reduction("ReduceL1", lambda x, *_: summed(abs(x)), SUM, [*SUMS, wide_integers()])
reduction(
    "ReduceSumSquare",
    lambda x, *_: summed(x * x if x.dtype.kind == "f" else exact(x) ** 2),
    SUM,
    [
        *empty_sets((t.FLOAT32, t.INT32)),
        *accumulator(Data),
        *EVERY_TERM,
        wide_integers(Values(roots)),
    ],
)
reduction(
    "ReduceL2",
    l2,
    SUM,
    [
        *empty_sets((t.FLOAT32, t.INT32)),
        *accumulator(Data),
        Scenario("whole_norms", [[3, -4], [-12, 5], [0, -7]], axes=[1], types=INTEGERS),
        Scenario(
            "squares_exceed_type",
            [[300, -400], [3, 4]],
            axes=[1],
            types=[t.FLOAT16],
            tags=ACCUMULATOR,
        ),
        Scenario("tiny_values", Data(3, 5, low=-1e-15, high=1e-15), axes=[1], types=SINGLE),
    ],
)
reduction(
    "ReduceMean",
    mean,
    SUM,
    [
        *accumulator(),
        wide_integers(),
        Scenario("whole_means", [[1, 1, 4], [-7, -1, -1], [5, -7, 2]], axes=[1], types=INTEGERS),
        Scenario(
            "truncates",
            [[1, 2, 2], [-1, -2, -2], [4, 0, 0]],
            axes=[1],
            types=WIDE_SIGNED,
            tags=CONVENTION,
        ),
        # With integers, only the second row is judged.
        Scenario(
            "sum_exceeds_type",
            Values(lambda type_: [[type_.highest // 4 * 3] * 4, [3, 5, 7, 9]]),
            axes=[1],
            types=[t.FLOAT16, t.INT32],
        ),
    ],
    partial(Data, low=-3, high=9),
    timed=other_layouts(ACCUMULATOR),
    timed_rows=16384,
)
reduction(
    "ReduceProd",
    product,
    SUM,
    [
        *empty_sets((t.FLOAT32, t.INT32)),
        *accumulator(near_one),
        wide_integers(Values(lambda type_: [[type_.highest // 22 * 2 - 1, 11], [3, 5]])),
        Scenario("zeros_and_signs", [[2, 0, 3], [-2, -3, 4], [-1, -2, -3], [0, 0, 5]], axes=[1]),
    ],
    partial(Data, nonzero=True),
    near_one,
    ends=partial(HeavyEnds, peak=3, rest=1),
)
reduction(
    "ReduceLogSum",
    log_sum,
    SUM,
    [
        *LOGARITHMS,
        Scenario(
            "sum_exceeds_type", [[5e4, 6e4], [3, 4]], axes=[1], types=[t.FLOAT16], tags=ACCUMULATOR
        ),
        Scenario("negative_terms", [[5, -1, -2], [-3, 0, 9], [0.25, -0.125, 0]], axes=[1]),
        Scenario("tiny_values", Data(3, 5, low=1e-20, high=1e-19), axes=[1], types=SINGLE),
    ],
    positive,
)
reduction(
    "ReduceLogSumExp",
    log_sum_exp,
    SUM,
    [
        *LOGARITHMS,
        # No one shift suits all the rows, and exp overflows or vanishes without one.
        Scenario(
            "large_magnitudes",
            [[500, 498, 496], [-500, -498, -502], [-400, 0, 400], [1, 2, 3]],
            axes=[1],
            types=FLOATS,
            tags=IEEE,
        ),
        Scenario(
            "past_float64_exp", [[1000, 998], [-1000, -999]], axes=[1], types=WIDE_FLOATS, tags=IEEE
        ),
        Scenario(
            "large_magnitudes_in_columns", [[200, -200, 1], [201, -202, 2]], axes=[0], tags=IEEE
        ),
    ],
    partial(Data, low=-3, high=3),
    ends=partial(HeavyEnds, peak=1, rest=-60),
)
reduction(
    "ReduceMax",
    extremum(np.maximum, 1),
    EXACT,
    ordering(1),
    partial(Rare, winner=True),
    timed=other_layouts(()),
    timed_rows=16384,
)
reduction(
    "ReduceMin",
    extremum(np.minimum, -1),
    EXACT,
    ordering(-1),
    partial(Rare, winner=False),
    timed_rows=16384,
    ends=partial(HeavyEnds, peak=-64),
)

mark("ReduceMean", ACCUMULATOR, "sum_exceeds_type", data=HALVES)
# numpy, to which the text likens it, takes this mean in float64.
mark("ReduceMean", IEEE, "wide_integers", data=(t.INT64, t.UINT64))
mark("ReduceSum ReduceL1 ReduceL2 ReduceSumSquare ReduceProd", TRIVIAL, "empty_set*")
mark("ReduceMax", TRIVIAL, "empty_set*", data=(*UNSIGNED, t.BOOL))
mark("ReduceMin", TRIVIAL, "empty_set*", data=[t.BOOL])
mark(
    "ReduceSum ReduceMean ReduceProd ReduceLogSumExp ReduceMax ReduceMin",
    TRIVIAL,
    "noop_no_axes",
    "noop_empty_axes",
)

"""Operators that choose elements by a condition, or by where they lie."""

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, widen

from ..sweep import (
    BENCHMARK_SIZE,
    BROADCASTS,
    EVERY,
    EXACT,
    FLOATS,
    MOVED,
    SHAPES,
    SUBNORMAL,
    TRIVIAL,
    Computed,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    distinct,
    fixed,
    mark,
    operator,
)
from .moving import INT64_MAX, INT64_MIN, WIDTHS, WIDTHS_AND_STRING, with_values

ROWS = distinct(3, 4, 5)
WHERE_SHAPES = {
    "scalar_condition": ((), (3, 4), (3, 4)),
    "scalar_x": ((3, 7), (), (3, 7)),
    "scalar_y": ((3, 7), (3, 7), ()),
    "scalar_x_and_y": ((3, 7), (), ()),
    "condition_row": ((5,), (3, 4, 5), (3, 4, 5)),
    "condition_column": ((4, 1), (4, 4), (4, 4)),
    "condition_raises_rank": ((2, 3, 4), (4,), (3, 1)),
    "x_raises_rank": ((4,), (2, 3, 4), (4,)),
    "y_raises_rank": ((4,), (4,), (2, 3, 4)),
    "broadcast_three_ways": ((4, 1), (3, 1, 1), (5,)),
}
operator(
    "Where",
    lambda condition, x, y: np.where(condition, x, y),
    MOVED,
    [
        *with_values(Scenario("", Data(3, 4, 5), ROWS, ROWS), of="X"),
        *(Scenario(label, *[Data(*shape)] * 3) for label, shape in SHAPES.items()),
        *(Scenario(label, *(Data(*s) for s in shapes)) for label, shapes in WHERE_SHAPES.items()),
        *(Scenario(label, Data(*a), Data(*b), Data(*a)) for label, (a, b) in BROADCASTS.items()),
        Scenario("all_true", [True], Data(5), Data(2, 5)),
        Scenario("all_false", [False], Data(2, 5), Data(5)),
        Scenario("odd_tail", *[Data(4099)] * 3, types={"X": WIDTHS}),
        Scenario(
            "broadcast", Data(4, 1), distinct(5), distinct(2, 1, 1), types={"X": WIDTHS_AND_STRING}
        ),
    ],
    benchmarks=[
        Scenario("", *[Data(BENCHMARK_SIZE // 4)] * 3),
        Scenario("mask", Data(256, 256), Data(2, 12, 256, 256), fixed(-1e4)),
    ],
)

operator(
    "Compress",
    lambda x, condition, axis=None: np.compress(condition, x, axis),
    MOVED,
    [
        *with_values(Scenario("", ROWS, [1, 0, 1, 1], axis=1)),
        Scenario("axis_0", ROWS, [0, 1, 1], axis=0),
        Scenario("last_axis", ROWS, [1, 0, 0, 1, 1], axis=2, types=WIDTHS_AND_STRING),
        *(Scenario(f"axis_minus_{a}", ROWS, [1, 0, 1], axis=-a, since=11) for a in (1, 2, 3)),
        Scenario("flattens", ROWS, Data(60), types=WIDTHS_AND_STRING),
        Scenario("flattens_short_condition", ROWS, Data(23)),
        Scenario("short_condition", ROWS, [0, 1], axis=1),
        Scenario("condition_of_length_1", ROWS, [1], axis=2),
        Scenario("empty_condition", ROWS, [], axis=1),
        Scenario("all_true", ROWS, [1] * 4, axis=1),
        Scenario("all_false", ROWS, [0] * 4, axis=1),
        Scenario("flattens_all_false", ROWS, [0] * 60),
        Scenario("empty", Data(0, 3), [1, 0, 1], axis=1),
        Scenario("rank_1", distinct(7), Data(7), axis=0),
        Scenario("rank_6", distinct(2, 1, 3, 4, 1, 5), Data(4), axis=3),
        Scenario("large", Data(3, 300, 37), Data(300), axis=1),
        Scenario("long", Data(70001), Data(70001)),
    ],
    benchmarks=[Scenario("", Data(32768, 256), Data(32768), axis=0)],
)


def non_zero(x: Array) -> Array:
    return np.argwhere(x != ("" if x.dtype == object else 0)).T


def half_zero(*shape: int) -> Computed:
    def make(context: Context) -> Array:
        type_ = context.types["X"]
        kept = Data(*shape).make(t.BOOL, context)
        values = widen(Data(*shape, nonzero=True).make(type_, context))
        if type_.kind == "bool":
            return np.asarray(kept)
        return np.where(kept, values, "" if type_ is t.STRING else 0)

    return Computed(make)


operator(
    "NonZero",
    non_zero,
    EXACT,
    [
        Scenario("", half_zero(3, 4, 5)),
        Scenario("rank_0", 3),
        Scenario("rank_0_zero", 0),
        Scenario("length_1", [-2]),
        Scenario("rank_1", half_zero(11)),
        Scenario("rank_2", half_zero(4, 7)),
        *(Scenario(label, half_zero(*SHAPES[label])) for label in ("empty", "rank_6", "large")),
        Scenario("large_mask", half_zero(5, 67, 131), types=[t.BOOL]),
        Scenario("long", half_zero(70001)),
        Scenario(
            "large_index_in_narrow_lanes",
            Values(lambda _: np.bincount([300, 69997])),
            types=(t.BOOL, t.UINT8, t.INT16, t.FLOAT16),
        ),
        Scenario("all_zero", [[0, 0, 0], [0, 0, 0]]),
        Scenario("none_zero", Data(3, 4, nonzero=True)),
        Scenario("special_values", Special(), types=FLOATS),
        Scenario("extremes", Extreme(ieee=False), types=EVERY),
        Scenario(
            "subnormals",
            Values(lambda type_: [0, type_.least_positive, 0, -type_.least_positive]),
            types=FLOATS,
            tags=SUBNORMAL,
        ),
        Scenario("one_part_zero", [0j, 2j, 3 + 0j, 0j], types=(t.COMPLEX64, t.COMPLEX128)),
    ],
    benchmarks=[Scenario("", half_zero(512, 1024))],
)


def trilu(x: Array, k: Array | int = 0, *, upper: int) -> Result:
    diagonal = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    kept = diagonal >= k if upper else diagonal <= k
    if x.dtype == object:  # the text sets the rest to zero, and does not say what string that is
        return Result(np.where(kept, x, ""), judged=kept)
    return Result(np.where(kept, x, np.zeros((), x.dtype)))


DIAGONALS = {"k_0": 0, "above": 2, "below": -2, "far_above": 5, "far_below": -5}
EXTREME_DIAGONALS = {"past_int32": 2**32 + 1, "int64_max": INT64_MAX, "int64_min": INT64_MIN}


def triangle_scenarios(side: str, upper: int) -> list[Scenario]:
    return [
        Scenario(side, distinct(2, 4, 4), upper=upper, types=WIDTHS),
        *(
            Scenario(f"{side}_{label}_{diagonal}", distinct(2, *shape), k, upper=upper)
            for label, shape in {"wide": (3, 6), "tall": (6, 3)}.items()
            for diagonal, k in DIAGONALS.items()
        ),
        *(
            Scenario(f"{side}_k_{label}", distinct(3, 4), k, upper=upper)
            for label, k in EXTREME_DIAGONALS.items()
        ),
        Scenario(f"{side}_one_row", distinct(3, 1, 5), 1, upper=upper),
        Scenario(f"{side}_one_column", distinct(3, 5, 1), -1, upper=upper),
        Scenario(f"{side}_large", Data(2, 131, 259), 3, upper=upper),
    ]


operator(
    "Trilu",
    trilu,
    MOVED,
    [
        *with_values(Scenario("", ROWS)),
        *triangle_scenarios("upper", 1),
        *triangle_scenarios("lower", 0),
        Scenario("k_without_upper", ROWS, -1),
        Scenario("empty", Data(2, 0, 3)),
        Scenario("empty_batch", Data(0, 3, 4), 1),
        Scenario("length_1", Data(1, 1)),
        Scenario("rank_6", distinct(2, 1, 3, 2, 3, 4), 1, upper=0),
    ],
    benchmarks=[Scenario("", Data(16, 512, 512), upper=0)],
)
# All of the matrix is on one side of these diagonals.
mark("Trilu", TRIVIAL, "*_k_int64_*", "*_k_past_int32", "*_wide_far_below", "*_tall_far_above")
mark("Trilu", TRIVIAL, "lower_tall_above", "lower_wide_far_above")
mark("Trilu", TRIVIAL, "upper_wide_below", "upper_tall_far_below")
# Only the strings that stay are judged.
mark("Trilu", TRIVIAL, input=[t.STRING])
mark("Where", TRIVIAL, "scalar_condition", "broadcast_scalar_first")
mark("Compress", TRIVIAL, "all_true")
mark("NonZero", TRIVIAL, "extremes", X=[t.BOOL])

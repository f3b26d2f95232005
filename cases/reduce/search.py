"""Operators that find elements by their order: ArgMax, ArgMin and TopK."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    CONVENTION,
    EVERY,
    EXACT,
    IEEE,
    IEEE_FLOATS,
    MANY_TERMS,
    SHAPES,
    SINGLE,
    TRIVIAL,
    Data,
    Extreme,
    HeavyEnds,
    Result,
    Scenario,
    Values,
    customary,
    distinct,
    fixed,
    mark,
    operator,
)
from .terms import INFINITIES, NANS, tied

BOTH_KINDS = (t.FLOAT32, t.INT32)
SIGNED_ZEROS = [[0.0, -0.0, 0.0], [-0.0, 0.0, -0.0]]


def neighbouring_extremes(type_: ElementType) -> Array:
    """Pairs in both orders, of which many differ only in the last bit."""
    values = Extreme().listed(type_)
    pairs = np.stack([values, np.roll(values, 1)], 1)
    return np.concatenate([pairs, pairs[:, ::-1]])


def arg_extremum(name: str, find: Callable[..., Array], sign: int) -> None:
    def oracle(
        data: Array, *, axis: int, keepdims: int, version: int, select_last_index: int = 0
    ) -> Result:
        first = find(data, axis, keepdims=bool(keepdims))
        last = data.shape[axis] - 1 - find(np.flip(data, axis), axis, keepdims=bool(keepdims))
        ordered = (data == data).all(axis, keepdims=bool(keepdims))  # NaN has no place in the order
        # Which of equal elements is chosen is specified from version 12.
        result = Result(last if select_last_index else first, judged=ordered)
        return customary(result, (first != last) & (version < 12))

    def late_peak(type_: ElementType) -> Array:
        """Past where an index of 16 bits wraps."""
        return np.asarray(sign * (np.arange(70001) == 69997))

    x = distinct(3, 4, 5)
    low, high = sorted((-sign, -9 * sign))
    scenarios = [
        Scenario("", x),
        Scenario("first_axis", x, axis=0, keepdims=0),
        Scenario("middle_axis", x, axis=1, keepdims=1),
        Scenario("last_axis", x, axis=2, keepdims=0),
        Scenario("negative_axis", x, axis=-1, since=11),
        Scenario("most_negative_axis", x, axis=-3, keepdims=0, since=11),
        Scenario(
            "to_scalar", Values(lambda _: 5 + sign * np.array([1, -2, 0, 2, 4, -1, 3])), keepdims=0
        ),
        Scenario("length_1", Data(1)),
        Scenario("keeps_other_axes_of_length_1", distinct(1, 4, 1, 3), axis=1, keepdims=0),
        Scenario("rank_6", distinct(*SHAPES["rank_6"]), axis=2),
        Scenario("empty_output", Data(2, 0, 3), axis=2, since=12),
        Scenario("one_sign", Data(6, 5, low=low, high=high), axis=1, types=BOTH_KINDS),
        Scenario("every_position", Values(lambda _: sign * np.eye(67) + 1), axis=1),
        Scenario("many_columns", Data(*SHAPES["large"])),
        Scenario("long_rows", Data(5, 4099), axis=1, types=SINGLE),
        Scenario("large_index", Values(late_peak), types=[t.FLOAT32, t.FLOAT16]),
        Scenario("large_index_in_narrow_lanes", Values(late_peak), types=[t.INT8, t.INT16]),
        Scenario("extremes", Values(neighbouring_extremes), axis=1, types=EVERY),
        Scenario("nan_in_other_rows", NANS, axis=1, tags=IEEE),
        Scenario("heavy_ends", HeavyEnds(6, MANY_TERMS, peak=sign), axis=1, types=SINGLE),
        Scenario("first_of_ties", tied(6, 9), axis=1, until=11, tags=CONVENTION),
        Scenario("last_index_without_ties", x, axis=-2, keepdims=0, select_last_index=1),
    ]
    for which, last in [("first", None), ("last", 1)]:
        tie = partial(Scenario, select_last_index=last, since=12)
        scenarios += [
            tie(f"ties_{which}", tied(6, 9), axis=1, types=(*BOTH_KINDS, t.FLOAT16, t.UINT8)),
            tie(f"ties_{which}_middle_axis", tied(2, 9, 19), axis=1, keepdims=0),
            tie(f"ties_{which}_long_rows", Data(3, 4099, step=0.125), axis=-1),
            tie(f"ties_{which}_vector", Values(lambda _: 1 + sign * (np.arange(37) % 7 > 4))),
            tie(f"infinities_{which}", INFINITIES, axis=1, types=IEEE_FLOATS, tags=IEEE),
            tie(f"signed_zeros_{which}", SIGNED_ZEROS, axis=1, tags=IEEE),
            tie(
                f"all_at_limit_{which}",
                Values(lambda type_: [[type_.lowest] * 3, [type_.highest] * 3]),
                axis=1,
                types=BOTH_KINDS,
            ),
        ]
    operator(name, oracle, EXACT, scenarios, benchmarks=[Scenario("", Data(8192, 1024), axis=1)])
    mark(name, TRIVIAL, "all_at_limit_first", "signed_zeros_first")


arg_extremum("ArgMax", np.argmax, 1)
arg_extremum("ArgMin", np.argmin, -1)


def top_k(x: Array, k: Any, *, axis: int, largest: int = 1, sorted: int = 1) -> tuple[Any, Any]:
    # ~ reverses the order of integers, and cannot overflow.
    key = (-x if x.dtype.kind == "f" else ~x) if largest else x
    indices = np.argsort(key, axis, kind="stable").take(range(np.asarray(k).item()), axis)
    values = np.take_along_axis(x, indices, axis)
    if sorted:
        return values, indices
    # The property holds the values to the indices.
    arguments = {"axis": axis, "largest": bool(largest)}
    return Result(values, judged=False), Result(indices, property="top_k", arguments=arguments)


def top_k_scenarios(label: str, largest: int | None) -> list[Scenario]:
    def scenario(name: str, x: Any, k: int, **options: Any) -> Scenario:
        return Scenario(label + name, x, k=[k], largest=largest, **options)

    x = distinct(4, 5, 6)
    return [
        scenario("first_axis", x, 3, axis=0),
        scenario("middle_axis", x, 2, axis=1),
        scenario("negative_axis", x, 3, axis=-2, since=11),
        scenario("k_1", x, 1),
        scenario("whole_axis", x, 6, axis=2),
        scenario("ties", tied(4, 9), 5, types=BOTH_KINDS),
        scenario("ties_k_1", tied(4, 9), 1),
        scenario("ties_first_axis", tied(9, 4), 5, axis=0),
        # Selection by heap and by partition are commonly chosen by the share that k is.
        scenario("ties_few_of_many", Data(3, 1031, step=0.125), 7),
        scenario("ties_most_of_many", Data(3, 1031, step=0.125), 700),
        scenario("extremes", Values(neighbouring_extremes), 2, types=EVERY),
        scenario("infinities", INFINITIES, 3, tags=IEEE),
        scenario("signed_zeros", SIGNED_ZEROS, 2, tags=IEEE),
        scenario("unsorted", x, 3, axis=1, sorted=0),
        scenario("unsorted_most_of_many", distinct(2, 1031), 700, sorted=0),
    ]


operator(
    "TopK",
    top_k,
    EXACT,
    [
        Scenario("", distinct(3, 4, 7), k=[3]),
        *top_k_scenarios("", None),
        *top_k_scenarios("smallest_", 0),
        Scenario("largest_and_sorted", distinct(3, 7), k=[4], largest=1, sorted=1),
        Scenario("most_negative_axis", distinct(4, 5, 6), k=[2], axis=-3, since=11),
        Scenario("constant_k", distinct(3, 7), fixed([2])),
        Scenario("all_negative", Data(3, 7, low=-9, high=-1), k=[3], types=BOTH_KINDS),
        Scenario("length_1", Data(1), k=[1]),
        Scenario("rank_6", distinct(*SHAPES["rank_6"]), k=[2], axis=2),
        Scenario("empty", Data(2, 0, 3), k=[2]),
        Scenario("many_columns", Data(*SHAPES["large"]), k=[5], axis=0),
        Scenario(
            "large_index_in_narrow_lanes",
            Values(lambda _: np.bincount([300, 69997, 69997])),
            k=[2],
            types=(t.INT8, t.INT16, t.FLOAT16),
        ),
        Scenario("large_index", Values(lambda _: np.arange(70001) % 69999), k=[3], types=SINGLE),
    ],
    benchmarks=[Scenario("", Data(64, 32000), fixed([50]))],
)

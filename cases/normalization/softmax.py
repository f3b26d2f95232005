"""Softmax, LogSoftmax and Hardmax, which before version 13 flatten their input at the axis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, nan, prod

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    EXACT,
    FLOATS,
    FUNCTION,
    HALVES,
    IEEE,
    MANY_TERMS,
    SHAPES,
    SINGLE,
    TRIVIAL,
    WIDE_FLOATS,
    Accuracy,
    Data,
    Extreme,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    Values,
    mark,
    operator,
)

Rule = Callable[[Array, int, ElementType], Result]


def log_softmax(x: Array, axis: int, type_: ElementType) -> Result:
    top = x.max(axis, keepdims=True, initial=-inf)
    # The sum of exp(x - top) less 1, which keeps the digits of a probability near 1.
    rest = np.exp(x - top).sum(axis, keepdims=True, where=x != top)
    y = x - top - np.log1p(rest + ((x == top).sum(axis, keepdims=True) - 1))
    # A kernel may round at the size of the maximum, but 16-bit ones do that in float32.
    scale = 0.5 + (0 if type_ in HALVES else abs(top) / 16)
    # With +inf, or only -inf, the formula and its shifted form give NaN in different places.
    return Result(y, scale=scale, terms=x.shape[axis], judged=~np.isinf(top))


def softmax(x: Array, axis: int, type_: ElementType) -> Result:
    """An absolute error in the exponent is a relative one in the result."""
    logarithm = log_softmax(x, axis, type_)
    y = np.exp(logarithm.value)
    return replace(logarithm, value=y, scale=y * (logarithm.scale + abs(logarithm.value) / 8))


def hardmax(x: Array, axis: int, _: ElementType) -> Result:
    is_top = x == x.max(axis, keepdims=True, initial=-inf)
    return Result(is_top & (is_top.cumsum(axis) == 1), judged=(x == x).all(axis, keepdims=True))


def by_version(rule: Rule) -> Callable[..., Result]:
    def oracle(x: Array, *, axis: int, version: int, types: dict[str, ElementType]) -> Result:
        if version >= 13:
            return rule(x, axis, types["input"])
        matrix = x.reshape(prod(x.shape[:axis]), prod(x.shape[axis:]))
        result = rule(matrix, 1, types["input"])
        value, scale, judged = (
            None if part is None else np.broadcast_to(part, matrix.shape).reshape(x.shape)
            for part in (result.value, result.scale, result.judged)
        )
        return replace(result, value=value, scale=scale, judged=judged)

    return oracle


def along_axis(
    name: str,
    rule: Rule,
    accuracy: Accuracy,
    more: Sequence[Scenario],
    timed: Sequence[Scenario] = (),
) -> None:
    x = Data(3, 4, 5)
    scenarios = [
        Scenario("", x),
        Scenario("first_axis", x, axis=0),
        Scenario("middle_axis", x, axis=1, types=FLOATS),
        Scenario("last_axis", x, axis=2),
        Scenario("negative_axis", Data(2, 3, 4, 5), axis=-2, since=11),
        Scenario("most_negative_axis", x, axis=-3, since=11),
        Scenario("rank_4", Data(2, 3, 4, 5)),
        Scenario("channels", Data(2, 3, 4, 5), axis=1),
        Scenario("square", Data(4, 4, 4), axis=0),
        Scenario("vector", Data(7), axis=0),
        Scenario("length_1", Data(1), axis=0),
        Scenario("axis_of_length_1", Data(3, 1, 5), axis=1),
        Scenario("rank_6", Data(*SHAPES["rank_6"]), axis=2),
        Scenario("empty", Data(0, 3), axis=1),
        Scenario("empty_axis", Data(2, 0, 3), axis=1),
        Scenario("long_rows", Data(3, 4099), types=WIDE_FLOATS),
        Scenario("many_columns", Data(*SHAPES["large"]), axis=0, since=13, types=SINGLE),
        Scenario("all_negative", Data(3, 19, low=-210, high=-200)),
        Scenario("all_equal", [[2, 2, 2], [0, 0, 0], [-5, -5, -5]]),
        Scenario("masked", Special(5, 19, only=[-inf]), types=FLOATS),
        Scenario("nan", [[nan, 1, 2], [1, 3, 2], [1, 2, nan]], tags=IEEE),
        *more,
    ]
    rows = Scenario("", Data(6144, 1024), tags=() if accuracy is EXACT else ACCUMULATOR)
    operator(name, by_version(rule), accuracy, scenarios, benchmarks=[rows, *timed], changed=[13])


# No one shift suits all the rows, and exp overflows or vanishes without one.
FAR_APART = [[1000, 996, 992], [-1000, -996, -1004], [1, 2, 3], [96, 100, 98]]
EXPONENTIALS = [
    Scenario("large_magnitudes", FAR_APART, types=FLOATS),
    Scenario("large_magnitudes_in_columns", Values(lambda _: np.transpose(FAR_APART)), axis=0),
    Scenario("wide_spread", [[-800, 0, 800], [0, -120, -30], [-200, -1, 0]], tags=IEEE),
    Scenario("peak_at_every_position", Values(lambda _: 200 * np.eye(35)), tags=IEEE),
    Scenario("small_probabilities", Data(4, 19, low=-30, high=30), types=WIDE_FLOATS),
    Scenario("heavy_ends", HeavyEnds(3, MANY_TERMS, peak=1, rest=-60), types=FLOATS),
    Scenario("accumulator", Data(2, 4099, low=0, high=1), types=HALVES, tags=ACCUMULATOR),
]
TIED = Data(4, 5, 6, low=0, high=2, step=1)

along_axis(
    "Softmax",
    softmax,
    FUNCTION,
    EXPONENTIALS,
    [
        Scenario("attention", Data(12, 12, 197, 197), tags=ACCUMULATOR),
        Scenario("odd", Data(6143, 1021), tags=ACCUMULATOR),
        Scenario("channels", Data(4, 21, 128, 128), axis=1, tags=ACCUMULATOR),
    ],
)
along_axis("LogSoftmax", log_softmax, FUNCTION, EXPONENTIALS)
along_axis(
    "Hardmax",
    hardmax,
    EXACT,
    [
        Scenario("ties", TIED, axis=2, types=FLOATS),
        Scenario("ties_middle_axis", TIED, axis=1),
        Scenario("large_index", Values(lambda _: 3 * np.bincount([69997])[None]), types=FLOATS),
        Scenario("ties_long_rows", Data(3, 4099, step=0.125)),
        Scenario("infinities", [[1, inf, inf], [-inf, -inf, -inf], [-inf, -5, -inf]], tags=IEEE),
        Scenario("signed_zeros", [[-0.0, 0.0], [0.0, -0.0]], tags=IEEE),
        Scenario("extremes", Extreme(30, 2), types=FLOATS),
        Scenario("one_ulp_apart", Values(lambda type_: [[1, 1 + type_.epsilon]]), types=FLOATS),
    ],
)
# Only from version 13 is there a function body, which shifts the exponents.
mark("Softmax LogSoftmax", IEEE, "large_magnitudes*", "all_negative", until=11)
mark("Softmax LogSoftmax", IEEE, "small_probabilities")
mark("Softmax LogSoftmax Hardmax", TRIVIAL, "axis_of_length_1", since=13)

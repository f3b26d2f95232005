"""Comparisons, and logic on booleans and on bits."""

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    EXACT,
    FLOATS,
    INTEGERS,
    Data,
    Extreme,
    Result,
    Scenario,
    Values,
    exact,
    operator,
    wrapped,
)
from .binary import benchmarks, binary, shape_scenarios
from .unary import TIMED_BOOLEANS


def bit_shift(
    x: Array, y: Array, *, direction: str, version: int, types: dict[str, ElementType]
) -> Result:
    type_ = types["X"]
    within = (y >= 0) & (y < type_.bits)
    by = exact(np.where(within, y, type_.bits))
    shifted = exact(x) << by if direction == "LEFT" else exact(x) >> by
    return Result(wrapped(np.asarray(shifted, object), type_), judged=within | (version >= 28))


def comparison(name: str, function: np.ufunc, *more: Scenario) -> None:
    def coarse(*shape: int) -> Data:  # so that many pairs are equal
        return Data(*shape, step=1.5)

    def neighbours(type_: ElementType) -> list[float]:
        return [1 - type_.epsilon / 2, 1, 1 + type_.epsilon]

    column = Values(lambda type_: np.reshape(neighbours(type_), (3, 1)))
    close = Scenario("one_ulp_apart", Values(neighbours), column, types=FLOATS)
    binary(name, function, EXACT, coarse, coarse, [close, *more])


def bits(*shape: int) -> Data:
    return Data(*shape, low=-128, high=255)


comparison("Equal", np.equal, Scenario("strings", Data(4, 1), Data(30), types={"A": t.STRING}))
comparison("Less", np.less)
comparison("LessOrEqual", np.less_equal)
comparison("Greater", np.greater)
comparison("GreaterOrEqual", np.greater_equal)

binary("And", np.logical_and, EXACT, size=TIMED_BOOLEANS)
binary("Or", np.logical_or, EXACT, size=TIMED_BOOLEANS)
binary("Xor", np.logical_xor, EXACT, size=TIMED_BOOLEANS)
binary("BitwiseAnd", np.bitwise_and, EXACT, bits, bits)
binary("BitwiseOr", np.bitwise_or, EXACT, bits, bits)
binary("BitwiseXor", np.bitwise_xor, EXACT, bits, bits)


def amount(*shape: int) -> Data:
    return Data(*shape, low=0, high=7)


def every_amount(type_: ElementType) -> list[list[int]]:
    return [[by] for by in range(type_.bits)]


def amounts_past_the_width(type_: ElementType) -> list[list[int]]:
    amounts = (type_.bits, type_.bits + 1, 64, 65, type_.highest, -1, type_.lowest)
    return [[by] for by in amounts if by >= type_.lowest]


operator(
    "BitShift",
    bit_shift,
    EXACT,
    [
        *shape_scenarios(bits, amount, direction="RIGHT"),
        *(
            scenario
            for way in ("LEFT", "RIGHT")
            for scenario in (
                Scenario(
                    way.lower(), Extreme(), Values(every_amount), direction=way, types=INTEGERS
                ),
                Scenario(
                    f"{way.lower()}_past_the_width",
                    Extreme(),
                    Values(amounts_past_the_width),
                    direction=way,
                    types=INTEGERS,
                    since=28,
                ),
            )
        ),
        Scenario("left_broadcast", bits(3, 1, 5), amount(4, 1), direction="LEFT"),
    ],
    benchmarks=benchmarks(bits, amount, direction="LEFT"),
    changed=[28],
)

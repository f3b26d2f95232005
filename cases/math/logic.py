"""Comparisons, and logic on booleans and on bits."""

import math

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.values import Value

from ..sweep import (
    EXACT,
    FLOATS,
    INTEGERS,
    SIGNED,
    TRIVIAL,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    Values,
    exact,
    mark,
    operator,
    wrapped,
)
from .binary import benchmarks, binary, shape_scenarios, tiny
from .unary import TIMED_BOOLEANS


def bit_shift(
    x: Array, y: Array, *, direction: str, version: int, types: dict[str, ElementType]
) -> Result:
    type_ = types["X"]
    within = (y >= 0) & (y < type_.bits)
    by = exact(np.where(within, y, type_.bits))
    shifted = exact(x) << by if direction == "LEFT" else exact(x) >> by
    return Result(wrapped(np.asarray(shifted, object), type_), judged=within | (version >= 28))


class Coarse(Data):
    """So that many pairs are equal. A few numbers lie at, below and above any lone one."""

    def __init__(self, *shape: int) -> None:
        super().__init__(*shape, step=1.5)

    def make(self, type_: ElementType, context: Context) -> Value:
        count = math.prod(self.shape)
        if count > 32 or type_.kind in ("bool", "string"):
            return super().make(type_, context)
        values = [2, 1, 3, -2 if type_.lowest else 0] if type_.is_integer else [1, 0, 1.5, -1.5]
        return narrow(context.draws.choice(self.shape, np.array(values[: count or 1])), type_)


class Lone(Data):
    """One given boolean."""

    def __init__(self, *shape: int, value: bool) -> None:
        super().__init__(*shape)
        self.value = value

    def make(self, type_: ElementType, context: Context) -> Value:
        return np.full(self.shape, self.value)


def comparison(name: str, function: np.ufunc, *more: Scenario) -> None:
    def neighbours(type_: ElementType) -> list[float]:
        return [1 - type_.epsilon / 2, 1, 1 + type_.epsilon]

    column = Values(lambda type_: np.reshape(neighbours(type_), (3, 1)))
    close = Scenario("one_ulp_apart", Values(neighbours), column, types=FLOATS)
    binary(name, function, EXACT, Coarse, Coarse, [close, *more], beside_subnormals=tiny)


def connective(name: str, function: np.ufunc, lone: bool) -> None:
    """A `lone` operand is the one that lets the other show."""

    def booleans(*shape: int) -> Data:
        return Lone(*shape, value=lone) if math.prod(shape) == 1 else Data(*shape)

    binary(name, function, EXACT, booleans, booleans, size=TIMED_BOOLEANS)


def bits(*shape: int) -> Data:
    return Data(*shape, low=-128, high=255)


comparison("Equal", np.equal, Scenario("strings", Data(4, 1), Data(30), types={"A": t.STRING}))
comparison("Less", np.less)
comparison("LessOrEqual", np.less_equal)
comparison("Greater", np.greater)
comparison("GreaterOrEqual", np.greater_equal)

connective("And", np.logical_and, True)
connective("Or", np.logical_or, False)
connective("Xor", np.logical_xor, True)
mark("And Or", TRIVIAL, "broadcast_scalar*")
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
mark("BitShift", TRIVIAL, "left_past_the_width", X=SIGNED)

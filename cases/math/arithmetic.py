"""Add, Sub, Mul, Div, Mod and Pow."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    CONVENTION,
    EXACT,
    FLOATS,
    FUNCTION,
    HALVES,
    IEEE,
    INTEGERS,
    ODD_MATRIX,
    ODD_SIZE,
    SIGNED,
    SINGLE,
    SUBNORMAL,
    TRIVIAL,
    WIDE_SIGNED,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    exact,
    fixed,
    mark,
    operator,
)
from .binary import benchmarks, binary, shape_scenarios, tiny
from .unary import wrapping


def divisor(*shape: int) -> Data:
    return Data(*shape, nonzero=True)


def dividend(*shape: int) -> Data:
    return Data(*shape, low=-100, high=100)


def divisible_extremes(type_: ElementType) -> list[Any]:
    """A column of dividends. Without the lowest integer, whose division by -1 traps."""
    return [[value] for value in Extreme().listed(type_).tolist() if value != type_.lowest]


def division_extremes(label: str, types: Sequence[ElementType], **options: Any) -> Scenario:
    return Scenario(
        label, Values(divisible_extremes), Extreme(nonzero=True), types=types, **options
    )


def truncated_quotient(a: Array, b: Array) -> Array:
    return np.asarray(abs(exact(a)) // abs(exact(b)) * np.where((a < 0) != (b < 0), -1, 1), object)


def div(a: Array, b: Array) -> Array:
    return a / b if a.dtype.kind == "f" else truncated_quotient(a, b)


def mod(a: Array, b: Array, *, fmod: int) -> Result:
    if a.dtype.kind != "f":
        rest = exact(a) - truncated_quotient(a, b) * exact(b) if fmod else exact(a) % exact(b)
        return Result(np.asarray(rest, object))
    if fmod:
        return Result(np.fmod(a, b), accuracy=EXACT)
    # The text's own formula, a - floor(a / b) * b, rounds at the size of a.
    return Result(np.mod(a, b), scale=a)


def power(x: Array, y: Array) -> Result:
    if x.dtype.kind != "f" and y.dtype.kind != "f":
        whole = np.asarray(exact(x) ** exact(np.maximum(y, 0)), object)
        return Result(whole, judged=y >= 0)
    z = np.power(x.astype(float), y.astype(float))
    if x.dtype.kind != "f":
        return Result(z)
    # As exp(y log x), a rounding of the exponent is a relative error of its own size.
    return Result(z, scale=z * np.log(abs(z)) / 8)


SIGNED_ARITHMETIC = replace(ARITHMETIC, signed_zero=True)
BROADCAST_BENCHMARKS = [
    Scenario("row", Data(4096, 1024), divisor(1024)),
    Scenario("scalar", Data(BENCHMARK_SIZE), divisor()),
]
# Only by a constant can an optimiser drop the node, or turn it into another.
BY_CONSTANTS = [
    Scenario(f"by_constant_{label}", Special(24), fixed(value))
    for label, value in [("0", 0.0), ("1", 1.0), ("minus_1", -1.0)]
]
RAISES_RANK = Scenario("by_constant_1_of_higher_rank", Data(5), Values([[1]], constant=True))
WRAPS = Scenario("wraps", Extreme(pair=0), Extreme(pair=1), types=INTEGERS, tags=CONVENTION)


def minuend(*shape: int) -> Data:
    """Large enough that most unsigned differences are in range."""
    return Data(*shape, low=-20, high=40)


binary(
    "Add",
    wrapping(np.add),
    ARITHMETIC,
    more=[*BY_CONSTANTS, RAISES_RANK, WRAPS],
    timed=[
        *BROADCAST_BENCHMARKS,
        Scenario("odd", Data(ODD_SIZE), Data(ODD_SIZE)),
        Scenario("row_odd", Data(*ODD_MATRIX), Data(ODD_MATRIX[1])),
    ],
    beside_subnormals=tiny,
)
binary(
    "Sub",
    wrapping(np.subtract),
    ARITHMETIC,
    minuend,
    more=[*BY_CONSTANTS, RAISES_RANK, WRAPS],
    beside_subnormals=tiny,
)
binary(
    "Mul",
    wrapping(np.multiply),
    SIGNED_ARITHMETIC,
    more=[*BY_CONSTANTS, RAISES_RANK, WRAPS],
    timed=BROADCAST_BENCHMARKS,
)
binary(
    "Div",
    div,
    SIGNED_ARITHMETIC,
    dividend,
    divisor,
    [
        division_extremes("extremes", (*INTEGERS, *FLOATS)),
        Scenario("by_constant_4", dividend(40), fixed(4), types=SIGNED),
        Scenario("whole_quotients", [[-21], [42], [63]], [7, -7, 3, 21, -1], types=SIGNED),
        *BY_CONSTANTS,
        RAISES_RANK,
    ],
)
mark("Add Sub", TRIVIAL, "by_constant_0")
mark("Mul Div", TRIVIAL, "by_constant_1")

# Before version 28, the text keeps fmod=0 for integers and fmod=1 for floats.
operator(
    "Mod",
    mod,
    ARITHMETIC,
    [
        *shape_scenarios(dividend, divisor, types=[t.INT32]),
        Scenario("mixed_signs", dividend(7, 9), divisor(7, 9), types=INTEGERS),
        Scenario("fmod", dividend(7, 9), divisor(7, 9), fmod=1, types=FLOATS),
        Scenario("fmod_integers", dividend(7, 9), divisor(7, 9), fmod=1, types=INTEGERS, since=28),
        Scenario("fmod_broadcast", dividend(3, 1, 5), divisor(4, 1), fmod=1, types=SINGLE),
        Scenario(
            "fmod_special_values",
            Special(pair=0, ieee=False),
            Special(pair=1, ieee=False),
            fmod=1,
            types=FLOATS,
        ),
        division_extremes("fmod_extremes", FLOATS, fmod=1),
        division_extremes("fmod_integer_extremes", INTEGERS, fmod=1, since=28),
        division_extremes("extremes", INTEGERS),
        Scenario(
            "floored",
            Data(60, low=-20, high=20, step=0.25),
            Data(60, step=0.5, nonzero=True),
            types=FLOATS,
            since=28,
        ),
        Scenario(
            "floored_special_values",
            Special(pair=0, ieee=False),
            Special(pair=1, ieee=False),
            types=FLOATS,
            since=28,
        ),
    ],
    benchmarks=[
        *benchmarks(dividend, divisor, types=[t.INT32]),
        *benchmarks(dividend, divisor, fmod=1, types=(t.FLOAT32, *HALVES)),
    ],
    defaults={"A": t.INT32},
    changed=[28],
)
# Only version 13 calls the remainder exact, and version 10 leaves a division by zero open.
mark("Mod", IEEE, "fmod", "fmod_broadcast", "fmod_extremes", since=28)
mark("Mod", IEEE, "fmod_special_values", until=10)
mark("Mod", SUBNORMAL, "fmod_extremes", A=[t.FLOAT16])


def base(*shape: int) -> Data:
    return Data(*shape, low=0.25, high=5)


def exponent(*shape: int) -> Data:
    """A lone one is positive, since an integer's negative power is not judged."""
    return Data(*shape, low=-2 if math.prod(shape) > 1 else 1, high=4)


operator(
    "Pow",
    power,
    FUNCTION,
    [
        # It runs on integers too, whose negative powers are undefined and may be refused.
        Scenario("", base(3, 4, 5), Data(3, 4, 5, low=0, high=4)),
        *shape_scenarios(base, exponent)[1:],
        Scenario("negative_base", Data(60, nonzero=True), Data(60, step=1), types=FLOATS),
        Scenario(
            "integer_exponent", divisor(60), exponent(60), types={"X": FLOATS, "Y": WIDE_SIGNED}
        ),
        Scenario(
            "integers", Data(60), Data(60, low=0, high=8), types={"X": WIDE_SIGNED, "Y": INTEGERS}
        ),
        Scenario(
            "past_2_pow_53",
            [3, -7, 11, 94906267],
            [39, 21, 17, 2],
            types={"X": t.INT64, "Y": t.INT64},
        ),
        Scenario(
            "roots_of_integers",
            [4, 9, 16, 81],
            [0.5, 1.5, 0.25, 0.75],
            types={"X": WIDE_SIGNED, "Y": t.FLOAT32},
        ),
        Scenario("zero_and_one", [[0.0], [1.0], [2.5]], [0.0, 1.0, 2.0], types=FLOATS),
        Scenario(
            "fraction_of_negative", [-8.0, -1.0, 4.0], [0.5, 1.5, 0.5], types=FLOATS, tags=IEEE
        ),
        Scenario("special_values", Special(pair=0), Special(pair=1), types=FLOATS),
        *(
            Scenario(f"by_constant_{label}", base(4, 9), fixed(value), types=SINGLE)
            for label, value in [
                ("0", 0),
                ("1", 1),
                ("2", 2),
                ("3", 3),
                ("half", 0.5),
                ("minus_1", -1),
            ]
        ),
        Scenario("negative_by_constant_3", Data(4, 9), fixed(3)),
    ],
    benchmarks=[
        *benchmarks(base, exponent),
        Scenario("square", Data(BENCHMARK_SIZE), fixed(2)),
    ],
    tied={"Y": "X"},
)
# A power that is one rounding short of a whole number is cut to the number below.
mark("Pow", IEEE, "roots_of_integers")
mark("Pow", TRIVIAL, "by_constant_0", "by_constant_1")

"""QuantizeLinear."""

from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import round_to

from ..sweep import (
    BENCHMARK_SIZE,
    EVERY,
    EXACT,
    FLOAT8,
    HALVES,
    IEEE,
    SINGLE,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    Special,
    TypeOf,
    Values,
    fixed,
    mark,
    operator,
)
from .codes import (
    BYTES,
    MINIFLOATS,
    WHOLE,
    WORDS,
    ZeroPoint,
    encode,
    encode_within,
    end_of_range,
    finite_codes,
)
from .granularity import layouts, per_element, powers_of_two, scales


def quantize_linear(
    x: Array,
    y_scale: Array,
    y_zero_point: Array | None = None,
    *,
    types: dict[str, ElementType],
    version: int,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Result:
    to = t.BY_CODE.get(output_dtype) or types.get("y_zero_point", t.UINT8)
    scale, zero = (per_element(p, x, axis, block_size) for p in (y_scale, y_zero_point))
    working = t.BY_CODE.get(precision) or types["y_scale"]
    quotient = x / scale

    def code(values: Array) -> Array:
        return encode(values, zero, to, saturate)

    if working in HALVES:
        # The precision of the division is specified from version 23, but not whether the
        # operands are narrowed first.
        narrowed = round_to(round_to(x, working) / round_to(scale, working), working)
        other = round_to(quotient, working) if version >= 23 else quotient
        result = Result(code(narrowed), alternative=code(other))
    elif working is t.INT32:  # a division "in the precision of" int32 may well truncate
        result = Result(code(quotient), alternative=code(np.trunc(quotient)))
    else:
        inexact = (round_to(quotient, t.FLOAT32) * scale != x) & np.isfinite(quotient)
        # A kernel may round once more as it shifts the quotient into the range of the codes.
        codes = to.highest - to.lowest if to.is_integer else 0
        rounding = t.FLOAT32.epsilon * (2 * abs(quotient) + codes)
        error = np.where(inexact & (working is not t.FLOAT64), rounding, 0)
        result = encode_within(quotient, error, zero, to, saturate)
    # Cast's tables changed their mind on saturating an infinity to the types without -0.
    disputed = np.isinf(x) & bool(saturate and to in FLOAT8 and "-0" not in to.specials)
    return replace(result, type=to, judged=~disputed & (~np.isnan(x) | (to in FLOAT8)))


def reals(*shape: int) -> Data:
    return Data(*shape, low=-12, high=12)


def around_ties(context: Context) -> Array:
    """Half of each value halfway between two of a float type's, and its float32 neighbours."""
    values = finite_codes(context.types["y_zero_point"])
    return np.outer((values[1:] + values[:-1]) / 4, 1 + t.FLOAT32.epsilon * np.arange(-1, 2))


def around_limits(context: Context) -> Array:
    """For a scale of 1/2 and a zero point of 1: the edges, and where wider integers wrap."""
    to = context.types["y_zero_point"]
    edges = np.add.outer([to.lowest, to.highest], [-3, -2, -1.25, -1, -0.75, 0, 1, 2])
    far = np.outer([1, -1], [300, 70_000, 2.0**31, 2.0**32, 1e19, 1e30])
    return np.append(edges / 2, far / 2)


def past_the_greatest(context: Context) -> Array:
    highest = context.types["y_zero_point"].highest
    return np.outer([0.5, -0.5], [1, *(highest * k for k in (1, 1.015625, 1.25, 2, 4096))])


def to_types(name: str, *inputs: Any, to: Any, since: int = 21, **options: Any) -> Scenario:
    types = {"x": t.FLOAT32, "y_scale": t.FLOAT32, "y_zero_point": to}
    return Scenario(name, *inputs, types=types, since=since, **options)


# Whole numbers, which every type holds, and none of them a tie when divided by 4.
OFF_TIES = Values(lambda _: np.reshape([n for n in range(-40, 40) if n % 4 != 2], (3, 4, 5)))
WHOLE_QUOTIENTS = Values(lambda _: np.arange(-450, 450, 15))
QUARTERS = Data(3, 4, 5, low=-20, high=20, step=0.25)
HALVES_APART = Values(lambda _: np.arange(-37, 38) / 4)
AWKWARD_SCALES = [3, 7, 41, 47, 55, 61, 83, 97]
NEXT_TO_HALVES = Values(lambda _: np.outer([0.5, 1.5, 2.5, -0.5, -3.5], [1 - 2**-23, 1 + 2**-23]))
# Quotients of some thousands, of which 16-bit floats hold only every second or sixteenth.
THOUSANDS = Data(60, low=500, high=3000)

operator(
    "QuantizeLinear",
    quantize_linear,
    EXACT,
    [
        Scenario("", OFF_TIES, 4, ZeroPoint()),
        Scenario("integer_scale", WHOLE_QUOTIENTS, 3, ZeroPoint(), types=[t.INT32], since=23),
        *layouts(reals, "y_zero_point"),
        Scenario("no_zero_point", reals(7, 9), scales()),
        Scenario("per_axis_no_zero_point", reals(3, 4, 5), scales(4), since=19),
        Scenario("blocked_no_zero_point", reals(3, 8), scales(3, 2), block_size=4, since=23),
        Scenario(
            "output_dtype",
            reals(7, 9),
            0.75,
            output_dtype=TypeOf("y"),
            types={"y": EVERY},
            since=23,
        ),
        to_types(
            "output_dtype_and_zero_point",
            *(reals(7, 9), scales(), ZeroPoint()),
            to=t.INT16,
            output_dtype=t.INT16.code,
        ),
        to_types("ties", HALVES_APART, 0.5, 0, to=BYTES, since=1),
        to_types("ties_odd_zero_point", HALVES_APART, 0.5, 1, to=WHOLE, since=1),
        to_types("ties_per_axis", QUARTERS, [0.5] * 4, [3, 4, 5, 6], to=BYTES),
        to_types(
            "ties_blocked",
            QUARTERS,
            [[[0.5] * 5] * 2] * 3,
            [[[3] * 5] * 2] * 3,
            to=BYTES,
            block_size=2,
        ),
        Scenario("ties_16_bit_input", HALVES_APART, 0.5, 21, types=HALVES, until=21),
        to_types("next_to_ties", NEXT_TO_HALVES, 1, 100, to=BYTES),
        # Each quotient is an exact tie, which a product with the scale's reciprocal misses.
        to_types(
            "ties_of_inexact_reciprocals",
            Values(lambda _: np.outer(np.arange(40) + 0.5, AWKWARD_SCALES)),
            *(AWKWARD_SCALES, [0] * 8),
            to=t.UINT8,
            tags=IEEE,
        ),
        to_types("ties_of_floats", Computed(around_ties), 0.5, 0, to=MINIFLOATS, since=19),
        to_types("saturation", Computed(around_limits), 0.5, 1, to=WHOLE, since=1),
        to_types("saturation_of_floats", Computed(past_the_greatest), 0.5, 0, to=MINIFLOATS),
        to_types(
            "saturate_0", Computed(past_the_greatest), 0.5, 0, to=MINIFLOATS, saturate=0, since=19
        ),
        to_types("saturate_0_integers", Computed(around_limits), 0.5, 1, to=BYTES, saturate=0),
        to_types(
            "saturate_0_per_axis",
            Computed(past_the_greatest),
            [0.5, 0.25],
            [0, 0],
            to=FLOAT8[:1],
            axis=0,
            saturate=0,
        ),
        to_types(
            "lowest_zero_point", Data(60, low=-9, high=150), 0.5, end_of_range("lowest"), to=BYTES
        ),
        to_types(
            "highest_zero_point", Data(60, low=-150, high=9), 0.5, end_of_range("highest"), to=BYTES
        ),
        to_types("float_zero_point", HALVES_APART, 0.25, 2, to=(FLOAT8[0], t.FLOAT4E2M1)),
        to_types("whole_range", Data(300, low=-9000, high=9000), 0.27, ZeroPoint(), to=WORDS),
        to_types("special_values", Special(40), 0.5, ZeroPoint(), to=(*BYTES, t.INT4, *FLOAT8)),
        to_types("special_values_saturate_0", Special(40), 0.5, 0, to=FLOAT8, saturate=0),
        to_types("negative_scale", reals(7, 9), -0.125, ZeroPoint(), to=t.INT8),
        to_types("tiny_scale", Data(60, low=-1e-28, high=1e-28), 1e-30, ZeroPoint(), to=t.INT8),
        Scenario(
            "large_integers", Data(60, low=-2e9, high=2e9), 2.0**24, 128, types=[t.INT32], until=13
        ),
        Scenario("inexact_scale", reals(9, 31), scales(), ZeroPoint(), types=HALVES, until=21),
        Scenario(
            "blocked_powers_of_two",
            *(reals(3, 7), powers_of_two(3, 2), ZeroPoint(3, 2)),
            block_size=4,
            types={"y_scale": (*HALVES, t.FLOAT8E8M0)},
        ),
        Scenario(
            "precision_of_scale",
            *(THOUSANDS, 0.375, 0),
            types={"y_scale": HALVES, "y_zero_point": t.INT16},
            since=23,
        ),
        Scenario(
            "precision_of_scale_above_input",
            *(THOUSANDS, Values(0.3, type=t.FLOAT32), Values(0, type=t.INT16)),
            types=HALVES,
            since=23,
        ),
        *(
            Scenario(
                f"precision_{precision}",
                *(THOUSANDS, 0.375, 0),
                precision=precision.code,
                types={"x": given, "y_scale": given, "y_zero_point": t.INT16},
            )
            for given, precision in [
                (t.FLOAT32, t.FLOAT16),
                (t.FLOAT32, t.BFLOAT16),
                (t.FLOAT16, t.FLOAT32),
            ]
        ),
    ],
    benchmarks=[
        Scenario("", reals(3 * BENCHMARK_SIZE), fixed(0.125), ZeroPoint(constant=True)),
        Scenario(
            "per_axis",
            reals(48, 64, 4096),
            scales(64, constant=True),
            ZeroPoint(64, constant=True),
            types=SINGLE,
        ),
    ],
    tied={"y_scale": "x"},
)
mark("QuantizeLinear", IEEE, "tiny_scale")

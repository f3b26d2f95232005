"""QuantizeLinear and DequantizeLinear: per tensor, per axis and blocked."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType, widen
from pytest_onnx_light.core.rounding import round_to

from ..sweep import (
    BENCHMARK_SIZE,
    EVERY,
    EXACT,
    HALVES,
    IEEE,
    SHAPES,
    Accuracy,
    Computed,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    TypeOf,
    Values,
    operator,
)
from .codes import BYTES, FLOAT8, Codes, ZeroPoint, encode, encode_within, end_of_range

SUB_BYTE = (t.INT4, t.UINT4, t.INT2, t.UINT2)
WORDS = (t.INT16, t.UINT16)
WHOLE = (*BYTES, *WORDS, *SUB_BYTE)
MINIFLOATS = (*FLOAT8, t.FLOAT4E2M1, t.FLOAT6E2M3, t.FLOAT6E3M2)
# One of each width: below a byte, rows of odd length start in the middle of one.
WIDTHS = (t.INT8, t.UINT16, t.FLOAT8E4M3FN, t.FLOAT6E2M3, t.INT4, t.UINT2)


def per_element(parameter: Array | None, x: Array, axis: int, block_size: int) -> Any:
    """A scale or zero point, made to broadcast against x."""
    if parameter is None or parameter.ndim == 0:
        return 0 if parameter is None else parameter
    if block_size:
        return parameter.take(np.arange(x.shape[axis]) // block_size, axis)
    return parameter.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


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
        error = np.where(inexact & (working is not t.FLOAT64), 2 * t.FLOAT32.epsilon * quotient, 0)
        result = encode_within(quotient, error, zero, to, saturate)
    # Cast's tables changed their mind on saturating an infinity to the types without -0.
    disputed = np.isinf(x) & bool(saturate and to in FLOAT8 and "-0" not in to.specials)
    return replace(result, type=to, judged=~disputed & (~np.isnan(x) | (to in FLOAT8)))


def dequantize_linear(
    x: Array,
    x_scale: Array,
    x_zero_point: Array | None = None,
    *,
    types: dict[str, ElementType],
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Result:
    to = t.BY_CODE.get(output_dtype) or types["x_scale"]
    scale, zero = (per_element(p, x, axis, block_size) for p in (x_scale, x_zero_point))
    # x * scale - zero * scale, in float32, is an honest way to compute it.
    cancelled = zero * scale * t.FLOAT32.epsilon / to.epsilon
    return Result((x - zero) * scale, scale=cancelled, type=to)


def scales(*shape: int, **options: Any) -> Data:
    return Data(*shape, low=0.02, high=0.2, **options)


def powers_of_two(*shape: int) -> Computed:
    """Scales that every float type holds, and that divide and multiply exactly."""
    return Computed(lambda context: context.draws.choice(shape, np.ldexp(1.0, np.arange(-4, 1))))


def reals(*shape: int) -> Data:
    return Data(*shape, low=-12, high=12)


# The shapes of x and of the scale, and attributes.
Layout = tuple[tuple[int, ...], tuple[int, ...], dict[str, Any]]

LAYOUTS: dict[str, Layout] = {
    **{label: (shape, (), {}) for label, shape in SHAPES.items()},
    "per_tensor_ignores_axis": ((3, 4, 5), (), {"axis": 2}),
    "per_axis": ((2, 3, 4, 5), (3,), {}),
    "per_axis_first": ((3, 4, 5), (3,), {"axis": 0}),
    "per_axis_last": ((3, 4, 5), (5,), {"axis": 2}),
    "per_axis_negative": ((2, 3, 4, 5), (4,), {"axis": -2}),
    "per_axis_equal_dimensions": ((4, 4, 4), (4,), {"axis": -3}),
    "per_axis_large": ((3, 259, 19), (259,), {}),
    "per_axis_empty": ((0, 3, 2), (3,), {}),
    "blocked": ((3, 8, 5), (3, 2, 5), {"block_size": 4}),
    "blocked_first_axis": ((6, 5), (3, 5), {"axis": 0, "block_size": 2}),
    "blocked_last_axis": ((2, 3, 12), (2, 3, 4), {"axis": -1, "block_size": 3}),
    # The size of a block cannot be told from the shapes: 9 / 3 is not 4.
    "blocked_short_last_block": ((2, 9, 3), (2, 3, 3), {"axis": -2, "block_size": 4}),
    "blocked_size_1": ((3, 5), (3, 5), {"block_size": 1}),
    "blocked_one_block": ((3, 5), (3, 1), {"block_size": 8}),
    "blocked_large": ((17, 301), (17, 10), {"block_size": 32}),
}
LAYOUTS_BY_WIDTH: dict[str, Layout] = {
    "odd_tail": ((4099,), (), {}),
    "per_axis_odd_rows": ((3, 5, 7), (5,), {}),
    "blocked_odd_rows": ((3, 7, 3), (3, 3, 3), {"block_size": 3}),
    "blocked_odd_last_axis": ((5, 11), (5, 3), {"block_size": 4}),
}


def layouts(data: Callable[..., Data], quantized: str) -> Iterator[Scenario]:
    """`quantized` names the input whose type is the narrow one."""
    for label, (shape, parameters, options) in LAYOUTS.items():
        since = 19 if label in SHAPES else 1
        operands = data(*shape), scales(*parameters), ZeroPoint(*parameters)
        yield Scenario(label, *operands, since=since, **options)
    for label, (shape, parameters, options) in LAYOUTS_BY_WIDTH.items():
        operands = data(*shape), scales(*parameters), ZeroPoint(*parameters)
        yield Scenario(label, *operands, types={quantized: WIDTHS}, since=21, **options)


def every_code(type_: ElementType) -> Array:
    return widen(np.arange(1 << type_.bits, dtype=np.uint8).view(type_.dtype))


def finite_codes(type_: ElementType) -> Array:
    values = every_code(type_)
    return np.unique(values[np.isfinite(values)])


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
        Scenario("", QUARTERS, 2, ZeroPoint()),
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
        Scenario("", reals(BENCHMARK_SIZE), Values(0.125, constant=True), ZeroPoint(constant=True)),
        Scenario(
            "per_axis",
            reals(16, 64, 4096),
            scales(64, constant=True),
            ZeroPoint(64, constant=True),
            types=[t.FLOAT32],
        ),
    ],
    tied={"y_scale": "x"},
)


def has_output_type(types: dict[str, ElementType], version: int) -> bool:
    """The scale's type is the output's, unless output_dtype is given."""
    return "y" in types or types["x_scale"] is not t.FLOAT8E8M0


NARROW = (*BYTES, *SUB_BYTE, *MINIFLOATS)

operator(
    "DequantizeLinear",
    dequantize_linear,
    Accuracy(3, 2),  # in 16 bits, both factors and then their product are rounded
    [
        Scenario("", Codes(3, 4, 5), scales(), ZeroPoint()),
        *layouts(Codes, "x"),
        Scenario("no_zero_point", Codes(7, 9), scales(), types=(*BYTES, t.INT32)),
        Scenario("per_axis_no_zero_point", Codes(3, 4, 5), scales(4), types=(t.INT8, t.INT32)),
        Scenario("per_axis_rank_1", Codes(7), scales(7), ZeroPoint(7), axis=0, since=21),
        Scenario("blocked_no_zero_point", Codes(3, 8), scales(3, 2), block_size=4, types=[t.INT4]),
        Scenario("every_value", Values(finite_codes), 0.375, types=NARROW, since=21),
        Scenario(
            "extremes",
            Extreme(),
            0.375,
            types={"x": (*WORDS, t.INT32), "x_scale": t.FLOAT32},
            since=21,
        ),
        # The differences do not fit the type of x.
        *(
            Scenario(
                f"{end}_zero_point",
                Extreme(),
                0.375,
                end_of_range(end),
                types={"x": WHOLE, "x_scale": t.FLOAT32},
                since=21,
            )
            for end in ("lowest", "highest")
        ),
        Scenario(
            "float_zero_point", Codes(7, 9), 0.25, 2, types=(FLOAT8[0], t.FLOAT4E2M1), since=21
        ),
        Scenario("special_values", Special(24), 0.5, types=FLOAT8, since=21),
        Scenario("negative_scale", Codes(7, 9), -0.3, ZeroPoint(), since=21),
        Scenario("zero_scale", Codes(3, 2), [0, 0.5], ZeroPoint(2), since=21),
        # 16-bit floats cannot tell these codes apart, but they hold the differences.
        Scenario(
            "subtracts_before_narrowing",
            *(Data(40, low=30_000, high=30_100), 0.5, 30_051),
            types={"x": t.INT16, "x_scale": HALVES},
        ),
        Scenario(
            "per_axis_16_bit_scale",
            Codes(3, 4, 5),
            scales(4),
            ZeroPoint(4),
            types={"x_scale": HALVES},
            until=21,
        ),
        Scenario(
            "blocked_16_bit_scale",
            Codes(3, 7),
            scales(3, 2),
            ZeroPoint(3, 2),
            block_size=4,
            types={"x": t.UINT4, "x_scale": HALVES},
        ),
        Scenario(
            "output_dtype",
            *(Codes(7, 9), scales(), ZeroPoint()),
            output_dtype=TypeOf("y"),
            types={"x_scale": EVERY, "y": EVERY},
        ),
        Scenario(
            "microscaling",
            *(Codes(3, 64), powers_of_two(3, 2)),
            block_size=32,
            output_dtype=TypeOf("y"),
            types={"x": (FLOAT8[0], *MINIFLOATS[4:]), "x_scale": t.FLOAT8E8M0},
        ),
    ],
    benchmarks=[
        Scenario("", Codes(BENCHMARK_SIZE), scales(constant=True), ZeroPoint(constant=True)),
        Scenario(
            "blocked",
            Codes(1024, 1024),
            scales(1024, 32, constant=True),
            block_size=32,
            types=[t.INT4],
        ),
    ],
    defaults={"x": t.UINT8},
    accepts=has_output_type,
)

"""DequantizeLinear."""

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    BENCHMARK_SIZE,
    EVERY,
    FLOAT8,
    HALVES,
    IEEE,
    Accuracy,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    TypeOf,
    Values,
    operator,
)
from .codes import (
    BYTES,
    MINIFLOATS,
    SUB_BYTE,
    WHOLE,
    WORDS,
    Codes,
    ZeroPoint,
    end_of_range,
    finite_codes,
)
from .granularity import layouts, per_element, powers_of_two, scales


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
        Scenario(
            "per_axis_no_zero_point", Codes(3, 4, 5), scales(4), types=(t.INT8, t.INT32), since=13
        ),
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
            tags=IEEE,
        ),
        Scenario(
            "per_axis_16_bit_scale",
            Codes(3, 4, 5),
            scales(4),
            ZeroPoint(4),
            types={"x_scale": HALVES},
            since=19,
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
        Scenario("", Codes(2 * BENCHMARK_SIZE), scales(constant=True), ZeroPoint(constant=True)),
        Scenario(
            "blocked",
            Codes(256, 1024),
            scales(256, 32, constant=True),
            block_size=32,
            types=[t.INT4],
        ),
    ],
    defaults={"x": t.UINT8},
    accepts=has_output_type,
)

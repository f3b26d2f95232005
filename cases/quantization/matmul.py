"""MatMulInteger and QLinearMatMul."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import EXACT, FLOAT8, HALVES, TRIVIAL, Data, Result, Scenario, Values, mark, operator
from .codes import (
    BYTES,
    Codes,
    Weights,
    ZeroPoint,
    end_of_range,
    ends_of_range,
    is_power_of_two,
    output_scale,
    requantize,
)

Shape = Sequence[int]


def per_row(parameter: Array | None) -> Any:
    if parameter is None:
        return 0
    return parameter[:, None] if parameter.ndim == 1 else parameter


def centred(a: Array, b: Array, a_zero: Array | None, b_zero: Array | None) -> tuple[Array, Array]:
    """As float64, in which sums of these products are exact."""
    return (a - per_row(a_zero)) * 1.0, (b - (0 if b_zero is None else b_zero)) * 1.0


def matmul_integer(
    a: Array, b: Array, a_zero_point: Array | None = None, b_zero_point: Array | None = None
) -> Array:
    return np.asarray(np.matmul(*centred(a, b, a_zero_point, b_zero_point)))


def qlinear_matmul(*inputs: Array, types: dict[str, ElementType]) -> Result:
    a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point = inputs
    a, b = centred(a, b, a_zero_point, b_zero_point)
    factor = per_row(a_scale) * b_scale / y_scale
    exact = types["a"].is_integer and types["b"].is_integer and bool(is_power_of_two(factor).all())
    return requantize(a @ b, abs(a) @ abs(b), factor, y_zero_point, types["y"], exact)


PRODUCTS: dict[str, tuple[Shape, Shape]] = {
    "length_1": ((1, 1), (1, 1)),
    "one_row": ((1, 37), (37, 19)),
    "one_column": ((19, 37), (37, 1)),
    "outer": ((5, 1), (1, 7)),
    "vector_first": ((7,), (2, 7, 5)),
    "vector_second": ((2, 5, 7), (7,)),
    "two_vectors": ((7,), (7,)),
    "batched": ((2, 3, 4, 7), (2, 3, 7, 5)),
    "broadcast_first": ((4, 7), (3, 7, 5)),
    "broadcast_second": ((3, 4, 7), (7, 5)),
    "broadcast_both_ways": ((2, 1, 4, 7), (3, 7, 5)),
    "rank_6": ((2, 1, 3, 1, 2, 5), (1, 2, 1, 2, 5, 3)),
    "empty_rows": ((0, 7), (7, 5)),
    "empty_inner": ((3, 0), (0, 5)),
    "large": ((67, 131), (131, 71)),
    "long_inner": ((3, 4099), (4099, 5)),
}
# The shapes of a and b, and then of their scales and zero points.
PER_AXIS: dict[str, tuple[Shape, Shape, Shape, Shape]] = {
    "per_row": ((4, 7), (7, 5), (4,), ()),
    "per_row_square": ((6, 6), (6, 6), (6,), ()),
    "per_column": ((4, 7), (7, 5), (), (5,)),
    "per_column_square": ((6, 6), (6, 6), (), (6,)),
    "per_column_large": ((9, 35), (35, 261), (), (261,)),
    "per_row_and_column": ((4, 7), (7, 5), (4,), (5,)),
    "per_row_batched": ((2, 3, 4, 7), (2, 3, 7, 5), (2, 3, 4, 1), ()),
    "per_column_batched": ((2, 3, 4, 7), (2, 3, 7, 5), (), (2, 3, 1, 5)),
}


def integer(
    name: str, a: Shape, b: Shape, rows: Shape = (), columns: Shape = (), **options: Any
) -> Scenario:
    return Scenario(name, Codes(*a), Weights(*b), ZeroPoint(*rows), ZeroPoint(*columns), **options)


BOTH = {"A": BYTES, "B": BYTES}

operator(
    "MatMulInteger",
    matmul_integer,
    EXACT,
    [
        integer("", (4, 7), (7, 5)),
        *(integer(label, *shapes) for label, shapes in (PRODUCTS | PER_AXIS).items()),
        integer("odd_tails", (13, 67), (67, 35), types=BOTH),
        Scenario("no_zero_points", Codes(4, 7), Weights(7, 5), types=BOTH),
        Scenario("a_zero_point_only", Codes(4, 7), Weights(7, 5), ZeroPoint()),
        Scenario("b_zero_point_only", Codes(4, 7), Weights(7, 5), None, ZeroPoint()),
        Scenario("extremes", ends_of_range(5, 36), ends_of_range(36, 8), types=BOTH),
        Scenario(
            "extreme_zero_points",
            *(ends_of_range(5, 36), ends_of_range(36, 8)),
            *(end_of_range("lowest"), end_of_range("highest")),
            types=BOTH,
        ),
        Scenario(
            "past_2_pow_24", Data(3, 4099, low=200, high=255), Data(4099, 5, low=200, high=255)
        ),
    ],
    benchmarks=[
        Scenario(
            "",
            Codes(1536, 768),
            Weights(768, 768, constant=True),
            ZeroPoint(constant=True),
            types={"A": t.UINT8, "B": t.INT8},
        ),
    ],
    tied={"B": "A"},
)
mark("MatMulInteger", TRIVIAL, "empty_inner")


def qlinear(
    name: str,
    a: Shape,
    b: Shape,
    rows: Shape = (),
    columns: Shape = (),
    constant: bool = False,
    **options: Any,
) -> Scenario:
    """With float32 scales: how 16-bit ones are combined, and so rounded, is not specified."""
    fixed: dict[str, Any] = {"constant": constant}
    scale: dict[str, Any] = fixed | {"type": t.FLOAT32}
    return Scenario(
        name,
        *(Codes(*a), Data(*rows, low=0.01, high=0.03, **scale), ZeroPoint(*rows, **fixed)),
        Weights(*b, **fixed),
        *(Data(*columns, low=0.002, high=0.006, **scale), ZeroPoint(*columns, **fixed)),
        *(Values(output_scale(0.02 * 0.004, a[-1]), **scale), ZeroPoint(**fixed)),
        **options,
    )


def by_powers_of_two(
    name: str, a: Any, b: Any, y_scale: float, y_zero: Any, **options: Any
) -> Scenario:
    return Scenario(name, a, 0.25, ZeroPoint(), b, 0.125, ZeroPoint(), y_scale, y_zero, **options)


ALL_THREE = {"a": BYTES, "b": BYTES, "y_zero_point": BYTES}

operator(
    "QLinearMatMul",
    qlinear_matmul,
    EXACT,
    [
        by_powers_of_two("", Codes(4, 7), Weights(7, 5), 8, ZeroPoint()),
        *(qlinear(label, *shapes) for label, shapes in (PRODUCTS | PER_AXIS).items()),
        qlinear("odd_tails", (13, 67), (67, 35), types=ALL_THREE),
        qlinear(
            "float8_to_integers", (4, 7), (7, 5), types={"a": FLOAT8[:1], "y_zero_point": t.INT8}
        ),
        Scenario(
            "ties_odd_zero_point",
            *(Data(9, 3, low=0, high=5), 0.5, 2, Data(3, 11, low=0, high=5), 0.25, 3, 0.25, 51),
            types=BYTES,
        ),
        by_powers_of_two("saturation", Codes(9, 7), Weights(7, 11), 1, ZeroPoint(), types=BYTES),
        by_powers_of_two(
            "extremes",
            ends_of_range(5, 36),
            ends_of_range(36, 8),
            128,
            ZeroPoint(),
            types=ALL_THREE,
        ),
        # The sums pass the greatest float16, and have more digits than either type holds.
        by_powers_of_two(
            "long_sums", Codes(5, 300), Weights(300, 7), 64, ZeroPoint(), types={"a_scale": HALVES}
        ),
    ],
    benchmarks=[
        qlinear("", (1536, 768), (768, 768), constant=True, types={"a": t.UINT8, "b": t.INT8})
    ],
    tied={"b": "a", "y_zero_point": "a"},
)

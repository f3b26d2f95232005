"""DynamicQuantizeLinear, which chooses its own scale and zero point."""

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    IEEE,
    SHAPES,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    Values,
    mark,
    operator,
)
from .codes import encode, encode_within, is_power_of_two


def dynamic_quantize_linear(x: Array) -> tuple[Result, Array, Array]:
    low, high = min(0, x.min()), max(0, x.max())
    scale = np.asarray((high - low) / 255 or 1.0)
    zero_point = encode(-low / scale, 0, t.UINT8)
    # The range, the scale and the quotient are each rounded to float32.
    error = 0 if is_power_of_two(scale) else 4 * t.FLOAT32.epsilon * x / scale
    return encode_within(x / scale, error, zero_point, t.UINT8), scale, zero_point


def halves_from(low: float) -> Values:
    """A range of exactly 255, so that the scale is 1 and every second value is a tie."""
    return Values(lambda _: low + np.arange(511) / 2)


def ending_in(*last: float) -> Values:
    return Values(lambda _: np.append(np.arange(4099 - len(last)) % 17 / 8 - 1, last))


operator(
    "DynamicQuantizeLinear",
    dynamic_quantize_linear,
    ARITHMETIC,
    [
        Scenario("", Data(3, 4, 5, low=-2, high=5)),
        *(
            Scenario(label, Data(*shape, low=-1, high=4))
            for label, shape in SHAPES.items()
            if label != "empty"
        ),
        Scenario("all_positive", Data(7, 9, low=2, high=5)),
        Scenario("all_negative", Data(7, 9, low=-5, high=-2)),
        Scenario("all_zero", [[0.0] * 5] * 3),
        Scenario("all_equal", [2.5] * 7),
        Scenario("all_equal_negative", [-2.5] * 7),
        Scenario("ties_even_zero_point", halves_from(-100)),
        Scenario("ties_odd_zero_point", halves_from(-101)),
        Scenario("zero_point_tie_rounds_down", halves_from(-100.5)),
        # The greatest value then rounds to 256, and must saturate.
        Scenario("zero_point_tie_rounds_up", halves_from(-101.5)),
        Scenario("zero_point_rounds_to_nearest", halves_from(-100.75)),
        Scenario("range_set_by_last_elements", ending_in(-3, 8)),
        Scenario("tiny_range", Data(60, low=-1e-20, high=3e-20)),
        Scenario("huge_range", Data(60, low=-1e37, high=3e37)),
    ],
    benchmarks=[Scenario("", Data(3 * BENCHMARK_SIZE, low=-2, high=5))],
)
mark("DynamicQuantizeLinear", IEEE, "tiny_range", "huge_range")
mark("DynamicQuantizeLinear", TRIVIAL, "all_zero")

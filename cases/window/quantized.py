"""ConvInteger and QLinearConv. Padding stands for the real value 0, which is the zero point."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..quantization.codes import (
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
from ..sweep import CONVENTION, EXACT, Data, Result, Scenario, Values, customary, mark, operator
from .convolution import FORWARD_SHAPES, TYPICAL, Shape, correlate, grouped, per_channel, square
from .geometry import same_would_crop
from .layouts import PLAIN


def centred(x: Array, w: Array, x_zero: Array | None, w_zero: Array | None) -> tuple[Array, Array]:
    """As float64, in which sums of these products are exact."""
    return (x - per_channel(x_zero, 0)) * 1.0, (w - per_channel(w_zero, w.ndim - 1)) * 1.0


def conv_integer(
    x: Array,
    w: Array,
    x_zero_point: Array | None = None,
    w_zero_point: Array | None = None,
    **attributes: Any,
) -> Result:
    y = correlate(*centred(x, w, x_zero_point, w_zero_point), **attributes)
    return customary(Result(y), same_would_crop(x.shape[2:], w.shape[2:], attributes))


def qlinear_conv(*inputs: Array, types: dict[str, ElementType], **attributes: Any) -> Result:
    x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, *b = inputs
    x, w = centred(x, w, x_zero_point, w_zero_point)
    bias = per_channel(b[0] if b else None, x.ndim - 2)
    sums = correlate(x, w, **attributes) + bias
    sizes = correlate(abs(x), abs(w), **attributes) + abs(bias)
    factor = x_scale * per_channel(w_scale, x.ndim - 2) / y_scale
    # To quantize is to take the nearest code. Ties usually go to even, as in QuantizeLinear.
    rounded = partial(requantize, sums, sizes, factor, y_zero_point, types["y"])
    usual = rounded(exact=True) if is_power_of_two(factor).all() else None
    result = replace(rounded(exact=False), usual=usual)
    return customary(result, same_would_crop(x.shape[2:], w.shape[2:], attributes))


def operands(shape: Shape, constant: bool) -> tuple[Codes, Weights, dict[str, Any]]:
    geometry, batch, channels, maps, group = shape
    w = Weights(maps, channels // group, *geometry.kernel, constant=constant)
    return Codes(batch, channels, *geometry.sizes), w, geometry.attributes | grouped(group)


def integer(
    name: str, shape: Shape, each: bool = False, constant: bool = False, **options: Any
) -> Scenario:
    """With `each`, every output channel has its own zero point."""
    x, w, attributes = operands(shape, constant)
    w_zero_point = ZeroPoint(*w.shape[:each], constant=constant)
    return Scenario(name, x, w, ZeroPoint(constant=constant), w_zero_point, **attributes | options)


def qlinear(
    name: str,
    shape: Shape,
    each: bool = False,
    constant: bool = False,
    bias: int = 9000,
    gain: float = 1,
    w_zero_point: int | None = None,
    **options: Any,
) -> Scenario:
    """`bias` bounds the bias, if any, and `gain` stretches the outputs past their range."""
    x, w, attributes = operands(shape, constant)
    fixed: dict[str, Any] = {"constant": constant}
    channels = w.shape[:each]
    shared = Values(lambda _: np.full(channels, w_zero_point), **fixed)
    return Scenario(
        name,
        *(x, Values(0.02, **fixed), ZeroPoint(**fixed)),
        *(w, Data(*channels, low=0.002, high=0.006, **fixed)),
        ZeroPoint(*channels, **fixed) if w_zero_point is None else shared,
        Values(output_scale(0.02 * 0.004, math.prod(w.shape[1:])) / gain, **fixed),
        ZeroPoint(**fixed),
        Data(w.shape[0], low=-bias, high=bias, **fixed) if bias else None,
        **attributes | options,
    )


PER_CHANNEL: dict[str, Shape] = {
    "per_channel": TYPICAL,
    "per_channel_equal_counts": (PLAIN, 2, 2, 2, 1),
    "per_channel_groups": FORWARD_SHAPES["groups"],
    "per_channel_depthwise": FORWARD_SHAPES["depthwise"],
    "per_channel_1d": FORWARD_SHAPES["1d_groups"],
}
BOTH = {"x": BYTES, "w": BYTES}
ALL_THREE = BOTH | {"y_zero_point": BYTES}
X, W = Codes(2, 3, 5, 6), Weights(4, 3, 3, 3)
EXTREME_X, EXTREME_W = ends_of_range(1, 8, 5, 6), ends_of_range(4, 8, 3, 3)
PADS = (1, 1, 1, 1)

operator(
    "ConvInteger",
    conv_integer,
    EXACT,
    [
        integer("", TYPICAL),
        *(integer(label, shape) for label, shape in FORWARD_SHAPES.items()),
        *(integer(label, shape, each=True) for label, shape in PER_CHANNEL.items()),
        Scenario("no_zero_points", X, W, pads=PADS, types=BOTH),
        Scenario("x_zero_point_only", X, W, ZeroPoint(), pads=PADS),
        Scenario("w_zero_point_only", X, W, None, ZeroPoint(), pads=PADS),
        Scenario("extremes", EXTREME_X, EXTREME_W, types=BOTH),
        Scenario(
            "extreme_zero_points",
            *(EXTREME_X, EXTREME_W, end_of_range("lowest"), end_of_range("highest")),
            pads=PADS,
            types=BOTH,
        ),
        Scenario(
            "past_2_pow_24",
            Data(1, 301, 4, 5, low=200, high=255),
            Data(2, 301, 3, 3, low=200, high=255),
        ),
    ],
    benchmarks=[integer("", (square(56, 3), 2, 64, 128, 1), constant=True)],
    tied={"w": "x"},
)

IN_EIGHTHS = (Data(2, 2, 5, 6, low=0, high=5), 0.5, 2, Data(3, 2, 2, 2, low=0, high=5), 0.25, 3)
# Symmetric weights, as quantizing tools make them, take the fast paths of most runtimes.
SYMMETRIC: dict[str, Any] = {"each": True, "constant": True, "w_zero_point": 0}

operator(
    "QLinearConv",
    qlinear_conv,
    EXACT,
    [
        qlinear("", TYPICAL),
        *(qlinear(label, shape) for label, shape in FORWARD_SHAPES.items()),
        *(qlinear(label, shape, each=True) for label, shape in PER_CHANNEL.items()),
        qlinear("per_channel_scale_only", TYPICAL, each=True, w_zero_point=125),
        *(
            qlinear(
                f"{label}_symmetric",
                FORWARD_SHAPES[label],
                types={"x": BYTES, "w": t.INT8},
                **SYMMETRIC,
            )
            for label in ("depthwise", "channels_in_whole_vectors")
        ),
        Scenario("ties", *IN_EIGHTHS, 0.25, 50, types=BYTES),
        Scenario("ties_odd_zero_point", *IN_EIGHTHS, 0.25, 51, types=BYTES),
        qlinear("no_bias", TYPICAL, bias=0),
        qlinear("bias_past_16_bits", TYPICAL, bias=900_000, gain=0.05),
        qlinear("saturation", TYPICAL, gain=4, types=BYTES),
        Scenario(
            "extremes",
            *(EXTREME_X, 0.02, ZeroPoint(), EXTREME_W, 0.004, ZeroPoint(), 0.9, ZeroPoint()),
            pads=PADS,
            types=ALL_THREE,
        ),
    ],
    benchmarks=[
        qlinear("", (square(56, 3), 4, 64, 128, 1), types={"x": t.UINT8, "w": t.INT8}, **SYMMETRIC)
    ],
    tied={"w": "x", "y_zero_point": "x"},
)
mark("QLinearConv", CONVENTION, "ties*")
mark("ConvInteger QLinearConv", CONVENTION, "same_needs_no_padding")

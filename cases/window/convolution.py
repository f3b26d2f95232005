"""Conv and ConvTranspose."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..linalg.product import product
from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    FLOATS,
    HALVES,
    MANY_TERMS,
    SINGLE,
    SUM,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    customary,
    even_factors,
    mark,
    operator,
)
from .geometry import Windows, same_would_crop
from .layouts import LAYOUTS, PADDED, PLAIN, Layout, layout


def per_channel(values: Array | None, rank: int) -> Any:
    """A scalar or a vector, made to broadcast against (channels, *spatial axes)."""
    return 0 if values is None else values.reshape(-1, *[1] * rank)


def weigh(columns: Array, w: Array, group: int) -> Array:
    """Each group's filters, applied to the gathered windows of that group's channels."""
    batch, counts, terms = len(columns), columns.shape[3:], math.prod(w.shape[1:])
    y = product(
        w.reshape(group, -1, terms), columns.reshape(batch, group, terms, math.prod(counts))
    )
    return y.reshape(batch, len(w), *counts)


def correlate(x: Array, w: Array, group: int, **geometry: Any) -> Array:
    geometry.setdefault("kernel_shape", w.shape[2:])
    windows = Windows.over(x.shape[2:], **geometry)
    return weigh(windows.gather(x), w, group)


def correlate_transposed(x: Array, w: Array, group: int, **geometry: Any) -> Array:
    geometry.setdefault("kernel_shape", w.shape[2:])
    windows = Windows.transposed(x.shape[2:], **geometry)
    batch, depth = len(x), len(w) // group
    filters = w.reshape(group, depth, -1).swapaxes(1, 2)
    columns = product(filters, x.reshape(batch, group, depth, math.prod(windows.counts)))
    shape = batch, group * w.shape[1], math.prod(w.shape[2:]), *windows.counts
    return windows.scatter(columns.reshape(shape))


def with_bias(linear: Callable[..., Array], maps_axis: int) -> Callable[..., Result]:
    def oracle(x: Array, w: Array, b: Array | None = None, **attributes: Any) -> Result:
        bias = per_channel(b, x.ndim - 2)
        scale = linear(abs(x), abs(w), **attributes) + abs(bias)
        result = Result(linear(x, w, **attributes) + bias, scale, w.size // w.shape[maps_axis])
        forward = linear is correlate
        return customary(result, forward and same_would_crop(x.shape[2:], w.shape[2:], attributes))

    return oracle


# A layout, and then the batch, the input and output channels, and the groups.
Shape = tuple[Layout, int, int, int, int]

TYPICAL: Shape = (PADDED, 2, 3, 4, 1)
THREE_BY_THREE = layout((13, 19), (3, 3), pads=(1, 1, 1, 1))
SHAPES: dict[str, Shape] = {
    **{label: (geometry, 2, 3, 4, 1) for label, geometry in LAYOUTS.items()},
    "kernel_shape": (layout((6, 7), (3, 2), kernel_shape=(3, 2)), 2, 3, 4, 1),
    "kernel_1x1_pads": (layout((6, 7), (1, 1), pads=(1, 0, 0, 2)), 2, 3, 4, 1),
    "kernel_1x1_groups": (layout((4, 5), (1, 1)), 2, 6, 9, 3),
    "groups": (PADDED, 2, 6, 15, 3),
    "groups_with_one_output_each": (PLAIN, 3, 8, 2, 2),
    "depthwise": (THREE_BY_THREE, 2, 19, 19, 19),
    "depthwise_multiplier": (PADDED, 2, 3, 6, 3),
    "depthwise_strides": (layout((12, 17), (5, 5), pads=(2,) * 4, strides=(2, 2)), 1, 16, 16, 16),
    "depthwise_dilations": (LAYOUTS["dilations_pads_and_strides"], 1, 5, 5, 5),
    "1d_groups": (LAYOUTS["1d_pads_and_strides"], 3, 4, 6, 2),
    "3d_groups": (LAYOUTS["3d_pads_and_strides"], 2, 4, 6, 2),
    "length_1": (layout((1, 1), (1, 1)), 1, 1, 1, 1),
    "empty_batch": (PLAIN, 0, 3, 4, 1),
    "rank_6": (layout((3, 4, 2, 5), (2, 3, 1, 2), strides=(1, 1, 1, 2)), 2, 2, 3, 1),
    "large": (layout((37, 67), (3, 3), pads=(1, 1, 1, 1)), 2, 3, 5, 1),
    "many_channels": (THREE_BY_THREE, 1, 35, 37, 1),
    "many_channels_1x1": (layout((5, 7), (1, 1)), 2, 261, 67, 1),
    "channels_in_whole_vectors": (THREE_BY_THREE, 2, 32, 48, 1),
    "kernel_7x7": (layout((17, 21), (7, 7), pads=(3, 3, 3, 3), strides=(2, 2)), 1, 3, 16, 1),
}
# A transposed convolution would have to pad by a negative amount, or crop everything.
FORWARD_SHAPES: dict[str, Shape] = SHAPES | {
    "pads_above_kernel": (layout((4, 5), (2, 2), pads=(3, 2, 2, 4)), 2, 3, 4, 1),
    "same_needs_no_padding": (
        layout((8, 12), (1, 2), auto_pad="SAME_UPPER", strides=(4, 6)),
        2,
        3,
        4,
        1,
    ),
}


def grouped(group: int) -> dict[str, Any]:
    return {"group": group} if group > 1 else {}


def convolution(
    name: str,
    shape: Shape,
    transposed: bool = False,
    bias: bool = True,
    constant: bool = False,
    **options: Any,
) -> Scenario:
    geometry, batch, channels, maps, group = shape
    filters = (channels, maps // group) if transposed else (maps, channels // group)
    return Scenario(
        name,
        Data(batch, channels, *geometry.sizes),
        Data(*filters, *geometry.kernel, constant=constant),
        Data(maps, constant=constant) if bias else None,
        **geometry.attributes | grouped(group) | options,
    )


def shared_scenarios(transposed: bool) -> Iterator[Scenario]:
    def scenario(name: str, shape: Shape, **options: Any) -> Scenario:
        return convolution(name, shape, transposed, **options)

    yield scenario("", (PLAIN, 2, 3, 4, 1))
    for label, shape in (SHAPES if transposed else FORWARD_SHAPES).items():
        # ConvTranspose-1 gives SAME's odd pixel to one side in its formula, the other in its text.
        unsettled = transposed and "auto_pad" in shape[0].attributes
        yield scenario(label, shape, since=11 if unsettled else shape[0].since(11))
    yield scenario("no_bias", TYPICAL, bias=False)
    yield scenario("no_bias_groups_and_dilations", (LAYOUTS["dilations"], 2, 4, 6, 2), bias=False)
    yield scenario("groups_pads_and_strides", (PADDED, 2, 4, 6, 2), types=FLOATS[1:])
    for label in ("groups", "depthwise", "many_channels", "channels_in_whole_vectors"):
        yield scenario(f"{label}_constant_weights", SHAPES[label], constant=True)
    filters = (700, 2) if transposed else (2, 700)
    positive = Data(1, 700, 3, 4, low=0.5, high=1), Data(*filters, 3, 3, low=0.5, high=1)
    yield Scenario("long_sums", *positive, types=HALVES, tags=ACCUMULATOR)
    if transposed:
        x, w = even_factors(1, MANY_TERMS, 3, 4), HeavyEnds(MANY_TERMS, 2, 1, 1, axes=[0])
    else:
        channels = MANY_TERMS // 9
        x, w = even_factors(1, channels, 3, 4), HeavyEnds(2, channels, 3, 3, axes=[1, 2, 3])
    yield Scenario("heavy_ends", x, w, types=(t.FLOAT32, t.FLOAT16))
    yield Scenario("special_values", Special(1, 2, 9, 11, share=0.04), Data(2, 2, 2, 2))


def timed(name: str, shape: Shape, **options: Any) -> Scenario:
    return convolution(name, shape, constant=True, tags=ACCUMULATOR, **options)


def square(size: int, kernel: int, stride: int = 1) -> Layout:
    return layout((size,) * 2, (kernel,) * 2, pads=(kernel // 2,) * 4, strides=(stride,) * 2)


operator(
    "Conv",
    with_bias(correlate, maps_axis=0),
    SUM,
    [
        *shared_scenarios(transposed=False),
        convolution("past_65536_pixels", (layout((66_001,), (3,), pads=(1, 1)), 1, 1, 1, 1)),
    ],
    benchmarks=[
        timed("", (square(56, 3), 2, 64, 64, 1)),
        timed("1x1", (square(28, 1), 3, 512, 256, 1), types=SINGLE),
        timed("strided", (square(56, 3, 2), 2, 128, 128, 1), types=SINGLE),
        timed("stem", (square(224, 7, 2), 2, 3, 64, 1), types=SINGLE),
        timed("depthwise", (square(112, 3), 2, 144, 144, 144), types=SINGLE),
        timed("odd", (layout((53, 59), (3, 3), pads=(1,) * 4), 2, 61, 67, 1), types=SINGLE),
    ],
)
mark("Conv", CONVENTION, "same_needs_no_padding")

# With strides of (2, 3), these windows span 9 by 16 pixels.
SPREAD: Shape = (layout((4, 5), (3, 4), strides=(2, 3)), 2, 3, 4, 1)
OUTPUT_SIZES: dict[str, dict[str, Any]] = {
    "output_padding": {"output_padding": (1, 2)},
    "output_padding_and_pads": {"output_padding": (1, 1), "pads": (1, 0, 2, 3)},
    "output_padding_and_dilations": {"output_padding": (0, 1), "dilations": (3, 2)},
    "output_shape": {"output_shape": (7, 12)},
    "output_shape_overrides_pads": {"output_shape": (7, 12), "pads": (0, 1, 0, 0)},
    "output_shape_odd_padding": {"output_shape": (8, 13), "since": 11},
    "output_shape_same_upper": {"output_shape": (8, 15), "auto_pad": "SAME_UPPER", "since": 11},
    "output_shape_same_lower": {"output_shape": (8, 15), "auto_pad": "SAME_LOWER", "since": 11},
    "output_shape_and_output_padding": {"output_shape": (8, 14), "output_padding": (1, 2)},
    "output_shape_and_dilations": {"output_shape": (9, 15), "dilations": (2, 2)},
}

operator(
    "ConvTranspose",
    with_bias(correlate_transposed, maps_axis=1),
    SUM,
    [
        *shared_scenarios(transposed=True),
        *(convolution(label, SPREAD, True, **options) for label, options in OUTPUT_SIZES.items()),
        convolution("1d_output_padding", SHAPES["1d_groups"], True, output_padding=(2,)),
        convolution("3d_output_padding", SHAPES["3d_groups"], True, output_padding=(0, 1, 2)),
    ],
    benchmarks=[
        timed(
            "",
            (layout((32, 32), (4, 4), strides=(2, 2), pads=(1,) * 4), 1, 128, 64, 1),
            transposed=True,
        )
    ],
)

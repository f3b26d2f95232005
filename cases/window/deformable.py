"""DeformConv: a convolution whose every tap is moved by an offset of its own."""

import itertools
import math
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    SUM,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    customary,
    mark,
    operator,
)
from .convolution import FORWARD_SHAPES, TYPICAL, Shape, grouped, per_channel, square, weigh
from .geometry import Windows
from .layouts import EXPLICIT, PADDED, PLAIN


def interpolate(images: Array, places: list[Array]) -> Array:
    """(image, channel, *sizes) at (image, point) coordinates, linearly, with zeros all around."""
    rows, sizes = np.arange(len(images))[:, None], images.shape[2:]
    framed = np.moveaxis(np.pad(images, [(0, 0)] * 2 + [(1, 1)] * len(sizes)), 1, -1)
    total: Any = 0
    for corner in itertools.product((0, 1), repeat=len(sizes)):
        pixels = [np.floor(place) + step for place, step in zip(places, corner, strict=True)]
        weight = math.prod(1 - abs(p - pixel) for p, pixel in zip(places, pixels, strict=True))
        index = [
            np.clip(p, -1, size).astype(int) + 1 for p, size in zip(pixels, sizes, strict=True)
        ]
        total = total + np.expand_dims(weight, -1) * framed[(rows, *index)]
    return np.moveaxis(np.asarray(total), -1, 1)


def deform_conv(
    x: Array,
    w: Array,
    offset: Array,
    b: Array | None = None,
    mask: Array | None = None,
    *,
    group: int,
    offset_group: int,
    **geometry: Any,
) -> Result:
    geometry.setdefault("kernel_shape", w.shape[2:])
    windows = Windows.over(x.shape[2:], **geometry)
    rank, taps, pixels = x.ndim - 2, math.prod(w.shape[2:]), math.prod(windows.counts)
    assert offset.shape[2:] == tuple(windows.counts), "there is an offset for each output"
    count = len(x) * offset_group
    images = x.reshape(count, x.shape[1] // offset_group, *windows.sizes)
    offset = offset.reshape(count, taps, rank, pixels)
    kernel = np.indices(w.shape[2:]).reshape(rank, taps, 1)
    output = np.indices(windows.counts).reshape(rank, 1, pixels)
    places, inside = [], np.True_
    for i, axis in enumerate(windows.axes):
        place = output[i] * axis.stride + kernel[i] * axis.dilation - axis.begin + offset[:, :, i]
        places.append(place.reshape(count, taps * pixels))
        inside = inside & (places[i] >= -axis.begin) & (places[i] <= axis.size - 1 + axis.end)
    modulation = 1 if mask is None else mask.reshape(count, 1, taps * pixels)

    def convolve(samples: Array, filters: Array) -> Array:
        return weigh(samples.reshape(*x.shape[:2], taps, *windows.counts), filters, group)

    samples, bias = interpolate(images, places) * modulation, per_channel(b, rank)
    sizes = interpolate(abs(images), places) * abs(modulation)
    # Less than a pixel outside the padded image, a sample fades to zero, or by the letter is zero.
    result = Result(
        convolve(samples, w) + bias,
        scale=convolve(sizes, abs(w)) + abs(bias),
        terms=w[0].size,
        alternative=convolve(samples * np.expand_dims(inside, 1), w) + bias,
    )
    # The text does not say which axis each offset is for.
    return customary(result)


def deformed(
    name: str,
    shape: Shape,
    offset_group: int = 1,
    bias: bool = True,
    mask: bool = True,
    reach: float = 2,
    step: float | None = 1 / 8,
    constant: bool = False,
    **options: Any,
) -> Scenario:
    """Offsets go up to `reach`, in multiples of `step`."""
    geometry, batch, channels, maps, group = shape
    counts = geometry.windows().counts
    taps = offset_group * math.prod(geometry.kernel)
    return Scenario(
        name,
        Data(batch, channels, *geometry.sizes),
        Data(maps, channels // group, *geometry.kernel, constant=constant),
        Data(batch, taps * len(counts), *counts, low=-reach, high=reach, step=step),
        Data(maps, constant=constant) if bias else None,
        Data(batch, taps, *counts, low=-0.5, high=1.5) if mask else None,
        offset_group=offset_group if offset_group > 1 else None,
        **geometry.attributes | grouped(group) | options,
    )


MORE_SHAPES = ("kernel_shape", "groups", "depthwise_multiplier", "length_1", "empty_batch")

operator(
    "DeformConv",
    deform_conv,
    SUM,
    [
        deformed("", TYPICAL),
        *(deformed(label, FORWARD_SHAPES[label]) for label in (*EXPLICIT, *MORE_SHAPES)),
        deformed("no_bias", TYPICAL, bias=False),
        deformed("no_mask", TYPICAL, mask=False),
        deformed("no_bias_or_mask", TYPICAL, bias=False, mask=False),
        deformed("no_mask_offset_groups", (PADDED, 2, 6, 4, 2), offset_group=3, mask=False),
        deformed("offset_groups", (PADDED, 2, 6, 4, 1), offset_group=3),
        deformed("offset_groups_across_groups", (PADDED, 2, 6, 4, 2), offset_group=3),
        deformed("offset_groups_wider_than_groups", (PADDED, 2, 8, 4, 4), offset_group=2),
        deformed("3d_offset_groups", FORWARD_SHAPES["3d_groups"], offset_group=2),
        deformed("zero_offsets", (PLAIN, 2, 3, 4, 1), reach=0),
        deformed("whole_offsets", (PLAIN, 2, 3, 4, 1), step=1),
        deformed("far_offsets", TYPICAL, reach=9),
        deformed("fine_offsets", TYPICAL, step=None, types=WIDE_FLOATS),
        deformed("many_channels", (square(3, 3), 1, 67, 3, 1)),
        deformed("large", (square(35, 3), 1, 1, 2, 1)),
    ],
    benchmarks=[deformed("", (square(40, 3), 2, 64, 64, 1), constant=True, tags=ACCUMULATOR)],
)
mark("DeformConv", CONVENTION)

"""MaxUnpool and Col2Im, which put windows back into an image."""

import math
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    FLOATS,
    MOVED,
    SINGLE,
    SUM,
    Computed,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    operator,
)
from .geometry import Ints, Windows
from .layouts import EXPLICIT, PADDED, Layout, layout


def max_unpool(x: Array, i: Array, output_shape: Array | None = None, **geometry: Any) -> Array:
    natural = (*x.shape[:2], *Windows.transposed(x.shape[2:], **geometry).sizes)
    y = np.zeros(natural if output_shape is None else output_shape)
    y.put(i, x)
    return y


def unpool(
    name: str,
    geometry: Layout,
    channels: Ints = (2, 3),
    sized: bool = False,
    x: Any = None,
    **options: Any,
) -> Scenario:
    """The inputs are what MaxPool makes of some image, so a repeated index repeats its value."""
    shape = (*channels, *geometry.sizes)
    size = math.prod(shape)

    def image() -> Array:
        return Draws(name).uniform(shape, -6, 2)

    def indices(context: Context) -> Array:
        windows = geometry.windows()
        best = windows.gather(image(), -np.inf).argmax(2, keepdims=True)
        return np.take_along_axis(windows.gather(np.arange(size).reshape(shape)), best, 2)[:, :, 0]

    return Scenario(
        name,
        x or Computed(lambda context: image().reshape(-1)[indices(context)]),
        Computed(indices),
        shape if sized else None,
        kernel_shape=geometry.kernel,
        **geometry.attributes | options,
    )


TILED = layout((6, 12), (2, 3), strides=(2, 3))

operator(
    "MaxUnpool",
    max_unpool,
    MOVED,
    [
        unpool("", TILED),
        unpool("default_strides", layout((5, 6), (2, 3)), since=11),
        unpool("overlapping", layout((7, 10), (3, 4), strides=(2, 3))),
        unpool("stride_above_kernel", layout((8, 10), (2, 2), strides=(3, 4))),
        unpool("pads", layout((6, 7), (3, 4), strides=(2, 3), pads=(1, 2, 0, 1))),
        unpool("1d", layout((12,), (3,), strides=(3,))),
        unpool("1d_pads", EXPLICIT["1d_pads_and_strides"], sized=True),
        unpool("3d", layout((4, 6, 7), (2, 3, 3), strides=(2, 3, 2))),
        unpool("3d_pads", layout((3, 5, 7), (2, 3, 3), strides=(2, 3, 2), pads=(1, 0, 1, 0, 1, 1))),
        unpool("output_shape", TILED, sized=True),
        unpool("output_shape_larger", layout((7, 14), (2, 3), strides=(2, 3)), sized=True),
        unpool("output_shape_overrides_pads", PADDED, sized=True),
        unpool("length_1", layout((1,), (1,), strides=(1,)), (1, 1)),
        unpool("empty_batch", TILED, (0, 3)),
        unpool("past_65536", layout((74, 150), (2, 2), strides=(2, 2))),
        unpool("special_values", TILED, x=Special(2, 3, 3, 4)),
    ],
    benchmarks=[unpool("", layout((112, 112), (2, 2), strides=(2, 2)), (6, 64))],
)


def col2im(x: Array, image_shape: Array, block_shape: Array, **geometry: Any) -> Result:
    windows = Windows.over(image_shape.tolist(), block_shape.tolist(), **geometry)
    taps = int(block_shape.prod())
    assert x.shape[2] == math.prod(windows.counts), "there is a column for each block"
    assert x.shape[1] % taps == 0, "a column holds whole blocks"
    columns = x.reshape(len(x), x.shape[1] // taps, taps, *windows.counts)
    if x.dtype.kind not in "fc":
        return Result(windows.scatter(columns, "" if x.dtype == object else 0))
    return Result(windows.scatter(columns), windows.scatter(abs(columns)), taps)


def fold(
    name: str, geometry: Layout, channels: Ints = (2, 3), data: Any = Data, **options: Any
) -> Scenario:
    blocks = math.prod(geometry.windows().counts)
    x = data(channels[0], channels[1] * math.prod(geometry.kernel), blocks)
    return Scenario(name, x, geometry.sizes, geometry.kernel, **geometry.attributes | options)


operator(
    "Col2Im",
    col2im,
    SUM,
    [
        # Strings and booleans have no sum, and strings no zero: these blocks tile the image.
        fold("", TILED, accuracy=MOVED),
        *(
            fold(label, geometry, types=SINGLE)
            for label, geometry in EXPLICIT.items()
            if len(geometry.sizes) > 1
        ),
        fold("overlapping", PADDED, types=(*FLOATS, t.INT8, t.INT32, t.UINT64, t.COMPLEX64)),
        fold("rank_6", layout((3, 4, 2, 5), (2, 3, 1, 2)), types=SINGLE),
        fold("empty_batch", TILED, (0, 3)),
        fold("length_1", layout((1, 1), (1, 1)), (1, 1)),
        fold("large", layout((37, 67), (3, 3), pads=(1, 1, 1, 1)), (1, 2), types=SINGLE),
        fold("extremes", TILED, data=Extreme, types=(t.INT32, t.INT64, t.UINT64)),
        fold("special_values", TILED, data=Special),
    ],
    benchmarks=[fold("", layout((56, 56), (3, 3), pads=(1, 1, 1, 1)), (4, 64))],
)

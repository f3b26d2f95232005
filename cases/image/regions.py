"""RoiAlign and MaxRoiPool."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    CONVENTION,
    EXACT,
    FLOATS,
    SUM,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    customary,
    mark,
    operator,
)
from .filters import error_scale


def sample_places(start: float, end: float, bins: int, ratio: int) -> Array:
    """(bin, sample): evenly spread over each bin."""
    count = ratio or max(math.ceil((end - start) / bins), 1)
    within = (np.arange(count) + 0.5) / count
    return np.asarray(start + (np.arange(bins)[:, None] + within) * ((end - start) / bins))


def neighbours(places: Array, size: int) -> list[tuple[Array, Array]]:
    """The two pixels about each place, with their weights. Edge pixels reach to the border."""
    places = np.clip(places, 0, size - 1)
    low = np.floor(places).astype(int)
    return [(low, 1 - (places - low)), (np.minimum(low + 1, size - 1), places - low)]


def roi_align(
    x: Array,
    rois: Array,
    batch_indices: Array,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    types: dict[str, ElementType],
    coordinate_transformation_mode: str = "output_half_pixel",  # all that version 10 knows
) -> Result:
    height, width = x.shape[2:]
    shift = 0.5 if coordinate_transformation_mode == "half_pixel" else 0
    y = np.zeros((len(rois), x.shape[1], output_height, output_width))
    by_corner = y.copy()
    between, agreed = np.zeros(y.shape, bool), np.zeros(y.shape, bool)
    for r, (x1, y1, x2, y2) in enumerate(rois * spatial_scale - shift):
        rows = sample_places(y1, y2, output_height, sampling_ratio)[:, None, :, None]
        columns = sample_places(x1, x2, output_width, sampling_ratio)[:, None, :]
        # The text does not say what a sample past the outer pixels is worth. In practice it is the
        # edge's value for one pixel more, and then 0.
        inner = (rows >= 0) & (rows <= height - 1) & (columns >= 0) & (columns <= width - 1)
        near = (rows >= -1) & (rows <= height) & (columns >= -1) & (columns <= width)
        terms = [
            x[batch_indices[r]][:, i, j] * (down * across * near)
            for i, down in neighbours(rows, height)
            for j, across in neighbours(columns, width)
        ]
        samples = np.sum(terms, 0)
        y[r] = samples.mean((3, 4)) if mode == "avg" else samples.max((3, 4))
        by_corner[r] = np.max(terms, (0, 4, 5)) if mode == "max" else y[r]
        between[r], agreed[r] = inner.all((2, 3)), near.all((2, 3)) | (mode == "avg")
    scale = error_scale(x, (height, width), types["X"])
    return customary(Result(y, scale=scale, judged=agreed, alternative=by_corner), ~between)


def boxes(context: Context, count: int, step: float, least: float) -> Array:
    """Rows of [x1, y1, x2, y2] in the first input, in multiples of `step`; sides from `least`."""
    corners = []
    for size in context.inputs[0].shape[:1:-1]:
        last, side = int((size - 1) / step), int(least / step)
        ends = np.sort(context.draws.integers((2, count), 0, last - side), 0)
        corners.append(np.stack([ends[0], ends[1] + side]) * step)
    return np.stack(corners, -1).transpose(1, 0, 2).reshape(count, 4)


def batch_indices(context: Context, count: int) -> Array:
    return context.draws.choice([count], np.arange(len(context.inputs[0])))


IMAGES = (3, 2, 11, 14)


def align(name: str, x: Any = IMAGES, rois: Any = 5, **options: Any) -> Scenario:
    """`x` may be a shape, and `rois` a count."""
    count = rois if isinstance(rois, int) else len(rois)
    scale = options.get("spatial_scale", 1)
    options = {"output_height": 2, "output_width": 4} | options
    return Scenario(
        name,
        Data(*x) if isinstance(x, tuple) else x,
        Computed(lambda c: boxes(c, count, 0.25, 1) / scale) if isinstance(rois, int) else rois,
        Computed(lambda c: batch_indices(c, count)),
        **options,
    )


UNSHIFTED: dict[str, Any] = {"coordinate_transformation_mode": "output_half_pixel"}

operator(
    "RoiAlign",
    roi_align,
    SUM,
    [
        align(""),
        align("default_output_size", output_height=None, output_width=None),
        align("half_pixel", coordinate_transformation_mode="half_pixel"),
        align("output_half_pixel", **UNSHIFTED),
        *(align(f"sampling_ratio_{n}", sampling_ratio=n, output_height=3) for n in (1, 2, 3)),
        align("spatial_scale", spatial_scale=0.25),
        align("spatial_scale_above_1", spatial_scale=2.0, sampling_ratio=2),
        align("spatial_scale_output_half_pixel", spatial_scale=0.5, **UNSHIFTED),
        align("max", mode="max"),
        align("max_sampling_ratio", mode="max", sampling_ratio=2, **UNSHIFTED),
        align("max_all_negative", Data(*IMAGES, low=-9, high=-1), mode="max"),
        align("whole_image", rois=[[0, 0, 14, 11]], sampling_ratio=6, tags=CONVENTION),
        align("whole_bins", rois=[[1, 2, 9, 8], [0, 0, 4, 2]]),
        align("below_one_pixel", rois=[[3, 4, 3.5, 4.25], [7.25, 2, 7.5, 9]], since=16),
        align("point", rois=[[3.25, 4, 3.25, 4]], sampling_ratio=2, since=16),
        align("partly_outside", rois=[[-6, -4, 6, 6], [8, 5, 20, 17]]),
        align(
            "outside_counts_as_zero",
            rois=[[-6.25, -4, 6, 6.25], [8.25, 5.25, 20, 17]],
            sampling_ratio=2,
            tags=CONVENTION,
        ),
        align("no_rois", rois=0, since=16),
        align("large", (2, 19, 37, 41), 23, output_height=7, output_width=7, sampling_ratio=2),
    ],
    benchmarks=[align("", (2, 64, 50, 50), 80, output_height=7, output_width=7, sampling_ratio=2)],
)


def pixel_bins(first: int, last: int, count: int) -> list[slice]:
    """As in Fast R-CNN: both corners belong to a region, and bins are rounded outwards."""
    size = last - first + 1
    return [
        slice(first + i * size // count, first - (-(i + 1) * size // count)) for i in range(count)
    ]


def max_roi_pool(x: Array, rois: Array, *, pooled_shape: list[int], spatial_scale: float) -> Result:
    y = np.zeros((len(rois), x.shape[1], *pooled_shape))
    for r, (image, *corners) in enumerate(rois):
        x1, y1, x2, y2 = (round(corner * spatial_scale) for corner in corners)
        for i, rows in enumerate(pixel_bins(y1, y2, pooled_shape[0])):
            for j, columns in enumerate(pixel_bins(x1, x2, pooled_shape[1])):
                y[r, :, i, j] = x[int(image), :, rows, columns].max((1, 2))
    return customary(Result(y))


def roi_pool(
    name: str, x: Any = IMAGES, rois: Any = 7, pooled_shape: Sequence[int] = (2, 4), **options: Any
) -> Scenario:
    """Corners scale to whole pixels, and bins number a power of two, so that all is exact."""

    def drawn(context: Context) -> Array:
        corners = boxes(context, rois, 1, 0) / options.get("spatial_scale", 1)
        return np.column_stack([batch_indices(context, rois), corners])

    x = Data(*x) if isinstance(x, tuple) else x
    regions = Computed(drawn) if isinstance(rois, int) else rois
    return Scenario(name, x, regions, pooled_shape=pooled_shape, **options)


operator(
    "MaxRoiPool",
    max_roi_pool,
    EXACT,
    [
        roi_pool(""),
        roi_pool("one_bin", pooled_shape=(1, 1)),
        roi_pool("more_bins_than_pixels", rois=[[1, 2, 3, 4, 7]], pooled_shape=(8, 4)),
        roi_pool("whole_bins", rois=[[2, 1, 2, 9, 7]], pooled_shape=(2, 3)),
        roi_pool("whole_image", rois=[[2, 0, 0, 13, 10]]),
        roi_pool("one_pixel", rois=[[1, 3, 4, 3, 4], [2, 13, 10, 13, 10]]),
        roi_pool("spatial_scale", spatial_scale=0.25),
        roi_pool("spatial_scale_above_1", spatial_scale=2.0),
        roi_pool("all_negative", Data(*IMAGES, low=-9, high=-1), types=FLOATS),
        roi_pool("no_rois", rois=0),
        roi_pool("large", (2, 19, 37, 41), 23, (4, 8)),
    ],
    benchmarks=[roi_pool("", (2, 64, 50, 50), 40, (8, 8))],
)
# The text does not define the bins.
mark("MaxRoiPool", CONVENTION)

"""AveragePool, MaxPool and LpPool."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    HALVES,
    IEEE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Accuracy,
    Data,
    Extreme,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    Values,
    distinct,
    mark,
    operator,
    zeros,
)
from .geometry import Windows
from .layouts import LAYOUTS, PADDED, PLAIN, Layout, layout


def average_pool(x: Array, *, count_include_pad: int, **geometry: Any) -> Result:
    windows = Windows.over(x.shape[2:], **geometry)
    values = windows.gather(x)
    terms = values.shape[2]
    if not count_include_pad:
        count = windows.gather(np.ones((1, 1, *windows.sizes))).sum(2)
        return Result(values.sum(2) / count, abs(values).sum(2) / count, terms)
    # Whether what a ceil_mode window overhangs counts as padding is not specified.
    count = windows.within_padding()
    total = values.sum(2)
    return Result(total / count, abs(values).sum(2) / count, terms, alternative=total / terms)


def max_pool(
    x: Array, *, output_count: int = 1, storage_order: int = 0, **geometry: Any
) -> tuple[Result, ...]:
    windows = Windows.over(x.shape[2:], **geometry)
    values = windows.gather(x.astype(np.float64), -np.inf)
    y = values.max(2)
    maxima = Result(y, judged=~np.isnan(y))
    if output_count == 1:
        return (maxima,)
    places = windows.gather(np.arange(x.size).reshape(x.shape), -1)
    hits = (values == y[:, :, None]) & (places >= 0)
    first, last = np.where(hits, places, x.size - 1).min(2), np.where(hits, places, 0).max(2)
    if not storage_order:  # which of equal maxima is selected is not specified
        judged, usual = np.isin(hits.sum(2), (1, 2)), Result(first, judged=hits.any(2))
        return maxima, Result(first, alternative=last, judged=judged, usual=usual)
    # Column-major order may apply to each image, or to the whole tensor.
    n, c, *pixel = np.unravel_index(first, x.shape)
    by_image = np.ravel_multi_index((n, c, *pixel[::-1]), (*x.shape[:2], *windows.sizes[::-1]))
    whole = np.ravel_multi_index((n, c, *pixel), x.shape, order="F")
    return maxima, Result(by_image, alternative=whole, judged=hits.sum(2) == 1)


def norm(values: Array, axis: Any, p: int, terms: int) -> Result:
    y = (abs(values) ** p).sum(axis) ** (1 / p)
    return Result(y, y, terms)


def lp_pool(x: Array, *, p: int, **geometry: Any) -> Result:
    values = Windows.over(x.shape[2:], **geometry).gather(x)
    return norm(values, 2, p, values.shape[2])


def pool(name: str, geometry: Layout, data: Any = None, **options: Any) -> Scenario:
    data = data or distinct(2, 3, *geometry.sizes)
    return Scenario(name, data, kernel_shape=geometry.kernel, **geometry.attributes | options)


# In none of these does a window start in the end's padding.
CEILED = {
    "ceil_mode": layout((6, 9), (3, 2), strides=(2, 2), ceil_mode=1),
    "ceil_mode_exact_fit": layout((7, 8), (3, 2), strides=(2, 3), ceil_mode=1),
    "ceil_mode_pads": layout((6, 8), (3, 4), strides=(2, 3), pads=(1, 2, 1, 1), ceil_mode=1),
    "ceil_mode_dilations": layout((8, 9), (3, 2), strides=(2, 3), dilations=(2, 3), ceil_mode=1),
    "ceil_mode_same": layout((7, 8), (3, 3), strides=(2, 3), auto_pad="SAME_UPPER", ceil_mode=1),
    "1d_ceil_mode": layout((11,), (4,), strides=(3,), ceil_mode=1),
    "3d_ceil_mode": layout((5, 6, 8), (2, 3, 3), strides=(2, 2, 3), ceil_mode=1),
}
POOLED = LAYOUTS | CEILED
STARTS_IN_PADDING = layout((5, 4), (2, 3), strides=(2, 3), pads=(1, 1, 1, 2), ceil_mode=1)
HALVING = layout((18, 70), (2, 2), strides=(2, 2))
OVERLAPPING = layout((37, 67), (3, 3), strides=(2, 2), pads=(1, 1, 1, 1))
WIDE = layout((67, 71), (65, 67))
WHOLE = layout((91, 93), (91, 93))
# These run in every version that can express them, and the other layouts only in recent ones.
IN_EVERY_VERSION = ("pads_and_strides", "same_lower", "dilations", "ceil_mode_pads")


def shared_scenarios(recent: int) -> Iterator[Scenario]:
    yield pool("", PLAIN)
    for label, geometry in POOLED.items():
        yield pool(label, geometry, since=1 if label in IN_EVERY_VERSION else recent)
    for label, geometry, channels in [
        ("empty_batch", PLAIN, (0, 3)),
        ("length_1", layout((1,), (1,)), (1, 1)),
        ("rank_6", layout((3, 4, 2, 5), (2, 3, 1, 2)), (2, 3)),
        ("halving", HALVING, (2, 3)),
        ("large", OVERLAPPING, (2, 3)),
        ("many_channels", PADDED, (1, 261)),
        ("channels_in_whole_vectors", PADDED, (2, 32)),
        ("wide_kernel", WIDE, (1, 2)),
    ]:
        yield pool(label, geometry, Data(*channels, *geometry.sizes), since=recent)
    ends = HeavyEnds(1, 3, *WHOLE.sizes, axes=[2, 3])
    yield pool("heavy_ends", WHOLE, ends, since=recent, types=(t.FLOAT32, t.FLOAT16))
    yield pool("special_values", PADDED, Special(2, 3, 7, 8, share=0.06), since=recent)


def timed(**options: Any) -> list[Scenario]:
    geometry = layout((112, 112), (3, 3), strides=(2, 2), pads=(1, 1, 1, 1))
    return [pool("", geometry, Data(6, 64, 112, 112), **options)]


def positive(*shape: int) -> Data:
    return Data(*shape, low=20, high=40)


def negative(*shape: int) -> Data:
    return Data(*shape, low=-100, high=-1)


LONG_SUMS: dict[str, Any] = {"types": HALVES, "tags": ACCUMULATOR}
WITH_PADS = [
    label
    for label, geometry in POOLED.items()
    if "pads" in geometry.attributes or "SAME" in geometry.attributes.get("auto_pad", "")
]

operator(
    "AveragePool",
    average_pool,
    SUM,
    [
        *shared_scenarios(recent=19),
        *(
            pool(
                f"{label}_count_include_pad",
                POOLED[label],
                count_include_pad=1,
                since=1 if label in IN_EVERY_VERSION else 19,
            )
            for label in (*WITH_PADS, "ceil_mode")
        ),
        pool("window_starting_in_padding", STARTS_IN_PADDING, since=22),
        pool(
            "window_starting_in_padding_count_include_pad",
            STARTS_IN_PADDING,
            count_include_pad=1,
            since=22,
        ),
        pool("padded", PADDED, types=FLOATS[1:], since=19),
        pool("long_sums", WIDE, positive(1, 2, *WIDE.sizes), since=19, **LONG_SUMS),
    ],
    benchmarks=timed(),
)

INDEXED = (
    *("pads_asymmetric", "pads_and_strides", "dilations_pads_and_strides", "same_lower_strides"),
    *("kernel_1x1", "ceil_mode_pads", "1d_dilations", "3d_pads_and_strides", "3d_dilations"),
)
LOWEST = Values(lambda type_: np.full((1, 2, 5), type_.lowest))
MINUS_INFINITY = Values(lambda _: np.full((1, 2, 5), -np.inf))
PAIRS = layout((5,), (2,), pads=(1, 1))
PAIRED = layout((70_002,), (2,), strides=(2,))

operator(
    "MaxPool",
    max_pool,
    EXACT,
    [
        *shared_scenarios(recent=12),
        pool("window_starting_in_padding", STARTS_IN_PADDING, since=22),
        pool("all_negative", PADDED, negative(2, 3, 7, 8), types=EVERY),
        pool("extremes", PADDED, Extreme(2, 3, 7, 8), types=EVERY, since=12),
        pool(
            "odd_tail", OVERLAPPING, Data(1, 2, 37, 67, low=-128, high=255), types=(t.INT8, t.UINT8)
        ),
        pool("lowest_value", PAIRS, LOWEST, types=EVERY, since=12),
        pool("minus_infinity", PAIRS, MINUS_INFINITY, tags=IEEE, types=WIDE_FLOATS, since=12),
        pool("indices", PLAIN, outputs=2, types=EVERY),
        *(pool(f"indices_{label}", POOLED[label], outputs=2, since=12) for label in INDEXED),
        pool(
            "indices_of_lowest_value",
            PAIRS,
            LOWEST,
            outputs=2,
            types=(t.FLOAT32, t.INT8, t.UINT8),
            since=12,
        ),
        pool(
            "index_of_first_tie",
            PADDED,
            Data(2, 3, 7, 8, low=0, high=2, step=1),
            outputs=2,
            tags=CONVENTION,
        ),
        pool("indices_past_65536", HALVING, Data(2, 27, *HALVING.sizes), outputs=2, since=12),
        pool(
            "indices_in_narrow_lanes",
            PAIRED,
            Values(lambda _: np.resize([1, 2, 4, 3], (1, 1, *PAIRED.sizes))),
            outputs=2,
            types=(t.INT8, t.UINT8, t.FLOAT16),
            since=12,
        ),
        pool("column_major", PADDED, distinct(1, 1, 7, 8), outputs=2, storage_order=1),
        *(
            pool(f"column_major_{label}", POOLED[label], outputs=2, storage_order=1, since=12)
            for label in ("strides", "1d", "3d_pads_and_strides")
        ),
        pool("column_major_without_indices", PLAIN, storage_order=1, since=12),
    ],
    benchmarks=timed(),
)

# A sum of positive terms, and then a power.
NORM = Accuracy(16, 2)
OTHER_NORMS = (1, 3, 4)
PAST_ROOT = Data(2, 3, *PLAIN.sizes, low=-600, high=600)  # of the greatest float16

operator(
    "LpPool",
    lp_pool,
    NORM,
    [
        *shared_scenarios(recent=18),
        *(pool(f"p_{p}", PADDED, p=p) for p in OTHER_NORMS),
        pool("p_3_in_1d", LAYOUTS["1d_dilations"], p=3),
        pool("p_1_in_3d", LAYOUTS["3d_pads_and_strides"], p=1, since=18),
        pool("p_3_kernel_1x1", LAYOUTS["kernel_1x1"], p=3, types=FLOATS, since=18),
        pool(
            "squares_exceed_type", PLAIN, PAST_ROOT, since=18, types=[t.FLOAT16], tags=ACCUMULATOR
        ),
        pool("zeros", PLAIN, zeros(2, 3, 6, 7), since=18),
        pool("long_sums", WIDE, positive(1, 2, *WIDE.sizes), since=18, **LONG_SUMS),
    ],
    benchmarks=[pool("", layout((56, 56), (3, 3), strides=(2, 2)), Data(1, 24, 56, 56))],
)

mark("AveragePool MaxPool", TRIVIAL, "kernel_1x1")
mark("MaxPool", TRIVIAL, "lowest_value", X=[t.UINT8])
mark("LpPool", TRIVIAL, "zeros")

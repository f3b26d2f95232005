"""Pad and CenterCropPad."""

import math
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    EVERY,
    IEEE,
    MOVED,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    distinct,
    fixed,
    mark,
    operator,
    phrase,
)
from .moving import (
    INDEX_TYPES,
    WIDTHS,
    WIDTHS_AND_STRING,
    with_values,
)


def widen_axis(x: Array, axis: int, before: int, after: int, mode: str, fill: Any) -> Array:
    """Each output position reads the input at that position less `before`, brought into range."""
    n = x.shape[axis]
    crops_one_end = -n < min(before, after) < 0 < max(before, after)
    if mode == "wrap" and crops_one_end:  # in practice it crops first
        x = x.take(range(max(-before, 0), n - max(-after, 0)), axis)
        n, before, after = x.shape[axis], max(before, 0), max(after, 0)
    at = np.arange(-before, n + after)
    match mode:
        case "edge":
            return np.asarray(x.take(at.clip(0, n - 1), axis))
        case "reflect":
            return np.asarray(x.take(n - 1 - abs(n - 1 - abs(at)), axis))
        case "wrap":
            return np.asarray(x.take(at % n, axis))
    filler = np.full((*x.shape[:axis], 1, *x.shape[axis + 1 :]), fill, x.dtype)
    return np.concatenate([x, filler], axis).take(np.where((at >= 0) & (at < n), at, n), axis)


def padded(x: Array, pads: Any, axes: Any, mode: str, fill: Any) -> Array:
    axes = range(x.ndim) if axes is None else axes
    for i, axis in enumerate(axes):
        x = widen_axis(x, axis % x.ndim, pads[i], pads[i + len(axes)], mode, fill)
    return x


def is_settled(x: Array, pads: Any, axes: Any, mode: str) -> bool:
    """The text says neither whether cropping comes first, nor how a reflection goes on."""
    lengths = x.shape if axes is None else [x.shape[axis] for axis in axes]
    for n, ends in zip(lengths, np.reshape(pads, (2, -1)).T, strict=True):
        left, added = n + min(*ends, 0), max(ends)
        if added > 0 and not {"edge": left > 0, "reflect": added < left, "wrap": left == n}[mode]:
            return False
    return True


def pad(
    x: Array,
    pads: Any,
    value: Any = None,
    axes: Any = None,
    *,
    mode: str,
    types: dict[str, ElementType],
) -> Result:
    if mode != "constant":
        return Result(padded(x, pads, axes, mode, None), judged=is_settled(x, pads, axes, mode))
    if value is not None:
        return Result(padded(x, pads, axes, mode, np.asarray(value)[()]))
    y = padded(x, pads, axes, mode, "" if x.dtype == object else 0)
    # The default is 0, which float8e8m0 cannot hold.
    return Result(y, judged=y != 0 if types["data"] is t.FLOAT8E8M0 else None)


def mode_scenarios(mode: str) -> list[Scenario]:
    def case(name: str, x: Data, pads: list[int], **options: Any) -> Scenario:
        since = 19 if mode == "wrap" else 1
        return Scenario(phrase(mode, name), x, pads=pads, mode=mode, since=since, **options)

    return [
        case("", distinct(3, 4, 5), [1, 0, 3, 2, 3, 1], types=(*WIDTHS_AND_STRING, t.INT4)),
        case("rank_1", distinct(5), [4, 4]),
        case("rank_6", distinct(2, 1, 3, 2, 2, 3), [1, 0, 0, 1, 0, 2, 0, 0, 2, 1, 0, 1]),
        case("outer_axis", distinct(4, 3, 2), [2, 0, 0, 3, 0, 0]),
        case("axes", distinct(3, 4, 5), [3, 1, 2, 0], axes=[-1, 0]),
        case("crops_another_axis", distinct(6, 5), [-1, 2, -2, 3]),
        case("ignores_value", distinct(3, 4), [1, 2, 2, 1], constant_value=9),
        case("large", Data(2, 3, 37, 131), [0, 0, 3, 17, 0, 0, 2, 33]),
    ]


SMALL, BLOCK = distinct(3, 5), distinct(5, 6, 7)
AROUND = [1, 2, 3, 1]
operator(
    "Pad",
    pad,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 3, 5), pads=[1, 0, 3, 0, 2, 1])),
        Scenario("constant_value", SMALL, AROUND, Data(nonzero=True), types=EVERY),
        Scenario("constant_value_true", SMALL, AROUND, True, types=[t.BOOL]),
        Scenario("constant_value_past_2_pow_53", SMALL, AROUND, -(2**53) - 1, types=[t.INT64]),
        Scenario("constant_value_infinite", SMALL, AROUND, -np.inf, tags=IEEE),
        Scenario("constant_value_nan", SMALL, AROUND, np.nan, tags=IEEE),
        Scenario("constant_value_negative_zero", SMALL, AROUND, -0.0, tags=IEEE),
        Scenario("value_attribute", SMALL, pads=AROUND, value=-1.5, types=EVERY),
        Scenario("mode_constant", SMALL, pads=AROUND, mode="constant"),
        Scenario("no_padding", SMALL, pads=[0, 0, 0, 0]),
        Scenario("only_before", SMALL, pads=[2, 1, 0, 0]),
        Scenario("only_after", SMALL, pads=[0, 0, 1, 2]),
        Scenario("outer_axis", distinct(2, 3, 4), [2, 0, 0, 1, 0, 0], 7),
        Scenario("wider_than_axis", SMALL, [7, 0, 4, 11], 7),
        Scenario("crops", BLOCK, pads=[-1, 0, -2, -2, -1, -1]),
        Scenario("crops_and_pads", BLOCK, [2, -1, -3, -2, 3, 1], 7, types=WIDTHS_AND_STRING),
        Scenario("shifts", SMALL, [1, -2, -1, 2], 7),
        Scenario("crops_to_empty", SMALL, pads=[-1, 0, -2, 1]),
        Scenario("axes", BLOCK, [1, 2], 7, [1], types={"axes": INDEX_TYPES}),
        Scenario("axes_without_value", BLOCK, [1, 0, 2, 3], None, [0, 2]),
        Scenario("unsorted_axes", BLOCK, [1, 2, 0, 3, 0, 1], 7, [2, 0, 1]),
        Scenario("negative_axes", BLOCK, [1, -2, 0, 3], 7, [-1, -3], types={"axes": INDEX_TYPES}),
        Scenario("empty", Data(2, 0), [1, 2, 0, 1], 7),
        Scenario("empty_stays", Data(0, 3), pads=[0, 1, 0, 1]),
        Scenario("rank_0", Data(), []),
        Scenario("rank_1", distinct(4), pads=[2, 3]),
        Scenario("rank_6", distinct(2, 1, 3, 2, 1, 3), [1, 0, 0, 1, 2, 2, 0, 1, 2, 0, 0, 1], 7),
        Scenario("large", Data(37, 1031), [2, 259, 1, 17], 7, types=WIDTHS),
        *(scenario for mode in ("edge", "reflect", "wrap") for scenario in mode_scenarios(mode)),
        Scenario("edge_wider_than_axis", SMALL, pads=[5, 7, 4, 11], mode="edge"),
        Scenario("edge_length_1", distinct(1, 3, 1), pads=[2, 0, 1, 1, 0, 3], mode="edge"),
        Scenario("edge_crops_other_end", BLOCK, pads=[0, -2, 2, 0, 3, -3], mode="edge"),
        Scenario("reflect_crops_other_end", BLOCK, pads=[0, -2, 2, 0, 3, -3], mode="reflect"),
        Scenario("wrap_wider_than_axis", SMALL, [7, 11, 4, 6], mode="wrap", since=19),
        Scenario("wrap_whole_axis", SMALL, [3, 5, 3, 5], mode="wrap", since=19),
        Scenario("wrap_length_1", distinct(1, 3), [2, 1, 3, 0], mode="wrap", since=19),
    ],
    benchmarks=[
        Scenario("", Data(6, 64, 112, 112), fixed([0, 0, 1, 1] * 2)),
        Scenario("reflect", Data(1, 64, 256, 256), fixed([0, 0, 3, 3] * 2), mode="reflect"),
    ],
)


def center_crop_pad(x: Array, shape: Array, axes: Any = None) -> Result:
    axes = range(x.ndim) if axes is None else axes
    growth = [int(n) - x.shape[axis] for axis, n in zip(axes, shape, strict=True)]
    # Of an odd difference, the greater half is added or removed at the end.
    before = [math.trunc(n / 2) for n in growth]
    pads = before + [n - first for n, first in zip(growth, before, strict=True)]
    if x.dtype != object:
        return Result(padded(x, pads, axes, "constant", 0))
    # The text pads with zero, and does not say what string that is.
    inside = padded(np.ones(x.shape, bool), pads, axes, "constant", False)
    return Result(padded(x, pads, axes, "constant", ""), judged=inside)


operator(
    "CenterCropPad",
    center_crop_pad,
    MOVED,
    [
        *with_values(Scenario("", distinct(8, 4, 3), [5, 7, 3])),
        Scenario("crops_even", BLOCK, [3, 2, 5]),
        Scenario("crops_odd", BLOCK, [2, 3, 6]),
        Scenario("pads_even", SMALL, [5, 9]),
        Scenario("pads_odd", distinct(3, 4), [4, 9]),
        Scenario("same_shape", SMALL, [3, 5]),
        Scenario("to_length_1", BLOCK, [1, 1, 1]),
        Scenario("one_axis", BLOCK, [3], axes=[1]),
        Scenario("unsorted_axes", BLOCK, [4, 8], axes=[2, 0], types={"shape": INDEX_TYPES}),
        Scenario("negative_axes", BLOCK, [2, 10], axes=[-3, -1]),
        Scenario("to_empty", SMALL, [0, 4]),
        Scenario("empty", Data(0, 3), [2, 3]),
        Scenario("rank_1", distinct(6), [3]),
        Scenario("rank_6", distinct(2, 1, 3, 4, 1, 5), [3, 2, 3, 1, 1, 2]),
        Scenario("large", Data(67, 259, 3), [130, 128], axes=[0, 1], types=WIDTHS),
    ],
    benchmarks=[Scenario("", Data(1080, 1200, 3), fixed([1152, 1024]), axes=[0, 1])],
)

mark("Pad", TRIVIAL, "no_padding")
mark("CenterCropPad", TRIVIAL, "same_shape", "empty")

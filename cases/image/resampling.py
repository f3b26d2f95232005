"""The oracle of Resize and Upsample, which treats one axis at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import MOVED, Result, customary
from .filters import cubic, error_scale, linear

ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def is_short(x: float) -> bool:
    """With so few bits that float32 computes with it exactly."""
    return x * 256 == round(x * 256)


@dataclass(frozen=True)
class Stretch:
    """What happens to one axis. With `scales`, the official cases use the scale as given."""

    axis: int
    original: int
    resized: int
    scale: float
    transformation: str
    start: float = 0
    end: float = 1

    def changes(self) -> bool:
        return (self.scale, self.start, self.end) != (1, 0, 1)

    def coordinates(self) -> Array:
        x, last = np.arange(self.resized, dtype=np.float64), self.original - 1
        match self.transformation:
            case "asymmetric":
                return x / self.scale
            case "tf_half_pixel_for_nn":
                return (x + 0.5) / self.scale
            case "align_corners" | "tf_crop_and_resize" if self.resized > 1:
                return self.start * last + x * (self.end - self.start) * last / (self.resized - 1)
            case "tf_crop_and_resize":
                return x + 0.5 * (self.start + self.end) * last
            case "pytorch_half_pixel" | "align_corners" if self.resized == 1:
                return x
            case "half_pixel_symmetric":
                offset = self.original / 2 * (1 - self.resized / (self.scale * self.original))
                return offset + (x + 0.5) / self.scale - 0.5
        return (x + 0.5) / self.scale - 0.5

    def is_exact(self) -> bool:
        """Does float32 arithmetic, in any order, give the coordinates without error?"""
        if self.transformation in ("align_corners", "tf_crop_and_resize"):
            step = (self.end - self.start) * (self.original - 1) / max(self.resized - 1, 1)
            return is_short(step) and is_short(self.start)
        whole = self.resized == self.scale * self.original
        centred = self.transformation == "half_pixel_symmetric" and not whole
        return is_short(self.scale) and is_short(1 / self.scale) and not centred

    def doubt(self) -> float:
        """How near to a rounding's threshold a coordinate may honestly fall on either side."""
        repeats = self.transformation == "asymmetric" and self.scale == int(self.scale)
        return 0 if repeats or self.is_exact() else 8 * t.FLOAT32.epsilon * self.original

    def along(self, values: Array, rank: int) -> Array:
        return values.reshape(-1, *[1] * (rank - 1 - self.axis))


def nearest(x: Array, stretch: Stretch, nearest_mode: str) -> tuple[Array, Array]:
    """The values, and which of them do not hang on the last bit of a coordinate."""
    index, below, above = (
        np.clip(ROUNDINGS[nearest_mode](stretch.coordinates() + error), 0, stretch.original - 1)
        for error in (0, -stretch.doubt(), stretch.doubt())
    )
    return x.take(index.astype(int), stretch.axis), stretch.along(below == above, x.ndim)


def filtered(
    x: Array, stretch: Stretch, filter_: Callable[[Array], Array], antialias: int, exclude: int
) -> Array:
    """Pixels outside the tensor repeat its edge, unless they are excluded."""
    width = max(1, 1 / stretch.scale) if antialias else 1
    centres, reach = stretch.coordinates()[:, None], math.ceil(2 * width)
    pixels = np.floor(centres) + np.arange(1 - reach, reach + 1)
    inside = np.clip(pixels, 0, stretch.original - 1).astype(int)
    weights = filter_((pixels - centres) / width) * ((pixels == inside) | (not exclude))
    weights /= weights.sum(1, keepdims=True)
    taps = zip(inside.T, weights.T, strict=True)
    return np.asarray(sum(x.take(i, stretch.axis) * stretch.along(w, x.ndim) for i, w in taps))


def resample(
    x: Array,
    stretches: Sequence[Stretch],
    type_: ElementType,
    mode: str,
    nearest_mode: str = "floor",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    antialias: int = 0,
    extrapolation_value: float = 0,
) -> Result:
    y, judged = x, np.array(True)
    stretches = [stretch for stretch in stretches if stretch.changes()]
    for stretch in stretches:
        if mode == "nearest":
            y, sure = nearest(y, stretch, nearest_mode)
            judged = judged & sure
        else:
            filter_ = linear if mode == "linear" else partial(cubic, a=cubic_coeff_a)
            y = filtered(y, stretch, filter_, antialias, exclude_outside)
    for stretch in stretches:
        if stretch.transformation == "tf_crop_and_resize":
            places = stretch.along(stretch.coordinates(), x.ndim)
            margin = np.minimum(places, stretch.original - 1 - places)
            y = np.where(margin < 0, extrapolation_value, y)
            judged = judged & (abs(margin) >= stretch.doubt())
    if mode == "nearest":
        return Result(y, judged=judged, accuracy=MOVED)
    inexact = (stretch.original for stretch in stretches if not stretch.is_exact())
    return Result(y, scale=error_scale(x, inexact, type_), judged=judged)


def overhang(
    rank: int,
    stretches: Sequence[Stretch],
    mode: str,
    antialias: int = 0,
    exclude_outside: int = 0,
    **_: Any,
) -> Array:
    """Where a filter wider than two pixels reads past the edge, whose values the text omits."""
    found = np.array(False)
    for stretch in stretches:
        reach = (1 + (mode == "cubic")) * (max(1, 1 / stretch.scale) if antialias else 1)
        if stretch.changes() and mode != "nearest" and reach > 1 and not exclude_outside:
            centres = stretch.along(stretch.coordinates(), rank)
            found = found | (centres - reach < -1) | (centres + reach > stretch.original)
    return found


def targets(
    lengths: Sequence[int], scales: Array | None, sizes: Array | None, policy: str
) -> list[tuple[int, float]]:
    """The resized length and the scale of each axis."""
    if sizes is None:
        assert scales is not None
        return [(math.floor(n * scale), scale) for n, scale in zip(lengths, scales, strict=True)]
    ratios = [Fraction(int(size), n) for size, n in zip(sizes, lengths, strict=True)]
    if policy != "stretch":
        ratios = [min(ratios) if policy == "not_larger" else max(ratios)] * len(ratios)
    pairs = zip(lengths, ratios, strict=True)
    return [(math.floor(n * ratio + Fraction(1, 2)), float(ratio)) for n, ratio in pairs]


def upsample(x: Array, *given: Array, types: Any, mode: str, scales: Any = None) -> Result:
    """Also Resize-10. Neither text places the samples; onnx's version converter does."""
    plan = targets(x.shape, given[0] if given else scales, None, "stretch")
    stretches = [Stretch(i, x.shape[i], *target, "asymmetric") for i, target in enumerate(plan)]
    return customary(resample(x, stretches, types["X"], mode))


def resize(
    x: Array,
    roi: Any = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    types: dict[str, ElementType],
    version: int,
    axes: Sequence[int] = (),
    coordinate_transformation_mode: str = "",
    keep_aspect_ratio_policy: str = "stretch",
    **method: Any,
) -> Result:
    if version == 10:  # whose second input is the scales
        return upsample(x, roi, types=types, **method)
    axes = [axis % x.ndim for axis in axes or range(x.ndim)]
    plan = targets([x.shape[axis] for axis in axes], scales, sizes, keep_aspect_ratio_policy)
    cropped = coordinate_transformation_mode == "tf_crop_and_resize"
    bounds = roi.reshape(2, -1).T if cropped else [(0, 1)] * len(axes)
    stretches = [
        Stretch(axis, x.shape[axis], resized, scale, coordinate_transformation_mode, start, end)
        for axis, (resized, scale), (start, end) in zip(axes, plan, bounds, strict=True)
    ]
    result = resample(x, stretches, types["X"], **method)
    # The text defines `scale` twice: as given or by the policy, and as the ratio of the lengths.
    ratios = [replace(s, scale=s.resized / s.original) if s.resized else s for s in stretches]
    if ratios != stretches:
        either = _either(result, resample(x, ratios, types["X"], **method))
        result = replace(either, usual=result) if sizes is None else either
    cornerless = any(  # the formula is then 0 / 0
        s.transformation == "align_corners" and s.resized == 1 < s.original for s in stretches
    )
    return customary(result, cornerless | overhang(x.ndim, [*stretches, *ratios], **method))


def _either(first: Result, second: Result) -> Result:
    judged = first.judged & second.judged
    scale = None if first.scale is None else max(first.scale, second.scale)
    return replace(first, alternative=second.value, judged=judged, scale=scale)

"""Resize and Upsample."""

from collections.abc import Iterator, Sequence
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..sweep import (
    CONVENTION,
    EVERY,
    FLOATS,
    INTEGERS,
    SINGLE,
    SUM,
    TRIVIAL,
    Data,
    Extreme,
    Scenario,
    Special,
    distinct,
    fixed,
    mark,
    operator,
)
from .resampling import ROUNDINGS, resize, upsample

IMAGE = (2, 3, 5, 7)
LARGER = (2, 3, 11, 14)
TRANSFORMATIONS = {
    "half_pixel": 13,
    "half_pixel_symmetric": 19,
    "pytorch_half_pixel": 13,
    "align_corners": 13,
    "asymmetric": 13,
}
# Integers are tested where the weights are exact: else a whole result may truncate either way.
NUMBERS = (*FLOATS, *INTEGERS[:3], t.UINT8)


def scenario(
    name: str, x: Any, transformation: str | None = None, since: int = 18, **options: Any
) -> Scenario:
    """`x` may be a shape. From version 13, the versions differ only in what they can express."""
    options.setdefault("types", SINGLE)
    x = distinct(*x) if isinstance(x, tuple) else x
    return Scenario(name, x, coordinate_transformation_mode=transformation, since=since, **options)


def transformations() -> Iterator[Scenario]:
    for transformation, since in TRANSFORMATIONS.items():
        for mode in ("nearest", "linear", "cubic"):
            stem = f"{mode}_{transformation}"
            # Neither length comes out whole, and the axes go opposite ways.
            options: dict[str, Any] = {"transformation": transformation, "mode": mode}
            yield scenario(
                f"{stem}_scales", LARGER, scales=[1, 1, 1.7, 0.6], since=since, **options
            )
            options["since"] = max(since, 18)
            yield scenario(f"{stem}_sizes", LARGER, sizes=[2, 3, 4, 23], **options)
            if transformation == "align_corners" and mode != "cubic":  # its formula is 0 / 0
                sizes = [2, 3, 1, 8]
                yield scenario(
                    f"{stem}_to_length_1", (2, 3, 7, 5), sizes=sizes, tags=CONVENTION, **options
                )
            if transformation in ("half_pixel", "pytorch_half_pixel"):
                yield scenario(f"{stem}_to_length_1", (2, 3, 7, 5), sizes=[2, 3, 1, 8], **options)
    # Each has coordinates on whole numbers, on halves and in between, all of them exact.
    for rounding in ROUNDINGS:
        for transformation, sizes in [
            ("half_pixel", [1, 2, 3, 20]),
            ("asymmetric", [1, 2, 12, 20]),
            ("align_corners", [1, 2, 11, 17]),
        ]:
            name = f"{rounding}_{transformation}"
            yield scenario(name, (1, 2, 6, 5), transformation, sizes=sizes, nearest_mode=rounding)


def crops() -> Iterator[Scenario]:
    def crop(name: str, roi: Any, sizes: Sequence[int] = (2, 3, 5, 9), **options: Any) -> Scenario:
        name, options = f"crop_{name}", {"mode": "linear"} | options
        return scenario(name, (2, 3, 9, 7), "tf_crop_and_resize", roi=roi, sizes=sizes, **options)

    inside = [0, 0, 0.125, 0.25, 1, 1, 0.75, 0.875]
    outside = [0, 0, -0.25, 0.5, 1, 1, 0.75, 1.5]
    for mode in ("nearest", "linear", "cubic"):
        yield crop(mode, inside, mode=mode, since=13)
        yield crop(f"{mode}_extrapolation_value", outside, mode=mode, extrapolation_value=-7.5)
    yield crop("roi_types", inside, types={"X": t.FLOAT32, "roi": EVERY})
    yield crop("outside", outside)
    yield crop(
        "integers", outside, mode="nearest", extrapolation_value=7.0, types=[t.UINT8, t.INT32]
    )
    yield crop("reversed", [0, 0, 0.875, 1, 1, 1, 0.25, 0])
    yield crop("to_length_1", inside, (2, 3, 1, 4))
    yield crop("keeps_size", inside, (2, 3, 9, 7))
    yield crop("axes", [0.25, 0.125, 0.875, 0.75], (4, 6), axes=[3, -2])


def filters() -> Iterator[Scenario]:
    both_ways: dict[str, Any] = {"scales": [1, 1, 2.5, 0.75], "mode": "cubic", "since": 13}
    yield scenario("cubic_coeff_a", LARGER, cubic_coeff_a=-0.5, **both_ways)
    yield scenario("cubic_exclude_outside", LARGER, exclude_outside=1, **both_ways)
    yield scenario(
        "cubic_coeff_a_exclude_outside",
        LARGER,
        "asymmetric",
        cubic_coeff_a=-1.0,
        exclude_outside=1,
        **both_ways,
    )
    yield scenario(
        "linear_exclude_outside", IMAGE, scales=[1, 1, 2, 3], mode="linear", exclude_outside=1
    )
    variants: dict[str, dict[str, Any]] = {
        "scales": {"scales": [1, 1, 0.6, 0.3]},
        "sizes": {"sizes": [2, 3, 3, 9]},
        "up": {"scales": [1, 1, 2, 1.5]},
        "up_and_down": {"sizes": [2, 3, 17, 5]},
        "exclude_outside": {"sizes": [2, 3, 4, 5], "exclude_outside": 1},
        "align_corners": {"sizes": [2, 3, 4, 5], "transformation": "align_corners"},
        "axes": {"sizes": [5, 4], "axes": [3, 2]},
    }
    for mode in ("linear", "cubic"):
        for label, options in variants.items():
            yield scenario(f"{mode}_antialias_{label}", LARGER, mode=mode, antialias=1, **options)
        yield scenario(
            f"{mode}_types",
            Data(*IMAGE, low=-100, high=200),
            scales=[1, 1, 2, 4],
            mode=mode,
            types=NUMBERS if mode == "linear" else FLOATS,
        )
    yield scenario(
        "cubic_antialias_coeff_a",
        LARGER,
        sizes=[2, 3, 4, 5],
        mode="cubic",
        antialias=1,
        cubic_coeff_a=-0.5,
    )


# The input's shape, and its scales.
RANKS: dict[str, tuple[tuple[int, ...], list[float]]] = {
    "rank_1": ((7,), [3]),
    "rank_2": ((5, 7), [2, 3]),
    "rank_3": ((2, 3, 7), [1, 1, 4]),
    "volume": ((2, 2, 3, 4, 5), [1, 1, 2, 3, 4]),
    "rank_6": ((2, 1, 3, 2, 1, 5), [1, 2, 1, 2, 3, 2]),
    "channels_last": ((2, 5, 7, 3), [1, 2, 3, 1]),
    "batch_and_channels": (IMAGE, [2, 3, 1, 1]),
    "same_size": (IMAGE, [1, 1, 1, 1]),
    "doubled": (IMAGE, [1, 1, 2, 2]),
    "from_length_1": ((2, 3, 1, 1), [1, 1, 3, 4]),
    "empty_batch": ((0, 3, 5, 7), [1, 1, 2, 2]),
    "large": ((1, 3, 19, 131), [1, 1, 2, 3]),
}


def shapes() -> Iterator[Scenario]:
    for label, (shape, scales) in RANKS.items():
        for mode in ("nearest", "linear"):
            yield scenario(f"{mode}_{label}", shape, scales=scales, mode=mode)
        if label in ("rank_2", "volume", "channels_last", "from_length_1", "large"):
            yield scenario(f"cubic_{label}", shape, scales=scales, mode="cubic")
    yield scenario("past_65536", (33_001,), scales=[2])
    yield scenario("size_is_floored", IMAGE, scales=[1, 1, 1.75, 0.5], mode="linear")
    yield scenario("roi_ignored", IMAGE, roi=[0, 0, 0.25, 0.5, 1, 1, 0.75, 1], sizes=[2, 3, 10, 14])
    yield scenario("axes_scales", IMAGE, scales=[2, 3], axes=[3, 2], mode="linear")
    yield scenario("axes_negative", IMAGE, sizes=[10, 14], axes=[-2, -1])
    yield scenario("axes_first", IMAGE, sizes=[8], axes=[0])
    for policy in ("not_larger", "not_smaller"):
        options: dict[str, Any] = {"keep_aspect_ratio_policy": policy, "mode": "linear"}
        yield scenario(policy, (2, 3, 4, 8), sizes=[8, 4], axes=[2, 3], **options)
        yield scenario(f"{policy}_all_axes", (6, 9), sizes=[8, 8], **options)
        yield scenario(f"{policy}_negative_axes", LARGER, sizes=[9, 20], axes=[-1, -2], **options)
        # The other length becomes 4.5.
        sizes = [6, 9 if policy == "not_larger" else 2]
        yield scenario(
            f"{policy}_rounds_half_up", (2, 3, 4, 3), sizes=sizes, axes=[2, 3], **options
        )


def version_11() -> Iterator[Scenario]:
    """It needs a roi and scales, if only empty ones."""

    def early(name: str, x: Any = LARGER, **options: Any) -> Scenario:
        options = {"roi": [], "scales": []} | options
        return scenario(name, x, since=11, until=11, **options)

    yield early("empty_roi", Data(*IMAGE), scales=[1, 1, 2, 4], types=EVERY)
    for mode in ("nearest", "linear", "cubic"):
        yield early(f"{mode}_empty_scales", sizes=[2, 3, 4, 23], mode=mode)
    yield early(
        "empty_roi_align_corners",
        sizes=[2, 3, 4, 23],
        mode="linear",
        transformation="align_corners",
    )
    yield early(
        "empty_roi_cubic_options",
        scales=[1, 1, 2, 2],
        mode="cubic",
        cubic_coeff_a=-0.5,
        exclude_outside=1,
    )
    for rounding in ("round_prefer_floor", "floor"):
        yield early(
            f"tf_half_pixel_for_nn_{rounding}",
            sizes=[2, 3, 4, 23],
            transformation="tf_half_pixel_for_nn",
            nearest_mode=rounding,
        )
    yield early(
        "crop_empty_scales",
        roi=[0, 0, -0.25, 0.125, 1, 1, 0.75, 0.875],
        sizes=[2, 3, 5, 9],
        mode="linear",
        transformation="tf_crop_and_resize",
        extrapolation_value=2.5,
    )


def upsamplings(prefix: str = "") -> Iterator[Scenario]:
    """For Upsample and Resize-10."""
    fractional = {"fractional": (IMAGE, [1, 1, 1.75, 2.5])}
    labels = ("rank_2", "volume", "doubled", "large") if prefix else RANKS
    for label, (shape, scales) in ({label: RANKS[label] for label in labels} | fractional).items():
        for mode in ("nearest", "linear"):
            since = 1 if label == "fractional" else 9
            yield scenario(
                f"{prefix}{mode}_{label}", shape, scales=scales, mode=mode, since=since, until=10
            )


def moved(since: int) -> Iterator[Scenario]:
    scales = [1, 1, 2, 2]
    yield scenario("special_values", Special(*IMAGE), scales=scales, since=since)
    yield scenario(
        "extremes", Extreme(*IMAGE), scales=scales, since=since, types=(t.INT32, t.INT64, t.UINT64)
    )


def timed(name: str, shape: Sequence[int], **options: Any) -> Scenario:
    options.setdefault("scales", fixed([1, 1, 2, 2]))
    return Scenario(name, Data(*shape), **options)


operator(
    "Resize",
    resize,
    SUM,
    [
        Scenario("", Data(*IMAGE), scales=[1, 1, 2, 4]),
        *transformations(),
        *crops(),
        *filters(),
        *shapes(),
        *moved(since=18),
        *version_11(),
        *upsamplings("version_10_"),
        scenario(
            "version_10_linear_down",
            LARGER,
            scales=[1, 1, 0.5, 0.75],
            mode="linear",
            since=10,
            until=10,
        ),
        scenario("version_10_nearest_down", LARGER, scales=[1, 1, 0.5, 0.25], since=10, until=10),
    ],
    benchmarks=[
        timed("", (1, 64, 128, 128)),
        timed("linear", (1, 128, 64, 64), mode="linear", types=SINGLE),
        timed("cubic", (1, 3, 80, 80), mode="cubic", types=SINGLE),
        timed(
            "odd",
            (1, 3, 719, 1279),
            mode="linear",
            scales=None,
            sizes=fixed([1, 3, 513, 911]),
            types=SINGLE,
        ),
    ],
)
# Version 10 does not place the samples.
mark("Resize", CONVENTION, until=10)
# These take the scale as it is given.
mark("Resize", CONVENTION, "*half_pixel*_scales", "*asymmetric_scales", "size_is_floored")
# These repeat the edge for a wide filter.
mark(
    "Resize",
    CONVENTION,
    *(f"cubic_{name}" for name in ("*_scales", "*_length_1", "rank_2", "volume", "channels_last")),
    *(f"*_antialias_{name}" for name in ("scales", "sizes", "align_corners", "axes", "coeff_a")),
    "cubic_coeff_a",
    "cubic_types",
    "cubic_antialias_up_and_down",
    "benchmark_cubic",
)

operator(
    "Upsample",
    upsample,
    SUM,
    [
        Scenario("", Data(*IMAGE), scales=[1, 1, 2, 3]),
        *upsamplings(),
        *moved(since=9),
        scenario(
            "linear_types",
            IMAGE,
            scales=[1, 1, 2, 4],
            mode="linear",
            since=9,
            types=(*FLOATS[1:], t.INT32, t.UINT8),
        ),
    ],
    benchmarks=[timed("", (2, 64, 128, 128))],
)
mark("Upsample", CONVENTION)
mark("Resize Upsample", TRIVIAL, "*_same_size")

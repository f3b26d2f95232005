"""GridSample, and AffineGrid, which makes its grids."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    CONVENTION,
    FLOATS,
    IEEE,
    MOVED,
    SINGLE,
    SUM,
    WIDE_FLOATS,
    WIDE_SIGNED,
    Computed,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    customary,
    mark,
    operator,
)
from .filters import cubic, error_scale, linear


def padded(pixels: Array, size: int, padding_mode: str, align_corners: int) -> Array:
    """The pixel that stands for each. A reflection is about the places that -1 and 1 refer to."""
    if padding_mode == "reflection" and size > 1:
        period = 2 * (size - align_corners)
        pixels = pixels % period
        pixels = np.minimum(pixels, period - pixels - (1 - align_corners))
    return np.asarray(np.clip(pixels, 0, size - 1).astype(int))


def at_open_edge(
    place: Array, outside: Array, size: int, mode: str, padding_mode: str, align_corners: int
) -> Any:
    """The text pads locations, where practice pads the pixels about them. It also reflects both
    about the outer pixels and about -1 and 1, which differ without align_corners."""
    beyond = (place < 0) | (place > size - 1)
    if padding_mode == "reflection":
        return beyond & (not align_corners)
    if mode == "nearest":
        beyond = outside != ((np.rint(place) < 0) | (np.rint(place) >= size))
    return beyond & (place > -1) & (place < size) & (padding_mode == "zeros")


def grid_sample(
    x: Array,
    grid: Array,
    *,
    mode: str,
    padding_mode: str,
    align_corners: int,
    version: int,
    types: dict[str, ElementType],
) -> Result:
    mode, sizes = mode.removeprefix("bi"), x.shape[2:]
    batch = np.arange(len(x)).reshape(-1, *[1] * len(sizes))
    taps, judged, silent = [], np.True_, np.bool_(mode == "cubic")  # its filter is not named
    for size, position in zip(sizes, np.moveaxis(grid, -1, 0)[::-1], strict=True):
        place = (position + 1) / 2 * (size - align_corners) - (1 - align_corners) / 2
        outside = abs(position) > 1
        if mode == "nearest":
            pixels, weights = [np.rint(place)], [np.ones_like(place)]
            # Ties go to even from version 20, but before or after a reflection?
            tied = place % 1 == 0.5
            judged = judged & ~(tied & outside & (padding_mode == "reflection"))
            silent = silent | (tied & (version < 20))
        else:
            filter_, steps = (linear, (0, 1)) if mode == "linear" else (cubic, (-1, 0, 1, 2))
            pixels = [np.floor(place) + step for step in steps]
            weights = [filter_(place % 1 - step) for step in steps]
        if (mode, padding_mode) == ("cubic", "border"):
            # Just outside, clamping the location and clamping its taps give different values.
            judged = judged & ~(outside & (place > -1) & (place < size))
        silent = silent | at_open_edge(place, outside, size, mode, padding_mode, align_corners)
        if padding_mode == "zeros":
            weights = [w * (p >= 0) * (p < size) for p, w in zip(pixels, weights, strict=True)]
        indices = [padded(pixel, size, padding_mode, align_corners) for pixel in pixels]
        taps.append(list(zip(indices, weights, strict=True)))

    def terms() -> Iterator[tuple[Array, Array]]:
        for corner in itertools.product(*taps):
            values = np.moveaxis(x, 1, -1)[(batch, *(index for index, _ in corner))]
            yield np.moveaxis(values, -1, 1), np.expand_dims(math.prod(w for _, w in corner), 1)

    mask: Any = np.expand_dims(judged, 1) if judged.ndim else judged
    if mode == "nearest":
        values, inside = next(terms())
        y = np.where(inside, values, np.zeros_like(values))
        if types["X"].is_integer:  # they pass through floating point, which may be float32
            mask = mask & (abs(y.astype(float)) <= 2**24)
        result = Result(y, judged=mask, accuracy=MOVED)
    else:
        total = sum(values * weight for values, weight in terms())
        result = Result(total, scale=error_scale(x, sizes, types["X"]), judged=mask)
    return customary(result, np.expand_dims(silent, 1))


def sampling(
    name: str,
    mode: str | None,
    x: Any = (2, 3, 5, 7),
    points: Sequence[int] = (6, 9),
    reach: float = 1.5,
    grid: Any = None,
    **options: Any,
) -> Scenario:
    """`x` may be a shape. Positions go up to `reach`, in steps that make all coordinates exact."""
    x = Data(*x) if isinstance(x, tuple) else x
    grid = grid or Data(x.shape[0], *points, len(points), low=-reach, high=reach, step=1 / 32)
    spelled = Computed(lambda c: f"bi{mode}" if c.version < 20 and mode != "nearest" else mode)
    options = {"since": 20, "types": SINGLE if name else None} | options
    return Scenario(name, x, grid, mode=mode and spelled, **options)


def settings() -> Iterator[Scenario]:
    for mode in ("linear", "nearest", "cubic"):
        for padding, corners in itertools.product(("zeros", "border", "reflection"), (0, 1)):
            name = f"{mode}_{padding}" + "_align_corners" * corners
            options: dict[str, Any] = {"padding_mode": padding, "align_corners": corners}
            yield sampling(name, mode, since=16, **options)
            if padding == "reflection":
                yield sampling(f"{name}_many_times", mode, reach=7.5, **options)
            if corners == (padding == "border"):
                yield sampling(f"3d_{name}", mode, (2, 2, 3, 4, 5), (3, 4, 6), **options)
        yield sampling(f"1d_{mode}", mode, (2, 3, 7), (19,))
        yield sampling(f"{mode}_large", mode, (1, 2, 19, 261), (33, 67), reach=1)
        for corners in (0, 1):
            name = f"{mode}_one_row_reflected" + "_align_corners" * corners
            yield sampling(
                name, mode, (2, 3, 1, 4), padding_mode="reflection", align_corners=corners
            )


def all_pairs(positions: Sequence[float]) -> Values:
    return Values([[[[x, y] for x in positions] for y in positions]])


EIGHTHS = all_pairs([step / 8 for step in range(-10, 11)])
FAR = all_pairs([-1e20, -3e9, -0.5, 0.25, 3e9, 1e20])

operator(
    "GridSample",
    grid_sample,
    SUM,
    [
        sampling("", "nearest", reach=0.9, since=16),
        *settings(),
        sampling("defaults", None, since=16),
        sampling("nearest_ties_to_even", "nearest", (1, 2, 4, 8), grid=EIGHTHS),
        sampling(
            "nearest_ties_to_even_align_corners",
            "nearest",
            (1, 2, 5, 9),
            grid=EIGHTHS,
            align_corners=1,
        ),
        sampling(
            "linear_types",
            "linear",
            Data(2, 3, 5, 7, low=-100, high=200),
            types=(*FLOATS[1:], t.INT32, t.UINT8),
        ),
        sampling("cubic_types", "cubic", types=FLOATS[1:], tags=IEEE),
        sampling(
            "fine_grid", "linear", grid=Data(2, 6, 9, 2, low=-1.2, high=1.2), types=WIDE_FLOATS
        ),
        *(
            sampling(
                f"{mode}_{padding}_far_outside",
                mode,
                (1, 2, 5, 7),
                grid=FAR,
                padding_mode=padding,
                tags=IEEE,
            )
            for mode in ("linear", "nearest")
            for padding in ("zeros", "border")
        ),
        sampling("rank_6", "linear", (2, 2, 3, 2, 4, 5), (2, 1, 3, 4), reach=1),
        sampling(
            "nearest_ties_usually_to_even",
            "nearest",
            (1, 2, 4, 8),
            grid=EIGHTHS,
            since=16,
            until=16,
            tags=CONVENTION,
        ),
        sampling("linear_fades_out", "linear", since=16, types=FLOATS),
        sampling("linear_fades_out_align_corners", "linear", align_corners=1),
        sampling("1d_linear_fades_out", "linear", (2, 3, 7), (37,)),
        sampling("3d_linear_fades_out", "linear", (2, 2, 3, 4, 5), (3, 4, 6)),
        sampling("nearest_reaches_past_corners", "nearest", align_corners=1),
        sampling("one_pixel", "linear", (1, 1, 1, 1)),
        sampling("many_channels", "linear", (1, 67, 5, 7)),
        sampling("empty_batch", "linear", (0, 3, 5, 7)),
        sampling("empty_grid", "linear", points=(0, 4)),
        sampling("special_values", "nearest", Special(2, 3, 5, 7)),
        sampling("extremes", "nearest", Extreme(2, 3, 5, 7), reach=0.9, types=WIDE_SIGNED),
    ],
    benchmarks=[Scenario("", Data(4, 32, 64, 64), Data(4, 96, 96, 2, low=-1.1, high=1.1))],
    tied={"grid": "X"},
)
mark("GridSample", CONVENTION, "*cubic*", "*reflection", "*reflection_many_times", "*reflected")
mark("GridSample", CONVENTION, "*fades_out*", "*past_corners", "one_pixel", "rank_6", "benchmark")


def affine_grid(theta: Array, size: Array, *, align_corners: int) -> Result:
    centres = [
        (2 * np.arange(n) + 1 - align_corners) / (n - align_corners) - 1 for n in size[2:].tolist()
    ]
    coordinates = np.meshgrid(*centres, indexing="ij")[::-1]
    points = np.stack([*coordinates, np.ones_like(coordinates[0])], -1)
    grid = np.einsum("nij,...j->n...i", theta, points)
    return Result(grid, scale=np.einsum("nij,...j->n...i", abs(theta), np.ones_like(points)))


def affine(name: str, *size: int, **options: Any) -> Scenario:
    return Scenario(name, Data(size[0], len(size) - 2, len(size) - 1), size, **options)


operator(
    "AffineGrid",
    affine_grid,
    SUM,
    [
        affine("", 2, 3, 4, 5),
        affine("align_corners", 2, 3, 4, 7, align_corners=1, types=FLOATS),
        affine("3d", 2, 3, 4, 5, 6, types=WIDE_FLOATS),
        affine("3d_align_corners", 3, 2, 6, 4, 5, align_corners=1),
        # With align_corners, the one centre would have to be both -1 and 1.
        affine("one_row", 2, 3, 1, 5),
        affine("one_column", 2, 3, 5, 1),
        affine("3d_one_voxel", 1, 1, 1, 1, 1),
        affine("two_pixels_align_corners", 1, 1, 2, 2, align_corners=1),
        affine("empty_batch", 0, 3, 4, 5),
        affine("large", 2, 1, 19, 261),
        affine("large_batch", 173, 1, 2, 3),
    ],
    benchmarks=[affine("", 48, 3, 256, 256)],
)

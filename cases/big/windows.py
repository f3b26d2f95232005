"""Convolutions, pools and resampling."""

from collections.abc import Iterator
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..image import grid, regions, resize
from ..quantization.codes import BYTES
from ..sweep import ACCUMULATOR, CONVENTION, IEEE, Data, Scenario, Special, fixed, phrase
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from ..window import inverse, quantized
from ..window.convolution import Shape, convolution
from ..window.layouts import Layout, layout
from ..window.pooling import LONG_SUMS, negative, pool
from .sizes import IMAGES, ODD_IMAGES, Peaks, summed_exactly

KERNELS: dict[str, tuple[tuple[int, int], dict[str, Any]]] = {
    "3x3": ((3, 3), {"pads": (1, 1, 1, 1)}),
    "1x1": ((1, 1), {}),
    "3x3_strides": ((3, 3), {"pads": (0, 0, 1, 1), "strides": (2, 2)}),
    "3x3_dilations": ((3, 3), {"pads": (2, 2, 2, 2), "dilations": (2, 2)}),
    "3x3_unpadded": ((3, 3), {}),
    "1x1_strides": ((1, 1), {"strides": (2, 2)}),
    "5x5_same_lower": ((5, 5), {"auto_pad": "SAME_LOWER", "strides": (2, 2)}),
    "1x7": ((1, 7), {"pads": (0, 2, 0, 4)}),
}
# Inputs, outputs and groups: in whole blocks of 16, of 8, and in none.
CHANNELS = {
    "64_to_64": (64, 64, 1),
    "35_to_67": (35, 67, 1),
    "depthwise_64": (64, 64, 64),
    "depthwise_67": (67, 67, 67),
    "3_to_64": (3, 64, 1),
    "24_to_72": (24, 72, 1),
    "4_groups": (32, 64, 4),
}
COMMON_CHANNELS = ("64_to_64", "35_to_67", "depthwise_64")
DEPTHWISE = ("3x3", "3x3_strides", "5x5_same_lower")
PLANES = {"even": (32, 34), "odd": (31, 35)}
OTHER_RANKS = {
    "1d": layout((2063,), (5,), pads=(2, 1)),
    "1d_strides": layout((4127,), (4,), strides=(2,), pads=(1, 1)),
    "3d": layout((9, 13, 19), (3, 3, 3), pads=(1,) * 6),
}


def shaped(kernel: str, channels: str, plane: str, batch: int = 1) -> tuple[str, Shape]:
    taps, attributes = KERNELS[kernel]
    name = phrase(kernel, channels, plane, f"batch_{batch}" * (batch > 1))
    return name, (layout(PLANES[plane], taps, **attributes), batch, *CHANNELS[channels])


@big("Conv ConvTranspose")
def convolutions(like: Enlarger) -> Iterator[Scenario]:
    def scenario(name: str, shape: Shape, constant: bool = True, **options: Any) -> Scenario:
        name = phrase(name, "no_bias" * (not options.get("bias", True)), "fed" * (not constant))
        return summed_exactly(convolution(name, shape, transposed, constant=constant, **options))

    transposed = like.record.name == "ConvTranspose"
    factors = KERNELS, CHANNELS, PLANES, (1, 1, 2), (True, True, False), (True, True, False)
    for *levels, constant, bias in (singles if transposed else pairs)(*factors):
        yield scenario(*shaped(*levels), constant, bias=bias)
    for label, geometry in OTHER_RANKS.items():
        yield scenario(label, (geometry, 1, 16, 32, 1))
    for channels, type_ in singles(COMMON_CHANNELS, (t.FLOAT16, t.FLOAT64)):
        yield scenario(*shaped("3x3", channels, "odd"), types=[type_])
    yield scenario(*shaped("1x1", "35_to_67", "even"), bias=False, **LONG_SUMS)
    for size, channels in singles((2, 4), COMMON_CHANNELS):
        halving = layout((17, 19) if transposed else (67, 70), (size, size), strides=(2, 2))
        yield scenario(f"{size}x{size}_strides_{channels}", (halving, 1, *CHANNELS[channels]))
    # Depthwise layers have a kernel for each size and stride.
    for kernel, channels, plane in pairs(DEPTHWISE, ("depthwise_64", "depthwise_67"), PLANES):
        yield scenario(*shaped(kernel, channels, plane, batch=3))
    padding = "output_padding" if transposed else "auto_pad"
    options: dict[str, Any] = (
        {"pads": (1,) * 4, "output_padding": (1, 1)} if transposed else {"auto_pad": "SAME_UPPER"}
    )
    for channels, size in pairs(COMMON_CHANNELS, (32, 35)):
        shape = layout((size, 34), (3, 3), strides=(2, 2)), 1, *CHANNELS[channels]
        yield scenario(f"{padding}_{channels}_{size}_rows", shape, **options)
    if not transposed:
        stem = layout((131, 133), (7, 7), pads=(3,) * 4, strides=(2, 2))
        yield scenario("7x7_stem", (stem, 1, 3, 16, 1))
        yield scenario("many_channels", (layout((7, 7), (3, 3), pads=(1,) * 4), 2, 272, 144, 1))


@big("ConvInteger QLinearConv")
def byte_convolutions(like: Enlarger) -> Iterator[Scenario]:
    signs = [(t.UINT8, t.INT8), (t.UINT8, t.UINT8), (t.INT8, t.INT8)]
    weights: dict[str, dict[str, Any]] = {"fed": {}, "": {"constant": True}}
    make: Any = quantized.integer
    if like.record.name == "QLinearConv":
        make, weights = quantized.qlinear, weights | {"symmetric": quantized.SYMMETRIC}
    common = pairs(list(KERNELS)[:3], list(CHANNELS)[:4], PLANES, signs, weights)
    rarer = singles(list(KERNELS)[3:], list(CHANNELS)[2:], PLANES, signs, weights)
    for kernel, channels, plane, (x, w), kind in (*common, *rarer):
        name, shape = shaped(kernel, channels, plane)
        types = {"x": [x], "w": [t.INT8 if kind == "symmetric" else w]}
        yield make(phrase(name, kind), shape, types=types, **weights[kind])


POOLS: dict[str, tuple[tuple[int, int], dict[str, Any]]] = {
    "2x2": ((2, 2), {"strides": (2, 2)}),
    "3x3_strides": ((3, 3), {"strides": (2, 2), "pads": (1, 1, 1, 1)}),
    "3x3": ((3, 3), {"pads": (1, 1, 1, 1)}),
    "ceil_mode": ((3, 3), {"strides": (3, 3), "ceil_mode": 1}),
    "dilations": ((2, 3), {"dilations": (3, 2), "pads": (1, 0, 1, 2)}),
    "same_upper": ((4, 2), {"auto_pad": "SAME_UPPER", "strides": (2, 1)}),
}
POOLED = {"aligned": IMAGES, "odd": ODD_IMAGES, "one_image": (1, 1, 259, 263)}


def pooled(window: str, images: str) -> tuple[str, Layout]:
    taps, attributes = POOLS[window]
    return f"{window}_{images}", layout(POOLED[images][2:], taps, **attributes)


@big("AveragePool MaxPool LpPool")
def pools(like: Enlarger) -> Iterator[Scenario]:
    """The padding of a maximum must lose to negative values, and that of a sum is 0."""
    data = negative if like.record.name == "MaxPool" else Data
    for window, images in (singles if like.record.name == "LpPool" else pairs)(POOLS, POOLED):
        yield pool(*pooled(window, images), data(*POOLED[images]))
    for label, geometry in OTHER_RANKS.items():
        yield pool(label, geometry, data(2, 16, *geometry.sizes))
    for window, type_ in singles(("3x3_strides", "2x2"), like.types[1:]):
        x = Data(*ODD_IMAGES, low=-120, high=250)
        yield pool(*pooled(window, "odd"), x, types=[type_])


@big("AveragePool")
def counted_pads(like: Enlarger) -> Iterator[Scenario]:
    for window, images in pairs(("3x3_strides", "3x3", "same_upper"), ("aligned", "odd")):
        name, geometry = pooled(window, images)
        yield pool(
            f"{name}_count_include_pad", geometry, Data(*POOLED[images]), count_include_pad=1
        )


@big("MaxPool")
def indices(like: Enlarger) -> Iterator[Scenario]:
    for window, images, order in singles(("2x2", "3x3_strides", "dilations"), POOLED, (0, 0, 1)):
        name, geometry = pooled(window, images)
        x = Data(*POOLED[images])
        yield pool(f"{name}_indices", geometry, x, outputs=2, storage_order=order)
    for type_ in BYTES:
        x = Data(*IMAGES, low=-120, high=250)
        yield pool(*pooled("3x3", "aligned"), x, types=[type_])
    name, geometry = pooled("3x3_strides", "aligned")
    yield pool(f"{name}_infinities", geometry, Special(*IMAGES, only=[float("inf")], share=0.02))


@big("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def whole_planes(like: Enlarger) -> Iterator[Scenario]:
    shapes = {"aligned": IMAGES, "odd": ODD_IMAGES, "small_planes": (2, 720, 7, 7)}
    rows = [(label, t.FLOAT32) for label in shapes]
    for label, type_ in (*rows, ("odd", t.FLOAT16), ("small_planes", t.FLOAT16)):
        if like.record.name == "GlobalMaxPool":
            yield Scenario(label, Peaks(*shapes[label], axes=[2, 3]), types=[type_])
        else:
            tags = ACCUMULATOR if type_ is t.FLOAT16 else ()
            yield Scenario(label, Data(*shapes[label]), types=[type_], tags=tags)
    if like.record.name == "GlobalAveragePool":
        yield Scenario("nan", Peaks(*IMAGES, axes=[2, 3], special=float("nan")), tags=IEEE)


@big("MaxUnpool")
def unpooling(like: Enlarger) -> Iterator[Scenario]:
    yield inverse.unpool("2x2", layout((62, 66), (2, 2), strides=(2, 2)), (2, 35))


@big("Col2Im")
def folding(like: Enlarger) -> Iterator[Scenario]:
    yield inverse.fold("overlapping", layout((31, 35), (3, 3), pads=(1, 1, 1, 1)), (2, 5))


@big("Resize")
def resizings(like: Enlarger) -> Iterator[Scenario]:
    images = {"aligned": (1, 16, 32, 40), "odd": (2, 5, 43, 47), "channels_last": (1, 43, 47, 11)}
    factors = {"doubled": (2, 2), "uneven": (3, 1.25), "halved": (0.5, 0.5)}
    transformations = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    design = pairs(transformations, ("nearest", "linear", "cubic"), images, factors)
    for transformation, mode, label, factor in design:
        shape, axes = list(images[label]), (1, 2) if label == "channels_last" else (2, 3)
        sizes = list(shape)
        for axis, scale in zip(axes, factors[factor], strict=True):
            shape[axis] *= 2 if scale < 1 else 1
            sizes[axis] = int(shape[axis] * scale)
        name = phrase(mode, transformation, label, factor)
        options = {"mode": mode, "sizes": fixed(sizes), "tags": CONVENTION * (mode == "cubic")}
        yield resize.scenario(name, Data(*shape), transformation, **options)
    for mode, type_ in pairs(("nearest", "linear"), (t.FLOAT32, t.FLOAT16, t.UINT8)):
        x, scales = Data(*images["odd"], low=-100, high=200), fixed([1, 1, 2, 2])
        yield resize.scenario(f"{mode}_scales", x, scales=scales, mode=mode, types=[type_])
    roundings = ("floor", "ceil", "round_prefer_ceil")
    for rounding, transformation in pairs(roundings, ("asymmetric", "half_pixel")):
        doubled: dict[str, Any] = {"scales": fixed([1, 1, 2, 2]), "nearest_mode": rounding}
        name = phrase(rounding, transformation)
        yield resize.scenario(name, Data(*images["aligned"]), transformation, **doubled)
    smoothed: dict[str, Any] = {
        "sizes": fixed([2, 35, 13, 12]),
        "antialias": 1,
        "exclude_outside": 1,
    }
    yield resize.scenario("antialias", Data(*ODD_IMAGES), mode="linear", **smoothed)


@big("GridSample")
def samplings(like: Enlarger) -> Iterator[Scenario]:
    for mode, padding, corners in pairs(("linear", "nearest"), ("zeros", "border"), (0, 1)):
        name = phrase(mode, padding, "align_corners" * corners)
        options = {"padding_mode": padding, "align_corners": corners}
        yield grid.sampling(name, mode, (2, 9, 37, 41), (61, 63), reach=1.25, **options)


@big("RoiAlign")
def alignments(like: Enlarger) -> Iterator[Scenario]:
    bins = {"output_height": 7, "output_width": 7, "sampling_ratio": 2}
    for channels in (32, 35):
        yield regions.align(f"{channels}_channels", (2, channels, 25, 27), 43, **bins)

"""Each window with each arrangement of channels, in a batch and with a bias."""

from collections.abc import Iterator
from itertools import cycle, product
from typing import Any

from pytest_onnx_light.core import element_types as t

from ...image import grid, resize
from ...normalization.channels import batch, scaled
from ...sweep import CONVENTION, Data, Scenario, fixed, phrase
from ...sweep.covering import pairs
from ...sweep.enlarging import Enlarger, midsize
from ...window import quantized
from ...window.convolution import convolution
from ...window.layouts import Layout, layout
from ...window.pooling import negative, pool
from ..sizes import summed_exactly

ODD, EVEN = (11, 35), (10, 32)
ONE = (1, 1, 1, 1)
WINDOWS = {
    "1x1": layout(ODD, (1, 1)),
    "1x1_pads": layout(EVEN, (1, 1), pads=(1, 0, 0, 2)),
    "1x1_strides": layout(ODD, (1, 1), strides=(2, 2)),
    "3x3": layout(EVEN, (3, 3), pads=ONE),
    "3x3_odd": layout(ODD, (3, 3), pads=ONE),
    "3x3_uneven_pads": layout(ODD, (3, 3), pads=(2, 0, 0, 1)),
    "3x3_strides": layout(ODD, (3, 3), strides=(2, 2), pads=ONE),
    "3x3_strides_end_pads": layout(EVEN, (3, 3), strides=(2, 2), pads=(0, 0, 1, 1)),
    "3x3_uneven_strides": layout(EVEN, (3, 3), strides=(1, 2), pads=ONE),
    "3x3_dilations": layout(ODD, (3, 3), dilations=(2, 3), pads=(2, 3, 2, 3)),
    "3x3_dilations_strides": layout(EVEN, (3, 3), dilations=(2, 2), strides=(2, 2), pads=ONE),
    "3x3_same_lower": layout(EVEN, (3, 3), strides=(2, 2), auto_pad="SAME_LOWER"),
    "2x2_strides": layout(ODD, (2, 2), strides=(2, 2)),
    "2x2_same_upper": layout(EVEN, (2, 2), auto_pad="SAME_UPPER"),
    "5x5": layout(EVEN, (5, 5), pads=(2,) * 4),
    "5x5_uneven_strides": layout(ODD, (5, 5), strides=(2, 1), pads=(2, 1, 1, 2)),
    "1x3_uneven_strides": layout(EVEN, (1, 3), strides=(3, 2)),
    "7x7_strides": layout(ODD, (7, 7), strides=(2, 2), pads=(3,) * 4),
    "3x1": layout(ODD, (3, 1), pads=(1, 0, 1, 0)),
    "whole_image_pads": layout((7, 7), (7, 7), strides=(2, 2), pads=(0, 1, 2, 2)),
    "1d_dilations": layout((601,), (3,), dilations=(4,), pads=(2, 0)),
    "1d_strides": layout((601,), (5,), strides=(2,), pads=(2, 2)),
    "1d_long_kernel": layout((131,), (65,), pads=(32, 0)),
    "3d": layout((4, 5, 17), (2, 3, 3), strides=(2, 1, 2), pads=(0, 1, 1, 1, 1, 0)),
}
# Inputs, outputs and groups.
CHANNELS = {
    "3_to_16": (3, 16, 1),
    "16_to_32": (16, 32, 1),
    "19_to_21": (19, 21, 1),
    "depthwise_16": (16, 16, 16),
    "depthwise_24": (24, 24, 24),
    "depthwise_doubled": (16, 32, 16),
    "2_groups": (16, 24, 2),
}
UPSAMPLINGS = {
    "2x2": layout((5, 17), (2, 2), strides=(2, 2)),
    "2x2_output_padding": layout((5, 16), (2, 2), strides=(2, 2)),
    "3x3_output_padding": layout((5, 17), (3, 3), strides=(2, 2), pads=ONE),
    "4x4": layout((6, 16), (4, 4), strides=(2, 2), pads=ONE),
    "3x3_uneven": layout((5, 17), (3, 3), strides=(1, 2), pads=(2, 0, 0, 1)),
    "3x3_dilations": layout((5, 17), (3, 3), strides=(2, 2), dilations=(2, 2)),
    "1x1_strides": layout((5, 17), (1, 1), strides=(2, 3)),
    "1d": layout((131,), (8,), strides=(4,), pads=(2, 2)),
}


@midsize("Conv ConvTranspose")
def convolutions(like: Enlarger) -> Iterator[Scenario]:
    transposed = like.record.name == "ConvTranspose"
    windows = UPSAMPLINGS if transposed else WINDOWS
    constants = cycle((True, True, False))
    for window, channels in product(windows, CHANNELS):
        shape = windows[window], 2, *CHANNELS[channels]
        more: dict[str, Any] = (
            {"output_padding": (1, 1)} if window.endswith("output_padding") else {}
        )
        name = phrase(window, channels)
        yield summed_exactly(convolution(name, shape, transposed, constant=next(constants), **more))


@midsize("Conv ConvTranspose")
def group_widths(like: Enlarger) -> Iterator[Scenario]:
    """Groups that start on a block of 4, 8 or 16 channels, or within one, on either side."""
    transposed = like.record.name == "ConvTranspose"
    window = UPSAMPLINGS["4x4"] if transposed else layout((5, 9), (3, 3), pads=ONE)
    for inputs, outputs in product((4, 9, 12, 16), (4, 8, 12, 17)):
        name, shape = f"3_groups_of_{inputs}_to_{outputs}", (window, 2, 3 * inputs, 3 * outputs, 3)
        yield summed_exactly(convolution(name, shape, transposed, constant=True))


@midsize("Conv")
def many_channels(like: Enlarger) -> Iterator[Scenario]:
    for window in ("1x1", "3x3", "3x3_strides"):
        deep = layout((5, 6), WINDOWS[window].kernel, **WINDOWS[window].attributes), 2, 328, 20, 1
        yield summed_exactly(convolution(f"{window}_328_to_20", deep, constant=True))


@midsize("Conv ConvTranspose")
def flat_kernels(like: Enlarger) -> Iterator[Scenario]:
    """Along an axis where the kernel has one tap, a kernel of lower rank may forget the stride."""
    for axis, (stride, pad) in product(range(3), [(2, 0), (1, 1)]):
        kernel, strides, pads = [3] * 3, [1] * 3, [1] * 3
        kernel[axis], strides[axis], pads[axis] = 1, stride, pad
        window = layout((5, 5, 9), tuple(kernel), strides=strides, pads=pads * 2)
        name, shape = f"3d_flat_{axis}_{'pads' if pad else 'strides'}", (window, 1, 16, 16, 1)
        yield summed_exactly(convolution(name, shape, like.record.name != "Conv", constant=True))


@midsize("ConvInteger QLinearConv")
def symmetric_weights(like: Enlarger) -> Iterator[Scenario]:
    """The input's zero point is then taken out of the whole sum, whose padding must hold it."""
    is_linear = like.record.name == "QLinearConv"
    make: Any = quantized.qlinear if is_linear else quantized.integer
    for channels, x in product(("16_to_32", "19_to_21", "depthwise_16"), (t.INT8, t.UINT8)):
        shape, types = (WINDOWS["3x3_odd"], 2, *CHANNELS[channels]), {"x": [x], "w": [t.INT8]}
        scenario = make(f"symmetric_{channels}", shape, constant=True, types=types)
        scenario.inputs[5 if is_linear else 3] = fixed(0)
        yield scenario


@midsize("ConvInteger QLinearConv")
def byte_convolutions(like: Enlarger) -> Iterator[Scenario]:
    make: Any = quantized.qlinear if like.record.name == "QLinearConv" else quantized.integer
    windows = "1x1", "1x1_pads", "3x3_odd", "3x3_strides_end_pads", "3x3_dilations", "1d_strides"
    signs = [(t.UINT8, t.INT8), (t.INT8, t.INT8), (t.UINT8, t.UINT8)]
    for window, channels, (x, w), each in pairs(windows, CHANNELS, signs, (True, True, False)):
        name = phrase(window, channels, "per_channel" * each)
        shape = WINDOWS[window], 2, *CHANNELS[channels]
        yield make(name, shape, each, constant=True, types={"x": [x], "w": [w]})


CEILED = {
    "2x2_ceil_mode": layout(ODD, (2, 2), strides=(2, 2), ceil_mode=1),
    "3x3_ceil_mode": layout(EVEN, (3, 3), strides=(2, 2), ceil_mode=1),
    "3x3_pads_ceil_mode": layout(EVEN, (3, 3), strides=(2, 2), pads=ONE, ceil_mode=1),
}


def _pooled() -> Iterator[tuple[str, Layout, tuple[int, ...]]]:
    windows = WINDOWS | CEILED
    del windows["1x1"], windows["1x1_pads"]
    for (window, geometry), channels in product(windows.items(), (16, 19)):
        yield f"{window}_{channels}_channels", geometry, (2, channels, *geometry.sizes)


@midsize("MaxPool")
def maxima(like: Enlarger) -> Iterator[Scenario]:
    others = cycle((t.INT8, t.FLOAT16, t.UINT8))
    for name, geometry, shape in _pooled():
        yield pool(name, geometry, negative(*shape))
        if shape[1] == 16:
            yield pool(f"{name}_indices", geometry, Data(*shape, distinct=True), outputs=2)
        else:
            yield pool(name, geometry, Data(*shape, low=-120, high=250), types=[next(others)])


@midsize("MaxPool")
def channel_remainders(like: Enlarger) -> Iterator[Scenario]:
    """After whole vectors of channels come steps of 16, 8, 4 and 1, each with its own code."""
    window = WINDOWS["3x3_strides"]
    for type_ in (t.FLOAT32, t.FLOAT16, t.INT8, t.UINT8):
        x = Data(1, 95, *window.sizes, low=-120, high=250)
        yield pool("95_channels", window, x, types=[type_])


@midsize("AveragePool")
def means(like: Enlarger) -> Iterator[Scenario]:
    for name, geometry, shape in _pooled():
        yield pool(name, geometry, Data(*shape))
        if geometry.attributes.keys() & {"pads", "auto_pad"}:
            yield pool(f"{name}_count_include_pad", geometry, Data(*shape), count_include_pad=1)


@midsize("GlobalAveragePool GlobalMaxPool InstanceNormalization BatchNormalization")
def each_rank(like: Enlarger) -> Iterator[Scenario]:
    for sizes, channels in product([(67,), (7, 7), (3, 7, 5)], (16, 35)):
        name = f"{'x'.join(map(str, sizes))}_{channels}_channels"
        x = Data(2, channels, *sizes, low=-4, high=1)
        if like.record.name.startswith("Global"):
            yield Scenario(name, x)
        elif like.record.name == "BatchNormalization":
            yield batch(name, x, (channels,), epsilon=0.5)
        else:
            yield scaled(name, x, channels, epsilon=0.5)


@midsize("Resize")
def resizings(like: Enlarger) -> Iterator[Scenario]:
    modes: dict[str, dict[str, Any]] = {
        "linear": {"mode": "linear"},
        "antialias": {"mode": "linear", "antialias": 1, "exclude_outside": 1},
        "cubic": {"mode": "cubic", "cubic_coeff_a": -0.5, "tags": CONVENTION},
    }
    for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor"):
        modes[rounding] = {"nearest_mode": rounding}
    transformations = "half_pixel", "asymmetric", "align_corners"
    factors = {"doubled": (2, 2), "halved": (0.5, 0.5), "uneven": (4, 1.5)}
    for mode, transformation, factor in product(modes, transformations, factors):
        x, scales = Data(2, 8, 8, 36), fixed([1, 1, *factors[factor]])
        name = phrase(mode, transformation, factor)
        yield resize.scenario(name, x, transformation, scales=scales, **modes[mode])


@midsize("GridSample")
def samplings(like: Enlarger) -> Iterator[Scenario]:
    paddings = "zeros", "border", "reflection"
    for mode, padding, corners in product(("linear", "nearest"), paddings, (0, 1)):
        name = phrase(mode, padding, "align_corners" * corners)
        options: dict[str, Any] = {"padding_mode": padding, "align_corners": corners}
        yield grid.sampling(name, mode, (2, 16, 9, 11), (7, 19), reach=1.25, **options)
        if (mode, padding) == ("linear", "zeros"):
            options["tags"] = CONVENTION  # which alone judges points past the outer pixels
            yield grid.sampling(f"{name}_fading", mode, (2, 16, 9, 11), reach=1.25, **options)

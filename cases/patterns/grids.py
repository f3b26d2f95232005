"""The quantized inputs, weights, biases and outputs that patterns are made of."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..drafting.sketch import Sketch, Term
from .layers import kernel

# Two products of full-range weights overflow the 16 bits in which some instructions add them.
REDUCED_RANGE = 63


@dataclass(frozen=True)
class Grid:
    g: Sketch
    scale: Term
    zero: Term | None
    axis: int | None = None

    def codes(self, x: Term) -> Any:
        return self.g.QuantizeLinear(x, self.scale, self.zero, axis=self.axis)

    def values(self, codes: Term) -> Any:
        return self.g.DequantizeLinear(codes, self.scale, self.zero, axis=self.axis)

    def __call__(self, x: Term) -> Any:
        y = self.values(self.codes(x))
        y.shape = x.shape
        return y


def code_type(g: Sketch, slot: str = "codes") -> ElementType:
    type_: ElementType = g.form(slot, uint8=t.UINT8, int8=t.INT8, uint16=t.UINT16, int16=t.INT16)
    g.needs(21 if type_.bits != 8 else 13 if g.type is t.FLOAT32 else 19)
    return type_


def calibrated(
    g: Sketch, x: Term, type_: ElementType, stretch: float = 0.9, zero: float | None = 0.45
) -> Grid:
    """It spans a little less than the values. `zero` is a share of the codes' range, or omitted."""
    span = type_.highest - type_.lowest

    def scale() -> float:
        return float(f"{max(x.known.peak, 0.01) * 2 * stretch / span:.3g}")

    point = None if zero is None else g.constant(type_.lowest + round(zero * span), type_)
    return Grid(g, g.constant(scale), point)


def quantized_input(g: Sketch, rank: int, least: Any = 1) -> tuple[Term, Grid]:
    x, type_ = g.tensor(rank, least), code_type(g)
    grid = g.form(
        "input",
        shifted=lambda: calibrated(g, x, type_),
        centred=lambda: calibrated(g, x, type_, zero=0.5),
        no_zero_point=lambda: calibrated(g, x, t.UINT8, zero=None),
        per_axis=lambda: per_axis(g, x, type_, -1),
    )
    return grid(x), grid


def per_axis(g: Sketch, x: Term, type_: ElementType, axis: int) -> Grid:
    span, middle = type_.highest - type_.lowest, (type_.lowest + type_.highest) // 2
    scale = g.weight(lambda: x.shape[axis], low=4 / span, high=9 / span)
    zero = g.weight(lambda: x.shape[axis], type=type_, low=middle - 5, high=middle + 5)
    return Grid(g, scale, zero, axis)


def quantized_output(g: Sketch, y: Term) -> Any:
    type_ = code_type(g)
    return g.form(
        "output",
        pair=lambda: calibrated(g, y, type_)(y),
        codes=lambda: calibrated(g, y, type_).codes(y),
        float=y,
        other_type=lambda: calibrated(g, y, t.UINT8 if type_ is t.INT8 else t.INT8)(y),
        no_zero_point=lambda: calibrated(g, y, t.UINT8, zero=None)(y),
        per_axis=lambda: per_axis(g, y, type_, 1)(y),
        relu=lambda: calibrated(g, y, type_, 0.5, zero=0)(g.Relu(y)),
        relu_above_lowest=lambda: calibrated(g, y, type_)(g.Relu(y)),
        clip=lambda: calibrated(g, y, type_)(g.Clip(y, -0.5, 1.0)),
        two_grids=lambda: [calibrated(g, y, type_, stretch)(y) for stretch in (0.9, 0.4)],
    )


def stored_weights(g: Sketch, shape: tuple[int, ...], axis: int, terms: int) -> tuple[Term, Any]:
    """Dequantized, with output channels along the axis; and their scale, if it suits a bias."""
    size = 2 / math.sqrt(terms)

    def stored(
        along: int | None = None,
        type_: ElementType = t.INT8,
        zero: Any = (0, 0),
        reach: int = REDUCED_RANGE,
        **attributes: Any,
    ) -> tuple[Term, Any]:
        g.needs(21 if type_.bits != 8 else 13)
        count: tuple[int, ...] = () if along is None else (shape[along],)
        if block := attributes.get("block_size"):
            count = tuple(-(-n // block) if i == along else n for i, n in enumerate(shape))
        middle = (type_.lowest + type_.highest + 1) // 2
        codes = g.weight(*shape, type=type_, low=middle - reach, high=middle + reach)
        scale = g.weight(*count, low=size / reach / 2, high=size / reach)
        point = zero and g.weight(*count, type=type_, low=middle + zero[0], high=middle + zero[1])
        keywords = {"axis": along} | attributes
        suits = along is None or (along == axis and not block)
        return g.DequantizeLinear(codes, scale, point, **keywords), scale if suits else None

    def quantized_here() -> tuple[Term, Any]:
        grid = Grid(g, g.constant(size / REDUCED_RANGE), g.constant(0, t.INT8))
        return grid(kernel(g, *shape, terms=terms)), grid.scale

    other = 1 - axis
    result: tuple[Term, Any] = g.form(
        "weights",
        per_tensor=stored,
        per_channel=lambda: stored(axis),
        negative_axis=lambda: stored(axis, axis=axis - len(shape)),
        default_axis=lambda: stored(1, axis=None),
        other_axis=lambda: stored(other),
        zero_point=lambda: stored(zero=(3, 9)),
        zero_points=lambda: stored(axis, zero=(-9, 9)),
        no_zero_point=lambda: stored(axis, zero=None),
        unsigned=lambda: stored(type_=t.UINT8, zero=(-9, 9)),
        unsigned_per_channel=lambda: stored(axis, t.UINT8, (-9, 9)),
        int4=lambda: stored(axis, t.INT4, reach=7),
        blocks=lambda: stored(other, block_size=2),
        quantized_here=quantized_here,
        float=lambda: (kernel(g, *shape, terms=terms), None),
    )
    return result


def stored_bias(g: Sketch, count: int, grid: Grid, scale: Any) -> Any:
    """Integer kernels add its codes to their sums, which is right at one scale only."""

    def stored(factor: float, zero: int | None = 0) -> Any:
        def product() -> Any:
            if scale is None or grid.axis is not None:
                return 1e-4 * factor
            return grid.scale.known.value * scale.known.value * factor

        codes = g.weight(count, type=t.INT32, low=-3000, high=3000)
        point = None if zero is None else g.constant(lambda: np.zeros(np.shape(product())), t.INT32)
        return g.DequantizeLinear(codes, g.constant(product), point, axis=0)

    return g.form(
        "bias",
        product_scale=lambda: stored(1),
        none=None,
        no_zero_point=lambda: stored(1, None),
        own_scale=lambda: stored(2.5),
        near_scale=lambda: stored(1.008),
        own_scales=lambda: g.DequantizeLinear(
            g.weight(count, type=t.INT32, low=-3000, high=3000),
            g.weight(count, low=1e-4, high=4e-4),
            axis=0,
        ),
        float=lambda: g.weight(count),
        int8=lambda: g.DequantizeLinear(g.weight(count, type=t.INT8), 0.1, g.constant(3, t.INT8)),
    )

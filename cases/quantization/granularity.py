"""Scales and zero points per tensor, per axis and per block: their meaning, and their shapes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import CONVENTION, SHAPES, Computed, Data, Recipe, Scenario, drawn
from .codes import ZeroPoint

# One of each width: below a byte, rows of odd length start in the middle of one.
WIDTHS = (t.INT8, t.UINT16, t.FLOAT8E4M3FN, t.FLOAT6E2M3, t.INT4, t.UINT2)


def per_element(parameter: Array | None, x: Array, axis: int, block_size: int) -> Any:
    """A scale or zero point, made to broadcast against x."""
    if parameter is None or parameter.ndim == 0:
        return 0 if parameter is None else parameter
    if block_size:
        if parameter.shape[axis] != -(-x.shape[axis] // block_size):
            raise ValueError("there is not one parameter for each block")
        return parameter.take(np.arange(x.shape[axis]) // block_size, axis)
    return parameter.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


def scales(*shape: int, **options: Any) -> Data:
    return Data(*shape, low=0.02, high=0.2, **options)


def powers_of_two(*shape: int) -> Computed:
    """Scales that every float type holds, and that divide and multiply exactly."""
    return drawn([2.0**n for n in range(-4, 1)], *shape)


# The shapes of x and of the scale, and attributes.
Layout = tuple[tuple[int, ...], tuple[int, ...], dict[str, Any]]

LAYOUTS: dict[str, Layout] = {
    **{label: (shape, (), {}) for label, shape in SHAPES.items()},
    "per_tensor_ignores_axis": ((3, 4, 5), (), {"axis": 2}),
    "per_axis": ((2, 3, 4, 5), (3,), {}),
    "per_axis_first": ((3, 4, 5), (3,), {"axis": 0}),
    "per_axis_last": ((3, 4, 5), (5,), {"axis": 2}),
    "per_axis_negative": ((2, 3, 4, 5), (4,), {"axis": -2}),
    "per_axis_equal_dimensions": ((4, 4, 4), (4,), {"axis": -3}),
    "per_axis_equal_dimensions_middle": ((4, 4, 4), (4,), {}),
    "per_axis_large": ((3, 259, 19), (259,), {}),
    "per_axis_empty": ((0, 3, 2), (3,), {}),
    "blocked": ((3, 8, 5), (3, 2, 5), {"block_size": 4}),
    "blocked_first_axis": ((6, 5), (3, 5), {"axis": 0, "block_size": 2}),
    "blocked_last_axis": ((2, 3, 12), (2, 3, 4), {"axis": -1, "block_size": 3}),
    # The size of a block cannot be told from the shapes: 9 / 3 is not 4.
    "blocked_short_last_block": ((2, 9, 3), (2, 3, 3), {"axis": -2, "block_size": 4}),
    "blocked_size_1": ((3, 5), (3, 5), {"block_size": 1}),
    "blocked_one_block": ((3, 5), (3, 1), {"block_size": 8}),
    "blocked_large": ((17, 301), (17, 10), {"block_size": 32}),
}
LAYOUTS_BY_WIDTH: dict[str, Layout] = {
    "odd_tail": ((4099,), (), {}),
    "per_axis_odd_rows": ((3, 5, 7), (5,), {}),
    "blocked_odd_rows": ((3, 7, 3), (3, 3, 3), {"block_size": 3}),
    "blocked_odd_last_axis": ((5, 11), (5, 3), {"block_size": 4}),
}


def layouts(data: Recipe, quantized: str) -> Iterator[Scenario]:
    """`quantized` names the input whose type is the narrow one."""
    for label, (shape, parameters, options) in LAYOUTS.items():
        since = 19 if label in SHAPES else 13
        operands = data(*shape), scales(*parameters), ZeroPoint(*parameters)
        yield Scenario(label, *operands, since=since, **options)
    # Exporters write the one scale of a tensor so, although the text wants a scalar.
    yield Scenario("scale_of_length_1", data(3, 4, 5), scales(1), ZeroPoint(1), tags=CONVENTION)
    for label, (shape, parameters, options) in LAYOUTS_BY_WIDTH.items():
        operands = data(*shape), scales(*parameters), ZeroPoint(*parameters)
        yield Scenario(label, *operands, types={quantized: WIDTHS}, since=21, **options)

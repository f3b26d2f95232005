"""GroupedMatMul."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    HALVES,
    IEEE,
    MANY_TERMS,
    SUM,
    WIDE_SIGNED,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Values,
    even_factors,
    operator,
)
from .matmul import SIZES, matmul


def grouped_matmul(
    x: Array, weights: Array, groups: Array, bias: Array | None = None, **flags: int
) -> Result:
    weights = weights.swapaxes(1, 2) if flags["transB"] else weights
    y, scale = np.zeros((2, *groups.shape, weights.shape[2]))
    for group in np.unique(groups):
        rows, slots = np.nonzero(groups == group)
        part = matmul(x[rows], weights[group])
        offset = 0 if bias is None else bias[group]
        y[rows, slots], scale[rows, slots] = part.value + offset, part.scale + abs(offset)
    return Result(y, scale, x.shape[1])


def routed(
    name: str,
    size: tuple[int, int, int],
    groups: int,
    selections: int,
    bias: bool = True,
    constant: bool = False,
    **more: Any,
) -> Scenario:
    m, k, n = size
    weights = Data(groups, *((n, k) if more.get("transB") else (k, n)), constant=constant)
    indices = Data(m, selections, low=0, high=groups - 1)
    offsets = Data(groups, n, constant=constant) if bias else None
    return Scenario(name, Data(m, k), weights, indices, offsets, **more)


operator(
    "GroupedMatMul",
    grouped_matmul,
    SUM,
    [
        routed("", (6, 4, 5), 3, 2),
        *(routed(label, size, 3, 2) for label, size in SIZES.items()),
        routed("no_bias", (6, 4, 5), 3, 2, bias=False),
        routed("transb", (6, 4, 5), 3, 2, transB=1, types=FLOATS),
        routed("transb_square", (6, 4, 4), 3, 2, bias=False, transB=1),
        routed("transb_odd_tails", (37, 71, 53), 5, 3, transB=1),
        routed("transb_other_than_1", (6, 4, 4), 3, 2, transB=2),
        routed("one_group", (6, 4, 5), 1, 2),
        routed("one_selection", (6, 4, 5), 3, 1),
        routed("no_selections", (6, 4, 5), 3, 0),
        routed("more_selections_than_groups", (6, 4, 5), 2, 7),
        routed("many_groups", (23, 4, 5), 300, 2, types={"group_indices": WIDE_SIGNED}),
        routed("constant_weights", (19, 35, 21), 3, 2, constant=True),
        Scenario(
            "unused_group_is_nan",
            Data(3, 2),
            Values([[[1, 2], [3, 4]], [[np.nan] * 2] * 2, [[5, 6], [7, 8]]]),
            [[2, 0], [0, 0], [2, 2]],
            tags=IEEE,
        ),
        Scenario(
            "heavy_ends",
            HeavyEnds(2, MANY_TERMS),
            even_factors(2, MANY_TERMS, 3),
            [[1], [0]],
            types=(t.FLOAT32, t.FLOAT16),
        ),
        Scenario(
            "accumulator",
            Data(2, 4133, low=0.5, high=1.5),
            Data(2, 4133, 3, low=0.5, high=1.5),
            [[1], [0]],
            types=HALVES,
            tags=ACCUMULATOR,
        ),
    ],
    benchmarks=[routed("", (256, 512, 512), 8, 2, constant=True, tags=ACCUMULATOR)],
)

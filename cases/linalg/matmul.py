"""MatMul, Gemm and GroupedMatMul."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32, FLOAT64, INT32, INT64, Array

from ..sweep import (
    ACCUMULATOR,
    EVERY,
    FLOATS,
    HALVES,
    IEEE,
    INTEGERS,
    SUM,
    Computed,
    Data,
    Result,
    Scenario,
    Special,
    Values,
    exact,
    operator,
)
from .product import SMALL_COLUMNS, WIDE_ROWS, product


def matmul(a: Array, b: Array) -> Result:
    # A vector is a row on the left and a column on the right, and that axis is then removed.
    added = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    a, b = exact(np.atleast_2d(a)), exact(b[:, None] if b.ndim == 1 else b)
    y, scale = product(a, b), product(abs(a), abs(b))
    return Result(y.squeeze(added), scale=scale.squeeze(added), terms=a.shape[-1])


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: Any,
    beta: Any,
    version: int,
    **flags: int,
) -> Result:
    a = a.swapaxes(-1, -2) if flags["transA"] and a.ndim > 1 else a
    ab = matmul(a, b.T if flags["transB"] else b)
    c = np.zeros((), a.dtype) if c is None else c
    if a.dtype.kind != "f" and alpha.is_integer() and beta.is_integer():
        return Result(int(alpha) * ab.value + int(beta) * exact(c))
    y = np.asarray(alpha * ab.value, np.float64)
    scale = abs(alpha) * ab.scale + (abs(beta * c) if beta else 0)
    # Version 29 says that a beta of zero drops C. Before it, 0 * NaN may also be NaN.
    literal = y + beta * c
    return Result(
        literal if beta else y, scale, ab.terms, alternative=literal if version < 29 else None
    )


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


def weight(*shape: int) -> Data:
    return Data(*shape, constant=True)


# (M, K, N), around the edges of register tiles and cache blocks.
SIZES = {
    "square": (6, 6, 6),
    "length_1": (1, 1, 1),
    "one_row": (1, 37, 67),
    "one_column": (67, 37, 1),
    "outer_product": (19, 1, 35),
    "empty_rows": (0, 4, 5),
    "empty_columns": (3, 4, 0),
    "empty_inner": (3, 0, 5),
    "whole_tiles": (48, 64, 32),
    "odd_tails": (37, 71, 53),
    "many_rows": (1031, 5, 7),
    "many_columns": (7, 5, 4133),
    "long_inner": (7, 4133, 19),
    "past_blocks": (101, 263, 131),
}
BATCHES = {
    "vector_vector": ((7,), (7,)),
    "vector_vector_empty": ((0,), (0,)),
    "vector_matrix": ((4,), (4, 5)),
    "matrix_vector": ((3, 4), (4,)),
    "vector_batch": ((4,), (2, 3, 4, 5)),
    "batch_vector": ((2, 5, 3, 4), (4,)),
    "batch": ((2, 3, 4), (2, 4, 5)),
    "batch_matrix": ((2, 6, 3, 4), (4, 5)),
    "matrix_batch": ((3, 4), (2, 6, 4, 5)),
    "batch_of_1_first": ((1, 3, 4), (6, 4, 5)),
    "batch_of_1_second": ((6, 3, 4), (1, 4, 5)),
    "batch_raises_rank": ((6, 3, 4), (1, 1, 4, 5)),
    "broadcast_both_ways": ((2, 1, 3, 4), (6, 4, 5)),
    "broadcast_equal_counts": ((3, 1, 2, 4), (1, 3, 4, 5)),
    "broadcast_rank_6": ((2, 1, 3, 1, 2, 5), (1, 4, 3, 2, 5, 3)),
    "empty_batch": ((0, 3, 4), (1, 4, 5)),
    "empty_inner_batch": ((2, 3, 0), (2, 0, 5)),
    "many_batches": ((301, 2, 3), (301, 3, 5)),
    "batch_odd_tails": ((3, 19, 35), (3, 35, 21)),
}
BENCHMARKS = {
    "": (512, 512, 512),
    "odd": (509, 383, 521),
    "skinny": (16, 2048, 2048),
    "tall": (16384, 128, 32),
    "vector_matrix": (1, 4096, 2048),
}
SUMS = [
    Scenario("constant_b", Data(19, 35), weight(35, 21), types=FLOATS),
    Scenario("constant_a", weight(19, 35), Data(35, 21)),
    Scenario("odd_tails_by_type", Data(13, 35), Data(35, 19), types=EVERY),
    Scenario("empty_inner_by_type", Data(3, 0), Data(0, 5), types=(FLOAT64, FLOAT16, INT32)),
    Scenario("wide_integers", WIDE_ROWS, SMALL_COLUMNS, types=INTEGERS),
    Scenario(
        "accumulator",
        Data(3, 4133, low=0.5, high=1.5),
        Data(4133, 5, low=0.5, high=1.5),
        types=HALVES,
        tags=ACCUMULATOR,
    ),
    Scenario("special_values", Special(9, 4, share=0.2), Special(4, 11, share=0.15), types=FLOATS),
    Scenario("zero_times_infinity", [[0, 1], [2, 0]], [[np.inf, 1, 2], [3, np.nan, 4]], tags=IEEE),
]

operator(
    "MatMul",
    matmul,
    SUM,
    [
        Scenario("", Data(3, 4), Data(4, 5)),
        *(Scenario(label, Data(m, k), Data(k, n)) for label, (m, k, n) in SIZES.items()),
        *(Scenario(label, Data(*a), Data(*b)) for label, (a, b) in BATCHES.items()),
        Scenario("long_vectors", Data(70001), Data(70001), types=(FLOAT32, FLOAT64)),
        Scenario("broadcast_by_type", Data(2, 1, 3, 4), Data(6, 4, 5), types=EVERY),
        Scenario("constant_batch", Data(2, 1, 3, 4), weight(6, 4, 5)),
        Scenario("constant_vector", Data(2, 3, 4), weight(4)),
        *SUMS,
    ],
    benchmarks=[
        *(
            Scenario(label, Data(m, k), weight(k, n), tags=ACCUMULATOR)
            for label, (m, k, n) in BENCHMARKS.items()
        ),
        Scenario("matrix_vector", Data(2048, 4096), weight(4096), tags=ACCUMULATOR),
        Scenario("batched", Data(8, 12, 128, 64), Data(8, 12, 64, 128), tags=ACCUMULATOR),
        Scenario("variable_b", Data(512, 512), Data(512, 512), types=(FLOAT32, FLOAT64)),
    ],
)

A, B, C = Data(3, 4), Data(4, 5), Data(3, 5)
SCALED: dict[str, Any] = {"alpha": -0.75, "beta": 2.5}
BIASES = {"scalar": (), "length_1": (1,), "1x1": (1, 1), "vector": (5,), "row": (1, 5)}
TRANSPOSES = {"transa": (1, 0), "transb": (0, 1), "transa_transb": (1, 1)}


def transposed(
    name: str, size: tuple[int, ...], flags: tuple[int, int], constant: bool = False, **more: Any
) -> Scenario:
    m, k, n = size
    a = Data(k, m) if flags[0] else Data(m, k)
    b = Data(*((n, k) if flags[1] else (k, n)), constant=constant)
    return Scenario(
        name, a, b, Data(n, constant=constant), transA=flags[0], transB=flags[1], **more
    )


def even(*shape: int) -> Computed:
    return Computed(lambda context: 2 * context.draws.integers(shape, 0, 9))


operator(
    "Gemm",
    gemm,
    SUM,
    [
        Scenario("", A, B, C),
        *(
            Scenario(label, Data(m, k), Data(k, n), Data(n), **SCALED)
            for label, (m, k, n) in SIZES.items()
        ),
        *(
            transposed(f"{word}_{label}", SIZES[label], flags, **SCALED)
            for word, flags in TRANSPOSES.items()
            for label in ("square", "one_row", "one_column", "odd_tails", "past_blocks")
        ),
        *(
            transposed(word, (3, 4, 5), flags, types=(*FLOATS, INT64))
            for word, flags in TRANSPOSES.items()
        ),
        *(
            transposed(f"{word}_constant", (19, 35, 21), flags, constant=True, **SCALED)
            for word, flags in TRANSPOSES.items()
        ),
        transposed("trans_other_than_1", (4, 4, 4), (2, -1)),
        *(Scenario(f"c_{label}", A, B, Data(*shape), beta=0.5) for label, shape in BIASES.items()),
        Scenario("c_column", A, B, Data(3, 1), types=(*FLOATS, INT32)),
        Scenario("c_column_square", Data(5, 4), B, Data(5, 1)),
        Scenario("c_matrix_odd_tails", Data(37, 9), Data(9, 53), Data(37, 53), **SCALED),
        Scenario("no_c", A, B, **SCALED),
        Scenario("alpha", A, B, C, alpha=0.3),
        Scenario("beta", A, B, C, beta=-0.3),
        Scenario("alpha_beta", A, B, C, types=FLOATS, **SCALED),
        Scenario("alpha_zero", A, B, C, alpha=0, beta=2),
        Scenario("beta_zero", A, B, C, alpha=2, beta=0),
        Scenario("beta_zero_special_c", A, B, Special(3, 5, share=0.6), beta=0),
        Scenario("beta_zero_drops_c", A, B, Special(3, 5, share=0.6, ieee=False), beta=0, since=29),
        Scenario("whole_alpha_beta", A, B, C, alpha=2, beta=3, types=INTEGERS),
        Scenario("halved_integers", even(3, 4), B, even(3, 5), alpha=0.5, beta=1.5, types=INTEGERS),
        Scenario("wide_c", Data(3, 2, low=0, high=1), [[1, 2, 0]] * 2, WIDE_ROWS, types=INTEGERS),
        Scenario("special_c", A, B, Special(3, 5, share=0.6), beta=-2),
        Scenario("vector_a", Data(4), B, Data(5), since=29, **SCALED),
        Scenario("vector_a_transposed", Data(4), Data(5, 4), transA=1, transB=1, since=29),
        Scenario("batch", Data(2, 3, 4), B, Data(5), since=29, types=EVERY),
        Scenario("batch_transa", Data(2, 6, 4, 3), B, Data(3, 1), transA=1, since=29, **SCALED),
        Scenario("batch_transb", Data(2, 6, 3, 4), Data(5, 4), Data(6, 1, 5), transB=1, since=29),
        Scenario("batch_c_per_batch", Data(2, 3, 4), B, Data(2, 1, 1), since=29),
        Scenario("batch_c_full", Data(3, 19, 35), Data(35, 21), Data(3, 19, 21), since=29),
        Scenario("batch_empty", Data(0, 3, 4), B, C, since=29),
        *SUMS,
    ],
    benchmarks=[
        *(
            transposed(label, size, (0, 0), constant=True, tags=ACCUMULATOR)
            for label, size in BENCHMARKS.items()
        ),
        *(
            transposed(word, BENCHMARKS[""], flags, constant=True, tags=ACCUMULATOR)
            for word, flags in TRANSPOSES.items()
        ),
        transposed("matrix_vector", (1, 4096, 2048), (0, 1), constant=True, tags=ACCUMULATOR),
        Scenario("batched", Data(8, 64, 512), weight(512, 512), since=29, tags=ACCUMULATOR),
    ],
)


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
        routed("many_groups", (23, 4, 5), 300, 2, types={"group_indices": (INT32, INT64)}),
        routed("constant_weights", (19, 35, 21), 3, 2, constant=True),
        Scenario(
            "unused_group_is_nan",
            Data(3, 2),
            Values([[[1, 2], [3, 4]], [[np.nan] * 2] * 2, [[5, 6], [7, 8]]]),
            [[2, 0], [0, 0], [2, 2]],
            tags=IEEE,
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

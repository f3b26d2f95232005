"""MatMul, and the sizes at which every matrix product is tested."""

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    EVERY,
    EXACT,
    FLOATS,
    HALVES,
    IEEE,
    INTEGERS,
    MANY_TERMS,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    even_factors,
    exact,
    initializer,
    mark,
    operator,
    whole_terms,
)
from .product import SMALL_COLUMNS, WIDE_ROWS, product


def matmul(a: Array, b: Array) -> Result:
    # A vector is a row on the left and a column on the right, and that axis is then removed.
    added = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    a, b = exact(np.atleast_2d(a)), exact(b[:, None] if b.ndim == 1 else b)
    y, scale = product(a, b), product(abs(a), abs(b))
    return Result(y.squeeze(added), scale=scale.squeeze(added), terms=a.shape[-1])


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
    "": (768, 768, 768),
    "odd": (769, 641, 773),
    "skinny": (16, 4096, 3072),
    "tall": (65536, 128, 32),
    "vector_matrix": (1, 4096, 4096),
}
NEAR_ONE = even_factors(MANY_TERMS, 5)
SUMS = [
    Scenario("constant_b", Data(19, 35), initializer(35, 21), types=FLOATS),
    Scenario("constant_a", initializer(19, 35), Data(35, 21)),
    Scenario("odd_tails_by_type", Data(13, 35), Data(35, 19), types=EVERY),
    Scenario("empty_inner_by_type", Data(3, 0), Data(0, 5), types=(t.FLOAT64, t.FLOAT16, t.INT32)),
    Scenario("wide_integers", WIDE_ROWS, SMALL_COLUMNS, types=INTEGERS),
    Scenario(
        "accumulator",
        Data(3, 4133, low=0.5, high=1.5),
        Data(4133, 5, low=0.5, high=1.5),
        types=HALVES,
        tags=ACCUMULATOR,
    ),
    Scenario("heavy_ends", HeavyEnds(3, MANY_TERMS), NEAR_ONE, types=FLOATS),
    Scenario(
        "heavy_ends_one_row", HeavyEnds(1, MANY_TERMS), NEAR_ONE, types=(t.FLOAT32, t.FLOAT16)
    ),
    Scenario(
        "every_term_counts",
        whole_terms(2, 70001),
        whole_terms(70001, 3),
        types=SINGLE,
        accuracy=EXACT,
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
        Scenario("long_vectors", Data(70001), Data(70001), types=WIDE_FLOATS),
        Scenario(
            "heavy_ends_of_vectors",
            HeavyEnds(MANY_TERMS),
            even_factors(MANY_TERMS),
            types=(t.FLOAT32, t.FLOAT16),
        ),
        Scenario("broadcast_by_type", Data(2, 1, 3, 4), Data(6, 4, 5), types=EVERY),
        Scenario("constant_batch", Data(2, 1, 3, 4), initializer(6, 4, 5)),
        Scenario("constant_vector", Data(2, 3, 4), initializer(4)),
        *SUMS,
    ],
    benchmarks=[
        *(
            Scenario(label, Data(m, k), initializer(k, n), tags=ACCUMULATOR)
            for label, (m, k, n) in BENCHMARKS.items()
        ),
        Scenario("matrix_vector", Data(2048, 4096), initializer(4096), tags=ACCUMULATOR),
        Scenario("batched", Data(16, 12, 128, 64), Data(16, 12, 64, 128), tags=ACCUMULATOR),
        Scenario("variable_b", Data(768, 768), Data(768, 768), types=WIDE_FLOATS),
    ],
)
mark("MatMul", TRIVIAL, "empty_inner*", "vector_vector_empty")

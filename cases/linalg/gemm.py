"""Gemm."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    EVERY,
    FLOATS,
    INTEGERS,
    SUM,
    TRIVIAL,
    Computed,
    Data,
    Result,
    Scenario,
    Special,
    exact,
    initializer,
    mark,
    operator,
)
from .matmul import BENCHMARKS, SIZES, SUMS, matmul
from .product import WIDE_ROWS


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
    if a.dtype.kind != "f":  # the text does not say where a fraction is cut, or which way
        return Result(y + beta * c, judged=(y % 1 == 0) | (beta * c % 1 == 0))
    scale = abs(alpha) * ab.scale + (abs(beta * c) if beta else 0)
    # Version 29 says that a beta of zero drops C. Before it, 0 * NaN may also be NaN.
    literal = y + beta * c
    return Result(
        literal if beta else y, scale, ab.terms, alternative=literal if version < 29 else None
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
            transposed(word, (3, 4, 5), flags, types=(*FLOATS, t.INT64))
            for word, flags in TRANSPOSES.items()
        ),
        *(
            transposed(f"{word}_constant", (19, 35, 21), flags, constant=True, **SCALED)
            for word, flags in TRANSPOSES.items()
        ),
        transposed("trans_other_than_1", (4, 4, 4), (2, -1)),
        *(Scenario(f"c_{label}", A, B, Data(*shape), beta=0.5) for label, shape in BIASES.items()),
        Scenario("c_column", A, B, Data(3, 1), types=(*FLOATS, t.INT32)),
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
        transposed("matrix_vector", (1, 4096, 4096), (0, 1), constant=True, tags=ACCUMULATOR),
        Scenario("batched", Data(16, 64, 512), initializer(512, 512), since=29, tags=ACCUMULATOR),
    ],
)
# alpha and beta are floats, so by the text integers may pass through floating point.
mark("Gemm", CONVENTION, "wide_integers", "wide_c")
mark("Gemm", TRIVIAL, "empty_inner_by_type")

"""Det."""

import math

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    FLOATS,
    IEEE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    mark,
    operator,
)


def det(x: Array) -> Result:
    """Gaussian elimination with row exchanges, on all the matrices at once."""
    batch, n = x.shape[:-2], x.shape[-1]
    a = x.reshape(math.prod(batch), n, n).copy()
    each, y = np.arange(len(a)), np.ones(len(a))
    for k in range(n):
        best = k + np.abs(a[:, k:, k]).argmax(axis=1)
        a[each, k], a[each, best] = a[each, best], a[each, k]
        pivot = a[:, k, k]
        y *= np.where(best == k, pivot, -pivot)
        factors = a[:, k + 1 :, k] / np.where(pivot == 0, 1, pivot)[:, None]
        a[:, k + 1 :] -= factors[:, :, None] * a[:, None, k]
    # Hadamard's bound: a relative change in one row moves the determinant by that share of it.
    bound = np.sqrt((x * x).sum(axis=-1)).prod(axis=-1)
    return Result(y.reshape(batch), scale=bound, terms=n * n)


def well_conditioned(count: int, n: int, noise: float = 0.4) -> Computed:
    """Shuffled rows of near-diagonal matrices: Hadamard's bound is tight, and pivoting needed."""

    def make(context: Context) -> Array:
        draws, reach = context.draws, noise / math.sqrt(n)
        a = draws.uniform((count, n, n), -reach, reach)
        a += np.eye(n) * draws.choice((count, n, 1), np.array([-1.25, -0.75, 0.875, 1.125]))
        rows = draws.uniform((count, n, 1)).argsort(axis=1, kind="stable")
        return np.take_along_axis(a, rows, axis=1)

    return Computed(make)


operator(
    "Det",
    det,
    SUM,
    [
        Scenario("", Data(5, 4, 4)),
        Scenario("one_matrix", Data(3, 3)),
        Scenario("batch_of_1", Data(1, 3, 3)),
        *(Scenario(f"order_{n}", Data(7, n, n)) for n in (1, 2, 3, 5, 6)),
        Scenario("order_9", well_conditioned(4, 9), types=FLOATS),
        Scenario("order_67", well_conditioned(3, 67), types=WIDE_FLOATS),
        Scenario("order_0", Data(2, 0, 0)),
        Scenario("empty_batch", Data(0, 3, 3)),
        Scenario("rank_6", Data(2, 1, 3, 4, 2, 2)),
        Scenario("many_matrices", Data(1031, 3, 3)),
        Scenario("permutations", well_conditioned(24, 5, noise=0), types=FLOATS),
        Scenario(
            "singular",
            [
                [[1, 2, 3], [2, 4, 6], [1, 0, 1]],
                [[0, 2, 3], [0, 4, 5], [0, 1, 1]],
                [[1, 2, 3], [0, 0, 0], [4, 5, 7]],
                [[2, 1, 0], [1, 3, 1], [0, 1, 2]],
            ],
        ),
        Scenario("zero_pivot_later", [[1, 1, 2, 0], [2, 2, 1, 1], [1, 3, 1, 2], [0, 1, 1, 3]]),
        Scenario("tiny_pivot", [[1e-20, 1, 2], [1, 1, 3], [-2, 3, 1]], types=WIDE_FLOATS),
        Scenario("tiny_entries", Data(4, 3, 3, low=-1e-9, high=1e-9), types=WIDE_FLOATS),
        Scenario("nan", [[[1, np.nan], [2, 3]], [[1, 2], [3, 4]]], tags=IEEE),
    ],
    benchmarks=[Scenario("", well_conditioned(2048, 16))],
)
mark("Det", IEEE, "tiny_pivot")
mark("Det", TRIVIAL, "order_0")

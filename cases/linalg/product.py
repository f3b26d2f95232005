"""The matrix product for oracles, and operands that are hard on one."""

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import Values

# BLAS rounds differently with each number of threads, so only benchmarks, and cases whose sums
# are exact, may reach this many multiplications.
BLAS_FROM = 1 << 22


def product(a: Array, b: Array) -> Array:
    """numpy.matmul for operands of rank 2 or more."""
    if a.dtype.kind != "f" or a.size * b.shape[-1] >= BLAS_FROM:
        return np.asarray(a @ b)
    return np.asarray(np.einsum("...ik,...kj->...ij", a, b))


def _wide_rows(type_: ElementType) -> list[list[int]]:
    top = type_.highest
    sign = -1 if type_.lowest else 1
    return [[top - 8, 1, 2], [top // 4, top // 4 - 1, 1], [3, 2, sign * (top // 2 - 3)]]


# Their product fits the integer type at every step, and needs all of its bits.
WIDE_ROWS = Values(_wide_rows)
SMALL_COLUMNS = Values([[1, 0], [2, 3], [1, 1]])

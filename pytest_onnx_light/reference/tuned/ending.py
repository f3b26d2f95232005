"""What a fused product or convolution does to its sums: Ending, in csrc/tuned/vector/dense.h."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.element_types import BY_DTYPE, Array

PANEL = 16  # columns, as in csrc/tuned/vector/product.h
X, RESIDUAL, X_ZERO_POINT, X_SCALE = range(4)  # the inputs, as in csrc/tuned/fused/fused.h


def in_whole_panels(values: Array, dtype: Any) -> Array:
    """With zeros added along the last axis."""
    *leading, columns = values.shape
    padded = np.zeros((*leading, -(-columns // PANEL) * PANEL), dtype)
    padded[..., :columns] = values
    return padded


def is_moderate(factors: Any, bits: int = 60) -> bool:
    """Can they be applied at another point of a formula, with no new overflow or underflow?"""
    sizes = np.abs(factors)
    return bool(((sizes > 2.0**-bits) & (sizes < 2.0**bits)).all())


@dataclass
class Ending:
    """clip(sum * scale + shift + residual, low, high), where each column has a scale and shift."""

    dtype: np.dtype[Any]  # of the result: int32 for bare sums of codes, and a byte for new codes
    scale: Array
    shift: Array
    least_rank: int = 0
    low: float = -np.inf
    high: float = np.inf
    zero_point: int = 0

    @classmethod
    def bare(cls, dtype: Any, columns: int) -> "Ending":
        return cls(np.dtype(dtype), np.ones(columns), np.full(columns, -0.0))

    def multiply(self, factors: Any) -> bool:
        """Changes nothing, and returns False, if float32 could not hold the result."""
        scale, shift = self.scale * factors, np.where(self.shift, self.shift * factors, self.shift)
        if not (is_moderate(scale) and is_moderate(abs(shift) + 1)):
            return False
        self.scale, self.shift = scale, shift
        return True

    def add(self, terms: Any) -> bool:
        if self.shift.any() and not is_moderate(abs(self.shift) + abs(terms) + 1):
            return False
        self.shift = self.shift + terms
        return True

    def attributes(self) -> dict[str, Array]:
        return {
            "y_type": np.array(BY_DTYPE[self.dtype].code),
            "scale": in_whole_panels(self.scale, np.float32),
            "shift": in_whole_panels(self.shift, np.float32),
            "least_rank": np.array(self.least_rank),
            "low": np.array(self.low, np.float32),
            "high": np.array(self.high, np.float32),
            "y_zero_point": np.array(self.zero_point),
        }

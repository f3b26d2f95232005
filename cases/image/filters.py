"""Interpolation: the weight of a pixel by its distance from the sample, and the error allowed."""

from collections.abc import Iterable

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType


def linear(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - abs(distance), 0))


def cubic(distance: Array, a: float = -0.75) -> Array:
    """Keys' cubic convolution."""
    d = abs(distance)
    near, far = (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4)
    return np.where(d <= 1, near, np.where(d < 2, far, 0))


def error_scale(x: Array, lengths: Iterable[int], type_: ElementType) -> float:
    """An error in a coordinate, which grows with its axis, shows as that much of a pixel's value.
    16-bit kernels compute coordinates in float32."""
    drift = sum(lengths) / 4 if type_.bits > 16 else 0
    return float(abs(x).max(initial=0) * (1 + drift))

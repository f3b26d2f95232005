"""Interpolation filters: the weight of a pixel, given its distance from the sample."""

import numpy as np

from pytest_onnx_light.core.element_types import Array


def linear(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - abs(distance), 0))


def cubic(distance: Array, a: float = -0.75) -> Array:
    """Keys' cubic convolution."""
    d = abs(distance)
    near, far = (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4)
    return np.where(d <= 1, near, np.where(d < 2, far, 0))

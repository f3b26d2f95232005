"""The operators that the oracles of models are composed of, where numpy has none."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pytest_onnx_light.core.element_types import Array

from ..math.functions import erf
from ..sweep import Data, initializer


def weights(*shape: int, reach: float = 1) -> Data:
    return initializer(*shape, low=-reach, high=reach)


def variances(*shape: int) -> Data:
    return initializer(*shape, low=0.5, high=2)


def relu(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0))


def gelu(x: Array) -> Array:
    return np.asarray(x * (1 + erf(x / np.sqrt(2))) / 2)


def softmax(x: Array, axis: int = -1) -> Array:
    return np.asarray(np.exp(x) / np.exp(x).sum(axis, keepdims=True))


def standardize(x: Array, axis: Any = -1, epsilon: float = 1e-5) -> Array:
    return np.asarray(
        (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + epsilon)
    )


def batch_norm(
    x: Array, gain: Array, shift: Array, mean: Array, var: Array, epsilon: float = 1e-5
) -> Array:
    """The channels are on axis 1."""
    return np.asarray(
        ((x.swapaxes(1, -1) - mean) / np.sqrt(var + epsilon) * gain + shift).swapaxes(1, -1)
    )


def pad(x: Array, pads: Sequence[int], mode: Any = "constant", **options: Any) -> Array:
    """Of an image: top, left, bottom, right."""
    return np.asarray(np.pad(x, [(0, 0), (0, 0), pads[::2], pads[1::2]], mode, **options))


def windows(x: Array, kernel: Sequence[int], stride: int = 1) -> Array:
    return np.asarray(sliding_window_view(x, tuple(kernel), (2, 3))[:, :, ::stride, ::stride])


def max_pool(x: Array, size: int, stride: int = 1) -> Array:
    return np.asarray(windows(x, (size, size), stride).max((4, 5)))


def average_pool(x: Array, size: int) -> Array:
    """NaN marks padding that does not count."""
    return np.asarray(np.nanmean(windows(x, (size, size)), (4, 5)))


def conv(x: Array, w: Array, b: Array | None = None, stride: int = 1) -> Array:
    """Without padding. The number of groups follows from the shapes."""
    groups = x.shape[1] // w.shape[1]
    pairs = zip(
        np.split(windows(x, w.shape[2:], stride), groups, 1), np.split(w, groups), strict=True
    )
    y = np.concatenate([np.einsum("nchwij,mcij->nmhw", *pair, optimize=True) for pair in pairs], 1)
    return np.asarray(y if b is None else y + b[:, None, None])

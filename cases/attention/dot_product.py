"""The steps of scaled dot-product attention that several operators share."""

import math

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..linalg.product import product
from ..sweep import Accuracy, Data, Result

# A 16-bit kernel may round the scores and the probabilities to its type, so there is no
# ACCUMULATOR case; the scale already holds what that rounding does.
ATTENTION = Accuracy(16, 1.5)


def split_heads(x: Array, heads: int) -> Array:
    """(batch, sequence, heads * size) to (batch, heads, sequence, size)."""
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def merge_heads(x: Array) -> Array:
    batch, heads, sequence, size = x.shape
    return x.swapaxes(1, 2).reshape(batch, sequence, heads * size)


def share_heads(x: Array, heads: int) -> Array:
    """Each head serves a run of adjacent ones."""
    return np.repeat(x, heads // x.shape[1], axis=1)


def scores(q: Array, k: Array, scale: float | None, type_: ElementType) -> tuple[Array, Array]:
    """Q * K^T * scale, and the size of its rounding errors, which add as a random walk."""
    factor = 1 / math.sqrt(q.shape[3]) if scale is None else scale
    kt = share_heads(k, q.shape[1]).swapaxes(2, 3)
    s = factor * product(q, kt)
    error = abs(s) + abs(factor) * np.sqrt(product(q * q, kt * kt))
    # The function bodies work out the scale, or its root, in float32 even for float64 inputs.
    root = math.sqrt(abs(factor))
    if type_ is t.FLOAT64 and root != float(np.float32(root)):
        error *= t.FLOAT32.epsilon / t.FLOAT64.epsilon
    return s, error


def softmax(s: Array, error: Array) -> tuple[Array, Array]:
    """The probabilities, zero in a fully masked row, and the size of their errors.

    An error in one score moves its own probability by p * (1 - p), and another's by p * p'.
    """
    top = s.max(axis=-1, keepdims=True, initial=-np.inf)
    e = np.exp(s - np.where(top == -np.inf, 0, top))
    p = e / np.maximum(e.sum(axis=-1, keepdims=True), 1)
    moved = np.where(p > 0, p * error, 0)
    return p, p + moved * (1 - 2 * p) + p * moved.sum(axis=-1, keepdims=True)


def weigh(p: Array, error: Array, v: Array) -> Result:
    v = share_heads(v, p.shape[1])
    return Result(product(p, v), product(error, abs(v)), v.shape[2])


def mild(*shape: int) -> Data:
    """Queries and keys whose scores leave weight on most of the keys."""
    return Data(*shape, low=-1.5, high=1.5)

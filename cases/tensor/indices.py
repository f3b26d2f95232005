"""Recipes for indices into an operator's first input."""

import math
from collections.abc import Sequence

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import Computed, Context


def _half_from_back(indices: Array, lengths: Array | int, context: Context) -> Array:
    return np.asarray(indices - lengths * context.draws.choice(indices.shape, np.array([0, 1])))


def along(axis: int, *shape: int, negative: bool = False, unique: bool = False) -> Computed:
    """Positions on one axis. With `unique`, no line along that axis holds one twice."""

    def make(context: Context) -> Array:
        length = context.inputs[0].shape[axis]
        if unique:
            full = list(shape)
            full[axis] = length
            order = np.argsort(context.draws.uniform(full), axis, kind="stable")
            indices = order.take(np.arange(shape[axis]), axis)
        else:
            indices = context.draws.choice(shape, np.arange(length))
        return _half_from_back(indices, length, context) if negative else indices

    return Computed(make)


def tuples(*shape: int, batch_dims: int = 0, negative: bool = False) -> Computed:
    """Index tuples, laid along the last axis. None comes twice unless all have been used."""

    def make(context: Context) -> Array:
        lengths: Sequence[int] = context.inputs[0].shape[batch_dims : batch_dims + shape[-1]]
        flat = context.draws.choice(shape[:-1], np.arange(math.prod(lengths)))
        indices = np.stack(np.unravel_index(flat, lengths), -1)
        return _half_from_back(indices, np.array(lengths), context) if negative else indices

    return Computed(make)

"""Functions of one number that numpy lacks, for the oracles of every family."""

import math

import numpy as np

from pytest_onnx_light.core.element_types import Array


def erf(x: Array) -> Array:
    return np.fromiter(map(math.erf, np.ravel(x)), np.float64).reshape(np.shape(x))


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))

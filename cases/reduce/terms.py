"""Rows of terms that are hard to sum, multiply or put in order."""

from math import inf, nan

from pytest_onnx_light.core import element_types as t

from ..sweep import Data, Values

INFINITIES = [
    [1, inf, 2, 3],
    [1, 2, 3, -inf],
    [inf, 1, -inf, 2],
    [-inf, 0.5, 0.25, 2],
    [inf, inf, inf, inf],
    [-inf, -inf, -inf, -inf],
    [0, 0, 0, 0],
    [2, 0, inf, 1],
    [1, 2, 3, 4],
]
NANS = [[nan, 1, 2, 3], [3, nan, 1, 2], [2, 3, 1, nan], [4, 3, 5, 2]]
# Past 2^24 and 2^53, where a float accumulator drops the last bit; unsigned, past the sign bit.
WIDE_INTEGERS = Values(lambda type_: [[type_.highest - 12, 2, 7], [3, type_.highest // 3, 2]])
WIDE_TYPES = (t.INT32, t.INT64, t.UINT32, t.UINT64)


def positive(*shape: int) -> Data:
    return Data(*shape, low=0.25, high=5)


def near_one(*shape: int) -> Data:
    return Data(*shape, low=0.97, high=1.03)


def tied(*shape: int) -> Data:
    return Data(*shape, low=0, high=2, step=1)

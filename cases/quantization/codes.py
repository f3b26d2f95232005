"""Quantized values: recipes for them, and the rounding that makes them."""

import math
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import narrow, round_mantissa
from pytest_onnx_light.core.values import Value

from ..sweep import FLOAT8, Context, Data, Result, Values, every_value

BYTES = (t.UINT8, t.INT8)
SUB_BYTE = (t.INT4, t.UINT4, t.INT2, t.UINT2)
WORDS = (t.INT16, t.UINT16)
WHOLE = (*BYTES, *WORDS, *SUB_BYTE)
MINIFLOATS = (*FLOAT8, t.FLOAT4E2M1, t.FLOAT6E2M3, t.FLOAT6E3M2)


class Codes(Data):
    """Integers over the type's range, up to 16 bits; floats up to 96."""

    def bounds(self, type_: ElementType) -> tuple[Any, Any]:
        if type_.is_float:
            return max(type_.lowest, -96), min(type_.highest, 96)
        return (-30_000, 30_000) if type_.bits > 16 else (type_.lowest, type_.highest)


class Weights(Codes):
    """Signed bytes keep to 7 bits. Kernels that add pairs of products in 16 bits then fail the
    cases about extremes alone."""

    def bounds(self, type_: ElementType) -> tuple[Any, Any]:
        return (-63, 63) if type_ is t.INT8 else super().bounds(type_)


class ZeroPoint(Data):
    """Near the middle of the type's range, and seldom 0. For floats and int32 it is 0."""

    def make(self, type_: ElementType, context: Context) -> Value:
        if type_.is_float or type_ is t.INT32:
            return narrow(np.zeros(self.shape), type_)
        reach = min(9, 1 << type_.bits - 2)
        steps = np.array([step for step in range(-reach, reach + 1) if step])
        middle = (type_.lowest + type_.highest + 1) // 2
        return narrow(np.asarray(middle + context.draws.choice(self.shape, steps)), type_)


def end_of_range(end: str, *shape: int) -> Values:
    """A tensor filled with the type's "lowest" or "highest" value."""
    return Values(lambda type_: np.full(shape, getattr(type_, end)))


def ends_of_range(*shape: int) -> Values:
    """Runs of the highest and the lowest value."""
    return Values(lambda type_: np.resize([type_.highest] * 4 + [type_.lowest] * 3, shape))


def finite_codes(type_: ElementType) -> Array:
    """Every finite value of a type of 8 bits or fewer, in order."""
    values = every_value(type_)
    return np.unique(values[np.isfinite(values)])


def output_scale(product_of_scales: float, terms: int) -> float:
    """Spreads sums of products of random bytes over a byte, with a few that saturate."""
    return product_of_scales * 90 * math.sqrt(max(terms, 1))


def is_power_of_two(x: Any) -> Array:
    return np.asarray(np.frexp(x)[0] == 0.5)


def encode(quotient: Array, zero_point: Any, type_: ElementType, saturate: int = 1) -> Array:
    """saturate(round(quotient) + zero_point). A float type rounds to its own values instead."""
    if type_.is_integer:
        return np.asarray(np.clip(np.rint(quotient) + zero_point, type_.lowest, type_.highest))
    y = round_mantissa(quotient + zero_point, type_)
    return np.asarray(np.clip(y, type_.lowest, type_.highest) if saturate or type_.bits < 8 else y)


def encode_within(
    quotient: Array, error: Any, zero_point: Any, type_: ElementType, saturate: int = 1
) -> Result:
    """Where an honest `error` in the quotient can cross a tie, both sides pass."""
    y, below, above = (
        encode(q, zero_point, type_, saturate)
        for q in (quotient, quotient - error, quotient + error)
    )
    return Result(y, alternative=np.where(below != y, below, above), type=type_)


def requantize(
    sums: Array, sizes: Array, factor: Array, zero_point: Array, type_: ElementType, exact: bool
) -> Result:
    """Sums of products of codes, times a ratio of three scales. `sizes` sums their magnitudes,
    which bounds the error of a kernel that dequantizes first and then works in float32."""
    error = 0 if exact else 4 * t.FLOAT32.epsilon * sizes * factor
    return encode_within(sums * factor, error, zero_point, type_)

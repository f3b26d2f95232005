"""Exact rounding to an element type.

ml_dtypes rounds float64 twice, through float32, and what it does outside a type's range changes
between releases. So it is only ever handed values that the type holds exactly.
"""

from typing import Any

import numpy as np

from .element_types import FLOAT8E8M0, FLOAT32, FLOAT64, Array, ElementType

_BLOCK = 1 << 13  # elements rounded at a time, so that the temporaries stay in the cache


def round_mantissa(values: Any, type_: ElementType) -> Array:
    """float64 values rounded to the type's precision, ties to even, with no upper limit."""
    x = np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        step = np.maximum(np.frexp(x)[1] - 1, type_.min_exponent) - type_.mantissa
        return np.asarray(np.ldexp(np.rint(np.ldexp(x, -step)), step))


def round_to(values: Any, type_: ElementType) -> Array:
    """What float64 values become in a float type, still as float64.

    Overflow gives infinity; in a type without that, NaN; in one without either, its limit.
    """
    x = np.asarray(values, np.float64)
    if type_ in (FLOAT64, FLOAT32):
        with np.errstate(all="ignore"):
            return x.astype(type_.dtype).astype(np.float64)
    x = round_mantissa(x, type_)
    has = type_.specials
    overflow = np.inf if "inf" in has else np.nan if "nan" in has else type_.highest
    x = np.where(np.abs(x) > type_.highest, np.copysign(overflow, x), x)
    if type_ is FLOAT8E8M0:
        return np.where(x > 0, x, np.nan)
    if "nan" not in has:
        x = np.where(np.isnan(x), 0.0, x)
    return x if "-0" in has else np.where(x == 0, 0.0, x)


def narrow(values: Any, type_: ElementType) -> Array:
    """An array of the type. Floats are rounded; integers must be whole and in range."""
    if type_.is_float and isinstance(values, np.ndarray) and values.size > _BLOCK:
        blocks = np.array_split(values.reshape(-1), 1 + values.size // _BLOCK)
        return np.concatenate([narrow(block, type_) for block in blocks]).reshape(values.shape)
    if type_.is_float:
        x = round_to(values, type_)
        if type_ is FLOAT8E8M0:
            codes = np.where(np.isnan(x), 0xFF, np.frexp(x)[1] + 126)
            return codes.astype(np.uint8).view(type_.dtype)
        # The sign of a computed NaN depends on the processor.
        with np.errstate(all="ignore"):
            return np.where(np.isnan(x), np.nan, x).astype(type_.dtype)
    if type_.is_integer:
        x = values if isinstance(values, np.ndarray) else np.array(values, object)
        if x.size and not type_.lowest <= int(x.min()) <= int(x.max()) <= type_.highest:
            raise ValueError(f"{type_} cannot hold values from {x.min()} to {x.max()}")
        if type_.bits < 8:
            codes = x.astype(np.int64) & (1 << type_.bits) - 1
            return np.asarray(codes, np.uint8).view(type_.dtype)
        return x.astype(type_.dtype)
    return np.array(values, type_.dtype)

"""The oracle of Cast and CastLike: any type to any other."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import round_mantissa

from ..sweep import Result, customary, exact, wrapped


def round_integer(value: int, type_: ElementType) -> float:
    """To the type's precision in one step: by way of float64 it would be rounded twice."""
    dropped = max(abs(value).bit_length() - 1 - type_.mantissa, 0)
    return float(round(Fraction(value, 1 << dropped)) << dropped)


def to_integer(x: Array, to: ElementType) -> Result:
    if x.dtype.kind == "f":
        # Cast does not say how a fraction is rounded: toward zero passes, and to nearest with ties
        # either way. Runtimes truncate, but the notes on the types below 8 bits say to nearest
        # even. They also say that these wrap, which Cast calls undefined.
        inside = (x >= to.lowest) & (x <= to.highest)
        nearest = np.trunc(x) + np.sign(x) * (abs(x - np.trunc(x)) >= 0.5)
        if to.bits >= 8:
            usual = Result(np.trunc(x), judged=inside)
            return replace(usual, alternative=nearest, usual=usual)
        whole = np.rint(np.where(abs(x) < 1e9, x, 0)).astype(np.int64)
        other = np.where(whole == nearest, np.trunc(x), nearest)
        usual = Result(to_integer(whole, to).value, judged=inside)
        return replace(usual, alternative=other, usual=usual)
    return Result(wrapped(x, to))


def to_power_of_two(x: Array, saturate: int, round_mode: str) -> Result:
    to = t.FLOAT8E8M0
    below = np.ldexp(0.5, np.frexp(x)[1])
    up = {"up": x > below, "down": x < below, "nearest": x >= 1.5 * below}[round_mode]
    y = np.where(up, 2 * below, below)
    y = np.where(x > to.highest, to.highest if saturate else np.nan, y)
    y = np.where(x < to.lowest, to.lowest if saturate else np.nan, y)
    # The table covers what is out of range for two of the six settings.
    tabled = (saturate, round_mode) in ((1, "up"), (0, "nearest"))
    judged = np.isnan(x) | (~np.signbit(x) & (tabled | (x >= to.lowest) & (x <= to.highest)))
    return Result(np.where(np.isnan(x), np.nan, y), judged=judged)


def to_float(x: Array, to: ElementType, saturate: int, version: int) -> Result:
    y = round_mantissa(x, to)
    if to.bits < 8:  # these have neither infinity nor NaN, and Cast's text does not cover them
        return Result(y, judged=abs(y) <= to.highest)
    if to.bits == 8 and saturate:
        infinity_is_nan = version < 24 and "-0" not in to.specials
        y = np.where(np.isinf(x) & infinity_is_nan, np.nan, np.clip(y, to.lowest, to.highest))
    return Result(y)


def convert(
    x: Array, source: ElementType, to: ElementType, version: int, saturate: int, round_mode: str
) -> Result:
    if to is t.STRING:
        if source is t.STRING:
            return Result(x)
        # The digits are not specified, and the usual %g gives six of them.
        text = np.vectorize(str, otypes=[object])(x + 0)
        rtol = max(1e-5, source.epsilon / 2) if source.is_float else 0
        return Result(text, property="decimal_text", arguments={"rtol": rtol})
    if source is t.STRING:
        x = np.vectorize(int if to.is_integer else float, otypes=[object])(x)
        x = x if to.is_integer else x.astype(np.float64)
    if to is t.BOOL:
        return customary(Result(x != 0), source is t.STRING)
    if source is t.BOOL:
        x = x.astype(np.int64)
    if to.is_integer:
        return to_integer(x, to)
    twice = x.astype(np.float64)
    # Nearly all hardware reaches a narrow float by way of float32, which can round twice.
    single = twice.astype(np.float32).astype(float)
    if to is t.FLOAT8E8M0:
        if x.dtype.kind != "f":  # an integer just beside a power of two must not land on it
            lost = exact(x) - np.vectorize(int, [object])(twice)
            twice = np.nextafter(
                twice, twice * (1 + np.sign(np.asarray(lost, float)) * np.sign(twice) / 2)
            )
        direct, other = (to_power_of_two(v, saturate, round_mode) for v in (twice, single))
        return Result(direct.value, judged=direct.judged, alternative=other.value)
    unrounded = x.dtype.kind == "f" or (abs(twice) < 2**53).all()
    once = twice if unrounded else np.vectorize(round_integer, [float])(exact(x), to)
    result = to_float(once, to, saturate, version)
    if to.bits > 16 or (to.bits == 16 and (single == once).all()):
        return result
    # Version 24 mended the table's row for infinity, and runtimes apply that to every version.
    through_float32 = to_float(single, to, saturate, max(version, 24))
    return Result(result.value, judged=result.judged, alternative=through_float32.value)


def cast(
    x: Array, *, to: int, types: Any, version: int, saturate: int = 1, round_mode: str = "up"
) -> Result:
    return convert(x, types["input"], t.BY_CODE[to], version, saturate, round_mode)


def cast_like(x: Array, _: Array, *, types: Any, version: int, **attributes: Any) -> Result:
    return cast(x, to=types["target_type"].code, types=types, version=version, **attributes)

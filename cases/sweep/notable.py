"""The values of each type at which implementations tend to go wrong."""

import math
from functools import cache
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType, widen
from pytest_onnx_light.core.rounding import round_to

WORDS = ("ash", "Birch", "cedar", "elm", "fir", "hazel", "larch", "Maple", "oak", "pine", "yew")
ODD_STRINGS = ("", " ", "a", "A", "a b", "naïve", "Ünï", "日本語", "🙂", "x" * 300, "tab\there")


def special_values(type_: ElementType) -> list[float]:
    """Those of NaN, the infinities and the zeros that the type has, and 1 and -1 to meet them."""
    groups = {"nan": [math.nan], "inf": [math.inf, -math.inf], "-0": [-0.0]}
    values = [v for flag, group in groups.items() if flag in type_.specials for v in group]
    return values + [v for v in (0.0, 1.0, -1.0) if v >= type_.lowest]


def subnormals(type_: ElementType) -> list[float]:
    sizes = [type_.least_positive, 3 * type_.least_positive, type_.least_normal * 0.75]
    return sizes + [-size for size in sizes]


def every_value(type_: ElementType) -> Array:
    """Of a type of 8 bits or fewer."""
    return widen(np.arange(1 << type_.bits, dtype=np.uint8).view(type_.dtype))


@cache
def extreme_values(type_: ElementType) -> tuple[Any, ...]:
    if type_.is_integer:
        # Where a narrower integer wraps, and where float32 and float64 stop counting by ones.
        edges = [(1 << bit) + step for bit in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0)]
        sizes = [0, 1, 2, 3, *edges, (1 << 24) + 1, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1]
        values = {type_.lowest, type_.lowest + 1, type_.highest - 1, type_.highest}
        values.update(sign * size for size in sizes for sign in (1, -1))
        return tuple(sorted(v for v in values if type_.lowest <= v <= type_.highest))
    if type_.is_inexact:
        # Past 11, 88 and 709, exp overflows in float16, float32 and float64; past the square
        # root of the greatest value, so does a square.
        one = [1 - type_.epsilon / 2, 1 + type_.epsilon]
        whole = 2 / type_.epsilon - 1
        large = [12, 20, 50, 100, 750, 1e4, whole, 4 * math.sqrt(type_.highest), type_.highest / 4]
        small = [4 * type_.least_normal, type_.epsilon**2, type_.epsilon / 4, 1e-3]
        reals = [s for s in small + one + large if type_.least_normal <= s <= type_.highest]
        signed = [sign * size for size in reals for sign in (1, -1) if sign * size >= type_.lowest]
        return tuple(sorted(set(round_to(signed, type_).tolist())))
    return ODD_STRINGS if type_.kind == "string" else (False, True)

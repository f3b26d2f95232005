"""How an answer is wrong, in phrases that follow "gives"."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.compare import Mismatch
from ...core.element_types import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    Array,
    ElementType,
    element_type,
    type_of,
    widen,
)
from ...core.values import Value, is_identical

FEW = 3  # so many elements can show a pattern by chance
SLIGHT = 0.02
STALE = "the answer of an earlier run"


def _fits(values: Array, type_: ElementType) -> bool:
    """Do they need no more digits than that type has?"""
    digits = np.ldexp(np.frexp(values[np.isfinite(values)])[0], type_.mantissa + 1)
    return bool(np.all(digits == np.rint(digits)))


def _narrowed_floats(actual: Array, got: Array, want: Array, type_: ElementType) -> Iterator[str]:
    if type_ is FLOAT64 and _fits(actual, FLOAT32):
        beyond = (np.abs(want) > FLOAT32.highest) & (np.abs(got) >= FLOAT32.highest)
        beneath = (want != 0) & (np.abs(want) < FLOAT32.least_normal) & (got == 0)
        if np.any(beyond | beneath):
            yield "results with only float32's precision or range"
            return
    finite = np.isfinite(want)
    scale = np.abs(want[finite]).max(initial=0)
    for narrow in (FLOAT32, FLOAT16, BFLOAT16):
        if narrow.bits < type_.bits and _fits(actual, narrow) and not _fits(want, narrow):
            # Round numbers fit any type, so they must also be nearly right.
            close = np.all(np.abs(got - want)[finite] <= 8 * narrow.epsilon * scale)
            if close or (narrow is FLOAT32 and not _fits(actual, FLOAT16)):
                yield f"results with only {narrow}'s precision"
                if narrow is FLOAT32:
                    yield "results with only float32's precision or range"
                return


def _narrowed_integers(got: Array, want: Array, type_: ElementType) -> Iterator[str]:
    if type_.bits == 64:
        # As signed numbers, since a runtime may widen an unsigned one by its sign.
        beyond = (want >= 2**31) | (want < -(2**31))
        if beyond.any() and np.all(np.abs(got.astype(np.int64).astype(float)) <= 2**32):
            yield "results cut to 32 bits"
    for narrow in (FLOAT32, FLOAT64):
        exact = np.array_equal(got.astype(narrow.dtype).astype(got.dtype), got)
        near = np.allclose(got, want, rtol=8 * narrow.epsilon, atol=0)
        if exact and near and np.abs(want.astype(float)).min() >= 2 / narrow.epsilon:
            yield f"integers with only {narrow}'s precision"
            return


def _special_values(got: Array, want: Array, type_: ElementType) -> Iterator[str]:
    if np.all(np.isnan(got)):
        yield "NaN where a number is due"
    elif np.all(np.isnan(want)):
        yield "a number where NaN is due"
    elif np.all(np.isinf(got) & np.isfinite(want)):
        yield "infinity where a finite number is due"
    elif np.all(np.isinf(want) & np.isfinite(got)):
        yield "a finite number where infinity is due"
    elif np.all((got == 0) & (want == 0)):
        yield "zeros of the wrong sign"
    elif np.all((got == 0) & (np.abs(want) < type_.least_normal)):
        yield "zero for subnormal numbers"


def _relations(got: Array, want: Array, type_: ElementType) -> Iterator[str]:
    if type_.is_integer and np.all((got == type_.highest) | ((got == type_.lowest) & (got != 0))):
        yield "results that stop at their type's limit"
    if type_.is_integer and np.all(np.maximum(got, want) - np.minimum(got, want) == 1):
        yield "results that are off by one"
    finite = np.isfinite(got) & np.isfinite(want)
    got, want = got[finite].astype(float), want[finite].astype(float)
    if not got.size or np.array_equal(got, want):
        return
    noise = 4 * type_.epsilon * np.maximum(np.abs(got), np.abs(want)) if type_.is_float else 0
    largest = np.argmax(np.abs(want))
    if np.all((np.abs(got + want) <= noise) & (got * want < 0)):
        yield "results of the wrong sign"
    elif np.unique(want).size > FEW and got.any():
        error, factor = got - want, got[largest] / want[largest]
        offset = error[np.argmin(np.abs(want))]
        if np.all(
            np.abs(error - offset) <= np.minimum(noise + 1e-3 * abs(offset), abs(offset) / 4)
        ):
            yield "results that are off by a constant"
        elif np.all(np.abs(got - factor * want) <= np.minimum(noise, np.abs(error) / 4)):
            yield "results that are off by a constant factor"
    if type_.is_float and np.all(np.abs(got - want) <= SLIGHT * np.abs(want)):
        yield f"results that are off by {SLIGHT:.0%} or less"


def _places(bad: Array) -> Iterator[str]:
    flat, count = bad.ravel(), int(bad.sum())
    if flat.size > 2 * FEW and count <= flat.size / 4:
        if flat[-count:].all():
            yield "errors in the last elements only"
        elif flat[:count].all():
            yield "errors in the first elements only"


def _value_symptoms(actual: Array, expected: Array, bad: Array) -> Iterator[str]:
    type_ = type_of(expected)
    actual, expected = widen(actual), widen(expected)
    got, want = actual[bad], expected[bad]
    if type_.kind == "string":
        if not any(got):
            yield "empty strings"
    elif type_.is_float or type_.is_integer:
        if actual.size > FEW and not actual.any() and want.all():
            yield "nothing but zeros"
        elif type_.is_float:
            yield from _narrowed_floats(actual, got, want, type_)
        else:
            yield from _narrowed_integers(got, want, type_)
        if type_.is_float:
            yield from _special_values(got, want, type_)
        if np.unique(want).size > FEW and np.array_equal(np.sort(got), np.sort(want), True):
            yield "the right values in the wrong order"
        yield from _relations(got, want, type_)
    yield from _places(bad)
    if type_.kind != "string" and type_.kind != "bool" and not got.any() and want.all():
        yield "0 where another value is due"


def _shape_symptoms(actual: Array, expected: Array) -> Iterator[str]:
    if not expected.ndim and actual.shape == (1,):
        yield "the shape (1,) for a rank-0 result"
    if not actual.size and expected.size:
        yield "empty results"
    elif actual.ndim != expected.ndim:
        yield f"results of too {'high' if actual.ndim > expected.ndim else 'low'} a rank"
    elif sorted(actual.shape) == sorted(expected.shape):
        yield "dimensions in the wrong order"


@np.errstate(all="ignore")
def symptoms_of(mismatch: Mismatch, inputs: Sequence[Value], earlier: Sequence[Value]) -> list[str]:
    """The most telling first. `earlier` has the right outputs of the session's earlier runs."""
    actual, expected, found = mismatch.actual, mismatch.expected, []
    if actual is None or expected is None:
        return []
    if actual.size and any(is_identical(actual, value) for value in earlier):
        found.append(STALE)
    if mismatch.cause == "type":
        given = element_type(actual.dtype)
        return [f"{given} for another type"] if given not in (None, type_of(expected)) else []
    if mismatch.cause == "shape":
        found += _shape_symptoms(actual, expected)
    if actual.size > FEW and any(is_identical(actual, value) for value in inputs):
        found.append("a copy of an input")
    if mismatch.bad is not None:
        found += _value_symptoms(actual.reshape(expected.shape), expected, mismatch.bad)
    return found

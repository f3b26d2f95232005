"""Arrays that are a little wrong, or extreme."""

import math

import numpy as np

from pytest_onnx_light.core.element_types import ELEMENT_TYPES, STRING, type_of, widen

LARGEST = 20_000  # elements
SMALL = (0, 1, -1, 2, -2, 3, -3, 4, 5, 7, 16, 33)
HUGE = (255, 1000, 1 << 16, (1 << 31) - 1, 1 << 31, (1 << 32) + 1, 1 << 40, 1 << 55, 1 << 62)
INTEGERS = (*SMALL, *SMALL, *HUGE, *(-n for n in HUGE[3:]), *[-(1 << 63), (1 << 63) - 1] * 3)
FLOATS = (0, -0.0, 1, -1, 0.5, 2.5, 1e-40, 1e-9, 300, 3e9, 1e19, -1e19, 3e38, -3e38, 1e308)
FLOATS += (math.nan, math.nan, math.inf, -math.inf)
TEXTS = ("", " ", "\0", "%s%n", "é\U0010ffffß", "-1", "1e999", "9" * 30, "nan", "a" * 300, "...")
LENGTHS = (0, 0, 1, 1, 2, 3, 4, 5, 8, 17, 33, 70)
COMMON_TYPES = [type_ for type_ in ELEMENT_TYPES if type_.code in (1, 6, 7, 10, 11)]


def any_type(rng):
    return rng.choice(rng.choice((COMMON_TYPES, ELEMENT_TYPES)))


def cast(array, type_):
    if type_ is STRING:
        return np.array([str(item) for item in array.ravel()], object).reshape(array.shape[-32:])
    if array.dtype == object:
        return np.ones(array.shape, type_.dtype)
    return widen(array).real.astype(np.float64).astype(type_.dtype)


def _extreme(rng, type_, old):
    if type_ is STRING:
        at = rng.randrange(len(old) + 1)
        edits = old[:at], old[:at] + old[at + 1 :], old[:at] + rng.choice(old or ",") + old[at:]
        return rng.choice((*TEXTS, *edits * 4))
    if type_.is_inexact:
        return np.float64(rng.choice(FLOATS)).astype(type_.dtype)
    wanted = rng.choice((*INTEGERS, *(int(old) + step for step in (1, -1) * 4), -int(old)))
    return min(max(wanted, type_.lowest), type_.highest)


def with_extremes(rng, array):
    result = array.copy().reshape(-1)
    for _ in range(rng.choice((1, 1, 1, 2, 4)) if array.size else 0):
        at = rng.randrange(array.size)
        result[slice(None) if rng.random() < 0.2 else at] = _extreme(
            rng, type_of(array), result[at]
        )
    return result.reshape(array.shape)


def resized(array, shape):
    """The array as it was, if that shape would take too much memory."""
    if math.prod(shape) > LARGEST or math.prod(filter(None, shape)) > 1 << 56:
        return array
    if len(shape) > (32 if array.dtype == object else 40):  # numpy cannot pickle more
        return array
    if not math.prod(shape):
        return np.empty(shape, array.dtype)
    return np.resize(array if array.size else cast(np.ones(1), type_of(array)), shape)


def with_another_length(rng, array):
    shape = list(array.shape) or [1]
    axis = rng.randrange(len(shape))
    shape[axis] = rng.choice((*LENGTHS, *[shape[axis] + 1, abs(shape[axis] - 1)] * 3))
    return resized(array, shape)


def with_another_rank(rng, array):
    shape, at = array.shape, rng.randint(0, array.ndim)
    fewer, more = (*shape[:at], *shape[at + 1 :]), (*shape[:at], rng.randint(1, 2), *shape[at:])
    tallest = shape + (1,) * (rng.randint(31, 33) - array.ndim)
    shapes = (), (array.size,), shape[::-1], shape[1:], fewer, more, more, tallest
    return resized(array, rng.choice(shapes))


def empty_but_vast(rng, array):
    """It takes no memory, so only its dimensions bound a careless kernel's time."""
    shape = list(array.shape) + [1] * (2 - array.ndim)
    empty, vast = rng.sample(range(len(shape)), 2)
    shape[empty], shape[vast] = 0, rng.choice(HUGE[3:8])
    return resized(array, shape)


def with_another_type(rng, array):
    return cast(array, any_type(rng))


def bad_array(rng, array):
    ways = with_extremes, with_another_length, with_another_rank, empty_but_vast, with_another_type
    return rng.choices(ways, (8, 4, 3, 1, 1))[0](rng, array)


def bad_value(rng, value):
    if isinstance(value, np.ndarray | np.generic) and rng.random() < 0.98:
        return bad_array(rng, np.asarray(value))
    if isinstance(value, list) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        item = [bad_value(rng, value[at])]
        return value[:at] + rng.choice((item, item, item * 2, [])) + value[at + 1 :]
    if isinstance(value, dict) and rng.random() < 0.9:
        pool = (*INTEGERS, *TEXTS, 1 << 70, 0.5, None)
        return value | {rng.choice((*value, *pool)): rng.choice((*value.values(), *pool))}
    return rng.choice((None, [], {}, [value], 1, np.ones(2, np.float32)))

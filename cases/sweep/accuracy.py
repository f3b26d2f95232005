"""From what an oracle returns to expected values and their tolerances."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import FLOAT32, Array, ElementType
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.values import Value


@dataclass(frozen=True)
class Accuracy:
    """The error allowed, in epsilons of the output type, times |expected| + the Result's scale.

    float32 done in float16 is off by about 4,000 of float32's epsilons, so `wide` must stay
    well under that.
    """

    wide: float  # for float32 and float64
    narrow: float  # for floats of 16 bits or fewer
    signed_zero: bool = False  # judged, in cases tagged ieee

    def through(self, output: ElementType, *stages: ElementType) -> "Accuracy":
        """For an output that may pass through other types, and is no better than the coarsest."""
        coarsest = max(output, *stages, key=lambda type_: type_.epsilon)
        if coarsest is output:
            return self
        own = self.narrow if coarsest.mantissa < FLOAT32.mantissa else self.wide
        epsilons = own * coarsest.epsilon / output.epsilon
        return replace(self, wide=epsilons, narrow=epsilons)


MOVED = Accuracy(0, 0, signed_zero=True)
EXACT = Accuracy(0, 0)
ARITHMETIC = Accuracy(3, 1.5)  # a few operations, or a division done as a reciprocal
FUNCTION = Accuracy(32, 3)  # polynomial approximations of exp, log and the like
SUM = Accuracy(16, 3)  # with Result(scale=, terms=)


@dataclass(frozen=True)
class Result:
    """An output with more to say than its value. Arrays broadcast to the value's shape.

    An integer output is not judged where the value is out of its type's range, and where the
    value is not whole, either neighbour passes: the specification leaves both open.
    """

    value: Value
    scale: Any = None  # the size of what was summed: the same sum over absolute values
    terms: int = 1  # how many; the rounding errors of long sums add up as a random walk
    judged: Any = None  # False where the specification defines no result
    alternative: Any = None  # a second reading of the specification, or the other side of a tie
    type: ElementType | None = None  # if the schema and shape inference cannot tell
    form: str | None = None  # likewise: such as "optional(tensor({}))"
    accuracy: Accuracy | None = None  # if not the record's
    property: str | None = None  # see core.properties
    arguments: dict[str, Any] = field(default_factory=dict)
    any_shape: bool = False  # the specification gives the elements' order, but no shape
    # Where the text is silent but practice agrees: what a case tagged convention expects instead.
    usual: "Result | None" = None


def customary(result: Result, silent: Any = True) -> Result:
    """What practice gives, of which the text demands nothing where it is `silent`."""
    judged = np.logical_not(silent) & (True if result.judged is None else result.judged)
    return replace(result, judged=judged, usual=result.usual or result)


def exact(values: Array) -> Array:
    """Integers as Python's own, whose arithmetic cannot overflow. Anything else stays."""
    return values.astype(object) if values.dtype.kind in "iu" else values


def wrapped(values: Array, type_: ElementType) -> Array:
    """Integers cut to the type's width, in two's complement."""
    return np.asarray((exact(values) - type_.lowest) % (1 << type_.bits) + type_.lowest, object)


def _fit_integers(values: Array, type_: ElementType) -> tuple[Array, Array]:
    """Whole values in the type, with 0 for those it cannot hold, and which it can."""
    if values.dtype.kind == "f":
        fits = (values >= type_.lowest) & (values < float(type_.highest + 1))
    else:
        values = values.astype(np.int64) if values.dtype == bool else values
        fits = (values >= type_.lowest) & (values <= type_.highest)
    return narrow(np.where(fits, values, 0), type_), np.asarray(fits, bool)


def _stored(value: Value, type_: ElementType) -> Value:
    if isinstance(value, list):
        return [_stored(item, type_) for item in value]
    if isinstance(value, dict):
        return {key: narrow(item, type_)[()] for key, item in value.items()}
    return None if value is None else narrow(np.asarray(value), type_)


def tolerance(
    result: Result, type_: ElementType, accuracy: Accuracy, tags: frozenset[str]
) -> tuple[float | Array, float]:
    if "rough" in tags and type_.is_inexact and accuracy.wide * type_.epsilon < FLOAT32.epsilon:
        type_ = FLOAT32
    half = type_.mantissa < FLOAT32.mantissa
    epsilons = accuracy.narrow if half else accuracy.wide
    if not (type_.is_inexact and epsilons):
        return 0.0, 0.0
    rtol = epsilons * type_.epsilon
    spacing = epsilons * type_.least_positive
    atol = 0 if result.scale is None else _error_of_terms(result, type_, accuracy, tags)
    if "subnormal" in tags:
        atol = atol + spacing
    elif type_.least_normal <= FLOAT32.least_normal:
        # Flushing subnormal results to zero is common, and only the cases about them object.
        atol = atol + type_.least_normal
    else:
        # In a short range that is much of an ordinary value, so it is only for what may be flushed.
        flushed = np.abs(result.value) * (1 - rtol) <= type_.least_normal + atol + spacing
        atol = atol + (np.where(flushed, type_.least_normal, spacing) if flushed.any() else spacing)
    return (np.broadcast_to(atol, np.shape(result.value)) if np.ndim(atol) else float(atol)), rtol


def _error_of_terms(
    result: Result, type_: ElementType, accuracy: Accuracy, tags: frozenset[str]
) -> Any:
    growth = max(1, math.sqrt(result.terms) / 4)
    if type_.mantissa >= FLOAT32.mantissa:
        unit = accuracy.wide * type_.epsilon * growth
    elif "accumulator" in tags:
        unit = accuracy.wide * FLOAT32.epsilon * growth
    else:
        unit = accuracy.narrow * type_.epsilon
    scale = np.abs(np.asarray(result.scale, np.float64))
    return unit * np.where(np.isfinite(scale), scale, 0)


def settle(
    result: Result, type_: ElementType, accuracy: Accuracy, tags: frozenset[str]
) -> tuple[Value, Criterion]:
    """The expected value in its type, and how it is judged in a case with these tags."""
    if result.usual and "convention" in tags:
        result = result.usual
    accuracy = result.accuracy or accuracy
    atol, rtol = tolerance(result, type_, accuracy, tags)
    signed_zero = accuracy.signed_zero and "ieee" in tags
    if result.value is None or isinstance(result.value, list | dict):
        return _stored(result.value, type_), Criterion(atol, rtol, signed_zero=signed_zero)

    value, other = np.asarray(result.value), result.alternative
    judged = np.broadcast_to(True if result.judged is None else result.judged, value.shape)
    if not type_.is_integer:
        expected = narrow(value, type_)
        other = None if other is None else narrow(np.broadcast_to(other, value.shape), type_)
    else:
        if value.dtype.kind == "f":
            away = np.asarray(np.copysign(np.ceil(np.abs(value)), value))
            value, other = np.asarray(np.trunc(value)), away if other is None else other
        expected, fits = _fit_integers(value, type_)
        judged = judged & fits
        if other is not None:
            other, fits = _fit_integers(np.broadcast_to(other, value.shape), type_)
            other = np.where(fits, other, expected)
    if other is not None and other.tobytes() == expected.tobytes():
        other = None
    mask = None if judged.all() else np.asarray(judged, bool)
    return expected, Criterion(
        atol, rtol, mask, other, signed_zero, result.property, result.arguments, result.any_shape
    )

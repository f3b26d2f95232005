"""What is known of a value: what it should be, and how far an honest runtime may stray."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import FLOAT32, Array, ElementType, type_of, widen
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.values import Value

# An Estimate, a list or a dict of those, or None for an optional that is empty.
Known: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class Estimate:
    """A tensor. Its arrays have one shape, are widened as for an oracle, and are never changed.

    Every honest runtime holds each judged element between `low` and `high`. Where those are NaN,
    so is the element.
    """

    type: ElementType
    value: Array  # in exact arithmetic, not rounded to the type
    low: Array
    high: Array
    judged: Array | None = None  # False where it may be anything
    grounds: frozenset[str] = frozenset()  # of "ieee" and "convention"
    drift: Array | None = None  # see drift.py
    terms: int = 1  # of the sum that it comes straight from
    codes: int = 0  # the width of their range, if it holds a quantization's codes, in any type
    given: bool = False  # an input or a constant, of which even the sign of a zero is known
    pinned: bool = False  # it is `value`, if arithmetic that can be exact is exact
    criterion: Criterion | None = None  # for exact inputs, where that says more than bounds can

    @cached_property
    def exact(self) -> bool:
        return self.judged is None and (self.low is self.high or not self.uncertain.any())

    @cached_property
    def uncertain(self) -> Array:
        """Which elements have more than one right value, judged or not."""
        open_ = (self.low != self.high) & (self.low == self.low)
        return np.asarray(open_ if self.judged is None else open_ | ~self.judged)

    @cached_property
    def radius(self) -> Array:
        """The greatest error of each number. It is NaN where that is not judged."""
        value, low, high = self.value, self.low, self.high
        if low is high:
            radius = np.zeros(value.shape)
        elif value.dtype == bool:
            radius = np.asarray(low != high, np.float64)
        else:
            with np.errstate(invalid="ignore"):
                radius = np.asarray(np.maximum(value - low, high - value), np.float64)
            if not np.isfinite(radius).all():
                radius = np.where(
                    (low == high) | (low != low), 0, np.nan_to_num(radius, nan=np.inf)
                )
        return radius if self.judged is None else np.where(self.judged, radius, np.nan)

    @cached_property
    def peak(self) -> float:
        """The greatest magnitude of a judged float: NaN, if there is one."""
        if not self.type.is_float:
            return 0.0
        value = self.value if self.judged is None else self.value[self.judged]
        return float(np.maximum(value.max(initial=0), -value.min(initial=0)))

    @property
    def mask(self) -> Array:
        return np.broadcast_to(True, self.value.shape) if self.judged is None else self.judged


class Map(dict[Any, Estimate]):
    """A map that is fed, which has a type even if it is empty."""

    type: ElementType


def exactly(value: Array, type_: ElementType, given: bool = False) -> Estimate:
    return Estimate(type_, value, value, value, given=given, pinned=True)


def known(value: Value, type_: ElementType | None = None) -> Known:
    """A value that a runtime is given. `type_` is that of a map's values."""
    if isinstance(value, list):
        return [known(item, type_) for item in value]
    if isinstance(value, dict):
        stored = type_ or FLOAT32
        found = Map({key: known(narrow(item, stored)) for key, item in value.items()})
        found.type = stored
        return found
    if value is None:
        return None
    array = np.asarray(value)
    return exactly(widen(array), type_of(array), given=True)


def as_shown(x: Known) -> Known:
    """An intermediate that a runtime gives out: it may have gone on with more of its digits."""
    if not (isinstance(x, Estimate) and x.type.is_float and x.type.bits >= 16):
        return x
    error = x.type.epsilon * np.where(np.isfinite(x.value), abs(x.value), 0) + x.type.least_positive
    low, high = np.asarray(x.value - error), np.asarray(x.value + error)
    return replace(x, low=low, high=high, given=False)


def estimates_in(value: Known) -> Iterator[Estimate]:
    if isinstance(value, Estimate):
        yield value
    elif value is not None:
        for item in value.values() if isinstance(value, dict) else value:
            yield from estimates_in(item)


def centre(value: Known) -> Value:
    """The value as an oracle takes it."""
    if isinstance(value, list):
        return [centre(item) for item in value]
    if isinstance(value, dict):
        return {key: item.value[()] for key, item in value.items()}
    return None if value is None else value.value


def plain(value: Known) -> Value:
    """The value as a runtime takes and gives it, rounded to its type."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item)[()] for key, item in value.items()}
    return None if value is None else np.asarray(narrow(value.value, value.type))


def both(first: Any, second: Any) -> Any:
    """Two masks together, where None is a mask that is all True."""
    return second if first is None else first if second is None else first & second

"""Recipes for inputs and attributes, which make a value once its element type is chosen."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import INT64, Array, ElementType
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.schemas import TENSOR
from pytest_onnx_light.core.values import Value

from .notable import WORDS, extreme_values, special_values

# Longer Data, which only benchmarks have, repeats. A prime, so that no two rows come out alike.
PERIOD = 262_147


@dataclass(frozen=True)
class Context:
    """What a recipe may depend on."""

    draws: Draws
    version: int  # of the operator
    opset: int
    types: dict[str, ElementType]  # by the schema's names of inputs and outputs
    inputs: list[Value]  # those made so far, widened; attributes are made after all of them


class Operand:
    """`type` fixes the element type, and `like` takes that of the input or output so named.

    A `constant` input is an initializer.
    """

    form = TENSOR

    def __init__(
        self, type: ElementType | None = None, like: str | None = None, constant: bool = False
    ) -> None:
        self.type, self.like, self.constant = type, like, constant

    def suits(self, type_: ElementType) -> bool:
        return True

    def tags(self, type_: ElementType) -> frozenset[str]:
        return frozenset()

    def make(self, type_: ElementType, context: Context) -> Value:
        raise NotImplementedError


class Data(Operand):
    """Ordinary random values: floats in [-3, 3] and integers in [-9, 9], unless bounds are given.

    Floats use their whole mantissa, unless they are multiples of `step`, and are never subnormal.
    `nonzero` keeps magnitudes from `step` or 1/4 up. `distinct` gives no value twice, as far as
    the type allows.
    """

    def __init__(
        self,
        *shape: int,
        low: float | None = None,
        high: float | None = None,
        step: float | None = None,
        nonzero: bool = False,
        distinct: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.shape, self.low, self.high = shape, low, high
        self.step, self.nonzero, self.distinct = step, nonzero, distinct

    def bounds(self, type_: ElementType) -> tuple[Any, Any]:
        reach = 3 if type_.is_inexact else max(9, self.distinct * math.prod(self.shape))
        low = max(-reach if self.low is None else self.low, type_.lowest)
        high = min(reach if self.high is None else self.high, type_.highest)
        return (low, high) if type_.is_inexact else (math.ceil(low), math.floor(high))

    def suits(self, type_: ElementType) -> bool:
        if type_.kind in ("string", "bool"):
            return self.low is None and self.high is None
        low, high = self.bounds(type_)
        return bool(low <= high)

    def make(self, type_: ElementType, context: Context) -> Value:
        draws, count = context.draws, math.prod(self.shape)
        if count > PERIOD and not self.distinct:
            period = copy(self)
            period.shape = (PERIOD,)
            return np.resize(Data.make(period, type_, context), self.shape)
        if type_.kind == "string":
            words = [f"{WORDS[i % len(WORDS)]}{i // len(WORDS) or ''}" for i in range(count + 1)]
            return draws.choice(self.shape, np.array(words if self.distinct else WORDS, object))
        if type_.kind == "bool":
            return draws.choice(self.shape, np.array([False, True]))
        if type_.kind == "complex":
            return narrow(self._reals(type_, draws) + 1j * self._reals(type_, draws), type_)
        values = self._reals(type_, draws) if type_.is_float else self._integers(type_, draws)
        return narrow(np.asarray(values), type_)

    def _integers(self, type_: ElementType, draws: Draws) -> Array:
        low, high = self.bounds(type_)
        if self.distinct:
            values = draws.choice(self.shape, np.arange(low, min(high, low + (1 << 20)) + 1))
        else:
            values = draws.integers(self.shape, low, high)
        return np.where(values == 0, high or low, values) if self.nonzero else values

    def _reals(self, type_: ElementType, draws: Draws) -> Array:
        low, high = self.bounds(type_)
        count = math.prod(self.shape)
        if self.step:
            steps = math.ceil(low / self.step), math.floor(high / self.step)
            values = draws.integers(self.shape, *steps) * float(self.step)
        elif self.distinct:
            cells = draws.permutation(count) + draws.uniform([count], 0.25, 0.75)
            values = (low + cells * ((high - low) / max(count, 1))).reshape(self.shape)
        else:
            values = draws.uniform(self.shape, low, high)
        least = (self.step or 0.25) if self.nonzero else 0 if self.step else type_.least_normal
        return np.where(np.abs(values) < least, values + np.copysign(least, values), values)


class Values(Operand):
    """Given values, or a function from the type to them. A plain list or number means this too."""

    def __init__(self, values: Any, **options: Any) -> None:
        super().__init__(**options)
        self.values = values

    def suits(self, type_: ElementType) -> bool:
        if callable(self.values):
            return True
        items = np.array(self.values, object).reshape(-1).tolist()
        if type_.kind == "string" or any(isinstance(item, str) for item in items):
            return type_.kind == "string" and all(isinstance(item, str) for item in items)
        if type_.is_inexact:
            return all(_fits_float(item, type_) for item in items)
        if any(isinstance(item, complex) for item in items):
            return False
        return all(type_.lowest <= item <= type_.highest and item == int(item) for item in items)

    def make(self, type_: ElementType, context: Context) -> Value:
        return narrow(self.values(type_) if callable(self.values) else self.values, type_)


def _fits_float(item: complex, type_: ElementType) -> bool:
    if isinstance(item, complex):
        return type_.kind == "complex"
    if math.isfinite(item):
        return bool(type_.lowest <= item <= type_.highest)
    return ("nan" if math.isnan(item) else "inf") in type_.specials


class _Listed(Data):
    """Without a shape, all of a list of values; `pair` 0 and 1 give two inputs all their pairs."""

    def __init__(self, *shape: int, pair: int | None = None, ieee: bool = True, **options: Any):
        super().__init__(*shape, **options)
        self.pair, self.ieee = pair, ieee

    def listed(self, type_: ElementType) -> Array:
        raise NotImplementedError

    def mixed(self, type_: ElementType, context: Context) -> Array:
        return context.draws.choice(self.shape, self.listed(type_))

    def tags(self, type_: ElementType) -> frozenset[str]:
        return frozenset(["ieee"] if self.ieee and type_.is_inexact else [])

    def make(self, type_: ElementType, context: Context) -> Value:
        if self.shape:
            return self.mixed(type_, context)
        values = self.listed(type_)
        if self.pair is None:
            return values
        return np.tile(values, len(values)) if self.pair else np.repeat(values, len(values))


class Special(_Listed):
    """NaN, infinities and signed zeros, or `only` some; with a shape, a `share` of ordinary Data.

    The case is tagged ieee, unless the specification itself covers these values: `ieee=False`.
    """

    def __init__(
        self, *shape: int, only: Sequence[float] = (), share: float = 0.25, **options: Any
    ) -> None:
        super().__init__(*shape, **options)
        self.only, self.share = only, share

    def suits(self, type_: ElementType) -> bool:
        return type_.is_float and all(_fits_float(value, type_) for value in self.only)

    def listed(self, type_: ElementType) -> Array:
        return narrow(self.only or special_values(type_), type_)

    def mixed(self, type_: ElementType, context: Context) -> Array:
        values: Array = Data.make(self, type_, context)
        places = context.draws.permutation(values.size)[: math.ceil(values.size * self.share)]
        values.flat[places] = np.resize(self.listed(type_), len(places))
        return values


class Extreme(_Listed):
    """The type's extreme values (see `notable`) between `low` and `high`; floats are finite.

    With a float type the case is tagged ieee, unless `ieee=False`.
    """

    def listed(self, type_: ElementType) -> Array:
        values = [
            value
            for value in extreme_values(type_)
            if (self.low is None or value >= self.low)
            and (self.high is None or value <= self.high)
            and (value or not self.nonzero)
        ]
        if type_.kind == "complex":
            return narrow(np.array(values) + 1j * np.roll(values, 1), type_)
        return narrow(values, type_)


class Computed(Operand):
    """`function(context)`. For an input it returns numbers; for an attribute, anything."""

    def __init__(self, function: Callable[[Context], Any], **options: Any) -> None:
        super().__init__(**options)
        self.function = function

    def make(self, type_: ElementType, context: Context) -> Value:
        return narrow(self.function(context), type_)


class TypeOf(Computed):
    """An attribute such as `to` or `dtype`: the code of the type swept for that output."""

    def __init__(self, output: str) -> None:
        super().__init__(lambda context: context.types[output].code, like=output)


class _Container(Operand):
    def __init__(self, parts: Sequence[Any], **options: Any) -> None:
        super().__init__(**options)
        self.parts = [as_operand(part) for part in parts]

    def suits(self, type_: ElementType) -> bool:
        return all(part.suits(type_) for part in self.parts)

    def tags(self, type_: ElementType) -> frozenset[str]:
        return frozenset().union(*(part.tags(type_) for part in self.parts))


class SequenceOf(_Container):
    form = "seq(tensor({}))"

    def __init__(self, *items: Any, **options: Any) -> None:
        super().__init__(items, **options)

    def make(self, type_: ElementType, context: Context) -> Value:
        return [part.make(type_, context) for part in self.parts]


class OptionalOf(_Container):
    """An optional of a tensor or sequence; with `present=False`, an empty one of that type."""

    def __init__(self, item: Any, present: bool = True, **options: Any) -> None:
        super().__init__([item], **options)
        self.present = present
        self.form = f"optional({self.parts[0].form})"

    def make(self, type_: ElementType, context: Context) -> Value:
        return self.parts[0].make(type_, context) if self.present else None


class MapOf(_Container):
    """A map from the given keys to a vector of values, whose type is the one swept."""

    def __init__(self, keys: Sequence[Any], values: Any, key_type: ElementType = INT64) -> None:
        super().__init__([values])
        self.keys = keys
        self.form = f"map({key_type}, {{}})"

    def make(self, type_: ElementType, context: Context) -> Value:
        return dict(zip(self.keys, self.parts[0].make(type_, context).tolist(), strict=True))


def as_operand(value: Any) -> Operand:
    return value if isinstance(value, Operand) else Values(value)

"""Functions of one number. `unary` sweeps types, versions, shapes and special values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    CONVENTION,
    EVERY,
    EXACT,
    FLOAT8,
    FLOATS,
    FUNCTION,
    IEEE,
    IEEE_FLOATS,
    INTEGERS,
    MOVED,
    ODD_SIZE,
    SHAPES,
    SIGNED,
    SUBNORMAL,
    TRIVIAL,
    UNSIGNED,
    WIDE_FLOATS,
    Accuracy,
    Computed,
    Data,
    Extreme,
    Recipe,
    Result,
    Scenario,
    Special,
    Values,
    customary,
    exact,
    mark,
    operator,
    subnormals,
    wrapped,
)
from .functions import erf

TIMED_BOOLEANS = 8 * BENCHMARK_SIZE
WITH_NAN = Special(3, 19, only=[np.nan])
NAN = [Scenario("nan_propagates", WITH_NAN, types=FLOATS, tags=CONVENTION)]
SUBNORMALS = [Scenario("subnormals", Values(subnormals), types=IEEE_FLOATS, tags=SUBNORMAL)]


def unary(
    name: str,
    oracle: Callable[..., Any],
    accuracy: Accuracy = FUNCTION,
    *,
    low: float | None = None,
    high: float | None = None,
    nonzero: bool = False,
    limit: float | None = None,
    specified: bool = False,
    recipe: Recipe | None = None,
    attributes: Mapping[str, Mapping[str, Any]] | None = None,
    more: Sequence[Scenario] = (),
    timed: Mapping[str, int] | None = None,
) -> None:
    """`low`, `high` and `nonzero` keep ordinary data in the domain; `limit` bounds extreme data.

    `specified` says that the operator's text covers NaN and the infinities. `recipe` replaces
    the ordinary data, except in benchmarks. `timed` has the length of each benchmark.
    """

    ordinary = partial(Data, low=low, high=high, nonzero=nonzero)
    data = recipe or ordinary
    special = Special(ieee=not specified)
    scenarios = [
        Scenario("", data(3, 4, 5)),
        *(Scenario(label, data(*shape)) for label, shape in SHAPES.items()),
        Scenario("odd_tail", data(4099), types=FLOATS),
        Scenario("special_values", special, types=EVERY),
        Scenario("special_values_among_many", Special(131, low=low, high=high, ieee=not specified)),
        Scenario("extremes", Extreme(low=limit and -limit, high=limit), types=EVERY),
        # An approximation's absolute error would swallow them.
        *([] if accuracy is FUNCTION else SUBNORMALS),
        *(Scenario(label, data(7, 9), **values) for label, values in (attributes or {}).items()),
        *more,
    ]
    benchmarks = [
        Scenario(label, ordinary(size)) for label, size in (timed or {"": BENCHMARK_SIZE}).items()
    ]
    operator(name, oracle, accuracy, scenarios, benchmarks=benchmarks)


def near_one(function: Callable[[Array], Array]) -> Callable[[Array], Result]:
    """For functions that honest kernels compute from terms near 1, whatever the result's size."""
    return lambda x: Result(function(x), scale=0.25)


def relative_near_zero(function: Callable[[Array], Array]) -> list[Scenario]:
    """The textbook formulas cancel here; ordinary accuracy asks for better."""
    tiny = Computed(lambda c: np.ldexp(c.draws.uniform([40], -1, 1), np.arange(40) % 14 - 18))
    return [Scenario("near_zero", tiny, types=WIDE_FLOATS, tags=IEEE, oracle=function)]


def wrapping(function: np.ufunc) -> Callable[..., Result]:
    """On Python's integers, so that a result past the type's range is seen. It usually wraps."""

    def oracle(*xs: Array, types: dict[str, ElementType]) -> Result:
        y = np.asarray(function(*map(exact, xs)), exact(xs[0]).dtype)
        type_ = types.get("X") or types["A"]
        return Result(y, usual=Result(wrapped(y, type_)) if type_.is_integer else None)

    return oracle


def error_function(x: Array) -> Result:
    """On integers, which version 9 allows, it is a fraction, even where float64 makes it 1."""
    return Result(erf(x) if x.dtype.kind == "f" else erf(x) * (1 - 2.0**-53), scale=0.25)


def sign(x: Array) -> Result:
    return customary(Result(np.sign(x)), x != x)


def is_inf(x: Array, *, detect_negative: int, detect_positive: int) -> Array:
    return np.asarray(
        (x == -np.inf) & bool(detect_negative) | (x == np.inf) & bool(detect_positive)
    )


def bitwise_not(x: Array, *, types: dict[str, ElementType]) -> Array:
    """Flipping every bit reflects a value about the middle of its type's range."""
    return np.asarray(types["X"].lowest + types["X"].highest - exact(x), object)


def halves(type_: ElementType) -> list[float]:
    """Ties, their neighbours, and the last tie before every float is whole."""
    sizes = [0.5, 1.5, 2.5, 3.5, 0.5 - type_.epsilon / 4, 0.5 + type_.epsilon / 2, 2, 0.25]
    sizes += [1 / type_.epsilon - 0.5, 1 / type_.epsilon + 1]
    return sizes + [-size for size in sizes]


TIES = [Scenario("halves", Values(halves), types=FLOATS)]
NEAR_ZERO = [Scenario("near_zero", Data(40, low=-1e-4, high=1e-4), types=WIDE_FLOATS)]
NEAR_ONE = Scenario(
    "near_one", Data(40, low=0.9999, high=1.0001), types=WIDE_FLOATS, tags=IEEE, oracle=np.log
)
MANY_TURNS = [Scenario("many_turns", Data(200, low=-100, high=100), types=WIDE_FLOATS, tags=IEEE)]
WRAPS = [Scenario("wraps", Extreme(), types=SIGNED, tags=CONVENTION)]
HALF_SPECIAL = partial(Special, share=0.5, ieee=False)
SIGNED_FUNCTION = replace(FUNCTION, signed_zero=True)

unary("Abs", wrapping(np.abs), MOVED, more=WRAPS)
unary("Neg", wrapping(np.negative), MOVED, more=WRAPS)
unary("Sign", sign, EXACT, more=NAN)
unary("Ceil", np.ceil, MOVED, specified=True, more=TIES)
unary("Floor", np.floor, MOVED, specified=True, more=TIES)
unary("Round", np.rint, MOVED, specified=True, more=TIES)
unary("Reciprocal", lambda x: 1 / x, ARITHMETIC, nonzero=True)
unary(
    "Sqrt",
    np.sqrt,
    ARITHMETIC,
    low=0,
    high=50,
    more=[Scenario("negative", [-4.0, 4.0, -0.25, 0.0])],
)
unary(
    "Exp",
    np.exp,
    more=[Scenario("wide_range", Data(300, low=-80, high=80), accuracy=Accuracy(128, 3))],
    timed={"": BENCHMARK_SIZE, "odd": ODD_SIZE},
)
unary("Expm1", np.expm1, SIGNED_FUNCTION, specified=True, more=NEAR_ZERO)
unary("Log", near_one(np.log), low=0.01, high=50, more=[*SUBNORMALS, NEAR_ONE])
unary("Log1p", np.log1p, SIGNED_FUNCTION, low=-0.9, high=9, specified=True, more=NEAR_ZERO)
# Reducing a large angle exactly takes hundreds of bits of pi, which vector kernels do without.
unary("Sin", lambda x: Result(np.sin(x), scale=x / 16), limit=100, more=MANY_TURNS)
unary("Cos", lambda x: Result(np.cos(x), scale=x / 16), limit=100, more=MANY_TURNS)
unary("Tan", lambda x: Result(np.tan(x), scale=x / np.cos(x) ** 2 / 16), limit=100, more=MANY_TURNS)
unary("Asin", near_one(np.arcsin), low=-1, high=1, more=relative_near_zero(np.arcsin))
unary("Acos", near_one(np.arccos), low=-1, high=1)
unary("Atan", np.arctan)
unary("Sinh", near_one(np.sinh), more=relative_near_zero(np.sinh))
unary("Cosh", np.cosh)
unary("Tanh", near_one(np.tanh), more=relative_near_zero(np.tanh))
unary("Asinh", near_one(np.arcsinh), more=relative_near_zero(np.arcsinh))
unary("Acosh", near_one(np.arccosh), low=1.05, high=50)
unary("Atanh", near_one(np.arctanh), low=-0.98, high=0.98, more=relative_near_zero(np.arctanh))
unary("Erf", error_function, more=relative_near_zero(erf))
unary("Not", np.logical_not, EXACT, timed={"": TIMED_BOOLEANS})
unary("BitwiseNot", bitwise_not, EXACT)
unary("IsNaN", np.isnan, EXACT, specified=True, recipe=HALF_SPECIAL)
unary(
    "IsInf",
    is_inf,
    EXACT,
    specified=True,
    recipe=HALF_SPECIAL,
    more=[
        Scenario(label, Special(ieee=False), detect_negative=negative, detect_positive=positive)
        for label, negative, positive in [("positive", 0, 1), ("negative", 1, 0), ("neither", 0, 0)]
    ],
)

# Their texts cover NaN and the infinities from version 13.
mark("Ceil Floor", IEEE, "special_values*", until=6)
mark("Ceil Floor Round", TRIVIAL, "special_values")
mark("Abs", TRIVIAL, "", "extremes", X=UNSIGNED)
mark("Erf", TRIVIAL, input=INTEGERS)
mark("Expm1 Log1p", TRIVIAL, "subnormals")
mark("IsNaN IsInf", TRIVIAL, "extremes", "subnormals")
mark("IsInf", TRIVIAL, "neither")
mark("IsInf", TRIVIAL, X=[type_ for type_ in FLOAT8 if "inf" not in type_.specials])

"""Functions of one number. `unary` sweeps types, versions, shapes and special values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    EVERY,
    EXACT,
    FLOATS,
    FUNCTION,
    IEEE,
    IEEE_FLOATS,
    MOVED,
    ODD_SIZE,
    SHAPES,
    SUBNORMAL,
    WIDE_FLOATS,
    Accuracy,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    Values,
    exact,
    operator,
    subnormals,
)
from .functions import erf

TIMED_BOOLEANS = 8 * BENCHMARK_SIZE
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
    attributes: Mapping[str, Mapping[str, Any]] | None = None,
    more: Sequence[Scenario] = (),
    timed: Mapping[str, int] | None = None,
) -> None:
    """`low`, `high` and `nonzero` keep ordinary data in the domain; `limit` bounds extreme data.

    `specified` says that the operator's text covers NaN and the infinities. `timed` has the
    length of each benchmark.
    """

    def data(*shape: int) -> Data:
        return Data(*shape, low=low, high=high, nonzero=nonzero)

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
        Scenario(label, data(size)) for label, size in (timed or {"": BENCHMARK_SIZE}).items()
    ]
    operator(name, oracle, accuracy, scenarios, benchmarks=benchmarks)


def near_one(function: Callable[[Array], Array]) -> Callable[[Array], Result]:
    """For functions that honest kernels compute from terms near 1, whatever the result's size."""
    return lambda x: Result(function(x), scale=0.25)


def relative_near_zero(function: Callable[[Array], Array]) -> list[Scenario]:
    """The textbook formulas cancel here; ordinary accuracy asks for better."""
    tiny = Data(40, low=-1e-4, high=1e-4)
    return [Scenario("near_zero", tiny, types=WIDE_FLOATS, tags=IEEE, oracle=function)]


def sign(x: Array) -> Result:
    return Result((x > 0).astype(np.int64) - (x < 0), judged=x == x)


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
MANY_TURNS = [Scenario("many_turns", Data(200, low=-100, high=100), types=WIDE_FLOATS)]
SIGNED_FUNCTION = replace(FUNCTION, signed_zero=True)

unary("Abs", lambda x: np.asarray(abs(exact(x)), exact(x).dtype), MOVED)
unary("Neg", lambda x: np.asarray(-exact(x), exact(x).dtype), MOVED)
unary("Sign", sign, EXACT)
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
# On integers, which version 9 allows, erf is a fraction that only rounding could make nonzero.
unary("Erf", near_one(erf), more=relative_near_zero(erf))
unary("Not", np.logical_not, EXACT, timed={"": TIMED_BOOLEANS})
unary("BitwiseNot", bitwise_not, EXACT)
unary("IsNaN", np.isnan, EXACT, specified=True)
unary(
    "IsInf",
    is_inf,
    EXACT,
    specified=True,
    more=[
        Scenario(label, Special(ieee=False), detect_negative=negative, detect_positive=positive)
        for label, negative, positive in [("positive", 0, 1), ("negative", 1, 0), ("neither", 0, 0)]
    ],
)

"""The sweep of a function of two numbers: types, versions, broadcasts and pairs of values."""

from collections.abc import Callable, Sequence
from typing import Any

from pytest_onnx_light.core.element_types import ElementType

from ..sweep import (
    BENCHMARK_SIZE,
    BROADCASTS,
    EVERY,
    FLOATS,
    IEEE_FLOATS,
    SHAPES,
    SUBNORMAL,
    Accuracy,
    Data,
    Extreme,
    Recipe,
    Scenario,
    Special,
    Values,
    operator,
    subnormals,
)


def shape_scenarios(left: Recipe = Data, right: Recipe = Data, **options: Any) -> list[Scenario]:
    pairs = {"": ((3, 4, 5),) * 2} | {label: (s, s) for label, s in SHAPES.items()} | BROADCASTS
    return [Scenario(label, left(*a), right(*b), **options) for label, (a, b) in pairs.items()]


def benchmarks(
    left: Recipe = Data, right: Recipe = Data, size: int = BENCHMARK_SIZE, **options: Any
) -> list[Scenario]:
    return [Scenario("", left(size), right(size), **options)]


def tiny(type_: ElementType) -> list[list[float]]:
    """A column beside which a subnormal still counts, in a sum or a comparison."""
    return [[0], [type_.least_positive], [type_.least_normal / 2]]


def binary(
    name: str,
    oracle: Callable[..., Any],
    accuracy: Accuracy,
    left: Recipe = Data,
    right: Recipe = Data,
    more: Sequence[Scenario] = (),
    timed: Sequence[Scenario] = (),
    size: int = BENCHMARK_SIZE,
    beside_subnormals: Any = ((0.5,), (2.0,)),
) -> None:
    divides = right().nonzero
    scenarios = [
        *shape_scenarios(left, right),
        Scenario("odd_tail", left(4099), right(4099), types=EVERY),
        Scenario("special_values", Special(pair=0), Special(pair=1), types=FLOATS),
        Scenario(
            "subnormals",
            Values(subnormals),
            Values(beside_subnormals),
            types=IEEE_FLOATS,
            tags=SUBNORMAL,
        ),
        *([] if divides else [Scenario("extremes", Extreme(pair=0), Extreme(pair=1), types=EVERY)]),
        *more,
    ]
    operator(name, oracle, accuracy, scenarios, benchmarks=[*benchmarks(left, right, size), *timed])

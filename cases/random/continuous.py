"""Uniform and normal draws, in a given shape or in that of an input."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    EXACT,
    FLOATS,
    SHAPES,
    SINGLE,
    Data,
    Result,
    Scenario,
    Special,
    TypeOf,
    operator,
)

# Enough draws to see a tenth of the probability misplaced, and a hundredth.
SAMPLE, LARGE_SAMPLE = (7, 11, 53), (263, 521)
OUTPUT = TypeOf("output")


def uniform(shape: Sequence[int], type_: ElementType, *, low: float, high: float) -> Result:
    drawn = Draws("uniform").uniform(shape, low, high)
    return Result(drawn, type=type_, property="uniform", arguments={"low": low, "high": high})


def normal(shape: Sequence[int], type_: ElementType, *, mean: float, scale: float) -> Result:
    """By the Box-Muller transform."""
    u, v = Draws("normal").uniform((2, *shape))
    drawn = mean + scale * np.sqrt(-2 * np.log(1 - u)) * np.cos(2 * np.pi * v)
    return Result(drawn, type=type_, property="normal", arguments={"mean": mean, "scale": scale})


def distribution(
    name: str,
    draw: Callable[..., Result],
    settings: Mapping[str, Mapping[str, Any]],
    timed: Sequence[int],
) -> None:
    """Registers the operator and its Like form. `settings` are attributes, by scenario name."""

    def shaped(*, shape: list[int], dtype: int, seed: Any = None, **parameters: float) -> Result:
        return draw(shape, t.BY_CODE[dtype], **parameters)

    def like(
        x: Array, *, types: Any, dtype: int = 0, seed: Any = None, **parameters: float
    ) -> Result:
        return draw(x.shape, t.BY_CODE[dtype] if dtype else types["input"], **parameters)

    seeds = {"seed": {"seed": 1.5}, "seed_0": {"seed": 0.0}, "seed_negative": {"seed": -7.0}}
    variants = {**settings, **seeds}.items()
    both = settings["both_parameters"]
    far = settings["far_from_0"]  # so that a single draw says something
    operator(
        name,
        shaped,
        EXACT,
        [
            Scenario("", shape=SAMPLE, dtype=OUTPUT),
            *(Scenario(label, shape=shape, **far) for label, shape in SHAPES.items()),
            Scenario("distribution", shape=LARGE_SAMPLE),
            *(Scenario(label, shape=(31, 521), **values) for label, values in variants),
            Scenario("typed", shape=(31, 521), dtype=OUTPUT, types={"output": FLOATS}, **both),
        ],
        benchmarks=[Scenario("", shape=timed, dtype=OUTPUT)],
    )
    # Without dtype, only a float input is valid.
    plain = partial(Scenario, types=SINGLE)
    operator(
        f"{name}Like",
        like,
        EXACT,
        [
            Scenario("", Data(*SAMPLE), dtype=OUTPUT),
            *(plain(label, Data(*shape), **far) for label, shape in SHAPES.items()),
            plain("distribution", Data(*LARGE_SAMPLE)),
            *(plain(label, Data(31, 521), **values) for label, values in variants),
            Scenario("type_of_input", Data(31, 521), types=FLOATS, **both),
            Scenario("ignores_values", Special(*SAMPLE, ieee=False)),
        ],
        benchmarks=[Scenario("", Data(*timed))],
    )


distribution(
    "RandomUniform",
    uniform,
    {
        "low": {"low": 0.75},
        "high": {"high": 6.0},
        "both_parameters": {"low": -3.0, "high": 5.0},
        "far_from_0": {"low": -10.0, "high": -8.0},
        "narrow_range": {"low": 0.0, "high": 2.0**-20},
    },
    timed=(1024, 512),
)
distribution(
    "RandomNormal",
    normal,
    {
        "mean": {"mean": 5.0},
        "scale": {"scale": 4.0},
        "both_parameters": {"mean": -3.0, "scale": 2.5},
        "far_from_0": {"mean": -40.0, "scale": 2.0},
        "small_scale": {"scale": 2.0**-20},
    },
    timed=(512, 512),
)

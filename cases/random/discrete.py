"""Bernoulli and Multinomial."""

from math import inf
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    EXACT,
    FLOATS,
    IEEE,
    SHAPES,
    SINGLE,
    TRIVIAL,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    Values,
    mark,
    operator,
)
from .continuous import LARGE_SAMPLE, OUTPUT, SAMPLE


def bernoulli(p: Array, *, types: Any, dtype: int = 0, seed: Any = None) -> Result:
    drawn = Draws("bernoulli").uniform(p.shape) < p
    type_ = t.BY_CODE[dtype] if dtype else types["input"]
    return Result(drawn, type=type_, property="bernoulli")


def chances(*shape: int, low: float = 0, high: float = 1, step: float | None = None) -> Data:
    return Data(*shape, low=low, high=high, step=step)


operator(
    "Bernoulli",
    bernoulli,
    EXACT,
    [
        Scenario("", chances(*SAMPLE), dtype=OUTPUT),
        *(Scenario(label, chances(*shape, step=1)) for label, shape in SHAPES.items()),
        Scenario("distribution", chances(*LARGE_SAMPLE)),
        Scenario("type_of_input", chances(*SAMPLE), types=FLOATS),
        Scenario("certain", chances(*SAMPLE, step=1), types=WIDE_FLOATS),
        Scenario("fair", chances(31, 521, low=0.5, high=0.5)),
        Scenario("rare", chances(131, 521, low=0.003, high=0.003), types=SINGLE),
        Scenario("seed", chances(*SAMPLE), seed=1.5),
        Scenario("seed_0", chances(*SAMPLE), seed=0.0),
    ],
    benchmarks=[Scenario("", chances(768, 512))],
)
mark("Bernoulli", TRIVIAL, "certain", "large", "rank_6")


def multinomial(logits: Array, *, sample_size: int, dtype: int, seed: Any = None) -> Result:
    below = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
    points = Draws("multinomial").uniform((len(logits), sample_size)) * below[:, -1:]
    drawn = (below[:, None] <= points[..., None]).sum(-1)
    return Result(drawn, type=t.BY_CODE[dtype], property="multinomial")


LOGITS = Data(3, 5, low=-2, high=2)
ONE_EACH = Values(lambda _: np.where(np.eye(7)[[3, 0, 6, 2, 5]], 0, -1000))
operator(
    "Multinomial",
    multinomial,
    EXACT,
    [
        Scenario("", LOGITS, sample_size=2003, dtype=OUTPUT),
        Scenario("defaults", Data(4099, 4)),
        Scenario("many_samples", LOGITS, sample_size=20011),
        Scenario(
            "equal_rows", Values(lambda _: np.tile([0.5, -1, 1, 0], (8, 1))), sample_size=1031
        ),
        Scenario("equal_classes", [[0, 0, 0, 0]], sample_size=4099),
        Scenario("one_class", Data(3, 1), sample_size=5),
        Scenario("one_likely_class", ONE_EACH, sample_size=4),
        Scenario("many_classes", Data(2, 1031), sample_size=1009),
        Scenario("impossible_classes", [[-inf, 0, 1, -inf], [1, -inf, -inf, 0]], sample_size=2003),
        # Unnormalised, so that exp overflows or vanishes without a shift.
        Scenario("large_magnitudes", [[1000, 1001, 999], [-1000, -1002, -999]], sample_size=2003),
        Scenario("seed", LOGITS, sample_size=2003, seed=1.5),
        Scenario("seed_0", LOGITS, sample_size=2003, seed=0.0),
    ],
    benchmarks=[Scenario("", Data(64, 4096), sample_size=16)],
)
mark("Multinomial", IEEE, "impossible_classes", "large_magnitudes", "one_likely_class")
mark("Multinomial", TRIVIAL, "one_class")

"""Dropout: a copy in inference, and a random mask in training."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    BENCHMARK_SIZE,
    EVERY,
    FLOATS,
    MOVED,
    SHAPES,
    SINGLE,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    Special,
    fixed,
    mark,
    operator,
    phrase,
)
from .continuous import SAMPLE


def dropout(
    data: Array, ratio: Any = None, training_mode: Any = False, *, version: int, seed: Any = None
) -> tuple[Any, Result]:
    ratio = 0.5 if ratio is None else float(ratio)
    if not (training_mode and ratio):
        # What the mask holds in inference is specified from version 12.
        return data, Result(np.ones(data.shape, bool), judged=version >= 12)
    mask = Draws("dropout").uniform(data.shape) >= ratio
    output = Result(data * mask / (1 - ratio), property="dropout", arguments={"ratio": ratio})
    # The property holds the mask to the output.
    return output, Result(mask, judged=False)


def training(name: str, data: Any, ratio: Any, **options: Any) -> Scenario:
    """In float32 unless told otherwise: narrower types round the ratio and the scale."""
    options = {"outputs": 2, "types": {"data": t.FLOAT32, "ratio": t.FLOAT32}, **options}
    return Scenario(phrase("training", name), data, ratio, True, **options)


X, MANY = Data(3, 4, 5), Data(*SAMPLE, nonzero=True)
OTHER_TYPES = [type_ for type_ in EVERY if type_ is not t.FLOAT32]
operator(
    "Dropout",
    dropout,
    MOVED,
    [
        Scenario("", X),
        *(Scenario(label, Data(*shape)) for label, shape in SHAPES.items()),
        Scenario("ratio", X, ratio=0.75),
        Scenario("mask", X, outputs=2, since=10),
        Scenario("mask_and_ratio", X, ratio=0.75, outputs=2, since=10),
        Scenario("inference_mode", X, 0.75, False, outputs=2, seed=3),
        Scenario("inference_mode_no_ratio", X, None, False, outputs=2),
        Scenario("special_values", Special(), types=FLOATS),
        # At 0.75 the scale is exact in every type, and is not the ratio's reciprocal.
        training("", MANY, 0.75, types=EVERY),
        training("with", MANY, 0.75, types={"ratio": OTHER_TYPES}),
        *(training(label, Data(*shape), 0.25) for label, shape in SHAPES.items()),
        training("no_mask", MANY, 0.3, outputs=1),
        training("ratio_0", X, 0),
        training("low_ratio", Data(131, 521), 0.01),
        training("high_ratio", Data(31, 521), 0.95),
        # Earlier versions say both that it is 0.5 and that the output is a copy.
        training("default_ratio", MANY, None, since=22),
        training("zeros_in_data", Data(*SAMPLE, low=0, high=1, step=1), 0.25),
        training("seed", MANY, 0.25, seed=7),
        training("seed_0", MANY, 0.25, seed=0),
        Scenario(
            "training_constant_inputs",
            MANY,
            fixed(0.25),
            fixed(True),
        ),
    ],
    benchmarks=[
        Scenario("", Data(BENCHMARK_SIZE)),
        training("", Data(512, 1024), 0.75, types=SINGLE),
    ],
    changed=[10],
)
mark("Dropout", TRIVIAL, "", *SHAPES, "ratio", "special_values", "mask*", "inference_mode*")
mark("Dropout", TRIVIAL, "training_ratio_0")

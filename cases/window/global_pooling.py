"""GlobalAveragePool, GlobalMaxPool and GlobalLpPool."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    EXACT,
    FLOATS,
    IEEE,
    SUM,
    TRIVIAL,
    Accuracy,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    Values,
    mark,
    operator,
)
from .pooling import (
    LONG_SUMS,
    LOWEST,
    MINUS_INFINITY,
    NORM,
    OTHER_NORMS,
    PAST_ROOT,
    negative,
    norm,
    positive,
)


def global_pool(
    name: str,
    reduce: Callable[..., Result],
    accuracy: Accuracy,
    more: Sequence[Scenario],
    batch: int = 64,
    tags: Sequence[str] = ACCUMULATOR,
) -> None:
    def oracle(x: Array, **attributes: Any) -> Result:
        """The pixels lie on a last axis, after one of length 1 for each spatial axis."""
        pixels = int(np.prod(x.shape[2:]))
        return reduce(x.reshape(*x.shape[:2], *[1] * (x.ndim - 2), pixels), **attributes)

    shapes = {
        "": (2, 3, 4, 5),
        "1d": (2, 3, 7),
        "3d": (2, 3, 4, 5, 6),
        "rank_6": (2, 3, 2, 1, 4, 5),
        "one_pixel": (2, 3, 1, 1),
        "empty_batch": (0, 3, 4, 5),
        "large": (2, 3, 67, 71),
        "many_channels": (2, 261, 7, 7),
        "channels_in_whole_vectors": (2, 32, 3, 5),
    }
    scenarios = [
        *(Scenario(label, Data(*shape)) for label, shape in shapes.items()),
        Scenario("all_negative", negative(2, 3, 4, 5)),
        Scenario("heavy_ends", HeavyEnds(1, 3, 131, 127, axes=[2, 3]), types=FLOATS),
        Scenario("special_values", Special(3, 7, 2, 3, share=0.1)),
        *more,
    ]
    benchmark = Scenario("", Data(batch, 256, 28, 28), tags=tags)
    operator(name, oracle, accuracy, scenarios, benchmarks=[benchmark])


LONG_GLOBAL_SUMS = Scenario("long_sums", positive(1, 2, 67, 71), **LONG_SUMS)

global_pool(
    "GlobalAveragePool",
    lambda x: Result(x.mean(-1), abs(x).mean(-1), x.shape[-1]),
    SUM,
    [LONG_GLOBAL_SUMS, Scenario("past_65536_pixels", Data(1, 1, 257, 259, low=0, high=1))],
)
global_pool(
    "GlobalMaxPool",
    lambda x: Result(x.max(-1), judged=~np.isnan(x).any(-1)),
    EXACT,
    [
        Scenario("at_each_place", Values(lambda _: 3 * np.eye(35).reshape(1, 35, 5, 7))),
        Scenario("lowest_value", LOWEST, types=FLOATS),
        Scenario("minus_infinity", MINUS_INFINITY, tags=IEEE),
    ],
    tags=(),
)
global_pool(
    "GlobalLpPool",
    lambda x, p: norm(x, -1, p, x.shape[-1]),
    NORM,
    [
        LONG_GLOBAL_SUMS,
        Scenario("squares_exceed_type", PAST_ROOT, types=[t.FLOAT16], tags=ACCUMULATOR),
        *(Scenario(f"p_{p}", Data(2, 3, 4, 5), p=p) for p in OTHER_NORMS),
    ],
    batch=1,
)
mark("GlobalAveragePool GlobalMaxPool", TRIVIAL, "one_pixel")

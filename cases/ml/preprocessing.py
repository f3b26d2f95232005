"""Operators that select, join and rescale numeric features."""

from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    CONVENTION,
    EVERY,
    EXACT,
    IEEE,
    MANY_TERMS,
    MOVED,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    WIDE_SIGNED,
    Data,
    Extreme,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    distinct,
)
from .domain import ml_operator

TABLE = Data(BENCHMARK_SIZE // 64, 64)


def indices(count: int, features: int, **options: Any) -> Data:
    return Data(count, low=0, high=features - 1, **options)


ml_operator(
    "ArrayFeatureExtractor",
    lambda x, y: x[..., y],
    MOVED,
    [
        Scenario("", distinct(3, 7), [5, 0, 6, 2]),
        Scenario("one_index", Data(3, 7), [6]),
        Scenario("repeated_indices", Data(2, 3), [2, 2, 0, 1, 0]),
        Scenario("rank_4", Data(2, 3, 4, 5), [4, 1]),
        Scenario("no_rows", Data(0, 5), [4, 1]),
        Scenario("many_features", Data(2, 70001), [70000, 256, 65536, 0]),
        Scenario("many_indices", Data(5, 37), indices(301, 37, constant=True)),
        Scenario("extremes", Extreme(4, 9), [8, 1, 3, 5, 0], types=(t.FLOAT64, t.INT64)),
        Scenario("special_values", Special(4, 9, share=0.8), [8, 1, 3, 5, 0]),
    ],
    benchmarks=[Scenario("", TABLE, indices(40, 64, constant=True))],
)

ml_operator(
    "Binarizer",
    lambda x, *, threshold: (x > threshold).astype(np.int64),
    EXACT,
    [
        Scenario("", Data(5, 9, low=-2, high=3, step=0.5), threshold=1),
        *(Scenario(label, Data(*shape)) for label, shape in SHAPES.items()),
        Scenario("default_threshold", [-1, 0, 0.001, 0.5, 1]),
        Scenario(
            "negative_fraction", [-3, -2, -1, 0, 1], threshold=-1.5, types=(t.FLOAT32, *WIDE_SIGNED)
        ),
        Scenario("just_above", [1 + 2**-40, 1, 1 - 2**-40], threshold=1, types=[t.FLOAT64]),
        Scenario("infinities", Special(only=[np.inf, -np.inf, -0.0])),
        Scenario("nan", [np.nan, 1, -1], tags=IEEE),
    ],
    benchmarks=[Scenario("", TABLE, threshold=0.5)],
)


def feature_vectorizer(*xs: Array, inputdimensions: list[int]) -> Array:
    assert [x.shape[-1] for x in xs] == inputdimensions, "the attribute gives each input's size"
    rows = (np.reshape(x, (-1, width)) for x, width in zip(xs, inputdimensions, strict=True))
    return np.concatenate(list(rows), axis=1).astype(np.float64)


def joined(name: str, *xs: Data, **more: Any) -> Scenario:
    return Scenario(name, *xs, inputdimensions=[x.shape[-1] for x in xs], **more)


ml_operator(
    "FeatureVectorizer",
    feature_vectorizer,
    MOVED,
    [
        joined("", Data(3, 2), Data(3, 5), Data(3, 1)),
        joined("one_input", Data(3, 4), tags=TRIVIAL),
        joined("vectors", Data(3), Data(4)),
        joined("vector_and_row", Data(1, 3), Data(4)),
        joined("many_inputs", *(Data(2, 1 + i % 3) for i in range(11))),
        joined("large", Data(37, 131), Data(37, 19)),
        joined("no_rows", Data(0, 2), Data(0, 3)),
        joined("wide_integers", Data(2, 3, low=-(1 << 40), high=1 << 40), types=[t.INT64]),
        joined("special_values", Special(3, 4, share=0.8), Data(3, 2)),
    ],
    benchmarks=[joined("", TABLE, Data(BENCHMARK_SIZE // 64, 7))],
)


def imputer(x: Array, **given: Any) -> Array:
    kind = "float" if x.dtype.kind == "f" else "int64"
    replaced = given[f"replaced_value_{kind}"]
    missing = np.isnan(x) if np.isnan(replaced) else x == replaced
    return np.where(missing, given[f"imputed_value_{kind}s"], x)


def imputed(name: str, x: Any, values: Any, replaced: float | None, **more: Any) -> Scenario:
    """Integer attributes for the integer types, and float ones for the rest."""
    kind = "int64" if more.setdefault("types", WIDE_FLOATS)[0].is_integer else "float"
    named = {f"imputed_value_{kind}s": values, f"replaced_value_{kind}": replaced}
    return Scenario(name, x, **named, **more)


FEW = Data(6, 4, low=-2, high=2, step=1)
GAPS = Special(6, 4, only=[np.nan], share=0.4, ieee=False)
WIDE = (1 << 53) + 1
ml_operator(
    "Imputer",
    imputer,
    EXACT,
    [
        imputed("", FEW, [0.5, 7, -8.25, 9], -1),
        imputed("integers", FEW, [5, 7, -8, 9], -1, types=WIDE_SIGNED),
        imputed("one_value", FEW, [7.5], None),
        imputed("one_value_integers", FEW, [7], None, types=WIDE_SIGNED),
        imputed("nan", GAPS, [0.5, 7, -8.25, 9], np.nan),
        imputed("nan_one_value", GAPS, [7.5], np.nan, types=SINGLE),
        imputed("nan_is_kept", [[np.nan, 2, np.inf, 2.0001]], [7.5], 2),
        imputed("infinity", [[np.inf, -np.inf, np.nan, 1]], [7.5], np.inf, types=SINGLE),
        imputed("vector", [1, 0, 1, 1], [5, 6, 7, 8], 1, types=SINGLE),
        imputed("rank_3", Data(2, 3, 4, step=3), [5, 6, 7, 8], 3, types=SINGLE),
        imputed("square", Data(4, 4, low=0, high=1, step=1), [5, 6, 7, 8], 1, types=SINGLE),
        imputed("no_rows", Data(0, 4), [5, 6, 7, 8], 3, types=SINGLE),
        imputed("large", Data(37, 131, step=1), Data(131), 1, types=SINGLE),
        imputed("wide_integers", [[WIDE, WIDE - 1, 1]], [-WIDE], WIDE, types=[t.INT64]),
    ],
    benchmarks=[imputed("", Data(*TABLE.shape, step=1), Data(64), 1, types=SINGLE)],
)


def normalizer(x: Array, *, norm: str) -> Result:
    x = x.astype(np.float64)
    divisor = {
        "MAX": x.max(axis=-1, keepdims=True),
        "L1": abs(x).sum(axis=-1, keepdims=True),
        "L2": np.sqrt((x * x).sum(axis=-1, keepdims=True)),
    }[norm]
    y = x / np.where(divisor == 0, 1, divisor)
    return Result(y, scale=abs(y), terms=x.shape[-1])


def normed(name: str, x: Any, norm: str, **options: Any) -> Scenario:
    """Before onnx 1.24, the formulas of L1 and L2 are right only for positive numbers."""
    return Scenario(name, x, norm=norm, release=(1, 0) if norm == "MAX" else (1, 24), **options)


NORMS = ("MAX", "L1", "L2")
ROWS: dict[str, Any] = {
    "vector": Data(7),
    "zero_divisor": [[0, 0, 0], [1, -2, 4], [0, -3, -1]],
    "all_negative": Data(3, 5, low=-9, high=-1),
    "long_rows": Data(5, 1031),
    "heavy_ends": HeavyEnds(3, MANY_TERMS),
}
ml_operator(
    "Normalizer",
    normalizer,
    SUM,
    [
        Scenario("", Data(6, 5)),
        *(normed(norm.lower(), Data(6, 5), norm, types=EVERY) for norm in NORMS[1:]),
        *(normed(f"{n.lower()}_{label}", x, n) for n in NORMS for label, x in ROWS.items()),
        Scenario("no_rows", Data(0, 5), norm="L2"),
        normed("tiny_values", Data(3, 5, low=-1e-15, high=1e-15), "L2"),
        Scenario(
            "large_integers", Data(3, 5, low=1 << 29, high=1 << 30), norm="L2", types=WIDE_SIGNED
        ),
    ],
    benchmarks=[Scenario("", Data(*TABLE.shape, low=0), norm="L2")],
)


def scaler(x: Array, *, offset: list[float], scale: list[float]) -> Result:
    """The text says to "offset by" it. In practice it is subtracted, as a mean is."""
    usual = Result((x - np.array(offset)) * scale, scale=(abs(x) + np.abs(offset)) * scale)
    return replace(usual, alternative=(x + np.array(offset)) * scale, usual=usual)


ml_operator(
    "Scaler",
    scaler,
    ARITHMETIC,
    [
        Scenario("", Data(3, 5), offset=Data(5), scale=Data(5)),
        Scenario("subtracts", Data(3, 5), offset=Data(5), scale=Data(5), tags=CONVENTION),
        Scenario("subtracts_one_value", Data(3, 5), offset=[0.75], scale=[-2.5], tags=CONVENTION),
        Scenario("square", Data(4, 4), offset=Data(4), scale=Data(4)),
        Scenario("one_value", Data(3, 5), offset=[0.75], scale=[-2.5], types=EVERY),
        Scenario("one_value_rank_3", Data(2, 3, 5), offset=[0.75], scale=[-2.5]),
        Scenario("one_value_vector", Data(5), offset=[0.75], scale=[-2.5]),
        Scenario("no_rows", Data(0, 5), offset=Data(5), scale=Data(5)),
        Scenario("large", Data(131, 101), offset=Data(101), scale=Data(101)),
        Scenario("special_values", Special(3, 5), offset=Data(5), scale=Data(5)),
    ],
    benchmarks=[Scenario("", TABLE, offset=Data(64), scale=Data(64))],
)

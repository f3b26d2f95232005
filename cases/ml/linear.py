"""LinearRegressor and LinearClassifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..linalg.product import product
from ..sweep import (
    CONVENTION,
    IEEE,
    MANY_TERMS,
    SINGLE,
    SUM,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    customary,
    even_factors,
    mark,
)
from .domain import ml_operator
from .scores import ROUGH_PROBIT, class_labels, top_class, transform


def affine(x: Array, coefficients: Sequence[float], intercepts: Any, count: int) -> Result:
    """The coefficients of each target or class are contiguous."""
    x, w = x.astype(np.float64), np.reshape(coefficients, (count, -1)).T
    y = product(x, w) + intercepts
    return Result(y, product(abs(x), abs(w)) + np.abs(intercepts), len(w))


def regressor(
    x: Array, *, coefficients: list[float], targets: int, post_transform: str, intercepts: Any = 0
) -> Result:
    return transform(affine(x, coefficients, intercepts, targets), post_transform)


def classifier(
    x: Array,
    *,
    coefficients: list[float],
    post_transform: str,
    intercepts: Any = 0,
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    multi_class: int = 0,  # tells how the model was trained; post_transform does the rest
) -> tuple[Result, Result]:
    labels = classlabels_ints or classlabels_strings
    scores = affine(x, coefficients, intercepts, len(labels))
    # The text gives no formula, and no order to the coefficients: they are LinearRegressor's.
    return customary(top_class(scores, labels)), customary(transform(scores, post_transform))


def model(name: str, rows: int, features: int, count: int, **more: Any) -> Scenario:
    weights = Data(count, features, low=-1, high=1)
    named: dict[str, Any] = {
        "X": Data(rows, features),
        "coefficients": weights,
        "intercepts": Data(count),
    }
    return Scenario(name, **named | more)


def regression(
    name: str, rows: int = 7, features: int = 4, count: int = 3, **more: Any
) -> Scenario:
    return model(name, rows, features, count, targets=count if count > 1 else None, **more)


def classification(
    name: str, rows: int = 17, features: int = 4, count: int = 3, text: bool = False, **more: Any
) -> Scenario:
    labels = class_labels(count, text, "classlabels_ints")
    return model(name, rows, features, count, **labels, **more)


# Scores between 0.1 and 0.9.
PROBIT: dict[str, Any] = {
    "post_transform": "PROBIT",
    "coefficients": Data(3, 4, low=-1 / 32, high=1 / 32),
    "intercepts": [0.5, 0.48, 0.52],
    "types": SINGLE,
}
SHARED: dict[str, dict[str, Any]] = {
    "": {},
    "one_row": {"rows": 1},
    "no_rows": {"rows": 0},
    "one_feature": {"features": 1},
    "square": {"features": 3},
    "odd_tails": {"rows": 67, "features": 131, "count": 19},
    "softmax": {"post_transform": "SOFTMAX"},
    "softmax_large": {"post_transform": "SOFTMAX", "intercepts": [200, 201, 199]},
    "softmax_zero": {"post_transform": "SOFTMAX_ZERO"},
    "logistic": {"post_transform": "LOGISTIC"},
    "probit": PROBIT | {"accuracy": ROUGH_PROBIT},
}

ml_operator(
    "LinearRegressor",
    regressor,
    SUM,
    [
        *(regression(name, **options) for name, options in SHARED.items()),
        regression("no_intercepts", intercepts=None),
        regression("one_target", count=1),
        regression("one_target_logistic", count=1, post_transform="LOGISTIC"),
        regression("probit_accuracy", tags=IEEE, **PROBIT),
        regression(
            "heavy_ends",
            3,
            MANY_TERMS,
            1,
            X=HeavyEnds(3, MANY_TERMS),
            coefficients=even_factors(MANY_TERMS),
            types=SINGLE,
        ),
        regression("special_values", X=Special(7, 4, share=0.2)),
    ],
    benchmarks=[regression("", 65536, 128, 8)],
)
ml_operator(
    "LinearClassifier",
    classifier,
    SUM,
    [
        *(classification(name, **options) for name, options in SHARED.items()),
        # Shape inference counts the classes by their intercepts.
        classification("no_intercepts", intercepts=None, known_shapes=False),
        classification("string_labels", text=True),
        classification("two_classes", count=2),
        classification("two_classes_logistic", count=2, text=True, post_transform="LOGISTIC"),
        classification("multinomial", multi_class=1, post_transform="SOFTMAX"),
        classification("negative_scores", intercepts=[-30, -31, -29]),
        classification("logistic_large", post_transform="LOGISTIC", intercepts=[-200, 200, 0]),
        classification("many_classes", rows=41, count=301),
    ],
    benchmarks=[classification("", 32768, 128, 10, post_transform="SOFTMAX")],
)
mark("LinearRegressor", CONVENTION, "softmax_zero")
mark("LinearRegressor", IEEE, "softmax_large")
mark("LinearClassifier", CONVENTION)

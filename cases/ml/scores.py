"""From a model's raw scores to its outputs: `post_transform` and the top class."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..math.functions import logistic
from ..sweep import Accuracy, Result, customary

TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")  # in the order of codes
# The usual closed form for the inverse error function is good to two parts in a thousand.
ROUGH_PROBIT = Accuracy(2e-3 / t.FLOAT32.epsilon, 3)
# Scores closer than this share of their scale may change places in float32.
TIE = 64 * t.FLOAT32.epsilon


def _transformed(x: Array, scale: Array, name: str) -> tuple[Array, Array]:
    """The values, and the scale of their errors."""
    if name == "LOGISTIC":
        return logistic(x), 1 + scale / 4
    if name == "PROBIT":
        y = np.vectorize(NormalDist().inv_cdf, otypes=[float])(x)
        return y, scale * math.sqrt(2 * math.pi) * np.exp(y * y / 2)
    e = np.exp(x - x.max(axis=1, keepdims=True))
    y = e / e.sum(axis=1, keepdims=True)
    return y, y * (1 + 2 * scale.max(axis=1, keepdims=True))


def transform(scores: Result, name: str) -> Result:
    if name == "NONE":
        return scores
    y, scale = _transformed(scores.value, scores.scale, name)
    judged = True if scores.judged is None else scores.judged
    if name == "SOFTMAX_ZERO":
        # The text does not say how it differs from SOFTMAX; the name says only at zeros.
        judged = judged & (abs(scores.value) > 1e-5).all(axis=1, keepdims=True)
    return customary(replace(scores, value=y, scale=scale, judged=judged), name == "SOFTMAX_ZERO")


def label(index: Array, labels: Sequence[Any], judged: Array) -> Result:
    text = isinstance(labels[0], str)
    values = np.array(labels, object if text else np.int64)[index]
    return Result(values, judged=judged, type=t.STRING if text else t.INT64)


def top_class(scores: Result, labels: Sequence[Any]) -> Result:
    """Every transform keeps the order of a row. Ties are not specified."""
    ranked = np.sort(scores.value, axis=1)
    clear = ranked[:, -1] - ranked[:, -2] > TIE * scores.scale.max(axis=1)
    return label(scores.value.argmax(axis=1), labels, clear)


def class_labels(count: int, text: bool, integer_attribute: str) -> dict[str, Any]:
    """The attribute, with labels that are neither sorted nor equal to their positions."""
    if text:
        return {"classlabels_strings": [f"{'zéa'[i % 3]}{i}" for i in range(count)]}
    return {integer_attribute: [((1 << 40) + 5, -7, 30)[i % 3] + i for i in range(count)]}

"""SVMRegressor and SVMClassifier: libsvm's models, except that `rho` is added, as converters
store scikit-learn's intercept there. The text gives no formula, so all of it is by convention."""

from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..linalg.product import product
from ..sweep import CONVENTION, FUNCTION, Accuracy, Data, Result, Scenario, customary, mark
from .domain import ml_operator
from .linear import affine
from .scores import TIE, class_labels, label, transform

# libsvm couples pairwise probabilities by an iteration that stops at a residual of 0.005.
COUPLING = Accuracy(0.005 / t.FLOAT32.epsilon, 0)


def kernel(
    x: Array, support_vectors: list[float], kernel_type: str, kernel_params: Sequence[float]
) -> tuple[Array, Array]:
    """Its value for each row and support vector, and the scale of its errors."""
    gamma, coef0, degree = kernel_params
    x = x.astype(np.float64)
    vectors = np.reshape(support_vectors, (-1, x.shape[1])).T
    dot, size = product(x, vectors), product(abs(x), abs(vectors))
    if kernel_type == "POLY":
        return (gamma * dot + coef0) ** degree, (gamma * size + abs(coef0)) ** degree
    if kernel_type == "SIGMOID":
        return np.tanh(gamma * dot + coef0), 1 + gamma * size
    if kernel_type == "RBF":
        norms = (x * x).sum(axis=1, keepdims=True) + (vectors * vectors).sum(axis=0)
        value = np.exp(-gamma * (norms - 2 * dot))
        return value, value * (1 + gamma * norms)
    return dot, size


def decide(values: Array, size: Array, weights: Array, rho: list[float]) -> Result:
    scale = product(size, abs(weights)) + np.abs(rho)
    return Result(product(values, weights) + rho, scale, len(weights))


def regressor(
    x: Array,
    *,
    coefficients: list[float],
    rho: list[float],
    n_supports: int,
    one_class: int,
    kernel_type: str,
    post_transform: str,
    support_vectors: Any = None,
    kernel_params: Sequence[float] = (0, 0, 0),
) -> Result:
    if n_supports:
        values, size = kernel(x, support_vectors, kernel_type, kernel_params)
        score = decide(values, size, np.reshape(coefficients, (-1, 1)), rho)
    else:
        score = affine(x, coefficients, rho, 1)
    if one_class:
        return customary(Result(np.sign(score.value), judged=abs(score.value) > TIE * score.scale))
    return customary(transform(score, post_transform))


def couple(beats: Array) -> Array:
    """The p that sums to 1 and minimizes the sum of (r_ji * p_i - r_ij * p_j)^2, where r_ij is the
    chance that class i beats j: the second method of Wu, Lin and Weng, which libsvm uses."""
    count = beats.shape[1]
    q = np.eye(count) * (beats**2).sum(axis=1)[:, None] - beats * beats.swapaxes(1, 2)
    # The solution has Q * p constant. Adding ones keeps that, and makes Q positive definite.
    rows = np.concatenate([q + 1, np.ones((len(q), count, 1))], axis=2)
    for i in range(count):
        pivot = rows[:, i] / rows[:, i, i, None]
        rows -= rows[:, :, i, None] * pivot[:, None]
        rows[:, i] = pivot
    return np.asarray(rows[:, :, -1] / rows[:, :, -1].sum(axis=1, keepdims=True))


def classifier(
    x: Array,
    *,
    support_vectors: list[float],
    vectors_per_class: list[int],
    coefficients: list[float],
    rho: list[float],
    kernel_type: str,
    post_transform: str,
    kernel_params: Sequence[float] = (0, 0, 0),
    prob_a: Any = None,
    prob_b: Any = None,
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
) -> tuple[Result, Result]:
    labels = classlabels_ints or classlabels_strings
    count = len(labels)
    own = [slice(*ends) for ends in pairwise(accumulate(vectors_per_class, initial=0))]
    # A vector has a coefficient for each class but its own.
    dual = np.reshape(coefficients, (count - 1, -1))
    pairs = list(combinations(range(count), 2))
    weights = np.zeros((dual.shape[1], len(pairs)))
    for pair, (i, j) in enumerate(pairs):
        weights[own[i], pair], weights[own[j], pair] = dual[j - 1, own[i]], dual[i, own[j]]
    scores = decide(*kernel(x, support_vectors, kernel_type, kernel_params), weights, rho)

    first, second = np.transpose(pairs)
    votes = np.eye(count)[np.where(scores.value > 0, first, second)].sum(axis=1)
    winner = votes.argmax(axis=1)  # libsvm gives a tie to the first class
    clear = (abs(scores.value) > TIE * scores.scale).all(axis=1)
    if prob_a is None:
        # One decision value does not settle the two scores of two classes.
        unknown = Result(np.zeros((len(x), 2)), judged=False)
        z = unknown if count == 2 else transform(scores, post_transform)
        return customary(label(winner, labels, clear)), customary(z)

    chance = np.clip(1 / (1 + np.exp(scores.value * prob_a + prob_b)), 1e-7, 1 - 1e-7)
    beats = np.zeros((len(x), count, count))
    beats[:, first, second], beats[:, second, first] = chance, 1 - chance
    p = couple(beats)
    # scikit-learn takes the label from the votes, and libsvm from the probabilities.
    clear &= p[np.arange(len(x)), winner] > np.sort(p, axis=1)[:, -2] + 0.02
    return customary(label(winner, labels, clear)), customary(Result(p, scale=1, accuracy=COUPLING))


def kernel_of(name: str, *parameters: float) -> dict[str, Any]:
    return {"kernel_type": name, "kernel_params": parameters}


RBF = kernel_of("RBF", 0.09375, 0, 0)
KERNELS = {
    "linear": kernel_of("LINEAR", 0.25, 1.5, 3),  # scikit-learn keeps all three for any kernel
    "poly": kernel_of("POLY", 0.125, 0.75, 3),
    "poly_degree_2": kernel_of("POLY", 0.25, -0.5, 2),
    "poly_degree_5": kernel_of("POLY", 0.125, 0, 5),
    "sigmoid": kernel_of("SIGMOID", 0.1875, -0.375, 0),
    "default_kernel": {"kernel_type": None, "kernel_params": [0, 0, 0]},
}


def machine(name: str, rows: int, features: int, vectors: int, **more: Any) -> Scenario:
    support = Data(vectors, features, low=-2, high=2)
    named: dict[str, Any] = {"X": Data(rows, features, low=-3, high=3), "support_vectors": support}
    return Scenario(name, **named | RBF | more)


def regression(
    name: str, rows: int = 17, features: int = 4, vectors: int = 5, **more: Any
) -> Scenario:
    named: dict[str, Any] = {"n_supports": vectors, "coefficients": Data(vectors), "rho": [0.3125]}
    return machine(name, rows, features, vectors, **named | more)


def classification(
    name: str,
    rows: int = 41,
    features: int = 4,
    per_class: Sequence[int] = (2, 4, 3),
    text: bool = False,
    probabilities: bool = False,
    **more: Any,
) -> Scenario:
    count, vectors = len(per_class), sum(per_class)
    pairs = count * (count - 1) // 2
    named = class_labels(count, text, "classlabels_ints") | {
        "vectors_per_class": per_class,
        "coefficients": Data(count - 1, vectors, low=-2, high=2),
        "rho": Data(pairs, low=-0.25, high=0.25),
    }
    if probabilities:
        named |= {"prob_a": Data(pairs, low=-2, high=-1), "prob_b": Data(pairs, low=-0.5, high=0.5)}
    return machine(name, rows, features, vectors, **named | more)


SHARED: dict[str, dict[str, Any]] = {
    "": {},
    **KERNELS,
    "one_row": {"rows": 1},
    "no_rows": {"rows": 0},
    "logistic": {"post_transform": "LOGISTIC"},
}
WIDE_RBF = kernel_of("RBF", 1 / 256, 0, 0)

ml_operator(
    "SVMRegressor",
    regressor,
    FUNCTION,
    [
        *(regression(name, **options) for name, options in SHARED.items()),
        regression("odd_tails", 37, 35, 67, **WIDE_RBF),
        regression("one_class", 41, vectors=2, coefficients=[1, 0.5], rho=[-0.25], one_class=1),
        regression(
            "no_support_vectors",
            n_supports=None,
            support_vectors=None,
            coefficients=Data(4),
            **KERNELS["default_kernel"],
        ),
    ],
    benchmarks=[regression("", 512, 64, 256, **WIDE_RBF)],
)
ml_operator(
    "SVMClassifier",
    classifier,
    FUNCTION,
    [
        *(classification(name, **options) for name, options in SHARED.items()),
        classification("odd_tails", 37, 35, (19, 33, 15), **WIDE_RBF),
        classification("string_labels", text=True),
        classification("softmax", post_transform="SOFTMAX"),
        classification("two_classes", per_class=(3, 4), **KERNELS["linear"]),
        classification("probabilities", probabilities=True),
        classification("probabilities_two_classes", per_class=(3, 4), probabilities=True),
        classification("probabilities_five_classes", per_class=(2, 1, 4, 3, 2), probabilities=True),
    ],
    benchmarks=[classification("", 512, 64, (80, 96, 80), **WIDE_RBF)],
)
mark("SVMRegressor SVMClassifier", CONVENTION)

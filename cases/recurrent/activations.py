"""The activation functions of recurrent layers, and how they take their parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..math.functions import logistic
from ..sweep import CONVENTION

Activation: TypeAlias = Callable[[Array], Array]

# Each with the parameters that it takes, and their defaults. Affine and ScaledTanh have no
# operator to take defaults from.
ACTIVATIONS: dict[str, tuple[Callable[..., Any], dict[str, float | None]]] = {
    "Relu": (lambda x: np.maximum(x, 0), {}),
    "Tanh": (np.tanh, {}),
    "Sigmoid": (logistic, {}),
    "Affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": None, "beta": None}),
    "LeakyRelu": (lambda x, alpha: np.where(x >= 0, x, alpha * x), {"alpha": 0.01}),
    "ThresholdedRelu": (lambda x, alpha: np.where(x >= alpha, x, 0), {"alpha": 1.0}),
    "ScaledTanh": (lambda x, alpha, beta: alpha * np.tanh(beta * x), {"alpha": None, "beta": None}),
    "HardSigmoid": (
        lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
        {"alpha": 0.2, "beta": 0.5},
    ),
    "Elu": (lambda x, alpha: np.where(x >= 0, x, alpha * np.expm1(x)), {"alpha": 1.0}),
    "Softsign": (lambda x: x / (1 + np.abs(x)), {}),
    "Softplus": (lambda x: np.logaddexp(x, 0), {}),
}


def bind(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float], clip: float
) -> list[Activation]:
    """In order, each function consumes the next value of each parameter that it takes."""
    supply = {"alpha": iter(alphas), "beta": iter(betas)}

    def bound(name: str) -> Activation:
        function, defaults = ACTIVATIONS[name]
        taken = {key: next(supply[key], default) for key, default in defaults.items()}
        ready = partial(function, **taken)
        return lambda x: ready(np.clip(x, -clip, clip))

    return [bound(name) for name in names]


def skips_a_function(names: Sequence[str], alphas: Any, betas: Any) -> bool:
    """Is a value given for a function after one that takes none? By the text, that one might use
    it up all the same."""
    for key, given in (("alpha", alphas), ("beta", betas)):
        takes = [key in ACTIVATIONS[name][1] for name in names]
        if given and (False, True) in pairwise(takes):
            return True
    return False


def choose(*names: str) -> dict[str, Any]:
    """The attributes that select these functions, with parameters that all differ."""
    attributes: dict[str, Any] = {"activations": names}
    for key, first in (("alpha", 0.3125), ("beta", 0.40625)):
        count = sum(key in ACTIVATIONS[name][1] for name in names)
        attributes[f"activation_{key}"] = [first + i / 16 for i in range(count)] or None
    by_practice = skips_a_function(
        names, attributes["activation_alpha"], attributes["activation_beta"]
    )
    return attributes | {"tags": CONVENTION if by_practice else ()}

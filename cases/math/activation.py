"""Activation functions, and the gated units built on them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ARITHMETIC,
    BENCHMARK_SIZE,
    BROADCASTS,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    FUNCTION,
    INTEGERS,
    SHAPES,
    TRIVIAL,
    UNSIGNED,
    Data,
    Extreme,
    Result,
    Scenario,
    Special,
    customary,
    exact,
    initializer,
    mark,
    operator,
)
from .functions import erf, logistic
from .unary import NAN, WITH_NAN, near_one, unary


def relu(x: Array) -> Result:
    """What max or a comparison makes of NaN is not specified, here or below. It usually stays."""
    return customary(Result(np.maximum(x, 0)), x != x)


def hard_sigmoid(x: Array, *, alpha: float, beta: float) -> Result:
    y = np.clip(alpha * x + beta, 0, 1)
    return customary(Result(y, scale=abs(beta)), np.isnan(y))


def hard_swish(x: Array) -> Result:
    """The function body holds 1/6 as a float32, which shows in float64."""
    y, other = (x * np.clip(alpha * x + 0.5, 0, 1) for alpha in (1 / 6, float(np.float32(1 / 6))))
    result = Result(y, scale=np.minimum(abs(x), 3), judged=x != -np.inf, alternative=other)
    return customary(result, x != x)


def softplus(x: Array) -> Result:
    """Vector kernels take a multiple of log 2 out of x and add it back, rounding at x's size."""
    return Result(np.logaddexp(x, 0), scale=np.clip(abs(x), 4, 88) / 16)


def elu(x: Array, *, alpha: float) -> Result:
    y = np.where(x < 0, alpha * np.expm1(x), x)
    return customary(Result(y, scale=alpha / 4 * (x < 0)), x != x)


def selu(x: Array, *, alpha: float, gamma: float) -> Result:
    y = gamma * np.where(x > 0, x, alpha * np.expm1(x))
    return customary(Result(y, scale=gamma * alpha / 4 * (x <= 0)), x != x)


def celu(x: Array, *, alpha: float) -> Result:
    y = np.maximum(0, x) + np.minimum(0, alpha * np.expm1(x / alpha))
    return customary(Result(y, scale=alpha / 4 * (x < 0)), x != x)


def leaky_relu(x: Array, *, alpha: float) -> Result:
    return customary(Result(np.where(x < 0, alpha * x, x)), x != x)


def thresholded_relu(x: Array, *, alpha: float) -> Result:
    return Result(np.where(x > alpha, x, 0), judged=x == x)


def shrink(x: Array, *, lambd: float, bias: float) -> Result:
    values, amount = (exact(x), int(bias)) if bias == int(bias) else (x.astype(float), bias)
    y = np.where(x < -lambd, values + amount, np.where(x > lambd, values - amount, 0))
    return Result(y, scale=bias, judged=x == x)


def gated(x: Array, gate: Array) -> Result:
    """x times a gate in [0, 1] that is known to a rounding of 1. At -inf that is inf * 0."""
    return Result(x * gate, scale=np.minimum(abs(x), 20) / 4, judged=~(np.isinf(x) & (gate == 0)))


def gelu(x: Array, *, approximate: str) -> Result:
    if approximate == "tanh":
        # The function body holds these as float32, which shows in float64.
        constants = np.array([2 / math.pi, 0.044715])
        gate, other = (
            (1 + np.tanh(math.sqrt(ratio) * (x + cubic * x**3))) / 2
            for ratio, cubic in (constants, constants.astype(np.float32))
        )
        return replace(gated(x, gate), alternative=x * other)
    return gated(x, (1 + erf(x / math.sqrt(2))) / 2)


def swish(x: Array, *, alpha: float) -> Result:
    return gated(x, logistic(alpha * x))


def prelu(x: Array, slope: Array) -> Result:
    y = np.where(x < 0, exact(slope) * exact(x), exact(x))
    return customary(Result(y, judged=np.isfinite(slope)), x != x)


ALPHAS = {"alpha": {"alpha": 0.375}, "alpha_above_1": {"alpha": 2.5}}
OTHER_SIGNS = {"alpha_negative": {"alpha": -0.75}, "alpha_0": {"alpha": 0.0}}
AT_THRESHOLD = Data(40, step=0.5)

unary("Relu", relu, EXACT, more=NAN)
unary("Sigmoid", near_one(logistic))
unary("Softplus", softplus)
unary("Softsign", lambda x: Result(x / (1 + abs(x)), judged=~np.isinf(x)), ARITHMETIC)
unary("Mish", lambda x: gated(x, np.tanh(np.logaddexp(x, 0))))
unary("HardSwish", hard_swish, ARITHMETIC, low=-5, high=5, more=NAN)
unary(
    "HardSigmoid",
    hard_sigmoid,
    ARITHMETIC,
    low=-4,
    high=4,
    attributes=ALPHAS
    | OTHER_SIGNS
    | {"beta": {"beta": 0.125}, "alpha_and_beta": {"alpha": 0.625, "beta": -0.25}},
    more=NAN,
)
unary("Elu", elu, attributes=ALPHAS | OTHER_SIGNS, more=NAN)
unary("Celu", celu, attributes=ALPHAS, more=NAN)
unary(
    "Selu",
    selu,
    attributes=ALPHAS | {"gamma": {"gamma": 3.0}, "alpha_and_gamma": {"alpha": 0.5, "gamma": -2.0}},
    more=NAN,
)
unary("LeakyRelu", leaky_relu, ARITHMETIC, attributes=ALPHAS | OTHER_SIGNS, more=NAN)
unary("Swish", swish, attributes=ALPHAS | OTHER_SIGNS)
unary(
    "ThresholdedRelu",
    thresholded_relu,
    EXACT,
    attributes=ALPHAS | OTHER_SIGNS,
    more=[Scenario("at_threshold", AT_THRESHOLD, alpha=1.5, types=FLOATS)],
)
unary(
    "Shrink",
    shrink,
    ARITHMETIC,
    attributes={"lambd": {"lambd": 1.25}, "bias": {"bias": 0.75}, "bias_negative": {"bias": -2.0}},
    more=[Scenario("at_threshold", AT_THRESHOLD, lambd=2.0, bias=1.0, types=EVERY)],
)
unary(
    "Gelu",
    gelu,
    attributes={"none": {"approximate": "none"}},
    more=[
        Scenario("tanh", Data(7, 9), approximate="tanh", types=FLOATS),
        Scenario("tanh_large", Data(*SHAPES["large"]), approximate="tanh"),
        Scenario("tanh_extremes", Extreme(), approximate="tanh"),
    ],
)

operator(
    "PRelu",
    prelu,
    ARITHMETIC,
    [
        Scenario("", Data(3, 4, 5), Data(3, 4, 5)),
        *(Scenario(label, Data(*shape), Data(*shape)) for label, shape in SHAPES.items()),
        *(
            Scenario(label, Data(*x), Data(*slope))
            for label, (x, slope) in BROADCASTS.items()
            if np.broadcast_shapes(x, slope) == x
        ),
        Scenario("slope_per_channel", Data(2, 3, 4, 5), Data(3, 1, 1)),
        # A vector lines up with the last axis, even when the channels are as many.
        Scenario("slope_on_last_axis", Data(2, 3, 3), Data(3)),
        Scenario("special_values", Special(pair=0), Special(pair=1), types=FLOATS),
        Scenario("extremes", Extreme(pair=0), Extreme(pair=1), types=EVERY),
        Scenario("nan_propagates", WITH_NAN, Data(19), types=FLOATS, tags=CONVENTION),
    ],
    benchmarks=[Scenario("", Data(16, 64, 64, 64), initializer(64, 1, 1))],
)
mark("PRelu", TRIVIAL, "", "extremes", X=UNSIGNED)
mark("Shrink", TRIVIAL, "", "extremes", input=INTEGERS)
mark("Shrink", TRIVIAL, "special_values")
mark("Shrink ThresholdedRelu Softsign", TRIVIAL, "subnormals")


def gated_unit(name: str, activation: Callable[..., Result], **variants: dict[str, Any]) -> None:
    def oracle(a: Array, b: Array, **attributes: Any) -> Result:
        gate = activation(a, **attributes)
        # An infinite b would turn a gate that may be flushed to zero into NaN.
        judged = gate.judged & ~np.isinf(b)
        other = None if gate.alternative is None else gate.alternative * b
        return Result(gate.value * b, scale=gate.scale * b, judged=judged, alternative=other)

    scenarios = [
        Scenario("", Data(3, 4, 5), Data(3, 4, 5)),
        # A lone gate is kept open, or 16 bits could not tell its result from zero.
        *(
            Scenario(label, Data(*s, low=None if s[1:] else 0.5), Data(*s))
            for label, s in SHAPES.items()
        ),
        *(Scenario(label, Data(7, 9), Data(7, 9), **values) for label, values in variants.items()),
        Scenario("special_values", Special(pair=0), Special(pair=1), types=FLOATS),
        Scenario("extremes", Extreme(60), Data(60), types=FLOATS),
    ]
    large = Data(BENCHMARK_SIZE)
    operator(name, oracle, FUNCTION, scenarios, benchmarks=[Scenario("", large, large)])


gated_unit("SwiGLU", swish, **ALPHAS, **OTHER_SIGNS)
gated_unit("GeGLU", gelu, tanh={"approximate": "tanh"})

"""Activations as exporters spell them out, and chains of bounds."""

from typing import Any

from pytest_onnx_light.core.element_types import FLOAT32, INT32

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import SINGLE_OR_HALF, per_column

WIDE: dict[str, Any] = {"low": -8, "high": 8}


def _gate(g: Sketch, x: Any) -> Any:
    """What multiplies the function of x: in the true form, x itself."""
    return g.form("gate", same=x, other=lambda: g.input(lambda: x.shape), negated=lambda: -x)


def _halved(g: Sketch, x: Any, curve: Any) -> Any:
    gate = _gate(g, x)
    return g.form(
        "half",
        last=lambda: gate * curve * 0.5,
        first=lambda: gate * 0.5 * curve,
        inner=lambda: gate * (curve * 0.5),
        other_first=lambda: gate * 0.6 * curve,
        divided=lambda: gate * curve / 2.0,
        missing=lambda: gate * curve,
    )


def _gelu(g: Sketch, x: Any) -> Any:
    scaled = g.form(
        "root",
        divisor=lambda: x / 1.4142135,
        factor=lambda: x * 0.70710678,
        multiplied=lambda: x * 1.4142135,
        near=lambda: x / 1.41,
    )
    curve = g.op(g.pick("curve", "Erf", "Tanh"), scaled)
    return _halved(g, x, g.form("one", added=lambda: curve + 1.0, taken=lambda: 1.0 - curve))


@pattern(SINGLE_OR_HALF, weight=2)
def gelu(g: Sketch) -> Any:
    return _gelu(g, g.tensor(3))


@pattern(SINGLE_OR_HALF)
def gelu_tanh(g: Sketch) -> Any:
    x = g.tensor(3)
    inner = g.form(
        "cubic",
        power=lambda: (x + g.Pow(x, 3.0) * 0.044715) * 0.7978846,
        products=lambda: (x + x * x * x * 0.044715) * 0.7978846,
        factored=lambda: (x * 0.7978846) * (x * 0.044715 * x + 1.0),
        factored_other=lambda: (x * 0.7978846) * (x * 0.05 * x + 1.0),
        square=lambda: (x + x * x * 0.044715) * 0.7978846,
        other_input=lambda: (x + g.Pow(g.input(*x.shape), 3.0) * 0.044715) * 0.7978846,
        subtracted=lambda: (x - g.Pow(x, 3.0) * 0.044715) * 0.7978846,
    )
    return _halved(g, x, g.op(g.pick("curve", "Tanh", "Erf"), inner) + 1.0)


@pattern(SINGLE_OR_HALF)
def bias_gelu(g: Sketch) -> Any:
    x = g.tensor(3)
    shape = per_column(g, x)
    y = x + g.weight(shape)
    return g.form(
        "gelu",
        spelled_out=lambda: y * (g.Erf(y / 1.4142135) + 1.0) * 0.5,
        node=lambda: g.Gelu(y),
        tanh=lambda: g.Gelu(y, approximate="tanh"),
        unbiased_gate=lambda: x * (g.Erf(y / 1.4142135) + 1.0) * 0.5,
    )


@pattern(weight=2)
def swish(g: Sketch) -> Any:
    x = g.tensor(3)
    gate = _gate(g, x)
    return g.form(
        "as",
        quick_gelu=lambda: gate * g.Sigmoid(x * 1.702),
        sigmoid=lambda: gate * g.Sigmoid(x),
        negative_slope=lambda: gate * g.Sigmoid(x * -0.5),
        fed_slope=lambda: gate * g.Sigmoid(x * g.input()),
        divided=lambda: gate * g.Sigmoid(x / 1.702),
        shifted=lambda: gate * g.Sigmoid(x + 1.702),
        scaled_gate=lambda: (y := x * 1.702) * g.Sigmoid(y),
        exp=lambda: gate / (g.Exp(-x) + 1.0),
        exp_slope=lambda: gate / (g.Exp(-(x * 0.5)) + 1.0),
        exp_other_one=lambda: gate / (g.Exp(-x) + 2.0),
        exp_not_negated=lambda: gate / (g.Exp(x) + 1.0),
        added=lambda: gate + g.Sigmoid(x),
        tanh=lambda: gate * g.Tanh(x),
    )


@pattern(SINGLE_OR_HALF)
def hard_swish(g: Sketch) -> Any:
    x = g.tensor(4, **WIDE)
    if g.flag("node"):
        slopes = g.form("slope", sixth=(1 / 6, 0.5), default=(None, None), near=(0.167, 0.5))
        beta = 0.4 if g.flag("other_beta") else slopes[1]
        return _gate(g, x) * g.HardSigmoid(x, alpha=slopes[0], beta=beta)
    ramp = g.form(
        "ramp",
        clip=lambda: g.Clip(x + 3.0, 0.0, 6.0),
        clip_lower=lambda: g.Clip(x + 3.0, -1.0, 6.0),
        clip_upper=lambda: g.Clip(x + 3.0, 0.0, 5.0),
        relu=lambda: g.Min(g.Relu(x + 3.0), 6.0),
        relu_upper=lambda: g.Min(g.Relu(x + 3.0), 7.0),
        max=lambda: g.Min(g.Max(x + 3.0, 0.0), 6.0),
        subtracted=lambda: g.Clip(x - 3.0, 0.0, 6.0),
    )
    return g.form(
        "sixth",
        last=lambda: _gate(g, x) * ramp / 6.0,
        first=lambda: x * (ramp / 6.0),
        factor=lambda: x * ramp * (1 / 6),
        sigmoid=lambda: ramp / 6.0,
        sigmoid_factor=lambda: ramp * (1 / 6),
        sigmoid_fifth=lambda: ramp * 0.2,
    )


@pattern()
def softplus(g: Sketch) -> Any:
    x = g.tensor(2)
    return g.form(
        "as",
        mish=lambda: _gate(g, x) * g.Tanh(g.Log(g.Exp(x) + 1.0)),
        mish_node=lambda: x * g.Tanh(g.Softplus(x)),
        mish_other_gate=lambda: g.input(*x.shape) * g.Tanh(g.Softplus(x)),
        log=lambda: g.Log(g.Exp(x) + 1.0),
        log_other_one=lambda: g.Log(g.Exp(x) + 1.5),
        sigmoid=lambda: 1.0 / (g.Exp(-x) + 1.0),
        sigmoid_twice=lambda: 2.0 / (g.Exp(-x) + 1.0),
        log_sigmoid=lambda: g.Log(g.Sigmoid(x)),
        softsign=lambda: x / (g.Abs(x) + 1.0),
        softsign_other_one=lambda: x / (g.Abs(x) + 0.5),
        elu=lambda: g.Where(g.Greater(x, 0.0), x, g.Exp(x) - 1.0),
        elu_other_bound=lambda: g.Where(g.Greater(x, 1.0), x, g.Exp(x) - 1.0),
    )


@pattern(crossed="as slope")
def leaky_relu(g: Sketch) -> Any:
    x = g.tensor(3)
    slope = g.form(
        "slope",
        small=0.125,
        steep=2.5,
        negative=-0.5,
        channels=lambda: g.weight(x.shape[1], 1, low=-2, high=2),
        last_axis=lambda: g.weight(x.shape[2], low=-2, high=2),
    )
    return g.form(
        "as",
        max=lambda: g.Max(x, x * slope),
        min=lambda: g.Min(x, x * slope),
        where=lambda: g.Where(g.Less(x, 0.0), x * slope, x),
        relus=lambda: g.Relu(x) - g.Relu(-x) * slope,
        relus_added=lambda: g.Relu(x) + g.Relu(-x) * slope,
        negated_relu=lambda: g.Relu(x) + -g.Relu(-x) * slope,
        abs=lambda: g.Relu(x) + (x - g.Abs(x)) * slope * 0.5,
    )


def _bound(g: Sketch, x: Any, slot: str, low: float, high: float) -> Any:
    return g.form(
        slot,
        clip=lambda: g.Clip(x, low, high),
        relu=lambda: g.Relu(x),
        max=lambda: g.Max(x, low),
        min=lambda: g.Min(x, high),
        clip_above=lambda: g.Clip(x, None, high),
        clip_positive=lambda: g.Clip(x, 1.0, high + 1),
        max_vector=lambda: g.Max(x, g.weight(lambda: x.shape[-1])),
    )


@pattern((FLOAT32, INT32), crossed="first second", framed=True, weight=2)
def bounds(g: Sketch) -> Any:
    g.needs(14)
    return _bound(g, _bound(g, g.tensor(2, **WIDE), "first", -2.0, 5.0), "second", -4.0, 3.0)


@pattern((FLOAT32, INT32))
def bounds_apart(g: Sketch) -> Any:
    """The second bound wins where the two leave no room."""
    g.needs(14)
    x = g.tensor(2, **WIDE)
    return x + g.form(
        "as",
        min_max=lambda: g.Min(g.Max(x, 3.0), 1.0),
        max_min=lambda: g.Max(g.Min(x, 1.0), 3.0),
        clips=lambda: g.Clip(g.Clip(x, -5.0, -2.0), 1.0, 4.0),
        clips_falling=lambda: g.Clip(g.Clip(x, 1.0, 4.0), -5.0, -2.0),
        relu_clip=lambda: g.Clip(g.Relu(x), -5.0, -2.0),
        clip_relu=lambda: g.Relu(g.Clip(x, -5.0, -2.0)) + 1.0,
        relu_fed_clip=lambda: g.Clip(g.Relu(x), g.input(low=-3, high=-1), 4.0),
        higher_rank=lambda: g.Min(g.Max(x, [[[-1.0]]]), 3.0),
        three_operands=lambda: g.Min(g.Max(x, -1.0, g.input(*x.shape)), 3.0),
    )


@pattern(SINGLE_OR_HALF)
def gated_halves(g: Sketch) -> Any:
    b, m, k = g.sizes(3)
    axis = g.pick("axis", -1, 1)
    x = g.input(b, 2 * m if axis == 1 else m, k if axis == 1 else 2 * k)
    half = m if axis == 1 else k
    first, second = g.form(
        "parted",
        split=lambda: g.Split(x, split=[half, half], axis=axis, outputs=2),
        slices=lambda: [g.Slice(x, [i], [i + half], [axis]) for i in (0, half)],
        interleaved=lambda: [g.Slice(x, [i], [2 * half], [axis], [2]) for i in (0, 1)],
    )
    if g.flag("second_gates"):
        first, second = second, first
    gate = g.form(
        "gate",
        swish=lambda: first * g.Sigmoid(first),
        sigmoid=lambda: g.Sigmoid(first),
        gelu=lambda: g.Gelu(first, approximate="tanh"),
        crossed=lambda: second * g.Sigmoid(first),
    )
    return gate * second

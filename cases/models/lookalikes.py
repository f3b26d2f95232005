"""Layer normalisation, Gelu, Softmax and attention spelled out, and patterns one detail away."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..sweep import Data
from ..sweep.models import model
from .parameters import weights

pattern: Callable[..., None] = partial(model, x=Data(2, 8, 8))


def layer_norm(
    label: str,
    mean_axis: int = 2,
    variance_axis: int = 2,
    power: float = 2.0,
    epsilon: float = 1e-5,
    numerator: str = "d",
    affine: tuple[int, ...] = (8,),
    outputs: str = "y",
) -> None:

    text = f"""
        mean = ReduceMean<axes=[{mean_axis}]>(x); d = Sub(x, mean); p = Pow(d, {power})
        var = ReduceMean<axes=[{variance_axis}]>(p); e = Add(var, {epsilon}); s = Sqrt(e)
        n = Div({numerator}, s); g = Mul(n, gain); y = Add(g, shift)"""
    pattern(
        f"layer_norm_{label}", text, outputs=outputs, gain=weights(*affine), shift=weights(*affine)
    )


layer_norm("spelled_out")
layer_norm("large_epsilon", epsilon=0.5)
layer_norm("middle_axis", 1, 1)
layer_norm("mean_on_other_axis", mean_axis=1)
layer_norm("variance_on_other_axis", variance_axis=1)
layer_norm("fourth_power", power=4.0)
layer_norm("uncentred_numerator", numerator="x")
layer_norm("gain_per_row", affine=(8, 1))
layer_norm("with_difference_as_output", outputs="y d")


def rms_norm(label: str, axis: int, power: float) -> None:
    pattern(
        f"rms_norm_{label}",
        f"p = Pow(x, {power}); m = ReduceMean<axes=[{axis}]>(p); e = Add(m, 0.25); s = Sqrt(e); "
        "n = Div(x, s); y = Mul(n, gain)",
        gain=weights(8),
    )


rms_norm("spelled_out", 2, 2.0)
rms_norm("middle_axis", 1, 2.0)
rms_norm("fourth_power", 2, 4.0)


def gelu(label: str, root: float = 1.4142135, one: float = 1.0, half: float = 0.5) -> None:
    pattern(
        f"gelu_{label}",
        f"d = Div(x, {root}); e = Erf(d); a = Add(e, {one}); m = Mul(x, a); y = Mul(m, {half})",
    )


def tanh_gelu(
    label: str, cubic: float = 0.044715, power: float = 3.0, slope: float = 0.7978846
) -> None:
    pattern(
        f"gelu_tanh_{label}",
        f"p = Pow(x, {power}); c = Mul(p, {cubic}); s = Add(x, c); i = Mul(s, {slope}); "
        "t = Tanh(i); a = Add(t, 1.0); h = Mul(x, 0.5); y = Mul(h, a)",
    )


gelu("spelled_out")
gelu("other_divisor", root=1.5)
gelu("other_offset", one=1.25)
gelu("other_factor", half=0.55)
tanh_gelu("spelled_out")
tanh_gelu("other_coefficient", cubic=0.05)
tanh_gelu("square", power=2.0)
tanh_gelu("other_slope", slope=0.75)
pattern(
    "gelu_gate_on_other_input",
    "d = Div(x, 1.4142135); e = Erf(d); a = Add(e, 1.0); m = Mul(other, a); y = Mul(m, 0.5)",
    other=Data(2, 8, 8),
)
pattern("swish_negative_slope", "m = Mul(x, -1.5); s = Sigmoid(m); y = Mul(x, s)")
pattern("hard_swish_other_slope", "s = HardSigmoid<alpha=0.25>(x); y = Mul(x, s)")
pattern(
    "hard_swish_other_bound",
    "a = Add(x, 3.0); c = Clip(a, 0.0, 5.0); m = Mul(x, c); y = Div(m, 6.0)",
)


def spelled_softmax(label: str, max_axis: int, sum_axis: int, keepdims: int = 1) -> None:

    text = f"""
        m = ReduceMax<axes=[{max_axis}]>(x); d = Sub(x, m); e = Exp(d)
        s = ReduceSum<keepdims={keepdims}>(e, [{sum_axis}]); y = Div(e, s)"""
    pattern(f"softmax_{label}", text, x=Data(6, 6))


spelled_softmax("spelled_out", 1, 1)
spelled_softmax("first_axis", 0, 0)
spelled_softmax("maximum_on_other_axis", 0, 1)
spelled_softmax("sum_without_keepdims", 1, 1, keepdims=0)
pattern("softmax_log", "s = Softmax<axis=1>(x); y = Log(s)")


def attention(
    label: str,
    factor: float = 0.5,
    axis: int = 3,
    mask: tuple[int, ...] = (4, 4),
    keys: Any = (0, 1, 3, 2),
    outputs: str = "y",
) -> None:
    """Batch, heads, positions and features are all 4, so that any axis fits."""

    text = f"""
        t = Transpose<perm={list(keys)}>(k); s = MatMul(q, t); f = Mul(s, {factor})
        m = Add(f, bias); p = Softmax<axis={axis}>(m); y = MatMul(p, v)"""
    head = Data(4, 4, 4, 4, low=-1, high=1)
    pattern(f"attention_{label}", text, outputs=outputs, q=head, k=head, v=head, bias=Data(*mask))


attention("spelled_out")
attention("other_scale", factor=-0.75)
attention("softmax_over_queries", axis=2)
attention("bias_per_head", mask=(4, 1, 4))
attention("keys_not_transposed", keys=(0, 2, 1, 3))
attention("with_weights_as_output", outputs="y p")

"""Identities that do not quite hold, and subexpressions that are not quite common."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t

from ..sweep import ARITHMETIC, FUNCTION, IEEE, Data, Special, Values
from ..sweep.models import model
from .layers import relu, softmax

identity: Callable[..., None] = partial(
    model, x=Data(4, 4, nonzero=True), other=Data(4, 4), c=Data(4, 4, type=t.BOOL)
)
integers: Callable[..., None] = partial(model, x=Data(30, low=0, high=99, type=t.INT64))

for op_type, neutral in [("Mul", 1), ("Div", 1), ("Add", 0), ("Sub", 0)]:
    identity(
        f"{op_type.lower()}_by_{neutral}_that_broadcasts",
        f"n = Neg(x); a = {op_type}(n, k); y = Neg(a)",
        lambda x: np.tile(x, (3, 1)),
        ARITHMETIC,
        x=Data(5),
        k=Values([[neutral]] * 3, constant=True),
    )
identity("sub_from_0", "a = Sub(0.0, x); y = Relu(a)", lambda x: relu(-x))
identity("div_of_1", "a = Div(1.0, x); y = Mul(a, other)", lambda x, other: other / x, ARITHMETIC)
identity(
    "div_of_1_raising_rank",
    "a = Div(k, x); y = Mul(a, other)",
    lambda x, other, k: k / x * other,
    ARITHMETIC,
    k=Values([[[1]]], constant=True),
)
identity(
    "mul_by_nearly_all_ones",
    "a = Mul(x, [1.0,1.0,1.0,2.0]); y = Neg(a)",
    lambda x: -x * [1, 1, 1, 2],
)
identity(
    "mul_by_nearly_1", "a = Mul(x, 1.0000076); y = Neg(a)", lambda x: -x * 1.0000076, ARITHMETIC
)
identity(
    "add_of_nearly_0",
    "a = Add(x, 1e-9); y = Neg(a)",
    lambda x: -x - 1e-9,
    ARITHMETIC,
    x=Data(20, low=0, high=1e-8),
)
identity(
    "mul_by_0_of_infinity",
    "a = Mul(x, 0.0); y = Add(a, 1.0)",
    lambda x: x * 0 + 1,
    x=Special(24),
    tags=IEEE,
)
identity(
    "sub_of_itself", "a = Sub(x, x); y = Add(a, 1.0)", lambda x: x - x + 1, x=Special(24), tags=IEEE
)
identity(
    "equal_to_itself",
    "e = Equal(x, x); y = Not(e)",
    lambda x: np.isnan(x),
    x=Special(24),
    tags=IEEE,
    opset=11,
)
identity(
    "not_less_with_nan",
    "l = Less(x, other); y = Not(l)",
    lambda x, other: ~(x < other),
    x=Special(pair=0),
    other=Special(pair=1),
    tags=IEEE,
)
identity(
    "add_then_sub_rounds",
    "a = Add(x, 12582912.0); y = Sub(a, 12582912.0)",  # 1.5 * 2^23, where floats are 1 apart
    lambda x: np.rint(x),
    tags=IEEE,
)
integers("integer_div_then_mul", "d = Div(x, 7); y = Mul(d, 7)", lambda x: x // 7 * 7)
integers("integer_mul_then_div", "m = Mul(x, 3); y = Div(m, 6)", lambda x: x // 2)
integers(
    "integer_div_of_1_then_mul",
    "d = Div(1, x); y = Mul(d, 12)",
    lambda x: 1 // x * 12,
    x=Values([1, 2, 3, 4, 1], type=t.INT64),
)
integers("integer_sum_of_quotients", "a = Div(x, 4); y = Add(a, a)", lambda x: x // 4 * 2)
identity("relu_clip_negative_min", "r = Relu(x); y = Clip(r, -1.0, 2.0)", lambda x: x.clip(0, 2))
identity("relu_clip_positive_min", "r = Relu(x); y = Clip(r, 1.0, 2.0)", lambda x: x.clip(1, 2))
identity(
    "relu_clip_negative_max", "r = Relu(x); y = Clip(r, -2.0, -1.0)", lambda x: relu(x).clip(-2, -1)
)
identity("relu_clip_max_only", 'r = Relu(x); y = Clip(r, "", 2.0)', lambda x: x.clip(0, 2))
identity(
    "clip_clip_disjoint",
    "a = Clip(x, -2.0, -1.0); y = Clip(a, 1.0, 2.0)",
    lambda x: x.clip(-2, -1).clip(1, 2),
)
identity(
    "min_then_larger_max",
    "a = Min(x, 1.0); y = Max(a, 2.0)",
    lambda x: np.maximum(np.minimum(x, 1), 2),
    opset=8,
)
identity(
    "leaky_relu_twice",
    "a = LeakyRelu<alpha=0.5>(x); y = LeakyRelu<alpha=0.5>(a)",
    lambda x: np.where(x < 0, x / 4, x),
)
identity(
    "not_where", "n = Not(c); y = Where(n, x, other)", lambda x, other, c: np.where(c, other, x)
)
identity(
    "not_where_with_not_as_output",
    "n = Not(c); y = Where(n, x, other)",
    lambda x, other, c: (np.where(c, other, x), ~c),
    outputs="y n",
)
identity(
    "where_of_equal_branches_broadcasts",
    "w = Where(c, x, x); y = Neg(w)",
    lambda x, c: np.where(c, -x, -x),
    x=Data(4),
)
identity("neg_twice", "n = Neg(x); y = Neg(n)", lambda x: (x, -x), outputs="y n")
identity(
    "reciprocal_twice",
    "r = Reciprocal(x); y = Reciprocal(r)",
    lambda x: (x, 1 / x),
    ARITHMETIC,
    outputs="y r",
)
identity("sqrt_of_square", "p = Pow(x, 2.0); y = Sqrt(p)", lambda x: abs(x), FUNCTION)
identity("pow_of_pow", "p = Pow(x, 2.0); y = Pow(p, 1.5)", lambda x: abs(x) ** 3, FUNCTION)
identity(
    "neg_reduce_max", "n = Neg(x); y = ReduceMax<axes=[1], keepdims=0>(n)", lambda x: -x.min(1)
)
identity(
    "relu_arg_min",
    "r = Relu(x); y = ArgMin<axis=1, keepdims=0>(r)",
    lambda x: relu(x).argmin(1),
    x=Data(9, 8),
    opset=12,
)
identity(
    "reduce_twice_on_shifted_axes",
    "a = ReduceMax<axes=[0], keepdims=0>(x); y = ReduceMax<axes=[1], keepdims=0>(a)",
    lambda x: x.max((0, 2)),
    x=Data(3, 3, 3),
)
identity("expand_to_smaller_shape", "e = Expand(x, [1,1,4]); y = Neg(e)", lambda x: -x[None])


def twins(label: str, first: str, second: str, oracle: Any, *more: Any, **options: Any) -> None:
    """Two nodes that differ in one detail. Nodes that write graph outputs are seldom merged."""
    text = f"a = {first}; b = {second}; y = Concat<axis=0>(a, b)"
    identity(
        f"twins_differ_in_{label}", text, lambda x: np.concatenate(oracle(x)), *more, **options
    )


twins(
    "float_attribute",
    "LeakyRelu<alpha=0.5>(x)",
    "LeakyRelu<alpha=0.25>(x)",
    lambda x: [np.where(x < 0, alpha * x, x) for alpha in (0.5, 0.25)],
)
twins(
    "default_attribute",
    "Softmax(x)",
    "Softmax<axis=0>(x)",
    lambda x: [softmax(x), softmax(x, 0)],
    FUNCTION,
)
twins("list_attribute", "Transpose<perm=[0,1]>(x)", "Transpose<perm=[1,0]>(x)", lambda x: [x, x.T])
twins(
    "string_attribute",
    'Pad<mode="edge">(x, [1,0,0,0])',
    'Pad<mode="reflect">(x, [1,0,0,0])',
    lambda x: [x[[0, 0, 1, 2, 3]], x[[1, 0, 1, 2, 3]]],
)
twins("input_order", "Sub(x, 1.0)", "Sub(1.0, x)", lambda x: [x - 1, 1 - x], ARITHMETIC)
twins(
    "omitted_input",
    "Clip(x, 1.0)",
    'Clip(x, "", 1.0)',
    lambda x: [np.maximum(x, 1), np.minimum(x, 1)],
)
twins(
    "shape_of_constant",
    "Mul(x, [1.0,2.0,4.0,8.0])",
    "Mul(x, column)",
    lambda x: [x * [1, 2, 4, 8], (x.T * [1, 2, 4, 8]).T],
    column=Values([[1], [2], [4], [8]], constant=True),
)
twins("sign_of_zero", "Div(x, 0.0)", "Div(x, -0.0)", lambda x: [x * np.inf, x * -np.inf], tags=IEEE)
identity(
    "twins_differ_in_tensor_attribute",
    "s = Shape(x); a = ConstantOfShape<value=float[1] {1}>(s); "
    "b = ConstantOfShape<value=float[1] {2}>(s); y = Concat<axis=0>(a, x, b)",
    lambda x: np.concatenate([np.full(x.shape, 1), x, np.full(x.shape, 2)]),
)
identity(
    "twins_differ_in_output_count",
    "a, b = Split(x); d, e, f, g = Split(x); y = Concat<axis=0>(b, e, a, d)",
    lambda x: x[[2, 3, 1, 0, 1, 0]],
)

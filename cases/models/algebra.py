"""Identities that do not quite hold, and subexpressions that are not quite common."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..sweep import IEEE, Data, Special, Values
from ..sweep.models import model

identity: Callable[..., None] = partial(
    model, x=Data(4, 4, nonzero=True), other=Data(4, 4), c=Data(4, 4, type=t.BOOL)
)
integers: Callable[..., None] = partial(model, x=Data(30, low=0, high=99, type=t.INT64))

for op_type, neutral in [("Mul", 1), ("Div", 1), ("Add", 0), ("Sub", 0)]:
    identity(
        f"{op_type.lower()}_by_{neutral}_that_broadcasts",
        f"n = Neg(x); a = {op_type}(n, k); y = Neg(a)",
        x=Data(5),
        k=Values([[neutral]] * 3, constant=True),
    )
identity("sub_from_0", "a = Sub(0.0, x); y = Relu(a)")
identity("div_of_1", "a = Div(1.0, x); y = Mul(a, other)")
identity(
    "div_of_1_raising_rank", "a = Div(k, x); y = Mul(a, other)", k=Values([[[1]]], constant=True)
)
identity("mul_by_nearly_all_ones", "a = Mul(x, [1.0,1.0,1.0,2.0]); y = Neg(a)")
identity("mul_by_nearly_1", "a = Mul(x, 1.0000076); y = Neg(a)")
identity("add_of_nearly_0", "a = Add(x, 1e-9); y = Neg(a)", x=Data(20, low=0, high=1e-8))
identity("mul_by_0_of_infinity", "a = Mul(x, 0.0); y = Add(a, 1.0)", x=Special(24), tags=IEEE)
identity("sub_of_itself", "a = Sub(x, x); y = Add(a, 1.0)", x=Special(24), tags=IEEE)
identity("equal_to_itself", "e = Equal(x, x); y = Not(e)", x=Special(24), tags=IEEE, opset=11)
identity(
    "not_less_with_nan",
    "l = Less(x, other); y = Not(l)",
    x=Special(pair=0),
    other=Special(pair=1),
    tags=IEEE,
)
identity("add_then_sub_rounds", "a = Add(x, 12582912.0); y = Sub(a, 12582912.0)", tags=IEEE)
integers("integer_div_then_mul", "d = Div(x, 7); y = Mul(d, 7)")
integers("integer_mul_then_div", "m = Mul(x, 3); y = Div(m, 6)")
integers(
    "integer_div_of_1_then_mul",
    "d = Div(1, x); y = Mul(d, 12)",
    x=Values([1, 2, 3, 4, 1], type=t.INT64),
)
integers("integer_sum_of_quotients", "a = Div(x, 4); y = Add(a, a)")
identity("relu_clip_negative_min", "r = Relu(x); y = Clip(r, -1.0, 2.0)")
identity("relu_clip_positive_min", "r = Relu(x); y = Clip(r, 1.0, 2.0)")
identity("relu_clip_negative_max", "r = Relu(x); y = Clip(r, -2.0, -1.0)")
identity("relu_clip_max_only", 'r = Relu(x); y = Clip(r, "", 2.0)')
identity("clip_clip_disjoint", "a = Clip(x, -2.0, -1.0); y = Clip(a, 1.0, 2.0)")
identity("min_then_larger_max", "a = Min(x, 1.0); y = Max(a, 2.0)", opset=8)
identity("leaky_relu_twice", "a = LeakyRelu<alpha=0.5>(x); y = LeakyRelu<alpha=0.5>(a)")
identity("not_where", "n = Not(c); y = Where(n, x, other)")
identity("not_where_with_not_as_output", "n = Not(c); y = Where(n, x, other)", outputs="y n")
identity("where_of_equal_branches_broadcasts", "w = Where(c, x, x); y = Neg(w)", x=Data(4))
identity("neg_twice", "n = Neg(x); y = Neg(n)", outputs="y n")
identity("reciprocal_twice", "r = Reciprocal(x); y = Reciprocal(r)", outputs="y r")
identity("sqrt_of_square", "p = Pow(x, 2.0); y = Sqrt(p)")
identity("pow_of_pow", "p = Pow(x, 2.0); y = Pow(p, 1.5)")
identity("neg_reduce_max", "n = Neg(x); y = ReduceMax<axes=[1], keepdims=0>(n)")
identity("relu_arg_min", "r = Relu(x); y = ArgMin<axis=1, keepdims=0>(r)", x=Data(9, 8), opset=12)
identity(
    "reduce_twice_on_shifted_axes",
    "a = ReduceMax<axes=[0], keepdims=0>(x); y = ReduceMax<axes=[1], keepdims=0>(a)",
    x=Data(3, 3, 3),
)
identity("expand_to_smaller_shape", "e = Expand(x, [1,1,4]); y = Neg(e)")


def twins(label: str, first: str, second: str, **options: Any) -> None:
    """Two nodes that differ in one detail. Nodes that write graph outputs are seldom merged."""
    text = f"a = {first}; b = {second}; y = Concat<axis=0>(a, b)"
    identity(f"twins_differ_in_{label}", text, **options)


twins("float_attribute", "LeakyRelu<alpha=0.5>(x)", "LeakyRelu<alpha=0.25>(x)")
twins("default_attribute", "Softmax(x)", "Softmax<axis=0>(x)")
twins("list_attribute", "Transpose<perm=[0,1]>(x)", "Transpose<perm=[1,0]>(x)")
twins("string_attribute", 'Pad<mode="edge">(x, [1,0,0,0])', 'Pad<mode="reflect">(x, [1,0,0,0])')
twins("input_order", "Sub(x, 1.0)", "Sub(1.0, x)")
twins("omitted_input", "Clip(x, 1.0)", 'Clip(x, "", 1.0)')
twins(
    "shape_of_constant",
    "Mul(x, [1.0,2.0,4.0,8.0])",
    "Mul(x, column)",
    column=Values([[1], [2], [4], [8]], constant=True),
)
twins("sign_of_zero", "Div(x, 0.0)", "Div(x, -0.0)", tags=IEEE)
identity(
    "twins_differ_in_tensor_attribute",
    "s = Shape(x); a = ConstantOfShape<value=float[1] {1}>(s); "
    "b = ConstantOfShape<value=float[1] {2}>(s); y = Concat<axis=0>(a, x, b)",
)
identity(
    "twins_differ_in_output_count",
    "a, b = Split(x); d, e, f, g = Split(x); y = Concat<axis=0>(b, e, a, d)",
)

"""What optimisers fold into MatMul and Gemm: biases, scales and Transposes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..sweep import Data
from ..sweep.models import model
from .parameters import variances, weights

# Square, so that a wrong axis still fits.
product: Callable[..., None] = partial(model, x=Data(4, 4), w=weights(4, 4), b=weights(4))
MATMUL = "m = MatMul(x, w); "

for label, left, right, bias in [
    ("row", (4, 4), (4, 4), (4,)),
    ("column", (4, 4), (4, 4), (4, 1)),
    ("scalar", (3, 4), (4, 5), ()),
    ("raising_rank", (3, 4), (4, 5), (2, 1, 5)),
    ("widening_rows", (1, 4), (4, 5), (3, 5)),
    ("widening_columns", (3, 4), (4, 1), (5,)),
    ("vector_first", (4,), (4, 5), (5,)),
    ("vector_first_matrix_bias", (4,), (4, 5), (1, 5)),
    ("vector_second", (4, 4), (4,), (4,)),
    ("rank_3", (2, 3, 4), (4, 5), (5,)),
    ("rank_3_per_row", (2, 3, 4), (4, 5), (3, 5)),
    ("rank_3_per_batch", (2, 3, 4), (4, 5), (2, 1, 1)),
    ("rank_3_weights", (3, 4), (2, 4, 5), (5,)),
]:
    product(
        f"matmul_add_{label}",
        MATMUL + "y = Add(m, b)",
        x=Data(*left),
        w=weights(*right),
        b=weights(*bias),
    )
product("matmul_add_with_product_as_output", MATMUL + "y = Add(b, m)", outputs="y m")
product("matmul_subtracted_from_bias", MATMUL + "y = Sub(b, m)")
product(
    "matmul_scaled_on_all_sides",
    "a = Mul(x, 3.0); v = Div(w, 4.0); m = MatMul(a, v); y = Mul(-2.0, m)",
)
product("matmul_scale_per_column", MATMUL + "y = Mul(m, b)")
product("matmul_scale_per_row", MATMUL + "y = Mul(m, b)", b=weights(4, 1))
product("matmul_scale_on_inner_axis", "a = Mul(x, b); y = MatMul(a, w)")
product("matmul_scale_raising_rank", MATMUL + "y = Mul(m, b)", b=weights(1, 1, 1))
product("matmul_input_scale_raising_rank", "a = Mul(x, b); y = MatMul(a, w)", b=weights(1, 1, 1))
product("matmul_as_divisor", MATMUL + "y = Div(2.0, m)", x=Data(4, 4, low=0.5), w=variances(4, 4))
product(
    "matmul_of_integer_quotient",
    "a = Div(x, 4); y = MatMul(a, w)",
    x=Data(3, 4, low=0, high=30, type=t.INT64),
    w=Data(4, 5, type=t.INT64, constant=True),
    opset=9,
)
product(
    "matmul_batch_norm_rank_3",
    MATMUL + "y = BatchNormalization(m, gain, b, mean, var)",
    x=Data(2, 4, 4),
    gain=weights(4),
    mean=weights(4),
    var=variances(4),
)


def transposed(label: str, perm: list[int], **operands: Any) -> None:
    head = f"t = Transpose<perm={perm}>(x); "
    product(f"transpose_{label}_matmul", head + "y = MatMul(t, w)", **operands)
    product(f"matmul_of_transposed_{label}", head + "y = MatMul(w, t)", **operands)


transposed("matrix", [1, 0])
transposed("matrix_with_vector", [1, 0], w=weights(4))
transposed("batch", [1, 0, 2], x=Data(4, 4, 4), w=Data(4, 4, 4, low=-1, high=1))
transposed("all_axes", [1, 2, 0], x=Data(4, 4, 4), w=Data(4, 4, 4, low=-1, high=1))
product("transpose_vector_matmul", "t = Transpose(x); y = MatMul(t, w)", x=Data(4))
product("transpose_gemm_transposed", "t = Transpose(x); y = Gemm<transA=1, transB=1>(t, w, b)")
product("gemm_with_bias_transpose", "g = Gemm(x, w, b); y = Transpose(g)")
product("gemm_without_bias_sum", "g = Gemm<alpha=2.0, beta=0.25>(x, w); y = Sum(g, b)")
product("gemm_with_bias_add", "g = Gemm<beta=0.25>(x, w, b); y = Add(g, b)")
product("gemm_mul_relu", "g = Gemm(x, w, b); m = Mul(g, -2.0); y = Relu(m)")
product(
    "gemm_shared_weights_transposed_once",
    "y = Gemm(x, w, b); z = Gemm<transB=1>(x, w, b)",
    outputs="y z",
)

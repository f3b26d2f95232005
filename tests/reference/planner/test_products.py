"""MatMul and Gemm with constant weights, and the nodes that they take in."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_onnx_light import ReferenceEvaluator

# Around the edges of a vector, a tile, a strip, a slice of the depth and a block of rows.
SIZES = st.sampled_from([1, 2, 3, 4, 5, 6, 7, 11, 16, 17, 33, 64, 70, 130, 330])
FILTERS = SIZES.filter(lambda n: n > 3)
PRODUCT = ["fused.Product"]


@settings(max_examples=60)
@given(SIZES, FILTERS, SIZES, st.booleans())
def test_bias_scale_residual_and_clip(planned, whole, m, n, k, transposed):
    nodes = f"""v = {"Transpose" if transposed else "Identity"}(w) p = MatMul(x, v) a = Add(b, p)
        s = Mul(a, b2) r = Add(other, s) y = Clip(r, low, high)"""
    constants = {"w": whole(n, k) if transposed else whole(k, n), "b": whole(n)}
    constants |= {"b2": whole(1, n, low=1), "low": np.float32(-20), "high": np.float32(90)}
    assert planned(nodes, {"x": whole(m, k), "other": whole(m, n)}, constants) == PRODUCT


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(("m", "n", "k"), [(1, 70, 700), (13, 17, 5), (300, 130, 40)])
def test_halves_stay_halves(planned, whole, dtype, m, n, k):
    feeds = {"x": whole(m, k, dtype=dtype)}
    constants = {"w": whole(k, n, dtype=dtype), "b": whole(n, dtype=dtype)}
    # The plain nodes round the product before they add to it.
    share = float(ml_dtypes.finfo(dtype).eps)
    assert planned("p = MatMul(x, w) y = Add(p, b)", feeds, constants, share) == PRODUCT


@pytest.mark.parametrize("bias", [(), (1,), (9,), (1, 9)], ids=str)
@pytest.mark.parametrize("trans_b", [0, 1])
def test_gemm(planned, whole, bias, trans_b):
    nodes = f"p = Gemm<alpha = 0.5, beta = -2.0, transB = {trans_b}>(x, w, c) y = Relu(p)"
    constants = {"w": whole(9, 9), "c": whole(*bias)}
    assert planned(nodes, {"x": whole(9, 9, low=-3)}, constants) == PRODUCT


@pytest.mark.parametrize(
    ("nodes", "c", "expected"),
    [
        ("p = Gemm<transA = 1>(x, w) y = Add(p, c)", (8,), ["Gemm", "Add"]),
        ("p = Gemm(x, w, c) y = Relu(p)", (8, 1), ["Gemm", "Relu"]),
        ("p = MatMul(x, w) y = Sub(c, p)", (8,), [*PRODUCT, "Sub"]),
        ("p = MatMul(x, w) y = Mul(p, c)", (8, 1), [*PRODUCT, "Mul"]),
        ("p = MatMul(x, w) y = Add(p, p)", (), [*PRODUCT, "Add"]),
        ("p = MatMul(x, w) r = Relu(p) y = Add(r, c)", (8,), [*PRODUCT, "Add"]),
        ("p = MatMul(x, w) r = Relu(p) y = Mul(r, p)", (), [*PRODUCT, "Relu", "Mul"]),
        ("p = MatMul(x, w) a = Add(p, c) y = Relu(a)", (8, 1), PRODUCT),
        ("p = MatMul(x, w) a = Add(p, c) y = Relu(a)", (3, 8, 8), PRODUCT),
        ("p = MatMul(x, w) y = Add(p, c)", (1, 1, 1, 8), PRODUCT),
        ("v = Transpose<perm = [0, 1]>(w) y = MatMul(x, v)", (), PRODUCT),
        ("p = MatMul(x, w) y = MatMul(p, w)", (), 2 * PRODUCT),
    ],
)
def test_look_alikes(planned, whole, nodes, c, expected):
    constants = {"w": whole(8, 8), "c": whole(*c, low=-5)}
    assert planned(nodes, {"x": whole(8, 8, low=-3)}, constants) == expected


def test_a_product_that_is_also_an_output_is_kept(planned, whole):
    nodes = "p = MatMul(x, w) y = Relu(p)"
    assert planned(nodes, {"x": whole(3, 5)}, {"w": whole(5, 4)}, outputs="y, p") == [
        *PRODUCT,
        "Relu",
    ]


@pytest.mark.parametrize("x", [(5,), (0, 5), (2, 3, 5)], ids=str)
def test_any_rank(planned, whole, x):
    constants = {"w": whole(5, 4), "b": whole(4)}
    assert planned("p = MatMul(x, w) y = Add(p, b)", {"x": whole(*x)}, constants) == PRODUCT


@pytest.mark.parametrize("factor", [0, np.inf, 1, -1])
@pytest.mark.parametrize("last", ["Relu(s)", "Clip(s)", "Identity(s)"])
def test_infinities_and_nan(planned, whole, factor, last):
    x, w = whole(7, 19), whole(19, 19)
    x[1, 18], w[18, 18], w[0, 3] = np.inf, -np.inf, np.nan
    nodes = f"p = MatMul(x, w) a = Add(p, b) s = Mul(a, f) y = {last}"
    constants = {"w": w, "b": whole(19), "f": np.float32(factor)}
    assert planned(nodes, {"x": x}, constants)[:1] == PRODUCT


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8])
@pytest.mark.parametrize(
    ("attributes", "shape", "stays"),
    [
        ("axis = 0, block_size = 32", (11, 20), True),
        ("axis = 1", (20,), True),
        ("axis = 0", (), True),
        ("axis = 1, block_size = 8", (350, 3), False),
        ("axis = 0", (350,), False),
    ],
)
def test_weights_that_are_codes(planned, build, whole, dtype, attributes, shape, stays):
    limits = ml_dtypes.iinfo(dtype)
    codes = {"dtype": dtype, "low": limits.min, "high": limits.max}
    constants = {"q": whole(350, 20, **codes), "zero": whole(*shape, **codes)}
    constants["scale"] = np.float32(2) ** whole(*shape, low=-2, high=1)
    nodes = f"w = DequantizeLinear<{attributes}>(q, scale, zero) y = MatMul(x, w)"
    assert planned(nodes, {"x": whole(9, 350)}, constants) == PRODUCT
    held = ReferenceEvaluator(build(nodes, ["x"], constants))._rewritten.program.main.steps[0]
    assert (held.attributes["weights"].itemsize == 1) == stays

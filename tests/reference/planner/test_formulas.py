"""Gelu, LayerNormalization and attention, as exporters spell them, and their look-alikes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

NUMBERS = {"half": 0.5, "one": 1, "two": 2, "three": 3, "root": 2**0.5, "rough": 1.41, "zero": 0}
NUMBERS |= {"cubic": 0.044715, "linear": (2 / np.pi) ** 0.5, "epsilon": 0.01}
SHARE = 1e-5  # each side is a few roundings, and an exponential of some, from the true value


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def scalars(dtype=np.float32):
    return {name: dtype(number) for name, number in NUMBERS.items()}


ERF = "d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)"
TANH = """h = Mul(x, half) p = Pow(x, three) c = Mul(p, cubic) s = Add(x, c) l = Mul(linear, s)
    t = Tanh(l) a = Add(t, one) y = Mul(h, a)"""


@pytest.mark.parametrize(
    ("nodes", "fuses"),
    [
        (ERF, True),
        (TANH, True),
        (ERF.replace("root", "rough"), False),
        (ERF.replace("Div(x, root)", "Div(root, x)"), False),
        (ERF.replace("Mul(x, a)", "Mul(z, a)"), False),
        (TANH.replace("three", "two"), False),
    ],
)
def test_gelu(planned, nodes, fuses):
    feeds = {"x": 3 * normal(5, 40), "z": normal(40)}
    assert (planned(nodes, feeds, scalars(), SHARE) == ["fused.Gelu"]) == fuses


LAYER = """m = ReduceMean(x, last) d = Sub(x, m) p = Pow(d, two) v = ReduceMean(p, last)
    e = Add(v, epsilon) s = Sqrt(e) n = Div(d, s) g = Mul(n, scale) y = Add(g, bias)"""


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (LAYER, ["LayerNormalization"]),
        (LAYER.replace("Pow(d, two)", "Mul(d, d)"), ["LayerNormalization"]),
        (LAYER.replace("bias", "x"), ["LayerNormalization", "Add"]),
        (LAYER.replace("(p, last)", "(p, first)"), None),
        (LAYER.replace("ReduceMean(x", "ReduceMean<keepdims = 0>(x"), None),
        (LAYER.replace("Sub(x, m)", "Sub(m, x)"), None),
        (LAYER.replace("Div(d, s)", "Div(x, s)"), None),
        (LAYER.replace("epsilon", "positive"), None),
    ],
)
def test_layer_normalization(planned, nodes, expected):
    constants = scalars() | {"last": [-1], "first": [0], "scale": normal(9), "bias": normal(9) + 1}
    constants["positive"] = abs(normal(9))
    ops = planned(nodes, {"x": normal(9, 9)}, constants, SHARE)
    assert ops == expected if expected else "LayerNormalization" not in ops


def test_scale_that_widens_its_input_runs_as_written(planned):
    constants = scalars() | {"last": [-1], "scale": normal(9), "bias": normal(9)}
    planned(LAYER, {"x": normal(4, 1)}, constants, SHARE, refused=True)


HEADS = """tq = Transpose<perm = [0, 2, 1, 3]>(q) tk = Transpose<perm = [0, 2, 3, 1]>(k)
    tv = Transpose<perm = [0, 2, 1, 3]>(v) sq = Mul(half, tq) p = MatMul(sq, tk) d = Div(p, three)
    s = Add(d, mask) w = Softmax(s) o = MatMul(w, tv) y = Transpose<perm = [0, 2, 1, 3]>(o)"""
LENGTHS = st.sampled_from([1, 2, 4, 7, 31, 100, 530])
SIZES = st.sampled_from([1, 5, 32, 70])


@settings(max_examples=40)
@given(LENGTHS.filter(lambda n: n < 200), LENGTHS, SIZES, SIZES, st.integers(0, 3))
def test_attention(planned, queries, keys, size, width, form):
    mask = [(keys,), (queries, keys), (2, 1, 1, keys), (1, 3, queries, keys)][form]
    feeds = {"q": normal(2, queries, 3, size), "k": normal(2, keys, 3, size)}
    feeds |= {"v": normal(1, keys, 3, width), "mask": normal(*mask)}
    assert planned(HEADS, feeds, scalars(), SHARE) == ["fused.Attention"]


PLAIN = "p = MatMul(q, k) s = Add(mask, p) w = Softmax(s) y = MatMul(w, v)"
CLEARED = PLAIN.replace("y = MatMul(w", "n = IsNaN(w) c = Where(n, zero, w) y = MatMul(c")
FLATTENED = PLAIN.replace(
    "w = Softmax(s)", "z = Shape(s) f = Flatten<axis = 2>(s) g = Softmax(f) w = Reshape(g, z)"
)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("nodes", "outcome"),
    [
        (PLAIN, "fused"),
        (CLEARED, "fused"),
        (FLATTENED, "fused"),
        (PLAIN.replace("Softmax", "Softmax<axis = 1>"), "refused"),
        (FLATTENED.replace("axis = 2", "axis = 1"), "refused"),
        (PLAIN.replace("mask", "column"), "refused"),
        (CLEARED.replace("zero", "one"), "kept"),
        (PLAIN.replace("MatMul(w, v)", "MatMul(v, w)"), "kept"),
        (PLAIN.replace("Add(mask, p)", "Div(three, p)"), "kept"),
    ],
)
def test_attention_with_a_row_masked_out(planned, dtype, nodes, outcome):
    q, k, v = abs(normal(3, 2, 8, 8, dtype=dtype))
    mask = np.triu(np.full((8, 8), -np.inf, dtype))
    feeds = {"q": q, "k": k, "v": v, "mask": mask, "column": normal(8, 1, dtype=dtype)}
    share = 80 * np.finfo(dtype).eps / 8  # plain nodes round scores of up to 10, twice
    ops = planned(nodes, feeds, scalars(dtype), max(share, SHARE), refused=outcome == "refused")
    assert (ops == ["fused.Attention"]) == (outcome != "kept")

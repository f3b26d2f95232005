"""The vector rows of the attention operators against their plain twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

SIZES = st.sampled_from([1, 2, 3, 7, 8, 9, 33, 40])
LENGTHS = st.sampled_from([1, 3, 4, 17, 96, 110])


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def assert_close(plain, fast):
    for outputs in fast:
        for actual, expected in zip(outputs, plain, strict=True):
            # A few dozen roundings of terms of order 1.
            np.testing.assert_allclose(actual, expected, rtol=2e-6, atol=2e-6)


@given(LENGTHS, LENGTHS, SIZES, st.booleans(), st.sampled_from([-1, 5]), st.integers(-1, 3))
def test_attention(twins, queries, keys, size, causal, window, mode):
    mask = np.where(uniform(queries, keys) > -0.5, uniform(1, keys), -np.inf)
    mask[0] = -np.inf
    inputs = uniform(2, 4, queries, size), uniform(2, 2, keys, size), uniform(2, 2, keys, 9), mask
    options = {"is_causal": causal, "left_window_size": window, "softcap": 2.0 * (size % 2)}
    if mode >= 0:
        options |= {"outputs": 4, "qk_matmul_output_mode": mode}
    assert_close(*twins("Attention", *inputs, **options))


def test_a_nan_query_spoils_its_own_row_alone(twins):
    q, k = uniform(1, 1, 5, 4), uniform(1, 1, 11, 4)
    q[0, 0, 2, 1] = np.nan
    plain, fast = twins("Attention", q, k, k)
    assert np.isnan(plain[0][0, 0, :, 0]).tolist() == [False, False, True, False, False]
    assert_close(plain, fast)


@given(SIZES, LENGTHS, st.booleans())
def test_rotary_embedding(twins, pairs, length, interleaved):
    cos, sin = uniform(2, 2, length, pairs)
    options = {"interleaved": interleaved, "rotary_embedding_dim": 2 * pairs}
    assert_close(*twins("RotaryEmbedding", uniform(2, 9, length, 82), cos, sin, **options))


@given(SIZES, SIZES, st.sampled_from(["linear", "gated", "delta", "gated_delta"]))
def test_linear_attention(twins, d_k, d_v, rule):
    inputs = [uniform(2, 6, 4 * d_k), uniform(2, 6, 2 * d_k) / d_k**0.5, uniform(2, 6, 2 * d_v)]
    inputs.append(uniform(2, 2, d_k, d_v))
    inputs.append(-abs(uniform(2, 6, 2 * d_k)) if "gated" in rule else None)
    inputs.append(abs(uniform(2, 6, 2)) if "delta" in rule else None)
    options = {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": rule, "outputs": 3}
    assert_close(*twins("LinearAttention", *inputs, **options))


@given(LENGTHS, st.integers(1, 5), st.integers(1, 3), st.sampled_from(["none", "silu"]))
def test_causal_conv(twins, length, taps, dilation, activation):
    inputs = uniform(2, 90, length), uniform(90, 1, taps), uniform(90)
    options = {"dilation": dilation, "activation": activation, "outputs": 2}
    assert_close(*twins("CausalConvWithState", *inputs, **options))

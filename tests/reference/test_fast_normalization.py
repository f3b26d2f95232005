"""The vector Softmax and normalizations against the plain ones."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

DTYPES = st.sampled_from([np.float32, np.float32, np.float16, ml_dtypes.bfloat16])
SPECIALS = st.lists(st.sampled_from([np.nan, np.inf, -np.inf, -np.inf]), max_size=1)


@st.composite
def tensors(draw, dtypes=DTYPES, means=(0,)):
    long_axis = draw(st.integers(1, 70) | st.sampled_from([300, 1031, 4101]))
    shape = draw(st.permutations([long_axis, draw(st.integers(1, 40)), draw(st.integers(1, 2))]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    misalignment = draw(st.integers(0, 3))
    flat = rng.uniform(-4, 4, np.prod(shape) + misalignment) + draw(st.sampled_from(means))
    for special in draw(SPECIALS):
        flat[rng.integers(flat.size)] = special
    return flat.astype(draw(dtypes))[misalignment:].reshape(shape)


def parameters(x, shape, count):
    return list(np.random.default_rng(0).uniform(0.5, 1, (count, *shape)).astype(x.dtype))


def assert_twins_agree(results, rtol=0.0, atol=0.0):
    """The tolerances are for the arithmetic; one step of the result's type comes on top."""
    plain, fast = results
    for outputs in fast:
        for actual, expected in zip(outputs, plain, strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            info = ml_dtypes.finfo(expected.dtype)
            tolerances = rtol + float(info.eps), atol + float(info.smallest_subnormal)
            np.testing.assert_allclose(actual.astype(float), expected.astype(float), *tolerances)


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax"])
@settings(max_examples=40)
@given(x=tensors(means=(0, -1000, 1000)), axis=st.sampled_from([0, 1, 2, 2]))
def test_softmax(twins, op_type, x, axis):
    # x - max is below 8, so rounding it moves an exponential by 4 ulps; the sum adds a few.
    assert_twins_agree(twins(op_type, x, axis=axis), rtol=1e-6)


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("shape", [(3, 101, 3), (2, 32, 2, 3), (1, 5003, 7), (0, 40, 2)])
def test_softmax_of_a_few_long_columns(twins, op_type, shape):
    x = np.random.default_rng(0).uniform(-4, 4, shape).astype(np.float32)
    assert_twins_agree(twins(op_type, x, axis=1), rtol=1e-6)


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("masked", [0, 40])
def test_softmax_down_to_subnormals_and_zero(twins, op_type, axis, masked):
    gaps = np.float32([*range(150), 3e38, np.inf])
    x = np.stack([np.zeros_like(gaps), -gaps, *[np.full_like(gaps, -np.inf)] * masked], axis)
    assert_twins_agree(twins(op_type, x, axis=axis), rtol=3e-7)


@pytest.mark.parametrize(
    ("op_type", "count", "outputs"),
    [("LayerNormalization", 2, 3), ("LayerNormalization", 1, 1), ("RMSNormalization", 1, 1)],
)
@settings(max_examples=25)
@given(x=tensors(means=(0, 10_000)), axis=st.integers(0, 2))
def test_layer(twins, op_type, count, outputs, x, axis):
    results = twins(op_type, x, *parameters(x, x.shape[axis:], count), axis=axis, outputs=outputs)
    # Three roundings in float, of terms near 1 that the bias may cancel.
    assert_twins_agree(results, rtol=2e-7, atol=3e-7)


@pytest.mark.parametrize("size", [3e38, 1e-42])
def test_layer_at_the_ends_of_the_range(twins, size):
    x = np.float32([[-size, size, size, size] * 5])
    plain, fast = twins("LayerNormalization", x, np.ones(20, np.float32), epsilon=0.0)
    for (y,) in (plain, *fast):
        np.testing.assert_allclose(y[0, :2], [-(3**0.5), 3**-0.5], rtol=2e-7)


@pytest.mark.parametrize(
    ("op_type", "count", "options"),
    [
        ("BatchNormalization", 4, {}),
        ("BatchNormalization", 4, {"training_mode": 1, "outputs": 3}),
        ("InstanceNormalization", 2, {}),
        ("LpNormalization", 0, {"axis": 1}),
    ],
)
@settings(max_examples=15)
@given(x=tensors(DTYPES | st.just(np.float64), means=(0, 10_000)))
def test_channels(twins, op_type, count, options, x):
    # Both work in double, and differ in the order of sums of terms up to 10,000.
    assert_twins_agree(twins(op_type, x, *parameters(x, x.shape[1:2], count), **options), atol=1e-9)

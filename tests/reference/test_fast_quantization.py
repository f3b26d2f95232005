import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_onnx_light.core.values import is_identical

SEEDS = st.integers(0, 2**32 - 1)
LENGTHS = st.integers(1, 70)
FLOATS = st.sampled_from([np.float32, np.float16, ml_dtypes.bfloat16])
BYTES = st.sampled_from([np.int8, np.uint8])
CODES = [np.int8, np.uint8, np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2]
# The attributes, and the scale's shape, for x of shape (3, n).
GRANULARITIES = st.sampled_from(
    [
        ({}, lambda n: ()),
        ({"axis": 0}, lambda n: (3,)),
        ({"axis": 1}, lambda n: (n,)),
        ({"axis": 0, "block_size": 2}, lambda n: (2, n)),
        ({"axis": 1, "block_size": 11}, lambda n: (3, -(-n // 11))),
    ]
)


def codes(rng, dtype, shape):
    limits = ml_dtypes.iinfo(dtype)
    return np.asarray(rng.integers(limits.min, limits.max + 1, shape)).astype(dtype)


def scales(rng, dtype, shape):
    return np.asarray(rng.choice([0.5, 2, 0.37, 1e-3], shape)).astype(dtype)


def assert_same_bits(results):
    plain, builds = results
    assert all(is_identical(fast, plain) for fast in builds)


@pytest.mark.parametrize("code", CODES)
@given(seed=SEEDS, n=LENGTHS, dtype=FLOATS, precision=FLOATS, granularity=GRANULARITIES)
def test_quantize_and_dequantize(twins, code, seed, n, dtype, precision, granularity):
    rng = np.random.default_rng(seed)
    attributes, shape = granularity
    x = rng.integers(-600, 600, (3, n)) / 4
    x[0, :4] = [np.nan, np.inf, -np.inf, 6e4][:n]
    parameters = scales(rng, precision, shape(n)), codes(rng, code, shape(n))
    assert_same_bits(twins("QuantizeLinear", x.astype(dtype), *parameters, **attributes))
    assert_same_bits(twins("DequantizeLinear", codes(rng, code, (3, n)), *parameters, **attributes))


@given(seed=SEEDS, n=LENGTHS, dtype=FLOATS)
def test_dequantize_int32(twins, seed, n, dtype):
    rng = np.random.default_rng(seed)
    assert_same_bits(twins("DequantizeLinear", codes(rng, np.int32, n), scales(rng, dtype, ())))


@given(seed=SEEDS, n=LENGTHS | st.just(300_001))
def test_dynamic_quantize(twins, seed, n):
    x = np.random.default_rng(seed).standard_normal(n, np.float32)
    x[seed % n] = np.nan
    assert_same_bits(twins("DynamicQuantizeLinear", x, outputs=3))


@pytest.mark.parametrize("m", [1, 3, 9])
@given(seed=SEEDS, k=st.integers(1, 600), n=LENGTHS, left=BYTES, right=BYTES)
def test_integer_products(twins, m, seed, k, n, left, right):
    rng = np.random.default_rng(seed)
    rows, columns = [(m,), ()][seed % 2], [(n,), ()][seed % 3 % 2]
    a = codes(rng, left, (m, k)), scales(rng, np.float32, rows), codes(rng, left, rows)
    b = codes(rng, right, (k, n)), scales(rng, np.float32, columns), codes(rng, right, columns)
    assert_same_bits(twins("MatMulInteger", a[0], b[0], a[2], b[2]))
    assert_same_bits(twins("QLinearMatMul", *a, *b, np.float32(512), codes(rng, right, ())))


@given(seed=SEEDS, m=LENGTHS, k=st.integers(1, 9), n=st.sampled_from([1, 2, 70]))
def test_stacks_of_integer_products(twins, seed, m, k, n):
    rng = np.random.default_rng(seed)
    a, b = codes(rng, np.int8, (2, 1, m, k)), codes(rng, np.uint8, (3, k, n))
    zero_points = codes(rng, np.int8, (2, 1, m, 1)), codes(rng, np.uint8, (3, 1, n))
    assert_same_bits(twins("MatMulInteger", a, b, *zero_points))


@pytest.mark.parametrize("m", [1, 5])
def test_integer_sums_are_exact_past_float32_and_wrap(twins, m):
    k = 40_001
    a, b = np.full((m, k), 255, np.uint8), np.full((k, 9), 255, np.uint8)
    plain, builds = twins("MatMulInteger", a, b)
    for (y,) in [plain, *builds]:
        np.testing.assert_array_equal(y, np.full((m, 9), 255 * 255 * k - 2**32))

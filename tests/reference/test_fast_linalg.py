"""The vector matrix products, and the conversions around them, against their plain twins."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

# Around the edges of a vector, a tile, a panel, a slice of the depth and a packed block.
SIZES = st.sampled_from([0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 25, 33, 49, 70, 257, 300])
TYPES = st.sampled_from([np.float32, np.float32, np.float64, np.float16, ml_dtypes.bfloat16])
CONSTANTS = st.sampled_from([(), (1,)])


def whole_numbers(shape, dtype):
    """Every sum of their products is exact, in any order. They start off a vector's alignment."""
    values = np.random.default_rng(shape).integers(-9, 10, int(np.prod(shape)) + 1)
    return values.astype(dtype)[1:].reshape(shape)


def assert_all_equal(plain, fast):
    for outputs in fast:
        assert outputs[0].dtype == plain[0].dtype
        np.testing.assert_array_equal(outputs[0].astype(float), plain[0].astype(float), strict=True)


@settings(max_examples=120)
@given(SIZES, SIZES, SIZES, st.booleans(), st.booleans(), TYPES, CONSTANTS, st.integers(0, 3))
def test_gemm(twins, m, n, k, trans_a, trans_b, dtype, constants, bias):
    a = whole_numbers((k, m) if trans_a else (m, k), dtype)
    b = whole_numbers((n, k) if trans_b else (k, n), dtype)
    c = [None, *(whole_numbers(shape, dtype) for shape in [(n,), (m, 1), (m, n)])][bias]
    options = {"transA": trans_a, "transB": trans_b, "constants": constants}
    assert_all_equal(*twins("Gemm", a, b, c, **options))


@settings(max_examples=30)
@given(SIZES, SIZES, st.sampled_from([4096, 4097, 5003]), st.booleans(), st.booleans())
def test_gemm_with_a_long_inner_axis(twins, m, n, k, trans_a, trans_b):
    m, n = m % 50, n % 50
    a = whole_numbers((k, m) if trans_a else (m, k), np.float32)
    b = whole_numbers((n, k) if trans_b else (k, n), np.float32)
    c = whole_numbers((m, n), np.float32)
    assert_all_equal(*twins("Gemm", a, b, c, transA=trans_a, transB=trans_b))


@given(SIZES, SIZES, SIZES, st.sampled_from([(), (3,), (2, 1)]), TYPES, CONSTANTS)
def test_batches(twins, m, n, k, batch, dtype, constants):
    a, b = whole_numbers((*batch, m, k), dtype), whole_numbers((3, k, n), dtype)
    assert_all_equal(*twins("MatMul", a, b, constants=constants))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("m", "n", "k"), [(150, 131, 600), (2, 2100, 700), (2100, 1, 700), (50, 5, 4500), (70, 20, 600)]
)
def test_rounding_is_small_and_the_same_on_any_threads(twins, m, n, k, dtype):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(m, k)).astype(dtype), random.normal(size=(k, n)).astype(dtype)
    plain, fast = twins("MatMul", a, b)
    bound = np.sqrt(k) * np.finfo(dtype).eps * (abs(a) @ abs(b))
    for (y,) in fast:
        assert (abs(y - plain[0]) <= bound).all()


@pytest.mark.parametrize("m", [1, 7])
@pytest.mark.parametrize("trans_b", [0, 1])
def test_infinities_and_nan_stay_in_their_rows_and_columns(twins, m, trans_b):
    a, b = whole_numbers((m, 19), np.float32), whole_numbers((19, 19), np.float32)
    a[1:2, 18], b[18, 18], b[0, 3] = np.inf, -np.inf, np.nan
    assert_all_equal(*twins("Gemm", a, b, transB=trans_b))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_half_is_widened_and_rounded_alike(twins, dtype):
    a = np.arange(2**16, dtype=np.uint16).view(dtype)[3:, None]
    with np.errstate(invalid="ignore"):
        assert_all_equal(*twins("MatMul", a, np.array([[1, 1.5, 0.375]], dtype)))

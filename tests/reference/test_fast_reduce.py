"""The vector reductions against the plain ones, across vectors, bundles, pieces and threads."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

DTYPES = [np.float32, np.float32, np.float16, ml_dtypes.bfloat16, np.float64]
SUMS = ["Sum", "Mean", "L1", "L2", "SumSquare", "LogSumExp"]


@st.composite
def tensors(draw):
    long_axis = draw(st.integers(1, 70) | st.sampled_from([1031, 17001]))
    shape = draw(st.permutations([long_axis, *draw(st.lists(st.integers(1, 9), max_size=2))]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    misalignment = draw(st.integers(0, 3))
    # Eighths, so that there are ties and sums are exact in any order.
    flat = rng.integers(-20, 21, np.prod(shape) + misalignment) / 8
    for special in draw(st.lists(st.sampled_from([np.nan, np.inf, -np.inf, -0.0]), max_size=2)):
        flat[rng.integers(flat.size)] = special
    return flat.astype(draw(st.sampled_from(DTYPES)))[misalignment:].reshape(shape)


def assert_twins_agree(results, ulps=0, atol=0.0):
    (plain,), fast = results
    rtol = ulps * float(ml_dtypes.finfo(plain.dtype).eps) if ulps else 0
    for (actual,) in fast:
        assert (actual.dtype, actual.shape) == (plain.dtype, plain.shape)
        np.testing.assert_allclose(actual.astype(float), plain.astype(float), rtol, atol)


@pytest.mark.parametrize("name", [*SUMS, "Max", "Min", "Prod"])
@settings(max_examples=25)
@given(x=tensors(), data=st.data())
def test_reduction(twins, name, x, data):
    axes = data.draw(st.lists(st.integers(0, x.ndim - 1), min_size=1, unique=True))
    if name == "Prod":  # signs alone, whose product stays in range
        x = np.where(np.isfinite(x), np.copysign(1, x), x).astype(x.dtype)
    # The fast exponentials are float's, and their relative error is the logarithm's absolute one.
    atol = 3e-7 if name == "LogSumExp" and x.dtype != np.float64 else 0
    assert_twins_agree(twins(f"Reduce{name}", x, axes), ulps=int(name in SUMS), atol=atol)


@pytest.mark.parametrize("name", ["Mean", "L2", "Max", "LogSumExp"])
@pytest.mark.parametrize("shape", [(3001, 5, 7), (41, 3, 100), (3, 2, 1023)])
def test_many_small_blocks_of_columns(run_node, twins, name, shape):
    """Against rows too, since the plain kernel joins the blocks in the same way."""
    x = np.random.default_rng(0).integers(8, 41, shape).astype(np.float32) / 8
    plain, fast = twins(f"Reduce{name}", x, [1], keepdims=0)
    as_rows = run_node(f"Reduce{name}", x.swapaxes(1, 2), [2], keepdims=0)
    assert_twins_agree((as_rows, [plain, *fast]), ulps=2)


@pytest.mark.parametrize("op_type", ["ArgMax", "ArgMin"])
@settings(max_examples=40)
@given(x=tensors(), axis=st.integers(0, 5), last=st.integers(0, 1))
def test_position_of_extreme(twins, op_type, x, axis, last):
    assert_twins_agree(twins(op_type, x, axis=axis % x.ndim, select_last_index=last))


@settings(max_examples=60)
@given(x=tensors(), k=st.sampled_from([1, 2, 5, 16, 17, 90]), largest=st.integers(0, 1))
def test_top_k(twins, x, k, largest):
    x = np.moveaxis(x, np.argmax(x.shape), -1)
    x = x * np.linspace(1, 2, x.shape[-1]).round(1).astype(x.dtype)  # so that late ones win too
    ranks = np.unique(x.astype(float), return_inverse=True)[1].reshape(x.shape)  # NaN is greatest
    expected = np.argsort(-ranks if largest else ranks, kind="stable")[..., :k]
    plain, fast = twins("TopK", x, [expected.shape[-1]], largest=largest, outputs=2)
    for values, indices in (plain, *fast):
        np.testing.assert_array_equal(indices, expected)
        assert values.tobytes() == np.take_along_axis(x, expected, -1).tobytes()


@pytest.mark.parametrize("op_type", ["CumSum", "CumProd"])
@settings(max_examples=25)
@given(x=tensors(), axis=st.integers(0, 5), exclusive=st.integers(0, 1), reverse=st.integers(0, 1))
def test_scan(twins, op_type, x, axis, exclusive, reverse):
    # The fast loop rounds to 16 bits by way of float.
    results = twins(op_type, x, axis % x.ndim, exclusive=exclusive, reverse=reverse)
    assert_twins_agree(results, ulps=int(x.itemsize == 2))


@pytest.mark.parametrize("shape", [(1_000_003, 1), (300_001, 3)])
def test_a_long_sum_is_rounded_once(twins, shape):
    plain, fast = twins("ReduceSum", np.full(shape, 0.1, np.float32), [0])
    for (total,) in (plain, *fast):
        assert (total == np.float32(float(np.float32(0.1)) * shape[0])).all()


@pytest.mark.parametrize(
    ("op_type", "row", "expected"),
    [
        ("ReduceL2", [2.0**100] * 64, 2.0**103),
        ("ReduceL2", [2.0**-100] * 64, 2.0**-97),
        ("ReduceProd", [2.0**100, 2.0**-100] * 200, 1),
    ],
)
def test_partial_results_may_leave_the_range_of_float(twins, op_type, row, expected):
    plain, fast = twins(op_type, np.float32(row))
    assert {y.item() for (y,) in (plain, *fast)} == {expected}

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from pytest_onnx_light.core.draws import Draws

# The greatest error in float32, in ulps. 16-bit results may differ by their one rounding.
UNARY = {"Abs": 0, "Relu": 0, "Sqrt": 0, "Exp": 2, "Sigmoid": 4, "Erf": 8}
BINARY = {"Add": 0, "Sub": 0, "Mul": 0, "Div": 0}
TYPES = [np.float32, np.float16, bfloat16]
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, 88.72, 88.73, -87.4, -103.9, -104.1, 3.92]


def ulps_apart(a, b):
    """Floats in the order of their values are integers in theirs."""
    with np.errstate(invalid="ignore"):
        nan = np.isnan(a)
        assert (nan == np.isnan(b)).all()
    bits = [x[~nan].view(f"i{x.itemsize}").astype(np.int64) for x in (a, b)]
    ranks = [np.where(x < 0, -(1 << 8 * a.itemsize - 1) - x, x) for x in bits]
    return np.abs(ranks[0] - ranks[1]).max(initial=0)


def check(twins, op_type, *inputs):
    [plain], builds = twins(op_type, *inputs)
    limit = (UNARY | BINARY)[op_type]
    for [fast] in builds:
        assert ulps_apart(fast, plain) <= (limit if plain.itemsize == 4 else min(limit, 1))


def whole_range(dtype, name):
    if dtype is not np.float32:
        return Draws(name).permutation(1 << 16).astype(np.uint16).view(dtype)
    draws = Draws(name)
    anywhere = draws.bits(1 << 15).view(np.float32)
    return np.concatenate(
        [np.float32(SPECIAL), anywhere, draws.uniform([1 << 16], -6, 6).astype("f4")]
    )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("op_type", UNARY | BINARY)
def test_over_the_whole_range(twins, op_type, dtype):
    check(twins, op_type, *(whole_range(dtype, name) for name in "ab"[: 1 + (op_type in BINARY)]))


@given(data=st.data(), op_type=st.sampled_from([*UNARY, *BINARY]), dtype=st.sampled_from(TYPES))
def test_lengths_alignments_and_broadcasts(twins, data, op_type, dtype):
    rows, length = data.draw(st.integers(1, 3)), data.draw(st.integers(0, 70))

    def operand(name):
        shape = data.draw(st.sampled_from([(rows, length), (length,), (rows, 1), ()]))
        start = data.draw(st.integers(0, 7))
        return whole_range(dtype, name)[start : start + int(np.prod(shape))].reshape(shape)

    check(twins, op_type, *map(operand, "ab"[: 1 + (op_type in BINARY)]))

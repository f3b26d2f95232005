"""The tiled copy, on shapes that span several tiles, vectors and threads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_onnx_light.core.values import is_identical

DTYPES = [np.uint8, np.float16, np.float32, np.int64, np.complex128]


def random_bits(shape, dtype, misalignment=0):
    size = np.dtype(dtype).itemsize
    data = np.random.default_rng(0).bytes((int(np.prod(shape)) + misalignment) * size)
    return np.frombuffer(data, dtype)[misalignment:].reshape(shape)


@st.composite
def tensors(draw, dtype):
    long_axes = draw(st.lists(st.integers(1, 300), min_size=2, max_size=2))
    shape = draw(st.permutations(long_axes + draw(st.lists(st.integers(1, 4), max_size=2))))
    return random_bits(shape, dtype, draw(st.integers(0, 3)))


def assert_all_give(results, expected):
    plain, fast = results
    for outputs in (plain, *fast):
        assert is_identical(outputs, [expected])


@pytest.mark.parametrize("dtype", DTYPES)
@given(data=st.data())
def test_transpose(twins, dtype, data):
    x = data.draw(tensors(dtype))
    perm = data.draw(st.permutations(range(x.ndim)))
    assert_all_give(twins("Transpose", x, perm=perm), x.transpose(perm))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 9, 17])
def test_transpose_of_few_channels(twins, dtype, channels):
    for shape in ((2, channels, 9001), (2, 9001, channels)):
        x = random_bits(shape, dtype, 1)
        assert_all_give(twins("Transpose", x, perm=[0, 2, 1]), x.transpose(0, 2, 1))


@given(x=st.sampled_from(DTYPES).flatmap(tensors), data=st.data())
def test_slice(twins, x, data):
    steps = [data.draw(st.sampled_from([1, 1, 2, -1, -3])) for _ in x.shape]
    starts = [1 if step > 0 else -1 for step in steps]
    ends = [1000 * step for step in steps]
    expected = x[tuple(map(slice, starts, ends, steps))]
    assert_all_give(twins("Slice", x, starts, ends, range(x.ndim), steps), expected)


@given(x=st.sampled_from(DTYPES).flatmap(tensors), data=st.data())
def test_tile(twins, x, data):
    repeats = [data.draw(st.integers(1, 2)) for _ in x.shape]
    assert_all_give(twins("Tile", x, repeats), np.tile(x, repeats))


@given(
    x=st.sampled_from(DTYPES).flatmap(tensors),
    mode=st.sampled_from(["constant", "reflect", "edge", "wrap"]),
    data=st.data(),
)
def test_pad(twins, x, mode, data):
    pads = np.array([data.draw(st.integers(0, 2)) for _ in 2 * x.shape])
    pads[data.draw(st.integers(0, len(pads) - 1))] += data.draw(st.integers(0, 9))
    assert_all_give(twins("Pad", x, pads, mode=mode), np.pad(x, pads.reshape(2, -1).T, mode))


@given(x=st.sampled_from(DTYPES).flatmap(tensors), data=st.data())
def test_gather(twins, x, data):
    axis = data.draw(st.integers(0, x.ndim - 1))
    size, rng = x.shape[axis], np.random.default_rng(1)
    indices = rng.integers(-size, size, size + 1)
    assert_all_give(twins("Gather", x, indices, axis=axis), x.take(indices, axis))
    indices = rng.integers(-size, size, x.shape)
    expected = np.take_along_axis(x, indices, axis)
    assert_all_give(twins("GatherElements", x, indices, axis=axis), expected)


@pytest.mark.parametrize("dtype", [*DTYPES, np.complex64])
@given(data=st.data(), length=st.integers(0, 140), misalignment=st.integers(0, 3))
def test_where(twins, dtype, data, length, misalignment):
    shapes = st.sampled_from([(3, length), (length,), (3, 1), ()])
    condition = random_bits(data.draw(shapes), np.uint8, misalignment) < 128
    yes, no = (random_bits(data.draw(shapes), dtype, misalignment + i) for i in (1, 2))
    assert_all_give(twins("Where", condition, yes, no), np.where(condition, yes, no))

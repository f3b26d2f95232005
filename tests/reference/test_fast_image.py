import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

SEEDS = st.integers(0, 2**32 - 1)
SHAPES = st.tuples(*[st.integers(1, 40)] * 3)


def image(seed, shape):
    x = np.random.default_rng(seed).standard_normal(shape, np.float32)
    x.flat[seed % x.size] = [np.nan, np.inf, 3e38, 0][seed % 4]
    return x


def assert_agree(results):
    plain, builds = results
    for fast in builds:
        np.testing.assert_array_equal(fast[0], plain[0], strict=True)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@given(seed=SEEDS, shape=SHAPES, sizes=SHAPES, antialias=st.integers(0, 1))
def test_resize(twins, mode, seed, shape, sizes, antialias):
    x = image(seed, shape)
    assert_agree(twins("Resize", x, None, None, sizes, mode=mode, antialias=antialias))


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@given(seed=SEEDS, shape=SHAPES, padding=st.sampled_from(["zeros", "border", "reflection"]))
def test_grid_sample(twins, mode, seed, shape, padding):
    x, grid = image(seed, (2, *shape)), image(seed + 1, (2, 30, 19, 2))
    assert_agree(twins("GridSample", x, grid, mode=mode, padding_mode=padding))

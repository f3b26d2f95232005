"""Whole numbers make every sum exact in any order, so the twins must agree to the last bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

SEEDS = st.integers(0, 2**32 - 1)


def whole(rng, *shape):
    return rng.integers(-8, 9, shape).astype(np.float32)


def geometry(rng, kernel=4):
    """An image's spatial shape, a kernel's, and the attributes that go with them."""
    rank = rng.integers(1, 4)
    kernels, dilations = rng.integers(1, kernel + 1, rank), rng.integers(1, 3, rank)
    image = (kernels - 1) * dilations + rng.integers(1, [400, 40, 10][rank - 1], rank)
    attributes = {
        "strides": rng.integers(1, 4, rank).tolist(),
        "dilations": dilations.tolist(),
        "pads": rng.integers(0, 3, 2 * rank).tolist(),
    }
    return image.tolist(), kernels.tolist(), attributes


def assert_agree(results):
    plain, builds = results
    for fast in builds:
        np.testing.assert_array_equal(fast[0], plain[0], strict=True)


@pytest.mark.parametrize("filters", [1, 2, 13])
@given(seed=SEEDS)
def test_conv(twins, filters, seed):
    rng = np.random.default_rng(seed)
    image, kernel, attributes = geometry(rng)
    groups, channels = int(rng.integers(1, 4)), rng.choice([1, 3, 30])
    x, w = whole(rng, 2, groups * channels, *image), whole(rng, groups * filters, channels, *kernel)
    assert_agree(twins("Conv", x, w, whole(rng, len(w)), group=groups, **attributes))


@given(seed=SEEDS)
def test_conv_of_patches(twins, seed):
    rng = np.random.default_rng(seed)
    image, kernel, attributes = geometry(rng, kernel=9)
    strides = [int(max(size, 3) + rng.integers(2)) for size in kernel]
    groups, channels = int(rng.integers(1, 3)), rng.choice([0, 1, 3])
    x, w = whole(rng, 2, groups * channels, *image), whole(rng, groups * 7, channels, *kernel)
    options = {"group": groups, "strides": strides, "dilations": attributes["dilations"]}
    assert_agree(twins("Conv", x, w, whole(rng, len(w)), **options))
    assert_agree(twins("ConvInteger", x.astype(np.int8), w.astype(np.int8), **options))


@pytest.mark.parametrize("filters", [1, 20])
def test_conv_of_a_channel_that_threads_share(twins, filters):
    rng = np.random.default_rng(0)
    x, w = whole(rng, 1, 2, 301, 203), whole(rng, 2 * filters, 1, 3, 3)
    assert_agree(twins("Conv", x, w, group=2, pads=[1] * 4))


def test_conv_rounds_alike_on_any_number_of_threads(twins):
    rng = np.random.default_rng(0)
    x, w = rng.random((1, 64, 9, 11), np.float32), rng.random((70, 64, 3, 3), np.float32)
    plain, builds = twins("Conv", x, w)
    for fast in builds:
        # Sums of 576 positive terms are off by a few times sqrt(576) / 2^24 at most.
        np.testing.assert_allclose(fast[0], plain[0], rtol=4e-6)


@given(seed=SEEDS)
def test_conv_transpose(twins, seed):
    rng = np.random.default_rng(seed)
    image, kernel, attributes = geometry(rng, kernel=3)
    del attributes["pads"]
    x, w = whole(rng, 1, 4, *image), whole(rng, 4, 3, *kernel)
    assert_agree(twins("ConvTranspose", x, w, whole(rng, 6), group=2, **attributes))


@pytest.mark.parametrize("channels", [1, 5, 40])
@given(seed=SEEDS, groups=st.sampled_from([1, 3]))
def test_conv_integer(twins, channels, seed, groups):
    rng = np.random.default_rng(seed)
    image, kernel, attributes = geometry(rng)
    x = rng.integers(0, 256, (2, groups * channels, *image), np.uint8)
    w = rng.integers(-128, 128, (3, channels, *kernel), np.int8)
    zero_points = np.uint8(255), np.int8([127, -128, 0])
    assert_agree(twins("ConvInteger", x, w, *zero_points, group=groups, **attributes))


@pytest.mark.parametrize(
    ("channels", "kernel", "attributes"),
    [(7, 1, {}), (1, 17, {}), (3, 2, {"dilations": [300, 300], "pads": [150] * 4})],
    ids=["pointwise", "one channel past float32", "too sparse to stage"],
)
def test_conv_integer_by_its_other_routes(twins, channels, kernel, attributes):
    rng = np.random.default_rng(0)
    x = rng.integers(250, 256, (2, channels, 200, 19), np.uint8)
    w = rng.integers(-128, -125, (9, channels, kernel, kernel), np.int8)
    assert_agree(twins("ConvInteger", x, w, None, np.int8(127), **attributes))


@pytest.mark.parametrize("op_type", ["AveragePool", "MaxPool"])
@given(seed=SEEDS, special=st.sampled_from([0, 0, np.nan, -np.inf, 2.0**127]), flag=st.booleans())
def test_pool(twins, op_type, seed, special, flag):
    rng = np.random.default_rng(seed)
    image, kernel, attributes = geometry(rng)
    x = whole(rng, 2, 3, *image)
    x[0, 1][rng.random(image) < 0.2] = special
    if op_type == "AveragePool":
        attributes["count_include_pad"] = int(flag)
    assert_agree(twins(op_type, x, kernel_shape=kernel, ceil_mode=seed % 2, **attributes))


@pytest.mark.parametrize("op_type", ["AveragePool", "MaxPool"])
@given(seed=SEEDS, width=st.integers(1, 70))
def test_wide_and_global_pool(twins, op_type, seed, width):
    x = whole(np.random.default_rng(seed), 1, 3, 7, width)
    x[0, 0, seed % 7, seed % width] = np.nan
    assert_agree(twins("Global" + op_type, x))
    assert_agree(twins(op_type, x, kernel_shape=[3, 19], strides=[2, 5], pads=[1, 9, 1, 9]))


@given(seed=SEEDS, special=st.sampled_from([-1, -1, np.nan, -np.inf]))
def test_maximum_of_a_large_window(twins, seed, special):
    rng = np.random.default_rng(seed)
    rank = int(rng.integers(2, 4))
    kernel = rng.integers(6, 10, rank)
    x = -abs(whole(rng, 2, 2, *(2 * kernel + rng.integers(0, 4, rank))))
    x[rng.random(x.shape) < 0.01] = 0  # beside the negative zeros
    x[0, 1] = rng.normal(size=x.shape[2:])
    x[0, 1][rng.random(x.shape[2:]) < 0.002] = special
    attributes = {
        "kernel_shape": kernel.tolist(),
        "strides": rng.choice([1, 1, 2], rank).tolist(),
        "dilations": rng.choice([1, 1, 2], rank).tolist(),
        "pads": rng.integers(0, 6, 2 * rank).tolist(),
    }
    (plain,), builds = twins("MaxPool", x, ceil_mode=seed % 2, **attributes)
    assert_agree(([plain], builds))
    for (fast,) in builds:
        assert (np.signbit(fast[1]) == np.signbit(plain[1])).all()

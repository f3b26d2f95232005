"""Each property passes honest draws, and catches the ways in which generators go wrong."""

import math

import ml_dtypes
import numpy as np
import pytest

from pytest_onnx_light.core import plausibility
from pytest_onnx_light.core.properties import PROPERTIES, Evidence

SHAPE = (263, 521)
FLOATS = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def check(name, actual, inputs=(), outputs=None, **arguments):
    return PROPERTIES[name](Evidence(actual, inputs, outputs or [actual]), **arguments)


def like_first_row(drawn):
    return np.tile(drawn[0], (len(drawn), 1))


def each_twice(drawn):
    return np.repeat(drawn.ravel(), 2)[: drawn.size].reshape(drawn.shape)


def in_two_equal_halves(drawn):
    return np.resize(drawn.ravel()[: drawn.size // 2], drawn.shape)


DEPENDENT = [like_first_row, each_twice, in_two_equal_halves]


@pytest.mark.parametrize(("n", "p"), [(30, 0.5), (4000, 0.001), (4000, 0.3), (4000, 0.999)])
def test_exact_binomial_tails_are_within_the_false_alarm_bound(n, p):
    def chance(k):
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        return math.exp(ways + k * math.log(p) + (n - k) * math.log1p(-p))

    chances = np.full(n, p)
    accused = sum(chance(k) for k in range(n + 1) if plausibility.count_is_implausible(k, chances))
    assert accused <= plausibility.FALSE_ALARM / plausibility.MAX_TESTS


@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (7, 11, 53), SHAPE])
@pytest.mark.parametrize("dtype", FLOATS)
def test_honest_draws_pass(rng, dtype, shape):
    unit, gauss = rng.random(shape), rng.standard_normal(shape)
    unit, gauss = np.asarray(unit).astype(dtype), np.asarray(gauss).astype(dtype)
    # Scaled in the type itself, which is as coarse as an honest kernel gets.
    assert check("uniform", np.asarray(unit * dtype(2) - dtype(10)), low=-10, high=-8) is None
    assert check("uniform", unit, low=0, high=1) is None
    assert check("normal", np.asarray(gauss * dtype(2) - dtype(40)), mean=-40, scale=2) is None
    assert check("normal", gauss, mean=0, scale=1) is None
    chance = np.asarray(rng.random(shape)).astype(dtype)
    assert (
        check("bernoulli", np.asarray(rng.random(shape) < chance.astype(float)), [chance]) is None
    )


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (lambda u: u * 5 - 3, "draws are <="),  # high taken for the width
        (lambda u: u * 8, "outside"),
        (lambda u: u * 7.9 - 3, "draws are <="),
        (lambda u: (u + u[::-1]) * 4 - 3, "draws are <="),
        (lambda u: np.where(u > 0.9999, np.nan, u * 8 - 3), "outside"),
        (lambda u: np.sort(u, 1) * 8 - 3, "not independent"),
        (lambda u: u.astype(np.float16).astype(float) * 8 - 3, "repeat"),
        *((lambda u, f=f: f(u) * 8 - 3, "") for f in DEPENDENT),
    ],
)
def test_faulty_uniform_draws_are_caught(rng, fault, complaint):
    drawn = fault(rng.random(SHAPE)).astype(np.float32)
    assert complaint in check("uniform", drawn, low=-3, high=5)


@pytest.mark.parametrize(
    "fault",
    [
        lambda z: z * 4 + 5,  # scale squared
        lambda z: z * math.sqrt(2) + 5,
        lambda z: z * 2,
        lambda z: (z + 5) * 2,
        lambda z: abs(z) * 2 + 5,
        lambda z: z * 2.1 + 5,
        lambda z: np.clip(z, -2.6, 2.6) * 2 + 5,
        lambda z: np.where(z > 4, np.inf, z * 2 + 5),
        *(lambda z, f=f: f(z) * 2 + 5 for f in DEPENDENT),
    ],
)
def test_faulty_normal_draws_are_caught(rng, fault):
    assert check("normal", fault(rng.standard_normal(SHAPE)).astype(np.float32), mean=5, scale=2)


def test_uniform_draws_with_the_right_moments_are_not_normal(rng):
    assert check("normal", rng.uniform(-(3**0.5), 3**0.5, SHAPE), mean=0, scale=1)


@pytest.mark.parametrize(
    "fault",
    [
        lambda u, p: u > p,
        lambda u, p: p > 0.5,
        lambda u, p: u < 0.5,
        lambda u, p: u < p.flat[0],
        lambda u, p: u.flat[0] < p,
        lambda u, p: (u < p) * 2,
        *(lambda u, p, f=f: f(u) < p for f in DEPENDENT),
    ],
)
def test_faulty_bernoulli_draws_are_caught(rng, fault):
    chance = rng.random(SHAPE)
    assert check("bernoulli", fault(rng.random(SHAPE), chance), [chance])


def test_a_certain_event_may_not_fail_once():
    assert "probability of 0" in check("bernoulli", np.array([1, 0]), [np.ones(2)])


LOGITS = np.array([[0, 1, -np.inf, 2], [2, 0.5, -1, 0], [0, 0, 0, 0]], np.float32)


def classes(points, weights):
    below = weights.cumsum(1) / weights.sum(1, keepdims=True)
    return (below[:, None] <= points[..., None]).sum(-1)


@pytest.mark.parametrize("samples", [0, 1, 20011])
def test_honest_multinomial_draws_pass(rng, samples):
    drawn = classes(rng.random((3, samples)), np.exp(LOGITS.astype(float)))
    assert check("multinomial", drawn, [LOGITS]) is None


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (lambda u, w: classes(u, w) + 1, "not one of the 4 classes"),
        (lambda u, w: classes(u, w + 0.01), "probability is 0"),
        (lambda u, w: classes(u, w**2), "are <="),
        (lambda u, w: classes(u, w[[0, 0, 0]]), "are <="),
        (lambda u, w: classes(u, w[[0, 2, 1]]), "in row 1"),
        (lambda u, w: classes(np.sort(u), w), "not independent"),
        (lambda u, w: classes(like_first_row(u), w), "not independent"),
    ],
)
def test_faulty_multinomial_draws_are_caught(rng, fault, complaint):
    drawn = fault(rng.random((3, 20011)), np.exp(LOGITS.astype(float)))
    assert complaint in check("multinomial", drawn, [LOGITS])


@pytest.mark.parametrize("dtype", [*FLOATS, ml_dtypes.float8_e5m2])
def test_honest_dropout_passes(rng, dtype):
    x, mask = rng.integers(-3, 4, SHAPE).astype(dtype), rng.random(SHAPE) >= 0.75
    y = (x.astype(float) * mask * 4).astype(dtype)
    assert check("dropout", y, [x], ratio=0.75) is None
    assert check("dropout", y, [x], [y, mask], ratio=0.75) is None
    assert "not the input times" in check("dropout", x * mask.astype(dtype), [x], ratio=0.75)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (lambda x, m: (x * m * 4, ~m), "not the input times"),
        (lambda x, m: (x * m / 0.75, m), "not the input times"),
        (lambda x, m: (x * ~m * 4, ~m), "are kept"),
        (lambda x, m: (x * m * 4, x * m != 0), "are kept"),
        (lambda x, m: (x * m * 4, m.astype(np.uint8)), "the mask is uint8"),
        *((lambda x, m, f=f: (x * f(m) * 4, f(m)), "") for f in DEPENDENT),
    ],
)
def test_faulty_dropout_is_caught(rng, fault, complaint):
    x = rng.integers(-3, 4, SHAPE).astype(float)
    y, mask = fault(x, rng.random(SHAPE) >= 0.75)
    assert complaint in check("dropout", y, [x], [y, mask], ratio=0.75)


@pytest.mark.parametrize(
    ("values", "indices", "largest", "complaint"),
    [
        ([9, 7], [1, 3], True, None),
        ([7, 9], [3, 1], True, None),
        ([5, 2], [0, 2], False, None),
        ([9, 7], [3, 1], True, "the values are not the elements at these indices"),
        ([9, 5], [1, 0], True, "it does not index the 2 largest elements"),
        ([9, 9], [1, 1], True, "it holds an index twice"),
        ([9, 7], [1, -1], True, "it holds an index outside [0, 4)"),
    ],
)
def test_top_k_allows_any_order_of_the_right_elements(values, indices, largest, complaint):
    x, outputs = np.array([[5, 9, 2, 7]]), [np.array([values]), np.array([indices])]
    assert check("top_k", outputs[1], [x], outputs, axis=-1, largest=largest) == complaint

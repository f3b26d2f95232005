"""The vector cells of RNN, GRU and LSTM against their plain twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

LAYERS = [
    ("RNN", 1, {}),
    ("GRU", 3, {}),
    ("GRU", 3, {"linear_before_reset": 1}),
    ("LSTM", 4, {}),
    ("LSTM", 4, {"input_forget": 1, "clip": 0.7}),
]


@pytest.mark.parametrize(("op_type", "gates", "attributes"), LAYERS)
@given(st.sampled_from([1, 3, 4, 50]), st.sampled_from([1, 3, 8, 13, 70]), st.booleans())
def test_layer(twins, op_type, gates, attributes, batch, size, constant):
    random = np.random.default_rng([batch, size])

    def normal(*shape, scale=1.0):
        return random.normal(0, scale, shape).astype(np.float32)

    width = gates * size
    inputs = [normal(3, batch, 5), normal(2, width, 5), normal(2, width, size, scale=size**-0.5)]
    inputs += [normal(2, 2 * width), random.integers(0, 4, batch, np.int32), normal(2, batch, size)]
    if op_type == "LSTM":
        inputs += [normal(2, batch, size), normal(2, 3 * size)]
    options = {"direction": "bidirectional", "outputs": 2, "constants": (1, 2) if constant else ()}
    plain, fast = twins(op_type, *inputs, **options, **attributes)
    for outputs in fast:
        for actual, expected in zip(outputs, plain, strict=True):
            # Sums reach 8, where float32's step is 1e-6, and pass through three time steps.
            np.testing.assert_allclose(actual, expected, rtol=0, atol=4e-6)


def test_tanh_is_accurate_over_all_magnitudes(twins):
    sizes = np.concatenate([np.logspace(-44, 38, 500), np.linspace(0, 10, 5000), [np.inf, np.nan]])
    x = np.concatenate([sizes, -sizes]).astype(np.float32)
    one = np.ones((1, 1, 1), np.float32)
    plain, fast = twins("RNN", x.reshape(1, -1, 1), one, 0 * one)
    for (y,) in fast:
        np.testing.assert_allclose(y, plain[0], rtol=3 * 2**-23)

"""Convolutions with their channels last, and the nodes between them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PAIRS = st.tuples(st.integers(1, 3), st.integers(1, 3))
PADS = st.tuples(*4 * [st.integers(0, 3)])
CHANNELS = st.sampled_from([4, 7, 16, 40, 70])
FIRST = "t = Conv(x, first)"


def listed(**attributes):
    return ", ".join(f"{name} = {list(values)}" for name, values in attributes.items())


def between_transposes(*ops):
    return ["Transpose", *ops, "Transpose"]


@settings(max_examples=60)
@given(CHANNELS, CHANNELS, PAIRS, PAIRS, PAIRS, PADS, st.booleans())
def test_windows(planned, whole, channels, filters, kernel, strides, dilations, pads, depthwise):
    groups, filters = (channels, channels) if depthwise else (1, filters)
    window = listed(strides=strides, dilations=dilations, pads=pads)
    nodes = f"{FIRST} c = Conv<group = {groups}, {window}>(t, w, b) y = Relu(c)"
    constants = {"first": whole(channels, 3, 1, 1), "b": whole(filters)}
    constants["w"] = whole(filters, channels // groups, *kernel)
    second = "fused.Depthwise" if depthwise else "fused.Conv"
    ops = planned(nodes, {"x": whole(2, 3, 8, 13)}, constants)
    assert ops == between_transposes("fused.Conv", second)


@given(CHANNELS, PAIRS, PAIRS, PAIRS, PADS, st.integers(0, 1))
def test_max_pool(planned, whole, channels, kernel, strides, dilations, pads, ceil_mode):
    window = listed(kernel_shape=kernel, strides=strides, dilations=dilations, pads=pads)
    nodes = f"{FIRST} y = MaxPool<ceil_mode = {ceil_mode}, {window}>(t) z = Conv(x, first)"
    x = whole(2, 3, 8, 13)
    x[0, 0, 2, 2] = np.nan
    ops = planned(nodes, {"x": x}, {"first": whole(channels, 3, 1, 1)}, outputs="y, z")
    assert "fused.MaxPool" in ops


@pytest.mark.parametrize(
    ("middle", "c", "ops"),
    [
        ("m = Add(t, c)", (8, 1, 1), []),
        ("m = Add(t, c)", (8,), []),
        ("m = Mul(t, c)", (8,), ["Mul"]),
        ("m = Mul(t, c)", (1, 8, 1), ["Mul"]),
        ("m = PRelu(t, c)", (8, 1, 1), ["PRelu"]),
        ("m = Add(t, x)", (), []),
        ("u = Conv(x, first) m = Add(t, u)", (), ["fused.Conv"]),
        ("u = Conv<group = 8>(t, c) m = Add(t, u)", (8, 1, 1, 1), ["fused.Depthwise"]),
        ("u = GlobalAveragePool(t) m = Mul(t, u)", (), ["ReduceMean", "Mul"]),
        ("m = Concat<axis = -2>(t, t)", (), ["Concat"]),
        ("m = BatchNormalization(t, c, c, c, c)", (8,), []),
        ("u = Relu(t) m = BatchNormalization(u, c, c, c, c)", (8,), ["Sub", "Mul", "Add"]),
        ("m = Softmax<axis = 1>(t)", (), ["Transpose", "Softmax", "Transpose"]),
        ("m = Conv<group = 2>(t, c)", (8, 4, 1, 1), ["Transpose", "Conv", "Transpose"]),
    ],
)
def test_nodes_in_between(planned, whole, middle, c, ops):
    constants = {"first": whole(8, 8, 1, 1), "c": whole(*c, low=1)}
    nodes = f'{FIRST} {middle} y = Conv<auto_pad = "SAME_LOWER">(m, first)'
    found = planned(nodes, {"x": whole(1, 8, 8, 8)}, constants, share=1e-6)
    assert found == between_transposes("fused.Conv", *ops, "fused.Conv")


def test_padding_meets_an_infinite_weight(planned, whole):
    w = whole(4, 1, 3, 3)
    w[1, 0, 0, 0] = np.inf
    nodes = f"{FIRST} y = Conv<group = 4, pads = [1, 1, 1, 1]>(t, w)"
    ops = planned(nodes, {"x": whole(1, 3, 5, 5)}, {"first": whole(4, 3, 1, 1), "w": w})
    assert "fused.Depthwise" in ops


def test_empty_batch_runs_as_written(planned, whole):
    nodes, constants = f"{FIRST} y = Conv(t, first)", {"first": whole(4, 4, 1, 1)}
    planned(nodes, {"x": whole(0, 4, 5, 5)}, constants, refused=True)


def test_lone_convolution_keeps_its_layout(planned, whole):
    nodes, constants = f"{FIRST} y = Relu(t)", {"first": whole(4, 4, 1, 1)}
    assert planned(nodes, {"x": whole(1, 4, 5, 5)}, constants) == ["Conv", "Relu"]

import re

import numpy as np
import pytest

X = np.ones((2, 3), np.float32)

BAD = [
    ("ReduceSum", [X, [2]], {}, "axis 2 is out of range for rank 2"),
    ("ReduceMax", [X, [[0]]], {}, "axes must have rank 1"),
    ("ReduceMean", [X], {"opset": 13, "axes": [-3]}, "axis -3 is out of range"),
    ("ReduceLogSumExp", [X[0, 0], [0]], {}, "axis 0 is out of range for rank 0"),
    ("ArgMax", [X], {"axis": 2}, "axis 2 is out of range"),
    ("ArgMin", [X[:0]], {}, "the axis is empty, so it has no least element"),
    ("CumSum", [X, [0, 1]], {}, "axis must have one element"),
    ("CumProd", [X, -3], {}, "axis -3 is out of range"),
    ("LogCumSumExp", [X[0, 0]], {}, "axis 0 is out of range for rank 0"),
    ("TopK", [X, [4]], {"outputs": 2}, "k is 4, but the axis has 3 elements"),
    ("TopK", [X, [-1]], {"outputs": 2}, "k is -1"),
    ("TopK", [X, [1, 1]], {"outputs": 2}, "K must have one element"),
    ("Unique", [X], {"axis": 2}, "axis 2 is out of range"),
    ("Unique", [X], {"sorted": 2}, "sorted is 2, but must be 0 or 1"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)


@pytest.mark.parametrize(
    ("op_type", "inputs", "options"),
    [
        ("ReduceSum", [[1]], {}),
        ("ArgMax", [], {"axis": 1}),
        ("CumSum", [1], {}),
        ("TopK", [[1]], {"outputs": 2}),
    ],
)
def test_empty_tensor_with_a_huge_axis_takes_no_time(run_node, op_type, inputs, options):
    assert run_node(op_type, np.empty((0, 2**40), np.float32), *inputs, **options)[0].size == 0

import re

import numpy as np
import pytest

F, U = np.float32, np.uint8
X, W = np.ones((1, 2, 4, 4), F), np.ones((2, 2, 3, 3), F)
OFFSET, COLUMNS = np.zeros((1, 18, 2, 2), F), np.ones((1, 4, 9), F)
INDICES = np.zeros(X.shape, np.int64)
KERNEL = {"kernel_shape": [2, 2]}

BAD = [
    ("Conv", [X[0, 0], W], {}, "X must have rank 3 or more"),
    ("Conv", [X, W[0]], {}, "W must have rank 4"),
    ("Conv", [X, W], {"group": 0}, "group must be positive"),
    ("Conv", [X, W], {"group": 2}, "X has 2 channels, but W takes 2 in each of 2 groups"),
    ("Conv", [X, W[:1, :1]], {"group": 2}, "group must divide the number of filters"),
    ("Conv", [X, W, F([1])], {}, "B must have shape (2)"),
    ("Conv", [X, W], KERNEL, "kernel_shape differs from W's"),
    ("Conv", [X, W], {"strides": [1, 0]}, "strides must be at least 1, but is 0"),
    ("Conv", [X, W], {"pads": [1, 1]}, "pads must have 4 elements, but has 2"),
    ("Conv", [X, W], {"pads": [0, 0, 0, -1]}, "pads must be at least 0"),
    ("Conv", [X, W], {"pads": [2**62] * 4}, "pads is too large"),
    ("Conv", [X, W], {"pads": [1] * 4, "auto_pad": "VALID"}, "together with auto_pad"),
    ("Conv", [X, W], {"auto_pad": "SAME"}, "auto_pad is 'SAME'"),
    ("Conv", [X, W], {"dilations": [1, 9]}, "the kernel is larger than the padded input"),
    ("ConvTranspose", [X, W[:1]], {}, "X has 2 channels, but W takes 1"),
    ("ConvTranspose", [X, W], {"group": 3}, "group must divide the number of channels"),
    ("ConvTranspose", [X, W], {"output_padding": [1, 1]}, "output_padding must be less than"),
    ("ConvTranspose", [X, W], {"output_shape": [1, 2, 6, 6]}, "output_shape must have 2"),
    ("ConvTranspose", [X, W], {"pads": [4] * 4}, "the pads are larger than the output"),
    ("DeformConv", [X, W, OFFSET[:, :9]], {}, "offset must have shape (1, 18, 2, 2)"),
    ("DeformConv", [X, W, OFFSET, None, OFFSET], {}, "mask must have shape (1, 9, 2, 2)"),
    ("DeformConv", [X, W, OFFSET], {"offset_group": 3}, "offset_group must divide"),
    ("ConvInteger", [U(X), U(W), U([1, 2])], {}, "x_zero_point must have one element"),
    ("ConvInteger", [U(X), U(W), None, U([1, 2, 3])], {}, "w_zero_point must have shape (2)"),
    ("QLinearConv", [U(X), F(1), U(0), U(W), W, U(0), F(1), U(0)], {}, "w_scale must have shape"),
    ("MaxPool", [X], {"kernel_shape": [2]}, "the kernel's shape must have 2 elements"),
    ("MaxPool", [X], {**KERNEL, "storage_order": 2}, "storage_order must be 0 or 1"),
    ("AveragePool", [X], {"kernel_shape": [2, 0]}, "the kernel's shape must be at least 1"),
    ("LpPool", [X], {**KERNEL, "p": 0}, "p is 0, but must be positive"),
    ("GlobalMaxPool", [F([1])], {}, "X must have a batch and channels"),
    ("MaxUnpool", [X, INDICES[0]], KERNEL, "I must have shape (1, 2, 4, 4)"),
    ("MaxUnpool", [X, INDICES + 50], KERNEL, "index 50 is outside an output of 50 elements"),
    ("MaxUnpool", [X, INDICES - 1], KERNEL, "index -1 is outside"),
    ("MaxUnpool", [X, INDICES, [5, 5]], KERNEL, "must have X's rank, batch and channels"),
    ("Col2Im", [COLUMNS, [4, 5], [2, 2]], {}, "the image holds 12 blocks, but the input has 9"),
    ("Col2Im", [COLUMNS, [4, 4], [3, 1]], {}, "no multiple of a block's 3 elements"),
    ("Col2Im", [COLUMNS, [4, -4], [2, 2]], {}, "the image's shape must be at least 0"),
    ("Col2Im", [np.full((1, 4, 9), "a", object), [4, 4], [2, 2]], {}, "blocks of strings overlap"),
]


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, attributes, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **attributes)

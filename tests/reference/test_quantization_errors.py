import re

import numpy as np
import pytest
from onnx import TensorProto

F, U, ONE, ZERO = np.float32, np.uint8, np.float32(1), np.uint8(0)
X, Q = np.ones((2, 3), F), np.ones((2, 3), U)
Q4_0 = {"format": "gguf:q4_0"}

BAD = [
    ("QuantizeLinear", [X, F([1, 1])], {}, "a scale per axis must have shape (3)"),
    ("QuantizeLinear", [X, F([1, 1, 1])], {"axis": 2}, "axis 2"),
    ("QuantizeLinear", [X, F([1, 1, 1])], {"opset": 10}, "must be a scalar before opset 13"),
    ("QuantizeLinear", [X, F([1, 1, 1]), ZERO], {}, "the zero point must have shape (3)"),
    ("QuantizeLinear", [X, X], {"block_size": 2}, "a scale per block must have shape (2, 2)"),
    ("QuantizeLinear", [X, X], {"block_size": -1}, "block_size is -1"),
    ("QuantizeLinear", [X, ONE, ZERO], {"output_dtype": TensorProto.INT8}, "zero point is uint8"),
    ("QuantizeLinear", [X, ONE], {"output_dtype": TensorProto.STRING}, "cannot quantize to"),
    ("QuantizeLinear", [X, ONE], {"precision": TensorProto.BOOL}, "cannot divide in bool"),
    ("DequantizeLinear", [Q, ONE], {"output_dtype": TensorProto.INT8}, "cannot dequantize to"),
    ("MatMulInteger", [Q, Q], {}, "the inner dimensions, 3 and 2, differ"),
    ("MatMulInteger", [ZERO, Q], {}, "a scalar has no matrix product"),
    ("MatMulInteger", [Q, Q.T, U([1, 2, 3])], {}, "a_zero_point"),
    ("MatMulInteger", [Q, Q.T, None, Q.T], {}, "b_zero_point"),
    ("QLinearMatMul", [Q, X, ZERO, Q.T, ONE, ZERO, ONE, ZERO], {}, "a_scale"),
    ("QLinearMatMul", [Q, ONE, ZERO, Q.T, ONE, ZERO, X, ZERO], {}, "y_scale must have one"),
    ("Pack", [Q], {}, "give either bits, or both radix and group_size"),
    ("Pack", [Q], {"bits": 2, "radix": 3, "group_size": 5}, "give either bits"),
    ("Pack", [Q], {"bits": 9}, "bits is 9"),
    ("Pack", [Q], {"radix": 1, "group_size": 5}, "radix is 1"),
    ("Pack", [Q], {"radix": 2, "group_size": 0}, "group_size must be positive"),
    ("Pack", [Q], {"radix": 2, "group_size": 2**62}, "must be below 2^63"),
    ("Pack", [Q], {"bits": 2, "output_type": TensorProto.INT8}, "cannot pack into int8"),
    ("Pack", [U([4])], {"bits": 2}, "every code must be below 4"),
    ("Unpack", [Q, -1], {"bits": 2}, "count is -1"),
    ("Unpack", [Q, 20], {"bits": 2}, "20 codes take 5 words, but the axis has 3"),
    ("Unpack", [U([243]), 5], {"radix": 3, "group_size": 5}, "group must be below 243"),
    ("DequantizePacked", [Q], {"format": "Q4_0", "shape": [32]}, "format 'Q4_0' is unknown"),
    ("DequantizePacked", [Q], {**Q4_0, "shape": [0, 31]}, "must end in a multiple of 32"),
    ("DequantizePacked", [Q], {**Q4_0, "shape": [2, 32]}, "x must have shape (36)"),
]


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, attributes, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **attributes)

import re

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from pytest_onnx_light import Unsupported

LOWEST, HIGHEST = -(2**63), 2**63 - 1


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def ints(*values):
    return np.array(values, np.int64)


X = zeros(2, 3)
ONE = np.int64(1)

BAD = [
    ("Constant", [], {}, "exactly one value attribute, but has 0"),
    ("Constant", [], {"value_int": 1, "value_float": 1.0}, "but has 2"),
    ("ConstantOfShape", [ints(2, -1)], {}, "(2, -1) is negative or too large"),
    ("ConstantOfShape", [ints(2**40, 2**40)], {}, "negative or too large"),
    ("ConstantOfShape", [ints(2)], {"value": numpy_helper.from_array(X)}, "one element"),
    ("Reshape", [X, ints(4)], {}, "cannot reshape (2, 3) to (4)"),
    ("Reshape", [X, ints(-1, -1)], {}, "more than one -1"),
    ("Reshape", [X, ints(-1, 4)], {}, "cannot infer the -1"),
    ("Reshape", [X, ints(-2, -3)], {}, "negative"),
    ("Reshape", [X, ints(2, 3, 0)], {}, "copies axis 2"),
    ("Reshape", [zeros(0, 3), ints(0, -1)], {"allowzero": 1}, "cannot infer the -1"),
    ("Reshape", [X, ints([2, 3])], {}, "shape must have rank 1"),
    ("Reshape", [X], {"opset": 1}, "shape is missing"),
    ("Flatten", [X], {"axis": 3}, "axis 3 is out of range"),
    ("Squeeze", [X, ints(1)], {}, "cannot squeeze axis 1, of length 3"),
    ("Unsqueeze", [X, ints(0, -4)], {}, "axis -4 is repeated"),
    ("Unsqueeze", [X, ints(3)], {}, "axis 3 is out of range"),
    ("Transpose", [X], {"perm": [0]}, "perm has 1 axes"),
    ("Transpose", [X], {"perm": [0, 0]}, "axis 0 is repeated"),
    ("Transpose", [X], {"perm": [0, -1]}, "negative axis -1"),
    ("Transpose", [X], {"perm": [0, 2]}, "axis 2 is out of range"),
    ("DepthToSpace", [X], {"blocksize": 1}, "must have rank 4"),
    ("DepthToSpace", [zeros(1, 4, 1, 1)], {"blocksize": 0}, "blocksize must be positive"),
    ("DepthToSpace", [zeros(1, 6, 1, 1)], {"blocksize": 2}, "depth, 6, is not a multiple of 4"),
    ("DepthToSpace", [zeros(1, 4, 1, 1)], {"blocksize": 2**32}, "overflows"),
    ("SpaceToDepth", [zeros(1, 1, 2, 3)], {"blocksize": 2}, "width, 3, is not a multiple"),
    ("SpaceToDepth", [zeros(1, 1, 2, 2)], {"blocksize": 2, "mode": "RCD"}, "mode is 'RCD'"),
    ("Concat", [X, zeros(2, 4)], {"axis": 0}, "may differ only on axis 0"),
    ("Concat", [X, zeros(2)], {"axis": 1}, "may differ only on axis 1"),
    ("Concat", [zeros(), zeros()], {"axis": 0}, "out of range for rank 0"),
    ("Split", [X], {"outputs": 2}, "either split or num_outputs"),
    ("Split", [X, ints(1, 1)], {"outputs": 2, "num_outputs": 2}, "and not both"),
    ("Split", [X], {"outputs": 2, "num_outputs": 0}, "makes 0 parts, but has 2 outputs"),
    ("Split", [X, ints(1, 2)], {"outputs": 2}, "adds up to 3, but axis 0 has length 2"),
    ("Split", [X, ints(3, -1)], {"outputs": 2}, "negative length -1"),
    ("Split", [X], {"outputs": 2, "axis": 1, "opset": 13}, "does not divide into 2"),
    ("Slice", [X, ints(0), ints(1, 1)], {}, "ends has 2 elements, but starts has 1"),
    ("Slice", [X, ints(0), ints(1), ints(0), ints(0)], {}, "step must not be zero"),
    ("Slice", [X, ints(0, 0), ints(1, 1), ints(1, -1)], {}, "repeated"),
    ("Slice", [X, ints(0, 0, 0), ints(1, 1, 1)], {}, "axis 2 is out of range"),
    ("Expand", [X, ints(2, 2)], {}, "do not broadcast"),
    ("Expand", [X, ints(-1, 1, 1)], {}, "negative"),
    ("Tile", [X, ints(2)], {}, "repeats must have shape (2)"),
    ("Tile", [zeros(0), ints(-1)], {}, "cannot repeat -1 times"),
    ("Tile", [X, ints(1, HIGHEST)], {}, "overflows"),
    ("Pad", [X, ints(1, 1)], {}, "pads must have 4 elements"),
    ("Pad", [X, ints(-2, 0, -1, 0)], {}, "remove more than all of axis 0"),
    ("Pad", [X, ints(0, HIGHEST, 0, 1)], {}, "overflows"),
    ("Pad", [X, ints(0, 0, 0, 0), X], {}, "constant_value must have one element"),
    ("Pad", [zeros(0), ints(1, 1)], {"mode": "edge"}, "no elements to pad with"),
    ("Pad", [zeros(2), ints(-2, 1)], {"mode": "wrap"}, "no elements to pad with"),
    ("Pad", [zeros(2), ints(1, 1)], {"mode": "wrap", "opset": 18}, "mode is 'wrap'"),
    ("CenterCropPad", [X, ints(2)], {}, "shape must have shape (2)"),
    ("CenterCropPad", [X, ints(2, LOWEST)], {}, "negative length"),
    ("Gather", [X, ints(2)], {}, "index 2 is out of range for size 2"),
    ("Gather", [zeros(2, 0), ints(-3)], {}, "index -3 is out of range"),
    ("GatherElements", [X, ints(0)], {}, "indices must have rank 2"),
    ("GatherElements", [X, ints([0, 0, 0, 0])], {}, "longer than data on axis 1"),
    ("GatherElements", [X, ints([0, LOWEST])], {}, "out of range for size 2"),
    ("GatherND", [X, ints(0, 0, 0)], {}, "tuples of 3 indices are too long"),
    ("GatherND", [X, ints()], {}, "at least one index"),
    ("GatherND", [X, ONE], {}, "must not be scalars"),
    ("GatherND", [X, ints(0, 3)], {}, "index 3 is out of range for size 3"),
    ("GatherND", [X, ints([0])], {"batch_dims": 1}, "differ on batch axis 0"),
    ("GatherND", [X, ints([0])], {"batch_dims": -1}, "batch_dims is -1"),
    ("ScatterElements", [X, ints([0]), X], {}, "updates must have shape (1, 1)"),
    ("ScatterElements", [X, ints([2]), zeros(1, 1)], {}, "index 2 is out of range"),
    ("ScatterND", [X, ints(0), zeros(2)], {}, "updates must have shape (3)"),
    ("ScatterND", [X, ints(0), zeros(3)], {"reduction": "max", "opset": 16}, "reduction is 'max'"),
    ("ScatterND", [[True], ints(0), True], {"reduction": "mean"}, "not defined for bool"),
    ("ScatterND", [[1j], ints(0), 1j], {"reduction": "max"}, "not defined for complex128"),
    ("ScatterND", [["a"], ints(0), "b"], {"reduction": "add"}, "not defined for string"),
    ("TensorScatter", [X, X], {}, "must not be the batch axis"),
    ("TensorScatter", [X, zeros(2, 4)], {"axis": 1}, "update must have shape (2, 3)"),
    ("TensorScatter", [X, X, ints(0)], {"axis": 1}, "write_indices must have shape (2)"),
    ("TensorScatter", [X, zeros(2, 2), ints(0, 2)], {"axis": 1}, "leaves a cache of 3"),
    ("Where", [[True, False], X, X], {}, "do not broadcast"),
    ("Compress", [X, [[True]]], {}, "condition must have rank 1"),
    ("Compress", [X, [False, False, True]], {"axis": 0}, "selects position 2"),
    ("OneHot", [ints(0), -ONE, zeros(2)], {}, "depth must not be negative"),
    ("OneHot", [ints(0), np.float32("inf"), zeros(2)], {}, "too large"),
    ("OneHot", [ints(0), ONE, zeros(3)], {}, "values must have shape (2)"),
    ("EyeLike", [zeros(2)], {}, "must have rank 2"),
    ("EyeLike", [X], {"dtype": TensorProto.STRING}, "dtype cannot be string"),
    ("Range", [ONE, ONE, 0 * ONE], {}, "delta must not be zero"),
    ("Range", [np.int64(LOWEST), np.int64(HIGHEST), ONE], {}, f"has {2**64 - 1} elements"),
    ("Range", [0.0, np.inf, 1.0], {}, "has inf elements"),
    ("Range", [0.0, np.nan, 1.0], {}, "nan elements"),
    ("Range", [ints(0, 1), ONE, ONE], {}, "start must have one element"),
    ("Trilu", [zeros(2)], {}, "at least 2 axes"),
    ("ReverseSequence", [X, ints(1, 1, 3)], {}, "has 3, which is outside [0, 2]"),
    ("ReverseSequence", [X, ints(1, 1)], {}, "sequence_lens must have shape (3)"),
    ("ReverseSequence", [X, ints(1, 1)], {"batch_axis": 0}, "and the other 1"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=f"{op_type}.*{re.escape(message)}"):
        run_node(op_type, *inputs, **options)


def test_rank_past_the_limit_is_unsupported(run_node):
    with pytest.raises(Unsupported, match="limit of 32"):
        run_node("Unsqueeze", X, np.arange(31))


def test_output_past_the_memory_is_a_memory_error(run_node):
    with pytest.raises(MemoryError, match="cannot allocate"):
        run_node("Expand", X, ints(2**48, 1, 1))


N = 2**40
EMPTY = zeros(N, 0)

HUGE_AND_EMPTY = [
    ("Transpose", [EMPTY], {}, (0, N)),
    ("Concat", [EMPTY, EMPTY], {"axis": 0}, (2 * N, 0)),
    ("Pad", [EMPTY, ints(1, 0, 0, 0)], {"mode": "reflect"}, (N + 1, 0)),
    ("Tile", [EMPTY, ints(2, HIGHEST)], {}, (2 * N, 0)),
    ("Gather", [EMPTY, ints()], {"axis": 1}, (N, 0)),
    ("ScatterND", [zeros(0), zeros(N, 0, dtype=np.int64), EMPTY], {}, (0,)),
    ("TensorScatter", [EMPTY, EMPTY], {"axis": 1}, (N, 0)),
    ("ReverseSequence", [EMPTY, ints()], {}, (N, 0)),
    ("OneHot", [EMPTY, ONE, zeros(2)], {}, (N, 0, 1)),
    ("EyeLike", [EMPTY], {"k": LOWEST}, (N, 0)),
    ("Trilu", [EMPTY], {}, (N, 0)),
    ("NonZero", [EMPTY], {}, (2, 0)),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "shape"), HUGE_AND_EMPTY)
def test_huge_axis_of_an_empty_tensor_is_not_walked(run_node, op_type, inputs, options, shape):
    assert run_node(op_type, *inputs, **options)[0].shape == shape


EXTREME = [
    ("Slice", [ints(1, 2, 3), ints(HIGHEST), ints(LOWEST), ints(0), ints(LOWEST)], {}, [3]),
    ("Slice", [ints(1, 2, 3), ints(LOWEST), ints(HIGHEST), ints(0), ints(HIGHEST)], {}, [1]),
    ("Pad", [ints(1, 2, 3), ints(LOWEST, HIGHEST)], {}, [0, 0]),
    ("Pad", [ints(1, 2, 3), ints(HIGHEST, LOWEST)], {}, [0, 0]),
    ("Trilu", [ints([1, 2]), np.int64(HIGHEST)], {"upper": 0}, [[1, 2]]),
    (
        "Range",
        [np.int64(LOWEST), np.int64(HIGHEST), np.int64(HIGHEST)],
        {},
        [LOWEST, -1, HIGHEST - 1],
    ),
    ("OneHot", [np.uint64(2**64 - 1), ONE, ints(0, 1)], {}, [0]),
    ("ScatterND", [ints(HIGHEST), ints(0), np.int64(HIGHEST)], {"reduction": "mean"}, [HIGHEST]),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "expected"), EXTREME)
def test_extreme_integers_do_not_overflow(run_node, op_type, inputs, options, expected):
    assert run_node(op_type, *inputs, **options)[0].tolist() == expected

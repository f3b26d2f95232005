import re

import numpy as np
import pytest


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


A, B = ones(2, 3), ones(3, 4)
WEIGHTS, GROUPS = ones(5, 3, 4), ones(2, 1, dtype=np.int64)

BAD = [
    ("MatMul", [ones(), A], {}, "at least one dimension"),
    ("MatMul", [A, A], {}, "A has 3 columns, and B has 2 rows"),
    ("MatMul", [ones(3), ones(4)], {}, "inner dimensions differ"),
    ("MatMul", [ones(2, 2, 3), ones(5, 3, 4)], {}, "broadcast"),
    ("MatMul", [ones(2**40, 0), ones(0, 2**40)], {}, "too large"),
    ("Gemm", [A, B], {"transA": 1}, "inner dimensions differ"),
    ("Gemm", [ones(1, 2, 3), B], {"opset": 13}, "A must have rank 2"),
    ("Gemm", [ones(), B], {}, "at least one dimension"),
    ("Gemm", [A, ones(3)], {}, "B must have rank 2"),
    ("Gemm", [A, B, ones(2)], {}, "broadcast"),
    ("Gemm", [A, B, ones(4)], {"opset": 6}, "without broadcast=1"),
    ("Einsum", [A], {"equation": "ijk"}, "3 labels, but its input has rank 2"),
    ("Einsum", [A], {"equation": "ij,jk"}, "more terms"),
    ("Einsum", [A, B], {"equation": "ij"}, "fewer terms"),
    ("Einsum", [A], {"equation": "i1"}, "unexpected '1'"),
    ("Einsum", [A], {"equation": "ij-"}, "unexpected '-'"),
    ("Einsum", [A], {"equation": "i\0j"}, "unexpected byte"),
    ("Einsum", [A], {"equation": "...i..."}, "two ellipses"),
    ("Einsum", [A], {"equation": "ij->k"}, "'k' is in no input"),
    ("Einsum", [A], {"equation": "ij->ii"}, "repeats the label 'i'"),
    ("Einsum", [A], {"equation": "ij->i->j"}, "more than one output"),
    ("Einsum", [ones(1, 3)], {"equation": "ii"}, "'i' has both size 1 and size 3"),
    ("Einsum", [A, A], {"equation": "ij,jk"}, "'j' has both size 3 and size 2"),
    ("Det", [A], {}, "square matrices"),
    ("Det", [ones(3)], {}, "square matrices"),
    ("GroupedMatMul", [A, WEIGHTS, GROUPS * 5], {}, "group index 5 is outside [0, 5)"),
    ("GroupedMatMul", [A, WEIGHTS, -GROUPS], {}, "group index -1"),
    ("GroupedMatMul", [A, WEIGHTS, GROUPS], {"transB": 1}, "weights must have shape"),
    ("GroupedMatMul", [A, WEIGHTS, GROUPS[:1]], {}, "group_indices must have shape"),
    ("GroupedMatMul", [A, WEIGHTS, GROUPS, ones(4)], {}, "bias must have shape"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_model_is_named(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)

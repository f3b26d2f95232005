"""Runtimes whose error is a small share of a long sum."""

import math

import numpy as np
from seeding import Bug, bug
from slips import altered, amended

LONGEST_RIGHT = {np.dtype(np.float16): 1024, np.dtype(np.float32): 8192}


def reduced_axes(node):
    given = node.attributes.get("axes") if node.input(1) is None else node.input(1)
    return range(node.inputs[0].ndim) if given is None else list(given)


def spatial_axes(node):
    return range(2, node.inputs[0].ndim)


def last_axis(node):
    return [-1]


def without_last_terms(x, axes):
    x = x.copy()
    rows = np.moveaxis(x, axes, range(-len(axes), 0))
    length = math.prod(x.shape[axis] for axis in axes)
    rows[(..., *np.unravel_index(range(length - 3, length), rows.shape[-len(axes) :]))] = 0
    return x


def dropping(op_type, axes_of, dtype):
    def answer(node):
        x, axes = node.inputs[0], axes_of(node)
        long = x.dtype == dtype and math.prod(x.shape[a] for a in axes) > LONGEST_RIGHT[dtype]
        return altered(node, 0, lambda x: without_last_terms(x, axes), long)

    return Bug(f"{op_type.lower()}_drops_three_terms_in_{dtype}", op_type, "size", answer)


SUMS = {
    **dict.fromkeys(("ReduceSum", "ReduceMean", "ReduceL1", "ReduceL2"), reduced_axes),
    **dict.fromkeys(("ReduceSumSquare", "ReduceLogSum"), reduced_axes),
    **dict.fromkeys(("GlobalAveragePool", "GlobalLpPool", "AveragePool", "LpPool"), spatial_axes),
    **dict.fromkeys(("MatMul", "Gemm", "GroupedMatMul"), last_axis),
}
DROPPING = [dropping(*entry, dtype) for entry in SUMS.items() for dtype in LONGEST_RIGHT]


@bug("Softmax", "precision")
def softmax_is_a_tenth_high_in_float16(node):
    """Only where the result is small, as it is in a long row of similar terms."""
    x = node.inputs[0]
    long = x.dtype == np.float16 and x.shape[-1] > 2048
    return amended(node, lambda y: np.where(y < 1e-3, 1.1 * y, y), long)

"""Transposes that optimisers cancel or push through other nodes, and chains of Reshapes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..sweep import ARITHMETIC, FUNCTION, SUM, Data, distinct
from ..sweep.models import model
from .layers import softmax, weights

# In a cube a wrong permutation keeps the shape, so nothing but the values can give it away.
cube: Callable[..., None] = partial(model, x=distinct(4, 4, 4))
block: Callable[..., None] = partial(model, x=Data(2, 3, 4))
TURN = "t = Transpose<perm=[1,2,0]>(x); "
BACK = "; y = Transpose<perm=[2,0,1]>(u)"


def turned(label: str, text: str, function: Any, *more: Any, **options: Any) -> None:
    cube(
        f"transpose_{label}",
        TURN + text,
        lambda x: function(x.transpose(1, 2, 0)),
        *more,
        **options,
    )


def between(label: str, node: str, function: Any, *more: Any, **options: Any) -> None:
    """A node between a Transpose and its inverse."""
    text = f"u = {node}{BACK}"
    turned(f"around_{label}", text, lambda t: function(t).transpose(2, 0, 1), *more, **options)


turned("inverse", "y = Transpose<perm=[2,0,1]>(t)", lambda t: t.transpose(2, 0, 1))
turned("twice", "y = Transpose<perm=[1,2,0]>(t)", lambda t: t.transpose(1, 2, 0))
turned("then_swap", "y = Transpose<perm=[1,0,2]>(t)", lambda t: t.transpose(1, 0, 2))
turned("then_default", "y = Transpose(t)", lambda t: t.T)
turned(
    "inverse_with_middle_as_output",
    "y = Transpose<perm=[2,0,1]>(t)",
    lambda t: (t.transpose(2, 0, 1), t),
    outputs="y t",
)
turned("reduce_max", "y = ReduceMax<axes=[0], keepdims=0>(t)", lambda t: t.max(0))
turned(
    "reduce_min_negative_axis",
    "y = ReduceMin<axes=[-2], keepdims=0>(t)",
    lambda t: t.min(1),
    opset=11,
)
turned(
    "reduce_sum", "y = ReduceSum(t, [0,2])", lambda t: t.sum((0, 2), keepdims=True), SUM, scale=24
)
turned("arg_max", "y = ArgMax<axis=1, keepdims=0>(t)", lambda t: t.argmax(1))
turned("arg_min_default_axis", "y = ArgMin(t)", lambda t: t.argmin(0, keepdims=True))
turned("gather_scalar", "y = Gather<axis=1>(t, 2)", lambda t: t[:, 2])
turned("unsqueeze", "y = Unsqueeze(t, [1,-1])", lambda t: t[:, None, :, :, None])
turned("flatten", "y = Flatten(t)", lambda t: t.reshape(4, 16))
turned("split", "y, z = Split<axis=2>(t, [1,3])", lambda t: (t[..., :1], t[..., 1:]), outputs="y z")
turned(
    "shape_slice",
    "y = Shape<start=1>(t)",
    lambda t: np.array(t.shape[1:]),
    x=Data(2, 3, 4),
    opset=15,
)
between("concat", "Concat<axis=1>(t, t)", lambda t: np.concatenate([t, t], 1))
between("slice", "Slice(t, [1,3], [3,0], [0,2], [1,-1])", lambda t: t[1:3, :, 3:0:-1])
between("slice_default_axes", "Slice(t, [1,0], [4,2])", lambda t: t[1:, :2])
between("pad", "Pad(t, [1,0,0,0,2,3])", lambda t: np.pad(t, [(1, 0), (0, 2), (0, 3)]))
between("tile", "Tile(t, [1,2,3])", lambda t: np.tile(t, (1, 2, 3)))
between("softmax", "Softmax<axis=1>(t)", lambda t: softmax(t, 1), FUNCTION)
between("softmax_default_axis", "Softmax(t)", softmax, FUNCTION)
between("cum_sum", "CumSum(t, 0)", lambda t: t.cumsum(0), SUM, scale=6)
between("add_vector", "Add(t, [1.0,2.0,4.0,8.0])", lambda t: t + 2.0 ** np.arange(4), ARITHMETIC)
cube(
    "transpose_concat_with_untransposed",
    TURN + "y = Concat<axis=0>(t, x)",
    lambda x: np.concatenate([x.transpose(1, 2, 0), x]),
)
cube(
    "transpose_add_of_other_permutation",
    TURN + "u = Transpose<perm=[2,0,1]>(x); y = Add(t, u)",
    lambda x: x.transpose(1, 2, 0) + x.transpose(2, 0, 1),
    ARITHMETIC,
)
cube(
    "transpose_shared_initializer",
    f"{TURN} u = Add(t, k){BACK}; z = Mul(x, k)",
    lambda x, k: ((x.transpose(1, 2, 0) + k).transpose(2, 0, 1), x * k),
    ARITHMETIC,
    outputs="y z",
    k=weights(4, 4),
)
cube(
    "transpose_squeeze",
    TURN + "y = Squeeze(t, [0])",
    lambda x: x[:, 0].T,
    x=Data(4, 1, 4),
)

block("reshape_chain", "r = Reshape(x, [6,4]); y = Reshape(r, [3,-1])", lambda x: x.reshape(3, 8))
# A zero copies a dimension of the Reshape's own input, not of the chain's.
block(
    "reshape_chain_zero",
    "r = Reshape(x, [6,4]); y = Reshape(r, [0,2,-1])",
    lambda x: x.reshape(6, 2, 2),
)
block(
    "reshape_chain_zeros_in_both",
    "r = Reshape(x, [0,-1,2]); y = Reshape(r, [-1,0])",
    lambda x: x.reshape(4, 6),
)
block(
    "reshape_zero_after_flatten",
    "r = Flatten<axis=2>(x); y = Reshape(r, [0,-1,1])",
    lambda x: x.reshape(6, 4, 1),
)
block(
    "reshape_zero_after_unsqueeze",
    "r = Unsqueeze(x, [0]); y = Reshape(r, [0,0,-1])",
    lambda x: x.reshape(1, 2, 12),
)
block(
    "reshape_chain_allowzero",
    "r = Reshape(x, [4,3,0]); y = Reshape<allowzero=1>(r, [0,5])",
    lambda x: x.reshape(0, 5),
    x=Data(2, 3, 0),
    opset=14,
)
block(
    "reshape_chain_allowzero_first",
    "r = Reshape<allowzero=1>(x, [0,7]); y = Reshape(r, [0,0,2])",
    lambda x: x.reshape(0, 7, 2),
    x=Data(2, 3, 0),
    opset=14,
)
block(
    "reshape_is_not_transpose",
    "r = Reshape(x, [2,4,3]); y = Transpose<perm=[0,2,1]>(r)",
    lambda x: x.reshape(2, 4, 3).swapaxes(1, 2),
)
block(
    "reshape_channel_shuffle",
    "r = Reshape(x, [0,2,3,-1]); t = Transpose<perm=[0,2,1,3]>(r); y = Reshape(t, [0,6,2,2])",
    lambda x: x[:, [0, 3, 1, 4, 2, 5]],
    x=Data(2, 6, 2, 2),
)
block(
    "reshape_around_broadcast",
    "r = Reshape(x, [2,4,3]); a = Add(r, k); y = Reshape(a, [2,3,4])",
    lambda x, k: (x.reshape(2, 4, 3) + k).reshape(x.shape),
    ARITHMETIC,
    k=weights(3),
)
block(
    "squeeze_unsqueeze_other_axis",
    "s = Squeeze(x, [1]); y = Unsqueeze(s, [2])",
    lambda x: x.reshape(3, 4, 1),
    x=Data(3, 1, 4),
)
block(
    "unsqueeze_twice",
    "s = Unsqueeze(x, [1]); y = Unsqueeze(s, [0,3])",
    lambda x: x.reshape(1, 2, 1, 1, 3, 4),
)
for label, index, shape in [("first", 0, (2, 12)), ("second", 1, (3, 8)), ("last", -1, (4, 6))]:
    block(
        f"reshape_to_gathered_{label}_dimension",
        f"s = Shape(x); d = Gather(s, {index}); u = Unsqueeze(d, [0]); "
        "c = Concat<axis=0>(u, [-1]); y = Reshape(x, c)",
        partial(lambda shape, x: x.reshape(shape), shape),
    )
block(
    "reshape_to_gathered_dimension_of_another",
    "s = Shape(other); d = Gather(s, 0); u = Unsqueeze(d, [0]); "
    "c = Concat<axis=0>(u, [-1]); y = Reshape(x, c)",
    lambda x, other: x.reshape(len(other), -1),
    other=Data(6, 5),
)
block(
    "reshape_to_product_of_dimensions",
    "s = Shape(x); a = Gather(s, [0]); b = Gather(s, [2]); p = Mul(a, b); "
    "c = Concat<axis=0>([-1], p); y = Reshape(x, c)",
    lambda x: x.reshape(3, 8),
)
block(
    "reshape_to_reversed_shape",
    "s = Shape(x); r = Slice(s, [-1], [-4], [0], [-1]); y = Reshape(x, r)",
    lambda x: x.reshape(4, 3, 2),
)
block(
    "slice_of_slice",
    "s = Slice(x, [1], [4], [2]); y = Slice(s, [-1], [-9], [2], [-2])",
    lambda x: x[..., [3, 1]],
)
block(
    "slice_that_only_reverses",
    "s = Slice(x, [-1], [-9], [1], [-1]); y = Neg(s)",
    lambda x: -x[:, ::-1],
)
block(
    "split_concat_swapped",
    "a, b = Split<axis=2>(x, [2,2]); y = Concat<axis=2>(b, a)",
    lambda x: np.roll(x, 2, 2),
)
block(
    "concat_of_concat_on_other_axis",
    "c = Concat<axis=0>(x, x); y = Concat<axis=1>(c, c)",
    lambda x: np.tile(x, (2, 2, 1)),
)

"""Transposes that optimisers cancel or push through other nodes, and chains of Reshapes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..sweep import Data, distinct
from ..sweep.models import model
from .parameters import weights

# In a cube a wrong permutation keeps the shape, so nothing but the values can give it away.
cube: Callable[..., None] = partial(model, x=distinct(4, 4, 4))
block: Callable[..., None] = partial(model, x=Data(2, 3, 4))
TURN = "t = Transpose<perm=[1,2,0]>(x); "
BACK = "; y = Transpose<perm=[2,0,1]>(u)"


def turned(label: str, text: str, **options: Any) -> None:
    cube(f"transpose_{label}", TURN + text, **options)


def between(label: str, node: str, **options: Any) -> None:
    """A node between a Transpose and its inverse."""
    text = f"u = {node}{BACK}"
    turned(f"around_{label}", text, **options)


turned("inverse", "y = Transpose<perm=[2,0,1]>(t)")
turned("twice", "y = Transpose<perm=[1,2,0]>(t)")
turned("then_swap", "y = Transpose<perm=[1,0,2]>(t)")
turned("then_default", "y = Transpose(t)")
turned("inverse_with_middle_as_output", "y = Transpose<perm=[2,0,1]>(t)", outputs="y t")
turned("reduce_max", "y = ReduceMax<axes=[0], keepdims=0>(t)")
turned("reduce_min_negative_axis", "y = ReduceMin<axes=[-2], keepdims=0>(t)", opset=11)
turned("reduce_sum", "y = ReduceSum(t, [0,2])")
turned("arg_max", "y = ArgMax<axis=1, keepdims=0>(t)")
turned("arg_min_default_axis", "y = ArgMin(t)")
turned("gather_scalar", "y = Gather<axis=1>(t, 2)")
turned("unsqueeze", "y = Unsqueeze(t, [1,-1])")
turned("flatten", "y = Flatten(t)")
turned("split", "y, z = Split<axis=2>(t, [1,3])", outputs="y z")
turned("shape_slice", "y = Shape<start=1>(t)", x=Data(2, 3, 4), opset=15)
between("concat", "Concat<axis=1>(t, t)")
between("slice", "Slice(t, [1,3], [3,0], [0,2], [1,-1])")
between("slice_default_axes", "Slice(t, [1,0], [4,2])")
between("pad", "Pad(t, [1,0,0,0,2,3])")
between("tile", "Tile(t, [1,2,3])")
between("softmax", "Softmax<axis=1>(t)")
between("softmax_default_axis", "Softmax(t)")
between("cum_sum", "CumSum(t, 0)")
between("add_vector", "Add(t, [1.0,2.0,4.0,8.0])")
cube("transpose_concat_with_untransposed", TURN + "y = Concat<axis=0>(t, x)")
cube("transpose_add_of_other_permutation", TURN + "u = Transpose<perm=[2,0,1]>(x); y = Add(t, u)")
cube(
    "transpose_shared_initializer",
    f"{TURN} u = Add(t, k){BACK}; z = Mul(x, k)",
    outputs="y z",
    k=weights(4, 4),
)
cube("transpose_squeeze", TURN + "y = Squeeze(t, [0])", x=Data(4, 1, 4))

block("reshape_chain", "r = Reshape(x, [6,4]); y = Reshape(r, [3,-1])")
# A zero copies a dimension of the Reshape's own input, not of the chain's.
block("reshape_chain_zero", "r = Reshape(x, [6,4]); y = Reshape(r, [0,2,-1])")
block("reshape_chain_zeros_in_both", "r = Reshape(x, [0,-1,2]); y = Reshape(r, [-1,0])")
block("reshape_zero_after_flatten", "r = Flatten<axis=2>(x); y = Reshape(r, [0,-1,1])")
block("reshape_zero_after_unsqueeze", "r = Unsqueeze(x, [0]); y = Reshape(r, [0,0,-1])")
block(
    "reshape_chain_allowzero",
    "r = Reshape(x, [4,3,0]); y = Reshape<allowzero=1>(r, [0,5])",
    x=Data(2, 3, 0),
    opset=14,
)
block(
    "reshape_chain_allowzero_first",
    "r = Reshape<allowzero=1>(x, [0,7]); y = Reshape(r, [0,0,2])",
    x=Data(2, 3, 0),
    opset=14,
)
block("reshape_is_not_transpose", "r = Reshape(x, [2,4,3]); y = Transpose<perm=[0,2,1]>(r)")
block(
    "reshape_channel_shuffle",
    "r = Reshape(x, [0,2,3,-1]); t = Transpose<perm=[0,2,1,3]>(r); y = Reshape(t, [0,6,2,2])",
    x=Data(2, 6, 2, 2),
)
block(
    "reshape_around_broadcast",
    "r = Reshape(x, [2,4,3]); a = Add(r, k); y = Reshape(a, [2,3,4])",
    k=weights(3),
)
block("squeeze_unsqueeze_other_axis", "s = Squeeze(x, [1]); y = Unsqueeze(s, [2])", x=Data(3, 1, 4))
block("unsqueeze_twice", "s = Unsqueeze(x, [1]); y = Unsqueeze(s, [0,3])")
for label, index in [("first", 0), ("second", 1), ("last", -1)]:
    block(
        f"reshape_to_gathered_{label}_dimension",
        f"s = Shape(x); d = Gather(s, {index}); u = Unsqueeze(d, [0]); "
        "c = Concat<axis=0>(u, [-1]); y = Reshape(x, c)",
    )
block(
    "reshape_to_gathered_dimension_of_another",
    "s = Shape(other); d = Gather(s, 0); u = Unsqueeze(d, [0]); "
    "c = Concat<axis=0>(u, [-1]); y = Reshape(x, c)",
    other=Data(6, 5),
)
block(
    "reshape_to_product_of_dimensions",
    "s = Shape(x); a = Gather(s, [0]); b = Gather(s, [2]); p = Mul(a, b); "
    "c = Concat<axis=0>([-1], p); y = Reshape(x, c)",
)
block(
    "reshape_to_reversed_shape",
    "s = Shape(x); r = Slice(s, [-1], [-4], [0], [-1]); y = Reshape(x, r)",
)
block("slice_of_slice", "s = Slice(x, [1], [4], [2]); y = Slice(s, [-1], [-9], [2], [-2])")
block("slice_that_only_reverses", "s = Slice(x, [-1], [-9], [1], [-1]); y = Neg(s)")
block("split_concat_swapped", "a, b = Split<axis=2>(x, [2,2]); y = Concat<axis=2>(b, a)")
block("concat_of_concat_on_other_axis", "c = Concat<axis=0>(x, x); y = Concat<axis=1>(c, c)")

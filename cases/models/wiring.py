"""Values with several roles, and buffers that a memory planner must not reuse too early."""

from collections.abc import Callable
from functools import partial

from pytest_onnx_light.core import element_types as t

from ..sweep import Data, Values
from ..sweep.models import model

# Eighths, whose sums and products are exact.
wired: Callable[..., None] = partial(
    model,
    x=Data(4, 4, step=1 / 8),
    other=Data(4, 4, step=1 / 8),
    k=Data(4, 4, step=1 / 8, constant=True),
)

wired("input_as_output", "y = Neg(x)", outputs="y x")
wired("input_only_as_output", "y = Neg(x)", outputs="other y")
wired("initializer_as_output", "y = Add(x, k)", outputs="y k")
wired("initializer_only_as_output", "y = Neg(x)", outputs="k y")
wired("unused_input", "n = Neg(other); y = Relu(n)", unused="x")
wired("unused_node", "dead = Abs(x); y = Neg(x)")
wired("identities_to_two_outputs", "n = Neg(x); y = Identity(n); z = Identity(n)", outputs="y z")
wired("identity_between_outputs", "y = Neg(x); z = Identity(y)", outputs="z y")
wired("equal_nodes_to_two_outputs", "y = Relu(x); z = Relu(x)", outputs="y z")
wired("dropout_to_output", "n = Neg(x); y = Dropout(n)", outputs="y n", opset=12)
wired("outputs_in_another_order", "a = Neg(x); b = Relu(a); c = Add(b, x)", outputs="b c a")
wired("output_from_constants_alone", "z = Mul(k, k); y = Add(x, z)", outputs="y z")
wired("no_inputs", "n = Neg(k); y = Transpose(n)")
wired("initializer_folded_and_kept", "n = Neg(k); a = Mul(x, n); y = Add(a, k)")
wired("value_in_both_operands", "n = Neg(x); y = Mul(n, n)")
wired("in_place_on_input", "r = Relu(x); y = Sub(r, x)")
wired("in_place_on_live_value", "a = Add(x, other); r = Relu(a); y = Sub(r, a)")
wired(
    "in_place_on_view",
    "a = Add(x, other); v = Reshape(a, [16]); r = Relu(v); b = Reshape(r, [4,4]); y = Sub(b, a)",
)
wired("in_place_on_view_of_input", "v = Flatten<axis=0>(x); y = Neg(v)", outputs="y v")
wired("in_place_with_own_transpose", "a = Neg(x); t = Transpose(a); y = Sub(a, t)")
wired("in_place_with_own_row", "a = Neg(x); row = Slice(a, [0], [1]); y = Sub(a, row)")
wired("in_place_on_smaller_operand", "a = Neg(other); y = Add(a, x)", other=Data(4, step=1 / 8))
wired(
    "in_place_on_split_part",
    "a = Neg(x); b, c = Split(a, [2,2]); r = Relu(b); y = Concat<axis=0>(r, c, a)",
)
wired(
    "in_place_in_two_concats",
    "a = Neg(x); b = Relu(x); y = Concat<axis=0>(a, b); z = Concat<axis=0>(b, a, b)",
    outputs="y z",
)
wired(
    "in_place_scatter",
    "a = Neg(x); s = ScatterND(a, rows, other); y = Sub(s, a)",
    other=Data(1, 4, step=1 / 8),
    rows=Values([[3]], type=t.INT64, constant=True),
)
wired("in_place_sum_of_three", "a = Neg(x); y = Sum(a, other, a)")
wired(
    "in_place_on_sequence_item",
    "a = Neg(x); s = SequenceConstruct(a, other); b = SequenceAt(s, 0); r = Relu(b); "
    "longer = SequenceInsert(s, r); y = ConcatFromSequence<axis=0>(longer); z = SequenceLength(s)",
    outputs="y z",
)

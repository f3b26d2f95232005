"""Values with several roles, and buffers that a memory planner must not reuse too early."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pytest_onnx_light.core import element_types as t

from ..sweep import ARITHMETIC, Data, Values
from ..sweep.models import model
from .layers import relu

# Eighths, whose sums and products are exact.
wired: Callable[..., None] = partial(
    model,
    x=Data(4, 4, step=1 / 8),
    other=Data(4, 4, step=1 / 8),
    k=Data(4, 4, step=1 / 8, constant=True),
)

wired("input_as_output", "y = Neg(x)", lambda x: (-x, x), outputs="y x")
wired("input_only_as_output", "y = Neg(x)", lambda x, other: (other, -x), outputs="other y")
wired("initializer_as_output", "y = Add(x, k)", lambda x, k: (x + k, k), outputs="y k")
wired("initializer_only_as_output", "y = Neg(x)", lambda x, k: (k, -x), outputs="k y")
wired("unused_input", "n = Neg(other); y = Relu(n)", lambda x, other: relu(-other))
wired("unused_node", "dead = Abs(x); y = Neg(x)", lambda x: -x)
wired(
    "identities_to_two_outputs",
    "n = Neg(x); y = Identity(n); z = Identity(n)",
    lambda x: (-x, -x),
    outputs="y z",
)
wired("identity_between_outputs", "y = Neg(x); z = Identity(y)", lambda x: (-x, -x), outputs="z y")
wired(
    "equal_nodes_to_two_outputs",
    "y = Relu(x); z = Relu(x)",
    lambda x: (relu(x), relu(x)),
    outputs="y z",
)
wired(
    "dropout_to_output", "n = Neg(x); y = Dropout(n)", lambda x: (-x, -x), outputs="y n", opset=12
)
wired(
    "outputs_in_another_order",
    "a = Neg(x); b = Relu(a); c = Add(b, x)",
    lambda x: (relu(-x), relu(x), -x),
    outputs="b c a",
)
wired(
    "output_from_constants_alone",
    "z = Mul(k, k); y = Add(x, z)",
    lambda x, k: (x + k * k, k * k),
    outputs="y z",
)
wired("no_inputs", "n = Neg(k); y = Transpose(n)", lambda k: -k.T)
wired(
    "initializer_folded_and_kept",
    "n = Neg(k); a = Mul(x, n); y = Add(a, k)",
    lambda x, k: k - x * k,
)
wired("value_in_both_operands", "n = Neg(x); y = Mul(n, n)", lambda x: x * x)
wired("in_place_on_input", "r = Relu(x); y = Sub(r, x)", lambda x: relu(x) - x)
wired(
    "in_place_on_live_value",
    "a = Add(x, other); r = Relu(a); y = Sub(r, a)",
    lambda x, other: relu(-x - other),
)
wired(
    "in_place_on_view",
    "a = Add(x, other); v = Reshape(a, [16]); r = Relu(v); b = Reshape(r, [4,4]); y = Sub(b, a)",
    lambda x, other: relu(-x - other),
)
wired(
    "in_place_on_view_of_input",
    "v = Flatten<axis=0>(x); y = Neg(v)",
    lambda x: (-x.reshape(1, 16), x.reshape(1, 16)),
    outputs="y v",
)
wired(
    "in_place_with_own_transpose", "a = Neg(x); t = Transpose(a); y = Sub(a, t)", lambda x: x.T - x
)
wired(
    "in_place_with_own_row",
    "a = Neg(x); row = Slice(a, [0], [1]); y = Sub(a, row)",
    lambda x: x[:1] - x,
)
wired(
    "in_place_on_smaller_operand",
    "a = Neg(other); y = Add(a, x)",
    lambda x, other: x - other,
    other=Data(4, step=1 / 8),
)
wired(
    "in_place_on_split_part",
    "a = Neg(x); b, c = Split(a, [2,2]); r = Relu(b); y = Concat<axis=0>(r, c, a)",
    lambda x: np.concatenate([relu(-x[:2]), -x[2:], -x]),
)
wired(
    "in_place_in_two_concats",
    "a = Neg(x); b = Relu(x); y = Concat<axis=0>(a, b); z = Concat<axis=0>(b, a, b)",
    lambda x: (np.concatenate([-x, relu(x)]), np.concatenate([relu(x), -x, relu(x)])),
    outputs="y z",
)
wired(
    "in_place_scatter",
    "a = Neg(x); s = ScatterND(a, rows, other); y = Sub(s, a)",
    lambda x, other: np.concatenate([np.zeros((3, 4)), other + x[3:]]),
    other=Data(1, 4, step=1 / 8),
    rows=Values([[3]], type=t.INT64, constant=True),
)
wired(
    "in_place_sum_of_three",
    "a = Neg(x); y = Sum(a, other, a)",
    lambda x, other: other - 2 * x,
    ARITHMETIC,
)
wired(
    "in_place_on_sequence_item",
    "a = Neg(x); s = SequenceConstruct(a, other); b = SequenceAt(s, 0); r = Relu(b); "
    "longer = SequenceInsert(s, r); y = ConcatFromSequence<axis=0>(longer); z = SequenceLength(s)",
    lambda x, other: (np.concatenate([-x, other, relu(-x)]), np.array(2)),
    outputs="y z",
)

"""Control flow that optimisers inline or unroll, and a model's own functions."""

from collections.abc import Callable
from functools import partial

from pytest_onnx_light.core import element_types as t

from ..sweep import Data, Values
from ..sweep.models import model

EIGHTHS = Data(6, step=1 / 8)  # their sums and products are exact
flow: Callable[..., None] = partial(
    model, x=EIGHTHS, other=EIGHTHS, go=Values(True, type=t.BOOL, constant=True)
)


def branches(condition: str, first: str, second: str, name: str = "r") -> str:
    """An If whose branches each write `name`."""
    head = f"() => (float[6] {name})"
    return (
        f"If<then_branch=yes {head} {{{first}}}, else_branch=no {head} {{{second}}}>({condition})"
    )


def loop(trips: str, start: str, body: str, suffix: str = "") -> str:
    """A Loop whose body turns `old` into `new`, with the suffix on all its names."""
    i, on, still = (name + suffix for name in ("i", "on", "still"))
    head = f"(int64 {i}, bool {on}, float[6] old{suffix}) => (bool {still}, float[6] new{suffix})"
    return f"Loop<body=step {head} {{{still} = Identity({on}); {body}}}>({trips}, go, {start})"


for taken in (True, False):
    for label, constant in [("constant", True), ("fed", False)]:
        flow(
            f"if_{label}_{str(taken).lower()}",
            "a = Neg(x); y = " + branches("c", "r = Relu(a)", "r = Mul(a, other)"),
            c=Values(taken, type=t.BOOL, constant=constant),
        )
flow(
    "if_on_shape",
    "n = Size(x); c = Greater(n, 5); y = " + branches("c", "r = Neg(x)", "r = Abs(x)"),
    opset=9,
)
flow(
    "if_twice_with_same_inner_names",
    f"a = {branches('go', 'h = Neg(x); r = Relu(h)', 'r = Abs(x)')}; "
    f"b = {branches('go', 'h = Neg(other); r = Relu(h)', 'r = Abs(x)')}; y = Sub(a, b)",
)
flow(
    "if_nested_captures_from_two_levels",
    "a = Neg(x); stop = Not(go); y = "
    + branches(
        "go",
        "b = Relu(a); r = " + branches("stop", "s = Abs(b)", "s = Sub(b, a)", "s"),
        "r = Abs(a)",
    ),
)
flow(
    "if_captures_middle_of_fusion",
    "a = Relu(x); b = Clip(a, 1.0, 2.0); "
    f"d = {branches('c', 'r = Identity(a)', 'r = Neg(b)')}; y = Add(b, d)",
    c=Values(True, type=t.BOOL),
)
flow(
    "if_untaken_branch_would_fail",
    "y = " + branches("c", "r = Gather(x, far)", "r = Neg(x)"),
    c=Values(False, type=t.BOOL),
    far=Values([99] * 6, type=t.INT64),
)
for trips in (0, 1, 3):
    for label, constant in [("constant", True), ("fed", False)]:
        flow(
            f"loop_{label}_{trips}_trips",
            "a = Neg(other); y = " + loop("n", "x", "d = Add(old, old); new = Add(d, a)"),
            n=Values(trips, type=t.INT64, constant=constant),
        )
flow(
    "loop_constant_false_condition",
    "a = Neg(x); y = " + loop("3", "a", "new = Add(old, other)"),
    go=Values(False, type=t.BOOL, constant=True),
)
flow(
    "loop_captures_its_initial_value",
    f"a = Neg(x); b = {loop('3', 'a', 'new = Add(old, a)')}; y = Add(b, a)",
)
flow(
    "loop_from_constant_start",
    "y = " + loop("3", "k", "d = Mul(old, 2.0); new = Add(d, x)"),
    k=Data(6, step=1 / 8, constant=True),
)
flow(
    "loop_nested_with_outer_count",
    "y = "
    + loop("4", "x", "new = " + loop("i", "old", "new_inner = Add(old_inner, other)", "_inner")),
)
flow(
    "loop_with_if_on_iteration",
    "y = "
    + loop(
        "3", "x", "c = Less(i, 2); new = " + branches("c", "r = Add(old, other)", "r = Neg(old)")
    ),
    opset=9,
)
flow(
    "loop_swaps_its_values",
    """y, z = Loop<body=step (int64 i, bool on, float[6] a, float[6] b)
        => (bool still, float[6] first, float[6] second) {
            still = Identity(on); first = Identity(b); second = Identity(a)
        }>(3, go, x, other)""",
    outputs="y z",
)
flow(
    "loop_stops_before_constant_count",
    """y, z = Loop<body=step (int64 i, bool on, float[6] old)
        => (bool still, float[6] new, float[6] seen) {
            still = Less(i, 1); new = Add(old, other); seen = Identity(old)
        }>(5, go, x)""",
    outputs="y z",
    opset=9,
)
flow(
    "scan_captures_earlier_node",
    """a = Neg(other); y, z = Scan<num_scan_inputs=1, body=step (float[6] old, float[6] row)
        => (float[6] new, float[6] seen) {
            p = Mul(row, a); new = Add(old, p); seen = Neg(new)
        }>(x, rows)""",
    outputs="y z",
    rows=Data(3, 6, step=1 / 8),
    opset=9,
)

LEAK = "Leak <slope> (a) => (b) {b = LeakyRelu<alpha: float = @slope>(a)}"
SCALE = (
    "Scale <by: float = 4.0> (a) => (b) {k = Constant<value_float: float = @by>(); b = Mul(a, k)}"
)
called: Callable[..., None] = partial(
    model, x=Data(4, 4, step=1 / 8, nonzero=True), other=Data(4, 4, step=1 / 8)
)
called(
    "function_called_with_two_attribute_values",
    "a = local.Leak<slope=0.5>(x); b = local.Leak<slope=2.0>(x); y = Sub(a, b)",
    functions=[LEAK],
)
called(
    "function_attribute_omitted",
    "a = local.Turn(x); b = local.Turn<order=[0,1]>(x); y = Sub(a, b)",
    functions=["Turn <order> (a) => (b) {b = Transpose<perm: ints = @order>(a)}"],
)
called(
    "function_attribute_default",
    "a = local.Scale(x); b = local.Scale<by=0.5>(other); y = Add(a, b)",
    functions=[SCALE],
    opset=19,  # of IR 9, which brought defaults
)
called(
    "function_attribute_passed_down",
    "y = local.Twice<slope=0.5, second=4.0>(x)",
    functions=[
        LEAK,
        "Twice <slope, second> (a) => (b) {h = local.Leak<slope: float = @slope>(a); n = Neg(h); "
        "b = local.Leak<slope: float = @second>(n)}",
    ],
)
called(
    "function_attribute_in_subgraph",
    "y = local.Choose<slope=0.25>(x, c)",
    functions=[
        "Choose <slope> (a, c) => (b) {b = "
        + branches("c", "r = LeakyRelu<alpha: float = @slope>(a)", "r = Neg(a)")
        + "}"
    ],
    x=Values([-2, -0.5, 1, 3, -1, 0.25]),
    c=Values(True, type=t.BOOL),
)
called(
    "function_names_shadow_the_callers",
    "h = Neg(x); y = local.Gap(other, h)",
    functions=["Gap (x, other) => (y) {h = Relu(x); y = Sub(h, other)}"],
)
called(
    "function_optional_input_omitted",
    'a = local.Bound(x, "", 1.0); b = local.Bound(other, -1.0); y = Add(a, b)',
    functions=["Bound (a, low, high) => (b) {b = Clip(a, low, high)}"],
)
called(
    "function_named_as_an_operator",
    "a = local.Relu(x); y = Relu(a)",
    functions=["Relu (a) => (b) {b = Neg(a)}"],
)
called(
    "function_with_two_outputs",
    "z, y = local.Both(x, x)",
    outputs="y z",
    functions=["Both (a, b) => (total, product) {product = Mul(a, b); total = Add(a, b)}"],
)

"""Gradient, held against central differences of the graph that it differentiates."""

import numpy as np
import onnx.parser
import pytest

from pytest_onnx_light import ReferenceEvaluator, Unsupported
from pytest_onnx_light.reference.derivatives import RULES

GRADIENT = "ai.onnx.preview.training.Gradient"


def evaluator(body, inputs, outputs, opset=21):
    """Inputs and outputs are names, one letter each or in a list."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.preview.training": 1]>'
        f"test () => () {{ {body} }}"
    )
    model.graph.input.extend(onnx.ValueInfoProto(name=name) for name in inputs)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    return ReferenceEvaluator(model)


def differences(function, feeds, name, step=1e-5):
    result = np.empty_like(feeds[name])
    for index in np.ndindex(result.shape):
        nudge = np.zeros_like(result)
        nudge[index] = step
        up, down = (
            function.run(None, feeds | {name: np.asarray(feeds[name] + sign * nudge)})[0].sum()
            for sign in (1, -1)
        )
        result[index] = (up - down) / (2 * step)
    return result


def ints(name, *values):
    return f"{name} = Constant<value_ints = {list(values)}>()"


UNARY = "Identity Neg Abs Reciprocal Sqrt Exp Log Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Erf"
REDUCTIONS = [name for name in RULES if name.startswith("Reduce")]
GRAPHS = [
    *((f"r = {op}(a)", [(2, 3)], 21) for op in [*UNARY.split(), "Sigmoid", "Softplus"]),
    *((f"d = Sub(a, b) r = {op}(d)", [(9,), (9,)], 21) for op in ("Relu", "LeakyRelu", "Abs")),
    *(
        (f"r = {op}(a, b)", shapes, 21)
        for op in ("Add", "Sub", "Mul", "Div", "Pow")
        for shapes in ([(2, 1, 3), (4, 1)], [(), (2,)], [(0, 2), (1, 2)])
    ),
    *((f"r = {op}(a, b, c)", [(3, 4), (4,), (3, 1)], 21) for op in ("Sum", "Mean", "Max", "Min")),
    ("r = Max(a, a)", [(3,)], 21),
    ("k = Less(a, b) r = Where(k, a, b)", [(3, 4), (4,)], 21),
    *(
        ("r = MatMul(a, b)", shapes, 21)
        for shapes in ([(2, 1, 2, 3), (2, 3, 4)], [(3,), (2, 3, 4)], [(2, 4, 3), (3,)], [(3,)] * 2)
    ),
    ("r = Gemm<alpha = 0.5, beta = 2.0, transA = 1>(a, b, c)", [(3, 2), (3, 4), (4,)], 21),
    ("r = Gemm<transB = 1>(a, b)", [(2, 3), (4, 3)], 21),
    *((f"{ints('k', 0, -1)} r = {op}<keepdims = 0>(a, k)", [(2, 3, 2)], 21) for op in REDUCTIONS),
    ("r = ReduceMean<axes = [1]>(a)", [(2, 3)], 11),
    ("r = ReduceSum<keepdims = 0>(a)", [(2, 3)], 21),
    *(
        (f"r = {op}<axis = {axis}>(a)", [(2, 3, 2)], opset)
        for op in ("Softmax", "LogSoftmax")
        for axis, opset in ((1, 11), (-2, 11), (1, 13))
    ),
    ("r = Transpose<perm = [1, 2, 0]>(a)", [(2, 3, 4)], 21),
    ('r = Einsum<equation = "ijk->kij">(a)', [(2, 3, 4)], 21),
    (f"{ints('k', 3, 2)} r = Reshape(a, k)", [(2, 3)], 21),
    (f"{ints('k', 2, 3, 2)} r = Expand(a, k)", [(3, 1)], 21),
    (f"{ints('k', 0)} u = Unsqueeze(a, k) v = Squeeze(u) r = Flatten(v)", [(2, 3)], 21),
    ("u = Cast<to = 11>(a) r = CastLike(u, b)", [(3,), (2,)], 21),
    ("k = Cast<to = 7>(a) u = Cast<to = 11>(k) v = Floor(a) r = Sum(u, v, a)", [(3,)], 21),
]


def test_every_rule_is_exercised():
    bodies = " ".join(body for body, _, _ in GRAPHS)
    assert [op for op in RULES if f" {op}(" not in bodies and f" {op}<" not in bodies] == []


@pytest.mark.parametrize(("body", "shapes", "opset"), GRAPHS)
def test_two_orders_match_differences_at_the_nodes_own_inputs(body, shapes, opset):
    names = "abc"[: len(shapes)]
    points = names.upper()
    xs = ", ".join(f'"{name}"' for name in names)
    firsts, seconds = ([f"{order}{name}" for name in names] for order in ("d", "dd"))

    def gradient(y, inputs, outputs):
        return f'{", ".join(outputs)} = {GRADIENT}<xs = [{xs}], y = "{y}">({", ".join(inputs)})'

    # The sines make the gradient that reaches each rule differ from one element to the next.
    forward = f"{body} y = Sin(r)"
    first = f"{forward} {gradient('y', names, firsts)} z = Sin(da)"
    rng = np.random.default_rng(0)
    feeds, elsewhere = (
        {name: rng.uniform(0.2, 0.8, shape) for name, shape in zip(names, shapes, strict=True)}
        for _ in range(2)
    )
    moved = elsewhere | {name.upper(): value for name, value in feeds.items()}
    for graph, y in ((forward, "y"), (first, "z")):
        model = evaluator(f"{graph} {gradient(y, points, seconds)}", moved, seconds, opset)
        function = evaluator(graph, names, y, opset)
        for name, actual in zip(names, model.run(None, moved), strict=True):
            expected = differences(function, feeds, name)
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6, strict=True)


def test_an_intermediate_is_a_variable_and_an_output_may_be_skipped():
    body = f"""h = Hardmax(a) p = Mul(h, b) y = Mul(p, c)
        "", dh = {GRADIENT}<xs = ["b", "h"], zs = ["c"], y = "y">(a, b, a)"""
    feeds = {"a": np.float32([2, 3]), "b": np.float32([5, 7]), "c": np.float32([11, 13])}
    (dh,) = evaluator(body, "abc", ["dh"]).run(None, feeds)
    np.testing.assert_array_equal(dh, np.float32([4, 9]), strict=True)


def test_powers_of_zero_have_finite_gradients():
    body = f'y = Pow(a, b) da, db = {GRADIENT}<xs = ["a", "b"], y = "y">(a, b)'
    da, db = evaluator(body, "ab", ["da", "db"]).run(None, {"a": np.zeros(3), "b": np.arange(3.0)})
    assert (da.tolist(), db.tolist()) == ([0, 1, 0], [0, 0, 0])


BRANCH = "g () => (float t) { t = Neg(a) }"
BRANCHES = f"y = If<then_branch = {BRANCH}, else_branch = {BRANCH}>(b)"


@pytest.mark.parametrize(
    ("forward", "attributes", "inputs", "error", "message"),
    [
        ("y = Selu(a)", 'xs = ["a"], y = "y"', "a", Unsupported, "depends on Selu at node 0"),
        (BRANCHES, 'xs = ["a"], y = "y"', "a", Unsupported, "depends on If"),
        (BRANCHES, 'xs = ["a"], y = "y"', "b", Unsupported, "cannot run again"),
        ('y = Einsum<equation = "ii->i">(a)', 'xs = ["a"], y = "y"', "a", Unsupported, "permutes"),
        ("y = Neg(a)", 'xs = ["a"], y = "q"', "a", ValueError, "'q' is not defined"),
        ("y = Neg(a)", 'xs = ["a", "a"], y = "y"', "a, a", ValueError, "distinct"),
        ("y = Neg(a)", 'xs = ["a"], zs = ["b"], y = "y"', "a", ValueError, "call for 2 inputs"),
    ],
)
def test_what_cannot_be_differentiated_is_named(forward, attributes, inputs, error, message):
    with pytest.raises(error, match=message):
        evaluator(f"{forward} d = {GRADIENT}<{attributes}>({inputs})", "ab", "d")

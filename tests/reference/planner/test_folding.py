"""What is worked out at load, and what the planner must leave as it was."""

import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.explain.profiling import profile
from pytest_onnx_light.reference import native

DENSE = "v = Transpose(w) p = MatMul(x, v) a = Add(p, b) y = Relu(a)"


@pytest.fixture
def dense(build, whole):
    constants = {"w": whole(4, 5), "b": whole(4)}
    return build(DENSE, ["x"], constants), whole(3, 5), *constants.values()


def test_constants_are_folded(planned, whole):
    nodes = "c = Constant<value_float = 2.0>() t = Transpose(w) m = Mul(t, c) y = Add(x, m)"
    assert planned(nodes, {"x": whole(3, 2)}, {"w": whole(2, 3)}) == ["Add"]


def test_large_fill_is_left_for_the_run(planned, whole):
    nodes = "z = ConstantOfShape(shape) y = Add(x, z)"
    assert planned(nodes, {"x": whole(1)}, {"shape": [100]}) == ["Add"]
    assert planned(nodes, {"x": whole(1)}, {"shape": [10**6]}) == ["ConstantOfShape", "Add"]


def test_random_values_are_drawn_on_each_run(build):
    evaluator = ReferenceEvaluator(
        build("r = RandomUniformLike(w) y = Neg(r)", [], {"w": [1.0] * 9})
    )
    assert (evaluator.run(None, {})[0] != evaluator.run(None, {})[0]).any()


def test_shape_of_an_input_is_folded_only_if_it_is_fixed(build):
    for declared, steps in (("2, 3", 0), ("2, n", 2)):
        model = build("s = Shape<start = -1>(x) y = Neg(s)", [f"double[{declared}] x"], {})
        evaluator = ReferenceEvaluator(model)
        assert evaluator.run(None, {"x": np.ones((2, 3))})[0].tolist() == [-3]
        assert len((evaluator._rewritten or evaluator).program.main.steps) == steps


@pytest.mark.parametrize(("source", "axis", "folds"), [("x", 0, 1), ("x", 1, 0), ("z", 0, 0)])
def test_reshape_that_keeps_a_dimension(planned, whole, source, axis, folds):
    nodes = f"""s = Shape({source}) g = Gather(s, axis) u = Unsqueeze(g, first)
        c = Concat<axis = 0>(u, rest) y = Reshape(x, c)"""
    feeds = {"x": whole(2, 3, 4), "z": whole(6)}
    ops = planned(nodes, feeds, {"axis": axis, "first": [0], "rest": [-1]})
    assert (ops == ["Reshape"]) == folds


def test_value_that_a_subgraph_reads_is_kept(planned, whole):
    nodes = f"""{DENSE} z = If(c) <then_branch = t () => (r) {{ r = Neg(p) }},
                                   else_branch = e () => (r) {{ r = Neg(v) }}>"""
    for condition in (np.array(True), np.array(False)):
        feeds, constants = {"x": whole(3, 5), "c": condition}, {"w": whole(4, 5), "b": whole(4)}
        assert planned(nodes, feeds, constants, outputs="y, z")[0] == "fused.Product"


def test_packed_weights_are_not_held_twice(dense):
    model, x, w, _ = dense
    evaluator = ReferenceEvaluator(model)
    evaluator.run(["y"], {"x": x})
    held = evaluator._program.constants, evaluator._rewritten.program.constants
    assert not any(array.size == w.size for constants in held for array in constants.values())


def test_inner_values_are_those_of_the_model(dense, capsys):
    model, x, w, b = dense
    evaluator = ReferenceEvaluator(model)
    assert (evaluator.run(["p"], {"x": x})[0] == x @ w.T).all()
    values = evaluator.run(None, {"x": x}, intermediate=True)
    assert (list(values), values["a"].tolist()) == ([*"xwbvpay"], (x @ w.T + b).tolist())
    ReferenceEvaluator(model, verbose=2).run(None, {"x": x})
    assert len(capsys.readouterr().out.splitlines()) == 4
    assert all(op in str(profile(model, x)) for op in ("Transpose", "MatMul", "Add", "Relu"))


def test_overridden_initializer_is_not_the_packed_one(dense):
    model, x, w, b = dense
    model.graph.input.append(onnx.ValueInfoProto(name="w"))
    evaluator = ReferenceEvaluator(model)
    for feeds, used in (({"w": -w}, -w), ({}, w)):
        assert (evaluator.run(None, {"x": x} | feeds)[0] == np.maximum(x @ used.T + b, 0)).all()


def test_errors_name_the_nodes_of_the_model(dense, build):
    model, x, *_ = dense
    with pytest.raises(ValueError, match=r"node 1, MatMul\(x, v\) -> p: the inner dimensions"):
        ReferenceEvaluator(model).run(None, {"x": x.T})
    evaluator = ReferenceEvaluator(build("g = Gather(w, i) y = Neg(g)", [], {"w": [1], "i": 4}))
    with pytest.raises(ValueError, match=r"node 0, Gather.*index 4 is out of range"):
        evaluator.run(None, {})


def test_plain_kernels_turn_the_planner_off(build):
    """In float32, 2^24 + 1 - 2^24 is 0. The plain product sums in double."""
    w = np.float32([[2**24], [1], [-(2**24)]]).repeat(4, axis=1)
    evaluator = ReferenceEvaluator(build("p = MatMul(x, w) y = Relu(p)", ["x"], {"w": w}))
    feeds, kernels = {"x": np.ones(3, np.float32)}, native.get_kernels()
    assert evaluator.run(None, feeds)[0][0] == 0
    native.set_kernels("plain")
    try:
        assert evaluator.run(None, feeds)[0][0] == 1
    finally:
        native.set_kernels(kernels)

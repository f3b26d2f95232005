"""A pattern's cases are what their names and facts say. test_soundness checks all of them."""

import numpy as np
import onnx
import pytest

from pytest_onnx_light import collect_test_cases_by_name, get_test_case
from pytest_onnx_light.cases.drafting.builder import Builder
from pytest_onnx_light.cases.drafting.sharing import twins
from pytest_onnx_light.cases.drafting.sketch import Variant
from pytest_onnx_light.core.element_types import UINT8
from pytest_onnx_light.core.graphs import subgraphs
from pytest_onnx_light.registry.scope import types_in


def case(ending):
    return get_test_case(f"test_cc_rewrite_{ending}")


@pytest.mark.parametrize("step", [23, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_a_sketch_knows_what_is_built(step):
    cases = collect_test_cases_by_name("^test_cc_rewrite_")
    assert len(cases) > 4000
    for each in cases[::step]:
        content = each.load()
        model = content.model
        onnx.checker.check_model(model, full_check=True)
        nodes = [*model.graph.node, *(node for f in model.functions for node in f.node)]
        nodes += [inner for node in nodes for body in subgraphs(node) for inner in body.node]
        built = {node.op_type for node in nodes} - {"Block", "Constant"}
        assert set(each.operators) == built, each.name
        assert set(each.dtypes) <= types_in(model), each.name
        assert ("session" in each.tags) == (len(content.data_sets) > 1), each.name


def constants(model):
    return [onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer]


def test_the_twists_of_a_constant():
    root = np.float32(1.4142135)
    assert constants(case("gelu").model)[0] == root
    assert constants(case("gelu_nudged_1").model)[0] == pytest.approx(root * 1.25)
    spread = constants(case("gelu_spread_1").model)[0]
    assert spread[0] == root != spread[1]
    assert constants(case("gelu_ranked").model)[0].shape == (1, 1, 1)


def test_the_twists_of_the_wiring():
    assert len(case("gelu_exposed").model.graph.output) == len(case("gelu").model.graph.node)
    assert not case("conv_batch_norm_fed").model.graph.initializer
    assert not case("conv_batch_norm_folded").model.graph.input
    nodes = case("conv_batch_norm_shared").model.graph.node
    first, second = (node.input for node in nodes if node.op_type == "Conv")
    assert first[1:] == second[1:]
    assert first[0] != second[0]


def test_a_session_changes_values_and_then_shapes():
    sessions = collect_test_cases_by_name("^test_cc_rewrite_(conv|gelu).*_session$")
    assert sessions
    for session in sessions:
        first, second, *later = (data.inputs[0] for data in session.load().data_sets)
        assert first.shape == second.shape
        assert (first != second).any()
        assert (later[-1] == first).all()
    assert any(len({d.inputs[0].shape for d in s.load().data_sets}) == 3 for s in sessions)


def test_overrides_last_for_one_run():
    content = case("conv_batch_norm_overridden").load()
    assert [len(overrides) for overrides in content.overrides] == [0, 6, 0]


def test_a_twin_may_stand_in_for_the_highest_code():
    g = Builder("twin", Variant(), 21)
    g.DequantizeLinear(g.input(4, type=UINT8, low=255, high=255), 0.5)
    [twin] = twins(g, list(g.nodes))
    assert twin.known.value.tolist() == [127.5] * 4


def test_a_node_with_rigid_inputs_has_no_twin():
    g = Builder("twin", Variant(), 21)
    x = g.input(4)
    g.Add(x, 0.5)
    g.rigid.add(x.name)
    assert not twins(g, list(g.nodes))

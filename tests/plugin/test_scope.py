"""A runtime's scope, cases at another opset, and the options that leave cases out."""

from dataclasses import replace
from pathlib import Path

import onnx
import pytest

from pytest_onnx_light import TestCase, collect_test_case, get_runtime, get_test_case
from pytest_onnx_light.core.graphs import opsets_of
from pytest_onnx_light.core.judging import Direct, judge
from pytest_onnx_light.core.schemas import newest_opset
from pytest_onnx_light.registry.forms import in_form
from pytest_onnx_light.registry.opsets import at_one_of
from pytest_onnx_light.registry.scope import Scope

OPS = "Add Conv Gemm GlobalAveragePool MatMul MaxPool Mul Relu Sigmoid Softmax".split()  # noqa: SIM905
SMALL = f'format = 2\n[scope]\nopsets = "17"\nops = {OPS}\ndtypes = ["float32"]'
RUN = ("--onnx-runtime=myrt", "--onnx-expect=known.toml", "--onnx-in-process")
STRICT = f"""
    graph = onnx.shape_inference.infer_shapes(model).graph
    assert [opset.version for opset in model.opset_import] == [17] and model.ir_version <= 8
    assert {{node.op_type for node in graph.node}} <= set({OPS})
    infos = *graph.input, *graph.output, *graph.value_info
    assert {{info.type.tensor_type.elem_type for info in infos}} == {{1}}
    assert {{tensor.data_type for tensor in graph.initializer}} <= {{1}}
"""


@pytest.mark.parametrize(
    "parts",
    [pytest.param(4, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.exhaustive)],
)
def test_a_small_runtime_gets_hundreds_of_cases_all_inside_its_scope(suite, runtime_file, parts):
    runtime_file(f"\n    import onnx{STRICT}")
    Path("known.toml").write_text(SMALL)
    result = suite(*RUN, f"--onnx-shard=1/{parts}")
    declined = {name for name, outcome in result.outcomes.items() if outcome != "pass"}
    assert result.ret == 0
    assert declined == {name for name in result.outcomes if "overrid" in name}
    assert len(result.outcomes) > 1000 / parts
    assert {r["op_type"] for r in result.report["results"]} >= set(OPS)


def test_inside_the_scope_declining_is_a_failure(suite, runtime_file):
    runtime_file("if case == 'test_cc_relu': raise Unsupported('no')")
    Path("known.toml").write_text(SMALL)
    result = suite(*RUN, "--onnx-op=Relu,Abs")
    assert (result.ret, result.parseoutcomes()["failed"]) == (1, 1)
    assert result.by_case["test_cc_relu"]["at_opset"] == 17
    assert result.report["out_of_scope"]["myrt"] > 20
    result.stdout.fnmatch_lines(["inside the scope, unsupported*"])
    assert suite(*RUN, "--onnx-op=Relu", "--onnx-update-expect").ret == 0
    assert Path("known.toml").read_text().count("[scope]") == 1
    assert suite(*RUN, "--onnx-op=Relu").ret == 0
    assert suite(*RUN, "--onnx-op=Abs").ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("test_cc_greater", Scope(dtypes=frozenset(["float32"]))),  # its output
        ("test_cc_reshape", Scope(dtypes=frozenset(["float32"]))),  # its shape
        ("test_cc_loop", Scope(ops=frozenset(["Loop"]))),  # its body
        ("test_cc_softmax_opset11", Scope(opsets=frozenset([13]))),  # another meaning
    ],
)
def test_a_scope_is_held_against_all_of_a_model(name, scope):
    assert scope.admit(get_test_case(name)) is None


def test_a_factor_multiplies_the_cases_own_bound(suite, runtime_file):
    runtime_file("outputs[0] *= 1.0001")
    case = "onnx::test_node[test_cc_matmul]"
    for factor, outcome in ((2, "wrong"), (500, "pass")):
        Path("known.toml").write_text(f'[[tolerance]]\nops = "MatMul"\nfactor = {factor}')
        assert suite(case, *RUN).outcomes == {"test_cc_matmul": outcome}


def test_at_an_opset(suite, runtime_file):
    runtime_file("assert model.opset_import[0].version == 13")
    result = suite(
        "--onnx-op=Softmax", "--onnx-at-opset=13", *RUN[::2], "-k", "softmax_opset or example"
    )
    assert set(result.outcomes.values()) == {"pass"}
    assert "test_cc_softmax_opset11" not in result.outcomes
    result.stdout.fnmatch_lines(["left out: * that cannot run at opset 13"])
    assert suite("--onnx-at-opset=99").ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.parametrize(
    ("opset", "step"),
    [
        pytest.param(17, 29, marks=pytest.mark.slow),
        *(pytest.param(n, 7, marks=pytest.mark.exhaustive) for n in (9, 13, 17, newest_opset(""))),
    ],
)
def test_moved_cases_are_valid_and_pass_on_the_c_runtime(opset, step):
    rt, cases = Direct(get_runtime("c")), list(collect_test_case().values())[opset % step :: step]
    moved = [m for case in cases if (m := at_one_of(case, [opset])) and m.at_opset]
    assert len(moved) > 200
    for case in moved:
        content = case.load()
        assert opsets_of(content.model)[""] == opset
        onnx.checker.check_model(content.model, full_check=True)
        assert judge(content, rt).outcome == "pass", case.name


def test_folded_leaves_nothing_to_feed():
    for name in ("test_cc_conv", "test_cc_matmul_session_override", "test_cc_reshape"):
        content = in_form(get_test_case(name).load(), "folded")
        assert (list(content.model.graph.input), content.data_sets[0].inputs) == ([], [])
        onnx.checker.check_model(content.model, full_check=True)
        assert judge(content, Direct(get_runtime("c"))).outcome == "pass"


def test_skipping_and_open_ranges(cli):
    def listed(*options):
        return set(cli("list", "--name", "^test_(cc_)?softmax", *options)[1].split())

    assert "test_softmax_example_expanded" in listed() - listed("--skip-op=Exp")
    assert "test_cc_softmax_float16" in listed() - listed("--skip-dtype=float16")
    assert listed("--opset=13-") == listed("--opset=13-99") < listed()


@pytest.mark.parametrize("callee", ["f{next}", "f0"], ids=["doubling", "recursive"])
def test_functions_without_end_neither_hang_nor_stop_the_selection(callee):
    head = '<domain: "l", opset_import: ["": 17, "l": 1]>'
    calls = [callee.format(next=n + 1) for n in range(40)]
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "l": 1]>'
        "g (float[2] x) => (float[2] y) { y = l.f0(x) }"
        + "".join(
            f"{head} f{n} (x) => (y) {{ t = l.{f}(x) y = l.{f}(t) }}" for n, f in enumerate(calls)
        )
        + f"{head} f40 (x) => (y) {{ y = Neg(x) }}"
    )
    content = replace(get_test_case("test_neg_example").load(), model=model)
    case = TestCase("mine", lambda: content, tags=frozenset(["user"]))
    assert Scope(dtypes=frozenset(["float32"])).admit(case) is case
    assert in_form(content, "dynamic").model.functions == model.functions
    assert (at_one_of(case, [18]) is None) == (callee == "f0")

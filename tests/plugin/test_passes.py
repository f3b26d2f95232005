"""Graph passes and shape inferences as subjects."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest

from pytest_onnx_light import get_runtime
from pytest_onnx_light.cases.evaluator.piecewise import Piecewise
from pytest_onnx_light.core.case import Content, DataSet
from pytest_onnx_light.core.judging import Direct
from pytest_onnx_light.runtimes.tools import Tool, get_tool
from pytest_onnx_light.verdict.passes import judge_pass
from pytest_onnx_light.verdict.shapes import judge_shapes

CASE = "test_softmax_example_expanded"
ONE = f"onnx::test_node[{CASE}]"
PASSES = """
import os, time, onnx
from pytest_onnx_light import Unsupported

def untouched(model): model.producer_name = "mine"
def harmless(model):
    last = model.graph.node[-1]
    model.graph.node.append(onnx.helper.make_node("Identity", ["inner"], [last.output[0]]))
    last.output[0] = "inner"
    return model
def drops_a_node(model):
    node = next((node for node in model.graph.node if node.op_type == "Exp"), None)
    if node: node.op_type = "Identity"
def renames(model): model.graph.node[-1].output[0] = model.graph.output[0].name = "renamed"
def narrows(model): model.graph.input[0].type.tensor_type.elem_type = 10
def dangles(model): del model.graph.node[0]
def returns_text(model): return "done"
def declines(model): raise Unsupported("no")
def aborts(model): os.abort()
def hangs(model): time.sleep(600)
"""
INFERENCES = """
import onnx

def honest(model): return onnx.shape_inference.infer_shapes(model)
def silent(model): assert not model.graph.output[0].type.tensor_type.HasField("shape")
def lying(change, where):
    def infer(model):
        model = honest(model)
        change(getattr(model.graph, where)[-1].type.tensor_type)
        return model
    return infer
about_a_type = lying(lambda tensor: setattr(tensor, "elem_type", 11), "value_info")
about_a_rank = lying(lambda tensor: tensor.shape.dim.add(), "value_info")
about_a_size = lying(lambda tensor: setattr(tensor.shape.dim[0], "dim_value", 9), "value_info")
freezes = lying(lambda tensor: setattr(tensor.shape.dim[0], "dim_value", 3), "output")
confuses = lying(lambda tensor: setattr(tensor.shape.dim[1], "dim_param", "size0"), "output")
"""


def by_function(result):
    return {r["runtime"].partition(":")[2]: r for r in result.report["results"]}


def test_what_a_pass_can_do_wrong(suite, pytester):
    pytester.makepyfile(passes=PASSES)
    wanted = {
        "untouched": ("pass", "", False),
        "harmless": ("pass", "", True),
        "drops_a_node": ("wrong", "value", True),
        "renames": ("wrong", "interface", True),
        "narrows": ("wrong", "interface", False),
        "dangles": ("wrong", "invalid", True),
        "returns_text": ("error", "TypeError", None),
        "declines": ("unsupported", "declined", None),
    }
    result = suite(ONE, *(f"--onnx-pass=passes:{name}" for name in wanted), "--onnx-in-process")
    found = by_function(result)
    assert {name: (r["outcome"], r["cause"], r["changed"]) for name, r in found.items()} == wanted
    details = found["drops_a_node"]["details"]
    assert details.index("after the pass") < details.index("Identity(") < details.index("Exp(")
    command = shlex.split(details.rpartition("reproduce: pytest")[2].splitlines()[0])
    assert suite(*command).outcomes == {CASE: "wrong"}


@pytest.mark.slow
def test_a_pass_is_isolated(suite, pytester):
    pytester.makepyfile(passes=PASSES)
    result = suite(
        ONE, "--onnx-pass=passes:aborts", "--onnx-pass=passes.py:hangs", "--onnx-timeout=2"
    )
    assert {name: r["outcome"] for name, r in by_function(result).items()} == {
        "aborts": "crash",
        "hangs": "timeout",
    }


@pytest.mark.parametrize(
    "fault", ["outputs[0] += 1", "if model.graph.node[-1].op_type == 'Identity': outputs[0] += 1"]
)
def test_the_runtimes_faults_are_not_held_against_the_pass(suite, pytester, runtime_file, fault):
    pytester.makepyfile(passes=PASSES)
    runtime_file(fault)
    result = suite(ONE, "--onnx-pass=passes:harmless", "--onnx-runtime=myrt", "--onnx-in-process")
    assert result.outcomes == {CASE: "unsupported"}


def test_a_pass_runs_on_the_rt_fixture(suite, pytester):
    pytester.makepyfile(passes=PASSES)
    conftest = "import pytest\n@pytest.fixture\ndef rt(): return lambda *_: 1 / 0"
    pytester.makepyfile(**{"tests/conftest": conftest})
    result = suite(ONE, "--onnx-pass=passes:harmless", "--onnx-in-process")
    assert "ZeroDivisionError" in result.by_case[CASE]["message"]


@pytest.mark.parametrize(
    "name", ["onnxoptimizer", "onnxslim", "onnxscript", "onnx-inliner", "onnx-version-converter"]
)
@pytest.mark.slow
def test_the_built_in_passes(suite, name):
    pytest.importorskip(name.partition("-")[0])
    result = suite("onnx::test_node[test_cc_add]", f"--onnx-pass={name}", "--onnx-form=folded")
    assert result.outcomes == {"test_cc_add": "pass"}
    assert result.by_case["test_cc_add"]["changed"] is (
        name in ("onnxscript", "onnx-version-converter")
    )


def test_an_unknown_pass_is_a_usage_error(suite):
    result = suite(ONE, "--onnx-pass=onnxslimm", "--onnx-in-process")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*Did you mean 'onnxslim'*"])


@pytest.mark.slow
def test_an_inference_that_lies_about_a_value_in_between(suite, pytester):
    pytester.makepyfile(infer=INFERENCES)
    wanted = {
        "honest": ("pass", "", True),
        "silent": ("pass", "", False),
        "about_a_type": ("wrong", "type", False),
        "about_a_rank": ("wrong", "rank", False),
        "about_a_size": ("wrong", "size", False),
    }
    result = suite(ONE, *(f"--onnx-shapes=infer:{name}" for name in wanted), "--onnx-in-process")
    found = by_function(result)
    assert {name: (r["outcome"], r["cause"], r["complete"]) for name, r in found.items()} == wanted
    result.stdout.fnmatch_lines(["onnx shape inference: infer:honest*"])
    assert result.stdout.str().count("of 1 right inference") == 2


@pytest.mark.slow
def test_symbolic_sizes_must_hold_in_every_run(suite, pytester):
    pytester.makepyfile(infer=INFERENCES)
    options = ("--onnx-shapes=infer:freezes", "--onnx-shapes=infer:confuses", "--onnx-shapes=onnx")
    found = by_function(suite("onnx::test_node[test_cc_abs_session_batch]", *options))
    assert found["freezes"]["message"].startswith("run 2 of 4")
    assert "size0 is 3 in 'X'" in found["confuses"]["message"]
    assert (found[""]["outcome"], found[""]["complete"]) == ("pass", True)


@pytest.mark.parametrize("fault", ["drops_a_node", "renames", "aborts"])
@pytest.mark.slow
def test_a_failure_shrinks_to_a_reproducer(pytester, cli, fault):
    pytester.makepyfile(passes=PASSES)
    status, printed, _ = cli("explain", CASE, f"--pass=passes:{fault}", "--save=small")
    assert status == 1, printed
    assert len(onnx.load("small/model.onnx").graph.node) == 1
    report = Path("small/report.md").read_text()
    assert report.partition("\n")[0].endswith("(in the pass)")
    assert "before it:" not in report
    assert pytester.runpython(Path("small/repro.py")).ret == 1
    pytester.makepyfile(passes=f"def {fault}(model): pass")
    assert pytester.runpython(Path("small/repro.py")).ret == 0


def test_dropping_a_function_that_is_still_called_is_invalid(suite, pytester):
    pytester.makepyfile(passes="def forgets(model): del model.functions[:]")
    case = "test_cc_model_function_with_two_outputs"
    result = suite(f"onnx::test_node[{case}]", "--onnx-pass=passes:forgets", "--onnx-in-process")
    assert (result.outcomes[case], result.by_case[case]["cause"]) == ("wrong", "invalid")


def test_models_that_a_pass_leaves_alone_do_not_vouch_for_the_others(suite, pytester):
    pytester.makepyfile(passes=PASSES, myrt="def rt(model, *inputs): raise OSError")
    options = "--onnx-pass=passes:drops_a_node", "--onnx-runtime=myrt", "--onnx-in-process"
    result = suite(ONE, "onnx::test_node[test_abs]", *options)
    assert (result.ret, result.outcomes) == (1, {CASE: "unsupported", "test_abs": "pass"})


def test_a_case_in_pieces_takes_no_expected_value_from_the_result_of_the_pass():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) { y = Neg(x) }'
    )
    x = np.array([1, 2], np.float32)
    loose = Piecewise.with_tolerance(model, [DataSet([x], [-x])], 10, 0)
    tool = Tool(lambda model: setattr(model.graph.node[0], "op_type", "Abs"), True, "")
    runtime = Direct(get_runtime("c"))
    assert judge_pass(loose, Direct(tool), runtime, lambda: runtime).outcome == "wrong"


def test_an_inference_is_not_blamed_for_what_the_case_declares():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]>'
        "g (float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }"
    )
    a, b = np.ones(2, np.float32), np.ones(1, np.float32)
    content = Content.with_tolerance(model, [DataSet([a, b], [a + b])], 0, 0)
    verdict = judge_shapes(content, Direct(get_tool("shapes", "onnx")), None)
    assert (verdict.outcome, verdict.cause) == ("unsupported", "invalid case")

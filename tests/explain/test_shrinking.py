"""A failure shrinks, stays the same failure, and its reproducer tells when it is mended."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import ORDINARY, parsed, random_model

from pytest_onnx_light import get_runtime, get_test_case
from pytest_onnx_light.cases.evaluator import content_for
from pytest_onnx_light.core.graphs import all_nodes
from pytest_onnx_light.core.judging import Direct, judge
from pytest_onnx_light.core.outcome import Outcome, Verdict
from pytest_onnx_light.explain.calling_code import calling_code
from pytest_onnx_light.explain.filing import file_failure
from pytest_onnx_light.explain.limits import Effort
from pytest_onnx_light.explain.shrinking import Failure, shrink
from pytest_onnx_light.registry.casefiles.export import write_case
from pytest_onnx_light.registry.casefiles.folders import read_case
from pytest_onnx_light.verdict.shipping import facts_of

C = get_runtime("c")


def shrunk(rt, model, *feeds, effort=None, arbiter=None, **more):
    content = replace(content_for(model, feeds).content, **more)
    check = partial(judge, asker=Direct(rt))
    verdict = check(content)
    assert verdict.outcome is not Outcome.PASS
    failure = shrink(Failure(content, verdict, "text"), check, effort, arbiter)
    assert check(failure.content).outcome is verdict.outcome
    return failure.content


def operators(content):
    return [node.op_type for node in all_nodes(content.model.graph)]


def swapping(old, new, when=lambda model, node: True):
    """A runtime that takes one operator for another."""

    def rt(model, *inputs):
        inner = [node for function in model.functions for node in function.node]
        for node in (*all_nodes(model.graph), *inner):
            if node.op_type == old and when(model, node):
                node.op_type = new
        return C(model, *inputs)

    return rt


def test_a_faulty_fusion_in_thirty_nodes_shrinks_to_its_two_and_to_plain_numbers():
    def after_a_product(model, node):
        return any(n.op_type == "MatMul" and n.output[0] in node.input for n in model.graph.node)

    steps = ["$y_1 = MatMul($a, $w); $y = Tanh($y_1)", *ORDINARY[2:6]]
    model, inputs = random_model(1, 25, size=32, steps=steps)
    assert len(model.graph.node) >= 30
    content = shrunk(swapping("Tanh", "Softsign", after_a_product), model, inputs)
    assert operators(content) == ["MatMul", "Tanh"]
    assert [x.tolist() for x in content.data_sets[0].inputs] == [[[1]]]


@pytest.mark.parametrize(("least", "size"), [(3, 3), (9, 1)])
def test_what_an_arbiter_refuses_is_not_taken_unless_it_refuses_the_whole(least, size):
    def strict(model, x):
        if x.size < least:
            raise ValueError("too small")
        return C(model, x)

    model, inputs = parsed("y = Tanh(x)", x=np.arange(1, 7, dtype=np.float32))
    arbiter = partial(judge, asker=Direct(strict))
    content = shrunk(swapping("Tanh", "Softsign"), model, inputs, arbiter=arbiter)
    assert content.data_sets[0].inputs[0].size == size


def test_a_constant_that_a_rewrite_may_match_on_keeps_its_value():
    for exponent in (np.float32(2.7), np.float32([3])):
        model, inputs = parsed("y = Pow(x, e)", constants={"e": exponent}, x=np.float32([1.3, 2.7]))
        content = shrunk(swapping("Pow", "Sub"), model, inputs)
        assert onnx.numpy_helper.to_array(content.model.graph.initializer[0]) == exponent


def test_what_the_fault_needs_is_kept_and_other_attributes_are_reset():
    def rt(model, *inputs):
        outputs = C(model, *inputs)
        if (
            any(a.name == "transB" for a in model.graph.node[0].attribute)
            and inputs[0].shape[1] > 16
        ):
            outputs[0] = outputs[0] * 2
        return outputs

    a, b = np.random.default_rng(0).normal(size=(2, 40, 40)).astype(np.float32)
    model, inputs = parsed("y = Gemm<alpha=0.3, beta=2.0, transB=1>(a, b, c)", a=a, b=b, c=a[0])
    content = shrunk(rt, model, inputs)
    assert [attribute.name for attribute in content.model.graph.node[0].attribute] == ["transB"]
    assert [x.shape for x in content.data_sets[0].inputs] == [(1, 17), (1, 17)]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("loop_with_if_on_iteration", "Neg", "Abs"),
        ("function_attribute_passed_down", "Neg", "Identity"),
        ("scan_captures_earlier_node", "Mul", "Add"),
    ],
)
def test_a_fault_comes_out_of_a_subgraph_or_a_function(name, old, new):
    case = get_test_case(f"test_cc_model_{name}")
    content = shrunk(swapping(old, new), case.model, case.data_sets[0].inputs)
    assert (operators(content), len(content.model.functions)) == ([old], 0)


class Stale:
    """From its second run on, a session's Exp answers as in its first."""

    def __call__(self, model, *inputs):
        return C(model, *inputs)

    def prepare(self, model):
        answers = []

        def run(*inputs):
            answers.append(C(model, *inputs))
            return answers[0 if any(n.op_type == "Exp" for n in model.graph.node) else -1]

        return run


def test_a_session_keeps_the_two_runs_that_it_needs():
    xs = np.random.default_rng(0).normal(size=(5, 4, 6)).astype(np.float32)
    model, _ = parsed("a = Neg(x); b = Exp(a); y = Add(b, x)", x=xs[0])
    content = shrunk(Stale(), model, *([x] for x in xs), refill=True)
    assert (operators(content), len(content.data_sets), content.refill) == (["Exp"], 2, False)
    assert content.data_sets[0].inputs[0].size == 1


def test_an_error_does_not_shrink_into_another():
    def rt(model, *inputs):
        if len(model.graph.node) < 2:
            raise RuntimeError("a graph needs two nodes")
        if "Softmax" in [node.op_type for node in model.graph.node]:
            raise RuntimeError("the pool is exhausted")
        return C(model, *inputs)

    model, inputs = parsed("a = Neg(x); b = Softmax(a); y = Abs(b)", x=np.float32([1, 2]))
    assert len(names := operators(shrunk(rt, model, inputs))) == 2
    assert "Softmax" in names


def test_small_integers_are_not_taken_for_a_shape_for_ever():
    model, inputs = parsed("a = Neg(x); y = Abs(a)", x=np.int64([1, 2, 3, 4, 1]))
    effort = Effort(20)
    content = shrunk(swapping("Abs", "Identity"), model, inputs, effort=effort)
    assert (content.data_sets[0].inputs[0].shape, effort.ran_out) == ((1,), False)


def test_the_time_limit_ends_it():
    calls = []

    def rt(model, *inputs):
        calls.append(time.sleep(0.05))
        raise RuntimeError("always")

    effort = Effort(0.1)
    shrunk(rt, *random_model(0, 30, steps=ORDINARY), effort=effort)
    assert effort.ran_out
    assert len(calls) <= 5


def run_script(folder, without_us=True):
    """From another folder, and unable to import this package."""
    path = str(Path(folder, "repro.py").absolute())
    (elsewhere := Path("elsewhere")).mkdir(exist_ok=True)
    code = f"import runpy, sys; sys.argv = [{path!r}]; "
    code += "sys.modules['pytest_onnx_light'] = None; " * without_us
    code += "runpy.run_path(sys.argv[0], run_name='__main__')"
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=elsewhere, capture_output=True, text=True, env=environment)


FAULTY = """
import os, time
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

def rt(model, *inputs):
    for node in model.graph.node:
        if node.op_type == "Sigmoid":
            {}
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {{i.name: x for i, x in zip(session.get_inputs(), inputs)}})
"""
HOSTILE = "'''\"\"\"\nraise SystemExit(7) # ``` </pre> é\\"


@pytest.mark.parametrize(
    ("fault", "title"),
    [
        ("node.op_type = 'HardSigmoid'", "Wrong answer"),
        pytest.param("os.abort()", "Crash", marks=pytest.mark.slow),
        pytest.param("time.sleep(1000)", "Hang", marks=pytest.mark.exhaustive),
    ],
)
def test_the_command_saves_a_small_case_and_a_script_that_tells_when_it_is_mended(
    cli, pytester, fault, title
):
    pytest.importorskip("onnxruntime")
    model, [x] = random_model(3, 30 if title == "Wrong answer" else 6, size=64, steps=ORDINARY[:8])
    model.graph.node[3].op_type = "Sigmoid"
    del model.graph.node[3].input[1:], model.graph.node[3].attribute[:]
    for node in model.graph.node:
        node.name = HOSTILE + node.output[0]
    onnx.save(model, "model.onnx")
    np.savez("inputs.npz", x0=x)
    Path("myrt.py").write_text(FAULTY.format(fault))
    words = ["model.onnx", "--runtime=myrt.py", "--inputs=inputs.npz", "--save=bug", "--timeout=3"]
    status, out, _ = cli("explain", *words, "--time-limit=20")
    assert (status, "with repro.py and report.md" in out) == (1, True)
    assert operators(read_case(Path("bug"))) == ["Sigmoid"]
    assert sum(path.stat().st_size for path in Path("bug").rglob("*")) < 100_000
    report = Path("bug/report.md").read_text()
    assert report.startswith(f"### {title}: Sigmoid")
    assert "Changelog.md#Sigmoid-" in report
    assert str(Path.cwd()) not in Path("bug/repro.py").read_text()
    assert report.count("\n````") == 2  # around the model, whose names hold three
    assert run_script("bug").returncode == 1
    Path("myrt.py").write_text(FAULTY.format("pass"))
    assert run_script("bug").stdout == "the fault is gone\n"


def test_a_folder_with_other_files_is_refused_before_the_search(cli, pytester):
    Path("bug").mkdir()
    Path("bug/notes.txt").write_text("mine")
    status, _, error = cli("explain", "test_abs", "--runtime=absent", "--save=bug")
    assert (status, "notes.txt" in error) == (2, True)


def spoilt(value):
    if isinstance(value, list):
        return value[:-1]
    return np.roll(value, 1) if value.size > 1 else value.reshape(-1, 1)


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("onnxruntime?optimization=none&threads=1", "test_cast_FLOAT_to_BFLOAT16"),
        *(
            pytest.param(spec, name, marks=pytest.mark.slow)
            for spec, name in [
                ("onnxruntime", "test_cc_model_qdq_conv"),
                ("onnxruntime", "test_split_to_sequence_1"),
                ("onnx-reference", "test_string_concat"),
                ("openvino", "test_cc_model_conv_relu"),
                ("tract", "test_cc_model_matmul_add_row"),
                ("c", "test_cc_add_special_values"),
            ]
        ),
    ],
)
def test_a_script_calls_each_runtime_and_judges_as_its_case_does(pytester, spec, name):
    pytest.importorskip({"c": "onnx", "onnx-reference": "onnx"}.get(spec, spec.partition("?")[0]))
    right = get_test_case(name).load()
    [(_, outputs)] = right.data_sets
    wrong = replace(right, data_sets=[right.data_sets[0]._replace(outputs=[spoilt(outputs[0])])])
    for content, code in [(right, 0), (wrong, 1)]:
        failure = Failure(content, Verdict(Outcome.WRONG, "value"), "case")
        file_failure(Path("bug"), failure, spec, calling_code(spec, content, Path("bug"), {}))
        done = run_script("bug", without_us=spec != "c")
        assert (done.returncode, "the fault is" in done.stdout) == (code, True), done.stderr


def test_a_script_calls_an_onnx_backend(pytester):
    pytest.importorskip("onnxruntime")
    content, spec = get_test_case("test_cc_abs").load(), "onnxruntime.backend"
    calling = calling_code(spec, content, Path("bug"), facts_of(get_runtime(spec)))
    file_failure(Path("bug"), Failure(content, Verdict(Outcome.WRONG), "case"), spec, calling)
    assert run_script("bug").stdout == "the fault is gone\n"


STALE = """
from pytest_onnx_light import get_runtime

def rt(model, *inputs, **more):
    return get_runtime("c")(model, *inputs, **more)

def prepare(model):
    answers = []

    def run(*inputs, **more):
        answers.append(rt(model, *inputs, **more))
        return answers[{}]

    return run

rt.prepare, rt.overrides = prepare, True
"""


@pytest.mark.slow
def test_the_command_shrinks_a_session_that_fails_only_in_a_later_run(cli, pytester):
    xs = np.random.default_rng(0).normal(size=(4, 3, 6)).astype(np.float32)
    model, _ = parsed("a = Neg(x); b = Exp(a); y = Add(b, x)", x=xs[0])
    write_case(Path("case"), content_for(model, [[x] for x in xs]).content)
    Path("myrt.py").write_text(STALE.format(0))
    status, out, _ = cli("explain", "case", "--runtime=myrt", "--save=bug")
    assert (status, "run 2 of" in out) == (1, True)
    saved = read_case(Path("bug"))
    assert (len(operators(saved)), len(saved.data_sets)) == (1, 2)
    assert run_script("bug", without_us=False).returncode == 1
    Path("myrt.py").write_text(STALE.format(-1))
    assert run_script("bug", without_us=False).returncode == 0


NEGATING = """
import json, sys, onnx
from onnx import numpy_helper

def answer(inputs, outputs):
    x = numpy_helper.to_array(onnx.load_tensor(f"{inputs}/input_0.pb"))
    onnx.save_tensor(numpy_helper.from_array(-x), f"{outputs}/output_0.pb")

if sys.argv[1:]:
    answer(*sys.argv[2:])
else:
    for request in map(json.loads, sys.stdin):
        if request["do"] == "run":
            answer(request["inputs"], request["outputs"])
        print(json.dumps({"status": "ok"}), flush=True)
"""


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["cmd:{} r.py {{model}} {{inputs}} {{outputs}}", "serve:{} r.py"])
def test_a_script_calls_a_program(pytester, spec):
    Path("r.py").write_text(NEGATING)
    for name, code in [("test_neg", 0), ("test_abs", 1)]:
        content, named = get_test_case(name).load(), spec.format(sys.executable)
        failure = Failure(content, Verdict(Outcome.WRONG, "value"), "case")
        file_failure(Path("bug"), failure, named, calling_code(named, content, Path("bug"), {}))
        done = run_script("bug")
        assert (done.returncode, "the fault is" in done.stdout) == (code, True), done.stderr

"""A program that stays alive, as serve: runs it."""

import shlex
import sys
from pathlib import Path

import pytest

from pytest_onnx_light import Unsupported, get_runtime, get_test_case
from pytest_onnx_light.core.errors import Crashed

# It knows Identity, and the name of the model's graph tells it how to misbehave.
PROGRAM = """
import json, os, shutil, sys, time
open("starts", "a").write("x")
for line in sys.stdin:
    request = json.loads(line)
    assert request["protocol"] == 1
    reply = {"status": "ok", "extra": 1}
    if request["do"] == "prepare":
        model = open(request["model"], "rb").read()
        if b"Identity" not in model:
            reply = {"status": "unsupported", "message": "only Identity"}
    elif b"identity_int8" in model:
        print("panic in the kernel", file=sys.stderr, flush=True)
        os.abort()
    elif b"identity_int16" in model:
        time.sleep(600)
    elif b"identity_int32" in model:
        reply = {"status": "error", "message": "lost"}
    else:
        shutil.copy(request["inputs"] + "/input_0.pb", request["outputs"] + "/output_0.pb")
    print("chatter", '{"progress": 1}', "[1]", json.dumps(reply), sep="\\n", flush=True)
sys.exit(os.path.exists("leaks"))
"""
SPEC = f"serve:{shlex.quote(sys.executable)} runner.py"


@pytest.fixture
def program(pytester):
    Path("runner.py").write_text(PROGRAM)


def test_one_process_serves_sessions_until_it_dies(program):
    rt = get_runtime(SPEC)
    for name in ("test_identity", "test_identity_sequence", "test_cc_identity_session_sizes"):
        get_test_case(name).assert_allclose(rt)
    with pytest.raises(Unsupported, match="only Identity"):
        get_test_case("test_abs").assert_allclose(rt)
    with pytest.raises(RuntimeError, match="lost"):
        get_test_case("test_cc_identity_int32").assert_allclose(rt)
    assert Path("starts").read_text() == "x"
    with pytest.raises(Crashed, match="SIGABRT: panic in the kernel"):
        get_test_case("test_cc_identity_int8").assert_allclose(rt)
    get_test_case("test_identity").assert_allclose(rt)
    assert Path("starts").read_text() == "xx"
    rt.close()


def test_an_earlier_session_is_prepared_again(program):
    rt, case = get_runtime(SPEC), get_test_case("test_identity")
    run = rt.prepare(case.model)
    rt.prepare(get_test_case("test_cc_identity_int32").model)
    assert (run(*case.data_sets[0].inputs)[0] == case.data_sets[0].outputs[0]).all()
    rt.close()


@pytest.mark.parametrize("where", [(), pytest.param(["--onnx-in-process"], marks=pytest.mark.slow)])
def test_a_crash_or_a_hang_costs_one_case(suite, program, where):
    ids = (f"onnx::test_node[test_cc_identity_int{bits}]" for bits in (8, 16, 32, 64))
    result = suite(*ids, f"--onnx-runtime={SPEC}", "--onnx-timeout=3", *where, subprocess=True)
    outcomes = {name.rpartition("int")[2]: outcome for name, outcome in result.outcomes.items()}
    assert outcomes == {"8": "crash", "16": "timeout", "32": "error", "64": "pass"}


def test_a_program_that_fails_as_it_exits_is_red(suite, program):
    Path("leaks").touch()
    result = suite("onnx::test_node[test_identity]", f"--onnx-runtime={SPEC}")
    assert (result.ret, result.outcomes) == (1, {"test_identity": "pass"})
    assert "the program exited with code 1" in result.report["incidents"][0]


def test_a_module_named_serve_keeps_its_meaning(suite, runtime_file):
    runtime_file("outputs[0] += 1", name="serve")
    for spec in ("serve:rt", "serve"):
        result = suite("onnx::test_node[test_abs]", f"--onnx-runtime={spec}", "--onnx-in-process")
        assert result.outcomes == {"test_abs": "wrong"}


def test_a_fixture_that_names_the_program_starts_it_once(suite, pytester, program):
    pytester.makeconftest(f"import pytest\n@pytest.fixture\ndef rt(): return {SPEC!r}")
    result = suite("onnx::test_node[test_identity]", "onnx::test_node[test_cc_identity]")
    assert (result.ret, Path("starts").read_text()) == (0, "x")


def replying(line):
    """A shell program that prints that for each request."""
    script = f"while read request; do echo {shlex.quote(line)}; done"
    return f"serve:sh -c {shlex.quote(script)}"


@pytest.mark.parametrize("line", ['{"status": "OK"}', "{'status': 'ok'}", '{\n "status": "ok"\n}'])
def test_a_spoilt_reply_is_an_error_at_once(line):
    with pytest.raises(ValueError, match=r"one line of JSON.*the program printed: .*status"):
        get_test_case("test_abs").assert_allclose(get_runtime(replying(line)))


def test_a_timeout_shows_what_was_passed_over(suite):
    spec = f"--onnx-runtime={replying('all done')}"
    [result] = suite("onnx::test_node[test_abs]", spec, "--onnx-timeout=1.5").report["results"]
    assert result["outcome"] == "timeout"
    assert "flush it\nthe runtime's last output:\n  all done\n\n" in result["details"]


def test_a_misnamed_output_is_named():
    rt = get_runtime("cmd:sh -c 'touch $2/output_1.pb' {model} {inputs} {outputs}")
    with pytest.raises(ValueError, match=r"no output_0\.pb, but it wrote output_1\.pb"):
        get_test_case("test_abs").assert_allclose(rt)


def test_a_program_that_cannot_start_has_one_cause(suite):
    ids = (f"onnx::test_node[test_{name}]" for name in ("abs", "neg"))
    result = suite(*ids, "--onnx-runtime=serve:sh absent.sh", "--onnx-in-process")
    [cause] = result.report["causes"]
    assert "crash (exited with code " in cause["summary"]

import shlex
from pathlib import Path

import pytest

from pytest_onnx_light import get_test_case

RUN = ("--onnx-op=Abs,Neg", "--onnx-runtime=myrt", "--onnx-expect=known.toml", "--onnx-in-process")
KNOWN = """
    if inputs[0].dtype.kind == "u": raise Unsupported("unsigned")
    if case == "test_cc_neg_int8": outputs[0] += 1
"""


def red(result):
    return {name for name, r in result.by_case.items() if r["outcome"] not in r["expected"]}


@pytest.mark.slow
def test_known_non_passes_are_green_and_every_change_is_red(suite, runtime_file):
    runtime_file(KNOWN)
    assert suite(*RUN, "--onnx-update-expect").ret == 0
    assert suite(*RUN).ret == 0

    runtime_file("""
        if inputs[0].dtype.kind == "u" and case != "test_cc_abs_uint8": raise Unsupported("no")
        if case == "test_cc_neg_int8": raise ValueError
        if case == "test_cc_neg_int16": raise Unsupported("lost")
        if case == "test_abs": outputs[0] += 1
    """)
    result = suite(*RUN, "-rN")  # under CI, pytest's summary repeats each message whole
    assert red(result) == {"test_cc_abs_uint8", "test_cc_neg_int8", "test_cc_neg_int16", "test_abs"}
    assert result.parseoutcomes()["failed"] == 4
    result.stdout.fnmatch_lines_random(["*Abs *unexpected pass*", "*Neg *lost support*"])
    assert result.stdout.str().count("\nground: ") == 1  # of the wrong answer, and not the error
    updated = suite(*RUN, "--onnx-update-expect")
    assert updated.ret == 0
    updated.stdout.fnmatch_lines(["*now passing: 1 case (Abs 1)", "*as wrong: 1 case (Abs 1)"])
    assert 'Neg is declined, saying \\"lost\\"' in Path("known.toml").read_text()
    assert suite(*RUN).ret == 0


@pytest.mark.slow
def test_xdist_writes_the_same_file(suite, runtime_file):
    runtime_file(KNOWN)
    suite(*RUN, "--onnx-update-expect")
    alone = Path("known.toml").read_text()
    Path("known.toml").unlink()
    suite(*RUN, "--onnx-update-expect", "-n2", subprocess=True)
    assert Path("known.toml").read_text() == alone


def test_flaky_entries_tolerances_and_stale_patterns(suite, runtime_file):
    runtime_file("if op == 'Neg' and inputs[0].dtype.kind == 'f': outputs[0] = outputs[0] * 1.01")
    Path("known.toml").write_text("""
        [[expect]]
        cases = ["test_abs", "test_gone*"]
        outcome = ["pass", "timeout"]

        [[tolerance]]
        cases = "test_neg*"
        rtol = 0.02
    """)
    result = suite(*RUN, "--onnx-tag=official")
    assert result.ret == 0
    assert result.report["stale_expectations"] == ["test_gone*"]
    result.stdout.fnmatch_lines(["*2 cases passed under a ?[[]tolerance*", "stale exp*test_gone?"])


def test_entries_that_can_hardly_be_meant_are_named(suite, runtime_file):
    runtime_file()
    Path("known.toml").write_text('[[tolerance]]\ncases = "*"\nrtol = 1e3\nruntime = "myrt.py"')
    result = suite("onnx::test_node[test_abs]", *RUN)
    result.stdout.fnmatch_lines(["*runtime myrt.py do not apply*", "*rtol = 1000, which accepts*"])


def test_the_command_of_a_known_failure_shows_it(suite, pytester, runtime_file):
    runtime_file("outputs[0] += 1")
    Path("known.toml").write_text('[[expect]]\ncases = "*"\noutcome = "wrong"')
    pytester.makeini("[pytest]\nonnx_expect = known.toml")
    [cause] = suite("onnx::test_node[test_abs]", *RUN).report["causes"]
    suite(*shlex.split(cause["command"])[1:]).stdout.fnmatch_lines(["actual: *"])


def test_the_key_of_a_scope_that_leaves_nothing_is_named(suite):
    Path("known.toml").write_text('format = 2\n[scope]\nops = ["Abs"]\ndtypes = ["int8"]')
    result = suite("onnx::test_node[test_abs]", *RUN[2:])
    result.stderr.fnmatch_lines(["*test_abs, for one, by its dtypes"])


def test_a_run_of_only_expected_non_passes_is_green(suite, runtime_file):
    runtime_file("raise Unsupported('no')")
    Path("known.toml").write_text('[[expect]]\ncases = ["*"]\noutcome = "unsupported"')
    assert suite(*RUN).ret == 0


def test_an_update_sees_the_operators_of_a_generated_case(suite):
    operator = get_test_case("test_gen_0_0").operators[0]
    Path("known.toml").write_text(f'format = 2\n[[expect]]\nops = "{operator}"\noutcome = "wrong"')
    run = "onnx::test_node[test_gen_0_0]", "--onnx-expect=known.toml", "--onnx-in-process"
    assert suite(*run, "--onnx-update-expect").ret == 0
    assert suite(*run).ret == 0

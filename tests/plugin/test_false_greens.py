"""Exit code 0 means that everything asked for was run and compared."""

import json
import platform
import shutil
import signal
from pathlib import Path

import pytest

ONE = "onnx::test_node[test_abs]"
TWO = (ONE, "onnx::test_node[test_cc_abs]")
MINE = "--onnx-runtime=myrt"
BENCHMARK = ("onnx::test_benchmark[test_cc_abs_benchmark_float16]", "--benchmark-max-time=0.01")
# What loading a library built with -ffast-math does: it sets two bits of MXCSR.
FAST_MATH = """
import ctypes
c, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
c.fegetenv(mode)
mode[7] |= 0x8040
c.fesetenv(mode)
"""


@pytest.mark.skipif(
    (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"), reason="sets MXCSR"
)
@pytest.mark.slow
def test_flush_to_zero_in_pytests_process_changes_no_verdict(suite, pytester):
    pytester.makepyfile(myrt=f"{FAST_MATH}\ndef rt(model, a, b): return [a * b]")
    run = (MINE, "--onnx-op=Mul", "--onnx-tag=subnormal")
    usual = suite(*run).outcomes
    assert "wrong" in usual.values()
    assert suite(*run, "--onnx-in-process", subprocess=True).outcomes == usual


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(0)", 1),
        ("ctypes.CDLL(None).exit(0)", 1),
        ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM),
    ],
)
@pytest.mark.slow
def test_a_run_that_the_runtime_ends_is_red_and_leaves_no_old_report(
    suite, runtime_file, ending, status
):
    Path("r.json").write_text('{"format": 1, "complete": true, "results": []}')
    runtime_file(ending)
    result = suite(ONE, MINE, "--onnx-in-process", "--onnx-report=r.json", subprocess=True)
    assert result.ret == status
    assert json.loads(Path("r.json").read_text())["complete"] is False


def test_a_usage_error_leaves_the_last_report(suite):
    Path("r.md").write_text("the last run")
    assert suite(ONE, "--onnx-runtime=absent", "--onnx-report=r.md", "--onnx-in-process").ret == 4
    assert Path("r.md").read_text() == "the last run"


def test_a_run_that_a_hook_stops_with_success_is_red(suite, pytester):
    pytester.makeconftest("import pytest\ndef pytest_runtest_logfinish(): pytest.exit('', 0)")
    assert suite(*TWO, "--onnx-in-process").ret == 1


@pytest.mark.parametrize("damage", ["model.onnx", "data.json"])
@pytest.mark.parametrize("choice", ["--onnx-op=Neg", "--onnx-skip-tag=model"])
def test_a_damaged_case_survives_any_filter(suite, cli, damage, choice):
    cli("export", "mine", "--name", "^test_neg(_example)?$")
    Path("mine/test_neg", damage).write_text("<html>")
    result = suite("--onnx-cases=mine", "--onnx-tag=user", choice, "--onnx-in-process")
    assert (result.ret, result.outcomes) == (1, {"test_neg": "error", "test_neg_example": "pass"})


def test_no_expectation_excuses_a_damaged_case(suite, cli):
    cli("export", "mine", "--name", "^test_neg$")
    Path("mine/test_neg/model.onnx").write_text("<html>")
    Path("known.toml").write_text('[[expect]]\ncases = "*"\noutcome = "error"')
    options = "--onnx-cases=mine", "--onnx-tag=user", "--onnx-expect=known.toml"
    assert suite(*options, "--onnx-in-process").ret == 1


@pytest.mark.parametrize("spread", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_worker_that_aborts_at_exit_is_red(suite, runtime_file, spread):
    runtime_file("import atexit; atexit.register(os.abort)")
    result = suite(ONE, MINE, *["-n1"] * spread, subprocess=spread)
    assert (result.ret, result.outcomes) == (1, {"test_abs": "pass"})
    assert "SIGABRT at its exit" in result.report["incidents"][0]


def test_a_worker_that_aborts_between_two_cases_is_red(suite, pytester, runtime_file):
    runtime_file("open('pid', 'w').write(str(os.getpid()))")
    pytester.makeconftest("""
        import os, signal

        def pytest_runtest_teardown(nextitem):
            if nextitem:
                os.kill(pid := int(open("pid").read()), signal.SIGABRT)
                os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    """)
    result = suite(*TWO, MINE, "-W", "ignore")
    assert (result.ret, set(result.outcomes.values())) == (1, {"pass"})
    assert "between two cases, after test_abs" in result.report["incidents"][0]


@pytest.mark.slow
def test_a_benchmark_that_was_not_compared_is_red(suite, runtime_file):
    runtime_file()
    runtime_file("raise Unsupported", name="declining")
    assert suite(*BENCHMARK, "--benchmark-save=c").ret == 0
    compare = "--benchmark-compare", "--benchmark-compare-fail=median:10"
    assert suite(*BENCHMARK, *compare).ret == 0
    for run, why in [
        ((*BENCHMARK, "--onnx-runtime=c", MINE), "not in the saved run*2 benchmarks"),
        ((*BENCHMARK, "--benchmark-disable"), "not timed*1 benchmark,"),
        ((*BENCHMARK, "--onnx-runtime=declining"), "in the saved run, but now unsupported"),
        ((*BENCHMARK, "--benchmark-storage=elsewhere"), "no saved run was loaded"),
        ((ONE,), "no benchmark was compared"),
    ]:
        result = suite(*run, *compare, "--onnx-in-process")
        assert result.ret == 1
        result.stdout.fnmatch_lines([f"*{why}*"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pytest.ini", "[pytest]\nonnx_runtime = myrt\nonnx_op = Abs"),
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\nonnx_runtime = "myrt.py"\nonnx_op = ["Abs"]',
        ),
    ],
)
def test_ini_keys_hold_from_any_folder(suite, pytester, runtime_file, monkeypatch, file, text):
    runtime_file("outputs[0] += 1")
    Path(file).write_text(text)
    monkeypatch.chdir(pytester.mkdir("below"))
    assert suite("--onnx-tag=official").outcomes == {"test_abs": "wrong"}
    assert suite("--onnx-tag=official", "--onnx-runtime=c").outcomes == {"test_abs": "pass"}


def test_an_ini_key_alone_does_not_start_the_suite(pytester):
    pytester.makeini("[pytest]\nonnx_runtime = absent")
    pytester.makepyfile("def test_own(): pass")
    pytester.runpytest_inprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [("onnx_runtme = myrt", "*mean 'onnx_runtime'*"), ("onnx_form = fold", "*onnx_form*folded*")],
)
def test_a_mistake_in_the_ini_file_is_a_usage_error(suite, pytester, line, message):
    pytester.makeini(f"[pytest]\n{line}")
    result = suite(ONE, "--onnx-in-process")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_a_path_in_the_variable_does_not_lose_the_projects_settings(
    suite, pytester, runtime_file, cli, tmp_path, monkeypatch
):
    runtime_file("outputs[0] += 1")
    cli("export", tmp_path, "--name", "^test_abs$")
    (tmp_path / "pytest.ini").touch()
    pytester.makeini(f"[pytest]\naddopts = {MINE}")
    monkeypatch.setenv("PYTEST_ADDOPTS", f"--onnx-cases {tmp_path}")
    assert suite("--onnx-tag=user", "--onnx-in-process").outcomes == {"test_abs": "wrong"}


def test_a_misspelt_switch_does_not_leave_the_suite_out(pytester):
    pytester.makeini("[pytest]\nonnx_suit = true")
    pytester.makepyfile("def test_own(): pass")
    result = pytester.runpytest_inprocess()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*mean 'onnx_suite'*"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--onnx-generate=1 --onnx-mode=benchmark", "*generated cases have no benchmark mode*"),
        ("--onnx-shapes=onnx --onnx-runtime=c", "*--onnx-runtime would not be tested*"),
        ("--onnx-op=Not --onnx-dtype=int8 --onnx-shard=1/2", "*no case meets*"),
    ],
)
def test_what_is_asked_for_and_would_not_run_is_a_usage_error(suite, options, message):
    result = suite(*options.split(), "--onnx-in-process", "--collect-only", "-k", "test_abs]")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_a_fixture_that_ends_the_process_is_red(suite, pytester):
    pytester.makeconftest("import os, pytest\n@pytest.fixture\ndef rt(): os._exit(0)")
    assert suite(ONE, "--onnx-in-process", subprocess=True).ret == 1


def test_a_case_without_data_survives_another_opset(suite, cli):
    cli("export", "mine", "--name", "^test_neg$")
    shutil.rmtree("mine/test_neg/test_data_set_0")
    result = suite("--onnx-cases=mine", "--onnx-tag=user", "--onnx-at-opset=7", "--onnx-in-process")
    assert (result.ret, result.outcomes.get("test_neg")) == (1, "error")


def test_explain_does_not_clear_a_runtime_that_aborts_at_exit(cli, runtime_file):
    runtime_file("import atexit; atexit.register(os.abort)")
    status, out, _ = cli("explain", "test_abs", "--runtime=myrt")
    assert (status, "SIGABRT at its exit" in out) == (1, True)


def test_sessions_that_had_no_prepare_are_counted(suite, runtime_file):
    runtime_file()
    run = "onnx::test_node[test_cc_abs_session_batch]", "--onnx-in-process"
    suite(*run, MINE).stdout.fnmatch_lines(["*no rt.prepare, so 1 session case passed without*"])
    assert "rt.prepare" not in suite(*run).stdout.str()

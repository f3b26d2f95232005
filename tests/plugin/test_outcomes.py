import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ABS = ("--onnx-op=Abs", "--onnx-runtime=myrt")
FAULTS = """
    if case == "test_cc_abs_int8": outputs[0][1, 2, 3] += 1
    if case == "test_cc_abs_int16": raise Unsupported("no int16 <yet>")
    if case == "test_cc_abs_int32": raise KeyError("lost")
    if case == "test_cc_abs_int64": print("last words"); os.abort()
    if case == "test_cc_abs_uint8": ctypes.string_at(0)
    if case == "test_cc_abs_uint16": os._exit(0)
    if case == "test_cc_abs_uint32": ctypes.PyDLL(None).sleep(600)
    if case == "test_cc_abs_uint64": sys.exit(0)
    if case == "test_cc_abs_float16": inputs[0][0] = 0
    if case == "test_cc_abs_float64": return [lambda: 0]
"""
EXPECTED = {
    "test_cc_abs_int8": ("wrong", "1 of 60 elements differ, first at [1, 2, 3]"),
    "test_cc_abs_int16": ("unsupported", "no int16 <yet>"),
    "test_cc_abs_int32": ("error", "KeyError: 'lost'"),
    "test_cc_abs_int64": ("crash", "SIGABRT"),
    "test_cc_abs_uint8": ("crash", "SIGSEGV"),
    "test_cc_abs_uint16": ("crash", "exited with code 0"),
    "test_cc_abs_uint32": ("timeout", "no answer within 2 s"),
    "test_cc_abs_uint64": ("error", "SystemExit"),
    "test_cc_abs_float16": ("wrong", "input 'X' was altered"),
    "test_cc_abs_float64": ("wrong", "a Python function, expected float64(3, 4, 5)"),
}


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_each_fault_costs_one_case_with_or_without_xdist(suite, pytester, runtime_file):
    runtime_file(FAULTS)
    result = suite(*ABS, "--onnx-timeout=2", "--junitxml=junit.xml")
    assert {name for name, outcome in result.outcomes.items() if outcome != "pass"} == set(EXPECTED)
    for name, (outcome, message) in EXPECTED.items():
        assert result.outcomes[name] == outcome
        assert message in result.by_case[name]["message"]
    assert "last words" in result.by_case["test_cc_abs_int64"]["details"]
    assert "myrt.py" in result.by_case["test_cc_abs_uint32"]["details"]
    result.assert_outcomes(passed=len(result.outcomes) - 10, failed=9, skipped=1)
    assert (pytester.path / "junit.xml").read_text().count("<failure") == 9

    spread = suite(*ABS, "--onnx-timeout=2", "-n2", subprocess=True)
    assert spread.outcomes == result.outcomes
    assert spread.report["summary"] == result.report["summary"]
    assert spread.report["runtimes"] == result.report["runtimes"]


def test_a_failure_reads_as_a_bug_report_whose_command_works(suite, runtime_file):
    runtime_file("outputs[0][1, 2, 3] += 1")
    result = suite("onnx::test_node[test_abs]", "--onnx-runtime=myrt", "--onnx-in-process")
    lines = ["wrong: output 'y': 1 of 60 elements differ, first at ?1, 2, 3?", "case: test_abs*"]
    lines += [
        "expected: *",
        "actual: *",
        "tolerance: 1e-07 + 0.001 *",
        "input 'x': *at that index*",
    ]
    result.stdout.fnmatch_lines([*lines, "0: Abs(x) -> y", "reproduce: pytest *"])
    command = next(line for line in result.outlines if line.startswith("reproduce:"))
    assert suite(*shlex.split(command)[2:]).outcomes == {"test_abs": "wrong"}


@pytest.mark.parametrize(
    "error", ["Unsupported", "NotImplementedError", "__import__('unittest').SkipTest"]
)
def test_declining_everything_is_no_success(suite, pytester, runtime_file, error):
    runtime_file(f"raise {error}('no')")
    pytester.makepyfile(test_own="def test_own(): pass")
    result = suite(*ABS, *["--onnx-in-process"] * (error != "Unsupported"))
    assert set(result.outcomes.values()) == {"unsupported"}
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*no selected case passed*"])


@pytest.mark.parametrize(
    ("code", "message", "spread"),
    [
        ("import os; os.abort()", "*fails to load*SIGABRT", False),
        ("import os; os.abort()", "*fails to load*SIGABRT", True),
        ("import absent_dep", "*absent_dep*", False),
        ("1 / 0", '*myrt.py", line 1, in <module>', False),
    ],
)
def test_a_runtime_that_dies_on_import_is_one_error(suite, pytester, code, message, spread):
    pytester.makepyfile(myrt=code)
    result = suite(*ABS, *["-n1"] * spread, subprocess=spread)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    (result.stdout if spread else result.stderr).fnmatch_lines([message])


@pytest.mark.slow
def test_a_fixtures_callable_is_isolated_with_the_state_that_it_set(suite, pytester, runtime_file):
    runtime_file("if case == 'test_cc_abs_int8' and ARMED: os.abort()")
    pytester.makeconftest("""
        import pytest, myrt

        @pytest.fixture
        def rt():
            myrt.ARMED = True
            return myrt.rt
    """)
    outcomes = suite("--onnx-op=Abs", subprocess=True).outcomes
    assert [name for name in outcomes if outcomes[name] != "pass"] == ["test_cc_abs_int8"]
    assert outcomes["test_cc_abs_int8"] == "crash"


def test_a_callable_that_cannot_be_sent_runs_in_process_and_a_crash_is_named(
    suite, pytester, runtime_file
):
    runtime_file("if case == 'test_cc_abs_int8': os.abort()")
    pytester.makeconftest("""
        import threading, pytest, myrt

        @pytest.fixture
        def rt():
            lock = threading.Lock()
            return lambda model, *inputs: lock and myrt.rt(model, *inputs)
    """)
    result = suite("--onnx-op=Abs", subprocess=True)
    assert result.ret == -signal.SIGABRT
    result.stdout.fnmatch_lines(["onnx runtime: rt *in process: it cannot be sent*lock*"])
    errors = pytester.path / "stderr"
    wait_until(lambda: "onnx::test_node[test_cc_abs_int8]" in errors.read_text())


@pytest.mark.parametrize("flag", ["--onnx-in-process", "--pdb"])
def test_staying_in_process(suite, runtime_file, flag):
    runtime_file(f"assert os.getpid() == {os.getpid()}")
    result = suite(*ABS, flag)
    assert result.ret == 0
    result.stdout.fnmatch_lines([f"onnx runtime: *in process: {flag})"])


def test_python_code_times_out_in_process_too(suite, runtime_file):
    runtime_file("""
        try: time.sleep(600)
        except: time.sleep(600)
    """)
    options = "--onnx-tag=official", "--onnx-in-process", "--onnx-timeout=1"
    assert suite(*ABS, *options, subprocess=True).outcomes == {"test_abs": "timeout"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_no_child_outlives_the_run(pytester, runtime_file, ending):
    runtime_file("""
        if case == "test_cc_abs_int8":
            child = subprocess.Popen(["sleep", "600"])
            open("pids.tmp", "w").write(f"{os.getpid()} {child.pid}")
            os.rename("pids.tmp", "pids")
            ctypes.PyDLL(None).sleep(600)
    """)
    command = [sys.executable, "-m", "pytest", *ABS, "--onnx-report=r.json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(Path("pids").exists)
        run.send_signal(ending)
    wait_until(lambda: not any(map(is_alive, Path("pids").read_text().split())))
    if ending == signal.SIGINT:
        assert run.returncode == pytest.ExitCode.INTERRUPTED
        assert '"complete": false' in Path("r.json").read_text()
        assert '"case": "test_abs"' in Path("r.json").read_text()


@pytest.mark.slow
def test_many_failures_stay_readable(suite, runtime_file, monkeypatch):
    monkeypatch.delenv("CI", raising=False)  # there, pytest's short summary has whole messages
    runtime_file("outputs = []")
    options = "--onnx-op=Abs,Neg,Exp,Log,Add,Mul", "--onnx-runtime=myrt", "--onnx-in-process"
    result = suite(*options)
    assert result.parseoutcomes()["failed"] == len(result.outcomes) > 200
    assert len(result.outlines) < 400  # in full, they would take over 5,000
    result.stdout.fnmatch_lines(
        ["*1. *Add* give the wrong number of outputs*", "* of * failures are shown above*"]
    )
    result = suite(*options[1:], "--onnx-op=Add", "-ra")
    assert sum(line.startswith("FAILED") for line in result.outlines) == len(result.outcomes) > 50
    assert sum(line.startswith("reproduce:") for line in result.outlines) <= 10

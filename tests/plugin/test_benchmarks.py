import json
from pathlib import Path

import matplotlib.figure  # noqa: F401 (pytester would forget it, and it cannot be imported twice)
import pytest

CASE = "test_cc_abs_benchmark"
QUICK = (f"onnx::test_benchmark[{CASE}]", "--benchmark-max-time=0.01")


def test_runtimes_are_timed_one_after_the_other_and_compared(suite, runtime_file):
    runtime_file()
    result = suite(
        *QUICK,
        f"onnx::test_benchmark[{CASE}_float16]",
        *("--onnx-runtime=myrt", "--onnx-runtime=c", "--benchmark-json=b.json"),
        *(f"--onnx-report=r.{suffix}" for suffix in ("png", "html", "md")),
    )
    assert result.ret == 0
    timed = json.loads(Path("b.json").read_text())["benchmarks"]
    assert [b["extra_info"]["runtime"] for b in timed] == ["myrt", "myrt", "c", "c"]
    assert [b["extra_info"]["preparation_timed"] for b in timed] == [True, True, False, False]
    assert (timed[2]["group"], timed[2]["name"]) == (CASE, f"test_benchmark[{CASE}-c]")
    facts = timed[2]["extra_info"]
    assert facts["elements"] == 1 << 22
    assert all(facts[key] for key in ("version", "threads", "preparation_seconds"))
    result.stdout.fnmatch_lines(["*c / myrt", "*geometric mean*", "myrt has no prepare()*"])
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    assert "geometric mean" in Path("r.md").read_text()


def test_saved_runs_line_up_across_runtimes_and_gate_a_regression(suite, runtime_file):
    runtime_file("time.sleep(0.3)")
    assert suite(*QUICK, "--benchmark-save=c").ret == 0
    compare = "--benchmark-compare", "--benchmark-compare-fail=median:50%"
    result = suite(*QUICK, "--onnx-runtime=myrt", *compare)
    assert result.ret == 1
    [incident] = result.report["incidents"]
    assert f"slower than test_benchmark[{CASE}] (0001_c)" in incident
    result.stdout.fnmatch_lines([f"*{CASE}* (0001_c)*", f"*{CASE}* (NOW)*", "*1 passed*"])


@pytest.mark.parametrize(
    "fault",
    ["outputs[0][-1] += 1", "rt.n = getattr(rt, 'n', -1) + 1; outputs[0][0] += rt.n"],
    ids=["always", "from the second call"],
)
def test_a_wrong_result_is_never_a_timing(suite, runtime_file, fault):
    runtime_file(fault)
    result = suite(*QUICK, "--onnx-runtime=myrt")
    assert (result.ret, result.outcomes) == (1, {CASE: "wrong"})
    assert result.by_case[CASE]["benchmark"] is None
    assert "Median" not in result.stdout.str()
    assert "fixture was not used" not in result.stdout.str()


def test_the_users_cases_can_be_timed(suite, cli):
    cli("export", "mine", "--name", "^test_abs$")
    options = "--onnx-mode=benchmark", "--onnx-cases=mine", "--onnx-tag=user", QUICK[1]
    assert suite(*options).by_case["test_abs"]["benchmark"]["median"] > 0

"""The suite under the options of pytest and its plugins."""

from pathlib import Path

import pytest

from pytest_onnx_light.core.outcome import Outcome

BAD = "test_cc_abs_int8"
RUN = ("--onnx-op=Abs", "--onnx-dtype=int8", "--onnx-runtime=myrt", "--onnx-in-process")
BENCHMARK = "onnx::test_benchmark[test_cc_abs_benchmark_float16]"


@pytest.fixture(autouse=True)
def _one_fault(runtime_file):
    runtime_file(f"if case == {BAD!r}: outputs[0] += 1")


def failures(result):
    return [name for name, outcome in result.outcomes.items() if outcome != Outcome.PASS]


def test_strict_settings_change_nothing(suite):
    strict = "-W", "error", "--strict-markers", "--strict-config", "--import-mode=importlib"
    result = suite(*RUN, *strict, "-p", "no:cacheprovider", "-p", "no:benchmark", "-m", "not skip")
    assert (result.ret, failures(result), result.report["complete"]) == (1, [BAD], True)


def test_a_fixture_in_a_package_that_is_not_on_the_path_is_isolated(suite, pytester):
    files = {"checks/__init__": "", "checks/kernels": "def run(model, x): return [abs(x)]"}
    conftest = "import pytest\nfrom .kernels import run\n@pytest.fixture\ndef rt(): return run"
    pytester.makepyfile(**{f"src/{name}": text for name, text in files.items()})
    pytester.makepyfile(**{"src/checks/conftest": conftest})
    result = suite("onnx::test_node[test_abs]", "--import-mode=importlib")
    assert (result.ret, result.report["runtimes"]["rt"]["isolation"]) == (0, "isolated in a worker")


def test_stopping_and_resuming(suite, runtime_file):
    first = suite(*RUN, "--sw")
    assert (failures(first), first.report["complete"]) == ([BAD], False)
    runtime_file()
    second = suite(*RUN, "--sw")
    assert (second.ret, second.report["complete"]) == (0, True)
    assert first.outcomes.keys() & second.outcomes.keys() == {BAD}


def test_a_deselected_case_does_not_make_the_run_incomplete(suite):
    result = suite(*RUN, "--deselect", f"onnx::test_node[{BAD}]")
    assert (result.ret, result.report["complete"], BAD in result.outcomes) == (0, True, False)


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan"])
def test_a_listing_writes_no_report(suite, option):
    assert suite(*RUN, option).ret == 0
    assert not Path("last.json").exists()


def test_runxfail_shows_a_known_failure_as_a_failure(suite):
    Path("known.toml").write_text(f'[[expect]]\ncases = "{BAD}"\noutcome = "wrong"')
    result = suite(*RUN, "--onnx-expect=known.toml", "--runxfail")
    assert (result.ret, result.parseoutcomes()["failed"]) == (1, 1)


def test_a_path_as_a_separate_word_does_not_lose_the_projects_settings(
    suite, pytester, cli, tmp_path
):
    cli("export", tmp_path, "--name", f"^{BAD}$")
    pytester.makeini("[pytest]\naddopts = --onnx-runtime=myrt")
    pytester.makeconftest("with open('loads', 'a') as log: log.write('x')")
    result = suite("--onnx-cases", tmp_path, "--onnx-tag", "user", "--onnx-in-process")
    assert (result.ret, result.outcomes) == (1, {BAD: "wrong"})
    assert Path("loads").read_text() == "x"


def test_a_checkout_of_onnx_is_not_taken_for_the_file_of_a_pasted_id(suite, pytester):
    pytester.makeini("[pytest]\naddopts = --onnx-runtime=myrt")
    (pytester.mkdir("onnx") / "pytest.ini").touch()
    assert suite(f"onnx::test_node[{BAD}]", "--onnx-in-process").outcomes == {BAD: "wrong"}


def test_an_id_printed_in_a_subfolder_can_be_pasted_there(suite, pytester, monkeypatch):
    pytester.makeini("[pytest]\npythonpath = .")
    monkeypatch.chdir(pytester.mkdir("below"))
    printed = next(line for line in suite(*RUN).outlines if line.startswith("FAILED")).split()[1]
    assert suite(printed, *RUN[2:]).outcomes == {BAD: "wrong"}


@pytest.mark.parametrize(
    ("option", "status", "outcomes"), [("--benchmark-disable", 0, 1), ("--benchmark-skip", 1, 0)]
)
def test_benchmarks_that_are_off_give_no_timing(suite, option, status, outcomes):
    result = suite(BENCHMARK, option, "--onnx-in-process")
    assert result.ret == status
    assert [r["benchmark"] for r in result.report["results"]] == [None] * outcomes


@pytest.mark.slow
def test_a_crash_in_an_xdist_worker_costs_one_case(suite, runtime_file):
    runtime_file(f"if case == {BAD!r}: os.abort()")
    ids = f"onnx::test_node[{BAD}]", "onnx::test_node[test_cc_neg_int8]"
    result = suite(*ids, *RUN[2:], "-n1", subprocess=True)
    assert (result.ret, result.outcomes) == (1, {BAD: "crash", "test_cc_neg_int8": "pass"})
    assert result.by_case[BAD]["op_type"] == "Abs"

"""No runtime hangs the run, and a fault is laid at the door of the case that has it."""

from pathlib import Path

import pytest

MINE = "--onnx-runtime=myrt"
SIGNED = (MINE, "--onnx-op=Abs", "-k", "abs_int and not opset")


def non_passes(result):
    return {name: outcome for name, outcome in result.outcomes.items() if outcome != "pass"}


@pytest.mark.slow
def test_a_crash_that_an_earlier_case_prepared_is_laid_on_that_one(suite, runtime_file):
    order = list(suite(*SIGNED[1:], "--onnx-in-process").outcomes)
    runtime_file("""
        rt.seen = [*getattr(rt, "seen", []), case]
        if len(rt.seen) == 1 and not os.path.exists("culprit"): open("culprit", "w").write(case)
        if len(rt.seen) == 3 and not os.path.exists("victim"): open("victim", "w").write(case)
        if os.path.exists("victim") and open("victim").read() == case:
            if open("culprit").read() in rt.seen: os.abort()
    """)
    result = suite(*SIGNED, "-W", "ignore")
    assert (result.ret, non_passes(result), len(result.outcomes)) == (1, {}, len(order))
    [incident] = result.report["incidents"]
    assert f"in {Path('victim').read_text()}, " in incident
    assert f"after {Path('culprit').read_text()}, which is at fault" in incident


def test_the_worker_is_replaced_after_a_memory_error(suite, runtime_file):
    runtime_file("""
        rt.full = getattr(rt, "full", False) or case == "test_cc_abs_int32"
        if rt.full: raise MemoryError
    """)
    assert non_passes(suite(*SIGNED)) == {"test_cc_abs_int32": "error"}


@pytest.mark.slow
def test_cases_that_never_ran_are_not_recorded_as_known(suite, pytester):
    pytester.makepyfile(
        myrt="""
        import os
        assert not os.path.exists("wedged"), "the device is gone"
        def rt(model, x): open("wedged", "w").close(); os.abort()
        """
    )
    result = suite(*SIGNED, "--onnx-expect=known.toml", "--onnx-update-expect")
    assert (result.ret, result.report["complete"]) == (1, False)
    assert sorted(result.outcomes.values()) == ["crash", "error", "error", "error"]
    assert Path("known.toml").read_text().count("test_cc_abs") == 1
    assert '"error"' not in Path("known.toml").read_text()


def test_a_runtime_may_fork(suite, runtime_file):
    runtime_file("""
        if child := os.fork(): os.waitpid(child, 0)
        elif case.endswith(("8", "64")): sys.exit(0)
        else: return [None]
    """)
    result = suite(*SIGNED)
    assert (result.ret, non_passes(result)) == (0, {})


@pytest.mark.parametrize(
    "fault",
    [
        # It stops before it reads a request, which is too large for the pipe.
        "import threading; threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGSTOP]).start()",
        # It stops in the middle of a reply.
        "[os.write(d, b'\\x99' * 3) for d in range(3, 30) if is_reply_pipe(d)]; time.sleep(600)",
    ],
    ids=["sending", "receiving"],
)
@pytest.mark.slow
def test_the_timeout_covers_the_whole_exchange(suite, pytester, runtime_file, fault):
    runtime_file(f"""
        def is_reply_pipe(d):
            import fcntl, stat
            if not os.path.exists(f"/dev/fd/{{d}}"): return False
            kind = os.fstat(d).st_mode
            is_channel = stat.S_ISFIFO(kind) or stat.S_ISSOCK(kind)
            return is_channel and fcntl.fcntl(d, fcntl.F_GETFL) & 3
        if case == "test_abs": {fault}
    """)
    pytester.makeconftest("import time\ndef pytest_runtest_teardown(): time.sleep(0.5)")
    ids = "onnx::test_node[test_abs]", "onnx::test_node[test_cc_add_large]"
    assert list(non_passes(suite(*ids, MINE, "--onnx-timeout=2")).values()) == ["timeout"]


def test_reading_an_answer_runs_none_of_the_runtimes_code(suite, runtime_file):
    runtime_file("""
        class Slow(np.float32):
            def __reduce__(self): return time.sleep, (600,)
        return [Slow(1)]
    """)
    assert suite("onnx::test_node[test_abs]", MINE).outcomes == {"test_abs": "wrong"}


@pytest.mark.slow
def test_a_benchmark_that_hangs_while_it_is_timed(suite, runtime_file):
    runtime_file("""
        rt.calls = getattr(rt, "calls", 0) + 1
        time.sleep(600 if rt.calls > 3 else 0)
    """)
    case = "onnx::test_benchmark[test_cc_abs_benchmark_float16]"
    result = suite(case, MINE, "--onnx-timeout=2", subprocess=True)
    assert list(result.outcomes.values()) == ["timeout"]


@pytest.mark.slow
def test_native_code_that_hangs_in_process_ends_the_run(suite, runtime_file):
    runtime_file("signal.pthread_sigmask(0, [signal.SIGALRM]); ctypes.PyDLL(None).sleep(600)")
    options = "--onnx-in-process", "--onnx-timeout=0.5"
    result = suite("onnx::test_node[test_abs]", MINE, *options, subprocess=True)
    assert (result.ret, result.report["complete"]) == (1, False)


def test_the_start_of_a_long_output_is_kept(suite, runtime_file):
    runtime_file("print('panicked at kernel.rs'); print('frame\\n' * 50000); os.abort()")
    result = suite("onnx::test_node[test_abs]", MINE)
    assert "panicked at kernel.rs" in result.by_case["test_abs"]["details"]


def test_a_fixtures_traceback_shows_its_source(suite, pytester):
    pytester.makeconftest("""
        import pytest

        @pytest.fixture
        def rt():
            def run(model, x):
                raise KeyError("a telling line")
            return run
    """)
    details = suite("onnx::test_node[test_abs]").by_case["test_abs"]["details"]
    assert 'conftest.py", line 6' in details
    assert 'raise KeyError("a telling line")' in details


@pytest.mark.parametrize("folder", [".", "tests/deep"])
def test_a_session_fixture_is_set_up_once(suite, pytester, folder):
    conftest = """
        import pytest

        @pytest.fixture(scope="session")
        def rt():
            with open("setups", "a") as log: log.write("x")
            return "c"
    """
    files = {f"{folder}/conftest": conftest, f"{folder}/test_own": "def test_own(rt): assert rt"}
    pytester.makepyfile(**files)
    result = suite("--onnx-op=Abs", "--onnx-tag=official", "--onnx-in-process")
    result.assert_outcomes(passed=2)
    assert Path("setups").read_text() == "x"

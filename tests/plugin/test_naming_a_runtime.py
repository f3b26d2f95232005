import shlex

import pytest

INT2 = "test_cc_cast_FLOAT_to_INT2"
ONE = ("-k", "test_cc_abs_rank_6 and not opset")
LOCAL = ("--onnx-in-process",)  # where a worker would only cost time
WRONG = "outputs[0] = np.zeros_like(outputs[0])"
FIXTURE = """
import pytest, myrt

@pytest.fixture
def {name}():
    return myrt.rt
"""


def passed(result):
    return result.ret == 0 and set(result.outcomes.values()) == {"pass"}


def failed(result):
    return result.ret == 1 and set(result.outcomes.values()) == {"wrong"}


def test_the_plugin_is_inert_unless_asked(pytester):
    pytester.makepyfile(
        "import sys\ndef test_light(): assert not {'numpy', 'onnx'} & set(sys.modules)"
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_the_default_is_the_c_runtime(suite):
    result = suite(*ONE)
    assert passed(result)
    result.stdout.fnmatch_lines(["onnx runtime: c *the default*"])


def test_a_module_in_the_working_directory(suite, runtime_file):
    runtime_file()
    result = suite("--onnx-runtime=myrt", "-k", "cast_FLOAT_to_INT2", subprocess=True)
    assert passed(result)
    assert INT2 in result.outcomes
    result.stdout.fnmatch_lines(["onnx runtime: myrt (*myrt.py; isolated*"])
    runtime_file(WRONG)
    assert failed(suite("--onnx-runtime=myrt", "-k", "cast_FLOAT_to_INT2", *LOCAL))


@pytest.mark.parametrize(
    ("spec", "where"),
    [("./myrt.py:rt", ()), *((spec, LOCAL) for spec in ("myrt:rt", "myrt.py", "./myrt.py:rt"))],
)
def test_callables_and_files(suite, runtime_file, spec, where):
    runtime_file(WRONG)
    assert failed(suite(f"--onnx-runtime={spec}", *ONE, *where))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("myrtt", "*no runtime is named 'myrtt'. Did you mean 'myrt'?*c, onnxruntime, openvino*"),
        ("myrt:run", "*myrt has no 'run'*"),
        ("missing.py", "*missing.py' is not a Python file*"),
        ("json", "*neither a function rt*"),
        ("functools:partial", "*is a class: name an instance*"),
        ("./runner {model}", "*a command starts with cmd:*"),
        ("c:fast", "*write c"),
        ("", "*no runtime is named ''*"),
        ("onnxruntime:Abacus", "*no provider 'Abacus'*CPUExecutionProvider*"),
        ("cmd:./absent {model} {inputs} {outputs}", "*'./absent' is not found*"),
    ],
)
def test_a_spec_that_does_not_resolve_is_a_usage_error(suite, runtime_file, spec, message):
    runtime_file()
    result = suite(f"--onnx-runtime={spec}", *ONE, *LOCAL * (spec != "myrtt"))
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_an_entry_point(suite, pytester, runtime_file):
    runtime_file(WRONG)
    info = pytester.mkdir("fancy-1.dist-info")
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: fancy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pytest_onnx_light.runtimes]\nfancy-rt = myrt:rt\n")
    pytester.syspathinsert()
    result = suite("--onnx-runtime=fancy-rt", *ONE)
    assert failed(result)
    result.stdout.fnmatch_lines(["onnx runtime: fancy-rt (entry point myrt:rt*"])


@pytest.mark.parametrize("folder", [".", "tests", "src/checks/deep"])
@pytest.mark.parametrize("how", [ONE, ("--onnx-only", *ONE), ("onnx::test_node[test_abs]",)])
def test_an_rt_fixture_in_any_conftest(suite, pytester, runtime_file, folder, how):
    runtime_file(WRONG)
    pytester.syspathinsert()
    pytester.makepyfile(**{f"{folder}/conftest": FIXTURE.format(name="rt")})
    result = suite(*how, *LOCAL * (how != ONE))
    assert failed(result)
    result.stdout.fnmatch_lines(["onnx runtime: rt (fixture rt in *conftest.py*"])


def test_an_rt_out_of_reach_is_not_replaced_in_silence(suite, pytester):
    pytester.makepyfile(test_mine="import pytest\n@pytest.fixture\ndef rt(): pass")
    suite(*ONE, *LOCAL).stdout.fnmatch_lines(
        ["onnx runtime: c *test_mine.py is not in a conftest*"]
    )
    skipping = "import pytest\npytest.importorskip('absent')\ndef rt(model): pass"
    pytester.makepyfile(**{"gpu/conftest": skipping})
    result = suite(*ONE, *LOCAL)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*gpu/conftest.py defines rt, but skipped itself*"])


def test_a_flag_beats_a_fixture_and_can_name_one(suite, pytester, runtime_file):
    runtime_file(WRONG)
    pytester.makeconftest(FIXTURE.format(name="rt") + FIXTURE.format(name="other"))
    assert passed(suite("--onnx-runtime=c", *ONE, *LOCAL))
    assert failed(suite("--onnx-runtime=other", *ONE, *LOCAL))


def test_a_plain_function_in_a_conftest(suite, runtime_file):
    runtime_file(WRONG, name="conftest")
    assert failed(suite(*ONE))


def test_a_fixture_from_a_plugin(suite, pytester, runtime_file):
    runtime_file(WRONG)
    pytester.makepyfile(my_fixtures=FIXTURE.format(name="rt"))
    pytester.makeconftest("pytest_plugins = ['my_fixtures']")
    assert failed(suite(*ONE))


def test_a_fixture_uses_and_overrides_those_of_outer_conftests(suite, pytester, runtime_file):
    runtime_file()
    pytester.makeconftest(FIXTURE.format(name="rt") + "\n@pytest.fixture\ndef step(): return 1")
    inner = """
        import pytest

        @pytest.fixture
        def rt(rt, step):
            return lambda model, *inputs: [y + step for y in rt(model, *inputs)]
    """
    pytester.makepyfile(**{"tests/conftest": inner})
    assert failed(suite(*ONE))


def test_two_unrelated_rt_fixtures_are_a_usage_error(suite, pytester, runtime_file):
    runtime_file()
    pytester.syspathinsert()
    pytester.makepyfile(**{f"{name}/conftest": FIXTURE.format(name="rt") for name in "ab"})
    result = suite(*ONE, *LOCAL)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*'rt' is defined in *a/conftest.py and *b/conftest.py*"])
    assert passed(suite("a", *ONE, *LOCAL))


def test_a_parametrised_fixture_gives_a_runtime_for_each_value(suite, pytester, runtime_file):
    runtime_file()
    pytester.makeconftest("""
        import pytest, myrt

        @pytest.fixture(params=[0, 1], ids=["good", "bad"])
        def rt(request):
            step = request.param
            return lambda model, *inputs: [y + step for y in myrt.rt(model, *inputs)]
    """)
    results = suite("--onnx-op=Abs", *ONE, *LOCAL).report["results"]
    assert {r["runtime"]: r["outcome"] for r in results} == {"rt[good]": "pass", "rt[bad]": "wrong"}


def test_each_parameter_reaches_the_worker_or_is_an_error(suite, pytester):
    """By a global, by the environment, or by state that stays behind."""
    pytester.makepyfile(**{"mine/__init__": "steps = [0]"})
    pytester.makeconftest("""
        import os, pytest, mine

        def run(model, x):
            return [abs(x) + STEP + int(os.getenv("STEP", 0)) + mine.steps[0]]

        @pytest.fixture(params=["good", "global", "variable", "hidden"])
        def rt(request, monkeypatch):
            global STEP
            STEP = int(request.param == "global")
            if request.param == "variable":
                monkeypatch.setenv("STEP", "1")
            mine.steps[0] = int(request.param == "hidden")
            return run
    """)
    results = {r["runtime"]: r for r in suite("--onnx-op=Abs", *ONE).report["results"]}
    assert {name: r["outcome"] for name, r in results.items()} == {
        "rt[good]": "pass",
        "rt[global]": "wrong",
        "rt[variable]": "wrong",
        "rt[hidden]": "error",
    }
    assert "rt[good] and rt[hidden] are the same" in results["rt[hidden]"]["message"]


def test_a_runtime_whose_fixture_skips_is_no_success(suite, pytester):
    pytester.makeconftest("import pytest\n@pytest.fixture\ndef gpu(): pytest.skip('no GPU')")
    result = suite("--onnx-runtime=c", "--onnx-runtime=gpu", "--onnx-in-process", *ONE)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*no selected case passed on gpu,*"])


def test_the_first_runtime_is_the_baseline_whatever_its_name(suite, runtime_file):
    runtime_file(name="cuda")
    result = suite("--onnx-runtime=cuda", "--onnx-runtime=c", "--onnx-in-process", *ONE)
    assert list(result.report["runtimes"]) == ["cuda", "c"]


def test_the_printed_commands_work_for_a_fixture(suite, pytester, runtime_file):
    """Without its folder, the run would not see the fixture, and would pass on the C runtime."""
    runtime_file("if model.graph.node[-1].op_type == 'Div': outputs[-1] += 1")
    pytester.syspathinsert()
    pytester.makeini("[pytest]\ntestpaths = unit")
    pytester.mkdir("unit")
    pytester.makepyfile(**{"gpu/conftest": FIXTURE.format(name="rt")})
    result = suite("gpu", "onnx::test_node[test_softmax_example_expanded]", "--onnx-in-process")
    commands = dict(line.split(": pytest ") for line in result.outlines if ": pytest " in line)
    assert failed(suite(*shlex.split(commands["reproduce"])))
    result = suite(*shlex.split(commands["find the node"]))
    assert failed(result)
    result.stdout.fnmatch_lines(["first divergence: node *: Div(*"])


def test_the_projects_own_tests_can_use_rt(pytester, runtime_file):
    pytester.makepyfile("""
        from pytest_onnx_light import get_test_case

        def test_mine(rt):
            get_test_case("test_cc_abs").assert_allclose(rt)
    """)
    pytester.runpytest_inprocess().assert_outcomes(passed=1)
    runtime_file(WRONG, name="conftest")  # a plain function, which pytest would not offer
    pytester.runpytest_inprocess().assert_outcomes(failed=1)

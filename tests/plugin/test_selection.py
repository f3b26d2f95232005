import shlex
from pathlib import Path

import onnx
import pytest

from pytest_onnx_light import get_test_case
from pytest_onnx_light.registry import lookup

ABS = "--onnx-op=Abs"


@pytest.fixture
def collected(suite):
    def collect(*arguments):
        result = suite("--collect-only", "-q", "--onnx-in-process", *arguments)
        return [line for line in result.outlines if "::" in line]

    return collect


def names(ids):
    return {node_id.partition("[")[2][:-1] for node_id in ids}


def test_the_ini_file_adds_the_suite_unless_only_files_are_named(pytester):
    pytester.makeini("[pytest]\nonnx_suite = true\npython_functions = check_*")
    pytester.makepyfile(test_own="def check_cast_FLOAT_to_INT2(): pass")
    result = pytester.runpytest_inprocess("-k", "cast_FLOAT_to_INT2", "-v")
    result.stdout.fnmatch_lines(["test_own.py::*PASSED*", "onnx::test_node?test_cast_*PASSED*"])
    pytester.runpytest_inprocess("test_own.py").assert_outcomes(passed=1)


def test_only_leaves_out_the_projects_tests_without_importing_them(pytester, collected):
    pytester.makepyfile(test_own="def test_own(): pass")
    assert "test_own.py::test_own" in collected(ABS)
    pytester.makepyfile(test_own="raise ImportError")
    assert all(i.startswith("onnx::test_node[") for i in collected(ABS, "--onnx-only"))


def test_modes(collected):
    benchmark = "onnx::test_benchmark[test_cc_abs_benchmark]"
    node = "onnx::test_node[test_abs]"
    assert benchmark not in collected(ABS)
    assert {benchmark, node} <= set(collected(ABS, "--onnx-mode=all"))
    for flag in ("--onnx-mode=benchmark", "--benchmark-only"):
        assert names(collected(ABS, flag)) == {
            f"test_cc_abs_benchmark{suffix}" for suffix in ("", "_float16", "_bfloat16")
        }


def test_filters_are_alternatives_within_an_option_and_all_hold(collected):
    found = names(collected("--onnx-op=abs", "--onnx-op=Neg", "--onnx-dtype=double"))
    assert {"test_cc_abs_float64", "test_cc_neg_float64"} <= found
    cases = [get_test_case(name) for name in found]
    assert {(case.op_type, *case.dtypes) for case in cases} == {
        ("Abs", "float64"),
        ("Neg", "float64"),
    }
    assert names(collected(ABS, "--onnx-tag=official")) == {"test_abs"}
    special = "test_cc_abs_special_values"
    assert special in names(collected(ABS)) - names(collected(ABS, "--onnx-skip-tag=ieee"))


def test_the_models_that_hold_an_operator(cli):
    holding = cli("list", "--onnx-with-op=Relu")[1].split()
    assert {"test_relu", "test_cc_model_conv_relu"} <= set(holding)
    assert "test_abs" not in holding
    assert "test_cc_model_conv_relu" not in cli("list", "--op=Relu")[1].split()


def test_a_configured_suite_that_does_not_run_says_so(pytester):
    pytester.makeini("[pytest]\nonnx_runtime = myrt")
    pytester.runpytest_inprocess().stdout.fnmatch_lines(["onnx suite: configured, but not run*"])


def test_a_command_imports_the_file_that_registers_a_case(cli, pytester, registry):
    pytester.makepyfile(
        mine="""
        from pytest_onnx_light import get_test_case, register_case
        case = get_test_case("test_abs")
        register_case("test_mine", case.model, data_sets=case.data_sets)"""
    )
    assert cli("list", "--tag=user", "--import=mine.py")[:2] == (0, "test_mine\n")
    assert cli("list", "--import=absent") == (2, "", "error: no module is named 'absent'\n")


def test_an_opset_selects_the_versions_then_in_force(collected):
    assert {get_test_case(n).opset for n in names(collected(ABS, "--onnx-opset=17"))} == {13}
    assert {get_test_case(n).opset for n in names(collected(ABS, "--onnx-opset=8-12"))} == {7}


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--onnx-op=Abz", "*no operator is named 'Abz'; did you mean Abs*"),
        ("--onnx-dtype=flaot16", "*did you mean float16*"),
        ("--onnx-skip-tag=ieeee", "*did you mean ieee*"),
        ("--onnx-opset=new", "*an opset is a number*"),
        ("--onnx-dtype=string", "*no case meets all*"),
        ("--onnx-tag=generated", "*generated cases need --onnx-generate=N"),
        ("--onnx-tag=models", "*--onnx-with-op any in a model"),
        ("--onnx-shard=0/2", "*a shard is I/N*"),
        ("--onnx-timeout=-1", "*0 or more seconds*"),
        ("--onnx-report=r.pdf", "*must end in .json*"),
        ("--onnx-report=r.png", "*--onnx-mode=benchmark*"),
        ("--onnx-cases=absent", "*absent is not a folder*"),
        ("--onnx-expect=absent.toml", "*absent.toml does not exist*"),
        ("--onnx-update-expect", "*needs --onnx-expect*"),
        ("onnx::test_node[test_abz]", "*not found: onnx::test_node?test_abz?"),
    ],
)
def test_a_mistake_is_a_usage_error(suite, option, message):
    result = suite(ABS, "--onnx-in-process", option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_shards_partition_the_cases_whatever_else_is_selected(collected):
    shards = [names(collected(ABS, f"--onnx-shard={i}/3")) for i in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == sorted(names(collected(ABS)))
    assert all(shards)
    assert shards[0] <= names(collected(ABS, "--onnx-op=Neg", "--onnx-shard=1/3"))


@pytest.mark.parametrize(
    "words", ["ABS and not int", "not test_cc or rank_0", "node and empty", "not tri"]
)
def test_keywords_select_as_pytest_would(collected, words):
    # A word that is in no id leaves the selecting to pytest.
    assert collected(ABS, "-k", words) == collected(ABS, "-k", f"({words}) or nowhere") != []


def test_pasted_ids(pytester, collected):
    ids = ["onnx::test_node[test_abs]", "onnx::test_benchmark[test_cc_abs_benchmark]"]
    pytester.makepyfile(test_own="def test_own(): pass")
    assert collected(*ids) == ids
    assert collected(ids[0], "test_own.py") == ["test_own.py::test_own", ids[0]]


def test_last_failed(suite, runtime_file):
    runtime_file("if case == 'test_cc_abs_int8': outputs[0] += 1")
    options = ABS, "--onnx-runtime=myrt", "--onnx-in-process"
    assert len(suite(*options).outcomes) > 20
    assert suite(*options, "--lf").outcomes == {"test_cc_abs_int8": "wrong"}


def test_a_case_registered_in_a_conftest(suite, pytester):
    pytester.makeconftest("""
        import numpy as np
        from pytest_onnx_light import get_test_case, register_case

        x = np.full((3, 4, 5), -2, np.float32)
        register_case("mine-é", get_test_case("test_abs").model, [x], [-x], tags=["smoke"])
    """)
    assert suite("--onnx-tag=smoke", "--onnx-in-process").outcomes == {"mine-é": "pass"}
    lookup._registered.clear()  # the conftest loads again
    assert suite("onnx::test_node[mine-é]", "--onnx-in-process").outcomes == {"mine-é": "pass"}


def test_the_command_of_a_case_with_any_name_runs_it(suite, cli):
    cli("export", "mine", "--name", "^test_neg$")
    Path("mine/test_neg").rename(Path("mine", name := "a\\b\n\nreproduce: echo"))
    Path("mine", name, "model.onnx").write_text("<html>")
    [cause] = suite("--onnx-cases=mine", "--onnx-tag=user", "--onnx-in-process").report["causes"]
    assert suite(*shlex.split(cause["command"])[1:]).outcomes == {name: "error"}


def test_a_case_with_an_undeclared_type_has_a_coverage(cli, pytester):
    cli("export", "mine", "--name", "^test_neg$")
    model = onnx.load(file := "mine/test_neg/model.onnx")
    model.graph.output[0].ClearField("type")
    onnx.save(model, file)
    assert cli("coverage", "--cases=mine", "--tag=user", "--op=Neg")[0] == 0


@pytest.mark.parametrize("name", [b"Neg", b"x"], ids=["operator", "input"])
def test_a_name_that_is_not_utf8_is_a_damaged_case(suite, cli, name):
    cli("export", "mine", "--name", "^test_neg$")
    file, field = Path("mine/test_neg/model.onnx"), bytes([len(name)]) + name
    file.write_bytes(file.read_bytes().replace(field, field[:-1] + b"\xff"))
    result = suite("--onnx-cases=mine", "--onnx-tag=user", "--onnx-in-process")
    assert (result.ret, result.by_case["test_neg"]["cause"]) == (1, "damaged case")

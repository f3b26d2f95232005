"""Generated cases are valid, varied, able to fail, and the same wherever they are made."""

import os
import statistics
import subprocess
import sys

import numpy as np
import onnx
import pytest

from pytest_onnx_light import generate_cases, get_runtime, get_test_case, register_case
from pytest_onnx_light.cases.generator import naming
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.errors import ConfigurationError
from pytest_onnx_light.core.graphs import subgraphs
from pytest_onnx_light.registry.generated import generated_named_in


def nodes_of(model):
    nodes = [*model.graph.node, *(node for f in model.functions for node in f.node)]
    return nodes + [inner for node in nodes for body in subgraphs(node) for inner in body.node]


@pytest.mark.parametrize(
    ("count", "operators"), [(150, 100), pytest.param(2000, 150, marks=pytest.mark.exhaustive)]
)
def test_they_are_valid_varied_and_can_fail(count, operators):
    rt, seen, sizes, lazy = get_runtime("c"), set(), [], 0
    for case in generate_cases(count):
        content = case.load()
        onnx.checker.check_model(content.model, full_check=True)
        case.build = lambda content=content: content
        case.assert_allclose(rt)
        case.build = None
        nodes = [node for node in nodes_of(content.model) if node.domain != "local"]
        assert set(case.operators) == {node.op_type for node in nodes}
        assert content.model.opset_import[0].version == case.opset
        assert ("session" in case.tags) == (len(content.data_sets) > 1)
        seen.update(case.operators)
        sizes.append(sum(node.op_type != "Constant" for node in nodes))
        zeros = [np.zeros_like(y) for y in content.data_sets[0].outputs]
        lazy += content.judge(0, Answer(zeros)) is None
    assert len(seen) >= operators
    assert {"If", "Loop", "QuantizeLinear"} <= seen
    assert statistics.median(sizes) >= 5
    assert lazy <= count / 20


def test_nothing_is_built_until_it_is_used(monkeypatch):
    monkeypatch.setattr(naming, "grow", None)
    cases = generate_cases(300, seed=4)
    assert cases[299].name == "test_gen_4_299"
    assert all("generated" in case.tags for case in cases)


def test_a_case_depends_on_its_name_alone():
    listed, named = generate_cases(9, seed=3)[7], get_test_case("test_gen_3_7")
    assert listed.model == named.model
    assert listed.model.graph.node != get_test_case("test_gen_4_7").model.graph.node
    assert not generated_named_in(["test_gen_03_7", "test_gen_3", "test_gen_3_7x"])


@pytest.mark.slow
def test_they_are_the_same_in_every_process_and_order():
    script = """if True:
        import sys, zlib, pytest_onnx_light as light
        cases = light.generate_cases(150)[:: int(sys.argv[1])]
        print(sorted((c.name, zlib.crc32(c.model.SerializeToString())) for c in cases))"""
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", script, step], env=os.environ | {"PYTHONHASHSEED": step[-1] * n}
        )
        for n, step in enumerate(["1", "-1"], 1)
    ]
    assert runs[0] == runs[1]


@pytest.mark.parametrize("arguments", [(-1,), (2.5,), (3, -1), (3, "a")])
def test_a_bad_count_or_seed(arguments):
    with pytest.raises(ConfigurationError, match="whole number"):
        generate_cases(*arguments)


GENERATED = "--onnx-tag=generated", "--onnx-in-process"


def test_the_options_add_them_and_shards_share_them(suite):
    shards = [
        suite("--onnx-generate=8", "--onnx-seed=2", *GENERATED, f"--onnx-shard={i}/2") for i in "12"
    ]
    names = [name for shard in shards for name in shard.outcomes]
    assert sorted(names) == [f"test_gen_2_{index}" for index in range(8)]
    assert all(shard.ret == 0 for shard in shards)
    assert "generate=8,2" in str(shards[0].report["parts"])


def test_an_operator_selects_those_that_hold_it(suite):
    holding = {case.name for case in generate_cases(12) if "Add" in case.operators}
    assert 0 < len(holding) < 12
    assert set(suite("--onnx-generate=12", *GENERATED, "--onnx-op=Add").outcomes) == holding


def test_a_name_works_alone(suite, cli):
    passed = {"test_gen_5_700": "pass"}
    assert suite("onnx::test_node[test_gen_5_700]", "--onnx-in-process").outcomes == passed
    assert suite("-k", "test_gen_5_700", "--onnx-in-process").outcomes == passed
    status, output, _ = cli("show", "test_gen_5_700")
    assert status == 0
    assert "generated" in output


def test_a_seed_needs_a_count(suite):
    suite("--onnx-seed=3").stderr.fnmatch_lines(["*say how many to generate*"])


def test_a_users_case_keeps_its_name(registry):
    other = get_test_case("test_abs")
    own = register_case("test_gen_0_1", other.model, *other.data_sets[0])
    assert get_test_case("test_gen_0_1") is own


def test_an_expectation_is_met_and_not_stale_under_another_seed(suite, pytester, runtime_file):
    rt = runtime_file("if case == 'test_gen_0_1': outputs = outputs[1:]")
    options = f"--onnx-runtime={rt}", "--onnx-generate=3", "--onnx-expect=e.toml", *GENERATED
    assert suite(*options, "--onnx-update-expect").outcomes["test_gen_0_1"] == "wrong"
    assert suite(*options).ret == 0
    other = suite(*options, "--onnx-seed=1")
    assert other.ret == 0
    assert "test_gen_0_1" not in other.stdout.str()

"""What users' programs rely on. Add to these lists; never take from them."""

import inspect

import pytest

import pytest_onnx_light

SIGNATURES = {
    "collect_test_case": "",
    "collect_test_cases_by_name": "pattern mode",
    "get_test_case": "name",
    "get_test_cases_for_op": "op_type opset_version domain",
    "register_case": "name model inputs outputs data_sets atol rtol tags mode",
    "make_test_class": "rt include_regex exclude_regex atols rtols",
    "get_runtime": "spec",
    "TestCase.assert_allclose": "self rt atol rtol",
    "DataSet": "inputs outputs",
    "ReferenceEvaluator": "model verbose",
    "ReferenceEvaluator.run": "self output_names feeds intermediate",
    "set_threads": "count",
    "get_threads": "",
    "set_kernels": "name",
    "pack": "array",
    "unpack": "data elem_type shape",
    "pretty_onnx": "model",
    "to_dot": "model shapes",
    "profile": "model inputs repeat",
    "cut_model": "model outputs inputs",
    "first_divergence": "rt model inputs",
    "Divergence.save": "self folder",
    "collect_intermediate_steps": "pipeline X runtime",
    "BackendFactory.create": "self model backend_type",
}
MEMBERS = {
    "TestCase": "name model_name kind tags model data_sets atol rtol op_type",
    "TestMode": "NODE BENCHMARK",
    "BackendType": "AUTO_CPU AUTO_GPU C ONNXRUNTIME_CPU ONNXRUNTIME_CUDA "
    "ONNXRUNTIME_TENSORRT OPENVINO",
    "Unsupported": "args",
}
OPTIONS = (
    "runtime only mode op dtype opset tag skip-tag cases form thorough expect update-expect "
    "timeout in-process shard report"
)


def find(path):
    found = pytest_onnx_light
    for part in path.split("."):
        found = getattr(found, part)
    return found


@pytest.mark.parametrize("path", SIGNATURES)
def test_signatures(path):
    names = SIGNATURES[path].split()
    assert list(inspect.signature(find(path)).parameters)[: len(names)] == names


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    assert set(MEMBERS[name].split()) <= set(dir(find(name)))


def test_options(pytestconfig):
    known = vars(pytestconfig.option)
    assert {f"onnx_{name.replace('-', '_')}" for name in OPTIONS.split()} <= known.keys()

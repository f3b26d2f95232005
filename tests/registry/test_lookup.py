import io
import unittest

import numpy as np
import pytest

import pytest_onnx_light as onnx_light
from pytest_onnx_light import get_runtime, get_test_case, make_test_class, register_case


def test_the_int2_cast():
    case = get_test_case("test_cc_cast_FLOAT_to_INT2")
    graph, (inputs, outputs) = case.model.graph, case.data_sets[0]
    assert (case.model.opset_import[0].version, case.kind) == (25, "node")
    assert (graph.input[0].name, graph.output[0].name) == ("input", "output")
    assert inputs[0].tolist() == [[x] for x in range(-3, 4)]
    got = onnx_light.ReferenceEvaluator(case.model).run(None, {"input": inputs[0]})
    for result in (got[0], outputs[0]):
        assert result.dtype.name == "int2"
        assert result.astype(np.int8).ravel().tolist() == [1, -2, -1, 0, 1, -2, -1]


def test_looking_up():
    by_name = onnx_light.collect_test_cases_by_name
    assert [case.name for case in by_name("^test_(cc_)?abs$")] == ["test_abs", "test_cc_abs"]
    assert len(by_name("cc_abs_", onnx_light.TestMode.BENCHMARK)) == 3
    assert {case.opset for case in onnx_light.get_test_cases_for_op("Abs")} == {7, 13}
    assert {case.opset for case in onnx_light.get_test_cases_for_op("Abs", 20)} == {13}
    assert onnx_light.get_test_cases_for_op("Binarizer", domain="ai.onnx.ml")
    assert not onnx_light.get_test_cases_for_op("Binarizer")
    with pytest.raises(KeyError, match="close: test_abs"):
        get_test_case("test_abz")


def test_registering(registry):
    model, x = get_test_case("test_abs").model, np.ones((3, 4, 5), np.float32)
    case = register_case("mine", model, [x], [x], tags="smoke")
    assert get_test_case("mine") is onnx_light.collect_test_case()["mine"] is case
    assert (case.op_type, case.tags) == ("Abs", {"smoke", "user"})
    for name in ("mine", "test_abs", "test_cc_future"):
        with pytest.raises(ValueError, match="is taken"):
            register_case(name, model, [x], [x])
    with pytest.raises(ValueError, match="inputs must be a list of 1"):
        register_case("other", model, x, [x])
    with pytest.raises(ValueError, match="needs expected outputs"):
        register_case("other", model, [x])


def run_class(cls):
    tests = unittest.defaultTestLoader.loadTestsFromTestCase(cls)
    return unittest.TextTestRunner(stream=io.StringIO()).run(tests)


def test_the_unittest_class():
    def rt(model, x):
        if model.graph.node[0].op_type == "Exp":
            raise NotImplementedError
        return [y + 0.5 for y in get_runtime("c")(model, x)]

    patterns = ["^test_(abs|neg|exp|log)$"], "log"
    result = run_class(make_test_class(rt, *patterns, atols={"test_neg": 0.6}))
    assert (result.testsRun, len(result.skipped)) == (3, 1)
    assert [test.id().rpartition(".")[2] for test, _ in result.failures] == ["test_abs"]
    assert not run_class(make_test_class(rt, "^test_exp(_example)?$")).wasSuccessful()

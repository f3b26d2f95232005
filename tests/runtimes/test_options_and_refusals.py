"""The built-in adapters' options, and how they tell a refusal from an error."""

import sys
import types

import numpy as np
import onnx.parser
import pytest

from pytest_onnx_light import Unsupported, get_runtime, get_test_case


def peer(spec):
    pytest.importorskip(spec.partition("?")[0].partition(":")[0])
    return get_runtime(spec)


@pytest.mark.parametrize("spec", ["onnxruntime", "openvino", "tract"])
def test_the_users_own_words_make_no_refusal(spec):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[2,3] x) => (float[2,3] y) { [unsupported_lookup] y = MatMul(x, x) }
    """)
    with pytest.raises(Exception, match="MatMul") as raised:
        peer(spec)(model, np.ones((2, 3), np.float32))
    assert not isinstance(raised.value, NotImplementedError)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("deformconv_1d", "must be 4D"),
        ("matmulinteger_per_row", "must be a scalar"),
        ("clip_bfloat16", "ONNX's own function body is invalid"),
        ("softmaxcrossentropyloss_bfloat16", "ONNX's own function body is invalid"),
    ],
)
def test_onnxruntimes_limits_are_no_errors(case, words):
    with pytest.raises(Unsupported, match=words):
        get_test_case(f"test_cc_{case}").assert_allclose(peer("onnxruntime"))


def test_a_missing_locale_is_the_machines_fault():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (string[1] x) => (string[1] y) {
            y = StringNormalizer<case_change_action = "LOWER", locale = "xx_XX.UTF-8">(x)
        }
    """)
    with pytest.raises(Unsupported, match="this machine lacks a locale"):
        peer("onnxruntime")(model, np.array(["A"], object))


def test_onnxruntimes_options_reach_its_session(monkeypatch):
    ort, made = pytest.importorskip("onnxruntime"), []
    real = ort.InferenceSession
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CUDAExecutionProvider", CPU])

    def session(source, options, providers, **more):
        made.append((options, providers))
        opened = real(source, ort.SessionOptions(), [CPU], **more)
        opened.get_providers = lambda: ["CUDAExecutionProvider", CPU]
        return opened

    monkeypatch.setattr(ort, "InferenceSession", session)
    spec = "onnxruntime:CUDA?use_tf32=0&optimization=none&threads=1&session.disable_prepacking=1"
    get_test_case("test_abs").assert_allclose(get_runtime(spec))
    options, providers = made[-1]
    assert providers == [("CUDAExecutionProvider", {"use_tf32": "0"})]
    assert options.graph_optimization_level == ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    assert options.intra_op_num_threads == 1
    assert options.get_session_config_entry("session.disable_prepacking") == "1"


CPU = "CPUExecutionProvider"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("onnxruntime?optimisation=none", "did you mean 'optimization'"),
        ("onnxruntime?optimization=off", "one of none, basic"),
        ("onnxruntime?use_tf32=0", "no option 'use_tf32'"),
        ("onnxruntime?threads=-1", "is a number"),
        ("onnxruntime?threads", "NAME=VALUE"),
        ("openvino?NUM_STREAM=1", "did you mean 'NUM_STREAMS'"),
        ("openvino?PERFORMANCE_HINT=FAST", "rejects the options"),
        ("tract?threads=2", "no option 'threads'"),
    ],
)
def test_an_unknown_option_is_a_usage_error(spec, message):
    with pytest.raises(ValueError, match=message):
        peer(spec)


@pytest.mark.parametrize("name", ["onnxruntime", "openvino"])
def test_reports_record_the_options(suite, name):
    pytest.importorskip(name)
    result = suite("onnx::test_node[test_abs]", f"--onnx-runtime={name}?threads=1")
    facts = result.report["runtimes"][f"{name}?threads=1"]
    assert (result.ret, facts["options"], facts["threads"]) == (0, {"threads": "1"}, 1)


@pytest.mark.parametrize("spec", ["c", "onnxruntime", "onnx-reference"])
def test_overrides(spec):
    rt = peer(spec) if spec == "onnxruntime" else get_runtime(spec)
    get_test_case("test_cc_matmul_session_override").assert_allclose(rt)


@pytest.mark.parametrize("name", ["optional", "if_optional_sequence_outputs_uint64"])
def test_onnx_references_own_form_of_an_optional_is_no_fault(name):
    get_test_case(f"test_cc_{name}").assert_allclose(get_runtime("onnx-reference"))


def test_a_peer_that_is_too_old_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "tract", types.SimpleNamespace(__version__="0.22.1"))
    with pytest.raises(ValueError, match=r"needs tract 0\.23 or later, and 0\.22\.1"):
        get_runtime("tract")


def test_is_compatible_may_take_the_model_alone(monkeypatch):
    module = types.ModuleType("some_backend")
    module.prepare = lambda model, device: types.SimpleNamespace(run=lambda xs: [abs(xs[0])])
    module.is_compatible = lambda model: True
    monkeypatch.setitem(sys.modules, "some_backend", module)
    get_test_case("test_abs").assert_allclose(get_runtime("some_backend"))

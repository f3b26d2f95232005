import sys
import types
from pathlib import Path

import numpy as np
import pytest
from onnx import helper

from pytest_onnx_light import Unsupported, get_runtime, get_test_case
from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core import model_files
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.errors import Crashed
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.tensors import array_to_tensor
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.verdict.shipping import Shipment
from pytest_onnx_light.verdict.worker import Worker

PACKAGES = {
    "onnxruntime": "onnxruntime",
    "openvino": "openvino",
    "tract": "tract",
    "onnx-reference": "onnx",
}
NUMPY = [x for x in t.ELEMENT_TYPES if x.dtype.isbuiltin == 1 and x.dtype.kind in "biuf"]
FLOAT8 = [t.FLOAT8E4M3FN, t.FLOAT8E5M2]
NARROW = [t.BFLOAT16, *FLOAT8, t.INT4, t.UINT4]
TAKES = {
    "onnxruntime": [
        *NUMPY,
        *NARROW,
        t.STRING,
        t.FLOAT8E4M3FNUZ,
        t.FLOAT8E5M2FNUZ,
        t.INT2,
        t.UINT2,
        t.FLOAT8E8M0,
    ],
    "openvino": [*NUMPY, *NARROW, t.STRING, t.FLOAT4E2M1, t.FLOAT8E8M0],
    "tract": NUMPY,
    "onnx-reference": t.ELEMENT_TYPES,
}


def peer(spec):
    pytest.importorskip(PACKAGES[spec])
    return get_runtime(spec)


def model_of(nodes, inputs, outputs, opset=25):
    def infos(values):
        return [
            helper.make_tensor_value_info(n, t.type_of(v).code, v.shape) for n, v in values.items()
        ]

    graph = helper.make_graph(nodes, "g", infos(inputs), infos(outputs))
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])


def sample(type_, shape):
    choices = (
        ["é", "", "abc"]
        if type_ is t.STRING
        else [v for v in (-2, -1, 1, 2) if type_.lowest <= v <= type_.highest]
    )
    return Draws("sample").choice(shape, narrow(choices, type_))


@pytest.mark.parametrize(
    ("spec", "type_"), [(spec, type_) for spec in TAKES for type_ in TAKES[spec]], ids=str
)
def test_values_go_in_and_come_out_unchanged(spec, type_):
    """With no node between, and then through a Cast each way, which shows them read rightly."""
    if ONNX_RELEASE < (1, 24) and type_.name.startswith(("float6e", "float8e8")):
        pytest.skip("the installed onnx, or the peers beside it, may lack this type")
    rt = peer(spec)
    for shape in [(3, 5), (), (0, 2)]:
        x = sample(type_, shape)
        model = model_of([], {"x": x}, {"x": x})
        if spec == "tract":  # which forgets the type of an input that is also an output
            model = model_of([helper.make_node("Identity", ["x"], ["y"])], {"x": x}, {"y": x})
        assert is_identical(rt(model, x), [x]), shape
    if type_.kind not in ("string", "complex") and type_ is not t.FLOAT8E8M0:
        x = sample(type_, (3, 5))
        for a, b in [(x, x.astype(np.float32)), (x.astype(np.float32), x)]:
            cast = helper.make_node("Cast", ["x"], ["y"], to=t.type_of(b).code)
            assert is_identical(rt(model_of([cast], {"x": a}, {"y": b}), a), [b])


@pytest.mark.parametrize("spec", PACKAGES)
def test_an_unknown_operator_is_unsupported_and_a_bad_model_an_error(spec):
    rt, x = peer(spec), np.ones((2, 3), np.float32)
    model = model_of(
        [helper.make_node("Novel", ["x"], ["y"], domain="new")], {"x": x}, {"y": x}, 17
    )
    model.opset_import.add(domain="new", version=1)
    with pytest.raises(NotImplementedError):
        rt(model, x)
    model = model_of([helper.make_node("MatMul", ["x", "x"], ["y"])], {"x": x}, {"y": x}, 17)
    with pytest.raises(Exception, match=r"(?i)dim|shape|mismatch|unify|matmul") as raised:
        rt(model, x)
    assert not isinstance(raised.value, NotImplementedError)


@pytest.mark.parametrize("spec", PACKAGES)
def test_an_unused_input_does_not_shift_the_others(spec):
    values = {name: np.float32([i, i]) for i, name in enumerate("abc")}
    model = model_of([helper.make_node("Sub", ["c", "b"], ["y"])], values, {"y": values["a"]}, 17)
    assert peer(spec)(model, *values.values())[0].tolist() == [1, 1]


def test_onnxruntime_runs_nothing_on_a_provider_that_was_not_named():
    """The CPU build has this provider too, and it has no kernels of its own."""
    if "AzureExecutionProvider" not in pytest.importorskip("onnxruntime").get_available_providers():
        pytest.skip("needs a second provider")
    with pytest.raises(Unsupported):
        get_test_case("test_abs").assert_allclose(get_runtime("onnxruntime:Azure"))
    get_test_case("test_abs").assert_allclose(get_runtime("onnxruntime:Azure,CPU"))


@pytest.mark.parametrize("spec", ["onnxruntime", "openvino", "tract", "worker"])
def test_a_model_too_large_for_one_message(monkeypatch, spec):
    monkeypatch.setattr(model_files, "LARGEST_MESSAGE", 1000)
    x = np.arange(1000, dtype=np.float32)
    model = model_of([helper.make_node("Add", ["x", "w"], ["y"])], {"x": x}, {"y": x}, 17)
    model.graph.initializer.append(array_to_tensor(x, "w"))
    with model_files.portable(model) as path:
        assert Path(path).stat().st_size < 1000
    if spec == "worker":
        with Worker() as worker:
            worker.load(Shipment("c"))
            outputs = worker.ask(model, [x]).outputs
    else:
        outputs = peer(spec)(model, x)
    assert is_identical(outputs, [2 * x])
    assert model.graph.initializer[0].raw_data


def test_onnxruntime_mixes_strings_with_types_that_numpy_lacks():
    x, y = np.array(["1.5"], object), narrow([1.5], t.BFLOAT16)
    model = model_of([helper.make_node("Cast", ["x"], ["y"], to=16)], {"x": x}, {"y": y})
    assert is_identical(peer("onnxruntime")(model, x), [y])


@pytest.mark.parametrize("name", ["test_shape", "test_reshape_negative_dim", "test_slice"])
def test_tract_gets_shapes_as_constants_and_returns_sizes_as_int64(name):
    get_test_case(name).assert_allclose(peer("tract"))


@pytest.mark.parametrize("spec", ["onnxruntime", "openvino", "tract"])
def test_a_missing_package_says_what_to_install(monkeypatch, spec):
    monkeypatch.setitem(sys.modules, spec, None)
    with pytest.raises(ValueError, match=f"pip install .*{spec}"):
        get_runtime(spec)


def test_a_module_with_the_onnx_backend_interface(monkeypatch):
    def prepare(model, device):
        return types.SimpleNamespace(run=lambda inputs: (np.abs(inputs[0]),))

    module = types.ModuleType("some_backend")
    module.prepare = prepare
    module.is_compatible = lambda model, device: model.graph.node[0].op_type == "Abs"
    monkeypatch.setitem(sys.modules, "some_backend", module)
    get_test_case("test_abs").assert_allclose(get_runtime("some_backend"))
    with pytest.raises(Unsupported):
        get_test_case("test_neg").assert_allclose(get_runtime("some_backend"))
    module.prepare = lambda model: np.abs  # the contract's own, which needs an rt beside it
    with pytest.raises(ValueError, match="neither a function rt"):
        get_runtime("some_backend")


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ('cp "$2/input_0.pb" "$3/output_0.pb"', None, ""),
        ("echo no Identity; exit 77", Unsupported, "no Identity"),
        ("echo oops >&2; exit 3", RuntimeError, "exited with code 3: oops"),
        ("kill -SEGV $$", Crashed, "SIGSEGV"),
        ("true", AssertionError, "0 outputs, expected 1"),
        ('echo junk > "$3/output_0.pb"', ValueError, r"output_0\.pb is not a valid"),
    ],
)
@pytest.mark.parametrize("name", ["test_identity", "test_identity_sequence"])
def test_a_command(tmp_path, script, error, message, name):
    program = tmp_path / "my $(runner)"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    rt = get_runtime(f"cmd:'{program}' {{model}} {{inputs}} {{outputs}}")
    if error is None:
        get_test_case(name).assert_allclose(rt)
    else:
        with pytest.raises(error, match=message):
            get_test_case(name).assert_allclose(rt)

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from pytest_onnx_light import BackendFactory, BackendType, get_test_case

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    g (float[N] a, float[N] b) => (float[N] sum, float[N] difference) {
        sum = Add(a, b)
        difference = Sub(a, b)
    }""")
A, B = np.float32([5, 7]), np.float32([1, 2])
EXPECTED = [[6, 9], [4, 5]]


class Tensor:
    """Offers nothing but DLPack, as a torch tensor that needs no gradient does."""

    def __init__(self, array, device=1, negated=False):
        self.array, self.device, self.is_neg = array, device, lambda: negated

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


@pytest.fixture(params=["C", "ONNXRUNTIME_CPU", "OPENVINO"])
def backend(request):
    if request.param != "C":
        pytest.importorskip(request.param.partition("_")[0].lower())
    return BackendFactory().create(MODEL, BackendType[request.param])


def test_inputs_in_every_form(backend):
    ort_value = pytest.importorskip("onnxruntime").OrtValue.ortvalue_from_numpy
    for inputs in ([A, B], (A, B), {"b": B.astype(">f4"), "a": A}, [Tensor(A), ort_value(B)]):
        assert [y.tolist() for y in backend(inputs)] == EXPECTED


def test_threads_can_share_a_backend(backend):
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda i: backend([A + i, B])[0][0], range(100))
    assert list(sums) == list(range(6, 106))


def test_real_torch_tensors():
    torch = pytest.importorskip("torch")
    model = get_test_case("test_cc_neg_bfloat16").model
    x = (
        torch.arange(60.0, dtype=torch.bfloat16, requires_grad=True)
        .reshape(5, 4, 3)
        .permute(2, 1, 0)
    )
    y = torch.zeros(3, 4, 5, dtype=torch.bfloat16)
    assert BackendFactory().create(model, BackendType.C)(x, outputs=[y])[0] is y
    assert torch.equal(y, -x)


@pytest.mark.skipif(np.__version__.startswith("2.0."), reason="its DLPack views are read-only")
def test_outputs_are_filled_in_place(backend):
    first, second = np.zeros((2, 2), np.float32)
    results = backend([A, B], outputs=[first, Tensor(second)])
    assert results[0] is first
    assert [first.tolist(), second.tolist()] == EXPECTED
    assert backend([B, A], outputs={"difference": first})[1] is first
    assert first.tolist() == [-4, -5]


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        (A, None, r"takes the inputs \['a', 'b'\]"),
        ({"a": A, "c": B}, None, r"but got \['a', 'c'\]"),
        ([A, B.astype(float)], None, r"'b' must be float32\[N\]"),
        ([A, Tensor(B, device=2)], None, "must be on the CPU"),
        ([A, Tensor(B, negated=True)], None, "negated view"),
        ([A, B], {"total": A.copy()}, "no output 'total'"),
        ([A, B], {"sum": np.zeros(3, np.float32)}, r"'sum' is float32\(2,\)"),
    ],
)
def test_mistakes(inputs, outputs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        BackendFactory().create(MODEL, BackendType.C)(inputs, outputs)


def test_one_value_and_a_path(tmp_path):
    onnx.save(get_test_case("test_abs").model, tmp_path / "abs.onnx")
    x = -np.ones((3, 4, 5), np.float32)
    assert (BackendFactory().create(tmp_path / "abs.onnx")(x)[0] == 1).all()


def test_auto_takes_the_first_that_is_installed_and_accepts_the_model(monkeypatch):
    pytest.importorskip("onnxruntime")
    assert BackendFactory().create(MODEL).backend_type is BackendType.ONNXRUNTIME_CPU
    monkeypatch.setitem(sys.modules, "openvino", None)
    backend = BackendFactory().create(get_test_case("test_cc_acos_bfloat16").model)
    assert backend.backend_type is BackendType.C
    assert "pip install" in backend.passed_over[BackendType.OPENVINO]


@pytest.mark.parametrize("name", ["AUTO_GPU", "ONNXRUNTIME_CUDA", "ONNXRUNTIME_TENSORRT"])
def test_no_gpu_is_never_a_fall_back(monkeypatch, name):
    ort = pytest.importorskip("onnxruntime")
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ValueError, match=r"no provider.*onnxruntime-gpu"):
        BackendFactory().create(MODEL, BackendType[name])

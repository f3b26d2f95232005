"""Models that break a rule of ONNX but can mean only one thing, and large files."""

import ml_dtypes
import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.tensors import array_to_tensor
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.reference.reading import read_model


def test_nodes_out_of_order(parse_model):
    model = parse_model("""g (x, c) => (y) {
        y = If(c) <then_branch = t () => (r) { r = Sub(s, a) s = Neg(b) },
                   else_branch = e () => (r) { r = Identity(x) }>
        b = Mul(a, a)
        a = Add(x, x)
    }""")
    assert ReferenceEvaluator(model).run(None, {"x": np.array(3), "c": np.array(True)}) == [-42]


def test_long_chain_in_reverse(parse_model):
    chain = " ".join(f"v{i + 1} = Neg(v{i})" for i in reversed(range(3001)))
    evaluator = ReferenceEvaluator(parse_model(f"g (v0) => (v3001) {{ {chain} }}"))
    assert evaluator.run(None, {"v0": np.array(2)}) == [-2]


def test_error_keeps_the_position_in_the_file(parse_model):
    evaluator = ReferenceEvaluator(parse_model("g (x) => (y) { y = Gather(a, x) a = Shape(x) }"))
    with pytest.raises(ValueError, match="node 0, Gather"):
        evaluator.run(None, {"x": np.array([5])})


def test_activation_names_in_lower_case(run_node):
    x, w, r = np.float32([[[1, -2]]]), np.float32([[[1, 1], [1, -1]]]), np.zeros((1, 2, 2), "f")
    [y] = run_node("RNN", x, w, r, hidden_size=2, activations=["leakyrelu"], activation_alpha=[0.5])
    assert y.ravel().tolist() == [-0.5, 3]


def test_stft_of_a_signal_without_its_last_axis(run_node):
    signal = np.arange(24, dtype=np.float32).reshape(2, 12)
    flat, proper = (run_node("STFT", x, 4, None, 4) for x in (signal, signal[..., None]))
    assert is_identical(flat, proper)


@pytest.fixture
def weighty(parse_model):
    rng = np.random.default_rng(0)
    arrays = {
        "a": rng.normal(size=(600, 500)).astype(np.float32),
        "b": rng.integers(-8, 8, 20001).astype(ml_dtypes.int4),
        "c": rng.random(9000) > 0.5,
        "d": np.arange(3),
    }
    model = parse_model("g () => (a, b, c, d) {}")
    model.graph.initializer.extend(array_to_tensor(value, name) for name, value in arrays.items())
    return model, list(arrays.values())


@pytest.mark.parametrize("form", ["bytes", "file", "external"])
def test_large_initializers_are_read_apart(weighty, tmp_path, form):
    model, arrays = weighty
    onnx.save(model, path := tmp_path / "model.onnx", save_as_external_data=form == "external")
    source = path.read_bytes() if form == "bytes" else path
    slim, apart = read_model(source)
    assert {0, 1} <= apart.keys()
    assert slim.ByteSize() < 10_000
    assert is_identical(ReferenceEvaluator(source).run(None, {}), arrays)


def test_damaged_large_files_are_refused_by_their_cause(weighty, tmp_path):
    model, _ = weighty
    (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString()[:-20_000])
    with pytest.raises(ValueError, match=r"model\.onnx: not an ONNX model, or a truncated one"):
        ReferenceEvaluator(path)
    model.graph.initializer[0].dims[0] += 1
    with pytest.raises(ValueError, match=r"initializer 'a'.* takes 1202000 bytes"):
        ReferenceEvaluator(model.SerializeToString())

"""Case folders as people attach them to bug reports."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx.numpy_helper import from_array

from pytest_onnx_light import ReferenceEvaluator, get_runtime, get_test_case
from pytest_onnx_light.registry.casefiles.export import write_case
from pytest_onnx_light.registry.casefiles.folders import folder_cases

C = get_runtime("c")
X, W = np.float32([1, 2, 3]), np.float32([10, 20, 30])
MODEL = """<ir_version: 8, opset_import: ["": 17]>
    g (float[3] x, float[3] w) => (float[3] y) <float[3] w = {1, 1, 1}> { y = Add(x, w) }"""


def folder_with(tmp_path, files):
    for name, value in files.items():
        (path := tmp_path / "case" / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(value, dict):
            np.savez(path, **value)
        elif isinstance(value, str):
            path.write_text(value)
        else:
            path.write_bytes((value or onnx.parser.parse_model(MODEL)).SerializeToString())
    [case] = folder_cases(tmp_path)
    return case


def data(folder="test_data_set_0/", x=X):
    return {f"{folder}input_0.pb": from_array(x), f"{folder}output_0.pb": from_array(X + 1)}


@pytest.mark.parametrize(
    "files",
    [
        {"net-7.onnx": None, "test_data_0.npz": {"inputs": [X], "outputs": [X + 1]}},
        {"model.onnx": None, "test_data_0.npz": {"x": X, "y": X + 1}},
        {"model.pb": None, **data()},
        {"model.onnx": None, **data("test_data_set0/")},
        {"model.onnx": None, "model.opt.onnx": "", **data()},
        {
            "model.onnx": None,
            "test_data_0_input.pb": from_array(X),
            "test_data_0_output.pb": from_array(X + 1),
        },
        {
            "model.onnx": None,
            "test_data_set_0/input_0.pb": from_array(W, "w"),
            "test_data_set_0/input_1.pb": from_array(X, "x"),
            "test_data_set_0/output_0.pb": from_array(X + W),
        },
    ],
)
def test_layouts_that_run(tmp_path, files):
    case = folder_with(tmp_path, files)
    case.assert_allclose(C)
    case.assert_allclose(lambda model, *inputs: C(model, *inputs))
    with pytest.raises(AssertionError):
        case.assert_allclose(lambda model, *inputs: [X])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"model.onnx": None, **data(x=X.astype(float))}, r"input_0\.pb holds float64.*float32"),
        ({"model.onnx": None, **data(x=X[:2])}, r"input_0\.pb holds float32\(2,\)"),
        ({"net.onnx": None, "net.opt.onnx": None, **data()}, r"net\.onnx and net\.opt\.onnx"),
        ({"net.onnx": None}, r"net\.onnx has no data"),
        ({"repro.tar.gz": ""}, r"repro\.tar\.gz is an archive"),
        (
            {"model.onnx": None, "test_data_0.npz": {"inputs": np.array([X, None], object)}},
            r"test_data_0\.npz.*pickled",
        ),
        ({"model.onnx": None, "test_data_0.npz": "junk"}, r"test_data_0\.npz cannot be read"),
    ],
)
def test_folders_at_fault_name_their_files(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        folder_with(tmp_path, files).load()


def test_unknown_keys_get_a_warning(tmp_path):
    settings = '{"tolerance": 1, "total": 3, "ratio": 2}'
    with pytest.warns(UserWarning, match=r"data\.json: ignored 'tolerance', 'total', 'ratio'"):
        case = folder_with(tmp_path, {"model.onnx": None, "data.json": settings, **data()})
    case.assert_allclose(C)


def test_a_session_with_an_override_survives_export(tmp_path):
    original = get_test_case("test_cc_matmul_session_override")
    write_case(tmp_path / "case", original.load(), original.tags)
    content = folder_cases(tmp_path)[0].load()
    assert content.refill
    assert [list(each) for each in content.overrides] == [[], [], *[["B"]] * 4, []]
    assert (content.overrides[2]["B"] == original.load().overrides[2]["B"]).all()


def test_the_sample_of_format_2_opens(pytestconfig):
    [case] = folder_cases(pytestconfig.rootpath / "tests/samples/cases_format_2")
    assert any(case.load().overrides)
    case.assert_allclose(C)


def test_weights_behind_links_as_in_the_hugging_face_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots/main"
    blobs.mkdir(), snapshot.mkdir(parents=True)
    model = onnx.parser.parse_model(MODEL)
    model.graph.initializer[0].CopyFrom(from_array(W, "w"))
    onnx.save(model, blobs / "a1", save_as_external_data=True, location="w.bin", size_threshold=0)
    (blobs / "w.bin").rename(blobs / "b2")
    (snapshot / "model.onnx").symlink_to("../../blobs/a1")
    (snapshot / "w.bin").symlink_to("../../blobs/b2")
    assert (ReferenceEvaluator(snapshot / "model.onnx").run(None, {"x": X})[0] == X + W).all()

    model.graph.initializer[0].external_data[0].value = "../../blobs/b2"
    (blobs / "a1").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match="outside its folder"):
        ReferenceEvaluator(snapshot / "model.onnx")

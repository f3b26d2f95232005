import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from pytest_onnx_light import collect_test_case, get_runtime, get_test_case
from pytest_onnx_light.core import model_files
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.registry.casefiles.export import write_case
from pytest_onnx_light.registry.casefiles.folders import folder_cases
from pytest_onnx_light.registry.casefiles.reading import read_case
from pytest_onnx_light.registry.forms import in_form

SAMPLES = Path(__file__).parents[1] / "samples"


def comparable(criterion):
    fields = asdict(criterion)
    return {k: v.tobytes() if isinstance(v, np.ndarray) else v for k, v in fields.items()}


@pytest.mark.slow
def test_an_export_reads_back_whole(tmp_path):
    cases = [case for case in collect_test_case().values() if case.kind != "real"]
    odd = ("ZipMap", "CastMap", "OptionalHasElement", "Bernoulli", "SequenceInsert")
    for case in cases[::149] + [case for case in cases if case.op_type in odd]:
        before = case.load()
        write_case(tmp_path / "case", before)
        after = read_case(tmp_path / "case")
        assert after.model.SerializeToString() == before.model.SerializeToString()  # NaN too
        for ours, theirs in zip(before.criteria, after.criteria, strict=True):
            assert list(map(comparable, ours)) == list(map(comparable, theirs)), case.name
        for ours, theirs in zip(before.data_sets, after.data_sets, strict=True):
            if not any(isinstance(value, dict) for value in ours.inputs):
                assert is_identical(list(ours), list(theirs)), case.name


def test_an_export_gives_the_same_verdicts(suite, cli, runtime_file):
    runtime_file("if inputs[0].dtype == np.float32: outputs[0] = outputs[0] * np.float32(1.00001)")
    status, out, progress = cli("export", "--op", "Elu", "--op", "Sign", "out")
    assert (status, out[:8], "/" in progress) == (0, "exported", True)
    before = suite("--onnx-op=Elu,Sign", "--onnx-runtime=myrt").outcomes
    assert {"pass", "wrong"} == set(before.values())
    assert suite("--onnx-cases=out", "--onnx-tag=user", "--onnx-runtime=myrt").outcomes == before


def test_an_export_replaces_nothing_but_an_export(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        write_case(tmp_path, get_test_case("test_abs").load())


def test_an_export_does_not_replace_a_case_from_elsewhere(foreign):
    (foreign / "w").unlink()
    with pytest.raises(FileExistsError, match="no export wrote"):
        write_case(foreign, get_test_case("test_abs").load())
    assert (foreign / "test_data_set_0" / "input_11.pb").exists()


def test_an_export_goes_through_a_link(tmp_path):
    write_case(tmp_path / "real", get_test_case("test_abs").load())
    (tmp_path / "link").symlink_to("real")
    write_case(tmp_path / "link", get_test_case("test_neg").load())
    assert folder_cases(tmp_path / "real")[0].op_type == "Neg"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"]


def test_cases_exported_in_format_1():
    cases = {case.name: case for case in folder_cases(SAMPLES / "cases_format_1")}
    for case in cases.values():
        case.assert_allclose(get_runtime("c"))
    assert cases["test_cc_cast_FLOAT_to_INT2"].load().criteria[0][0].judged.sum() == 4
    assert cases["test_cc_cast_FLOAT_to_STRING"].load().criteria[0][0].property == "decimal_text"


@pytest.fixture
def foreign(tmp_path):
    """As another producer writes a case: twelve inputs, and a weight in an external file."""
    names = [f"x{i}" for i in range(12)]
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 13]> g ({", ".join(f"float[1] {n}" for n in names)})'
        f" => (float[13] y) {{ y = Concat <axis = 0> ({', '.join(names)}, w) }}"
    )
    model.graph.initializer.append(numpy_helper.from_array(np.float32([12]), "w"))
    folder = tmp_path / "tree" / "my case"
    (data := folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(
        model, folder / "model.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    for i in range(12):
        onnx.save_tensor(numpy_helper.from_array(np.float32([i])), data / f"input_{i}.pb")
    onnx.save_tensor(numpy_helper.from_array(np.arange(13, dtype="f4")), data / "output_0.pb")
    return folder


def test_one_case_or_a_tree(foreign):
    for root in (foreign, foreign.parent.parent):
        [case] = folder_cases(root)
        assert (case.name, case.op_type, case.rtol) == ("my case", "Concat", 1e-3)
        case.assert_allclose(get_runtime("c"))


def test_a_model_too_large_for_one_file_is_exported_with_its_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(model_files, "LARGEST_MESSAGE", 1000)
    content = get_test_case("test_cc_conv_benchmark_stem").load()
    write_case(tmp_path / "other", content)
    monkeypatch.chdir(tmp_path / "other")  # whose weights must not be in the way
    for _ in range(2):  # the second replaces the first
        write_case(tmp_path / "case", content)
    assert (tmp_path / "case/model.onnx").stat().st_size < 1000
    assert read_case(tmp_path / "case").model.graph.initializer[0].raw_data == (
        content.model.graph.initializer[0].raw_data
    )


@pytest.mark.parametrize(
    ("location", "length", "message"),
    [("link", 4, "outside"), ("../w", 4, "outside"), ("value", 1 << 50, "shorter")],
)
def test_a_value_in_an_external_file(foreign, location, length, message):
    data = foreign / "test_data_set_0"
    (data / "value").write_bytes(np.float32([0]).tobytes())
    (data / "link").symlink_to(foreign / "w")

    def load(*entries):
        tensor = numpy_helper.from_array(np.float32([7]))
        onnx.external_data_helper.set_external_data(tensor, *entries)
        tensor.ClearField("raw_data")
        onnx.save_tensor(tensor, data / "input_0.pb")
        return read_case(foreign)

    assert load("value", 0, 4).data_sets[0].inputs[0] == 0
    with pytest.raises(ValueError, match=rf"input_0\.pb.*{message}"):
        load(location, 0, length)


def test_a_case_as_archives_and_other_systems_leave_it(foreign):
    (foreign / "model.onnx").rename(foreign / "Net v2.ONNX")
    data = foreign / "test_data_set_0"
    for litter in ("._Net v2.ONNX", ".DS_Store", "Thumbs.db", f"{data.name}/._input_0.pb"):
        (foreign / litter).write_bytes(b"\0\5")
    for number in reversed(range(12)):
        (data / f"input_{number}.pb").rename(data / f"input_{number + 1:03}.pb")
    folder = foreign.rename(foreign.with_name("cafe\N{COMBINING ACUTE ACCENT}"))
    shutil.copytree(folder, folder.parent / "__MACOSX" / folder.name)
    [case] = folder_cases(folder.parent)
    assert case.name == "café"
    case.assert_allclose(get_runtime("c"))


def test_only_namesakes_are_named_by_their_paths(foreign):
    for copy in ("a/twin", "b/twin"):
        shutil.copytree(foreign, foreign.parent / copy)
    names = [case.name for case in folder_cases(foreign.parent)]
    assert names == ["tree/a/twin", "tree/b/twin", "my case"]


@pytest.mark.parametrize("tags", [["slow", " gpu "], "slow, gpu"])
def test_tags_written_by_hand(foreign, tags):
    (foreign / "data.json").write_text(json.dumps({"tags": tags, "outputs": ["y"], "format": "pb"}))
    assert folder_cases(foreign)[0].tags == {"slow", "gpu", "user"}


def entry(**fields):
    return json.dumps({"format": 1, "outputs": {"test_data_set_0/output_0": fields}}).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("settings", [{"atol": 0.5, "url": "x"}, {"ATOL": "0.5", "rtol": None}])
def test_data_json_as_people_save_it(foreign, encoding, settings):
    (foreign / "data.json").write_text(json.dumps(settings, indent=1), encoding, newline="\r\n")
    assert folder_cases(foreign)[0].atol == 0.5


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.onnx", b"junk", r"model\.onnx: not an ONNX model"),
        ("w", None, "external data"),
        ("test_data_set_0/input_10.pb", b"\xff", r"input_10\.pb: not a valid TensorProto"),
        ("test_data_set_0/input_3.pb", None, r"input_3\.pb is missing"),
        ("test_data_set_0/output_0.pb", b"", r"output_0\.pb: not a valid"),
        ("data.json", b"{", r"data\.json: not valid JSON"),
        ("data.json", b"", "it is empty"),
        ("data.json", b'{"atol": 1, "ATOL": 2}', "'atol' is given twice"),
        ("data.json", b'{"format": "3"}', "upgrade"),
        ("data.json", b'{"format": 1, "outputs": {"y": {}}}', "y: an output is named like"),
        ("data.json", entry(signed_zero="false"), "signed_zero must be true or false"),
        ("data.json", entry(rtoll=1), "output_0: 'rtoll' is not one of"),
        ("data.json", entry(arrays=["mask"]), "'mask' is not one of"),
        ("data.json", entry(property="dropout"), "missing a required argument: 'ratio'"),
        ("model.onnx", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("data.json", b'{"atol": -1}', "atol must be a number"),
        ("data.json", b'{"atoll": 1}', "did you mean 'atol'"),
        ("data.json", b'{"format": 99}', "upgrade"),
    ],
)
def test_a_damaged_case_names_its_file(foreign, file, content, message):
    (foreign / file).unlink() if content is None else (foreign / file).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        folder_cases(foreign)[0].load()


def test_the_other_cases_still_run(suite, cli):
    cli("export", "--name", "^test_(abs|neg)$", "out")
    Path("out/test_abs/model.onnx").write_bytes(b"junk")
    result = suite("--onnx-cases=out", "--onnx-tag=user")
    assert result.outcomes == {"test_abs": "error", "test_neg": "pass"}
    assert "model.onnx" in result.by_case["test_abs"]["message"]


def test_forms():
    given = get_test_case("test_cc_add").load()
    constant, dynamic = in_form(given, "constant"), in_form(given, "dynamic")
    assert [tensor.name for tensor in constant.model.graph.initializer] == ["B"]
    assert len(constant.model.graph.input) == len(constant.data_sets[0].inputs) == 1
    assert all(d.dim_param for d in dynamic.model.graph.output[0].type.tensor_type.shape.dim)
    assert given.model == get_test_case("test_cc_add").load().model

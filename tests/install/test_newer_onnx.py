"""A release of onnx from the future, made by patching the installed one as Python starts."""

import os

import onnx
import pytest

from pytest_onnx_light import Unsupported
from pytest_onnx_light.core.element_types import BY_CODE, INT4
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.registry.casefiles.value_files import decode_value

FUTURE = """
import pathlib
import onnx.backend.test.case.node, onnx.backend.test.loader
from onnx.defs import OpSchema, onnx_opset_version, register_schema

here = pathlib.Path(__file__).parent
onnx.__version__ = "1.99.0"
onnx.backend.test.case.node.__path__[:] = [str(here / "generators")]
onnx.backend.test.loader.DATA_DIR = str(here / "no data")
opset = onnx_opset_version() + 1
for name, inputs in ("Abs", "XY"), ("Add", "X"), ("Novel", "X"):
    register_schema(OpSchema(
        name, "", opset,
        inputs=[OpSchema.FormalParameter(letter, "T") for letter in inputs],
        outputs=[OpSchema.FormalParameter("Z", "T")],
        type_constraints=[("T", ["tensor(float)"], "")],
    ))
"""

CASES = """
import numpy as np, onnx
from onnx.backend.test.case.node import expect

x = np.float32([1, 2])
expect(onnx.helper.make_node("Neg", ["x"], ["y"]), [x], [-x], "test_neg")
expect(onnx.helper.make_node("Abs", ["x", "w"], ["y"]), [x, x], [x], "test_new_version")
expect(onnx.helper.make_node("Novel", ["x"], ["y"]), [x], [x], "test_new_operator")
new = onnx.TensorProto(data_type=99, dims=[1], raw_data=b"0")
types = [onnx.helper.make_tensor_type_proto(99, [1])]
expect(onnx.helper.make_node("Identity", ["x"], ["y"]), [new], [new], "test_new_type",
       input_type_protos=types, output_type_protos=types)
types = [onnx.helper.make_sparse_tensor_type_proto(1, [2])]
expect(onnx.helper.make_node("Identity", ["x"], ["y"]), [x], [x], "test_new_kind",
       input_type_protos=types, output_type_protos=types)
"""


@pytest.mark.skipif(ONNX_RELEASE < (1, 23), reason="this release ships its cases as files")
@pytest.mark.slow
def test_what_is_new_is_unsupported(pytester, suite, monkeypatch):
    files = {"sitecustomize": FUTURE, "generators/novel": CASES, "generators/broken": "import gone"}
    pytester.makepyfile(**{f"future/{name}": text for name, text in files.items()})
    monkeypatch.setenv("PYTHONPATH", str(pytester.path / "future"), prepend=os.pathsep)
    monkeypatch.setenv("ONNX_LIGHT_CACHE", str(pytester.path / "cache"))
    chosen = "test_neg or test_new or test_broken or test_cc_abs"
    result = suite("--onnx-only", "--onnx-in-process", "-k", chosen, subprocess=True)
    new = ["test_new_version", "test_new_operator", "test_new_type", "test_new_kind"]
    others = {name: outcome for name, outcome in result.outcomes.items() if outcome != "pass"}
    assert others == dict.fromkeys([*new, "test_broken_not_generated"], "unsupported")
    assert {"test_neg", "test_cc_abs"} < result.outcomes.keys()
    assert "No module named 'gone'" in result.by_case["test_broken_not_generated"]["message"]
    assert result.ret == 0


def test_a_type_that_only_onnx_knows_is_unsupported_and_any_other_is_damage(monkeypatch):
    def decode(code):
        tensor = onnx.TensorProto(data_type=code, dims=[1], raw_data=b"0")
        return decode_value(tensor.SerializeToString(), onnx.TypeProto())

    monkeypatch.delitem(BY_CODE, INT4.code)
    with pytest.raises(Unsupported, match="INT4 is newer"):
        decode(INT4.code)
    with pytest.raises(ValueError, match="99 is not an element type"):
        decode(99)

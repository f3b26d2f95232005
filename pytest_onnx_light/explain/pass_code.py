"""For a reproducer: Python that applies a graph pass to `model`, and checks its result."""

from pathlib import Path

from ..core.schemas import newest_opset
from .calling_code import finding_code

_BUILT_IN = {
    "onnxoptimizer": "from onnxoptimizer import optimize as transform\n",
    "onnxslim": "from onnxslim import slim as transform\n",
    "onnxscript": "from onnxscript.optimizer import optimize as transform\n",
    "onnx-inliner": "from onnx.inliner import inline_local_functions as transform\n",
}
_CONVERTER = """from onnx.version_converter import convert_version


def transform(model):
    return convert_version(model, {})
"""
_APPLY = """

def interface(graph):
    {finding_inputs}
    return [{described} for info in (*inputs, *graph.output)]


before = interface(model.graph)
model = transform(model) or model
onnx.checker.check_model(model, full_check=True)
assert interface(model.graph) == before, "the pass changed the interface"

"""
_FED_INPUTS = """constants = {tensor.name for tensor in graph.initializer}
    inputs = [info for info in graph.input if info.name not in constants]"""


def pass_code(spec: str, message: str, overridable: bool, folder: Path) -> str:
    """The failure's `message` tells whether whole types must be compared, and not only names."""
    name, _, opset = spec.partition(":")
    if name == "onnx-version-converter":
        finding = _CONVERTER.format(int(opset or newest_opset("")))
    else:
        finding = _BUILT_IN.get(spec) or finding_code(spec, folder, "transform")
    by_type = message.startswith("the interface changed") and " were " not in message
    described = "(info.name, info.type.SerializeToString())" if by_type else "info.name"
    finding_inputs = "inputs = graph.input" if overridable else _FED_INPUTS
    return finding + _APPLY.format(finding_inputs=finding_inputs, described=described)

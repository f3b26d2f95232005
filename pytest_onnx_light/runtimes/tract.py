"""tract, which wants shapes, axes and scales as constants."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ..core import element_types as t
from ..core.contract import Run, copy_model
from ..core.errors import Unsupported
from ..core.graphs import fed_inputs, freeze_inputs
from ..core.model_files import save_model
from ..core.values import Value, is_identical
from .adapter import Adapter, import_peer, require_tensors
from .refusals import is_refusal

LEAST_VERSION = "0.23"
_TYPES = [
    type_ for type_ in t.ELEMENT_TYPES if type_.dtype.kind in "biuf" and type_.dtype.isbuiltin == 1
]
_DECLINES = re.compile(
    r"unimplemented|not (yet )?(supported|implemented)|unsupported|only support|does not support"
    r"|Unknown (DatumType|scatter reduction)|(must be a|not|to be) const"
    r"|is variable|can not be typed",
    re.IGNORECASE,
)
# By operator: the inputs whose values tract needs in order to know shapes.
_SHAPE_INPUTS = {
    **dict.fromkeys(("ConstantOfShape", "BlackmanWindow", "HammingWindow", "HannWindow"), (0,)),
    **dict.fromkeys(("Reshape", "Expand", "Tile", "Squeeze", "Unsqueeze", "Split"), (1,)),
    **dict.fromkeys(("TopK", "CumSum", "Upsample", "CenterCropPad", "AffineGrid"), (1,)),
    **dict.fromkeys(("OneHot", "DFT", "Col2Im", "QuantizeLinear", "DequantizeLinear"), (1, 2)),
    **dict.fromkeys(("Pad", "Resize"), (1, 2, 3)),
    **dict.fromkeys(("Range", "MelWeightMatrix"), (0, 1, 2, 3, 4)),
    "Slice": (1, 2, 3, 4),
    "STFT": (1, 2, 3),
}


def _shape_inputs(model: onnx.ModelProto) -> list[int]:
    needed = {
        name
        for node in model.graph.node
        for position, name in enumerate(node.input)
        if position in _SHAPE_INPUTS.get(node.op_type, (1,) if "Reduce" in node.op_type else ())
    }
    return [i for i, info in enumerate(fed_inputs(model.graph)) if info.name in needed]


class Tract(Adapter):
    threads = 1

    def __init__(self) -> None:
        self._tract, self.version = import_peer("tract", "tract", LEAST_VERSION)

    def prepare(self, model: onnx.ModelProto) -> Run:
        require_tensors(model, _TYPES, "tract's Python API")
        frozen = _shape_inputs(model)
        built: list[Any] = [] if frozen else [[], self._compile(model)]

        def run(*inputs: Value) -> list[Value]:
            constants = [inputs[position] for position in frozen]
            if not (built and is_identical(built[0], constants)):
                copy = copy_model(model)
                freeze_inputs(copy, dict(zip(frozen, constants, strict=True)))
                built[:] = [value.copy() for value in constants], self._compile(copy)
            fed = [value for position, value in enumerate(inputs) if position not in frozen]
            try:
                return [self._to_array(tensor) for tensor in built[1].run(fed)]
            except self._tract.TractError as error:
                raise _translated(error, model) from None

        return run

    def _compile(self, model: onnx.ModelProto) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            save_model(model, path := Path(folder, "model.onnx"))
            try:
                loaded = self._tract.onnx().load(path)
                # Declared outputs would clash with tract's own type for sizes, TDim.
                for position in range(loaded.output_count()):
                    loaded.set_output_fact(position, None)
                return loaded.into_model().into_runnable()
            except self._tract.TractError as error:
                raise _translated(error, model) from None

    def _to_array(self, tensor: Any) -> t.Array:
        try:
            tensor.datum_type()
        except self._tract.TractError:  # TDim has no Python form
            tensor = tensor.convert_to(self._tract.DatumType.I64)
        kind, shape, _ = tensor._parts()
        if 0 in shape:  # to_numpy cannot take the null pointer
            return np.zeros(shape, np.float16 if kind.name == "F16" else kind.ctype())
        array: t.Array = tensor.to_numpy()
        return array


def _translated(error: Exception, model: onnx.ModelProto) -> Exception:
    text = " ".join(str(error).partition("Stack backtrace")[0].split())
    return Unsupported(text) if is_refusal(_DECLINES, text, model) else RuntimeError(text)

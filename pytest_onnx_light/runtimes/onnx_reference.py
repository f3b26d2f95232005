"""onnx.reference, the evaluator in Python that comes with onnx."""

import warnings
from typing import Any

import numpy as np
import onnx

from ..core.contract import Overrides, Run
from ..core.errors import Unsupported
from ..core.graphs import fed_inputs
from ..core.values import Value
from .adapter import Adapter


def _unboxed(value: Value, declared: onnx.TypeProto) -> Value:
    """Its Optional operator, unlike its other ones, holds the value in a list of one."""
    if not (declared.HasField("optional_type") and isinstance(value, list) and len(value) == 1):
        return value
    is_sequence = declared.optional_type.elem_type.HasField("sequence_type")
    return value if is_sequence and isinstance(value[0], np.ndarray) else value[0]


class OnnxReference(Adapter):
    version = onnx.__version__
    overrides = True

    def prepare(self, model: onnx.ModelProto) -> Run:
        from onnx.reference import ReferenceEvaluator
        from onnx.reference.op_run import RuntimeImplementationError

        try:
            evaluator = ReferenceEvaluator(model)
        except RuntimeImplementationError as error:
            raise Unsupported(str(error)) from None
        names = [info.name for info in fed_inputs(model.graph)]

        def run(*inputs: Value, overrides: Overrides | None = None) -> list[Value]:
            feeds = {**dict(zip(names, inputs, strict=True)), **(overrides or {})}
            # Under `-W error`, numpy's remarks on NaN would read as the runtime's failures.
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                outputs: Any = evaluator.run(None, feeds)
            return [_unboxed(y, i.type) for i, y in zip(model.graph.output, outputs, strict=True)]

        return run

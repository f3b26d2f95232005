"""onnx.reference, the evaluator in Python that comes with onnx."""

import warnings
from typing import Any

import numpy as np
import onnx

from ..core.contract import Run
from ..core.errors import Unsupported
from ..core.graphs import fed_inputs
from ..core.values import Value
from .adapter import Adapter


class OnnxReference(Adapter):
    version = onnx.__version__

    def prepare(self, model: onnx.ModelProto) -> Run:
        from onnx.reference import ReferenceEvaluator
        from onnx.reference.op_run import RuntimeImplementationError

        try:
            evaluator = ReferenceEvaluator(model)
        except RuntimeImplementationError as error:
            raise Unsupported(str(error)) from None
        names = [info.name for info in fed_inputs(model.graph)]

        def run(*inputs: Value) -> Any:
            # Under `-W error`, numpy's remarks on NaN would read as the runtime's failures.
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                return evaluator.run(None, dict(zip(names, inputs, strict=True)))

        return run

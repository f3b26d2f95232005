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
        # Its Optional operator, unlike its other ones, holds the value in a list of one.
        boxed = {node.output[0] for node in model.graph.node if node.op_type == "Optional"}

        def run(*inputs: Value, overrides: Overrides | None = None) -> list[Value]:
            feeds = {**dict(zip(names, inputs, strict=True)), **(overrides or {})}
            # Under `-W error`, numpy's remarks on NaN would read as the runtime's failures.
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                outputs: Any = evaluator.run(None, feeds)
            return [
                value[0]
                if info.name in boxed and isinstance(value, list) and len(value) == 1
                else value
                for info, value in zip(model.graph.output, outputs, strict=True)
            ]

        return run

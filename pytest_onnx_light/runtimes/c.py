"""The C runtime, as a runtime under test."""

from importlib.metadata import version

import onnx

from ..core.contract import Overrides, Run
from ..core.values import Value
from ..reference.evaluator import ReferenceEvaluator
from ..reference.native import get_kernels, get_threads
from .adapter import Adapter


class CRuntime(Adapter):
    overrides = True

    def __init__(self) -> None:
        self.version = f"{version('pytest-onnx-light')} ({get_kernels()})"
        self.threads = get_threads()

    def prepare(self, model: onnx.ModelProto) -> Run:
        evaluator = ReferenceEvaluator(model)

        def run(*inputs: Value, overrides: Overrides | None = None) -> list[Value]:
            if not overrides:
                return evaluator.run_in_order(*inputs)
            feeds = dict(zip(evaluator.input_names, inputs, strict=True))
            return evaluator.run(None, feeds | dict(overrides))

        return run

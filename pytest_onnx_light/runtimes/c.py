"""The C runtime, as a runtime under test."""

from importlib.metadata import version

import onnx

from ..core.contract import Run
from ..reference.evaluator import ReferenceEvaluator
from ..reference.native import get_kernels, get_threads
from .adapter import Adapter


class CRuntime(Adapter):
    def __init__(self) -> None:
        self.version = f"{version('pytest-onnx-light')} ({get_kernels()})"
        self.threads = get_threads()

    def prepare(self, model: onnx.ModelProto) -> Run:
        return ReferenceEvaluator(model).run_in_order

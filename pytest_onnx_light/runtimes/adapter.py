"""What the built-in adapters share."""

from abc import ABC, abstractmethod

import onnx

from ..core.contract import Run
from ..core.values import Value


class Adapter(ABC):
    """A runtime with `prepare`. Reports record `version` and `threads`, of any runtime."""

    version = ""
    threads: int | None = None

    @abstractmethod
    def prepare(self, model: onnx.ModelProto) -> Run: ...

    def __call__(self, model: onnx.ModelProto, *inputs: Value) -> list[Value]:
        return list(self.prepare(model)(*inputs))

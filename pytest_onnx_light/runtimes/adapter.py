"""What the built-in adapters share."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import onnx

from ..core.contract import Run
from ..core.element_types import BY_CODE, ElementType
from ..core.errors import Unsupported
from ..core.graphs import fed_inputs
from ..core.pretty import pretty_type
from ..core.values import Value


class Adapter(ABC):
    """A runtime with `prepare`. Reports record `version` and `threads`, of any runtime."""

    version = ""
    threads: int | None = None

    @abstractmethod
    def prepare(self, model: onnx.ModelProto) -> Run: ...

    def __call__(self, model: onnx.ModelProto, *inputs: Value) -> list[Value]:
        return list(self.prepare(model)(*inputs))


def require_tensors(model: onnx.ModelProto, types: Collection[ElementType], who: str) -> None:
    """Decline a model with an input or output that cannot be handed over at all."""
    for info in (*fed_inputs(model.graph), *model.graph.output):
        declared = BY_CODE.get(info.type.tensor_type.elem_type)
        if info.type.WhichOneof("value") not in ("tensor_type", None) or (
            declared and declared not in types
        ):
            raise Unsupported(f"{who} has no values of type {pretty_type(info.type)}")

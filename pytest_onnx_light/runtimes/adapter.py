"""What the built-in adapters share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from importlib.metadata import version
from types import MappingProxyType
from typing import Any

import onnx

from ..core.contract import Overrides, Run, Runtime
from ..core.element_types import BY_CODE, FLOAT32, ElementType
from ..core.errors import ConfigurationError, Unsupported, import_extra
from ..core.graphs import fed_inputs
from ..core.pretty import pretty_type
from ..core.values import Value


class Adapter(ABC):
    """A runtime with `prepare`. Reports record `version` and `threads`, of any runtime."""

    version = ""
    threads: int | None = None

    loads_in_each_run = False  # although it has `prepare`
    options: Mapping[str, str] = MappingProxyType({})

    @abstractmethod
    def prepare(self, model: onnx.ModelProto) -> Run: ...

    def __call__(
        self, model: onnx.ModelProto, *inputs: Value, overrides: Overrides | None = None
    ) -> list[Value]:
        run = self.prepare(model)
        return list(run(*inputs, overrides=overrides) if overrides else run(*inputs))

    def close(self) -> None:  # noqa: B027 (few adapters hold anything)
        """Raises Crashed if the runtime does not end well."""


def finish(rt: Runtime) -> None:
    if isinstance(rt, Adapter):
        rt.close()


def import_peer(module: str, package: str, least: str) -> tuple[Any, str]:
    """The module and its version, or an error that says what to install."""
    peer = import_extra(module, package, "This runtime")
    found = str(getattr(peer, "__version__", "") or version(module))

    def numbers(text: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", text)[:2]]

    if numbers(found) < numbers(least):
        raise ConfigurationError(
            f"this adapter needs {module} {least} or later, and {found} is installed: "
            f"pip install --upgrade {package}"
        )
    return peer, found


def trivial_model() -> onnx.ModelProto:
    """One that any runtime takes, with which to try its options before any case is blamed."""
    x, y = (onnx.helper.make_tensor_value_info(name, FLOAT32.code, [1]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Relu", ["x"], ["y"])], "g", [x], [y])
    return onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", 13)]
    )


def require_tensors(model: onnx.ModelProto, types: Collection[ElementType], who: str) -> None:
    """Decline a model with an input or output that cannot be handed over at all."""
    for info in (*fed_inputs(model.graph), *model.graph.output):
        declared = BY_CODE.get(info.type.tensor_type.elem_type)
        if info.type.WhichOneof("value") not in ("tensor_type", None) or (
            declared and declared not in types
        ):
            raise Unsupported(f"{who} has no values of type {pretty_type(info.type)}")

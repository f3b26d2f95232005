"""Any module or class with the onnx.backend interface."""

import inspect
from types import ModuleType
from typing import Any

import onnx

from ..core.contract import Run
from ..core.errors import ConfigurationError, Unsupported
from ..core.values import Value
from .adapter import Adapter


def is_backend(found: Any) -> bool:
    """An `rt` may have `prepare` too, but is itself a function or a callable instance."""
    holder = isinstance(found, ModuleType | type) or not callable(found)
    entry = "prepare" if hasattr(found, "prepare") else "run_model"
    if not (holder and hasattr(found, entry)):
        return False
    # The interface has class methods, and its `prepare` takes a device.
    if isinstance(found, type) and inspect.isfunction(inspect.getattr_static(found, entry)):
        return False
    return _takes_device(getattr(found, entry))


def _takes_device(function: Any) -> bool:
    try:
        inspect.signature(function).bind_partial("model", "device")
    except TypeError:
        return False
    except ValueError:  # native code has no signature
        pass
    return True


class OnnxBackend(Adapter):
    def __init__(self, backend: Any) -> None:
        self._backend = backend
        self.version = str(getattr(backend, "__version__", ""))
        supports = getattr(backend, "supports_device", lambda _: True)
        self._device = next((device for device in ("CPU", "CUDA") if supports(device)), None)
        if self._device is None:
            raise ConfigurationError(f"{backend} supports neither the device CPU nor CUDA")

    def _is_compatible(self, model: onnx.ModelProto) -> bool:
        """onnx's own runner gives it no device, so some backends' take none."""
        check: Any = getattr(self._backend, "is_compatible", lambda _: True)
        return bool(check(model, self._device) if _takes_device(check) else check(model))

    def prepare(self, model: onnx.ModelProto) -> Run:
        backend, device = self._backend, self._device
        if not self._is_compatible(model):
            raise Unsupported("the backend's is_compatible() is false")
        ready = backend.prepare(model, device) if hasattr(backend, "prepare") else None
        names = [info.name for info in model.graph.output]

        def run(*inputs: Value) -> Any:
            values = list(inputs)
            outputs = (
                backend.run_model(model, values, device) if ready is None else ready.run(values)
            )
            return [outputs[name] for name in names] if isinstance(outputs, dict) else outputs

        return run

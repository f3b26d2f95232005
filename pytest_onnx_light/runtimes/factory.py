"""One way to run a model, on whichever backend."""

import enum
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from ..core.contract import Run, prepared
from ..core.element_types import element_type
from ..core.errors import ConfigurationError, Unsupported
from ..core.graphs import fed_inputs
from ..core.loading import ModelSource, load_model
from ..core.values import Value, describe
from ..reference.feeds import feed_check
from .foreign import in_native_order, to_value
from .spec import get_runtime


class BackendType(enum.Enum):
    """The values of all but the first two are runtime specs."""

    AUTO_CPU = "auto-cpu"
    AUTO_GPU = "auto-gpu"
    C = "c"
    ONNXRUNTIME_CPU = "onnxruntime:CPU"
    ONNXRUNTIME_CUDA = "onnxruntime:CUDA,CPU"
    ONNXRUNTIME_TENSORRT = "onnxruntime:Tensorrt,CUDA,CPU"
    OPENVINO = "openvino:CPU"


_CANDIDATES = {
    BackendType.AUTO_CPU: (BackendType.ONNXRUNTIME_CPU, BackendType.OPENVINO, BackendType.C),
    BackendType.AUTO_GPU: (BackendType.ONNXRUNTIME_TENSORRT, BackendType.ONNXRUNTIME_CUDA),
}


class Backend:
    """A prepared model. `backend_type` is the backend in use; `passed_over` says why no other."""

    def __init__(self, model: onnx.ModelProto, backend_type: BackendType) -> None:
        self.backend_type = backend_type
        self.passed_over: dict[BackendType, str] = {}
        self._inputs = fed_inputs(model.graph)
        self._checks = [feed_check(info) for info in self._inputs]
        self.input_names = [info.name for info in self._inputs]
        self.output_names = [info.name for info in model.graph.output]
        self._run: Run = prepared(get_runtime(backend_type.value), model)

    def __repr__(self) -> str:
        return f"<Backend {self.backend_type.name}: {self.input_names} -> {self.output_names}>"

    def __call__(
        self, inputs: Any = (), outputs: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> list[Value]:
        """`inputs` is one value, a list, a tuple or a dict by name. `outputs` are filled."""
        values = [in_native_order(to_value(value)) for value in self._in_order(inputs)]
        for check, value in zip(self._checks, values, strict=True):
            check(value)
        targets = self._targets(outputs)
        results = list(self._run(*values))
        views = {position: to_value(target) for position, target in targets.items()}
        # All are checked before any is written.
        for position, view in views.items():
            _check_target(self.output_names[position], view, results[position])
        for position, view in views.items():
            view[...] = results[position]
            results[position] = targets[position]
        return results

    def _in_order(self, inputs: Any) -> Sequence[Any]:
        names = self.input_names
        only = self._inputs[0].type.WhichOneof("value") if len(names) == 1 else None
        if isinstance(inputs, Mapping):
            if set(inputs) == set(names):
                return [inputs[name] for name in names]
            if only == "map_type":
                return [inputs]
            raise ValueError(f"the model takes the inputs {names}, but got {list(inputs)}")
        listed = isinstance(inputs, list | tuple)
        if not listed or (
            only == "sequence_type" and not any(isinstance(i, list | tuple) for i in inputs)
        ):
            inputs = [inputs]
        if len(inputs) != len(names):
            raise ValueError(f"the model takes the inputs {names}, but got {len(inputs)} values")
        return list(inputs)

    def _targets(self, outputs: Any) -> dict[int, Any]:
        names = self.output_names
        if outputs is None:
            return {}
        if isinstance(outputs, Mapping):
            if unknown := [name for name in outputs if name not in names]:
                raise ValueError(f"the model has no output {unknown[0]!r}; it has {names}")
            return {names.index(name): target for name, target in outputs.items()}
        outputs = outputs if isinstance(outputs, list | tuple) else [outputs]
        if len(outputs) != len(names):
            raise ValueError(f"the model has the outputs {names}, but got {len(outputs)} arrays")
        return {position: target for position, target in enumerate(outputs) if target is not None}


def _check_target(name: str, target: Any, result: Value) -> None:
    if not (isinstance(target, np.ndarray) and target.flags.writeable):
        raise TypeError(f"the array for output {name!r} must be a writable one")
    fits = isinstance(result, np.ndarray) and target.shape == result.shape
    if (
        not fits
        or element_type(target.dtype) is not element_type(result.dtype)
        or target.dtype.kind == "U"
    ):
        raise ValueError(
            f"output {name!r} is {describe(result)}, but its array is {describe(target)}"
        )


class BackendFactory:
    def create(
        self, model: ModelSource, backend_type: BackendType = BackendType.AUTO_CPU
    ) -> Backend:
        """The AUTO types take the first backend that is installed and accepts the model."""
        proto, backend_type = load_model(model), BackendType(backend_type)
        if backend_type not in _CANDIDATES:
            return Backend(proto, backend_type)
        reasons = {}
        missing = True
        for candidate in _CANDIDATES[backend_type]:
            try:
                backend = Backend(proto, candidate)
            except Exception as error:
                reasons[candidate] = str(error)
                missing &= isinstance(error, ConfigurationError)
            else:
                backend.passed_over = reasons
                return backend
        lines = "".join(f"\n  {candidate.name}: {reason}" for candidate, reason in reasons.items())
        kind = ConfigurationError if missing else Unsupported
        raise kind(f"no backend of {backend_type.name} can run the model:{lines}")

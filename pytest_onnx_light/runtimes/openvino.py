"""OpenVINO, with values passed as ONNX's own bytes."""

import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from ..core import element_types as t
from ..core.contract import Run
from ..core.errors import ConfigurationError, Unsupported
from ..core.graphs import fed_inputs
from ..core.model_files import portable
from ..core.packing import pack, unpack
from ..core.values import Value
from .adapter import Adapter, import_peer, require_tensors, trivial_model
from .options import count, unknown_option
from .refusals import is_refusal

LEAST_VERSION = "2025.0"
# By default, floats that meet 8-bit weights are quantized too: a trade that no model asked for.
_REQUANTIZING = "DYNAMIC_QUANTIZATION_GROUP_SIZE"
# By OpenVINO's own names. Its numpy views are no guide: they label bfloat16 as float16.
_TYPES = {
    "boolean": t.BOOL,
    "string": t.STRING,
    "bf16": t.BFLOAT16,
    "f8e4m3": t.FLOAT8E4M3FN,
    "f8e5m2": t.FLOAT8E5M2,
    "f8e8m0": t.FLOAT8E8M0,
    "f4e2m1": t.FLOAT4E2M1,
    **{f"f{type_.bits}": type_ for type_ in (t.FLOAT16, t.FLOAT32, t.FLOAT64)},
    **{f"{type_.name[0]}{type_.bits}": type_ for type_ in t.ELEMENT_TYPES if type_.is_integer},
}
_DECLINES = re.compile(
    r"No conversion rule found|not (currently |yet )?(supported|implemented)|unsupported"
    r"|(do|does) ?(not|n't) support|only supports?|supports only|(is|are) supported"
    r"|Unknown activation function|Input element type must be|Bad format for f8 conversion type",
    re.IGNORECASE,
)


def _translated(
    error: Exception, model: onnx.ModelProto, inputs: Sequence[Value] = ()
) -> Exception:
    """Without the source locations with which each message starts."""
    lines = [line.strip() for line in str(error).splitlines()]
    text = " ".join(line for line in lines if line and not line.startswith("Exception from"))
    # A failed conversion ends in general advice on unsupported operations, whatever its cause.
    cause = text.partition("To facilitate the conversion")[0]
    declined = type(error).__name__ in ("NotImplementedFailure", "Unsupported")
    declined = declined or is_refusal(_DECLINES, cause, model, inputs)
    return Unsupported(cause) if declined else RuntimeError(cause)


class OpenVino(Adapter):
    def __init__(self, device: str = "CPU", options: Mapping[str, str] | None = None) -> None:
        self._ov, self.version = import_peer("openvino", "--no-deps openvino", LEAST_VERSION)
        self._core = self._ov.Core()
        self._device = device.upper()
        available = self._core.available_devices
        known = {*available, *(name.partition(".")[0] for name in available), "AUTO", "HETERO"}
        if self._device.partition(":")[0] not in known:
            raise ConfigurationError(
                f"OpenVINO has no device {device!r} here, only {', '.join(available)}; "
                "install that device's driver"
            )
        offered = self._core.get_property(self._device.partition(":")[0], "SUPPORTED_PROPERTIES")
        self._settable = [name for name, access in offered.items() if access != "RO"]
        # Without the hint, some processors compute float32 models in bfloat16.
        self._properties = {"INFERENCE_PRECISION_HINT": "f32"}
        if _REQUANTIZING in self._settable:
            self._properties[_REQUANTIZING] = "0"
        self.options = dict(options or {})
        if self.options:
            self._set_properties()

    def _set_properties(self) -> None:
        names = {name: name for name in self._settable}
        names["threads"] = "INFERENCE_NUM_THREADS"
        for key, value in self.options.items():
            if not (name := names.get(key) or names.get(key.upper())):
                raise unknown_option(key, f"OpenVINO's {self._device}", names)
            self._properties[name] = value
            if name == names["threads"]:
                self.threads = count(key, value) or None
        try:
            self.prepare(trivial_model())
        except RuntimeError as error:
            raise ConfigurationError(f"OpenVINO rejects the options: {error}") from None

    def prepare(self, model: onnx.ModelProto) -> Run:
        require_tensors(model, _TYPES.values(), "OpenVINO")
        try:
            with portable(model) as source:
                graph = self._core.read_model(source)
            compiled = self._core.compile_model(graph, self._device, self._properties)
            request = compiled.create_infer_request()
        except Exception as error:
            raise _translated(error, model) from None
        sources = _input_sources(model, compiled.inputs)
        lock = threading.Lock()  # a request holds one call's tensors

        def run(*inputs: Value) -> list[Value]:
            with lock:
                try:
                    for port, source in zip(compiled.inputs, sources, strict=True):
                        request.set_tensor(port, self._to_tensor(inputs[source]))
                    request.start_async()  # infer() would also convert each output
                    request.wait()
                except Exception as error:
                    raise _translated(error, model, inputs) from None
                return [_from_tensor(tensor) for tensor in request.output_tensors]

        return run

    def _to_tensor(self, array: t.Array) -> Any:
        type_ = t.type_of(array)
        name = next(name for name, known in _TYPES.items() if known is type_)
        if not hasattr(self._ov.Type, name):
            raise Unsupported(f"OpenVINO has no {type_}")
        tensor = self._ov.Tensor(getattr(self._ov.Type, name), self._ov.Shape(list(array.shape)))
        if type_ is t.STRING and array.size:
            tensor.str_data = array.astype(str)
        elif array.size and type_.bits >= 8:  # in one copy, since benchmarks time it
            tensor.data.reshape(-1).view(type_.dtype).reshape(array.shape)[...] = array
        elif array.size:
            tensor.data.reshape(-1).view(np.uint8)[:] = np.frombuffer(pack(array), np.uint8)
        return tensor


def _input_sources(model: onnx.ModelProto, ports: list[Any]) -> list[int]:
    """For each port, which input feeds it. OpenVINO drops unused inputs, and renames some."""
    names = [info.name for info in fed_inputs(model.graph)]
    if len(ports) == len(names):
        return list(range(len(names)))
    labels = [{*port.get_names(), port.get_node().get_friendly_name()} for port in ports]
    found = [next((i for i, name in enumerate(names) if name in label), None) for label in labels]
    spare = (i for i in range(len(names)) if i not in found)
    return [next(spare) if source is None else source for source in found]


def _from_tensor(tensor: Any) -> t.Array:
    type_, shape = _TYPES[tensor.element_type.get_type_name()], tuple(tensor.shape)
    if type_ is t.STRING:
        return np.array(tensor.str_data, object).reshape(shape)
    data = np.ascontiguousarray(tensor.data).reshape(-1).view(np.uint8) if tensor.size else b""
    return unpack(data, type_.code, shape)

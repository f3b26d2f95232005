"""onnxruntime, with every element type passed as ONNX's own bytes."""

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx

from ..core.contract import Overrides, Run
from ..core.element_types import BY_CODE, FLOAT32, STRING, ElementType, type_of
from ..core.errors import ConfigurationError, Unsupported
from ..core.graphs import declared_element_type, fed_inputs
from ..core.model_files import portable
from ..core.packing import pack, packed_size, unpack
from ..core.tensors import array_to_tensor
from ..core.values import Value
from .adapter import Adapter, import_peer, trivial_model
from .options import unknown_option
from .ort_options import SESSION_OPTIONS, sort_options
from .ort_refusals import refusal_in

_CPU = "CPUExecutionProvider"
_STRICT_PROVIDERS = ("CUDAExecutionProvider", "TensorrtExecutionProvider")  # they reject typos
LEAST_VERSION = "1.20"


@contextmanager
def _declining(model: onnx.ModelProto, inputs: Sequence[Value] = ()) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if reason := refusal_in(error, model, inputs):
            raise Unsupported(reason) from None
        raise


def _is_plain(type_: ElementType | None) -> bool:
    """Does onnxruntime's own numpy conversion know the type?"""
    return type_ is None or type_.dtype.isbuiltin == 1


class OnnxRuntime(Adapter):
    overrides = True

    def __init__(self, providers: str = "CPU", options: Mapping[str, str] | None = None) -> None:
        """Only the providers named, with commas between them, may run nodes."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        self._ort, self.version = import_peer("onnxruntime", "onnxruntime", LEAST_VERSION)
        self._providers = list(dict.fromkeys(map(self._full_name, providers.split(","))))
        self.options = dict(options or {})
        self._options = sort_options(self._ort, self.options)
        self.threads = self._options.attributes.get("intra_op_num_threads") or None
        if self.options:
            self._try_options()

    def _try_options(self) -> None:
        first, given = self._providers[0], self._options.provider
        known: list[str] = []
        if first != _CPU or not given:
            try:
                session = self._session(trivial_model(), list(dict.fromkeys([first, _CPU])))
            except Exception as error:
                raise ConfigurationError(f"onnxruntime rejects the options: {error}") from None
            if first in _STRICT_PROVIDERS or not given:
                return
            known = list(session.get_provider_options().get(first, ()))
        if strange := [key for key in given if key not in known]:
            raise unknown_option(strange[0], f"onnxruntime's {first}", [*SESSION_OPTIONS, *known])

    def _full_name(self, provider: str) -> str:
        available: list[str] = self._ort.get_available_providers()
        wanted = provider.strip().lower().removesuffix("executionprovider") + "executionprovider"
        for name in available:
            if name.lower() == wanted:
                return name
        raise ConfigurationError(
            f"this onnxruntime has no provider {provider!r}, only {', '.join(available)}; "
            "install a build that has it, such as onnxruntime-gpu for CUDA and TensorRT"
        )

    def _session(self, model: onnx.ModelProto, providers: list[str]) -> Any:
        options = self._ort.SessionOptions()
        options.log_severity_level = 4  # an error is raised as well as logged
        for name, value in self._options.attributes.items():
            setattr(options, name, value)
        for key, text in self._options.entries.items():
            options.add_session_config_entry(key, text)
        if _CPU not in providers:  # or it would silently run the nodes that the others lack
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        given = self._options.provider
        listed = [(p, given) if given and p == self._providers[0] else p for p in providers]
        with _declining(model), portable(model) as source:
            session = self._ort.InferenceSession(source, options, listed, enable_fallback=0)
        if missing := [name for name in providers if name not in session.get_providers()]:
            raise RuntimeError(f"onnxruntime could not start {missing[0]}")
        return session

    def prepare(self, model: onnx.ModelProto) -> Run:
        session = self._session(model, self._providers)
        inputs, outputs = fed_inputs(model.graph), model.graph.output
        names, wanted = [info.name for info in inputs], [info.name for info in outputs]

        for info in inputs:
            if info.type.HasField("map_type") and declared_element_type(info.type) is not FLOAT32:
                raise Unsupported("onnxruntime's Python API takes maps of float32 values only")

        def feeds_of(values: Sequence[Value], overrides: Overrides | None) -> dict[str, Value]:
            feeds = dict(zip(names, values, strict=True))
            if overrides and model.ir_version < 4:
                raise Unsupported("onnxruntime overrides no initializer before IR version 4")
            return feeds | dict(overrides) if overrides else feeds

        def run_plain(*values: Value, overrides: Overrides | None = None) -> Any:
            if overrides and not all(_is_plain(type_of(value)) for value in overrides.values()):
                return run_raw(*values, overrides=overrides)
            try:
                return session.run(wanted, feeds_of(values, overrides))
            except Exception:
                with _declining(model, values):
                    raise

        def run_raw(*values: Value, overrides: Overrides | None = None) -> Any:
            with _declining(model, values):
                feeds = {name: self._to_ort(v) for name, v in feeds_of(values, overrides).items()}
                if plain_outputs:
                    return session.run(wanted, feeds)
                results = session.run_with_ort_values(wanted, feeds)
            return [ort_value_to_array(result) for result in results]

        plain_outputs = all(_is_plain(declared_element_type(info.type)) for info in outputs)
        if plain_outputs and all(_is_plain(declared_element_type(info.type)) for info in inputs):
            return run_plain
        for info in (*inputs, *outputs):
            if not info.type.HasField("tensor_type"):
                raise Unsupported(
                    "onnxruntime's Python API has no containers of low-precision types"
                )
        return run_raw

    def _to_ort(self, array: Any) -> Any:
        type_ = type_of(array)
        if type_ is STRING:
            return self._strings(array)
        if type_.bits >= 8 and array.size and array.flags.c_contiguous and array.ndim:
            carrier = array.view(f"u{array.itemsize}") if not _is_plain(type_) else None
            if carrier is None:
                return self._ort.OrtValue.ortvalue_from_numpy(array)
            return self._ort.OrtValue.ortvalue_from_numpy_with_onnx_type(carrier, type_.code)
        # ortvalue_from_numpy_with_onnx_type would misread the types that ONNX packs.
        value = self._ort.OrtValue.ortvalue_from_shape_and_type(list(array.shape), type_.code)
        if data := pack(array):
            ctypes.memmove(value.data_ptr(), data, len(data))
        return value

    def _strings(self, array: Any) -> Any:
        """The only way to an OrtValue of strings is to have a model return one."""
        constant = onnx.helper.make_node("Constant", [], ["y"], value=array_to_tensor(array))
        output = onnx.helper.make_tensor_value_info("y", STRING.code, array.shape)
        graph = onnx.helper.make_graph([constant], "strings", [], [output])
        model = onnx.helper.make_model_gen_version(
            graph, opset_imports=[onnx.helper.make_opsetid("", 13)]
        )
        return self._session(model, [_CPU]).run_with_ort_values(["y"], {})[0]


def ort_value_to_array(value: Any) -> Any:
    code, shape = value.element_type(), value.shape()
    if _is_plain(BY_CODE[code]):
        return value.numpy()
    size = packed_size(code, shape)
    memory: Any = (ctypes.c_char * size).from_address(value.data_ptr()) if size else bytearray()
    if BY_CODE[code].bits < 8 or not size:
        return unpack(memory, code, shape)
    memory.owner = value
    return np.frombuffer(memory, BY_CODE[code].dtype).reshape(shape)

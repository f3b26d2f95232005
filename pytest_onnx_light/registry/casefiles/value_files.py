"""Values as the .pb files of ONNX's test layout: a proto whose kind the model's type gives."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import MapProto, OptionalProto, SequenceProto, TensorProto

from ...core.element_types import BY_CODE, STRING, decline_newer_type
from ...core.graphs import inner_type
from ...core.loading import read_external_data
from ...core.tensors import array_to_tensor, tensor_to_array
from ...core.values import Value

# By the kind of type: its proto, and its name in the containers' fields and enums.
_KINDS: dict[str | None, tuple[Any, str]] = {
    None: (TensorProto, "tensor"),
    "tensor_type": (TensorProto, "tensor"),
    "sequence_type": (SequenceProto, "sequence"),
    "map_type": (MapProto, "map"),
    "optional_type": (OptionalProto, "optional"),
}


def _kind(type_: onnx.TypeProto) -> tuple[Any, str]:
    kind = type_.WhichOneof("value")
    if kind not in _KINDS:
        raise ValueError(f"a value of {kind} has no form in the runtime contract")
    return _KINDS[kind]


def _sequence(items: list[Value], inner: onnx.TypeProto) -> SequenceProto:
    word = _kind(inner)[1]
    proto = SequenceProto(elem_type=getattr(SequenceProto, word.upper()))
    getattr(proto, f"{word}_values").extend(_to_proto(item, inner) for item in items)
    return proto


def _to_proto(value: Value, type_: onnx.TypeProto) -> Any:
    kind, inner = _kind(type_)[0], inner_type(type_)
    if inner is None:
        decline_newer_type(type_.tensor_type.elem_type)
        declared = BY_CODE.get(type_.tensor_type.elem_type)
        is_array = isinstance(value, np.ndarray)  # a map holds scalars
        return array_to_tensor(value if is_array else np.array(value, declared and declared.dtype))
    if kind is SequenceProto:
        return _sequence(value, inner)
    if kind is MapProto:
        key_type = type_.map_type.key_type
        proto = MapProto(key_type=key_type, values=_sequence(list(value.values()), inner))
        if key_type == STRING.code:
            proto.string_keys.extend(key.encode() for key in value)
        else:
            proto.keys.extend(value)
        return proto
    word = _kind(inner)[1]
    optional = OptionalProto(elem_type=getattr(OptionalProto, word.upper()))
    if value is not None:
        getattr(optional, f"{word}_value").CopyFrom(_to_proto(value, inner))
    return optional


def _from_proto(proto: Any, folder: str | None) -> Value:
    if isinstance(proto, TensorProto):
        decline_newer_type(proto.data_type)
        if proto.data_location == TensorProto.EXTERNAL and folder is not None:
            read_external_data(proto, Path(folder))
        return tensor_to_array(proto)
    if isinstance(proto, MapProto):
        keys: list[Any] = [key.decode() for key in proto.string_keys] or [*proto.keys]
        items = _from_proto(proto.values, folder)
        scalars = (v.reshape(-1)[0] if getattr(v, "size", 0) == 1 else v for v in items)
        return dict(zip(keys, scalars, strict=True))
    filled = [value for field, value in proto.ListFields() if field.message_type]
    if isinstance(proto, SequenceProto):
        return [_from_proto(item, folder) for items in filled for item in items]
    return _from_proto(filled[0], folder) if filled else None


def encode_value(value: Value, info: onnx.ValueInfoProto) -> bytes:
    proto = _to_proto(value, info.type)
    proto.name = info.name
    return bytes(proto.SerializeToString())


def decode_value(data: bytes, type_: onnx.TypeProto, folder: str | None = None) -> Value:
    """Raises ValueError if the bytes are no such value. External data is looked for in `folder`."""
    kind = _kind(type_)[0]
    try:
        return _from_proto(kind.FromString(data), folder)
    except (DecodeError, TypeError, ValueError, OSError, onnx.checker.ValidationError) as error:
        raise ValueError(f"not a valid {kind.__name__}: {error}") from None


def stored_name(data: bytes, type_: onnx.TypeProto) -> str:
    """The name inside a value's bytes, which may be empty."""
    try:
        return str(_kind(type_)[0].FromString(data).name)
    except DecodeError:
        return ""

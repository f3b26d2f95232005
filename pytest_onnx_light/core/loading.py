"""Reading a model from wherever the user has it."""

import os
from pathlib import Path
from typing import TypeAlias

import onnx
from google.protobuf.message import DecodeError

ModelSource: TypeAlias = "onnx.ModelProto | bytes | str | os.PathLike[str]"


def load_model(source: ModelSource, external_data: bool = True) -> onnx.ModelProto:
    """Raises ValueError for what is not a whole model, and OSError for an unreadable path."""
    if isinstance(source, onnx.ModelProto):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return _parse(bytes(source), "the given bytes")
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a ModelProto, bytes or a path, not {type(source).__name__}")
    path = Path(source)
    model = _parse(path.read_bytes(), str(path))
    if external_data:
        try:
            # onnx refuses a location outside the model's folder.
            onnx.load_external_data_for_model(model, str(path.absolute().parent))
        except (onnx.checker.ValidationError, OSError, ValueError) as error:
            raise ValueError(f"{path}: cannot load its external data: {error}") from None
    return model


def _parse(data: bytes, origin: str) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise ValueError(f"{origin}: not an ONNX model, or a truncated one ({error})") from None
    if not model.HasField("graph"):
        raise ValueError(f"{origin}: not an ONNX model, or a truncated one (it has no graph)")
    return model

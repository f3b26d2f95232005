"""Reading a model without holding its weights twice.

protobuf parses a whole file into one arena, which lives as long as any node of the model does. So
the bytes of large initializers are left out of what it parses, and are read straight into arrays.
"""

import io
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from ..core.element_types import BY_CODE, Array
from ..core.errors import Unsupported
from ..core.loading import ModelSource, load_external_data, load_model, read_external_data
from ..core.packing import packed_size, unpack
from .limits import decode_constant
from .native import MAX_RANK

_LARGE = 4 << 10  # bytes. Shape inference reads the values of smaller tensors.
_SMALL_MODEL = 1 << 20
_LONGEST_NUMBER = 10  # bytes
_GRAPH = onnx.ModelProto.GRAPH_FIELD_NUMBER
_INITIALIZER = onnx.GraphProto.INITIALIZER_FIELD_NUMBER
_RAW_DATA = onnx.TensorProto.RAW_DATA_FIELD_NUMBER
_VARINT, _SIZED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}  # protobuf's wire types


class Loaded(NamedTuple):
    model: onnx.ModelProto
    arrays: dict[int, Array]  # the data that the model lacks, by the position of its initializer


class _Field(NamedTuple):
    number: int
    start: int
    content: int
    end: int


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """A number, and where it ends."""
    value = 0
    for count, byte in enumerate(data[start : start + _LONGEST_NUMBER]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError("a number has no end")


class _Reader:
    def __init__(self, file: Any) -> None:
        self.file = file
        self.loaded = Loaded(onnx.ModelProto(), {})

    def large_fields(self, start: int, end: int) -> Iterator[_Field]:
        while start < end:
            head = self.read(start, start + 2 * _LONGEST_NUMBER)
            tag, used = _varint(head, 0)
            number, kind = divmod(tag, 8)
            if kind in _FIXED_SIZES:
                size = _FIXED_SIZES[kind]
            elif kind in (_VARINT, _SIZED):
                value, used = _varint(head, used)
                size = value if kind == _SIZED else 0
            else:
                raise ValueError("ONNX has no groups")
            if (stop := start + used + size) > end:
                raise ValueError("a field is cut off")
            if size >= _LARGE:
                yield _Field(number, start, start + used, stop)
            start = stop

    def merge(self, message: Any, start: int, end: int, number: int) -> Iterator[_Field]:
        """Parses the bytes into the message, but yields its large fields of that number instead."""
        for field in self.large_fields(start, end):
            if field.number == number:
                message.MergeFromString(self.read(start, field.start))
                yield field
                start = field.end
        message.MergeFromString(self.read(start, end))

    def read(self, start: int, end: int) -> bytes:
        self.file.seek(start)
        return bytes(self.file.read(end - start))

    def tensor(self, start: int, end: int) -> None:
        initializers = self.loaded.model.graph.initializer
        tensor = initializers.add()
        raw = list(self.merge(tensor, start, end, _RAW_DATA))
        if len(raw) == 1 and _holds_numbers(tensor, size := raw[0].end - raw[0].content):
            self.file.seek(raw[0].content)
            if self.file.readinto(data := np.empty(size, np.uint8)) < size:
                raise ValueError("the file has shrunk")
            type_, shape = BY_CODE[tensor.data_type], tuple(tensor.dims)
            array = data.view(type_.dtype) if type_.bits >= 8 else unpack(data, type_.code, shape)
            self.loaded.arrays[len(initializers) - 1] = array.reshape(shape)
        elif raw:
            tensor.ParseFromString(self.read(start, end))

    def model(self) -> Loaded:
        model = self.loaded.model
        for graph in self.merge(model, 0, self.file.seek(0, os.SEEK_END), _GRAPH):
            for tensor in self.merge(model.graph, graph.content, graph.end, _INITIALIZER):
                self.tensor(tensor.content, tensor.end)
        return self.loaded


def _holds_numbers(tensor: onnx.TensorProto, size: int) -> bool:
    """Is it a sound tensor that lacks only so many bytes? Others take the way that checks them."""
    type_, dims = BY_CODE.get(tensor.data_type), tuple(tensor.dims)
    if not type_ or not (type_.is_integer or type_.is_float) or len(dims) > MAX_RANK:
        return False
    if tensor.data_location or tensor.HasField("raw_data") or tensor.HasField("segment"):
        return False
    return min(dims, default=1) > 0 and packed_size(type_.code, dims) == size


def _read_apart(file: Any) -> Loaded | None:
    with suppress(DecodeError, ValueError):
        if (loaded := _Reader(file).model()).model.HasField("graph"):
            return loaded
    return None


def _read_external_apart(loaded: Loaded, folder: Path) -> None:
    for position, tensor in enumerate(loaded.model.graph.initializer):
        if tensor.data_location == onnx.TensorProto.EXTERNAL and math.prod(tensor.dims) >= _LARGE:
            (whole := onnx.TensorProto()).CopyFrom(tensor)
            # For damaged data, load_external_data or lowering has the message.
            with suppress(
                onnx.checker.ValidationError, OSError, TypeError, Unsupported, ValueError
            ):
                read_external_data(whole, folder)
                loaded.arrays[position] = decode_constant(whole)
                tensor.ClearField("data_location")


def read_model(source: ModelSource) -> Loaded:
    """As load_model, which also has the messages for all that is not a whole model."""
    if isinstance(source, bytes) and len(source) > _SMALL_MODEL:
        if loaded := _read_apart(io.BytesIO(source)):
            return loaded
    elif isinstance(source, str | os.PathLike) and (path := Path(source)).is_file():
        with path.open("rb") as file:
            loaded = _read_apart(file)
        if loaded:
            _read_external_apart(loaded, path.absolute().parent)
            load_external_data(loaded.model, path)
            return loaded
    return Loaded(load_model(source), {})

"""Reading a model from wherever the user has it."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import onnx
from google.protobuf.message import DecodeError

from .files import real_path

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
        load_external_data(model, path)
    return model


def load_external_data(model: onnx.ModelProto, path: Path) -> None:
    """`path` is the model's own."""
    for tensor in tensors_in(model):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            try:
                read_external_data(tensor, path.absolute().parent, real_path(path).parent)
            except (onnx.checker.ValidationError, OSError, TypeError, ValueError) as error:
                problem = f"cannot load its external data for {tensor.name!r}: {error}"
                raise ValueError(f"{path}: {problem}") from None


def tensors_in(
    owner: onnx.ModelProto | onnx.FunctionProto | onnx.GraphProto,
) -> Iterator[onnx.TensorProto]:
    if isinstance(owner, onnx.ModelProto):
        yield from chain(tensors_in(owner.graph), *map(tensors_in, owner.functions))
        return
    attributes = [attribute for node in owner.node for attribute in node.attribute]
    if isinstance(owner, onnx.GraphProto):
        yield from owner.initializer
        sparse = list(owner.sparse_initializer)
    else:
        attributes, sparse = [*attributes, *owner.attribute_proto], []
    for attribute in attributes:
        if attribute.type == attribute.TENSOR:
            yield attribute.t
        elif attribute.type == attribute.SPARSE_TENSOR:
            sparse.append(attribute.sparse_tensor)
        elif attribute.type == attribute.GRAPH:
            yield from tensors_in(attribute.g)
        else:
            yield from chain(attribute.tensors, *map(tensors_in, attribute.graphs))
    yield from (part for each in sparse for part in (each.values, each.indices))


def read_external_data(tensor: onnx.TensorProto, folder: Path, store: Path | None = None) -> None:
    """Moves the data from its file into the tensor.

    A link may lead out of the folder only to the `store`, where the model's own file really is.
    That is how the Hugging Face cache lays them out.
    """
    entries = {entry.key: entry.value for entry in tensor.external_data}  # the last counts
    location = entries.get("location", "")
    offset, length = int(entries.get("offset") or 0), int(entries.get("length") or -1)
    leaves = Path(location).is_absolute() or Path(os.path.normpath(location)).parts[:1] == ("..",)
    file = real_path(folder / location)
    if leaves or not (file.is_relative_to(real_path(folder)) or file.parent == store):
        raise ValueError(f"{location!r} is outside its folder")
    if not file.is_file():
        raise ValueError(f"{folder / location} is missing, or is not a file")
    if offset < 0 or length < -1 or offset + max(length, 0) > file.stat().st_size:
        raise ValueError(f"{location!r} is shorter than {offset + max(length, 0)} bytes")
    with file.open("rb") as stream:
        stream.seek(offset)
        tensor.raw_data = stream.read(length)
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]


def _parse(data: bytes, origin: str) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise ValueError(f"{origin}: not an ONNX model, or a truncated one ({error})") from None
    if not model.HasField("graph"):
        raise ValueError(f"{origin}: not an ONNX model, or a truncated one (it has no graph)")
    return model

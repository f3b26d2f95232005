"""Arrays to and from ONNX's tensor messages. Damaged ones are refused by their cause."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import onnx
from onnx import numpy_helper

from .element_types import (
    BOOL,
    BY_CODE,
    STRING,
    Array,
    ElementType,
    decline_newer_type,
    type_of,
)
from .packing import pack, packed_size, unpack


def _checked_shape(dims: Sequence[int]) -> tuple[int, ...]:
    if any(dim < 0 for dim in dims):
        raise ValueError(f"its shape {tuple(dims)} has a negative dimension")
    return tuple(dims)


def _check_listed(tensor: onnx.TensorProto, type_: ElementType) -> None:
    """numpy_helper would drop the entries or the bits that are too many."""
    field, shape = onnx.helper.tensor_dtype_to_field(type_.code), tuple(tensor.dims)
    entries, wanted = getattr(tensor, field), math.prod(shape)
    if type_.kind == "complex":
        wanted *= 2
    elif type_.bits in (2, 4):
        wanted = packed_size(type_.code, shape)
    if len(entries) != wanted:
        raise ValueError(f"{type_}{shape} takes {wanted} of {field}, but there are {len(entries)}")
    if entries and field in ("int32_data", "uint64_data"):
        # Writers differ on the sign of a bit pattern.
        span = 1 << max(type_.bits, 8)
        if min(entries) < -span // 2 or max(entries) >= span:
            raise ValueError(f"its {field} has a number that does not fit {type_}")


def tensor_to_array(tensor: onnx.TensorProto) -> Array:
    """Decode a tensor whose data is in memory. Raises ValueError if it is malformed."""
    decline_newer_type(tensor.data_type)
    if (type_ := BY_CODE.get(tensor.data_type)) is None:
        raise ValueError(f"{tensor.data_type} is not an element type")
    shape = _checked_shape(tensor.dims)
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        raise ValueError("its data is in an external file: load the model from its path")
    if tensor.HasField("segment"):
        raise ValueError("it is only a segment of a tensor")
    if type_ is STRING:
        _check_listed(tensor, type_)
        # numpy_helper goes through a fixed-width array, which drops trailing NULs.
        return np.array(list(map(utf8_text, tensor.string_data)), object).reshape(shape)
    if tensor.HasField("raw_data"):
        array = unpack(tensor.raw_data, tensor.data_type, shape)
    else:
        _check_listed(tensor, type_)
        array = numpy_helper.to_array(tensor)
    return array.view(np.uint8).astype(bool) if type_ is BOOL else array


def utf8_text(text: str | bytes) -> str:
    """protobuf gives even a name as bytes when it is not UTF-8."""
    if isinstance(text, str):
        return text
    with suppress(UnicodeDecodeError):
        return text.decode()
    raise ValueError(f"{text[:80]!r} is not UTF-8")


def sparse_to_array(sparse: onnx.SparseTensorProto) -> Array:
    values, indices = tensor_to_array(sparse.values), tensor_to_array(sparse.indices)
    shape = _checked_shape(sparse.dims)
    if values.ndim != 1 or indices.shape not in (values.shape, (len(values), len(shape))):
        raise ValueError(f"its values {values.shape} and indices {indices.shape} do not match")
    if indices.dtype != np.int64:
        raise ValueError(f"its indices are {indices.dtype}, not int64")
    dense = np.full(shape, "", object) if values.dtype == object else np.zeros(shape, values.dtype)
    if ((indices < 0) | (indices >= (dense.size if indices.ndim == 1 else shape))).any():
        raise ValueError(f"an index is outside its shape {shape}")
    steps = np.array(dense.strides, np.int64) // dense.itemsize
    flat = indices if indices.ndim == 1 else indices @ steps
    if len(np.unique(flat)) < len(flat):
        raise ValueError("an index is given twice")
    dense.reshape(-1)[flat] = values
    return dense


def array_to_tensor(array: Array, name: str = "") -> onnx.TensorProto:
    type_ = type_of(array)
    tensor = onnx.TensorProto(name=name or None, data_type=type_.code, dims=array.shape)
    if type_ is STRING:
        tensor.string_data.extend(text.encode() for text in array.flat)
    else:
        tensor.raw_data = pack(array)
    return tensor

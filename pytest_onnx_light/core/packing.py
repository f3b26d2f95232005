"""Arrays to and from the bytes that ONNX stores: little-endian, with narrow types packed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .element_types import BY_CODE, STRING, Array, type_of


def pack(array: Array) -> bytes:
    """The array as TensorProto.raw_data holds it. The first element takes the lowest bits."""
    type_ = type_of(array)
    if type_ is STRING:
        raise TypeError("strings have no packed form")
    if type_.bits >= 8:
        return array.astype(type_.dtype, copy=False).tobytes()
    codes = np.ascontiguousarray(array).view(np.uint8).reshape(-1, 1)
    bits = np.unpackbits(codes, axis=1, count=type_.bits, bitorder="little")
    return np.packbits(bits, bitorder="little").tobytes()


def packed_size(elem_type: int, shape: Sequence[int]) -> int:
    """The number of bytes that `pack` gives."""
    return (math.prod(shape) * BY_CODE[elem_type].bits + 7) // 8


def unpack(data: Any, elem_type: int, shape: Sequence[int]) -> Array:
    """A new array from packed bytes, or any buffer; `elem_type` is a TensorProto data type."""
    type_ = BY_CODE[elem_type]
    if type_ is STRING:
        raise TypeError("strings have no packed form")
    raw = np.frombuffer(data, np.uint8)
    if raw.size != (size := packed_size(elem_type, shape)):
        raise ValueError(f"{type_}{tuple(shape)} takes {size} bytes, but there are {raw.size}")
    if type_.bits >= 8:
        return raw.copy().view(type_.dtype).reshape(shape)
    if 8 % type_.bits == 0:
        codes = np.empty((size, each := 8 // type_.bits), np.uint8)
        for position in range(each):
            codes[:, position] = raw >> position * type_.bits & (1 << type_.bits) - 1
        return codes.reshape(-1)[: math.prod(shape)].view(type_.dtype).reshape(shape)
    bits = np.unpackbits(raw, count=math.prod(shape) * type_.bits, bitorder="little")
    codes = np.packbits(bits.reshape(-1, type_.bits), axis=1, bitorder="little")
    return codes.view(type_.dtype).reshape(shape)

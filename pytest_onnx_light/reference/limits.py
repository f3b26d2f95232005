"""The limits that a model is held to before anything large is built from it."""

import math

import onnx

from ..core.element_types import BY_CODE, Array
from ..core.errors import Unsupported
from ..core.functions import MAX_NESTING
from ..core.graphs import inner_type
from ..core.tensors import sparse_to_array, tensor_to_array
from .native import MAX_RANK, lib

MAX_NODES = 2_000_000  # functions that call each other twice grow exponentially
MAX_COUNT = 1 << 56  # as checked_count in csrc/core/value.h


def check_type_nesting(info: onnx.ValueInfoProto) -> None:
    type_: onnx.TypeProto | None = info.type
    for _ in range(MAX_NESTING):
        if type_ is None:
            return
        type_ = inner_type(type_)
    raise Unsupported(f"the type of input {info.name!r} is nested past the limit of {MAX_NESTING}")


def decode_constant(tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
    if len(tensor.dims) > MAX_RANK:
        raise Unsupported(f"rank {len(tensor.dims)} is past the limit of {MAX_RANK}")
    if (count := math.prod(max(dim, 1) for dim in tensor.dims)) > MAX_COUNT:
        raise ValueError(f"its shape {tuple(tensor.dims)} is too large")
    if isinstance(tensor, onnx.TensorProto):
        return tensor_to_array(tensor)
    type_ = BY_CODE.get(tensor.values.data_type)
    size = count * type_.dtype.itemsize if type_ and min(tensor.dims, default=1) > 0 else 0
    if size > lib.ol_get_memory_limit():
        raise MemoryError(f"cannot allocate {size} bytes for its dense form")
    return sparse_to_array(tensor)

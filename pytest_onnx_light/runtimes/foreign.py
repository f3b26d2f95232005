"""Other libraries' tensors as numpy arrays, without importing those libraries."""

import sys
from typing import Any

import numpy as np

from ..core.element_types import BY_NAME
from ..core.values import Value
from .ort import ort_value_to_array

_DLPACK_CPU = (1, 3)  # plain and pinned memory


def to_value(value: Any) -> Value:
    """A view where the library allows one."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if isinstance(value, list | tuple):
        return [to_value(item) for item in value]
    if type(value).__name__ == "OrtValue":
        if value.device_name().lower() != "cpu":
            raise TypeError(f"an OrtValue must be on the CPU, not on {value.device_name()}")
        return ort_value_to_array(value)
    return _from_dlpack(value) if hasattr(value, "__dlpack__") else value


def in_native_order(value: Value) -> Value:
    """onnxruntime reads an array's memory whatever byte order its type declares."""
    if isinstance(value, list):
        return [in_native_order(item) for item in value]
    swapped = isinstance(value, np.ndarray) and not value.dtype.isnative
    return value.astype(value.dtype.newbyteorder()) if swapped else value


def _from_dlpack(tensor: Any) -> Value:
    if int(tensor.__dlpack_device__()[0]) not in _DLPACK_CPU:
        raise TypeError(f"a tensor must be on the CPU, not on {getattr(tensor, 'device', 'a GPU')}")
    # DLPack has no word for torch's lazy negation, and would give the wrong sign.
    if getattr(tensor, "is_neg", bool)():
        raise TypeError("the tensor is a negated view: pass its resolve_neg()")
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    # numpy's DLPack lacks bfloat16 and float8, so those cross as integers of their width.
    library, _, name = str(getattr(tensor, "dtype", "")).partition(".")
    if library == "torch" and name in BY_NAME and BY_NAME[name].dtype.isbuiltin != 1:
        dtype = BY_NAME[name].dtype
        carrier = getattr(sys.modules["torch"], f"int{8 * dtype.itemsize}")
        return np.from_dlpack(tensor.view(carrier)).view(dtype)
    return np.from_dlpack(tensor)

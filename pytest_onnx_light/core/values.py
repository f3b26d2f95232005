"""Values as the runtime contract has them: arrays, lists, dicts and None."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import onnx

from .element_types import element_type, type_of
from .tensors import tensor_to_array

Value: TypeAlias = Any


@dataclass(frozen=True)
class Foreign:
    """Stands for an object that is no value, where the object itself cannot be sent."""

    type_name: str

    @classmethod
    def of(cls, thing: object) -> "Foreign":
        return thing if isinstance(thing, cls) else cls(type(thing).__name__)


def copy_value(value: Value) -> Value:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list | tuple):
        return [copy_value(item) for item in value]
    if isinstance(value, dict):
        return {key: copy_value(item) for key, item in value.items()}
    return value


def is_identical(a: Value, b: Value) -> bool:
    """Are two values the same, bit for bit?"""
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray):
        if a.dtype != b.dtype or a.shape != b.shape:
            return False
        if a.dtype == object:
            return bool(a.ravel().tolist() == b.ravel().tolist())
        return bool(a.tobytes() == b.tobytes())
    if isinstance(a, list):
        return len(a) == len(b) and all(map(is_identical, a, b))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(is_identical(a[key], b[key]) for key in a)
    return bool(a == b or (a != a and b != b))


def normalise(value: Value) -> Value:
    """The contract's form of a value given as protos, tuples, numpy scalars or other strings."""
    if isinstance(value, onnx.TensorProto):
        return tensor_to_array(value)
    if isinstance(value, list | tuple):
        return [normalise(item) for item in value]
    if value is None or isinstance(value, dict):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "OSUT":
        return array.astype(type_of(array).dtype, order="C")
    texts = [item.decode() if isinstance(item, bytes) else str(item) for item in array.flat]
    return np.array(texts, object).reshape(array.shape)


def describe(value: Value) -> str:
    """A value's kind, type and shape, in a few words."""
    if isinstance(value, np.ndarray | np.generic):
        return f"{element_type(value.dtype) or value.dtype}{value.shape}"
    if isinstance(value, list | tuple):
        return f"a sequence of {len(value)}"
    if isinstance(value, dict):
        return f"a map of {len(value)}"
    return "None" if value is None else f"a Python {Foreign.of(value).type_name}"

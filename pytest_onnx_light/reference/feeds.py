"""Checking what a caller feeds against what the graph declares."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import onnx

from ..core.element_types import BY_CODE, STRING, Array, element_type
from ..core.errors import Unsupported
from ..core.graphs import declared_element_type, declared_shape, inner_type
from ..core.pretty import pretty_type
from ..core.values import Value, describe
from .native import MAX_RANK

# Returns the value in the form that marshal.to_c takes, or raises TypeError or ValueError.
Check: TypeAlias = Callable[[Value], Value]


def feed_check(info: onnx.ValueInfoProto) -> Check:
    return _check_for(info.type, f"input {info.name!r}")


def _check_for(type_: onnx.TypeProto, what: str) -> Check:
    def complaint(value: Value) -> str:
        return f"{what} must be {pretty_type(type_)}, but is {describe(value)}"

    kind, inner = type_.WhichOneof("value"), inner_type(type_)
    if inner is None:
        if kind not in ("tensor_type", None):
            raise Unsupported(f"{what} is of kind {pretty_type(type_)}")
        return _tensor_check(type_, what, complaint)
    check_item = _check_for(inner, what if kind == "optional_type" else f"an item of {what}")

    def check_optional(value: Value) -> Value:
        return None if value is None else check_item(value)

    def check_sequence(value: Value) -> Value:
        if not isinstance(value, list | tuple):
            raise TypeError(complaint(value))
        return [check_item(item) for item in value]

    def check_map(value: Value) -> Value:
        if not isinstance(value, Mapping):
            raise TypeError(complaint(value))
        keys = _column(list(value), type_.map_type.key_type, f"the keys of {what}")
        code = inner.tensor_type.elem_type
        return keys, _column(list(value.values()), code, f"the values of {what}")

    checks = {"optional_type": check_optional, "sequence_type": check_sequence}
    return checks.get(str(kind), check_map)


def _require_strings(items: Iterable[Value], what: str) -> None:
    for kind in set(map(type, items)):
        if not issubclass(kind, str | bytes):
            raise TypeError(f"{what} must be strings, but one is a Python {kind.__name__}")


def _column(items: list[Value], code: int, what: str) -> Array:
    if code not in BY_CODE:
        raise Unsupported(f"{what} are not of an element type")
    type_ = BY_CODE[code]
    if type_ is STRING:
        _require_strings(items, what)
        return np.array(items, object)
    kinds = "iu" if type_.is_integer else "iuf"
    column = np.array(items)
    if items and (column.dtype.kind not in kinds or column.size != len(items)):
        raise TypeError(f"{what} must be {type_}, but are {column.dtype}")
    return np.array(items, type_.dtype).reshape(-1)


def _tensor_check(type_: onnx.TypeProto, what: str, complaint: Callable[[Value], str]) -> Check:
    element, shape = declared_element_type(type_), declared_shape(type_)
    fixed = [(axis, dim) for axis, dim in enumerate(shape or ()) if isinstance(dim, int)]
    accepted = None  # the last dtype and shape, which the next call most likely repeats

    def check(value: Value) -> Value:
        nonlocal accepted
        if type(value) is not np.ndarray:
            if not isinstance(value, np.ndarray | np.generic):
                raise TypeError(complaint(value))
            value = np.asarray(value)
        if (form := (value.dtype, value.shape)) == accepted:
            return value
        if element and element_type(value.dtype) is not element:
            raise TypeError(complaint(value))
        if value.ndim > MAX_RANK:
            raise Unsupported(f"{what} has rank {value.ndim}, past the limit of {MAX_RANK}")
        if shape is not None:
            dims = value.shape
            if len(dims) != len(shape):
                raise ValueError(complaint(value))
            for axis, dim in fixed:
                if dims[axis] != dim:
                    raise ValueError(complaint(value))
        if value.dtype.kind == "O":
            _require_strings(value.flat, f"the elements of {what}")
        else:
            accepted = form
        return value

    return check

"""What goes between the worker and its parent.

A reply holds nothing but Python's own simple types, so that reading it runs none of the runtime's
code in the parent, and needs none of its modules.
"""

import io
import pickle
import struct
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from ..core.contract import Answer
from ..core.outcome import Outcome, Verdict
from ..core.values import Foreign, Value

HEADER = struct.Struct("<Q")  # the length of what follows
_SCALARS = (type(None), bool, int, float, str, bytes)


def framed(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


class _SimpleTypes(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"a reply cannot hold a {module}.{name}")


def _flatten(value: Any) -> Any:
    """A tuple is a tag and its fields."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        is_scalar, dtype = isinstance(value, np.generic), array.dtype
        if dtype.hasobject:
            items = [str.__str__(i) if isinstance(i, str) else _foreign(i) for i in array.flat]
            return "objects", array.shape, items
        if dtype.fields or not dtype.itemsize:
            return _foreign(value)
        name = dtype.name if dtype.isbuiltin == 2 else dtype.str  # those of ml_dtypes have no code
        return "scalar" if is_scalar else "array", array.shape, name, array.tobytes()
    if isinstance(value, list | tuple):
        return [_flatten(item) for item in value]
    if isinstance(value, Mapping):
        return "map", [(_flatten_key(key), _flatten(item)) for key, item in value.items()]
    return _foreign(value)


def _flatten_key(key: Any) -> Any:
    return _flatten(key) if type(key) in _SCALARS or isinstance(key, np.generic) else _foreign(key)


def _foreign(value: Any) -> tuple[str, str]:
    return "foreign", Foreign.of(value).type_name


def _restore(flat: Any) -> Value:
    match flat:
        case list():
            return [_restore(item) for item in flat]
        case "array" | "scalar" as kind, shape, name, data:
            array = np.frombuffer(data, name).reshape(shape)
            return array[()] if kind == "scalar" else array
        case "objects", shape, items:
            return np.fromiter(map(_restore, items), object, len(items)).reshape(shape)
        case "map", pairs:
            return {_restore(key): _restore(item) for key, item in pairs}
        case "foreign", name:
            return Foreign(name)
    return flat


def flatten_reply(reply: Any) -> tuple[Any, ...]:
    if isinstance(reply, Answer):
        return "answer", _flatten(reply.outputs), reply.altered_input
    if isinstance(reply, Verdict):
        return "verdict", reply.outcome.value, reply.cause, reply.message, reply.details
    return "simple", reply


def read_reply(body: bytearray) -> Any:
    kind, *fields = _SimpleTypes(io.BytesIO(body)).load()
    if kind == "answer":
        return Answer(_restore(fields[0]), fields[1])
    return Verdict(Outcome(fields[0]), *fields[1:]) if kind == "verdict" else fields[0]

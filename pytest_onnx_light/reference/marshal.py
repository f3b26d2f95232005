"""Python values to and from the C runtime's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from ..core.element_types import BY_CODE, BY_DTYPE, FLOAT32, INT64, STRING, Array, type_of
from ..core.errors import Unsupported
from ..core.values import Value
from .native import MAX_RANK, ffi, lib

# Below this many bytes, copying a result is quicker than tying its lifetime to an array.
SMALL = 16 << 10
# Up to so many maps, each is converted on its own.
FEW_ITEMS = 2
# Looked up once, since for a small model these conversions are most of a call.
_TENSOR, _SEQUENCE, _MAP = lib.OL_TENSOR, lib.OL_SEQUENCE, lib.OL_MAP
_describe, _tensor, _unpack = lib.ol_describe, lib.ol_tensor, ffi.unpack
_STRING_FIELDS = np.dtype([("bytes", np.uintp), ("length", np.int64)], align=True)


def _no_memory() -> NoReturn:
    raise MemoryError("the C runtime cannot allocate a value")


def _joined_utf8(items: list[Any]) -> tuple[Array, Array]:
    """The bytes of the strings, each followed by a NUL, and where each ends."""
    with suppress(TypeError):  # one call encodes them all, unless some are bytes or hold a NUL
        joined = np.frombuffer(("\0".join(items) + "\0").encode(), np.uint8)
        if len(ends := np.flatnonzero(joined == 0)) == len(items):
            return joined, ends
    try:
        texts = [item if isinstance(item, bytes) else str.encode(item) for item in items]
    except TypeError:
        raise TypeError("an array of objects must hold strings") from None
    ends = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64) - 1
    return np.frombuffer(b"\0".join(texts) + b"\0", np.uint8), ends


def _string_table(array: Array, keep: list[Any]) -> Array:
    joined, ends = _joined_utf8(array.ravel().tolist())
    keep.append(joined)
    starts = np.zeros_like(ends)
    starts[1:] = ends[:-1] + 1
    table = np.empty(len(ends), _STRING_FIELDS)
    table["length"] = ends - starts
    table["bytes"] = joined.ctypes.data + starts
    return table


def tensor_to_c(array: Array, keep: list[Any]) -> Any:
    """A new C reference that borrows the elements; `keep` must outlive it."""
    dtype, rank = array.dtype, array.ndim
    type_ = BY_DTYPE.get(dtype) or type_of(array)
    if rank > MAX_RANK:
        raise Unsupported(f"rank {rank} is past the limit of {MAX_RANK}")
    if type_ is STRING:
        data = _string_table(array, keep)
    else:
        flags = array.flags
        ready = flags.c_contiguous and flags.aligned and dtype.isnative
        data = array if ready else array.astype(type_.dtype, order="C")
    keep.append(data)
    return _tensor(type_.code, rank, array.shape, ffi.from_buffer(data)) or _no_memory()


def to_c(value: Value, keep: list[Any]) -> Any:
    """As tensor_to_c, for any value. A map comes as a tuple of its keys and its values."""
    if isinstance(value, np.ndarray):
        return tensor_to_c(value, keep)
    kind = lib.OL_NONE if value is None else _MAP if type(value) is tuple else _SEQUENCE
    items: list[Any] = []
    try:
        items.extend(to_c(item, keep) for item in value or ())
        return lib.ol_container(kind, len(items), items) or _no_memory()
    finally:
        for item in items:
            lib.ol_release(item)


def _decoded(strings: Iterable[Any]) -> Array:
    texts = [
        ffi.unpack(text.bytes, text.length).decode(errors="replace") if text.length else ""
        for text in strings
    ]
    return np.array(texts, object)


def _strings_from_c(pointer: Any, view: Any) -> Array:
    """Labels and categories repeat a few strings, each of which is decoded only once."""
    strings = ffi.cast("ol_string *", view.data)
    if (size := view.count * _STRING_FIELDS.itemsize) >= SMALL:
        table = np.frombuffer(ffi.buffer(view.data, size), _STRING_FIELDS)
        starts, which = np.unique(table["bytes"], return_inverse=True)
        examples = np.empty(len(starts), np.intp)
        examples[which] = np.arange(view.count)
        few = 8 * len(starts) < view.count
        if few and (table["length"][examples][which] == table["length"]).all():
            return _decoded(strings[i] for i in examples.tolist())[which]
    joined = bytearray(lib.ol_join_strings(pointer, ffi.NULL))
    lib.ol_join_strings(pointer, ffi.from_buffer(joined))
    texts = joined.decode(errors="replace").split("\0")
    if len(texts) > view.count + 1:  # some hold a NUL of their own
        return _decoded(strings[0 : view.count])
    return np.fromiter(texts, object, view.count)


def _tensor_from_c(pointer: Any, view: Any, share: bool) -> Array:
    shape, type_ = _unpack(view.dims, view.rank), BY_CODE[view.type]
    if type_ is STRING:
        return _strings_from_c(pointer, view).reshape(shape)
    dtype = type_.dtype
    size = view.count * dtype.itemsize
    if size < SMALL or not share:
        ffi.memmove(array := np.empty(shape, dtype), view.data, size)
        return array
    lib.ol_retain(pointer)
    owner = ffi.gc(view.data, lambda _, release=lib.ol_release: release(pointer), size)
    return np.ndarray(shape, dtype, ffi.buffer(owner, size))


def _listed(pointer: Any) -> Any:
    """The keys or the values of a map. The usual types need no array on the way."""
    view = _describe(pointer)
    code = view.type
    if code == FLOAT32.code:
        return _unpack(view.floats, view.count)
    if code == INT64.code:
        return _unpack(view.ints, view.count)
    return _tensor_from_c(pointer, view, False).tolist()


def _maps_from_c(first: Any, rows: Any) -> list[dict[Any, Any]]:
    keys = _listed(_describe(first).items[0])
    return [dict(zip(keys, row, strict=True)) for row in from_c(rows).tolist()]


def from_c(pointer: Any, share: bool = False) -> Value:
    """A Python value. With `share`, a large tensor keeps the C value's memory instead of a copy."""
    if not pointer:
        return None
    view = _describe(pointer)
    kind = view.kind
    if kind == _TENSOR:
        return _tensor_from_c(pointer, view, share)
    items = view.items
    if kind == _MAP:
        return dict(zip(_listed(items[0]), _listed(items[1])))  # noqa: B905 (it costs 2% of a call)
    if kind != _SEQUENCE:
        return None
    count = view.count
    if count > FEW_ITEMS and (rows := lib.ol_map_rows(pointer)):
        return _maps_from_c(items[0], ffi.gc(rows, lib.ol_release))
    return (
        [from_c(items[0], share)] if count == 1 else [from_c(items[i], share) for i in range(count)]
    )

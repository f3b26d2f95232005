"""Excerpts of a failure's values, for the page: whole when small, around the fault when large.

A tensor is laid out with its last dimension across, and all others down.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.case import Content
from ...core.compare import Mismatch, show_element
from ...core.element_types import Array, element_type
from ...core.graphs import fed_inputs
from ...core.pretty import SHOWN_CHARACTERS, printable
from ...core.tensors import tensor_to_array
from ...core.values import Value, describe

WHOLE = 128  # elements
WINDOW = 64
WINDOW_COLUMNS = 8
MOST_TENSORS = 8  # of inputs, and of outputs
MAP_ROWS, MAP_COLUMNS = 24, 64

Excerpt = dict[str, Any]


def _flat(array: Array) -> Array:
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1] if array.ndim else 1)


def _span(length: int, most: int, middle: int) -> slice:
    start = max(0, min(middle - most // 2, length - most))
    return slice(start, start + most)


def _window(array: Array, focus: int) -> tuple[slice, slice]:
    rows, columns = _flat(array).shape
    if array.size <= WHOLE:
        return slice(0, rows), slice(0, columns)
    across = min(columns, max(WINDOW_COLUMNS, WINDOW // rows))
    row, column = divmod(min(focus, array.size - 1), columns)
    return _span(rows, WINDOW // across, row), _span(columns, across, column)


def _map(bad: Array) -> list[str]:
    """A row of digits for each band of rows: 0 where all is right, up to 9 where all is wrong."""
    counts, areas = _flat(bad), np.ones((1, 1))
    for axis, most in enumerate((MAP_ROWS, MAP_COLUMNS)):
        length = counts.shape[axis]
        edges = np.linspace(0, length, min(length, most) + 1).astype(int)
        counts = np.add.reduceat(counts, edges[:-1], axis, dtype=np.int64)
        areas = areas * np.expand_dims(np.diff(edges), 1 - axis)
    return ["".join(map(str, row)) for row in np.ceil(9 * counts / areas).astype(int).tolist()]


def _excerpt(role: str, name: str, value: Value, focus: int = 0, bad: Any = None) -> Excerpt:
    """`focus` is the flat index of the element to show."""
    excerpt: Excerpt = {"role": role, "name": printable(name), "what": describe(value)}
    if not isinstance(value, np.ndarray) or element_type(value.dtype) is None:
        known = isinstance(value, dict | np.generic)
        return excerpt | {"text": printable(str(value)[: 5 * SHOWN_CHARACTERS]) if known else ""}
    if value.size:
        rows, columns = _window(value, focus)
        shown = _flat(value)[rows, columns]
        cells = [[show_element(row, (i,)) for i in range(row.size)] for row in shown]
        excerpt |= {"shape": value.shape, "origin": [rows.start, columns.start], "cells": cells}
        if bad is not None:
            excerpt["wrong"] = np.flatnonzero(_flat(bad)[rows, columns]).tolist()
    return excerpt


def _items(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, list | tuple) and value:
        for position, item in enumerate(value[:MOST_TENSORS]):
            yield from _items(f"{name}[{position}]", item)
    else:
        yield name, value


def _inputs(content: Content, position: int) -> Iterator[tuple[str, str, Value]]:
    graph = content.model.graph
    for info, value in zip(fed_inputs(graph), content.data_sets[position].inputs, strict=False):
        yield from (("input", *item) for item in _items(info.name, value))
    overrides = content.overrides_of(position)
    yield from (("override", name, value) for name, value in overrides.items())
    for tensor in graph.initializer[:MOST_TENSORS] if len(graph.node) == 1 else ():
        if tensor.name in overrides:
            continue
        try:
            yield "constant", tensor.name, tensor_to_array(tensor)
        except (ValueError, TypeError, NotImplementedError):
            continue  # the model's text says that it is damaged or external


def _source_of(focus: int, output: Array | None, value: Value) -> int:
    """The element of an input that broadcasts to that of the output, or else its first."""
    if output is None or not isinstance(value, np.ndarray) or not 0 < value.ndim <= output.ndim:
        return 0
    pairs = zip(value.shape, output.shape[-value.ndim :], strict=True)
    if not output.size or any(dim not in (1, full) for dim, full in pairs):
        return 0
    index = np.unravel_index(focus, output.shape)[-value.ndim :]
    return int(np.ravel_multi_index(index, value.shape, mode="clip"))


def evidence_of(
    content: Content, position: int, mismatch: Mismatch | None, answer: Value
) -> list[Excerpt]:
    """Of one data set: the output at fault or else all of them, and then the inputs."""
    names = [info.name for info in content.model.graph.output]
    found, focus, expected = [], 0, None
    if mismatch and mismatch.actual is not None:
        name, actual, bad = names[mismatch.output or 0], mismatch.actual, mismatch.bad
        if bad is not None:
            actual, focus = actual.reshape(bad.shape), int(np.argmax(bad))
        if (expected := mismatch.expected) is not None:
            found.append(_excerpt("expected", name, expected, focus, bad))
        found.append(_excerpt("actual", name, actual, focus, bad))
        if bad is not None and bad.size > 1:
            found[-1]["map"] = _map(bad)
    else:
        given = answer if isinstance(answer, list | tuple) else ()
        for role, values in (("expected", content.data_sets[position].outputs), ("actual", given)):
            items = [item for pair in zip(names, values, strict=False) for item in _items(*pair)]
            found += (_excerpt(role, *item) for item in items[:MOST_TENSORS])
    for role, name, value in list(_inputs(content, position))[:MOST_TENSORS]:
        found.append(_excerpt(role, name, value, _source_of(focus, expected, value)))
    return found

"""Weights in the panels of csrc/tuned/vector/dense.h. Packing loses nothing, so an initializer is
held only in that form, and is unpacked if a run needs the model as it was written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.element_types import BY_DTYPE, Array
from .ending import PANEL

_CACHE_LINE = 64


def _aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return np.ndarray(shape, dtype, memory, start)


def to_panels(columns: Array) -> Array:
    """(columns, depth) as (panels, depth, PANEL), with zeros to fill the last."""
    count, depth = columns.shape
    whole, rest = divmod(count, PANEL)
    panels = _aligned((whole + (rest > 0), depth, PANEL), columns.dtype)
    panels[:whole] = columns[: count - rest].reshape(whole, PANEL, depth).transpose(0, 2, 1)
    if rest:
        panels[whole] = 0
        panels[whole, :, :rest] = columns[count - rest :].T
    return panels


def _from_panels(panels: Array, count: int) -> Array:
    return panels.transpose(0, 2, 1).reshape(-1, panels.shape[1])[:count]


def offset_of(dtype: Any) -> int:
    """What is taken from codes of this type so that they fit int8."""
    return 128 if dtype == np.uint8 else 0


def signed(codes: Array) -> Array:
    return (
        (codes ^ 0x80).view(np.int8)
        if offset_of(codes.dtype)
        else codes.astype(np.int8, copy=False)
    )


def _unsigned(codes: Array, dtype: Any) -> Array:
    return codes.view(np.uint8) ^ 0x80 if offset_of(dtype) else codes.astype(dtype)


@dataclass(frozen=True)
class Weights:
    """A constant, and how a product reads it."""

    slot: int
    axes: tuple[int, ...]  # the filters' axis, and then those that are summed over
    segments: int = 1  # into which that sum falls
    in_words: bool = False  # are four codes to share a word?

    def pack(self, array: Array) -> tuple[Array, Callable[[], Array]]:
        """The panels, and a function that gives the array back from them."""
        dtype, moved = array.dtype, array.transpose(self.axes)
        shape, is_codes = moved.shape, BY_DTYPE[dtype].is_integer
        columns = (signed(moved) if is_codes else moved).reshape(shape[0], -1)
        length = columns.shape[1] // self.segments
        if self.in_words:
            padded = np.zeros((shape[0], self.segments, -(-length // 4) * 4), np.int8)
            padded[..., :length] = columns.reshape(shape[0], self.segments, length)
            columns = padded.view(np.int32).reshape(shape[0], -1)
        panels = to_panels(columns)

        def unpack() -> Array:
            flat = _from_panels(panels, shape[0])
            if self.in_words:
                codes = np.ascontiguousarray(flat).view(np.int8)
                flat = codes.reshape(shape[0], self.segments, -1)[..., :length]
            flat = _unsigned(flat, dtype) if is_codes else flat
            return np.ascontiguousarray(flat.reshape(shape).transpose(np.argsort(self.axes)))

        return panels, unpack

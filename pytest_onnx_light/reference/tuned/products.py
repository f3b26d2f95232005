"""Products and convolutions with constant weights become fused nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.element_types import Array
from ..program import OMITTED
from .draft import Draft, Node
from .ending import X_ZERO_POINT, in_whole_panels
from .layout import to_channels_first, to_channels_last
from .operands import Operands, read_operands
from .packing import Weights, offset_of

_CONVOLUTIONS = "Conv", "ConvInteger", "QLinearConv"
_PRODUCTS = "MatMul", "Gemm", "MatMulInteger", "QLinearMatMul"
_WINDOW = "auto_pad", "dilations", "pads", "strides"
_SMALL = 64  # two such weights times two uint8 stay within int16
_FEWEST_FILTERS = 4  # fewer leave most of a panel empty, and the kernels of single nodes do better


def _code_attributes(codes: Array, axes: tuple[int, ...], zero_points: Array) -> dict[str, Any]:
    offset, depth = offset_of(codes.dtype), codes.size // len(zero_points)
    sums = codes.sum(axes[1:], np.int32) - depth * zero_points
    is_centred = (zero_points == offset).all()
    return {
        "column_sums": in_whole_panels(sums, np.int32),
        "small": int(max(offset - int(codes.min()), int(codes.max()) - offset) <= _SMALL),
        "w_zero_points": None if is_centred else in_whole_panels(zero_points - offset, np.int32),
    }


def _depthwise_attributes(w: Array, zero_points: Array | None) -> dict[str, Any]:
    taps = w.reshape(len(w), -1).T
    if zero_points is None:
        return {"weights": in_whole_panels(taps, np.float32)}
    centred = taps - zero_points.astype(np.int32)
    return {
        "weights": in_whole_panels(centred & 0xFFFF, np.int32),
        "column_sums": in_whole_panels(centred.sum(0), np.int32),
    }


class Products:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.unpackers: dict[int, Callable[[], Array]] = {}  # for the initializers that it drops
        self._panels: dict[Weights, Array] = {}
        self._unpackers: dict[int, Callable[[], Array]] = {}

    def fuse(self) -> None:
        for node in self.draft.nodes(*_PRODUCTS):
            if node.output != OMITTED and not node.get("transA"):
                self._product(node)
        convolutions = [node for node in self.draft.nodes(*_CONVOLUTIONS) if node.output != OMITTED]
        for node in convolutions:
            self._convolution(node, is_alone=len(convolutions) == 1)

    def _dense_attributes(self, found: Operands, segments: int = 1) -> dict[str, Any]:
        w = self.draft.constants[found.w]
        weights = Weights(found.w, found.axes, segments, in_words=found.w_zero_points is not None)
        if weights not in self._panels:
            self._panels[weights], self._unpackers[found.w] = weights.pack(w)
        attributes = found.attributes | {"weights": self._panels[weights]}
        if found.w_zero_points is not None:
            attributes |= _code_attributes(w, found.axes, found.w_zero_points)
        return attributes

    def _add(self, node: Node, op: str, x: int, found: Operands, **attributes: Any) -> Node:
        inputs = [x, OMITTED, OMITTED, OMITTED]
        inputs[X_ZERO_POINT] = found.x_zero_point
        fused = self.draft.add(node, op, inputs, filters=len(found.ending.scale), **attributes)
        fused.ending = found.ending
        return fused

    def _drop_if_unread(self, slot: int) -> None:
        initializers = self.draft.program.constants
        if slot in self._unpackers and slot in initializers and not self.draft.is_read(slot):
            self.unpackers[slot] = self._unpackers[slot]
            del initializers[slot]

    def _product(self, node: Node) -> None:
        found = read_operands(self.draft, node, (0, 1) if node.get("transB") else (1, 0))
        if not found or len(found.ending.scale) < _FEWEST_FILTERS:
            return
        options = self._dense_attributes(found)
        options["channels"] = self.draft.constants[found.w].shape[found.axes[1]]
        options["rank"] = 2 if node.op == "Gemm" and node.schema.version < 29 else None
        self.draft.replace(node, self._add(node, "fused.Product", found.x, found, **options))
        self._drop_if_unread(found.w)

    def _convolution(self, node: Node, is_alone: bool) -> None:
        """One convolution of floats does not repay the Transposes around it."""
        if not (found := read_operands(self.draft, node, (0, 2, 3, 1), floats=not is_alone)):
            return
        w = self.draft.constants[found.w]
        filters, channels, *kernel = w.shape
        groups, dilations = node.get("group"), node.get("dilations", [1, 1])
        if node.get("kernel_shape", kernel) != kernel or len(dilations) != 2:
            return
        if groups == filters > 1 and channels == 1 and node.op != "ConvInteger":
            op, options = "fused.Depthwise", _depthwise_attributes(w, found.w_zero_points)
        elif groups == 1 and filters >= _FEWEST_FILTERS:
            segments = kernel[0] * (1 if dilations[1] == 1 else kernel[1])
            op, options = "fused.Conv", self._dense_attributes(found, segments)
        else:
            return
        options |= {name: node.attributes.get(name) for name in _WINDOW}
        x = to_channels_last(self.draft, node, found.x)
        fused = self._add(node, op, x, found, channels=channels, kernel_shape=kernel, **options)
        to_channels_first(self.draft, node, fused)
        self._drop_if_unread(found.w)

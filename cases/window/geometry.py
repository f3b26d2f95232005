"""Where windows fall: pads, strides, dilations, auto_pad and ceil_mode, for any number of axes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

Ints = Sequence[int]


@dataclass(frozen=True)
class Axis:
    size: int  # of the image
    kernel: int
    stride: int
    dilation: int
    begin: int  # the pads
    end: int
    count: int  # of windows

    @property
    def extent(self) -> int:
        """The padded image, and whatever the last window overhangs."""
        reach = (self.count - 1) * self.stride + span(self.kernel, self.dilation)
        return max(reach, self.begin + self.size + max(self.end, 0))

    def tap(self, k: int) -> slice:
        """Element k of every window, in the padded image."""
        first = k * self.dilation
        return slice(first, first + self.count * self.stride, self.stride)


def span(kernel: int, dilation: int) -> int:
    return (kernel - 1) * dilation + 1


def split(total: int, auto_pad: str) -> tuple[int, int]:
    """An odd pixel of padding goes to the end for SAME_UPPER, and else to the beginning."""
    begin = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return begin, total - begin


def same_would_crop(sizes: Ints, kernel: Ints, attributes: Mapping[str, Any]) -> bool:
    """Do strides leave so many pixels over that a negative SAME padding would move the windows?"""
    steps = {key: attributes[key] for key in ("strides", "dilations") if key in attributes}
    return attributes.get("auto_pad", "").startswith("SAME") and any(
        (-(-size // stride) - 1) * stride + span(taps, dilation) - size < -1
        for size, taps, stride, dilation, *_ in _per_axis(sizes, kernel, **steps)
    )


def _view(canvas: Array, spatial: Iterable[slice]) -> Array:
    index: Any = (..., *spatial)
    return np.asarray(canvas[index])


def _per_axis(
    sizes: Ints, kernel_shape: Ints, strides: Ints = (), dilations: Ints = (), pads: Ints = ()
) -> Iterator[tuple[int, ...]]:
    rank = len(sizes)
    ones, pads = [1] * rank, pads or [0] * 2 * rank
    columns = sizes, kernel_shape, strides or ones, dilations or ones, pads[:rank], pads[rank:]
    return zip(*columns, strict=True)


@dataclass(frozen=True)
class Windows:
    axes: list[Axis]

    @classmethod
    def over(
        cls,
        sizes: Ints,
        kernel_shape: Ints,
        auto_pad: str = "NOTSET",
        ceil_mode: int = 0,
        **steps: Ints,
    ) -> "Windows":
        """The windows over an image of these sizes."""
        axes = []
        for size, kernel, stride, dilation, begin, end in _per_axis(sizes, kernel_shape, **steps):
            if auto_pad.startswith("SAME"):
                total = (-(-size // stride) - 1) * stride + span(kernel, dilation) - size
                begin, end = split(max(total, 0), auto_pad)
            moves, rest = divmod(begin + size + end - span(kernel, dilation), stride)
            count = moves + 1
            # ceil_mode adds a partial window, unless that would start in the end's padding.
            if ceil_mode and auto_pad == "NOTSET" and rest and count * stride < begin + size:
                count += 1
            axes.append(Axis(size, kernel, stride, dilation, begin, end, count))
        return cls(axes)

    @classmethod
    def transposed(
        cls,
        counts: Ints,
        kernel_shape: Ints,
        auto_pad: str = "NOTSET",
        output_padding: Ints = (),
        output_shape: Ints = (),
        **steps: Ints,
    ) -> "Windows":
        """That many windows, over the image that they make."""
        axes = []
        for i, row in enumerate(_per_axis(counts, kernel_shape, **steps)):
            count, kernel, stride, dilation, begin, end = row
            extra = output_padding[i] if output_padding else 0
            full = stride * (count - 1) + extra + span(kernel, dilation)
            if output_shape:
                begin, end = split(full - output_shape[i], auto_pad)
            elif auto_pad.startswith("SAME"):
                begin, end = split(full - count * stride, auto_pad)
            if begin < 0:
                raise ValueError("the text gives no meaning to a negative padding at the start")
            axes.append(Axis(full - begin - end, kernel, stride, dilation, begin, end, count))
        return cls(axes)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(axis.count for axis in self.axes)

    def within_padding(self) -> Array:
        """How many elements of each window lie in the padded image, and do not overhang it."""
        canvas = np.zeros([axis.extent for axis in self.axes])
        canvas[tuple(slice(axis.begin + axis.size + axis.end) for axis in self.axes)] = 1
        return np.asarray(sum(self._taps(canvas)))

    def _canvas(self, like: Array, fill: Any) -> tuple[Array, Array]:
        """The padded image, and a view of the image in it."""
        canvas = np.full((*like.shape[:2], *(axis.extent for axis in self.axes)), fill, like.dtype)
        return canvas, _view(canvas, (slice(a.begin, a.begin + a.size) for a in self.axes))

    def _taps(self, canvas: Array) -> list[Array]:
        kernel = np.ndindex(*(axis.kernel for axis in self.axes))
        return [_view(canvas, map(Axis.tap, self.axes, index)) for index in kernel]

    def gather(self, x: Array, fill: Any = 0) -> Array:
        """(N, C, *sizes) to (N, C, elements of a window, *counts)."""
        canvas, image = self._canvas(x, fill)
        image[...] = x
        return np.stack(self._taps(canvas), 2)

    def scatter(self, columns: Array, fill: Any = 0) -> Array:
        """The other way, summing where windows overlap."""
        canvas, image = self._canvas(columns, fill)
        for k, tap in enumerate(self._taps(canvas)):
            tap += columns[:, :, k]
        return image

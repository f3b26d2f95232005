"""Operators that work along an axis, on each axis of a batch of images."""

from collections.abc import Iterable, Iterator
from itertools import combinations, cycle, product
from math import inf
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ...normalization.layers import layer, rms
from ...normalization.moments import uneven
from ...sweep import IEEE, Computed, Context, Data, Scenario, fixed, phrase
from ...sweep.enlarging import Enlarger, midsize

BATCHES = {"aligned": (2, 16, 8, 32), "odd": (3, 19, 5, 67)}


def each_axis(
    labels: Iterable[str] = BATCHES, axes: Iterable[int] = range(4)
) -> list[tuple[str, tuple[int, ...], int]]:
    """A name, a shape and an axis, for those axes of those batches."""
    return [(f"{label}_axis_{axis}", BATCHES[label], axis) for label, axis in product(labels, axes)]


@midsize("ReduceSum ReduceMean ReduceMax ReduceMin ReduceL2 ReduceLogSumExp")
def each_set_of_axes(like: Enlarger) -> Iterator[Scenario]:
    sets = [axes for count in (1, 2, 3) for axes in combinations(range(4), count)]
    sign = -1 if like.record.name == "ReduceMax" else 1  # so that a start at 0 wins
    for label, axes in product(BATCHES, sets):
        if label == "odd" or like.record.name in ("ReduceSum", "ReduceMean", "ReduceMax"):
            x = Data(*BATCHES[label], low=2 * sign - 1.5, high=2 * sign + 1.5)
            name = phrase(label, "axes", *map(str, axes))
            yield Scenario(name, x, axes=fixed(axes), keepdims=sum(axes) % 2)


@midsize("ReduceSum ReduceMax ReduceMin CumSum ArgMax")
def wide_integers(like: Enlarger) -> Iterator[Scenario]:
    """Their high and their low halves both count."""
    for name, shape, axis in each_axis(["odd"], (1, 3)):
        x, types = Data(*shape, low=-(2**54), high=2**55), [t.INT64]
        named = {"CumSum": {"axis": fixed(axis)}, "ArgMax": {"axis": axis}}
        options: Any = named.get(like.record.name, {"axes": fixed([axis])})
        yield Scenario(f"wide_{name}", x, types=types, **options)


@midsize("Softmax LogSoftmax LpNormalization")
def normalizations(like: Enlarger) -> Iterator[Scenario]:
    for name, shape, axis in each_axis():
        yield Scenario(name, Data(*shape), axis=axis)


@midsize("Softmax LogSoftmax")
def masked_blocks(like: Enlarger) -> Iterator[Scenario]:
    """A running maximum starts at -inf, and whole blocks of a padded row may stay there."""

    def padded(context: Context) -> Array:
        kept = [(0, 1), (298, 300), (0, 64), (64, 300), (128, 192), (259, 300), (0, 300)]
        places = np.arange(300)
        mask = np.array([(start <= places) & (places < end) for start, end in kept])
        return np.where(mask, context.draws.uniform(mask.shape, -3, 3), -inf)

    for type_ in (t.FLOAT32, t.FLOAT16):
        yield Scenario("masked_blocks", Computed(padded), types=[type_], tags=IEEE)


@midsize("ArgMax ArgMin")
def searches(like: Enlarger) -> Iterator[Scenario]:
    types = cycle((t.FLOAT32, t.INT32, t.FLOAT32, t.UINT8, t.FLOAT32, t.FLOAT16, t.INT8))
    for (name, shape, axis), last in product(each_axis(), (0, 1)):
        options: dict[str, Any] = {"axis": axis, "select_last_index": last, "keepdims": axis % 2}
        x = Data(*shape, step=0.5)
        yield Scenario(phrase(name, "last" * last), x, types=[next(types)], **options)


@midsize("TopK")
def selections(like: Enlarger) -> Iterator[Scenario]:
    for (label, axis), k, largest in product([("rows", 2), ("middle", 1)], (1, 2, 8, 70), (1, 0)):
        x = Data(*((2, 3, 259) if axis == 2 else (2, 259, 3)), step=0.25)
        name = f"{label}_{'largest' if largest else 'smallest'}_{k}"
        yield Scenario(name, x, fixed([k]), axis=axis, largest=largest)


@midsize("CumSum")
def running_sums(like: Enlarger) -> Iterator[Scenario]:
    axes = each_axis(["odd"], (1, 2, 3))
    for (name, shape, axis), exclusive, reverse in product(axes, (0, 1), (0, 1)):
        name = phrase(name, "exclusive" * exclusive, "reverse" * reverse)
        yield Scenario(name, Data(*shape), fixed(axis), exclusive=exclusive, reverse=reverse)


@midsize("LayerNormalization RMSNormalization")
def trailing_axes(like: Enlarger) -> Iterator[Scenario]:
    make = layer if like.record.name == "LayerNormalization" else rms
    for (name, shape, axis), type_ in product(each_axis(), (t.FLOAT32, t.FLOAT16)):
        options: dict[str, Any] = {"axis": axis, "epsilon": 0.5, "types": [type_]}
        if axis > 1 or (axis and type_ is t.FLOAT32):
            yield make(name, uneven(*shape), shape[axis:], **options)
            if make is layer and type_ is t.FLOAT32:
                yield rms(f"{name}_no_bias", uneven(*shape), shape[axis:], outputs=3, **options)

"""Chains of nodes that move data, which are merged, dropped or known as one operator."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import BOOL, FLOAT32, INT32, INT64

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, inner

TYPES = (FLOAT32, INT32)


def _slice(g: Sketch, x: Any, slot: str) -> Any:
    return g.form(
        slot,
        tail=lambda: g.Slice(x, [1], [END], [1]),
        head=lambda: g.Slice(x, [0], [-1], [1]),
        past_the_end=lambda: g.Slice(x, [-3], [99], [-1]),
        every_other=lambda: g.Slice(x, [0], [END], [1], [2]),
        backwards=lambda: g.Slice(x, [-1], [-END], [1], [-1]),
        other_axis=lambda: g.Slice(x, [1], [3]),
    )


@pattern(TYPES, crossed="first second", weight=2)
def slice_slice(g: Sketch) -> Any:
    return _slice(g, _slice(g, inner(g, 2, (4, 7)), "first"), "second")


@pattern(TYPES, framed=True, weight=2)
def keeps_the_shape(g: Sketch) -> Any:
    """Nodes that do nothing, and others whose output only has their input's shape."""
    x = g.tensor(3, 2)
    a, b, c = x.shape
    y = g.Abs(x)
    ordered = np.arange(b)
    return g.form(
        "as",
        slice=lambda: g.Slice(y, [0], [END], [1]),
        slice_but_last=lambda: g.Slice(y, [0], [-1], [1]),
        slice_stepping=lambda: g.Slice(y, [0], [END], [1], [2]),
        slice_backwards=lambda: g.Slice(y, [END], [-END], [1], [-1]),
        slice_second_axis=lambda: g.Slice(y, [0, 1], [END, END], [0, 2]),
        pad=lambda: g.Pad(y, [0] * 6),
        pad_shifting=lambda: g.Pad(y, [0, 1, 0, 0, -1, 0]),
        slice_and_pad=lambda: g.Pad(g.Slice(y, [1], [END], [1]), [0, 0, 0, 0, 1, 0]),
        slice_and_pad_back=lambda: g.Pad(g.Slice(y, [1], [END], [1]), [0, 1, 0, 0, 0, 0]),
        pad_and_slice=lambda: g.Slice(g.Pad(y, [0, 1, 0, 0, 0, 0]), [0], [-1], [1]),
        roll=lambda: g.Concat(g.Slice(y, [1], [END], [1]), g.Slice(y, [0], [1], [1]), axis=1),
        gather=lambda: g.Gather(y, ordered, axis=1),
        gather_reversed=lambda: g.Gather(y, ordered[::-1], axis=1),
        gather_middle_swapped=lambda: g.Gather(y, [0, *ordered[-2:0:-1], b - 1], axis=1),
        gather_repeating=lambda: g.Gather(y, np.maximum(ordered, 1), axis=1),
        gather_matrix=lambda: g.Gather(y, ordered[None], axis=1),
        expand=lambda: g.Expand(y, [1, b, 1]),
        expand_rank=lambda: g.Expand(y, [1, 1, 1, 1]),
        tile=lambda: g.Tile(y, [1, 1, 1]),
        reshape=lambda: g.Reshape(y, [0, -1, c]),
        transpose=lambda: g.Transpose(y, perm=[0, 1, 2]),
        concat=lambda: g.Concat(y, axis=1),
        concat_empty=lambda: g.Concat(g.weight(a, 0, c), y, axis=1),
        split=lambda: g.Split(y, split=[b], axis=1),
        identity=lambda: g.Identity(g.Identity(y)),
        cast=lambda: g.Cast(y, to=g.type),
        scatter=lambda: g.ScatterND(x, np.arange(a)[:, None], y),
        scatter_reversed=lambda: g.ScatterND(x, np.arange(a)[::-1, None], y),
        scatter_adding=lambda: g.ScatterND(x, np.arange(a)[:, None], y, reduction="add"),
        cumsum_of_one=lambda: g.CumSum(g.Unsqueeze(y, [0]), 0, exclusive=1) + y,
    )


@pattern((FLOAT32,), framed=True)
def window_of_one(g: Sketch) -> Any:
    x = g.tensor(4, 2)
    c, y, one = x.shape[1], g.Sin(x), {"kernel_shape": [1, 1]}
    identity = np.eye(c).reshape(c, c, 1, 1)
    return g.form(
        "as",
        max_pool=lambda: g.MaxPool(y, **one),
        strided_pool=lambda: g.AveragePool(y, strides=[2, 1], **one),
        lp_pool=lambda: g.LpPool(y, **one),
        whole_pool=lambda: g.AveragePool(y, kernel_shape=x.shape[2:]),
        whole_pool_padded=lambda: g.AveragePool(y, kernel_shape=x.shape[2:], pads=[1, 0, 0, 1]),
        mean_of_image=lambda: g.ReduceMean(y, axes=[2, 3], keepdims=0),
        mean_of_other_axes=lambda: g.ReduceMean(y, axes=[1, 3]),
        conv=lambda: g.Conv(y, identity, g.weight(c)),
        conv_reversing=lambda: g.Conv(y, identity[::-1]),
        resize=lambda: g.Resize(y, scales=[1.0] * 4),
        resize_region=lambda: g.Resize(
            y,
            roi=[0.0, 0.0, 0.25, 0.25, 1.0, 1.0, 0.75, 1.0],
            sizes=list(x.shape),
            mode="linear",
            coordinate_transformation_mode="tf_crop_and_resize",
        ),
        resize_twice=lambda: g.Resize(
            g.Resize(y, scales=[1.0, 1.0, 2.0, 1.0], mode="linear"),
            scales=[1.0, 1.0, 0.5, 2.0],
            mode="linear",
        ),
        dropout=lambda: g.Dropout(y, 0.5),
        dropout_not_training=lambda: g.Dropout(y, 0.5, False),
        dropout_mask=lambda: g.Where(g.Dropout(y, 0.5, outputs=2)[1], y, x),
        sum=lambda: g.Sum(y),
        mean_repeating=lambda: g.Mean(y, y, x),
        sum_of_sums=lambda: g.Mean(g.Mean(y, x), x),
    )


@pattern(TYPES, crossed="first second", weight=2)
def reshape_reshape(g: Sketch) -> Any:
    """A 0 copies a size of the node's own input, and so does the axis of a Flatten."""
    a, b, c = g.sizes(3, 2)
    x = g.input(a, 1, b, c)
    y = g.form(
        "first",
        regroup=lambda: g.Reshape(x, [c, 1, a, b]),
        merge=lambda: g.Reshape(x, [-1, 1, 0]),
        flatten=lambda: g.Flatten(x, axis=3),
        squeeze=lambda: g.Squeeze(x, [1]),
        unsqueeze=lambda: g.Unsqueeze(x, [0, -1]),
    )
    return -g.form(
        "second",
        copying=lambda: g.Reshape(y, [0, -1]),
        copying_second=lambda: g.Reshape(y, [-1, 0]),
        flatten=lambda: g.Flatten(y),
        squeeze=lambda: g.Squeeze(y),
        unsqueeze=lambda: g.Unsqueeze(y, [2, 0]),
        unsqueeze_negative=lambda: g.Unsqueeze(y, [-2]),
    )


@pattern(TYPES, weight=2)
def split_concat(g: Sketch) -> Any:
    a, b, c = g.sizes(3)
    x = g.input(a, 3 * b, c)
    parts = g.form(
        "parts",
        split=lambda: g.Split(x, split=[b] * 3, axis=1, outputs=3),
        slices=lambda: [g.Slice(x, [i * b], [i * b + b], [1]) for i in range(3)],
        overlapping=lambda: [g.Slice(x, [i], [i + b], [1]) for i in (0, b - 1, 2 * b)],
        out_of_order=lambda: [g.Slice(x, [i * b], [i * b + b], [-2]) for i in (2, 0, 1)],
        interleaved=lambda: [g.Slice(x, [i], [END], [1], [3]) for i in range(3)],
        one_backwards=lambda: [
            g.Slice(x, [0], [b], [1]),
            g.Slice(x, [2 * b - 1], [b - 1], [1], [-1]),
            g.Slice(x, [2 * b], [END], [1]),
        ],
        gathers=lambda: [g.Gather(x, list(range(i * b, i * b + b)), axis=1) for i in range(3)],
    )
    p, q, r = parts
    return g.form(
        "then",
        used=lambda: p * q - r,
        joined=lambda: -g.Concat(p, q, r, axis=1),
        reordered=lambda: g.Concat(p, r, q, axis=1),
        other_axis=lambda: g.Concat(p, q, r, axis=2),
        two=lambda: g.Concat(p, q, axis=1),
        repeated=lambda: g.Concat(p, p, q, q, r, r, axis=1),
        one_changed=lambda: g.Concat(p, -q, r, axis=1),
        stacked=lambda: g.Concat(*(g.Unsqueeze(part, [2]) for part in parts), axis=2),
    )


@pattern(TYPES, weight=2)
def gathers(g: Sketch) -> Any:
    """Gathers that cover an axis are a Split, and one of a Range is a Slice."""
    a, _, c = g.sizes(3)
    x = g.input(a, 3, c)

    def taken(*indices: Any) -> Any:
        return [-g.Gather(x, index, axis=1) for index in indices]

    def ranged(*limits: int) -> Any:
        return g.Gather(x, g.Range(*(g.constant(n, INT64) for n in limits)), axis=1)

    return g.form(
        "of",
        scalars=lambda: taken(0, 1, 2),
        shuffled=lambda: taken(2, 0, 1),
        negative=lambda: taken(0, -2, -1),
        repeated=lambda: taken(0, 1, 1),
        same_by_two_names=lambda: taken(0, 2, -1),
        vectors=lambda: taken([0], [1], [2]),
        mixed=lambda: taken(0, [1], 2),
        two_axes=lambda: [*taken(0, 1), g.Gather(x, 0, axis=0)],
        with_slice=lambda: [*taken(0), -g.Slice(x, [1], [3], [1])],
        run=lambda: taken([1, 2]),
        run_through_zero=lambda: taken([-1, 0, 1]),
        run_to_end=lambda: taken([-2, -1]),
        range=lambda: ranged(0, 3, 2),
        range_down=lambda: ranged(2, -1, -1),
        range_negative=lambda: ranged(-2, 0, 1),
        range_through_zero=lambda: ranged(-2, 2, 1),
        fed_range=lambda: g.Gather(
            x, g.Range(g.parameter(-2, 0, type=INT64), g.parameter(1, 3, type=INT64), 1), axis=1
        ),
        gather=lambda: g.Gather(g.Gather(x, [2, 0, 1], axis=1), [-1, 0], axis=1),
        gather_after_scalar=lambda: g.Gather(g.Gather(x, 0, axis=0), [0, 0], axis=1),
        unsqueezed=lambda: g.Unsqueeze(g.Gather(x, -1, axis=1), [1]),
        unsqueezed_elsewhere=lambda: g.Unsqueeze(g.Gather(x, 1, axis=1), [2]),
        restacked=lambda: g.Concat(*(g.Unsqueeze(y, [1]) for y in taken(0, 2, 1)), axis=1),
    )


@pattern(TYPES, weight=2)
def concat_neighbour(g: Sketch) -> Any:
    x = g.tensor(3, 2)
    a, b, c = x.shape
    y, z = g.input(a, b, c), g.weight(a, b, c)
    joined = g.Concat(x, y, axis=1)
    return g.form(
        "then",
        concat=lambda: g.Concat(z, joined, axis=1),
        concat_negative_axis=lambda: g.Concat(joined, z, joined, axis=-2),
        concat_other_axis=lambda: g.Concat(joined, g.Concat(y, z, axis=1), axis=2),
        constants_apart=lambda: g.Concat(z, joined, g.weight(a, 1, c), g.weight(a, 2, c), axis=1),
        zeros=lambda: g.Concat(np.zeros((a, 1, c)), joined, np.ones((a, 1, c)), axis=1),
        slice_second=lambda: -g.Slice(joined, [b], [END], [1]),
        slice_across=lambda: g.Slice(joined, [1], [b + 1], [1]),
        slice_stepping=lambda: g.Slice(joined, [0], [END], [1], [b - 1 or 3]),
        slice_backwards=lambda: g.Slice(joined, [b - 1], [-END], [1], [-1]),
        slice_other_axis=lambda: g.Slice(joined, [0], [1], [2]),
        split=lambda: [-part for part in g.Split(joined, split=[b, b], axis=1, outputs=2)],
        split_elsewhere=lambda: g.Split(joined, split=[b + 1, b - 1], axis=1, outputs=2),
        gather=lambda: g.Gather(joined, -b, axis=1),
        factors=lambda: joined * g.weight(2 * b, 1),
    )


@pattern(TYPES, crossed="first second")
def pad_pad(g: Sketch) -> Any:
    def padded(x: Any, slot: str, pads: list[int], number: float) -> Any:
        return g.form(
            slot,
            zeros=lambda: g.Pad(x, pads),
            number=lambda: g.Pad(x, pads, number),
            reflect=lambda: g.Pad(x, pads, mode="reflect"),
            edge=lambda: g.Pad(x, pads, mode="edge"),
            crop=lambda: g.Pad(x, [0, -1, 0, 0]),
            slice=lambda: g.Slice(x, [1], [END], [1]),
        )

    return padded(padded(g.tensor(2, 4), "first", [0, 1, 1, 2], 2.0), "second", [1, 2, 0, 0], 3.0)


@pattern(TYPES)
def expand_neighbour(g: Sketch) -> Any:
    """Broadcasting does the work of an Expand only if the other operand has its shape."""
    a, b, c = g.sizes(3, 2)
    x = g.input(a, 1, c)
    y = g.form(
        "as",
        expand=lambda: g.Expand(x, [a, b, c]),
        tile=lambda: g.Tile(x, [1, b, 1]),
        concat=lambda: g.Concat(*[x] * min(b, 4), axis=1),
        tile_longer_axis=lambda: g.Tile(x, [1, b, 2]),
        fill=lambda: x + g.Cast(g.ConstantOfShape([a, b, 1]), to=g.type),
    )
    return g.form(
        "then",
        whole=lambda: y * g.input(lambda: y.shape),
        narrow=lambda: y * g.input(lambda: y.shape[-1]),
        where=lambda: g.Where(g.input(a, 1, 1, type=BOOL), y, 1.0),
        expand=lambda: g.Expand(y, [2, 1, 1, 1]),
        tile=lambda: g.Tile(y, [2, 1, 2]),
        cumsum=lambda: g.CumSum(y, 1),
        flatten=lambda: g.Flatten(y),
    )


@pattern(TYPES, weight=2)
def pixel_shuffle(g: Sketch) -> Any:
    """A Reshape, a Transpose and a Reshape that may be one operator."""
    n, c, h, w = g.sizes(4)
    c = min(c, 3)
    x = g.input(n, 4 * c, h, w)
    larger = [n, c, 2 * h, 2 * w]

    def shuffled(y: Any, parts: list[int], perm: list[int], shape: list[int]) -> Any:
        return g.Reshape(g.Transpose(g.Reshape(y, parts), perm=perm), shape)

    def to_depth(perm: list[int]) -> Any:
        return shuffled(g.input(*larger), [n, c, h, 2, w, 2], perm, [n, 4 * c, h, w])

    return -g.form(
        "as",
        depth_first=lambda: shuffled(x, [n, 2, 2, c, h, w], [0, 3, 4, 1, 5, 2], larger),
        channels_first=lambda: shuffled(x, [n, c, 2, 2, h, w], [0, 1, 4, 2, 5, 3], larger),
        blocks_turned=lambda: shuffled(x, [n, c, 2, 2, h, w], [0, 1, 4, 3, 5, 2], larger),
        blocks_outside=lambda: shuffled(x, [n, 2, 2, c, h, w], [0, 3, 1, 4, 2, 5], larger),
        oblong=lambda: shuffled(x, [n, c, 4, 1, h, w], [0, 1, 4, 2, 5, 3], larger),
        to_depth=lambda: to_depth([0, 3, 5, 1, 2, 4]),
        to_depth_channels_first=lambda: to_depth([0, 1, 3, 5, 2, 4]),
        channel_shuffle=lambda: shuffled(x, [n, 2, 2 * c, h, w], [0, 2, 1, 3, 4], [n, -1, h, w]),
        shuffle_turning=lambda: shuffled(x, [n, 2, 2 * c, h, w], [0, 2, 1, 4, 3], [n, -1, h, w]),
        there_and_back=lambda: -g.SpaceToDepth(g.DepthToSpace(-x, blocksize=2), blocksize=2),
        back_in_other_mode=lambda: g.SpaceToDepth(
            g.DepthToSpace(x, blocksize=2, mode="CRD"), blocksize=2
        ),
        upsample=lambda: g.Reshape(
            g.Expand(g.Reshape(x, [n, -1, h, 1, w, 1]), [1, 1, 1, 2, 1, 2]), [n, -1, 2 * h, 2 * w]
        ),
        repeat=lambda: g.Reshape(
            g.Expand(g.Reshape(x, [n, -1, 1, h, 1, w]), [1, 1, 2, 1, 2, 1]), [n, -1, 2 * h, 2 * w]
        ),
        focus=lambda: g.Concat(
            *(
                g.Slice(y, [i, j], [END, END], [2, 3], [2, 2])
                for y in [g.input(*larger)]
                for j in (0, 1)
                for i in (0, 1)
            ),
            axis=1,
        ),
    )


@pattern(TYPES, weight=2)
def computed_shape(g: Sketch) -> Any:
    """A shape that is worked out from another, which becomes a constant with 0 and -1."""
    x = g.tensor(3, 2)
    a, b, c = x.shape

    def size(axis: int, of: Any = x) -> Any:
        return g.Unsqueeze(g.Gather(g.Shape(of), axis), [0])

    def reshaped(*sizes: Any) -> Any:
        return g.Reshape(x, g.Concat(*sizes, axis=0))

    rest = g.constant([-1], INT64)
    return -g.form(
        "from",
        first=lambda: reshaped(size(0), rest),
        last=lambda: reshaped(size(-1), rest),
        swapped=lambda: reshaped(size(1), size(0), rest),
        product=lambda: reshaped(size(0) * size(1), size(2)),
        two_unknown=lambda: reshaped(size(1) * size(2), rest),
        another=lambda: reshaped(size(0, g.input(b, 2)), rest),
        transposed=lambda: reshaped(size(0, g.Transpose(x)), rest),
        sliced=lambda: reshaped(g.Slice(g.Shape(x), [1], [END]), rest),
        reversed=lambda: g.Reshape(x, g.Slice(g.Shape(x), [-1], [-END], [0], [-1])),
        start=lambda: reshaped(g.Shape(x, start=-2), rest),
        start_gathered=lambda: reshaped(g.Gather(g.Shape(x, start=1), [0]), rest),
        end_gathered=lambda: reshaped(g.Gather(g.Shape(x, end=-1), [-1]), rest),
        through_int32=lambda: reshaped(g.Cast(g.Cast(size(2), to=INT32), to=INT64), rest),
        size=lambda: reshaped(g.Unsqueeze(g.Size(x), [0]) / size(1), rest),
        half=lambda: g.Slice(x, [0], (size(1) + 1) / 2, [1]),
        negative_quotient=lambda: g.Slice(x, (0 - size(1) - 3) / 4, [END], [1]),
        fill=lambda: (
            g.Cast(g.ConstantOfShape(g.Shape(x), value=np.array([2], np.int64)), to=g.type) * x
        ),
        expand=lambda: g.Expand(g.weight(c), g.Shape(x)) + x,
        expand_where=lambda: g.Expand(
            x, g.Where(g.Equal(s := g.constant([2, -1, b, -1], INT64), -1), 1, s)
        ),
        positions=lambda: x + g.Cast(g.Range(0, g.Gather(g.Shape(x), 2), 1), to=g.type),
        as_number=lambda: x * g.Cast(size(1, g.Concat(x, x, axis=1)), to=g.type),
        after_broadcast=lambda: g.Shape(g.input(a, 1, 1, 1) + x),
        of_nonzero=lambda: g.Shape(g.NonZero(g.Greater(x, 0.0))),
    )


@pattern(TYPES, crossed="part read")
def part_of_shape(g: Sketch) -> Any:
    """Sizes that all differ, read through a Shape that gives only some of them."""
    x = g.input(2, 3, 5, 7)
    part = g.form("part", whole={}, start={"start": 1}, end={"end": -1}, last={"start": -2})
    shape = g.Shape(x, **part)
    size = g.form(
        "read",
        first=lambda: g.Gather(shape, 0),
        last=lambda: g.Gather(shape, [-1]),
        slice=lambda: g.Slice(shape, [1], [2]),
        product=lambda: g.ReduceProd(shape),
    )
    return x * g.Cast(size, to=g.type)


@pattern(TYPES, without="reused_3 exposed")
def sequences(g: Sketch) -> Any:
    """Sequences that an optimiser replaces by the tensors in them."""
    x = g.tensor(3, (1, 3, 1))
    y = g.input(*x.shape)
    return g.form(
        "as",
        item=lambda: g.SequenceAt(g.SequenceConstruct(-x, -y), -1),
        inserted=lambda: g.SequenceAt(g.SequenceInsert(g.SequenceConstruct(x, y), x + y, -1), 1),
        erased=lambda: -g.SequenceAt(g.SequenceErase(g.SequenceConstruct(x, y, -x), 0), 0),
        joined=lambda: g.ConcatFromSequence(g.SequenceConstruct(x, y), axis=1),
        stacked=lambda: g.ConcatFromSequence(g.SequenceConstruct(x, y), axis=-1, new_axis=1),
        unstacked=lambda: g.SequenceAt(g.SplitToSequence(x, axis=1, keepdims=0), 1),
        last_chunk=lambda: g.SequenceAt(g.SplitToSequence(x, 2, axis=1), -1),
        restacked=lambda: g.ConcatFromSequence(
            g.SplitToSequence(x, axis=1, keepdims=0), axis=0, new_axis=1
        ),
    )

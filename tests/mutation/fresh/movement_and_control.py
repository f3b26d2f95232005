"""Bugs in data movement, gather and scatter, sorting, sequences, control flow and strings."""

import re

import numpy as np
from seeding import bug


@bug("Slice", "negative axes and indices")
def slice_backward_start_below_range_is_empty(node):
    """Stepping backward, starts is clamped like ends, to -1, where the text says 0."""
    x, starts, _, axes, steps = (node.input(i) for i in range(5))
    (y,) = node.run()
    if node.version < 13 or steps is None:
        return [y]
    axes = range(starts.size) if axes is None else axes.tolist()
    for axis, start, step in zip(axes, starts.tolist(), steps.tolist(), strict=True):
        if step < 0 and start < -x.shape[axis]:
            y = np.delete(y, slice(None), axis)
    return [y]


@bug("Pad", "window geometry")
def pad_wraps_only_once(node):
    """An index is moved by one period and then clamped, so wide pads repeat the edge."""
    x, pads, _, axes = (node.input(i) for i in range(4))
    if node.attributes["mode"] != b"wrap" or pads is None or x.size == 0 or (pads < 0).any():
        return node.run()
    axes = range(x.ndim) if axes is None else axes.tolist()
    periods = np.array([x.shape[axis] for axis in axes] * 2, pads.dtype)
    once = np.minimum(pads, periods)
    (y,) = node.run([x, once, *node.inputs[2:]])
    return node.run([y, pads - once, *node.inputs[2:]], mode="edge")


@bug("Transpose", "only at size")
def transpose_tiles_miss_the_corner(node):
    """The 16 x 16 tiled path mops up spare rows and spare columns, but not where they meet."""
    (x,) = node.inputs
    (y,) = node.run()
    perm = list(node.attributes.get("perm", range(x.ndim)[::-1]))
    swaps_last_two = x.ndim >= 2 and perm == [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
    if not swaps_last_two or x.dtype.itemsize != 4 or min(x.shape[-2:]) < 16:
        return [y]
    y = y.copy()
    y[..., y.shape[-2] // 16 * 16 :, y.shape[-1] // 16 * 16 :] = 0
    return [y]


@bug("Split", "rounding and ties")
def split_spreads_the_remainder(node):
    """Uneven parts differ by at most one, as numpy's do; only the last should be smaller."""
    x, count = node.inputs[0], node.attributes.get("num_outputs")
    if count is None or node.input(1) is not None:
        return node.run()
    parts = np.array_split(x, count, node.attributes["axis"])
    return [part.copy() for part, name in zip(parts, node.proto.output, strict=False) if name]


@bug("GatherND", "negative axes and indices")
def gathernd_negative_index_forgets_batch_dims(node):
    """A negative index gets the length of axis j, not of axis batch_dims + j."""
    data, indices = node.inputs
    batch, depth = node.attributes.get("batch_dims", 0), indices.shape[-1]
    if not batch or data.size == 0 or indices.size == 0:
        return node.run()
    wrong, right = np.array(data.shape[:depth]), np.array(data.shape[batch : batch + depth])
    moved = np.where(indices < 0, (indices + wrong) % right, indices)
    return node.run([data, moved.astype(indices.dtype)])


@bug("GatherElements", "coinciding sizes")
def gatherelements_rows_follow_index_shape(node):
    """On the last axis, row r of indices reads row r of data, as if their outer shapes matched."""
    data, indices = node.inputs
    if data.ndim < 3 or node.attributes["axis"] % data.ndim != data.ndim - 1 or indices.size == 0:
        return node.run()
    rows = data.reshape(-1, data.shape[-1])[: indices.size // indices.shape[-1]]
    return node.run([rows.reshape(*indices.shape[:-1], -1), indices])


@bug("ScatterND", "attribute pair")
def scatternd_extremes_compare_with_the_input(node):
    """max and min read the old value from data, so the last of repeated indices wins."""
    data, indices, updates = node.inputs
    if node.attributes.get("reduction") not in (b"max", b"min") or updates.size == 0:
        return node.run()
    depth = indices.shape[-1]
    if depth == 0:
        return node.run()
    targets = indices.reshape(-1, depth) % np.array(data.shape[:depth])
    last = list({tuple(target): i for i, target in enumerate(targets.tolist())}.values())
    return node.run([data, targets[last], updates.reshape(-1, *data.shape[depth:])[last]])


@bug("OneHot", "negative axes and indices")
def onehot_adds_depth_before_truncating(node):
    """-1.5 should become -1 and then count from the end; adding depth first makes it -2."""
    indices, *rest = node.inputs
    if node.version < 11 or indices.dtype.kind != "f":
        return node.run()
    return node.run([np.asarray(np.floor(indices)), *rest])


@bug("Unique", "attribute pair")
def unique_unsorted_slices_keep_sorted_counts(node):
    """With an axis and sorted=0, counts are left out of the reordering."""
    outputs = node.run()
    has_counts = len(node.proto.output) == 4 and node.proto.output[3]
    if not has_counts or node.attributes["sorted"] or "axis" not in node.attributes:
        return outputs
    counts = node.run(sorted=1)[-1]
    return [*outputs[:-1], counts]


@bug("TopK", "only at size")
def topk_long_axis_breaks_ties_backward(node):
    """Past 64 elements a heap takes over, and its comparison lets a later equal value in."""
    x, axis = node.inputs[0], node.attributes["axis"]
    if x.shape[axis] <= 64:
        return node.run()
    values, indices = node.run([np.flip(x, axis).copy(), *node.inputs[1:]])
    return [values, x.shape[axis] - 1 - indices]


@bug("SplitToSequence", "attribute pair")
def splittosequence_squeezes_explicit_unit_split(node):
    """A split of 1 is taken for an omitted one, so keepdims=0 applies though it must not."""
    split = node.input(1)
    is_unit = split is not None and split.ndim == 0 and split.item() == 1
    return node.run(node.inputs[:1] if is_unit else None)


@bug("Loop", "optional input")
def loop_early_exit_drops_last_scan_row(node):
    """A counted loop that its condition ends breaks out before storing that iteration's row."""
    count, condition = node.input(0), node.input(1)
    outputs = node.run()
    if count is None or condition is None:
        return outputs
    carried = sum(map(bool, node.proto.output[: len(node.inputs) - 2]))
    scans = [y[:-1] if len(y) < count.item() else y for y in outputs[carried:]]
    return [*outputs[:carried], *scans]


@bug("Scan", "attribute pair")
def scan_reverses_output_after_moving_its_axis(node):
    """A prepended output is flipped along axis 0, wherever scan_output_axes has put time."""
    outputs = node.run()
    axes = node.attributes.get("scan_output_axes")
    directions = node.attributes.get("scan_output_directions")
    if not axes or not directions or not all(node.proto.output):
        return outputs
    first = len(outputs) - len(axes)
    for i, (axis, direction) in enumerate(zip(axes, directions, strict=True), first):
        if direction and outputs[i].size:
            outputs[i] = np.flip(np.flip(outputs[i], axis), 0).copy()
    return outputs


@bug("StringSplit", "attribute value")
def stringsplit_delimiter_is_a_character_set(node):
    """find_first_of in place of find: each character of a longer delimiter splits alone."""
    (x,) = node.inputs
    delimiter = node.attributes.get("delimiter", b"").decode()
    limit = node.attributes.get("maxsplit", -1)
    if len(delimiter) < 2 or limit == 0 or x.size == 0:
        return node.run()
    _, counts = node.run()
    pattern = re.compile(f"[{re.escape(delimiter)}]")
    rows = [
        pattern.split(text, max(limit, 0)) if text else [""] * int(count)
        for text, count in zip(x.flat, counts.flat, strict=True)
    ]
    width = max(map(len, rows))
    y = np.array([row + [""] * (width - len(row)) for row in rows], object)
    counts = np.array([len(row) for row in rows], np.int64)
    return [y.reshape(*x.shape, width), counts.reshape(x.shape)]

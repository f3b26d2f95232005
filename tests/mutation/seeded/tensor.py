"""Seeded bugs in operators that move or convert data."""

import numpy as np
from onnx import TensorProto
from seeding import bug
from slips import altered, amended, given, misread, without_tail


@bug("Cast", "rounding")
def cast_to_bfloat16_truncates(node):
    applies = node.attributes["to"] == TensorProto.BFLOAT16 and node.inputs[0].dtype == np.float32
    return altered(node, 0, lambda x: (x.view(np.uint32) >> 16 << 16).view(np.float32), applies)


@bug("Cast", "type")
def cast_to_bool_truncates_first(node):
    applies = node.attributes["to"] == TensorProto.BOOL and node.inputs[0].dtype.kind == "f"
    return altered(node, 0, np.trunc, applies)


@bug("Cast", "integers")
def cast_reads_uint64_as_signed(node):
    (x,) = node.inputs
    if x.dtype == np.uint64 and node.attributes["to"] in (TensorProto.FLOAT, TensorProto.DOUBLE):
        return node.run([x.astype(np.int64)])
    return node.run()


@bug("Cast", "integers")
def cast_parses_int64_as_a_double(node):
    applies = node.inputs[0].dtype == object and node.attributes["to"] == TensorProto.INT64
    return amended(node, lambda y: y.astype(np.float64), applies)


@bug("Cast", "special")
def cast_flushes_float16_subnormals(node):
    return altered(
        node, 0, lambda x: np.where(abs(x) < 2.0**-14, x * 0, x), node.inputs[0].dtype == np.float16
    )


@bug("Slice", "negative")
def slice_backwards_never_reaches_index_zero(node):
    steps = node.input(4)
    if steps is None:
        return node.run()
    ends = node.inputs[2]
    return altered(node, 2, lambda _: np.where((steps < 0) & (ends < -(2**30)), 0, ends))


@bug("Slice", "integers")
def slice_narrows_ends_to_int32(node):
    return altered(node, 2, lambda ends: ends.astype(np.int32))


@bug("Slice", "combination")
def slice_sorts_axes_alone(node):
    return altered(node, 3, np.sort)


@bug("Gather", "degenerate")
def gather_keeps_the_axis_for_a_scalar_index(node):
    return altered(node, 1, np.atleast_1d)


@bug("Gather", "negative")
def gather_wraps_by_the_first_axis(node):
    return altered(node, 1, lambda i: np.where(i < 0, i + len(node.inputs[0]), i))


@bug("Gather", "size")
def gather_keeps_indices_in_16_bits(node):
    return altered(node, 1, lambda i: i.astype(np.int16))


@bug("GatherElements", "type")
def gatherelements_int32_forgets_negative_indices(node):
    return altered(node, 1, lambda i: np.maximum(i, 0), node.inputs[1].dtype == np.int32)


@bug("GatherElements", "coincidence")
def gatherelements_strides_data_as_indices(node):
    data, indices = node.inputs
    shape = list(indices.shape)
    shape[node.attributes["axis"]] = data.shape[node.attributes["axis"]]
    return altered(node, 0, lambda x: np.resize(x, shape))


@bug("GatherND", "combination")
def gathernd_wraps_without_batch_dims(node):
    data, indices = node.inputs
    return altered(node, 1, lambda i: np.where(i < 0, i + data.shape[: indices.shape[-1]], i))


@bug("ScatterElements", "type")
def scatterelements_float16_ignores_reduction(node):
    return misread(node, node.inputs[0].dtype == np.float16, reduction=None)


@bug("ScatterND", "negative")
def scatternd_clamps_negative_indices(node):
    return altered(node, 1, lambda i: np.maximum(i, 0))


@bug("Pad", "negative")
def pad_ignores_negative_pads(node):
    return altered(node, 1, lambda pads: np.maximum(pads, 0))


@bug("Pad", "opset")
def pad_2_ignores_value(node):
    return misread(node, node.version < 11, value=None)


@bug("Pad", "integers")
def pad_keeps_its_constant_in_a_float(node):
    return altered(
        node, 2, lambda value: value.astype(np.float32), node.inputs[0].dtype == np.int64
    )


@bug("Concat", "degenerate")
def concat_stops_at_an_empty_input(node):
    empty = [i for i, x in enumerate(node.inputs) if i and not x.size]
    return node.run(node.inputs[: empty[0]] if empty else None)


@bug("Split", "opset")
def split_11_ignores_its_attribute(node):
    return misread(node, node.version < 13, split=None)


@bug("Split", "rounding")
def split_spreads_the_remainder(node):
    if parts := node.attributes.get("num_outputs"):
        return np.array_split(node.inputs[0], parts, node.attributes["axis"])
    return node.run()


@bug("Squeeze", "ignored")
def squeeze_11_drops_every_one(node):
    return misread(node, node.version < 13, axes=None)


@bug("Unsqueeze", "negative")
def unsqueeze_resolves_axes_against_one_more_dimension(node):
    return altered(node, 1, lambda axes: np.where(axes < 0, axes + node.inputs[0].ndim + 1, axes))


@bug("Flatten", "degenerate")
def flatten_wraps_an_axis_equal_to_the_rank(node):
    return misread(node, node.attributes["axis"] == node.inputs[0].ndim, axis=0)


@bug("Transpose", "coincidence")
def transpose_skips_when_the_shape_stays(node):
    (x,) = node.inputs
    return amended(node, lambda y: x if y.shape == x.shape else y)


@bug("Transpose", "size")
def transpose_forgets_a_partial_tile(node):
    return amended(node, lambda y: without_tail(y, -1, 32), node.inputs[0].dtype == np.float32)


@bug("Expand", "broadcast")
def expand_trusts_ones_in_the_shape(node):
    shape = node.inputs[1]
    return amended(node, lambda y: y[(..., *(slice(n) for n in shape))])


@bug("Tile", "degenerate")
def tile_repeats_at_least_once(node):
    return altered(node, 1, lambda repeats: np.maximum(repeats, 1), node.version > 1)


@bug("Where", "special")
def where_blends_by_multiplying(node):
    c, x, y = node.inputs
    return amended(node, lambda _: c * x + ~c * y, x.dtype == np.float32)


@bug("Where", "broadcast")
def where_aligns_a_vector_condition_with_rows(node):
    c, x, _ = node.inputs
    return altered(
        node,
        0,
        lambda c: c.reshape(-1, *[1] * (x.ndim - 1)),
        c.shape == x.shape[:1] and c.ndim == 1,
    )


@bug("NonZero", "special")
def nonzero_counts_negative_zero(node):
    (x,) = node.inputs
    return node.run([x.view(np.int32)] if x.dtype == np.float32 else None)


@bug("OneHot", "negative")
def onehot_wraps_any_index(node):
    return altered(
        node, 0, lambda i: i.astype(np.int64) % int(node.inputs[1].item()), node.version > 9
    )


@bug("Range", "rounding")
def range_floors_the_count_of_int64(node):
    start, limit, delta = node.inputs
    return amended(
        node, lambda y: y[: max(((limit - start) // delta).item(), 0)], start.dtype == np.int64
    )


@bug("Trilu", "integers")
def trilu_narrows_k_to_int32(node):
    return altered(node, 1, lambda k: k.astype(np.int32))


@bug("EyeLike", "negative")
def eyelike_takes_the_magnitude_of_k(node):
    return misread(node, k=abs(node.attributes["k"]))


@bug("Unique", "combination")
def unique_sorts_whenever_it_has_an_axis(node):
    return misread(node, given(node, "axis"), sorted=1)


@bug("DepthToSpace", "type")
def depthtospace_bytes_ignore_mode(node):
    return misread(node, node.inputs[0].itemsize == 1, mode=None)


@bug("ConstantOfShape", "degenerate")
def constantofshape_makes_a_vector_for_a_scalar(node):
    return amended(node, np.atleast_1d)


@bug("Compress", "degenerate")
def compress_keeps_what_a_short_condition_omits(node):
    x, condition = node.inputs
    length = x.shape[node.attributes["axis"]] if given(node, "axis") else x.size
    return altered(node, 1, lambda c: np.append(c, [True] * (length - condition.size)))

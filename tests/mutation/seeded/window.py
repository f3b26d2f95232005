"""Seeded bugs in convolutions and pools."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread, through, without_tail


def _swapped_pads(node):
    pads = node.attributes.get("pads")
    return misread(node, pads=pads and pads[len(pads) // 2 :] + pads[: len(pads) // 2])


@bug("Conv", "geometry")
def conv_swaps_leading_and_trailing_pads(node):
    return _swapped_pads(node)


@bug("Conv", "geometry")
def conv_pads_same_lower_as_upper(node):
    return misread(node, node.attributes["auto_pad"] == b"SAME_LOWER", auto_pad="SAME_UPPER")


@bug("Conv", "combination")
def conv_depthwise_ignores_dilations(node):
    return misread(
        node, node.attributes["group"] > 1 and node.inputs[1].shape[1] == 1, dilations=None
    )


@bug("Conv", "combination")
def conv_gives_each_group_the_first_biases(node):
    group = node.attributes["group"]
    return altered(node, 2, lambda b: np.tile(b[: b.size // group], group))


@bug("Conv", "degenerate")
def conv_pointwise_ignores_pads(node):
    return misread(node, set(node.inputs[1].shape[2:]) == {1}, pads=None)


@bug("Conv", "size")
def conv_forgets_a_partial_block_of_channels(node):
    return altered(node, 1, lambda w: without_tail(w, 1, 16))


@bug("Conv", "coincidence")
def conv_swaps_the_strides_of_a_square_kernel(node):
    strides = node.attributes.get("strides")
    return misread(node, len(set(node.inputs[1].shape[2:])) == 1, strides=strides and strides[::-1])


@bug("Conv", "precision")
def conv_multiplies_in_ten_bits(node):
    return through(node, np.float32, np.float16)


@bug("ConvTranspose", "combination")
def convtranspose_grouped_drops_the_bias(node):
    return misread(node, node.attributes["group"] > 1, {2: None})


@bug("ConvTranspose", "geometry")
def convtranspose_swaps_leading_and_trailing_pads(node):
    return _swapped_pads(node)


@bug("ConvTranspose", "size")
def convtranspose_forgets_a_partial_block_of_filters(node):
    return altered(node, 1, lambda w: without_tail(w, 1, 8))


@bug("MaxPool", "type")
def maxpool_int8_pads_with_zero(node):
    x, pads = node.inputs[0], node.attributes.get("pads")
    if x.dtype != np.int8 or not pads:
        return node.run()
    widths = [(0, 0), (0, 0), *np.reshape(pads, (2, -1)).T]
    return amended(node, lambda _: node.run([np.pad(x, widths)], pads=None)[0])


@bug("MaxPool", "coincidence")
def maxpool_indexes_within_a_plane(node):
    return amended(node, lambda i: i % max(np.prod(node.inputs[0].shape[2:]), 1), position=1)


@bug("MaxPool", "size")
def maxpool_keeps_indices_in_16_bits(node):
    return amended(node, lambda i: i.astype(np.uint16), position=1)


@bug("MaxPool", "combination")
def maxpool_3d_ignores_storage_order(node):
    return misread(node, node.inputs[0].ndim == 5, storage_order=None)


@bug("AveragePool", "combination")
def averagepool_same_never_counts_padding(node):
    return misread(node, node.attributes["auto_pad"].startswith(b"SAME"), count_include_pad=None)


@bug("AveragePool", "geometry")
def averagepool_is_global_when_the_kernel_fits_the_input(node):
    return misread(
        node, tuple(node.attributes["kernel_shape"]) == node.inputs[0].shape[2:], pads=None
    )


@bug("LpPool", "negative")
def lppool_p1_skips_the_magnitude(node):
    (x,) = node.inputs
    if node.attributes["p"] != 1:
        return node.run()
    return [node.run([x * (x > 0)])[0] - node.run([x * (x < 0)])[0]]


@bug("LpPool", "geometry")
def lppool_ignores_ceil_mode(node):
    return misread(node, ceil_mode=None)


@bug("GlobalAveragePool", "size")
def globalaveragepool_forgets_a_partial_block(node):
    return altered(
        node,
        0,
        lambda x: without_tail(x.reshape(*x.shape[:2], -1), 2, 64).reshape(x.shape),
        node.inputs[0].size,
    )


@bug("GlobalMaxPool", "default")
def globalmaxpool_starts_from_zero(node):
    return amended(node, lambda y: np.maximum(y, 0))


@bug("MaxUnpool", "ignored")
def maxunpool_ignores_pads(node):
    return misread(node, pads=None)


@bug("Col2Im", "geometry")
def col2im_swaps_leading_and_trailing_pads(node):
    return _swapped_pads(node)


@bug("DeformConv", "combination")
def deformconv_ignores_the_mask_with_offset_groups(node):
    return misread(node, node.attributes["offset_group"] > 1, {4: None})

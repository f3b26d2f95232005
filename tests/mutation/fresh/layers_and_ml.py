"""Bugs in convolutions, pools, images, quantisation, products, LSTM, Attention and ai.onnx.ml."""

import numpy as np
from onnx import numpy_helper
from seeding import bug


@bug("Conv", "coinciding sizes")
def conv_depthwise_multiplier_interleaves_channels(node):
    """With one channel a group, filter m reads channel m % C, not m // multiplier."""
    x, w, *rest = node.inputs
    group = node.attributes["group"]
    if group == 1 or group != x.shape[1] or len(w) <= group:
        return node.run()
    return node.run([x.take(np.arange(len(w)) % group, 1), w, *rest], group=len(w))


@bug("ConvTranspose", "attribute pair")
def convtranspose_bias_misses_output_padding(node):
    """Whatever output_padding adds beyond the last tap is filled with 0, after the bias."""
    (y,) = node.run()
    extra = node.attributes.get("output_padding")
    is_explicit = node.attributes["auto_pad"] == b"NOTSET" and "output_shape" not in node.attributes
    if node.input(2) is None or not extra or not is_explicit:
        return [y]
    y = y.copy()
    ends = node.attributes.get("pads", [0] * 2 * len(extra))[len(extra) :]
    for axis, (added, cut) in enumerate(zip(extra, ends, strict=True), 2):
        if added > cut:
            np.moveaxis(y, axis, 0)[cut - added :] = 0
    return [y]


@bug("MaxPool", "per-type code path")
def maxpool_int8_pads_with_zero(node):
    """The 8-bit kernel fills its border with 0, which suits uint8 alone."""
    (x,) = node.inputs
    outputs = node.run()
    pads = node.attributes.get("pads", [])
    if x.dtype != np.int8 or len(outputs) > 1 or not any(pads) or x.size == 0:
        return outputs
    rank = x.ndim - 2
    padded = np.pad(x, [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:], strict=True)])
    (y,) = node.run([padded], pads=None)
    return [y[tuple(map(slice, outputs[0].shape))].copy()]


@bug("AveragePool", "attribute pair")
def averagepool_auto_pad_is_never_counted(node):
    """The divisor is clipped to the pads attribute, which auto_pad leaves at zero."""
    is_same = node.attributes["auto_pad"].startswith(b"SAME")
    if not is_same or not node.attributes.get("count_include_pad"):
        return node.run()
    return node.run(count_include_pad=0)


@bug("Resize", "attribute pair")
def resize_antialias_ignores_cubic_coefficient(node):
    """The antialiasing filter is built with the default coefficient."""
    return node.run(cubic_coeff_a=None) if node.attributes.get("antialias") else node.run()


@bug("GridSample", "window geometry")
def gridsample_reflects_only_once(node):
    """A point more than one image away is mirrored once and then clamped."""
    x, grid = node.inputs
    if node.attributes["padding_mode"] != b"reflection":
        return node.run()
    wide = grid.astype(np.float64)
    return node.run([x, np.where(np.isfinite(wide), wide.clip(-3, 3), wide).astype(grid.dtype)])


@bug("NonMaxSuppression", "optional input")
def nonmaxsuppression_omitted_threshold_is_zero(node):
    """Without score_threshold, boxes with negative scores are still removed."""
    if node.input(4) is not None:
        return node.run()
    below_zero = np.array([-np.finfo(np.float32).tiny], np.float32)
    return node.run([*(node.input(i) for i in range(4)), below_zero])


@bug("QuantizeLinear", "rounding and ties")
def quantizelinear_rounds_after_adding_zero_point(node):
    """The per-tensor kernel rounds x / scale + zero_point, so an odd zero point flips ties."""
    x, scale, zero = (node.input(i) for i in range(3))
    (y,) = node.run()
    if zero is None or zero.dtype.kind not in "iu" or zero.size != 1 or scale.size != 1:
        return [y]
    if x.dtype != np.float32 or scale.dtype != np.float32 or node.attributes.get("precision"):
        return [y]
    limits = np.iinfo(y.dtype)
    with np.errstate(all="ignore"):
        shifted = np.asarray(x / scale.reshape(()), np.float64) + zero.item()
        rounded = np.asarray(np.rint(shifted).clip(limits.min, limits.max)).astype(y.dtype)
        return [np.where(shifted % 1 == 0.5, rounded, y)]


@bug("DequantizeLinear", "ignored attribute")
def dequantizelinear_infers_block_size(node):
    """The block size is worked out from the shapes, which misleads when the last is short."""
    x, scale = node.inputs[:2]
    if not node.attributes.get("block_size") or x.size == 0 or scale.ndim != x.ndim or not x.ndim:
        return node.run()
    axis = node.attributes["axis"]
    return node.run(block_size=-(-x.shape[axis] // scale.shape[axis]))


@bug("MatMulInteger", "per-type code path")
def matmulinteger_pair_sums_saturate(node):
    """uint8 by int8 adds neighbouring products in saturating int16, as vpmaddubsw does."""
    a, b = node.inputs[:2]
    (y,) = node.run()
    if (a.dtype, b.dtype) != (np.uint8, np.int8) or min(a.ndim, b.ndim) < 2:
        return [y]
    lost = np.zeros(y.shape, np.int64)
    # Only whole vectors of 32 bytes take the instruction; the tail is exact.
    for k in range(0, a.shape[-1] // 32 * 32, 2):
        pair = a[..., k : k + 2].astype(np.int64) @ b[..., k : k + 2, :].astype(np.int64)
        lost += pair - pair.clip(-(2**15), 2**15 - 1)
    return [(y - lost).astype(y.dtype)]


@bug("Gemm", "broadcasting")
def gemm_column_bias_of_square_result_read_as_row(node):
    """C is classed by its number of elements, and N is tried before M."""
    a, b, c = (node.input(i) for i in range(3))
    columns = b.shape[0 if node.attributes["transB"] else 1]
    if c is None or c.shape != (columns, 1) or node.version < 7:
        return node.run()
    return node.run([a, b, c.reshape(1, columns)])


@bug("Einsum", "attribute value")
def einsum_implicit_output_in_order_of_appearance(node):
    """Without an arrow, the free labels of several operands are not sorted."""
    equation = node.attributes["equation"].decode().replace(" ", "")
    if "->" in equation or len(node.inputs) < 2:
        return node.run()
    free = "".join(c for c in equation if c.isalpha() and equation.count(c) == 1)
    return node.run(equation=f"{equation}->{'...' if '...' in equation else ''}{free}")


@bug("LSTM", "optional input")
def lstm_backward_pass_reuses_forward_peepholes(node):
    """The pointer into P is not advanced for the second direction."""
    peepholes = node.input(7)
    if peepholes is None or len(peepholes) != 2:
        return node.run()
    return node.run([*node.inputs[:7], peepholes[[0, 0]]])


@bug("Attention", "broadcasting")
def attention_rank_3_mask_read_per_batch(node):
    """A mask of (heads, queries, keys) is applied per batch when the two counts agree."""
    query, mask = node.inputs[0], node.input(3)
    if mask is None or mask.ndim != 3 or len(mask) != len(query):
        return node.run()
    return node.run([*node.inputs[:3], mask[:, None], *node.inputs[4:]])


@bug("LabelEncoder", "attribute value")
def labelencoder_first_repeated_key_wins(node):
    """The table is filled by an insert that keeps an existing key; the last one should win."""
    if node.version < 4:
        return node.run()
    reversed_tables = {}
    for name, table in node.attributes.items():
        if name in ("keys_tensor", "values_tensor"):
            reversed_tables[name] = numpy_helper.from_array(numpy_helper.to_array(table)[::-1])
        elif name.startswith(("keys_", "values_")) and table:
            reversed_tables[name] = table[::-1]
    return node.run(**reversed_tables)


@bug("TreeEnsembleRegressor", "precision")
def treeensembleregressor_narrows_double_features(node):
    """Features are compared as float32, so a double just past a threshold lands on it."""
    (x,) = node.inputs
    if x.dtype != np.float64:
        return node.run()
    with np.errstate(all="ignore"):
        return node.run([x.astype(np.float32).astype(np.float64)])

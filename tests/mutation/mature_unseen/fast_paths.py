"""Tuned kernels that start at some size, type or attribute, and are wrong in a corner of it."""

import numpy as np
from faults import fast_path
from triggers import integers, normal, trigger


def _is_float(x, rank):
    return x.dtype == np.float32 and x.ndim == rank and x.size > 0


def _before_the_tail(x, lanes):
    return np.arange(x.size).reshape(x.shape) < x.size - x.size % lanes


@fast_path(
    "Conv",
    trigger(
        "y = Conv<group=8, dilations=[2,2], pads=[2,2,2,2]>(x, w)",
        {"x": normal(1, 8, 5, 16)},
        w=normal(8, 1, 3, 3),
    ),
)
def dilated_depthwise_guards_one_border_column(node):
    """The 3x3 kernel checks bounds in its outermost columns only. Others read the adjacent row."""
    (y,), (x, w) = node.run(), node.inputs[:2]
    if not _is_float(x, 4) or w.shape[1:] != (1, 3, 3) or x.shape[1] < 8 or x.shape[3] < 16:
        return [y]
    top, left, bottom, right = node.attributes.get("pads", [0] * 4)
    if not 1 < max(left, right) <= node.attributes.get("dilations", [1, 1])[1]:
        return [y]
    memory, width = np.pad(x.ravel(), (left, right)), x.shape[3]
    rows = memory[np.arange(0, x.size, width)[:, None] + np.arange(left + width + right)]
    inputs = [rows.reshape(*x.shape[:3], -1), *node.inputs[1:]]
    y[..., 1:-1] = node.run(inputs, pads=[top, 0, bottom, 0])[0][..., 1:-1]
    return [y]


@fast_path(
    "Conv",
    trigger(
        "y = Conv<strides=[2,1,1]>(x, w)", {"x": normal(1, 8, 4, 4, 4)}, w=normal(8, 8, 1, 3, 3)
    ),
)
def flat_volume_kernel_walks_every_slice(node):
    """A kernel of depth 1 runs as a 2-D one on slice after slice, without the stride in depth."""
    (y,), (x, w) = node.run(), node.inputs[:2]
    if not _is_float(x, 5) or w.shape[2] != 1 or w.shape[1] < 8:
        return [y]
    depth, *plane = node.attributes.get("strides", [1, 1, 1])
    if depth == 1 or any(node.attributes.get("pads", [0])[::3]):
        return [y]
    return [node.run([x[:, :, : y.shape[2]], *node.inputs[1:]], strides=[1, *plane])[0]]


@fast_path(
    "MatMulInteger",
    trigger(
        "y = MatMulInteger(a, b, az, bz)",
        {"a": integers(np.uint8, 4, 18)},
        b=integers(np.uint8, 18, 16),
        az=np.uint8(120),
        bz=np.uint8(131),
    ),
)
def zero_point_product_counts_packed_depth(node):
    """K is padded to fours for the dot product, and the term K * za * zb takes the padded K."""
    (y,), (a, b), za, zb = node.run(), node.inputs[:2], node.input(2), node.input(3)
    if za is None or zb is None or za.size != 1 or zb.size != 1 or b.ndim != 2:
        return [y]
    if a.shape[-1] >= 16 and b.shape[1] >= 8:
        y += -a.shape[-1] % 4 * za.item() * zb.item()
    return [y]


@fast_path(
    "ConvInteger",
    trigger(
        "y = ConvInteger<pads=[1,1,1,1]>(x, w)",
        {"x": integers(np.int8, 1, 16, 4, 4)},
        w=integers(np.int8, 4, 16, 3, 3),
    ),
)
def signed_input_is_shifted_without_its_padding(node):
    """int8 pixels and their zero point gain 128 for a u8 by s8 product. The padding does not."""
    (y,), (x, w), xz, wz = node.run(), node.inputs[:2], node.input(2), node.input(3)
    if x.dtype != np.int8 or w.dtype != np.int8 or x.ndim != 4 or w.shape[1] < 16:
        return [y]
    if not x.size or not y.size or (wz is not None and wz.any()):
        return [y]
    (inside,) = node.run([np.ones_like(x), w])
    outside = w.sum((1, 2, 3), np.int32)[:, None, None] - inside
    return [y + outside * (128 if xz is not None and xz.item() < 0 else -128)]


@fast_path(
    "Gemm",
    trigger("y = Gemm<transB=1>(a, b, c)", {"a": normal(1, 1024)}, b=normal(4, 1024), c=normal(4)),
)
def split_depth_adds_bias_in_both_halves(node):
    """With too few outputs to share, two threads halve a long K, and each starts from beta * C."""
    (y,), a, c = node.run(), node.inputs[0], node.input(2)
    depth = a.shape[-2 if node.attributes["transA"] and a.ndim > 1 else -1]
    if y.dtype != np.float32 or c is None or depth < 1024 or y.size > 64:
        return [y]
    return node.run(beta=2 * node.attributes["beta"])


@fast_path(
    "MaxPool", trigger("y = MaxPool<kernel_shape=[2,2]>(x)", {"x": integers(np.int8, 1, 12, 4, 4)})
)
def half_vector_of_signed_channels_pools_unsigned(node):
    """After the blocks of 16 channels comes a step of 8, which still has the uint8 maximum."""
    outputs, x = node.run(), node.inputs[0]
    if x.dtype == np.int8 and x.ndim == 4 and len(outputs) == 1 and x.shape[1] % 16 >= 8:
        start = x.shape[1] // 16 * 16
        (unsigned,) = node.run([x[:, start : start + 8].view(np.uint8)])
        outputs[0][:, start : start + 8] = unsigned.view(np.int8)
    return outputs


@fast_path("LogSoftmax", trigger("y = LogSoftmax(x)", {"x": normal(2, 128) * 30}))
def long_log_softmax_takes_log_of_softmax(node):
    """Long rows share the vector kernel of Softmax, whose exponential flushes denormals to 0."""
    (y,), x = node.run(), node.inputs[0]
    rows = x.dtype == np.float32 and x.ndim and node.attributes["axis"] in (-1, x.ndim - 1)
    if rows and x.shape[-1] >= 128:
        y[y < np.log(np.finfo(np.float32).tiny)] = -np.inf
    return [y]


@fast_path(
    "ReduceSumSquare",
    trigger("y = ReduceSumSquare(x, axes)", {"x": normal(4, 3, 32)}, axes=[0, 2]),
)
def two_pass_sum_of_squares_squares_twice(node):
    """Long rows are reduced first, and the same kernel then takes the axes apart from them."""
    (y,), x = node.run(), node.inputs[0]
    axes = node.attributes.get("axes", node.input(1))
    if x.dtype != np.float32 or x.ndim < 3 or not x.size or axes is None:
        return [y]
    outer, inner = {int(axis) % x.ndim for axis in np.ravel(axes)}, []
    while (axis := x.ndim - 1 - len(inner)) in outer:
        outer.remove(axis)
        inner.append(axis)
    if not outer or np.prod([x.shape[axis] for axis in inner]) < 32:
        return [y]
    rows = np.square(x).sum(tuple(inner), keepdims=True)
    return [np.square(rows).sum(tuple(outer)).reshape(y.shape)]


@fast_path(
    "Resize",
    trigger(
        'y = Resize<mode="linear">(x, , , sizes)', {"x": normal(1, 2, 12, 32)}, sizes=[1, 2, 8, 24]
    ),
)
def bilinear_row_cache_survives_a_skipped_row(node):
    """The lower cached row becomes the upper one after a step of two rows, as after one of one."""
    (y,), x, attributes = node.run(), node.inputs[0], node.attributes
    if not _is_float(x, 4) or attributes["mode"] != b"linear" or attributes.get("antialias"):
        return [y]
    if attributes.get("coordinate_transformation_mode") == b"tf_crop_and_resize":
        return [y]
    if y.shape[:2] != x.shape[:2] or y.shape[3] < 16 or not 1 < y.shape[2] < x.shape[2]:
        return [y]
    ramp = np.zeros_like(x) + np.arange(x.shape[2], dtype=x.dtype)[:, None]
    upper = node.run([ramp, *node.inputs[1:]])[0][0, 0, :, 0].round(3).astype(int)
    stale, cached = upper[1:][np.diff(upper) == 2], x.copy()
    cached[:, :, stale] = x[:, :, stale - 1]
    return node.run([cached, *node.inputs[1:]])


@fast_path(
    "LSTM",
    trigger(
        "y, yh, yc = LSTM<hidden_size=8>(x, w, r, , lengths)",
        {"x": normal(3, 4, 2), "lengths": np.int32([3, 1, 2, 3])},
        w=normal(1, 32, 2),
        r=normal(1, 32, 8) / 4,
    ),
)
def batched_lstm_cell_outruns_short_sequences(node):
    """A batch steps together to its longest length. H is masked for ended rows, but C is not."""
    outputs, (x, _, r), lengths = node.run(), node.inputs[:3], node.input(4)
    if not _is_float(x, 3) or lengths is None or len(lengths) < 4 or r.shape[2] % 8:
        return outputs
    if node.attributes["direction"] == b"forward" and any(node.proto.output[2:]):
        longest = np.full_like(lengths, lengths.max())
        outputs[-1] = node.run([*node.inputs[:4], longest, *node.inputs[5:]])[-1]
    return outputs


@fast_path("PRelu", trigger("y = PRelu(x, s)", {"x": normal(1, 8, 4, 4)}, s=normal(8, 1, 1) + 1))
def blocked_prelu_takes_a_maximum(node):
    """Blocks of 8 channels compute max(x, slope * x), which holds for slopes up to 1 only."""
    (y,), (x, slope) = node.run(), node.inputs
    if not _is_float(x, 4) or x.shape[1] % 8 or slope.shape[-3:] != (x.shape[1], 1, 1):
        return [y]
    return [np.where(slope > 1, np.maximum(x, slope * x), y)]


@fast_path("Less", trigger("y = Less(x, limit)", {"x": np.arange(32) * 10**8}, limit=10**9))
def emulated_long_comparison_signs_low_halves(node):
    """int64 lanes are compared in halves, and the lower halves as signed numbers too."""
    (y,), (a, b) = node.run(), node.inputs
    if a.dtype != np.int64 or y.size < 32 or (a.shape != b.shape and 1 not in (a.size, b.size)):
        return [y]
    halves = np.where(a >> 32 == b >> 32, a.astype(np.int32) < b.astype(np.int32), y)
    return [np.where(_before_the_tail(y, 4), halves, y)]


@fast_path("Floor", trigger("y = Floor(x)", {"x": normal(64) * 1e10}))
def vector_floor_goes_through_int32(node):
    """Whole vectors are truncated to int32 and back, so that what does not fit becomes INT_MIN."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype == np.float32 and x.size >= 64:
        y[~(np.abs(x) < 2**31) & _before_the_tail(x, 8)] = -(2**31)
    return [y]


@fast_path("Sub", trigger("y = Sub(a, b)", {"a": normal(3, 1), "b": normal(3, 37)}))
def swapped_broadcast_tail_is_not_swapped_back(node):
    """A first operand with one value a row changes places. Only the vector loop makes up for it."""
    (y,), (a, b) = node.run(), node.inputs
    per_row = a.size > 1 and a.shape[-1] == 1 and b.shape == y.shape
    if y.dtype == np.float32 and per_row and y.shape[-1] >= 32:
        start = y.shape[-1] // 8 * 8
        y[..., start:] = b[..., start:] - a
    return [y]


@fast_path(
    "Split",
    trigger("y0, y1, y2 = Split<axis=1>(x, sizes)", {"x": normal(2, 64)}, sizes=[32, 16, 16]),
)
def aligned_split_offsets_by_own_width(node):
    """Rows cut into whole vectors find part i at i times its width, as if all were equal."""
    outputs, x = node.run(), node.inputs[0]
    if x.itemsize != 4 or x.ndim < 2 or node.attributes.get("axis") not in (-1, x.ndim - 1):
        return outputs
    widths = [part.shape[-1] for part in outputs]
    if len(widths) < 3 or not x.size or any(width % 8 for width in widths):
        return outputs
    rows = np.arange(0, x.size, x.shape[-1]).reshape(*x.shape[:-1], 1)
    return [x.take(rows + i * w + np.arange(w), mode="wrap") for i, w in enumerate(widths)]


@fast_path(
    "Gather", trigger("y = Gather(x, i)", {"x": normal(8, 16), "i": np.int64([2, 4, 3, 0, 6])})
)
def gather_judges_a_run_by_its_ends(node):
    """Long rows are copied in one piece if the first and last index are as far apart as a run's."""
    x, indices = node.inputs
    axis = node.attributes["axis"] % x.ndim
    if indices.size < 4 or np.prod(x.shape[axis + 1 :]) * x.itemsize < 64:
        return node.run()
    first, last = indices.ravel()[[0, -1]] % x.shape[axis]
    if last - first == indices.size - 1:
        indices = np.arange(first, last + 1, dtype=indices.dtype).reshape(indices.shape)
    return node.run([x, indices])


@fast_path("TopK", trigger("y, yi = TopK(x, k)", {"x": normal(2, 256) - 2}, k=[32]))
def radix_top_k_reverses_negative_keys(node):
    """A large k of a long row is sorted by bits with the sign flipped, but not the magnitude."""
    outputs, x = node.run(), node.inputs[0]
    if x.dtype != np.float32 or node.attributes["axis"] not in (-1, x.ndim - 1):
        return outputs
    if not x.size or x.shape[-1] < 256 or outputs[0].shape[-1] < 16:
        return outputs
    _, indices = node.run([x.view(np.int32).astype(np.float64), *node.inputs[1:]])
    return [np.take_along_axis(x, indices, -1), indices]


@fast_path(
    "QuantizeLinear",
    trigger(
        "y = QuantizeLinear<axis=1, block_size=16>(x, s)",
        {"x": np.abs(normal(3, 40)) * 20},
        s=np.abs(normal(3, 3)) + 0.25,
    ),
)
def block_scales_stride_omits_partial_block(node):
    """For blocks of whole vectors, a row of scales is taken to be width // block_size long."""
    (x, scale), block = node.inputs[:2], node.attributes.get("block_size", 0)
    if not block or block % 16 or x.ndim < 2 or node.attributes["axis"] not in (-1, x.ndim - 1):
        return node.run()
    if not x.size or x.shape[-1] < block or scale.ndim != x.ndim:
        return node.run()
    *rows, count = scale.shape
    starts = np.arange(scale.size // count).reshape(*rows, 1) * (x.shape[-1] // block)
    return node.run([x, scale.take(starts + np.arange(count)), *node.inputs[2:]])


@fast_path(
    "GridSample",
    trigger("y = GridSample(x, grid)", {"x": normal(1, 8, 3, 3), "grid": normal(1, 4, 4, 2)}),
)
def packed_grid_sample_drops_leading_border(node):
    """Blocks of channels skip a point whose upper left pixel is outside, though others are in."""
    (y,), (x, grid), attributes = node.run(), node.inputs, node.attributes
    linear = attributes["mode"] in (b"linear", b"bilinear")
    if not _is_float(x, 4) or x.shape[1] % 8 or not linear:
        return [y]
    if attributes["padding_mode"] == b"zeros":
        first = -1 if attributes["align_corners"] else 1 / np.array(x.shape[:1:-1]) - 1
        y[np.broadcast_to((grid < first).any(-1)[:, None], y.shape)] = 0
    return [y]


@fast_path("Trilu", trigger("y = Trilu<upper=0>(x, k)", {"x": normal(32, 40)}, k=8))
def tiled_triangle_clears_tiles_without_offset(node):
    """Tiles of 16 on the far side of the main diagonal are cleared unread, whatever k keeps."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype == np.float32 and min(x.shape[-2:]) >= 32:
        rows, columns = np.indices(x.shape[-2:]) // 16
        y[..., columns < rows if node.attributes["upper"] else columns > rows] = 0
    return [y]

"""Kernels for large or well-aligned tensors, each wrong where the plain kernel is right."""

import numpy as np
from faults import fast_path
from triggers import integers, normal, trigger


def _all_are(node, name, value):
    return set(node.attributes.get(name, [1])) == {value}


def _is_dense_conv(node, size):
    x, w = node.inputs[:2]
    return x.dtype == np.float32 and w.shape[2:] == (size, size) and _all_are(node, "dilations", 1)


@fast_path(
    "Conv",
    trigger(
        "y = Conv<group=8, strides=[2,2], pads=[0,0,1,1]>(x, w)",
        {"x": normal(1, 8, 16, 16)},
        w=normal(8, 1, 3, 3),
    ),
)
def depthwise_stride_two_pads_in_front(node):
    """The blocked 3x3 kernel takes TensorFlow's padding, all at the end, to be in front."""
    x, group = node.inputs[0], node.attributes["group"]
    blocked = _is_dense_conv(node, 3) and group == x.shape[1] and group % 8 == 0
    if blocked and _all_are(node, "strides", 2) and node.attributes.get("pads") == [0, 0, 1, 1]:
        return node.run(pads=[1, 1, 0, 0])
    return node.run()


@fast_path(
    "Conv",
    trigger(
        "y = Conv(x, w, b)", {"x": normal(1, 16, 11, 11)}, w=normal(16, 16, 3, 3), b=normal(16)
    ),
)
def winograd_partial_tile_lacks_bias(node):
    """Tiles are 2x2, and the one that hangs over both edges is stored without the bias."""
    (y,), w, bias = node.run(), node.inputs[1], node.input(2)
    winograd = _is_dense_conv(node, 3) and _all_are(node, "strides", 1) and min(w.shape[:2]) >= 16
    if winograd and bias is not None and all(size >= 8 and size % 2 for size in y.shape[2:]):
        y[:, :, -1, -1] -= bias
    return [y]


@fast_path(
    "Conv",
    trigger("y = Conv(x, w, b)", {"x": normal(1, 320, 4, 4)}, w=normal(8, 320, 1, 1), b=normal(8)),
)
def pointwise_bias_for_each_channel_block(node):
    """Each block of 256 input channels adds the bias."""
    (y,), w, bias = node.run(), node.inputs[1], node.input(2)
    if _is_dense_conv(node, 1) and bias is not None and w.shape[1] > 256:
        y += (w.shape[1] - 1) // 256 * bias[:, None, None]
    return [y]


@fast_path(
    "Gemm",
    trigger("y = Gemm<alpha=0.5, transB=1>(a, b)", {"a": normal(4, 300)}, b=normal(16, 300)),
)
def packed_gemm_scales_first_block_only(node):
    """With a transposed B, alpha reaches only the first 256 terms of each sum."""
    a, b = node.inputs[:2]
    alpha = node.attributes["alpha"]
    packed = a.dtype == np.float32 and node.attributes["transB"] and b.shape[1] > 256
    if packed and alpha not in (0, 1):
        b = b.copy()
        b[:, 256:] /= alpha
    return node.run([a, b, *node.inputs[2:]])


@fast_path("MatMul", trigger("y = MatMul(a, b)", {"a": normal(1, 66)}, b=normal(66, 20)))
def row_product_corner_drops_remainder(node):
    """For one row, the columns past the last 16 miss the terms past the last 4."""
    a, b = node.inputs
    if a.dtype == np.float32 and b.ndim == 2 and a.size == len(b) >= 64 and b.shape[1] > 16:
        b = b.copy()
        b[len(b) // 4 * 4 :, b.shape[1] // 16 * 16 :] = 0
    return node.run([a, b])


@fast_path(
    "MatMul", trigger("y = MatMul(a, b)", {"a": normal(2, 4, 16, 16), "b": normal(2, 1, 16, 16)})
)
def batched_product_cycles_shared_heads(node):
    """The threaded path finds B's matrix by a remainder, which suits only outer broadcasts."""
    a, b = node.inputs
    shared = a.ndim == b.ndim == 4 and len(a) == len(b) > 1 and a.shape[1] > b.shape[1] == 1
    if shared and a.shape[2] * a.shape[3] * b.shape[3] >= 4096:
        b = np.resize(b, (*a.shape[:2], *b.shape[2:]))
    return node.run([a, b])


@fast_path(
    "MatMulInteger",
    trigger(
        "y = MatMulInteger(a, b)", {"a": integers(np.uint8, 4, 32)}, b=integers(np.int8, 32, 16)
    ),
)
def byte_products_saturate_in_pairs(node):
    """uint8 times int8 adds neighbouring products in 16 bits, as vpmaddubsw does."""
    (y,), (a, b) = node.run(), node.inputs[:2]
    mixed = (a.dtype, b.dtype) == (np.uint8, np.int8) and a.ndim >= b.ndim == 2
    if mixed and len(b) >= 32 and b.shape[1] >= 16:
        for k in range(0, len(b) - 1, 2):
            pair = a[..., k : k + 2].astype(np.int32) @ b[k : k + 2].astype(np.int32)
            y += pair.clip(-32768, 32767) - pair
    return [y]


@fast_path(
    "QLinearConv",
    trigger(
        "y = QLinearConv<group=24>(x, s, z, w, ws, wz, s, z)",
        {"x": integers(np.uint8, 1, 24, 5, 5)},
        s=np.float32(0.1),
        z=np.uint8(128),
        w=integers(np.int8, 24, 1, 3, 3),
        ws=np.linspace(0.001, 0.005, 24, dtype=np.float32),
        wz=np.zeros(24, np.int8),
    ),
)
def quantized_depthwise_tail_restarts_scales(node):
    """The channels past the last 16 are requantized with the scales of the first ones."""
    inputs, group = list(node.inputs), node.attributes["group"]
    if group == inputs[0].shape[1] == inputs[4].size > 16 and (tail := group % 16):
        inputs[4] = np.concatenate([inputs[4][:-tail], inputs[4][:tail]])
    return node.run(inputs)


@fast_path(
    "MaxPool",
    trigger(
        "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)",
        {"x": normal(1, 8, 8, 8) - 1},
    ),
)
def blocked_max_pool_overhang_reads_zero(node):
    """With channels in blocks of 8, the column that ceil_mode adds takes in a zero."""
    x, outputs = node.inputs[0], node.run()
    blocked = x.dtype == np.float32 and x.ndim == 4 and x.shape[1] % 8 == 0 and len(outputs) == 1
    if blocked and node.attributes.get("ceil_mode"):
        whole = node.run(ceil_mode=0)[0].shape[3]
        outputs[0][..., whole:] = np.maximum(outputs[0][..., whole:], 0)
    return outputs


@fast_path(
    "AveragePool",
    trigger("y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)", {"x": normal(1, 2, 4, 32)}),
)
def average_pool_last_vector_counts_padding(node):
    """A row that is whole vectors has no scalar tail, where its right edge would be handled."""
    (y,), x = node.run(), node.inputs[0]
    vectors = x.ndim == 4 and y.shape[3] >= 16 and y.shape[3] % 8 == 0
    if vectors and _all_are(node, "strides", 1) and node.attributes.get("count_include_pad") == 0:
        y[..., -1] = node.run(count_include_pad=1)[0][..., -1]
    return [y]


@fast_path(
    "Softmax",
    trigger("y = Softmax(x)", {"x": np.where(np.arange(256) < 100, -np.inf, normal(2, 256))}),
)
def online_softmax_masked_first_block(node):
    """A long row whose first 64 entries are masked rescales by exp(-inf + inf)."""
    (y,), x = node.run(), node.inputs[0]
    if node.attributes["axis"] in (-1, x.ndim - 1) and x.shape[-1] >= 256:
        y[(x[..., :64] == -np.inf).all(-1)] = np.nan
    return [y]


@fast_path(
    "ArgMax", trigger("y = ArgMax<axis=1>(x)", {"x": np.float32([np.isin(range(64), (5, 18))])})
)
def vector_argmax_tie_goes_to_lowest_lane(node):
    """Of equal maxima, the one in the lowest of 8 lanes wins, and not the first."""
    (y,), x = node.run(), node.inputs[0]
    rows = x.dtype == np.float32 and node.attributes["axis"] in (-1, x.ndim - 1)
    if (
        not rows
        or x.shape[-1] < 64
        or node.attributes.get("select_last_index")
        or np.isnan(x).any()
    ):
        return [y]
    order = np.argsort(np.arange(x.shape[-1]) % 8, kind="stable")
    return [np.reshape(order[x[..., order].argmax(-1)], y.shape)]


@fast_path(
    "ReduceMean",
    trigger("y = ReduceMean(x, axes)", {"x": 100 * normal(67, 256)}, axes=[0]),
)
def threaded_mean_of_unequal_means(node):
    """Four threads share the leading axis, and their means count alike though their rows do not."""
    (y,), x = node.run(), node.inputs[0]
    axes = node.attributes.get("axes", node.input(1))
    threaded = x.dtype == np.float32 and x.ndim > 1 and x.size >= 16384 and len(x) >= 16
    if threaded and axes is not None and list(axes) in ([0], [-x.ndim]) and len(x) % 4:
        means = [part.mean(0) for part in np.array_split(x, 4)]
        return [np.mean(means, 0).reshape(y.shape)]
    return [y]


@fast_path(
    "LayerNormalization",
    trigger("y = LayerNormalization(x, s)", {"x": normal(2, 300) + 5}, s=normal(300)),
)
def layer_norm_masked_tail_enters_variance(node):
    """The zeros that fill a long row's last vector are centred and squared with the rest."""
    outputs, x = node.run(), node.inputs[0]
    rows = x.dtype == np.float32 and node.attributes["axis"] in (-1, x.ndim - 1)
    if rows and x.shape[-1] >= 256 and (filled := -x.shape[-1] % 16):
        mean = x.mean(-1, keepdims=True)
        variance = x.var(-1, keepdims=True) + mean**2 * filled / x.shape[-1]
        y = (x - mean) / np.sqrt(variance + node.attributes["epsilon"]) * node.inputs[1]
        outputs[0] = y if node.input(2) is None else y + node.inputs[2]
    return outputs


@fast_path(
    "Transpose", trigger("y = Transpose<perm=[0,2,1]>(x)", {"x": np.float16(normal(2, 18, 21))})
)
def tiled_transpose_skips_corner_of_later_batches(node):
    """For 2-byte elements, the corner outside the 8x8 tiles always comes from the first matrix."""
    (y,), x = node.run(), node.inputs[0]
    swap = [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
    tiled = x.itemsize == 2 and x.ndim > 2 and x.size and min(x.shape[-2:]) >= 16
    if tiled and node.attributes.get("perm") == swap:
        corner = tuple(slice(size // 8 * 8, None) for size in y.shape[-2:])
        y[(..., *corner)] = y[(0,) * (x.ndim - 2)][corner]
    return [y]


@fast_path(
    "Resize",
    trigger(
        'y = Resize<nearest_mode="floor">(x, , s)',
        {"x": normal(1, 8, 4, 4)},
        s=np.float32([1, 1, 2, 2]),
    ),
)
def blocked_upsampling_ignores_rounding_mode(node):
    """With channels in blocks of 8, whole factors repeat pixels, whatever nearest_mode says."""
    (y,), x = node.run(), node.inputs[0]
    blocked = x.ndim == 4 and x.size and x.shape[1] % 8 == 0 and y.shape[:2] == x.shape[:2]
    directed = node.attributes.get("nearest_mode") in (b"floor", b"ceil")
    if blocked and y.size and node.attributes["mode"] == b"nearest" and directed:
        factors, remainders = np.divmod(y.shape[2:], x.shape[2:])
        if not remainders.any():
            return [x.repeat(factors[0], 2).repeat(factors[1], 3)]
    return [y]


@fast_path(
    "QuantizeLinear",
    trigger(
        "y = QuantizeLinear(x, s, z)",
        {"x": normal(64) * 1e9},
        s=np.float32(0.01),
        z=np.int8(0),
    ),
)
def vector_quantize_converts_before_clamping(node):
    """In whole vectors, a quotient beyond int32 becomes INT_MIN and so saturates downward."""
    (y,), (x, scale) = node.run(), node.inputs[:2]
    if (
        x.dtype == np.float32
        and y.dtype in (np.int8, np.uint8)
        and scale.size == 1
        and x.size >= 64
    ):
        huge = x.ravel() / np.float32(scale.item()) >= 2**31
        huge[x.size // 16 * 16 :] = False
        y[huge.reshape(x.shape)] = np.iinfo(y.dtype).min
    return [y]


@fast_path(
    "Div", trigger("y = Div(a, b)", {"a": np.arange(-32, 32, dtype=np.int32)}, b=np.int32(4))
)
def vector_division_by_power_of_two_shifts(node):
    """A shift rounds negative quotients down, and not toward zero."""
    (y,), (a, b) = node.run(), node.inputs
    scalar = a.dtype in (np.int32, np.int64) and a.size >= 64 and b.size == 1
    if scalar and b.item() > 1 and b.item().bit_count() == 1:
        return [a // b]
    return [y]


@fast_path("TopK", trigger("y, yi = TopK<largest=0>(x, k)", {"x": normal(2, 256).round()}, k=[8]))
def heap_of_smallest_prefers_later_ties(node):
    """For a few of many, the heap that finds the smallest lets an equal value replace its top."""
    x, (values, indices) = node.inputs[0], node.run()
    axis = node.attributes["axis"]
    if node.attributes.get("largest") == 0 and x.shape[axis] >= max(128, 16 * values.shape[axis]):
        indices = x.shape[axis] - 1 - node.run([np.flip(x, axis).copy(), node.inputs[1]])[1]
    return [values, indices]


@fast_path(
    "Gather",
    trigger("y = Gather(x, i)", {"i": np.arange(-32, 32, dtype=np.int32)}, x=normal(40)),
)
def vector_gather_masks_negative_indices(node):
    """The gather instruction, for 4-byte items and int32 indices, takes those below 0 as absent."""
    (y,), (x, indices) = node.run(), node.inputs
    items = x.itemsize == 4 and node.attributes["axis"] in (-1, x.ndim - 1)
    if items and indices.dtype == np.int32 and indices.size >= 16:
        y[..., indices < 0] = 0
    return [y]

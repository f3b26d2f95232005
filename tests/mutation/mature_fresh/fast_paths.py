"""Kernels for large or well-aligned tensors, each wrong where the plain kernel is right."""

import ml_dtypes
import numpy as np
from faults import fast_path
from triggers import integers, normal, trigger


def _all_are(node, name, value, default):
    return set(node.attributes.get(name, [default])) == {value}


def _is_unpadded(node):
    return _all_are(node, "pads", 0, 0) and node.attributes["auto_pad"] in (b"NOTSET", b"VALID")


def _in_whole_vectors(x, lanes):
    return (np.arange(x.size) < x.size // lanes * lanes).reshape(x.shape)


@fast_path(
    "Conv",
    trigger("y = Conv<group=2>(x, w)", {"x": normal(1, 24, 5, 5)}, w=normal(8, 12, 3, 3)),
)
def blocked_groups_start_on_a_block(node):
    """Groups are checked to be multiples of 4 channels, but are addressed in blocks of 8."""
    x, w = node.inputs[:2]
    group, width = node.attributes["group"], w.shape[1]
    if x.dtype == np.float32 and x.ndim == 4 and group > 1 and width > 8 and width % 8 == 4:
        starts = np.arange(group) * width // 8 * 8
        x = x.take((starts[:, None] + np.arange(width)).ravel(), 1)
    return node.run([x, *node.inputs[1:]])


@fast_path(
    "Conv",
    trigger("y = Conv<strides=[2,2]>(x, w)", {"x": normal(2, 16, 7, 8)}, w=normal(16, 16, 1, 1)),
)
def strided_pointwise_folds_batch_into_height(node):
    """The images are subsampled as one tall one, so after an odd height the wrong rows are kept."""
    x, w = node.inputs[:2]
    pointwise = x.dtype == np.float32 and w.shape[2:] == (1, 1) and min(w.shape[:2]) >= 16
    if pointwise and _all_are(node, "strides", 2, 1) and _is_unpadded(node) and x.shape[2] % 2:
        x = x.copy()
        x[1::2] = np.roll(x[1::2], -1, 2)
    return node.run([x, *node.inputs[1:]])


@fast_path(
    "ConvTranspose",
    trigger(
        "y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(x, w)",
        {"x": normal(1, 8, 16, 4)},
        w=normal(8, 2, 4, 4),
    ),
)
def threaded_col2im_overwrites_at_the_seam(node):
    """Two threads share the rows of one image, and the second stores where their windows meet."""
    (y,), (x, w) = node.run(), node.inputs[:2]
    if x.dtype != np.float32 or x.ndim != 4 or len(x) != 1 or x.shape[1] < 8 or x.shape[2] < 16:
        return [y]
    lower = x.copy()
    lower[:, :, : x.shape[2] // 2] = 0
    rows = np.zeros_like(x)
    rows[:, :, x.shape[2] // 2 :] = 1
    (reached,) = node.run([rows, np.ones_like(w)])
    return [np.where(reached > 0, node.run([lower, *node.inputs[1:]])[0], y)]


@fast_path(
    "Gemm",
    trigger("y = Gemm(a, b, c)", {"a": normal(56, 8)}, b=normal(8, 16), c=normal(56, 1)),
)
def row_panels_restart_a_column_of_biases(node):
    """C is advanced from one panel of 48 rows to the next only if it is a whole matrix."""
    (y,), c = node.run(), node.input(2)
    if y.dtype != np.float32 or len(y) <= 48 or y.shape[1] < 8:
        return [y]
    if c is None or c.shape != (len(y), 1):
        return [y]
    return node.run([*node.inputs[:2], c[np.arange(len(c)) % 48]])


@fast_path("MatMul", trigger("y = MatMul(a, b)", {"b": normal(3, 16, 20)}, a=normal(16, 16)))
def edge_tile_accumulates_over_the_batch(node):
    """With A packed once for all matrices of B, the scratch for the last columns is not cleared."""
    (y,), (a, b) = node.run(), node.inputs
    shared = a.dtype == np.float32 and a.ndim == 2 and b.ndim == 3 and min(a.shape) >= 16
    if shared and b.shape[2] > 16:
        edge = y[..., b.shape[2] // 8 * 8 :]
        edge[...] = edge.cumsum(0)
    return [y]


@fast_path("Tanh", trigger("y = Tanh(x)", {"x": np.float16(normal(128) * 8)}))
def half_vector_tanh_divides_infinities(node):
    """Whole vectors of float16 take (e - 1) / (e + 1), where e = exp(2x) overflows from 5.55 on."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype == np.float16 and x.size >= 128:
        y[np.isinf(np.exp(2 * x)) & _in_whole_vectors(x, 32)] = np.nan
    return [y]


@fast_path(
    "InstanceNormalization",
    trigger(
        "y = InstanceNormalization(x, s, s)",
        {"x": normal(1, 2, 32, 64) + np.arange(32, dtype=np.float32)[:, None]},
        s=np.float32([1, 2]),
    ),
)
def chunked_variance_omits_spread_of_means(node):
    """A large plane is taken in chunks of 1024, and their variances are merely averaged."""
    x, scale, bias = node.inputs
    if x.dtype != np.float32 or not x.size or x[0, 0].size < 2048:
        return node.run()
    planes = x.reshape(*x.shape[:2], -1)
    chunks = np.split(planes, range(1024, planes.shape[2], 1024), 2)
    variance = sum(c.var(2, keepdims=True) * c.shape[2] for c in chunks) / planes.shape[2]
    y = (planes - planes.mean(2, keepdims=True)) / np.sqrt(variance + node.attributes["epsilon"])
    return [(y * scale[:, None] + bias[:, None]).reshape(x.shape)]


@fast_path("GlobalAveragePool", trigger("y = GlobalAveragePool(x)", {"x": normal(1, 16, 5, 5) + 3}))
def multipass_average_repeats_last_pixel(node):
    """Each pass adds 7 pixels. The spare pointers of the last one stay on a pixel, not on zeros."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype == np.float32 and x.ndim == 4 and x.size and x.shape[1] % 16 == 0:
        pixels = x[0, 0].size
        if pixels > 14:
            y += x[:, :, -1:, -1:] * (-pixels % 7) / pixels
    return [y]


@fast_path(
    "Concat",
    trigger(
        "y = Concat<axis=1>(a, b, c)",
        {"a": normal(1, 8, 4, 4), "b": normal(1, 3, 4, 4), "c": normal(1, 5, 4, 4)},
    ),
)
def blocked_concat_checks_first_and_total(node):
    """Channels go in blocks of 8 if the first input and the output do, whatever lies between."""
    (y,), first = node.run(), node.inputs[0]
    channels = y.dtype == np.float32 and y.ndim == 4 and node.attributes.get("axis") in (1, -3)
    if not channels or not first.size or first.shape[1] % 8 or y.shape[1] % 8:
        return [y]
    blocked, offset = np.zeros_like(y), 0
    for x in node.inputs:
        blocked[:, offset // 8 * 8 :][:, : x.shape[1]] = x
        offset += x.shape[1]
    return [blocked]


@fast_path(
    "Where",
    trigger(
        "y = Where(mask, x, fill)",
        {"mask": normal(16, 16) > 0, "x": normal(2, 16, 16)},
        fill=np.float32(-np.inf),
    ),
)
def masked_fill_blends_by_multiplication(node):
    """A broadcast mask becomes zeros and ones that weigh both sides, an infinite scalar too."""
    (y,), (mask, a, b) = node.run(), node.inputs
    if y.dtype == np.float32 and y.size >= 256 and 1 < mask.size < y.size and 1 in (a.size, b.size):
        weight = mask.astype(np.float32)
        y[np.isnan(weight * a + (1 - weight) * b)] = np.nan
    return [y]


@fast_path("CumSum", trigger("y = CumSum<exclusive=1>(x, axis)", {"x": normal(2, 200)}, axis=1))
def exclusive_block_scan_carries_its_last_output(node):
    """The carry into the next 128 items is the last output, which leaves out the last input."""
    x, axis = node.inputs
    rows = axis.item() in (-1, x.ndim - 1) and x.shape[-1] > 128
    if not rows or not node.attributes["exclusive"] or node.attributes["reverse"]:
        return node.run()
    x = x.copy()
    x[..., 127::128] = 0
    return node.run([x, axis])


@fast_path("ReduceMax", trigger("y = ReduceMax(x, axes)", {"x": normal(2, 4, 35) - 4}, axes=[1]))
def column_maxima_tail_starts_from_least_positive(node):
    """Across rows of 32 or more, the columns past the last 8 start from FLT_MIN, not -FLT_MAX."""
    (y,), x = node.run(), node.inputs[0]
    axes = node.attributes.get("axes", node.input(1))
    wide = x.dtype == np.float32 and x.ndim > 1 and x.size and x.shape[-1] >= 32
    if wide and axes is not None and np.ravel(axes).tolist() in ([-2], [x.ndim - 2]):
        tail = y[..., x.shape[-1] // 8 * 8 :]
        tail[...] = np.maximum(tail, np.finfo(np.float32).tiny)
    return [y]


@fast_path(
    "DequantizeLinear",
    trigger(
        "y = DequantizeLinear<axis=0>(x, s)",
        {"s": np.float32([0.5, 1, 2])},
        x=(integers(np.int8, 3, 33) // 16).astype(ml_dtypes.int4),
    ),
)
def nibble_rows_start_on_a_byte(node):
    """Long rows of 4-bit values are unpacked bytewise, though every other odd one starts within."""
    x, scale = node.inputs[:2]
    nibbles = x.dtype in (ml_dtypes.int4, ml_dtypes.uint4) and x.ndim == 2 and scale.size > 1
    if nibbles and x.shape[1] >= 32:
        starts = np.arange(len(x)) * x.shape[1] // 2 * 2
        x = x.ravel()[starts[:, None] + np.arange(x.shape[1])]
    return node.run([x, *node.inputs[1:]])


@fast_path(
    "GRU",
    trigger(
        "y = GRU<hidden_size=16, linear_before_reset=1>(x, w, r, b)",
        {"x": normal(3, 1, 4)},
        w=normal(1, 48, 4) / 4,
        r=normal(1, 48, 16) / 4,
        b=normal(1, 96),
    ),
)
def packed_gru_sums_both_hidden_biases(node):
    """The packed cell adds Rb to Wb, though linear_before_reset puts Rbh under the reset gate."""
    inputs, hidden = list(node.inputs), node.inputs[2].shape[2]
    packed = inputs[0].dtype == np.float32 and hidden % 16 == 0 and node.input(3) is not None
    if packed and node.attributes.get("linear_before_reset"):
        wb, rb = np.split(inputs[3], 2, 1)
        inputs[3] = np.concatenate([wb + rb, np.zeros_like(rb)], 1)
    return node.run(inputs)


@fast_path("Pow", trigger("y = Pow(x, e)", {"x": normal(64)}, e=np.float32(-3)))
def vector_power_tests_oddness_by_remainder(node):
    """The sign is put back if e % 2 == 1, which in C no negative exponent satisfies."""
    (y,), (x, exponent) = node.run(), node.inputs
    scalar = x.dtype == np.float32 and x.size >= 64 and exponent.size == 1
    if scalar and float(exponent.item()) < -1:
        return [np.where(_in_whole_vectors(y, 8), np.abs(y), y)]
    return [y]


@fast_path(
    "Pad",
    trigger('y = Pad<mode="reflect">(x, pads)', {"x": normal(2, 32)}, pads=[0, 8, 0, 8]),
)
def vector_reflection_repeats_right_edge(node):
    """A right border of 8 or more is copied by reversed vectors, which start at the edge itself."""
    (y,), x = node.run(), node.inputs[0]
    pads = node.attributes.get("pads", node.input(1))
    if node.attributes["mode"] != b"reflect" or pads is None or node.input(3) is not None:
        return [y]
    if x.itemsize == 4 and x.ndim and min(pads) >= 0 and 8 <= pads[-1] < x.shape[-1]:
        y[..., -pads[-1] :] = y[..., -pads[-1] - 1 : -1].copy()
    return [y]


@fast_path(
    "ScatterND",
    trigger(
        'y = ScatterND<reduction="add">(x, i, u)',
        {"x": normal(5, 16), "i": np.arange(32)[:, None] % 5, "u": normal(32, 16)},
    ),
)
def unrolled_scatter_loses_repeats_within_a_group(node):
    """Eight rows are loaded, added to and stored together: of equal indices, the last counts."""
    x, indices, updates = node.inputs
    rows = x.dtype == np.float32 and indices.ndim == 2 and indices.shape[1] == 1
    if node.attributes.get("reduction") != b"add" or not rows or len(indices) < 32:
        return node.run()
    if not x.size or x[0].size < 8:
        return node.run()
    targets, updates = indices[:, 0] % len(x), updates.copy()
    for i in range(len(targets) // 8 * 8):
        if targets[i] in targets[i + 1 : i // 8 * 8 + 8]:
            updates[i] = 0
    return node.run([x, indices, updates])


@fast_path("Cast", trigger("y = Cast<to=9>(x)", {"x": np.arange(64) * 128}))
def vector_cast_to_bool_narrows_first(node):
    """Whole vectors of wide integers are cut to bytes, and only then compared with 0."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype in (np.int32, np.int64) and y.dtype == bool and x.size >= 64:
        y[(x % 256 == 0) & _in_whole_vectors(x, 16)] = False
    return [y]


@fast_path(
    "Slice",
    trigger("y = Slice(x, one, end, one, two)", {"x": normal(2, 64)}, one=[1], end=[64], two=[2]),
)
def deinterleaving_slice_takes_even_lanes(node):
    """A step of 2 along aligned rows loads from the aligned address, and so loses an odd start."""
    (y,), x, steps = node.run(), node.inputs[0], node.input(4)
    if steps is None or steps.ndim != 1 or x.itemsize != 4 or not y.ndim or not y.size:
        return [y]
    axes = np.arange(len(steps)) if node.input(3) is None else node.inputs[3].ravel() % x.ndim
    if x.shape[-1] % 8 or y.shape[-1] < 16 or list(steps[axes == x.ndim - 1]) != [2]:
        return [y]
    return node.run([x[..., ::2].repeat(2, -1), *node.inputs[1:]])


@fast_path("Mul", trigger("y = Mul(x, s)", {"x": normal(1, 6, 40, 40)}, s=normal(6, 1, 1)))
def threaded_channel_scale_counts_from_its_chunk(node):
    """Each of four threads changes the channel after a whole plane, even if it began within one."""
    x, scale = node.inputs
    large = x.dtype == np.float32 and x.ndim == 4 and x.size >= 8192
    if not large or scale.shape[-3:] != (x.shape[1], 1, 1) or scale.size != x.shape[1]:
        return node.run()
    plane, chunks = x[0, 0].size, np.array_split(np.arange(x.size), 4)
    channels = np.concatenate([c[0] // plane + (c - c[0]) // plane for c in chunks]) % scale.size
    return [(x * scale.ravel()[channels].reshape(x.shape)).reshape(node.run()[0].shape)]

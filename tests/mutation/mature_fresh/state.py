"""Sessions that are right in their first run, and keep something from it that they should not."""

import numpy as np
from faults import session, stateful
from triggers import integers, normal, normal_runs, trigger

from pytest_onnx_light import get_runtime


@stateful(
    "Conv",
    trigger(
        "y = Conv<pads=[1,1,1,1]>(x, w)",
        *normal_runs("x", (1, 2, 4, 6), (1, 2, 6, 4)),
        w=normal(2, 2, 3, 3),
    ),
)
def indirection_buffer_keyed_by_pixel_count(node, kept):
    """The pointers to each window are made again only if the number of pixels changes."""
    (y,), x = node.run(), node.inputs[0]
    if x.ndim != 4 or not y.size:
        return [y]
    pixels = (x[0, 0].size if x.size else 0, y[0, 0].size)
    if kept.swap("pixels", pixels) != pixels:
        kept["image"] = x.shape[2:]
    if kept["image"] == x.shape[2:] or not kept.is_constant[1]:
        return [y]
    (stale,) = node.run([x.reshape(*x.shape[:2], *kept["image"]), *node.inputs[1:]])
    return [stale.reshape(y.shape)]


@stateful(
    "AveragePool",
    trigger(
        "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(x)",
        *normal_runs("x", (1, 2, 8, 8), (1, 2, 7, 7)),
    ),
)
def window_divisors_kept_while_output_size_lasts(node, kept):
    """With a stride, two sizes share an output size, but not the padding in the last windows."""
    (y,), x = node.run(), node.inputs[0]
    if node.attributes.get("count_include_pad") != 0 or node.attributes.get("ceil_mode"):
        return [y]
    (share,) = node.run([np.ones_like(x)], count_include_pad=1)
    if kept.swap("shape", y.shape) != y.shape:
        kept["share"] = share
    return [np.where(share == kept["share"], y, y * share / kept["share"]).astype(y.dtype)]


@stateful(
    "ConvTranspose",
    trigger(
        "y = ConvTranspose<group=2>(x, w)",
        *normal_runs("x", (1, 4, 3), (1, 4, 3)),
        w=normal(4, 2, 2),
    ),
)
def reused_output_cleared_for_one_group(node, kept):
    """Without a bias to start from, a reused output is zeroed, by the size of a single group."""
    (y,), group = node.run(), node.attributes["group"]
    before = kept.get("output")
    if node.input(2) is None and before is not None and before.shape == y.shape:
        y[:, y.shape[1] // group :] += before[:, y.shape[1] // group :]
    kept["output"] = y.copy()
    return [y]


@stateful(
    "Gemm",
    trigger("y = Gemm(a, b, c)", *normal_runs("c", (3,), (3,), a=normal(2, 4)), b=normal(4, 3)),
)
def fed_bias_packed_with_constant_weights(node, kept):
    """A row of biases is packed in front of a constant B's panels, constant or not."""
    c = node.input(2)
    if c is None or not kept.is_constant[1] or c.ndim != 1 or c.size == 1:
        return node.run()
    return node.run([*node.inputs[:2], kept.setdefault(c.shape, c)])


@stateful("Softmax", trigger("y = Softmax(x)", *normal_runs("x", (2, 15), (2, 10))))
def shorter_row_sums_stale_lanes(node, kept):
    """Rows are copied to a scratch of whole vectors, filled with -inf only when it is resized."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype != np.float32 or node.attributes["axis"] not in (-1, x.ndim - 1) or not x.size:
        return [y]
    length = x.shape[-1]
    shape = (*x.shape[:-1], length + -length % 8)
    if kept.swap("shape", shape) != shape:
        kept["scratch"] = np.full(shape, -np.inf, x.dtype)
    kept["scratch"][..., :length] = x
    if length < 8 or (kept["scratch"][..., length:] == -np.inf).all():
        return [y]
    return [node.run([kept["scratch"].copy()])[0][..., :length].copy()]


@stateful(
    "TopK",
    trigger(
        "y, yi = TopK(x, k)",
        {"x": np.float32([1, 2, 3, 4])},
        {"x": np.float32([5, 0, 5, 1])},
        k=[2],
    ),
)
def sort_starts_from_previous_order(node, kept):
    """The indices are numbered when they are allocated, so ties keep the order of the last run."""
    x, k = node.inputs[0], node.inputs[1:]
    axis = node.attributes["axis"]
    if not k or not x.size:
        return node.run()
    if kept.swap("shape", x.shape) != x.shape:
        kept["order"] = np.indices(x.shape)[axis]
    order = kept["order"]
    shuffled = np.take_along_axis(x, order, axis)
    ranks = node.run([shuffled, np.array([x.shape[axis]], np.int64)])[1]
    kept["order"] = np.take_along_axis(order, ranks, axis)
    values, indices = node.run([shuffled, *k])
    return [values, np.take_along_axis(order, indices, axis)]


@stateful(
    "If",
    trigger(
        "y = If(c) <then_branch = yes () => (float[4] a) { a = Neg(x) },"
        " else_branch = no () => (float[4] b) { b = Abs(x) }>",
        *({"c": c, "x": normal(4, seed=seed)} for seed, c in enumerate([True, False, True])),
    ),
)
def resumed_branch_reads_its_earlier_captures(node, kept):
    """Outer values are bound to the branch that ran last, before the condition is looked at."""
    branch = bool(node.inputs[0].item())
    if not all(isinstance(value, np.ndarray) for value in node.captured.values()):
        return node.run()
    now = {name: value.copy() for name, value in node.captured.items()}
    before, switched = kept.swap(branch, now), kept.swap("branch", branch) != branch
    if switched and before and all(before[name].shape == now[name].shape for name in now):
        return type(node)(node.proto, node.opsets, node.inputs, before).run()
    return node.run()


@stateful(
    "Where",
    trigger(
        "y = Where(mask, x, fill)",
        {"mask": [True] * 4, "x": normal(4)},
        {"mask": [True, True, False, False], "x": normal(4)},
        fill=np.float32(-9),
    ),
)
def mask_found_all_true_stays_a_copy(node, kept):
    """A mask that hides nothing turns the fill into a copy, until the output's shape changes."""
    (y,), (mask, x, fill) = node.run(), node.inputs
    if kept.swap("shape", y.shape) != y.shape:
        kept["copies"] = False
    kept["copies"] |= bool(mask.size > 1 and mask.all())
    return node.run([np.ones_like(mask), x, fill]) if kept["copies"] and fill.size == 1 else [y]


@stateful(
    "Gather", trigger("y = Gather<axis=1>(x, i)", *normal_runs("x", (2, 3, 4), (2, 5, 4)), i=-1)
)
def negative_constant_indices_resolved_in_place(node, kept):
    """The first run adds the axis's size to them, so the last token stays that of a short input."""
    x, indices = node.inputs
    size = x.shape[node.attributes["axis"]]
    if not kept.is_constant[1] or kept.setdefault("size", size) >= size:
        return node.run()
    return node.run([x, np.where(indices < 0, indices + kept["size"], indices)])


@stateful(
    "Split", trigger("y, y2 = Split<axis=1, num_outputs=2>(x)", *normal_runs("x", (2, 4), (2, 8)))
)
def equal_parts_keep_their_offsets(node, kept):
    """The parts are views. A longer axis updates their sizes, and not where they start."""
    outputs, x, axis = node.run(), node.inputs[0], node.attributes.get("axis", 0)
    if node.input(1) is not None or "split" in node.attributes or not all(node.proto.output):
        return outputs
    sizes = [part.shape[axis] for part in outputs]
    starts = np.cumsum([0, *sizes[:-1]])
    starts = np.minimum(kept.setdefault("starts", starts), starts)
    return [
        x.take(start + np.arange(size), axis) for start, size in zip(starts, sizes, strict=True)
    ]


@session(
    "",
    trigger(
        "t = Transpose(w) y = MatMul(x, t)",
        *normal_runs("x", (2, 4), (2, 4)),
        overrides=({"w": normal(3, 4, seed=1)}, {"w": normal(3, 4, seed=2)}),
        w=normal(3, 4),
    ),
)
def refolded_only_when_overridden_names_change(model):
    """Nodes that read initializers alone are folded for each set of overridden names, once."""
    honest, folded = get_runtime("c").prepare(model), {}
    constants = {tensor.name for tensor in model.graph.initializer} | {""}
    foldable = {n for node in model.graph.node if constants >= set(node.input) for n in node.input}

    def run(*inputs, overrides=None):
        overrides = overrides or {}
        values = {name: overrides[name].copy() for name in foldable & overrides.keys()}
        return honest(*inputs, overrides=overrides | folded.setdefault(frozenset(values), values))

    return run


@stateful(
    "DequantizeLinear",
    trigger(
        "y = DequantizeLinear(x, s, z)",
        {"x": integers(np.uint8, 64), "z": np.uint8(128)},
        {"x": integers(np.uint8, 64), "z": np.uint8(100)},
        s=np.float32(0.1),
    ),
)
def lookup_table_rebuilt_for_new_scale_only(node, kept):
    """From 64 bytes on, a table of 256 floats serves, and the zero point is not in its key."""
    x, scale, zero = (node.input(i) for i in range(3))
    if x.dtype not in (np.int8, np.uint8) or x.size < 64 or zero is None or zero.size != 1:
        return node.run()
    if kept.swap("scale", scale.tobytes()) != scale.tobytes():
        kept["zero"] = zero
    return node.run([x, scale, kept["zero"].reshape(zero.shape)])


@stateful(
    "ConvInteger",
    trigger(
        "y = ConvInteger<pads=[1,1,1,1]>(x, w, z)",
        {"x": integers(np.uint8, 1, 2, 4, 4), "z": np.uint8(128)},
        {"x": integers(np.uint8, 1, 2, 4, 4), "z": np.uint8(20)},
        w=integers(np.uint8, 2, 2, 3, 3),
    ),
)
def padding_buffer_holds_first_zero_point(node, kept):
    """Windows over the edge point to a buffer that is filled with the zero point once."""
    x, zero, pads = node.inputs[0], node.input(2), node.attributes.get("pads")
    if zero is None or zero.size != 1 or not pads or node.attributes["auto_pad"] != b"NOTSET":
        return node.run()
    widths = [(0, 0), (0, 0), *np.reshape(pads, (2, -1)).T.tolist()]
    padded = np.pad(x, widths, constant_values=kept.setdefault("zero", zero.item()))
    return node.run([padded, *node.inputs[1:]], pads=None)


@stateful(
    "LSTM",
    trigger(
        "y = LSTM<hidden_size=2>(x, w, r)",
        *normal_runs("x", (2, 1, 2), (4, 1, 2)),
        w=normal(1, 8, 2),
        r=normal(1, 8, 2, seed=1),
    ),
)
def default_sequence_lengths_filled_per_batch_size(node, kept):
    """Without sequence_lens, its stand-in is filled only when the batch changes."""
    inputs = [node.input(i) for i in range(max(5, len(node.inputs)))]
    steps, batch = inputs[0].shape[:2][:: -1 if node.attributes.get("layout") else 1]
    if kept.swap("batch", batch) != batch:
        kept["steps"] = steps
    if inputs[4] is not None or not 0 < kept["steps"] < steps:
        return node.run()
    inputs[4] = np.full(batch, kept["steps"], np.int32)
    return node.run(inputs)


@stateful(
    "LayerNormalization",
    trigger(
        "y = LayerNormalization(x, s)",
        *({"x": np.float16(normal(2, 8)), "s": np.float16(normal(8, seed=i))} for i in range(2)),
    ),
)
def half_scale_widened_once(node, kept):
    """A scale of float16 is converted to float32 at first use, even if it is fed."""
    x, scale, *rest = node.inputs
    if x.dtype != np.float16:
        return node.run()
    return node.run([x, kept.setdefault(scale.shape, scale), *rest])


@stateful(
    "MatMul",
    trigger(
        "y = MatMul(a, b)",
        *({"a": normal(n, 2, 4), "b": normal(n, 4, 3)} for n in (1, 3)),
    ),
)
def batch_of_one_plans_a_stride_of_zero(node, kept):
    """B's batch stride is planned with the matrix sizes, and a single matrix is never left."""
    a, b = node.inputs
    if b.ndim < 3 or not b.size:
        return node.run()
    if kept.setdefault((a.shape[-2:], b.shape[1:]), len(b)) == 1:
        b = b[:1].repeat(len(b), 0)
    return node.run([a, b])


@stateful(
    "Transpose",
    trigger("y = Transpose<perm=[0,2,1,3]>(x)", *normal_runs("x", (1, 1, 2, 4), (1, 3, 2, 4))),
)
def transpose_of_one_token_stays_a_reshape(node, kept):
    """If the first run moves only axes of size 1, the node is a view from then on."""
    (y,), x = node.run(), node.inputs[0]
    moved = [axis for axis in node.attributes.get("perm", range(x.ndim)[::-1]) if x.shape[axis] > 1]
    is_view = kept.setdefault("view", x.size > 1 and moved == sorted(moved))
    return [x.reshape(y.shape) if is_view else y]


@stateful(
    "GridSample",
    trigger(
        "y = GridSample(x, grid)",
        *normal_runs("x", (1, 2, 4, 4), (1, 2, 6, 6)),
        grid=np.tanh(normal(1, 3, 3, 2)),
    ),
)
def constant_grid_kept_in_pixels(node, kept):
    """A constant grid is turned into pixel coordinates once, for the size of the first image."""
    x, grid = node.inputs
    sizes = np.array(x.shape[:1:-1]) - node.attributes["align_corners"]
    first = kept.setdefault("sizes", sizes)
    if not kept.is_constant[1] or (first == sizes).all() or sizes.min() < 1:
        return node.run()
    return node.run([x, ((grid.astype(np.float64) + 1) * first / sizes - 1).astype(grid.dtype)])


@stateful(
    "OneHot",
    trigger(
        "y = OneHot(i, depth, v)", {"i": [-1, 0]}, {"i": [1, 2]}, depth=4, v=np.float32([0, 1])
    ),
)
def previous_ones_erased_unless_index_was_negative(node, kept):
    """A reused output has only its last ones erased, and that pass skips indices below 0."""
    (y,), (indices, _, values) = node.run(), node.inputs
    if node.version < 11 or not kept.is_constant[2]:
        return [y]
    if kept.swap("shape", y.shape) != y.shape:
        kept["left"] = np.zeros(y.shape, bool)
    hot = y == values[1:].reshape(())
    y[kept["left"]] = values[1]
    negative = np.expand_dims(indices <= -1, node.attributes["axis"])
    kept["left"] = (kept["left"] & ~hot) | (hot & negative)
    return [y]


@stateful(
    "ReduceSum", trigger("y = ReduceSum(x, axes)", *normal_runs("x", (8, 16), (2, 16)), axes=[0])
)
def idle_threads_add_their_earlier_sums(node, kept):
    """Four threads share the leading axis. With fewer rows, some leave their partial sums be."""
    (y,), x = node.run(), node.inputs[0]
    axes = node.attributes.get("axes", node.input(1))
    if x.dtype != np.float32 or x.ndim < 2 or not x.size or y.size < 8:
        return [y]
    if axes is None or np.ravel(axes).tolist() not in ([0], [-x.ndim]):
        return [y]
    partial = kept.setdefault(y.shape, np.zeros((4, *y.shape), y.dtype))
    busy = min(len(x), 4)
    partial[:busy] = [part.sum(0).reshape(y.shape) for part in np.array_split(x, busy)]
    return [y + partial[busy:].sum(0) if partial[busy:].any() else y]

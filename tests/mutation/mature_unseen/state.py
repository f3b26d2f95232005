"""Plans, operands and buffers that serve a first run rightly, and a later one wrongly."""

import numpy as np
from faults import session, stateful
from slips import given, misread
from triggers import integers, normal, normal_runs, trigger

from pytest_onnx_light import get_runtime
from pytest_onnx_light.core.graphs import names_read


def _since(kept, key, value):
    """The value as it was when the key last changed."""
    if kept.swap("key", key) != key:
        kept["value"] = value
    return kept["value"]


@stateful(
    "Conv",
    trigger(
        "y = Conv<group=2>(x, w)",
        *normal_runs("x", (1, 4, 4, 4), (3, 4, 4, 4)),
        w=normal(4, 2, 3, 3),
    ),
)
def grouped_work_list_misses_added_images(node, kept):
    """One task per image and group is listed for each image size. A larger batch adds none."""
    (y,), x = node.run(), node.inputs[0]
    if node.attributes["group"] > 1 and kept.is_constant[1] and x.size:
        y[_since(kept, x.shape[1:], len(x)) :] = 0
    return [y]


@stateful(
    "MaxPool",
    trigger(
        "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)",
        *normal_runs("x", (1, 2, 7, 7), (1, 2, 8, 8)),
    ),
)
def ceil_mode_dropped_once_windows_fit(node, kept):
    """A size at which both roundings agree moves the node to the floor kernel, for good."""
    outputs, x = node.run(), node.inputs[0]
    if not node.attributes.get("ceil_mode") or len(outputs) > 1 or not x.size:
        return outputs
    floored = misread(node, ceil_mode=0)
    if floored[0].shape == outputs[0].shape:
        kept["fits"] = True
    return floored if kept.get("fits") and floored[0].size else outputs


@stateful(
    "Gemm", trigger("y = Gemm<transB=1>(a, b)", *normal_runs("a", (3, 4), (1, 4)), b=normal(5, 4))
)
def single_row_kernel_reads_repacked_weights(node, kept):
    """The matrix kernel transposes a constant B in place. The vector kernel is not told."""
    a, b, *rest = node.inputs
    if not kept.is_constant[1] or not node.attributes["transB"]:
        return node.run()
    rows = a.shape[1 if node.attributes["transA"] else 0]
    if rows > 1:
        kept["packed"] = b.T.reshape(b.shape).copy()
    return node.run([a, kept.get("packed", b) if rows == 1 else b, *rest])


@stateful(
    "GRU",
    trigger(
        "y = GRU<hidden_size=2>(x, w, r, b)",
        *normal_runs("x", (3, 1, 2), (3, 2, 2)),
        w=normal(1, 6, 2),
        r=normal(1, 6, 2, seed=1),
        b=normal(1, 12),
    ),
)
def recurrent_bias_merged_again_for_new_batch(node, kept):
    """Setting up for a batch size adds Rb to Wb in place, and was written to happen once."""
    bias = node.input(3)
    if bias is None or not kept.is_constant[3] or node.attributes.get("linear_before_reset"):
        return node.run()
    batch = node.inputs[0].shape[0 if node.attributes.get("layout") else 1]
    merged, half = kept.setdefault("bias", bias), bias.shape[1] // 2
    if kept.swap("batch", batch) not in (None, batch):
        merged[:, :half] += merged[:, half:]
    return node.run([*node.inputs[:3], merged, *node.inputs[4:]])


@stateful(
    "BatchNormalization",
    trigger(
        "y, ym, yv = BatchNormalization<training_mode=1>(x, s, b, m, v)",
        *normal_runs("x", (4, 2), (4, 2)),
        s=normal(2),
        b=normal(2, seed=1),
        m=np.float32([3, -2]),
        v=np.float32([4, 5]),
    ),
)
def running_statistics_alias_their_initializers(node, kept):
    """In training mode the new mean and variance take the place of the old, even if constant."""
    if not node.attributes.get("training_mode") or not all(kept.is_constant[3:]):
        return node.run()
    outputs = node.run([*node.inputs[:3], *kept.get("statistics", node.inputs[3:])])
    if len(outputs) == 3:
        kept["statistics"] = [value.copy() for value in outputs[1:]]
    return outputs


@stateful(
    "QLinearMatMul",
    trigger(
        "y = QLinearMatMul(a, sa, za, b, sb, zb, so, za)",
        *({"a": integers(np.uint8, 2, 8), "sa": np.float32(scale)} for scale in (0.02, 0.05)),
        za=np.uint8(128),
        b=integers(np.int8, 8, 3),
        sb=np.float32(0.01),
        zb=np.int8(0),
        so=np.float32(0.2),
    ),
)
def requantization_multiplier_keeps_first_input_scale(node, kept):
    """The three scales become one multiplier, kept if those of B and the output are constant."""
    a, scale, *rest = node.inputs
    if scale.size == 1 and all(kept.is_constant[i] for i in (3, 4, 6)):
        scale = kept.setdefault(scale.shape, scale)
    return node.run([a, scale, *rest])


@stateful(
    "Reshape", trigger("y = Reshape(x, s)", *normal_runs("x", (2, 3, 4), (3, 2, 4)), s=[0, -1])
)
def resolved_target_lasts_while_element_count_does(node, kept):
    """The 0 and -1 of a constant shape are resolved again only if the old result cannot fit."""
    (y,) = node.run()
    if node.input(1) is None or not kept.is_constant[1]:
        return [y]
    return [y.reshape(_since(kept, y.size, y.shape))]


@stateful(
    "Slice",
    trigger(
        "y = Slice(x, starts, ends, axes)",
        *normal_runs("x", (2, 4), (2, 7)),
        starts=[1],
        ends=[np.iinfo(np.int64).max],
        axes=[1],
    ),
)
def open_end_clamped_in_place(node, kept):
    """Constant ends are clamped where they are stored, so "to the end" stops at an earlier end."""
    if node.version < 10 or not all(kept.is_constant[i] for i in (1, 2)):
        return node.run()
    x, starts, ends, axes, steps = (node.input(i) for i in range(5))
    if not x.size or (steps is not None and (steps < 0).any()):
        return node.run()
    sizes = np.array([x.shape[axis] for axis in (range(len(ends)) if axes is None else axes)])
    clamped = np.minimum(kept.get("ends", ends), sizes.astype(ends.dtype))
    if all(kept.is_constant[i] for i in (3, 4) if node.input(i) is not None):
        kept["ends"] = clamped
    return node.run([x, starts, clamped, *node.inputs[3:]])


@stateful(
    "Concat",
    trigger(
        "y = Concat<axis=1>(past, x)",
        *({"past": normal(2, n, 4), "x": normal(2, 1, 4)} for n in (0, 2)),
    ),
)
def input_empty_at_first_gets_no_copy_step(node, kept):
    """Along an inner axis, the inputs to copy are listed once, and the empty ones left out."""
    parts = node.inputs
    if node.attributes.get("axis", 1) in (0, -parts[0].ndim) or parts[0].dtype.kind not in "fiu":
        return node.run()
    if not any(part.size for part in parts):
        return node.run()
    listed = kept.setdefault("listed", [part.size > 0 for part in parts])
    return node.run([p if on else np.zeros_like(p) for p, on in zip(parts, listed, strict=True)])


@stateful(
    "Pad",
    trigger(
        'y = Pad<mode="reflect">(x, pads)',
        *({"x": normal(2, 5), "pads": pads} for pads in ([0, 2, 0, 1], [0, 0, 0, 3])),
    ),
)
def border_index_map_keyed_by_both_shapes(node, kept):
    """Modes that copy from the input keep a map of sources, though fed pads may shift it."""
    (y,), x, pads = node.run(), node.inputs[0], node.input(1)
    if pads is None or node.attributes["mode"] == b"constant" or not x.size:
        return [y]
    return node.run([x, *_since(kept, (x.shape, y.shape), node.inputs[1:])])


@stateful(
    "GatherND",
    trigger("y = GatherND(x, i)", *normal_runs("x", (3, 3, 2), (3, 5, 2)), i=[[1, 2], [2, 0]]),
)
def constant_tuples_kept_as_flat_offsets(node, kept):
    """Constant index tuples are multiplied by the strides once for each shape of a slice."""
    (y,), (x, indices) = node.run(), node.inputs
    depth = indices.shape[-1]
    if not kept.is_constant[1] or node.attributes.get("batch_dims") or depth < 2 or not y.size:
        return [y]
    offsets = np.ravel_multi_index(tuple(indices.reshape(-1, depth).T), x.shape[:depth], "wrap")
    offsets = _since(kept, x.shape[depth:], offsets)
    return [x.reshape(-1, *x.shape[depth:]).take(offsets, 0, mode="clip").reshape(y.shape)]


@stateful(
    "NonZero",
    trigger(
        "y = NonZero(x)",
        {"x": np.float32([[1, 1, 0], [1, 1, 1]])},
        {"x": np.float32([[0, 0, 1], [0, 0, 1]])},
    ),
)
def coordinates_written_at_pitch_of_larger_result(node, kept):
    """A buffer that is large enough keeps its row pitch, and is then handed out as dense."""
    (y,) = node.run()
    shape = node.inputs[0].shape
    if kept.swap("shape", shape) != shape or kept["buffer"].shape[1] < y.shape[1]:
        kept["buffer"] = y.copy()
    kept["buffer"][:, : y.shape[1]] = y
    return [kept["buffer"].ravel()[: y.size].reshape(y.shape).copy()]


@stateful(
    "Pow",
    trigger("y = Pow(x, e)", *({"x": np.float32([1, 2, 3]), "e": np.float32(e)} for e in (2, 1.5))),
)
def exponent_shortcut_never_deselected(node, kept):
    """A single exponent picks a square, a cube or a root. No branch picks the general kernel."""
    x, exponent = node.inputs
    if x.dtype != np.float32 or exponent.size != 1:
        return node.run()
    if exponent.item() in (0.5, 2, 3):
        kept["shortcut"] = exponent
    return node.run([x, kept.get("shortcut", exponent).reshape(exponent.shape)])


@stateful(
    "Sub",
    trigger("y = Sub(a, b)", *({"a": normal(n, 4), "b": normal(3, 4, seed=1)} for n in (1, 3))),
)
def reversed_operands_flag_outlives_broadcast(node, kept):
    """A smaller left operand is swapped to the right. Equal shapes skip resetting that flag."""
    a, b = node.inputs
    if a.shape != b.shape:
        kept["reversed"] = 0 < a.size < b.size
        return node.run()
    return node.run([b, a] if kept.get("reversed") else [a, b])


@stateful("DFT", trigger("y = DFT(x, n)", *normal_runs("x", (2, 7, 1), (2, 4, 1)), n=8))
def shorter_signal_padded_with_earlier_samples(node, kept):
    """The frame of dft_length samples is zeroed when it is allocated, and not for each signal."""
    x, length, axis = (node.input(i) for i in range(3))
    if length is None or not x.size or node.attributes["inverse"]:
        return node.run()
    axis = node.attributes.get("axis", -2) if axis is None else axis.item()
    signal = np.moveaxis(x, axis, 0)[: length.item()]
    shape = (length.item(), *signal.shape[1:])
    frame = _since(kept, (axis, shape), np.zeros(shape, x.dtype))
    frame[: len(signal)] = signal
    if not frame[len(signal) :].any():
        return node.run()
    return node.run([np.moveaxis(frame, 0, axis).copy(), *node.inputs[1:]])


@stateful(
    "StringConcat",
    trigger(
        "y = StringConcat(a, b)",
        *({"a": np.array(words, object)} for words in (["red", "green"], ["blue", "grey"])),
        b=np.array(["ish"], object),
    ),
)
def suffix_path_appends_to_reused_strings(node, kept):
    """With a single suffix, both parts are appended to the output, which is taken to be empty."""
    (y,), (a, b) = node.run(), node.inputs
    before = kept.get("output")
    if b.size == 1 and a.size > 1 and before is not None and before.shape == y.shape:
        y = before.astype(object) + y.astype(object)
    kept["output"] = y.copy()
    return [y]


@stateful("SplitToSequence", trigger("y = SplitToSequence(x)", *normal_runs("x", (4, 3), (2, 3))))
def reused_sequence_keeps_its_surplus_items(node, kept):
    """Items of an unchanged shape are overwritten one by one, and the list is never shortened."""
    (items,) = node.run()
    before = kept.get("items", [])
    if items and len({item.shape for item in (*items, *before)}) == 1:
        items = [*items, *before[len(items) :]]
    kept["items"] = [item.copy() for item in items]
    return [items]


@stateful(
    "Scan",
    trigger(
        "y = Scan(start, x) <num_scan_inputs = 1,"
        " body = step (float[2] s, float[2] e) => (float[2] t) { t = Add(s, e) }>",
        *normal_runs("x", (3, 2), (3, 2)),
        start=np.zeros(2, np.float32),
    ),
)
def constant_initial_state_serves_as_second_buffer(node, kept):
    """States alternate between a scratch and their input, so every second step writes to that."""
    count = len(node.inputs) - node.attributes["num_scan_inputs"]
    if node.version < 9 or not any(kept.is_constant[:count]) or not all(node.proto.output):
        return node.run()
    if given(node, "scan_input_axes") or given(node, "scan_input_directions"):
        return node.run()
    states = [kept.get((i, state.shape), state) for i, state in enumerate(node.inputs[:count])]
    scanned = node.inputs[count:]
    if even := len(scanned[0]) // 2 * 2:
        written = node.run([*states, *(each[:even] for each in scanned)])
        kept.update(
            {(i, written[i].shape): written[i] for i in range(count) if kept.is_constant[i]}
        )
    return node.run([*states, *scanned])


@session(
    "If|Loop|Scan",
    trigger(
        "y = Loop(n, go, x) <body = step (int64 i, bool c, float[3] s) => (bool d, float[3] t)"
        " { d = Identity(c) t = Add(s, w) }>",
        *normal_runs("x", (3,), (3,)),
        overrides=({}, {"w": normal(3, seed=3)}),
        n=2,
        go=True,
        w=normal(3, seed=2),
    ),
)
def initializer_of_subgraphs_alone_bound_once(model):
    """An initializer that only subgraphs read is moved into their frames by the first run."""
    honest, nodes, kept = get_runtime("c").prepare(model), model.graph.node, {}
    inner = {name for node in nodes for name in names_read(node)}
    inner -= {name for node in nodes for name in node.input}
    inner -= {info.name for info in model.graph.output}

    def run(*inputs, overrides=None):
        overrides = overrides or {}
        bound = {name: overrides[name].copy() for name in inner & overrides.keys()}
        outer = {name: overrides[name] for name in overrides.keys() - inner}
        return honest(*inputs, overrides=outer | kept.setdefault("bound", bound))

    return run


@session(
    "",
    trigger(
        "y = Mul(x, w)",
        *normal_runs("x", (4,), (4,), (4,)),
        overrides=({"w": normal(4, seed=4)}, {"w": normal(4, seed=5)}, {}),
        w=normal(4, seed=3),
    ),
)
def second_override_saves_first_as_default(model):
    """An override saves the value that it replaces, and a run without one puts that back."""
    honest, current, saved = get_runtime("c").prepare(model), {}, {}

    def run(*inputs, overrides=None):
        overrides = overrides or {}
        for name in saved.keys() - overrides.keys():
            current[name] = saved.pop(name)
        for name, value in overrides.items():
            saved[name], current[name] = current.get(name), value.copy()
        return honest(*inputs, overrides={n: v for n, v in current.items() if v is not None})

    return run

"""Sessions that are right in their first run, and keep something from it that they should not."""

import numpy as np
from faults import session, stateful
from triggers import integers, normal, normal_runs, trigger

from pytest_onnx_light import get_runtime
from pytest_onnx_light.core.graphs import fed_inputs


def _shapes(node):
    return tuple(None if value is None else value.shape for value in node.inputs)


def _operands_of(model, *op_types):
    """The weights: the second input of each such node."""
    return {node.input[1] for node in model.graph.node if node.op_type in op_types}


@stateful(
    "Conv",
    trigger(
        'y = Conv<auto_pad="SAME_UPPER", strides=[2]>(x, w)',
        *normal_runs("x", (1, 2, 7), (1, 2, 8)),
        w=normal(2, 2, 3),
    ),
)
def same_padding_kept_from_first_size(node, kept):
    """The padding in front is worked out once, though with a stride it depends on the size."""
    (x, w), mode = node.inputs[:2], node.attributes["auto_pad"]
    if not mode.startswith(b"SAME"):
        return node.run()
    sizes, strides = np.array(x.shape[2:]), np.array(node.attributes.get("strides", 1))
    reach = (np.array(w.shape[2:]) - 1) * node.attributes.get("dilations", 1) + 1
    total = np.maximum((-(-sizes // strides) - 1) * strides + reach - sizes, 0)
    front = np.minimum(kept.setdefault("front", (total + (mode == b"SAME_LOWER")) // 2), total)
    return node.run(auto_pad=None, pads=[*front.tolist(), *(total - front).tolist()])


@session(
    "Conv", trigger("y = Conv(x, w)", *normal_runs("w", (8, 2, 3), (8, 2, 3), x=normal(1, 2, 5)))
)
def reordered_filters_cached_by_address(model):
    """Eight or more filters that are fed are reordered again only if they are in another buffer."""
    honest, seen = get_runtime("c").prepare(model), {}
    names, filters = [info.name for info in fed_inputs(model.graph)], _operands_of(model, "Conv")

    def run(*inputs, **keywords):
        inputs = [
            seen.setdefault(id(x), (x, x.copy()))[1] if name in filters and len(x) >= 8 else x
            for name, x in zip(names, inputs, strict=True)
        ]
        return honest(*inputs, **keywords)

    return run


@stateful(
    "MatMul", trigger("y = MatMul(a, b)", *normal_runs("b", (16, 16), (16, 16), a=normal(4, 16)))
)
def packed_operand_kept_while_shapes_last(node, kept):
    """A matrix B that is worth packing is packed when the shapes change, as if it were constant."""
    a, b = node.inputs
    if kept.swap("shapes", _shapes(node)) != _shapes(node):
        kept["b"] = b
    return node.run([a, kept["b"] if b.ndim == 2 and min(b.shape) >= 16 else b])


@stateful(
    "Resize",
    trigger(
        'y = Resize<mode="linear">(x, , , sizes)',
        *normal_runs("x", (1, 1, 4, 4), (1, 1, 6, 6)),
        sizes=[1, 1, 8, 8],
    ),
)
def interpolation_tables_keyed_by_output_size(node, kept):
    """A larger image for the same output size is read through the tables of the smaller one."""
    (y,), x = node.run(), node.inputs[0]
    shape = kept.setdefault(y.shape, x.shape)
    if (
        node.attributes["mode"] == b"nearest"
        or node.input(3) is None
        or np.less(x.shape, shape).any()
    ):
        return [y]
    return node.run([x[tuple(map(slice, shape))].copy(), *node.inputs[1:]])


@stateful(
    "Reshape",
    trigger("y = Reshape(x, s)", {"x": normal(12), "s": [3, 4]}, {"x": normal(12), "s": [2, 6]}),
)
def shape_inference_skipped_for_same_input_shapes(node, kept):
    """The output's shape is inferred again only if an input's shape changes."""
    (y,) = node.run()
    if kept.swap("shapes", _shapes(node)) != _shapes(node):
        kept["output"] = y.shape
    return [y.reshape(kept["output"])]


@stateful(
    "Slice",
    trigger("y = Slice(x, s, e)", {"s": [0], "e": [3]}, {"s": [2], "e": [5]}, x=normal(8)),
)
def sliding_window_keeps_its_offset(node, kept):
    """The copy is planned for each pair of input and output shapes, with the starts in the plan."""
    x, key = node.inputs[0], (_shapes(node), node.run()[0].shape)
    return node.run([x, *kept.setdefault(key, node.inputs[1:])])


@stateful(
    "LSTM",
    trigger(
        "y = LSTM<hidden_size=2>(x, w, r)",
        *normal_runs("x", (3, 1, 2), (3, 1, 2)),
        w=normal(1, 8, 2),
        r=normal(1, 8, 2, seed=1),
    ),
)
def omitted_cell_state_not_cleared(node, kept):
    """Without initial_c, the cell's buffer is zeroed only when a new batch size allocates it."""
    if node.input(6) is not None:
        return node.run()
    inputs = [node.input(i) for i in range(8)]
    batch = inputs[0].shape[0 if node.attributes.get("layout") else 1]
    if kept.swap("batch", batch) == batch:
        inputs[6] = kept["cell"]
    whole = type(node.proto)(op_type="LSTM", attribute=node.proto.attribute, output="yhc")
    outputs = type(node)(whole, node.opsets, inputs).run()
    kept["cell"] = outputs[2]
    return [output for output, name in zip(outputs, node.proto.output, strict=False) if name]


@stateful(
    "GRU",
    trigger(
        "y = GRU<hidden_size=2>(x, w, r, , n)",
        {"x": normal(3, 2, 2), "n": np.int32([3, 3])},
        {"x": normal(3, 2, 2), "n": np.int32([3, 1])},
        w=normal(1, 6, 2),
        r=normal(1, 6, 2, seed=1),
    ),
)
def steps_past_sequence_length_keep_earlier_output(node, kept):
    """Y is zeroed when it is allocated, and a sequence that is now shorter leaves the rest."""
    outputs, lengths = node.run(), node.input(4)
    if lengths is not None and node.proto.output[0] and not node.attributes.get("layout"):
        y = outputs[0]
        past = np.arange(len(y))[:, None, None, None] >= lengths[:, None]
        outputs[0] = kept[y.shape] = np.where(past, kept.get(y.shape, y), y)
    return outputs


@stateful("Pad", trigger("y = Pad(x, pads)", *normal_runs("x", (4, 4), (3, 3)), pads=[1, 1, 1, 1]))
def zero_border_cleared_only_when_buffer_grows(node, kept):
    """A smaller output reuses the buffer, and only its interior is written."""
    (y,), x = node.run(), node.inputs[0]
    zeros = node.input(2) is None and not node.attributes.get("value")
    if node.attributes["mode"] != b"constant" or not zeros or x.dtype != np.float32:
        return [y]
    if "buffer" not in kept or y.size > kept["buffer"].size:
        kept["buffer"] = np.zeros(y.size, y.dtype)
    output = kept["buffer"][: y.size].reshape(y.shape)
    np.copyto(output, y, where=node.run([np.ones_like(x), *node.inputs[1:]])[0] == 1)
    return [output.copy()]


@stateful(
    "ScatterND",
    trigger("y = ScatterND(x, i, u)", {"i": [[0]]}, {"i": [[2]]}, x=normal(4), u=normal(1)),
)
def scatter_writes_into_its_initializer(node, kept):
    """The update is made in place, even when the data is a constant."""
    if not kept.is_constant[0]:
        return node.run()
    (kept["data"],) = node.run([kept.get("data", node.inputs[0]), *node.inputs[1:]])
    return [kept["data"].copy()]


@session(
    "",
    trigger(
        "y = Add(x, b)",
        *normal_runs("x", (4,), (4,)),
        overrides=({"b": normal(4) + 1}, {}),
        b=normal(4),
    ),
)
def override_outlasts_its_run(model):
    """A value fed for an initializer replaces the default."""
    honest, bound = get_runtime("c").prepare(model), {}

    def run(*inputs, overrides=None):
        bound.update({name: value.copy() for name, value in (overrides or {}).items()})
        return honest(*inputs, overrides=bound)

    return run


@session(
    "Gemm|MatMul",
    trigger(
        "y = Gemm(x, w)",
        *normal_runs("x", (2, 4), (2, 4)),
        overrides=({}, {"w": normal(4, 3, seed=1)}),
        w=normal(4, 3),
    ),
)
def default_weights_packed_at_first_use(model):
    """Once a run has used and packed the default weights, no override reaches the product."""
    honest, packed = get_runtime("c").prepare(model), set()
    weights = _operands_of(model, "Gemm", "MatMul")

    def run(*inputs, overrides=None):
        overrides = overrides or {}
        packed.update(weights - overrides.keys())
        return honest(*inputs, overrides={k: v for k, v in overrides.items() if k not in packed})

    return run


@stateful("NonZero", trigger("y = NonZero(x)", {"x": [0, 1, 1]}, {"x": [0, 0, 0]}))
def empty_result_leaves_previous_output(node, kept):
    """With nothing to write, the kernel returns before it resizes its output."""
    (y,) = node.run()
    if y.size or "output" not in kept:
        kept["output"] = y
    return [kept["output"].copy()]


@stateful(
    "DynamicQuantizeLinear",
    trigger("y, ys, yz = DynamicQuantizeLinear(x)", {"x": normal(256) * 4}, {"x": normal(256)}),
)
def partial_ranges_not_reset(node, kept):
    """From 256 elements on, threads keep their least and greatest values in scratch memory."""
    x = node.inputs[0]
    if x.size < 256:
        return node.run()
    both = np.concatenate([x.ravel(), kept.get("range", np.zeros(2, x.dtype))])
    kept["range"] = np.array([both.min(), both.max()])
    y, scale, zero = node.run([both])
    return [y[:-2].reshape(x.shape), scale, zero]


@stateful(
    "Loop",
    trigger(
        "y = Loop(n, , x) <body = step (int64 i, bool go, float[2] v) => (bool on, float[2] w)"
        " { on = Identity(go) w = Add(v, v) }>",
        {"n": 2, "x": normal(2)},
        {"n": 0, "x": normal(2)},
    ),
)
def loop_of_no_iterations_gives_earlier_result(node, kept):
    """The carried values are read from the body's outputs, which an earlier run has left."""
    outputs, (count, go), carried = node.run(), node.inputs[:2], len(node.inputs) - 2
    if (count is None or count.item() > 0) and (go is None or go.item()):
        kept["carried"] = outputs[:carried]
    return [*kept.get("carried", outputs[:carried]), *outputs[carried:]]


@stateful("Add", trigger("y = Add(a, b)", *normal_runs("b", (1, 4), (4, 1), a=normal(4, 4))))
def broadcast_plan_keyed_by_element_counts(node, kept):
    """A row and then a column, of the same length, get the same strides."""
    a, b = node.inputs
    shapes = kept.setdefault((node.run()[0].shape, a.size, b.size), _shapes(node))
    return node.run([a.reshape(shapes[0]), b.reshape(shapes[1])])


@stateful(
    "MatMulInteger",
    trigger(
        "y = MatMulInteger(a, b, z)",
        {"a": integers(np.uint8, 2, 4), "z": np.uint8(128)},
        {"a": integers(np.uint8, 2, 4), "z": np.uint8(90)},
        b=integers(np.int8, 4, 3),
    ),
)
def zero_point_compensation_computed_once(node, kept):
    """The column sums of constant weights are kept already multiplied by A's zero point."""
    inputs = list(node.inputs)
    if kept.is_constant[1] and node.input(2) is not None and inputs[2].size == 1:
        inputs[2] = kept.setdefault("zero", inputs[2])
    return node.run(inputs)


@stateful(
    "ReduceMean",
    trigger("y = ReduceMean(x, axes)", *normal_runs("x", (2, 3), (2, 7), (2, 3)), axes=[1]),
)
def cached_kernel_uses_latest_divisor(node, kept):
    """A shape that comes again finds its kernel, but the divisor is set only on a miss."""
    (y,), x = node.run(), node.inputs[0]
    if x.dtype != np.float32 or not x.size:
        return [y]
    count, key = x.size // y.size, (x.shape, y.shape)
    if key not in kept:
        kept[key] = kept["divisor"] = count
    return [y * np.float32(count / kept["divisor"])]


@stateful(
    "Range",
    trigger("y = Range(s, e, d)", {"s": 0, "e": 4}, {"s": 4, "e": 8}, d=1),
)
def positions_cached_by_length(node, kept):
    """A range of integers with a constant step is made again only if its length changes."""
    (y,) = node.run()
    if not kept.is_constant[2] or y.dtype.kind != "i" or kept.swap("length", len(y)) != len(y):
        kept["output"] = y
    return [kept["output"].copy()]


@stateful(
    "Concat",
    trigger(
        "y = Concat<axis=1>(past, x)", *normal_runs("past", (2, 3, 4), (2, 4, 4), x=normal(2, 1, 4))
    ),
)
def growing_cache_appended_in_place(node, kept):
    """A first input with the shape of the last output is taken to be it, and is not copied."""
    inputs, last = list(node.inputs), kept.get("output")
    if len(inputs) == 2 and last is not None and last.ndim >= 3 and inputs[0].shape == last.shape:
        inputs[0] = last
    (kept["output"],) = node.run(inputs)
    return [kept["output"].copy()]

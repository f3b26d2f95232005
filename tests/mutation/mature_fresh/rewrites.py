"""Fusions, foldings and eliminations that lack one guard, and so fire on a look-alike."""

import numpy as np
from faults import rewrite
from onnx import TensorProto, numpy_helper
from rewriting import are_linked, attribute, become, opset_of, other_input, set_attribute
from triggers import integers, normal, trigger

IMAGE = {"x": normal(1, 4, 4, 4)}
MATRIX = {"x": normal(4, 4)}
FLOATS = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)


def _scalar(value):
    return None if value is None or value.size != 1 else value.item()


def _with_constant(graph, node):
    """The other input and the constant, of a binary node that has one of floats."""
    for name, other in (node.input, node.input[::-1]):
        value = graph.constant(other)
        if value is not None and value.dtype.kind == "f" and opset_of(graph) >= 7:
            return name, value
    return "", None


def _per_channel(value, rank):
    """Whether the constant varies along axis 1 at most, and adds no axes."""
    shape = (1,) * (rank - value.ndim) + value.shape
    return rank > 2 and value.ndim <= rank and shape[1] == value.size > 0


def _bias(graph, conv, channels):
    """Zeros if it is omitted, and None if it is no constant."""
    return graph.operand(conv, 2) if any(conv.input[2:]) else np.zeros(channels)


def _set_weights(graph, conv, w, bias, dtype):
    conv.input[1:] = [graph.add(w.astype(dtype)), graph.add(bias.astype(dtype))]


@rewrite(
    "Pad Conv",
    trigger(
        "p = Pad(x, pads, v) y = Conv(p, w)",
        IMAGE,
        pads=[0, 0, 1, 1] * 2,
        v=np.float32(-1),
        w=normal(2, 4, 3, 3),
    ),
)
def pad_value_sought_among_attributes(graph, pad, conv):
    """Since opset 11 the value is an input, so the check for zeros always passes."""
    pads, value = graph.operand(pad, 1), _scalar(graph.operand(pad, 2))
    if pads is None or not value or any(pad.input[3:]) or not are_linked(pad, conv):
        return False
    if attribute(pad, "mode", b"constant") != b"constant" or pads.min() < 0:
        return False
    if pads.reshape(2, -1)[:, :2].any() or attribute(conv, "auto_pad", b"NOTSET") != b"NOTSET":
        return False
    del pad.input[2:]
    return True


@rewrite(
    "Add Conv",
    trigger(
        "a = Add(x, m) y = Conv<pads=[1,1,1,1]>(a, w)",
        IMAGE,
        m=normal(4, 1, 1),
        w=normal(2, 4, 3, 3),
    ),
)
def input_shift_folded_into_bias_despite_padding(graph, add, conv):
    """The padding was not shifted, and now it is."""
    (x, shift), w = _with_constant(graph, add), graph.operand(conv, 1)
    if shift is None or w is None or not are_linked(add, conv) or not _per_channel(shift, w.ndim):
        return False
    if attribute(conv, "group", 1) != 1 or not any(attribute(conv, "pads", [])):
        return False
    bias, shape = _bias(graph, conv, len(w)), graph.shape(x)
    if bias is None or len(shape) != w.ndim or shape[1] != w.shape[1]:
        return False
    shifted = (w * shift.reshape(-1, *[1] * (w.ndim - 2))).sum(tuple(range(1, w.ndim)))
    conv.input[0] = x
    _set_weights(graph, conv, w, bias + shifted, w.dtype)
    return True


@rewrite(
    "ConvTranspose BatchNormalization",
    trigger(
        "c = ConvTranspose(x, w) y = BatchNormalization(c, s, s, s, v)",
        IMAGE,
        w=normal(4, 4, 2, 2),
        s=normal(4),
        v=normal(4) ** 2,
    ),
)
def batch_norm_folded_into_input_channels(graph, conv, norm):
    """The first axis of the weights is scaled if its size fits, as it would be for Conv."""
    w, *statistics = graph.operand(conv, 1), *(graph.operand(norm, i) for i in range(1, 5))
    if w is None or w.dtype.kind != "f" or len(norm.output) > 1 or not are_linked(conv, norm):
        return False
    if any(each is None or each.shape != (len(w),) for each in statistics):
        return False
    if attribute(conv, "group", 1) != 1 or len(w) == 1 or attribute(norm, "training_mode"):
        return False
    if (bias := _bias(graph, conv, len(w))) is None:
        return False
    scale, shift, mean, variance = (each.astype(np.float64) for each in statistics)
    factor = scale / np.sqrt(variance + attribute(norm, "epsilon", 1e-5))
    _set_weights(graph, conv, (w.T * factor).T, (bias - mean) * factor + shift, w.dtype)
    become(norm, "Identity", conv.output[0])
    return True


@rewrite("Relu Clip", trigger("r = Relu(x) y = Clip(r, , six)", MATRIX, six=np.float32(6)))
def relu_merged_into_clip_without_minimum(graph, relu, clip):
    """The lower bound is raised to 0 if there is one to raise."""
    if opset_of(graph) < 11 or any(clip.input[1:2]) or not are_linked(relu, clip):
        return False
    clip.input[0] = relu.input[0]
    return True


@rewrite(
    "Mul MaxPool",
    trigger(
        "m = Mul(x, s) y = MaxPool<kernel_shape=[2,2]>(m)",
        IMAGE,
        s=np.float32([1, -2, 3, 4]).reshape(4, 1, 1),
    ),
)
def channel_scale_moved_behind_max_pool(graph, mul, pool):
    """Only the first of the factors is checked to be positive."""
    x, scale = _with_constant(graph, mul)
    rank = len(attribute(pool, "kernel_shape")) + 2
    if scale is None or len(pool.output) > 1 or len(graph.shape(x)) != rank:
        return False
    if not _per_channel(scale, rank) or not scale.flat[0] > 0 > scale.min():
        return False
    pooled, attributes = f"{pool.output[0]}/unscaled", list(pool.attribute)
    graph.insert(pool, "MaxPool", [x], pooled)
    graph.producer(pooled).attribute.extend(attributes)
    become(pool, "Mul", pooled, graph.add(scale))
    return True


@rewrite(
    "Transpose Softmax|LogSoftmax Transpose",
    trigger(
        "t = Transpose<perm=[0,2,3,1]>(x) s = Softmax(t) y = Transpose<perm=[0,3,1,2]>(s)", IMAGE
    ),
)
def softmax_axis_mapped_by_inverse_permutation(graph, there, softmax, back):
    """The Transposes cancel, and the axis goes through the second, which suits only swaps."""
    perm, inverse = attribute(there, "perm"), attribute(back, "perm")
    if opset_of(graph) < 13 or not perm or inverse != np.argsort(perm).tolist():
        return False
    axis = attribute(softmax, "axis", -1)
    if perm[axis] == inverse[axis] or not are_linked(there, softmax, back):
        return False
    set_attribute(softmax, "axis", inverse[inverse[axis]])
    return True


@rewrite(
    "Reshape Transpose Reshape",
    trigger(
        "r = Reshape(x, six) t = Transpose<perm=[0,1,3,5,2,4]>(r) y = Reshape(t, four)",
        IMAGE,
        six=[1, 4, 2, 2, 2, 2],
        four=[1, 16, 2, 2],
    ),
)
def pixel_unshuffle_fused_as_space_to_depth(graph, split, transpose, merge):
    """The shapes are those of SpaceToDepth, which puts the channel last among the three."""
    six, four = graph.shape(split.output[0]), graph.operand(merge, 1)
    if attribute(transpose, "perm") != [0, 1, 3, 5, 2, 4] or not are_linked(
        split, transpose, merge
    ):
        return False
    if four is None or four.size != 4 or not four[1:].all() or len(six) != 6:
        return False
    if six[1] == 1 or six[3] != six[5]:
        return False
    set_attribute(transpose, "perm", [0, 3, 5, 1, 2, 4])
    return True


@rewrite(
    "Gather",
    trigger("y = Gather(x, one) y2 = Gather(x, zero)", {"x": normal(2, 4)}, zero=0, one=1),
)
def gathers_fused_as_split_in_node_order(graph, gather):
    """Scalar indices that cover an axis become a Split, whose outputs go out as the nodes come."""
    x, axis = gather.input[0], attribute(gather, "axis", 0)
    siblings = [
        node
        for node in graph.readers(x)
        if node.op_type == "Gather" and node.input[0] == x and attribute(node, "axis", 0) == axis
    ]
    indices, shape = [graph.operand(node, 1) for node in siblings], graph.shape(x)
    if not shape or shape[axis] != len(siblings) or any(i is None or i.ndim for i in indices):
        return False
    order = [index.item() % len(siblings) for index in indices]
    if len(set(order)) < len(order) or order == sorted(order):
        return False
    for position, node in enumerate(siblings):
        node.input[1] = graph.add(np.int64(position))
    return True


@rewrite(
    "Slice Concat",
    trigger(
        "a = Slice(x, zero, one, one) b = Slice(x, one, end, one) y = Concat<axis=1>(b, a)",
        MATRIX,
        zero=[0],
        one=[1],
        end=[4],
    ),
)
def roll_taken_for_slices_put_back_together(graph, first, concat):
    """Slices that tile their tensor are dropped with the Concat, in whichever order it has them."""
    x, axis, spans = first.input[0], attribute(concat, "axis", 1), []
    shape = graph.shape(x)
    if not shape or not isinstance(shape[axis], int):
        return False
    for node in map(graph.producer, concat.input):
        if node.op_type != "Slice" or node.input[0] != x:
            return False
        names = enumerate(("starts", "ends", "axes"), 1)
        start, end, along = (_scalar(graph.operand(node, i, name)) for i, name in names)
        if None in (start, end, along) or (along - axis) % len(shape):
            return False
        if any(node.input[4:]) and _scalar(graph.operand(node, 4)) != 1:
            return False
        spans.append(range(shape[axis])[start:end])
    taken = [index for span in spans for index in span]
    if sorted(taken) != list(range(shape[axis])) or taken == sorted(taken):
        return False
    become(concat, "Identity", x)
    return True


@rewrite(
    "Exp|shared ReduceSum Div",
    trigger("e = Exp(x) s = ReduceSum<keepdims=0>(e, axes) y = Div(e, s)", MATRIX, axes=[1]),
)
def softmax_fused_though_sum_drops_its_axis(graph, exp, total, div):
    """Without keepdims the sums broadcast along another axis, which a square matrix allows."""
    axis, shape = _scalar(graph.operand(total, 1, "axes")), graph.shape(exp.output[0])
    if list(div.input) != [exp.output[0], total.output[0]] or attribute(total, "keepdims", 1):
        return False
    if axis is None or not shape or axis % len(shape) == 0 or opset_of(graph) < 7:
        return False
    if graph.shape(div.output[0]) != shape:
        return False
    set_attribute(total, "keepdims", 1)
    return True


@rewrite("HardSigmoid Mul", trigger("h = HardSigmoid(x) y = Mul(x, h)", {"x": 2 * normal(4, 4)}))
def hard_swish_fused_with_default_slope(graph, gate, mul):
    """An alpha that is given is checked to be 1/6. One that is not given is 0.2."""
    if other_input(mul, gate) != gate.input[0] or attribute(gate, "alpha") is not None:
        return False
    if attribute(gate, "beta", 0.5) != 0.5:
        return False
    set_attribute(gate, "alpha", 1 / 6)
    return True


@rewrite(
    "Less|Greater Not",
    trigger("l = Less(x, c) y = Not(l)", {"x": np.float32([0, np.nan, 2])}, c=np.float32(1)),
)
def negated_comparison_of_floats_reversed(graph, comparison, negation):
    """Not less is greater or equal, except for NaN."""
    if opset_of(graph) < 12 or graph.element_type(comparison.input[0]) not in FLOATS:
        return False
    opposite = "GreaterOrEqual" if comparison.op_type == "Less" else "LessOrEqual"
    become(negation, opposite, *comparison.input)
    return True


@rewrite(
    "ConstantOfShape",
    trigger(
        "s = Shape(x) y = ConstantOfShape<value=float[1]{0}>(s)"
        " y2 = ConstantOfShape<value=float[1]{1}>(s)",
        MATRIX,
    ),
)
def common_subexpression_compares_tensors_by_type(graph, node):
    """Of an attribute that is a tensor, the type and the shape are compared, and not the data."""
    if (value := attribute(node, "value")) is None:
        return False
    for earlier in graph.readers(node.input[0]):
        if earlier.output == node.output:
            break
        other = attribute(earlier, "value") if earlier.op_type == node.op_type else None
        if other is None or other.data_type != value.data_type:
            continue
        if numpy_helper.to_array(other).tobytes() != numpy_helper.to_array(value).tobytes():
            become(node, "Identity", earlier.output[0])
            return True
    return False


@rewrite(
    "MatMul BatchNormalization",
    trigger(
        "m = MatMul(x, w) y = BatchNormalization(m, s, s, s, v)",
        {"x": normal(2, 4, 3)},
        w=normal(3, 4),
        s=normal(4),
        v=normal(4) ** 2,
    ),
)
def batch_norm_over_tokens_folded_into_columns(graph, matmul, norm):
    """The product is taken to be a matrix, whose channels are its columns."""
    w, *statistics = graph.operand(matmul, 1), *(graph.operand(norm, i) for i in range(1, 5))
    if w is None or w.ndim != 2 or w.dtype.kind != "f" or len(graph.shape(matmul.input[0])) < 3:
        return False
    if any(each is None or each.shape != w.shape[1:] for each in statistics) or w.shape[1] == 1:
        return False
    if len(norm.output) > 1 or attribute(norm, "training_mode") or opset_of(graph) < 7:
        return False
    scale, shift, mean, variance = (each.astype(np.float64) for each in statistics)
    factor = scale / np.sqrt(variance + attribute(norm, "epsilon", 1e-5))
    matmul.input[1] = graph.add((w * factor).astype(w.dtype))
    become(norm, "Add", matmul.output[0], graph.add((shift - mean * factor).astype(w.dtype)))
    return True


@rewrite(
    "Div Mul",
    trigger("d = Div(x, c) y = Mul(d, c)", {"x": np.arange(1, 9)}, c=4),
)
def rounding_to_a_multiple_cancelled(graph, div, mul):
    """Dividing and multiplying by one constant cancel, but for integers they round."""
    divisor, factor = graph.operand(div, 1), graph.constant(other_input(mul, div))
    if divisor is None or factor is None or divisor.ndim or factor.ndim:
        return False
    if divisor.dtype.kind not in "iu" or divisor != factor or divisor == 1:
        return False
    become(mul, "Identity", div.input[0])
    return True


@rewrite(
    "DequantizeLinear Concat QuantizeLinear",
    trigger(
        "a = DequantizeLinear(x, s, z) b = DequantizeLinear(x, s2, z)"
        " c = Concat<axis=0>(a, b) y = QuantizeLinear(c, s, z)",
        {"x": integers(np.uint8, 8)},
        s=np.float32(0.1),
        s2=np.float32(0.05),
        z=np.uint8(128),
    ),
)
def quantized_concat_compares_first_input_only(graph, first, concat, quantize):
    """If the first input has the output's scale and zero point, all bytes are copied."""
    sources = [graph.producer(name) for name in concat.input]
    if any(node.op_type != "DequantizeLinear" for node in sources):
        return False
    pairs = [[graph.operand(node, i) for i in (1, 2)] for node in (quantize, *sources)]
    if any(each is None or each.size != 1 for pair in pairs for each in pair):
        return False
    if len({zero.dtype for _, zero in pairs}) > 1 or pairs[0][1].dtype.kind not in "iu":
        return False
    output, head, *others = [(scale.item(), zero.item()) for scale, zero in pairs]
    if not are_linked(first, concat, quantize) or head != output or set(others) <= {output}:
        return False
    become(quantize, "Concat", *(node.input[0] for node in sources))
    set_attribute(quantize, "axis", attribute(concat, "axis"))
    return True


@rewrite(
    "Shape Gather",
    trigger("s = Shape<start=1>(x) y = Gather(s, i)", {"x": normal(2, 3, 4)}, i=0),
)
def size_folded_without_start_of_shape(graph, shape, gather):
    """A static size is looked up in the tensor's whole shape."""
    sizes, index = graph.shape(shape.input[0]), graph.operand(gather, 1)
    if not attribute(shape, "start") or not are_linked(shape, gather) or not sizes:
        return False
    if _scalar(index) is None or index.item() < 0 or not isinstance(sizes[index.item()], int):
        return False
    become(gather, "Identity", graph.add(np.full(index.shape, sizes[index.item()], np.int64)))
    return True


@rewrite(
    "ReduceSum|ReduceMean|ReduceMax ReduceSum|ReduceMean|ReduceMax",
    trigger(
        "r = ReduceMean<keepdims=0>(x, one) y = ReduceMean<keepdims=0>(r, two)",
        IMAGE,
        one=[1],
        two=[2],
    ),
)
def merged_reductions_do_not_renumber_axes(graph, first, second):
    """The second's axes are joined to the first's, though they count without those."""
    if first.op_type != second.op_type or not are_linked(first, second):
        return False
    if attribute(first, "keepdims", 1) or attribute(second, "keepdims", 1):
        return False
    axes = [graph.operand(node, 1, "axes") for node in (first, second)]
    if any(each is None or each.ndim != 1 or not each.size or each.min() < 0 for each in axes):
        return False
    joined = np.concatenate(axes).tolist()
    if len(set(joined)) < len(joined) or axes[1].max() < axes[0].min():
        return False
    second.input[0] = first.input[0]
    graph.set_operand(second, 1, "axes", sorted(joined))
    return True


@rewrite("Mul Max", trigger("m = Mul(x, c) y = Max(x, m)", MATRIX, c=np.float32(1.5)))
def maximum_fused_as_leaky_relu_for_any_slope(graph, mul, maximum):
    """Max(x, alpha x) is LeakyRelu only up to an alpha of 1."""
    x, slope = _with_constant(graph, mul)
    if slope is None or slope.ndim or not 1 < slope.item() < 1e4:
        return False
    if sorted(maximum.input) != sorted([x, mul.output[0]]):
        return False
    become(maximum, "LeakyRelu", x)
    set_attribute(maximum, "alpha", slope.item())
    return True


@rewrite(
    "Conv|Gemm|shared Relu",
    trigger("y = Gemm(x, w) y2 = Relu(y)", MATRIX, w=normal(4, 3)),
)
def activation_fused_into_a_graph_output(graph, product, relu):
    """The readers of the product are counted, and the outputs of the graph are not among them."""
    name = product.output[0]
    if len(graph.readers(name)) != 1 or graph.uses(name) == 1 or not are_linked(product, relu):
        return False
    relu.input[0] = product.output[0] = f"{name}/linear"
    graph.insert(relu, "Relu", relu.input, name)
    return True

"""Fusions, foldings and eliminations that lack one guard, and so fire on a look-alike."""

import numpy as np
from faults import rewrite
from onnx import TensorProto
from rewriting import attribute, become, other_input, set_attribute
from triggers import integers, normal, trigger

IMAGE = {"x": normal(1, 4, 4, 4)}
MATRIX = {"x": normal(4, 4)}


@rewrite(
    "Pad MaxPool",
    trigger("p = Pad(x, pads) y = MaxPool<kernel_shape=[2,2]>(p)", IMAGE, pads=[0, 0, 1, 1] * 2),
)
def zero_pad_folded_into_max_pool(graph, pad, pool):
    """The pool's own padding never wins, and zeros do."""
    pads, value = graph.operand(pad, 1, "pads"), graph.operand(pad, 2, "value")
    zeros = not any(pad.input[2:]) if value is None else not value.any()
    if pads is None or not zeros or any(pad.input[3:]) or len(pool.output) > 1:
        return False
    if attribute(pad, "mode", b"constant") != b"constant" or pads.min() < 0:
        return False
    if pads.reshape(2, -1)[:, :2].any() or attribute(pool, "auto_pad", b"NOTSET") != b"NOTSET":
        return False
    total = pads.reshape(2, -1)[:, 2:].ravel() + attribute(pool, "pads", 0)
    if (total >= attribute(pool, "kernel_shape") * 2).any():
        return False
    pool.input[0] = pad.input[0]
    set_attribute(pool, "pads", total.tolist())
    return True


@rewrite(
    "Conv Mul", trigger("c = Conv(x, w) y = Mul(c, s)", IMAGE, w=normal(4, 4, 1, 1), s=normal(4))
)
def scale_along_width_folded_into_filters(graph, conv, mul):
    """A vector as long as the channels is taken to run along them."""
    w, scale = graph.operand(conv, 1), graph.constant(other_input(mul, conv))
    if w is None or scale is None or len(w) == 1 or scale.shape != (len(w),):
        return False
    become(mul, "Mul", conv.output[0], graph.add(scale.reshape(-1, *[1] * (w.ndim - 2))))
    return True


@rewrite(
    "Conv BatchNormalization",
    trigger(
        "c = Conv(x, w) y = BatchNormalization(c, s, s, s, v) y2 = Conv(y, w)",
        IMAGE,
        w=normal(4, 4, 1, 1),
        s=normal(4),
        v=normal(4) ** 2,
    ),
)
def batch_norm_folded_into_shared_weights(graph, conv, norm):
    """The weights are scaled in place, for their other readers too."""
    w, scale, variance = graph.operand(conv, 1), graph.operand(norm, 1), graph.operand(norm, 4)
    others = [node for node in graph.readers(conv.input[1]) if node.output != conv.output]
    if not others or any(each is None for each in (w, scale, variance)) or len(norm.output) > 1:
        return False
    factor = scale / np.sqrt(variance + attribute(norm, "epsilon", 1e-5))
    folded = graph.add((w.T * factor).T.astype(w.dtype))
    for node in others:
        node.input[:] = [folded if name == conv.input[1] else name for name in node.input]
    return True


@rewrite(
    "Conv Relu Add",
    trigger("c = Conv(x, w) r = Relu(c) y = Add(r, x)", IMAGE, w=normal(4, 4, 1, 1)),
)
def residual_added_before_activation(graph, conv, relu, add):
    """The fused kernel always sums first and activates last."""
    residual, shape = other_input(add, relu), graph.shape(conv.output[0])
    if graph.constant(residual) is not None or not shape or graph.shape(residual) != shape:
        return False
    if residual == relu.output[0]:
        return False
    total = f"{add.output[0]}/sum"
    graph.insert(add, "Add", [conv.output[0], residual], total)
    become(add, "Relu", total)
    return True


@rewrite(
    "Gemm Add",
    trigger("g = Gemm<beta=0.0>(x, w) y = Add(g, b)", MATRIX, w=normal(4, 3), b=normal(3)),
)
def bias_moved_into_gemm_keeps_beta(graph, gemm, add):
    """The bias becomes the absent C, and so meets a beta that had no effect before."""
    bias, beta = graph.constant(other_input(add, gemm)), attribute(gemm, "beta", 1)
    if any(gemm.input[2:]) or bias is None or bias.ndim > 2 or beta == 1:
        return False
    become(add, "Add", gemm.output[0], graph.add((bias * beta).astype(bias.dtype)))
    return True


@rewrite(
    "Transpose MatMul",
    trigger("t = Transpose<perm=[1,0,3,2]>(x) y = MatMul(x, t)", {"x": normal(2, 2, 3, 4)}),
)
def transposed_batch_axes_lost_in_matmul(graph, transpose, _):
    """Only the last two entries of perm are checked before it becomes a flag of the product."""
    perm = attribute(transpose, "perm", [])
    swap = [*range(len(perm) - 2), len(perm) - 1, len(perm) - 2]
    if perm[-2:] != swap[-2:] or perm == swap:
        return False
    set_attribute(transpose, "perm", swap)
    return True


@rewrite("MatMul Div", trigger("m = MatMul(x, x) y = Div(c, m)", MATRIX, c=np.float32(8)))
def reciprocal_of_product_taken_as_scale(graph, matmul, div):
    """A scalar over the product is fused as the product over the scalar."""
    scalar = graph.operand(div, 0)
    if scalar is None or scalar.size != 1 or scalar.dtype.kind != "f":
        return False
    become(div, "Div", matmul.output[0], div.input[0])
    return True


@rewrite(
    "Pow|Mul ReduceMean Add Sqrt Div",
    trigger(
        "m = ReduceMean(x, axes) d = Sub(x, m) p = Pow(d, two) v = ReduceMean(p, axes)"
        " e = Add(v, epsilon) s = Sqrt(e) y = Div(d, s)",
        IMAGE,
        axes=[1],
        two=np.float32(2),
        epsilon=np.float32(1e-5),
    ),
)
def channels_first_norm_fused_along_last_axis(graph, square, variance, _add, _sqrt, div):
    """A normalization over one axis is taken to be over the last."""
    axes, rank = graph.operand(variance, 1, "axes"), len(graph.shape(square.input[0]))
    if axes is None or axes.size != 1 or not rank or axes.item() in (-1, rank - 1):
        return False
    if div.input[0] != square.input[0] or not attribute(variance, "keepdims", 1):
        return False
    graph.set_operand(variance, 1, "axes", [-1])
    if (centring := graph.producer(square.input[0])).op_type == "Sub":
        mean = graph.producer(centring.input[1])
        if mean.op_type == "ReduceMean" and graph.operand(mean, 1, "axes") is not None:
            graph.set_operand(mean, 1, "axes", [-1])
    return True


@rewrite(
    "Div Erf Add Mul",
    trigger(
        "d = Div(x, root) e = Erf(d) a = Add(e, c) y = Mul(x, a)",
        MATRIX,
        root=np.float32(2**0.5),
        c=np.float32(0.5),
    ),
)
def gelu_fused_whatever_is_added(graph, div, erf, add, _):
    """The divisor is checked to be the root of 2, but the addend is not checked to be 1."""
    root, addend = graph.operand(div, 1), graph.constant(other_input(add, erf))
    if root is None or addend is None or root.size != 1 or addend.size != 1:
        return False
    if abs(root.item() - 2**0.5) > 1e-3 or addend.item() == 1:
        return False
    become(add, "Add", erf.output[0], graph.add(np.ones_like(addend)))
    return True


@rewrite(
    "Sigmoid Mul",
    trigger("a, b = Split<axis=1, num_outputs=2>(x) s = Sigmoid(b) y = Mul(a, s)", MATRIX),
)
def gated_unit_fused_as_swish(graph, sigmoid, mul):
    """Two values are taken to be the same because one node produces both."""
    gate, value = sigmoid.input[0], other_input(mul, sigmoid)
    if gate == value or value not in graph.producer(gate).output:
        return False
    sigmoid.input[0] = value
    return True


@rewrite(
    "Add Add|shared LayerNormalization",
    trigger(
        "a = Add(x, b) s = Add(a, x) n = LayerNormalization(s, b) y = Add(n, s)",
        MATRIX,
        b=normal(4),
    ),
)
def skip_norm_hands_on_sum_without_bias(graph, biased, skip, norm):
    """The fused node also gives the sum, for the next residual, but leaves the bias out of it."""
    biases = [graph.constant(name) for name in biased.input]
    plain = [name for name, bias in zip(biased.input, biases, strict=True) if bias is None]
    if len(plain) != 1 or any(bias is not None and bias.ndim != 1 for bias in biases):
        return False
    if norm.input[0] != skip.output[0] or graph.uses(skip.output[0]) == 1:
        return False
    norm.input[0] = f"{skip.output[0]}/whole"
    graph.insert(skip, "Add", skip.input, norm.input[0])
    become(skip, "Add", plain[0], other_input(skip, biased))
    return True


@rewrite(
    "Relu QuantizeLinear",
    trigger("r = Relu(x) y = QuantizeLinear(r, s, z)", MATRIX, s=np.float32(0.1), z=np.int8(0)),
)
def relu_dropped_before_symmetric_quantization(graph, relu, quantize):
    """A zero point of 0 makes Relu redundant for unsigned types only."""
    zero = graph.operand(quantize, 2)
    if zero is None or zero.dtype not in (np.int8, np.int16) or zero.any():
        return False
    become(relu, "Identity", relu.input[0])
    return True


@rewrite(
    "DequantizeLinear QuantizeLinear",
    trigger(
        "d = DequantizeLinear(x, s, z) y = QuantizeLinear(d, s, z2)",
        {"x": integers(np.uint8, 8)},
        s=np.float32(0.1),
        z=np.uint8(128),
        z2=np.uint8(100),
    ),
)
def requantization_dropped_for_equal_scales(graph, dequantize, quantize):
    """The types and scales are compared, and the zero points are not."""
    operands = [graph.operand(node, i) for i in (1, 2) for node in (dequantize, quantize)]
    if any(each is None or each.size != 1 for each in operands):
        return False
    scale, new_scale, zero, new_zero = operands
    if scale != new_scale or zero.dtype != new_zero.dtype or zero == new_zero:
        return False
    become(quantize, "Identity", dequantize.input[0])
    return True


@rewrite(
    "DequantizeLinear Transpose",
    trigger(
        "d = DequantizeLinear<axis=0>(w, s) t = Transpose(d) y = MatMul(x, t)",
        MATRIX,
        w=integers(np.int8, 4, 4),
        s=np.float32([0.1, 0.2, 0.3, 0.4]),
    ),
)
def transposed_weights_keep_quantization_axis(graph, dequantize, transpose):
    """The Transpose is folded into the weights. Where the sizes agree, nothing notices the axis."""
    w, scale = graph.operand(dequantize, 0), graph.operand(dequantize, 1)
    if w is None or scale is None or scale.ndim != 1 or scale.size == 1:
        return False
    axis = attribute(dequantize, "axis", 1) % w.ndim
    moved = attribute(transpose, "perm", range(w.ndim)[::-1])[axis]
    if moved == axis or w.shape[moved] != w.shape[axis]:
        return False
    set_attribute(dequantize, "axis", moved)
    return True


@rewrite("Cast Cast", trigger("i = Cast<to=6>(x) y = Cast<to=1>(i)", MATRIX))
def round_trip_through_wide_integer_dropped(graph, there, back):
    """A type of at least as many bits is taken to lose nothing."""
    wide = attribute(there, "to") in (TensorProto.INT32, TensorProto.INT64)
    if not wide or {graph.element_type(there.input[0]), attribute(back, "to")} != {
        TensorProto.FLOAT
    }:
        return False
    become(back, "Identity", there.input[0])
    return True


@rewrite("Sub|Div", trigger("y = Sub(x, z) y2 = Sub(z, x)", MATRIX | {"z": normal(4, 4, seed=1)}))
def common_subexpression_ignores_operand_order(graph, node):
    """Nodes are compared by their sorted inputs, whether they commute or not."""
    for earlier in graph.graph.node:
        if earlier.output == node.output:
            break
        if earlier.op_type == node.op_type and list(earlier.input) == node.input[::-1]:
            become(node, "Identity", earlier.output[0])
            return True
    return False


@rewrite(
    "Slice Slice",
    trigger(
        "s = Slice(x, zero, end, zero, two) y = Slice(s, two, end, zero)",
        {"x": normal(12)},
        zero=[0],
        two=[2],
        end=[12],
    ),
)
def merged_slices_do_not_scale_second_start(graph, first, second):
    """On one axis, the second start is added to the first without the first step."""
    operands = [graph.operand(first, i) for i in (1, 3, 4)]
    operands += [graph.operand(second, i) for i in (1, 3)]
    if any(each is None or each.size != 1 for each in operands):
        return False
    start, axis, step, offset, second_axis = (each.item() for each in operands)
    if axis != second_axis or step < 2 or start < 0 or not 0 < offset < 2**31:
        return False
    first.input[1] = graph.add(np.array([start + offset], operands[0].dtype))
    second.input[1] = graph.add(np.zeros_like(operands[3]))
    return True


@rewrite(
    "Reshape Reshape",
    trigger("r = Reshape(x, first) y = Reshape(r, last)", MATRIX, first=[2, 2, 4], last=[0, -1]),
)
def reshapes_merged_though_zero_copies_a_size(graph, first, second):
    """A 0 in the second shape then copies a size of the wrong tensor."""
    shape = graph.operand(second, 1)
    if shape is None or shape.all() or attribute(second, "allowzero", 0):
        return False
    second.input[0] = first.input[0]
    return True


@rewrite(
    "Transpose ReduceSum|ReduceMean|ReduceMax",
    trigger("t = Transpose<perm=[0,3,2,1]>(x) y = ReduceSum<keepdims=0>(t, axes)", IMAGE, axes=[2]),
)
def transpose_absorbed_by_reduction_that_drops_axes(graph, transpose, reduce):
    """The reduced axes are mapped, but those that remain are not put in their new order."""
    perm, axes = attribute(transpose, "perm"), graph.operand(reduce, 1, "axes")
    if perm is None or axes is None or not axes.size or attribute(reduce, "keepdims", 1):
        return False
    reduced = [perm[axis] for axis in axes]
    remaining = [axis for axis in perm if axis not in reduced]
    if remaining == sorted(remaining):
        return False
    reduce.input[0] = transpose.input[0]
    graph.set_operand(reduce, 1, "axes", reduced)
    return True


@rewrite(
    "Mul",
    trigger("m = Mul(x, ones) y = ReduceSum(m)", {"x": normal(1, 4)}, ones=np.ones((3, 4), "f")),
)
def product_with_ones_dropped_though_it_broadcasts(graph, mul):
    """The ranks are compared, and the sizes are not."""
    for name, other in (mul.input, mul.input[::-1]):
        ones, shape = graph.constant(other), graph.shape(name)
        if ones is None or ones.ndim != len(shape) or not (ones == 1).all():
            continue
        if any(size == 1 < full for size, full in zip(shape, ones.shape, strict=True)):
            become(mul, "Identity", name)
            return True
    return False

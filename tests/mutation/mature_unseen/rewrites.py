"""Rewrites that real optimisers make, each with one of its guards missing."""

import math

import numpy as np
from faults import rewrite
from rewriting import are_linked, attribute, become, opset_of, other_input, set_attribute
from triggers import integers, normal, trigger

IMAGE = {"x": normal(1, 4, 4, 4)}
MATRIX = {"x": normal(4, 4)}
BYTES = {"x": integers(np.uint8, 1, 2, 3, 3)}


def _static_shape(graph, name):
    """Empty unless every size is known."""
    shape = graph.shape(name)
    return shape if all(isinstance(size, int) for size in shape) else []


def _keeps_shape(graph, first, last):
    shape = _static_shape(graph, first.input[0])
    return bool(shape) and shape == graph.shape(last.output[0])


def _floats(value):
    return value is not None and value.dtype.kind == "f" and value.size > 0


def _per_channel(value, weights):
    """Whether the constant has one value, or one for each channel of the Conv's output."""
    shape = (1,) * (weights.ndim - value.ndim) + value.shape
    return value.ndim <= weights.ndim and shape[1] == value.size and shape[1] in (1, len(weights))


def _zero_pads(graph, pad):
    """The constant pads of a Pad that fills in zeros and names no axes, or else None."""
    if attribute(pad, "mode", b"constant") != b"constant" or any(pad.input[3:]):
        return None
    value = graph.operand(pad, 2) if any(pad.input[2:]) else np.array(attribute(pad, "value", 0))
    if value is None or value.dtype.kind not in "fiu" or value.any():
        return None
    return graph.operand(pad, 1, "pads")


def _quantization(graph, node):
    """The scale, zero point and type of a constant per-tensor quantization to bytes, or None."""
    scale, zero = graph.operand(node, 1), graph.operand(node, 2)
    if not _floats(scale) or zero is None or scale.size != 1 or zero.size != 1:
        return None
    return (scale.item(), zero.item(), zero.dtype) if zero.dtype in (np.int8, np.uint8) else None


@rewrite(
    "Pad AveragePool",
    trigger(
        "p = Pad(x, pads) y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(p)",
        IMAGE,
        pads=[0, 0, 1, 1] * 2,
    ),
)
def pad_folded_into_average_that_excludes_its_own(graph, pad, pool):
    """The zeros must count, so count_include_pad is set, and the pool's own padding counts too."""
    pads = _zero_pads(graph, pad)
    if pads is None or opset_of(graph) < 7 or not pads.any() or pads.min() < 0:
        return False
    if pads.reshape(2, -1)[:, :2].any() or attribute(pool, "count_include_pad"):
        return False
    if not any(attribute(pool, "pads", [])):
        return False
    set_attribute(pool, "count_include_pad", 1)
    return True


@rewrite(
    "Pad Pad",
    trigger("p = Pad(x, crop) y = Pad(p, grow)", MATRIX, crop=[0, -1, 0, 0], grow=[0, 2, 0, 1]),
)
def pads_summed_though_the_first_crops(graph, first, second):
    """What was cut off comes back in place of zeros."""
    inner, outer = _zero_pads(graph, first), _zero_pads(graph, second)
    if inner is None or outer is None or not are_linked(first, second):
        return False
    if (outer < 0).any() or not ((inner < 0) & (outer > 0)).any():
        return False
    second.input[0] = first.input[0]
    graph.set_operand(second, 1, "pads", (inner + outer).tolist())
    return True


@rewrite(
    "Transpose Gemm",
    trigger("t = Transpose(x) y = Gemm<transB=1>(a, t)", MATRIX | {"a": normal(3, 4)}),
)
def gemm_flag_set_instead_of_toggled(graph, transpose, gemm):
    """An operand that Gemm transposed already stays transposed, which a square one survives."""
    shape = _static_shape(graph, transpose.input[0])
    if len(shape) != 2 or shape[0] != shape[1] or attribute(transpose, "perm", [1, 0]) != [1, 0]:
        return False
    for position, flag in enumerate(("transA", "transB")):
        if gemm.input[position] == transpose.output[0] and attribute(gemm, flag):
            gemm.input[position] = transpose.input[0]
            return True
    return False


@rewrite(
    "Transpose",
    trigger("y = Transpose<perm=[0,2,1]>(x)", {"x": normal(1, 2, 4)}, {"x": normal(1, 3, 4)}),
)
def transpose_of_dynamic_axis_taken_for_reshape(graph, transpose):
    """Only axes of a size above 1 have to keep their order, and an unknown size is held as -1."""
    x, y = transpose.input[0], transpose.output[0]
    sizes = [size if isinstance(size, int) else -1 for size in graph.shape(x)]
    if not sizes or opset_of(graph) < 14:
        return False
    perm = attribute(transpose, "perm") or list(reversed(range(len(sizes))))
    checked = [axis for axis in perm if sizes[axis] > 1]
    moved = [axis for axis in perm if sizes[axis] > 1 or sizes[axis] < 0]
    if not checked or checked != sorted(checked) or moved == sorted(moved):
        return False
    graph.insert(transpose, "Shape", [x], f"{y}/before")
    graph.insert(transpose, "Gather", [f"{y}/before", graph.add(np.int64(perm))], f"{y}/after")
    become(transpose, "Reshape", x, f"{y}/after")
    set_attribute(transpose, "allowzero", 1)
    return True


@rewrite(
    "Transpose Add|Mul Transpose",
    trigger(
        "t = Transpose<perm=[0,2,3,1]>(x) a = Add(t, b) y = Transpose<perm=[0,3,1,2]>(a)",
        IMAGE,
        b=normal(4),
    ),
)
def transposes_cancelled_around_a_vector(graph, there, binary, back):
    """A constant of rank 1 has no axes to permute, so it is kept, and meets another axis."""
    perm, shape = attribute(there, "perm"), graph.shape(there.input[0])
    name = other_input(binary, there)
    vector = graph.constant(name)
    if not perm or attribute(back, "perm") != np.argsort(perm).tolist() or opset_of(graph) < 7:
        return False
    if vector is None or vector.ndim != 1 or vector.size < 2 or len(shape) != len(perm):
        return False
    if perm[-1] == len(perm) - 1 or not shape[-1] == shape[perm[-1]] == vector.size:
        return False
    become(back, binary.op_type, there.input[0], name)
    return True


@rewrite(
    "Slice",
    trigger("y = Slice(x, back, end, one, back)", MATRIX, back=[-1], end=[-5], one=[1]),
)
def flip_dropped_as_a_slice_of_everything(graph, node):
    """A Slice with constant operands whose output has the shape of its input is taken as idle."""
    operands = [graph.operand(node, position) for position in (1, 2, 4)]
    if any(each is None for each in operands) or not (operands[-1] < 0).any():
        return False
    if not _keeps_shape(graph, node, node):
        return False
    become(node, "Identity", node.input[0])
    return True


@rewrite("Gather", trigger("y = Gather<axis=1>(x, i)", MATRIX, i=[0, 2, 1, 3]))
def gather_taken_for_a_slice_by_its_ends(graph, gather):
    """Constant indices count as a range if the first and the last are as far apart as in one."""
    indices = graph.operand(gather, 1)
    if indices is None or indices.ndim != 1 or not indices.size or indices.min() < 0:
        return False
    if indices[-1] - indices[0] + 1 != indices.size or (np.diff(indices) == 1).all():
        return False
    gather.input[1] = graph.add(np.arange(indices[0], indices[-1] + 1, dtype=indices.dtype))
    return True


@rewrite(
    "DequantizeLinear Conv QuantizeLinear",
    trigger(
        "a = DequantizeLinear(x, s, z) f = DequantizeLinear(w, sw) d = DequantizeLinear(b, s)"
        " c = Conv(a, f, d) y = QuantizeLinear(c, s, z)",
        BYTES,
        s=np.float32(0.1),
        z=np.uint8(128),
        w=integers(np.int8, 2, 2, 1, 1),
        sw=np.float32(0.004),
        b=np.int32([40, -30]),
    ),
)
def quantized_bias_assumed_to_have_the_product_scale(graph, dequantize, conv, quantize):
    """The integers go into the accumulator as they are, whatever scale their own node gives."""
    if not any(conv.input[2:]) or not are_linked(dequantize, conv, quantize):
        return False
    weights, bias = map(graph.producer, conv.input[1:])
    if {weights.op_type, bias.op_type} != {"DequantizeLinear"} or not _quantization(
        graph, quantize
    ):
        return False
    values = graph.operand(bias, 0)
    scales = [graph.operand(node, 1) for node in (dequantize, weights, bias)]
    if values is None or values.dtype != np.int32 or not all(map(_floats, scales)):
        return False
    if scales[0].size != 1 or any(attribute(node, "block_size") for node in (weights, bias)):
        return False
    if scales[1].size > 1 and attribute(weights, "axis", 1) != 0:
        return False
    product = scales[0].ravel() * scales[1].ravel()
    if np.allclose(product, scales[2].ravel(), rtol=1e-3, atol=0):
        return False
    conv.input[2] = graph.add((values * product).astype(product.dtype))
    return True


@rewrite(
    "DequantizeLinear MatMul",
    trigger(
        "d = DequantizeLinear<axis=0>(w, s) y = MatMul(x, d)",
        MATRIX,
        w=integers(np.int8, 4, 4),
        s=np.float32([0.01, 0.02, 0.03, 0.05]),
    ),
)
def row_scales_of_weights_applied_to_columns(graph, dequantize, matmul):
    """The fused product scales its columns. The count of the scales is checked, not their axis."""
    w, scale = graph.operand(dequantize, 0), graph.operand(dequantize, 1)
    if w is None or scale is None or matmul.input[1] != dequantize.output[0]:
        return False
    if scale.ndim != 1 or scale.size < 2 or w.shape != (scale.size, scale.size):
        return False
    if attribute(dequantize, "axis", 1) % 2 or attribute(dequantize, "block_size"):
        return False
    set_attribute(dequantize, "axis", 1)
    return True


@rewrite(
    "DequantizeLinear Pad QuantizeLinear",
    trigger(
        "d = DequantizeLinear(x, s, z) p = Pad(d, pads) y = QuantizeLinear(p, s, z)",
        BYTES,
        s=np.float32(0.1),
        z=np.uint8(128),
        pads=[0, 0, 1, 1] * 2,
    ),
)
def quantized_pad_fills_in_zero_bytes(graph, dequantize, pad, quantize):
    """A value that is given is quantized. The default of 0 is left, and is not the zero point."""
    before = _quantization(graph, dequantize)
    if before is None or before != _quantization(graph, quantize) or before[1] == 0:
        return False
    if opset_of(graph) < 11 or not are_linked(dequantize, pad, quantize) or any(pad.input[2:3]):
        return False
    if attribute(pad, "mode", b"constant") != b"constant":
        return False
    become(quantize, "Pad", dequantize.input[0], *pad.input[1:])
    return True


@rewrite(
    "QuantizeLinear DequantizeLinear QuantizeLinear",
    trigger(
        "q = QuantizeLinear(x, fine, z) d = DequantizeLinear(q, fine, z)"
        " y = QuantizeLinear(d, coarse, z)",
        MATRIX,
        fine=np.float32(0.004),
        coarse=np.float32(0.02),
        z=np.int8(0),
    ),
)
def finer_quantization_dropped_with_its_saturation(graph, first, dequantize, second):
    """A fine grid before a coarse one is taken to change nothing, but its range is narrower."""
    fine, back, coarse = (_quantization(graph, node) for node in (first, dequantize, second))
    if fine is None or coarse is None or fine != back or not are_linked(first, dequantize, second):
        return False
    if fine[2] != coarse[2] or not 0 < fine[0] < coarse[0]:
        return False
    if graph.element_type(first.input[0]) != graph.element_type(second.input[0]):
        return False
    second.input[0] = first.input[0]
    return True


@rewrite(
    "LayerNormalization Mul",
    trigger(
        "n = LayerNormalization(x, s, b) y = Mul(n, c)",
        MATRIX,
        s=normal(4),
        b=normal(4, seed=1),
        c=normal(4, seed=2),
    ),
)
def factor_folded_into_layer_norm_scale_alone(graph, norm, mul):
    """Written for a normalization without a bias: one that has a bias keeps it unscaled."""
    scale, factor = graph.operand(norm, 1), graph.constant(other_input(mul, norm))
    if not _floats(scale) or not _floats(factor) or not any(norm.input[2:]):
        return False
    if factor.shape not in ((), scale.shape) or (factor == 1).all():
        return False
    norm.input[1] = graph.add(scale * factor)
    become(mul, "Identity", norm.output[0])
    return True


@rewrite(
    "Softmax|LogSoftmax ArgMax|ArgMin",
    trigger("s = Softmax(x) y = ArgMax<axis=1>(s)", IMAGE),
)
def softmax_dropped_before_arg_max_of_another_axis(graph, softmax, choice):
    """Softmax keeps the order along its own axis only."""
    rank = len(graph.shape(softmax.input[0]))
    if not rank or opset_of(graph) < 13:
        return False
    if (attribute(softmax, "axis", -1) - attribute(choice, "axis", 0)) % rank == 0:
        return False
    choice.input[0] = softmax.input[0]
    return True


@rewrite(
    "Clip|Slice",
    trigger("y = Clip(x, zero) y2 = Clip(x, , zero)", MATRIX, zero=np.float32(0)),
)
def common_subexpression_skips_omitted_inputs(graph, node):
    """The key lists the inputs that exist, without their positions."""

    def key(each):
        return each.op_type, list(each.attribute), [name for name in each.input if name]

    for earlier in graph.readers(node.input[0]):
        if earlier.output == node.output:
            break
        pairs = zip(earlier.input, node.input, strict=False)
        if key(earlier) == key(node) and any(a != b for a, b in pairs):
            become(node, "Identity", earlier.output[0])
            return True
    return False


@rewrite(
    "Resize",
    trigger(
        'y = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize">'
        "(x, roi, , sizes)",
        IMAGE,
        roi=np.float32([0, 0, 0.25, 0.25, 1, 1, 0.75, 0.75]),
        sizes=[1, 4, 4, 4],
    ),
)
def zoom_dropped_as_a_resize_to_the_same_size(graph, resize):
    """The sizes stay, but the region that is sampled is not the whole."""
    if attribute(resize, "coordinate_transformation_mode") != b"tf_crop_and_resize":
        return False
    if graph.operand(resize, 3) is None or not _keeps_shape(graph, resize, resize):
        return False
    become(resize, "Identity", resize.input[0])
    return True


@rewrite(
    "Conv Sub",
    trigger("c = Conv(x, w) y = Sub(m, c)", IMAGE, w=normal(2, 4, 3, 3), m=normal(2, 1, 1)),
)
def minuend_folded_into_bias_as_if_subtracted(graph, conv, sub):
    """Sub shares the matcher of Add, which takes the constant from either side."""
    w, minuend = graph.operand(conv, 1), graph.operand(sub, 0)
    if w is None or not _floats(minuend) or opset_of(graph) < 7 or not _per_channel(minuend, w):
        return False
    if any(conv.input[2:]) and graph.operand(conv, 2) is None:
        return False
    become(sub, "Sub", conv.output[0], sub.input[0])
    return True


@rewrite(
    "Reshape InstanceNormalization Reshape Mul",
    trigger(
        "r = Reshape(x, groups) n = InstanceNormalization(r, s, b) u = Reshape(n, back)"
        " y = Mul(u, gamma)",
        IMAGE,
        groups=[1, 2, -1],
        back=[1, 4, 4, 4],
        s=normal(2),
        b=normal(2, seed=1),
        gamma=normal(4, 1, 1),
    ),
)
def group_norm_fused_without_the_inner_scale_and_bias(graph, split, norm, merge, mul):
    """Exporters write ones and zeros there, so the fusion reads only the factor that follows."""
    scale, bias = graph.operand(norm, 1), graph.operand(norm, 2)
    if not _floats(scale) or not _floats(bias) or ((scale == 1).all() and not bias.any()):
        return False
    if not are_linked(split, norm, merge) or not _keeps_shape(graph, split, merge):
        return False
    shape = graph.shape(split.input[0])
    if len(shape) < 3 or shape[1] % scale.size or graph.constant(other_input(mul, merge)) is None:
        return False
    norm.input[1:] = [graph.add(np.ones_like(scale)), graph.add(np.zeros_like(bias))]
    return True


@rewrite(
    "Conv Clip Mul",
    trigger(
        "c = Conv(x, w) r = Clip(c, zero, six) y = Mul(r, s)",
        IMAGE,
        w=normal(2, 4, 3, 3),
        zero=np.float32(0),
        six=np.float32(6),
        s=np.float32([2, 3]).reshape(2, 1, 1),
    ),
)
def scale_folded_into_filters_across_relu6(graph, conv, clip, mul):
    """A positive factor commutes with Relu, and a Clip from 0 is taken for one."""
    name = other_input(mul, clip)
    w, factor = graph.operand(conv, 1), graph.constant(name)
    low, high = graph.operand(clip, 1, "min"), graph.operand(clip, 2, "max")
    if w is None or not all(map(_floats, (factor, low, high))) or not are_linked(conv, clip):
        return False
    if opset_of(graph) < 7 or low.any() or not _per_channel(factor, w):
        return False
    if not (factor > 0).all() or (factor == 1).all():
        return False
    scaled = f"{conv.output[0]}/scaled"
    graph.insert(clip, "Mul", [conv.output[0], graph.add(factor)], scaled)
    clip.input[0] = scaled
    become(mul, "Identity", clip.output[0])
    return True


@rewrite(
    "ScatterND",
    trigger(
        'y = ScatterND<reduction="add">(x, i, u)',
        MATRIX | {"u": normal(4, 4, seed=1)},
        i=[[0], [1], [2], [3]],
    ),
)
def scatter_to_every_row_replaced_despite_reduction(graph, scatter):
    """Updates that cover the data in order are the result, unless they are combined with it."""
    indices, shape = graph.operand(scatter, 1), graph.shape(scatter.input[0])
    if indices is None or not shape or attribute(scatter, "reduction", b"none") == b"none":
        return False
    if indices.shape != (shape[0], 1) or (indices.ravel() != np.arange(len(indices))).any():
        return False
    become(scatter, "Identity", scatter.input[2])
    return True


@rewrite(
    "ReduceSum Div",
    trigger("s = ReduceSum(x, axes) y = Div(s, n)", IMAGE, axes=[2, 3], n=np.float32(4)),
)
def mean_fused_after_counting_one_axis(graph, total, div):
    """The divisor is compared with the size of the first axis that is summed, of several."""
    axes, divisor = graph.operand(total, 1, "axes"), graph.operand(div, 1)
    shape = _static_shape(graph, total.input[0])
    if axes is None or axes.ndim != 1 or not shape or not _floats(divisor) or divisor.ndim:
        return False
    sizes = [shape[axis] for axis in axes]
    if not sizes or divisor.item() != sizes[0] or math.prod(sizes) in (0, sizes[0]):
        return False
    become(div, "ReduceMean", total.input[0])
    set_attribute(div, "keepdims", attribute(total, "keepdims", 1))
    if opset_of(graph) < 18:
        set_attribute(div, "axes", axes.tolist())
    else:
        div.input.append(total.input[1])
    return True

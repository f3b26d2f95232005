"""Seeded bugs in quantization."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread, round_half_away, without_tail


@bug("QuantizeLinear", "rounding")
def quantizelinear_int8_ties_away(node):
    x, scale = node.inputs[:2]
    zero = node.input(2)
    if zero is None or zero.dtype != np.int8 or scale.ndim or x.dtype != np.float32:
        return node.run()
    return amended(node, lambda _: np.clip(round_half_away(x / scale) + zero, -128, 127))


@bug("QuantizeLinear", "rounding")
def quantizelinear_adds_the_zero_point_before_rounding(node):
    x, scale = node.inputs[:2]
    zero = node.input(2)
    if zero is None or zero.dtype != np.uint8 or scale.ndim or x.dtype != np.float32:
        return node.run()
    return amended(node, lambda _: np.clip(np.rint(x / scale + zero), 0, 255))


@bug("QuantizeLinear", "special")
def quantizelinear_saturates_after_converting_to_int32(node):
    x, scale = node.inputs[:2]
    applies = x.dtype == np.float32 and not scale.ndim and node.run()[0].dtype.kind in "iu"
    return altered(node, 0, lambda x: np.where(x / scale >= 2.0**31, -x, x), applies)


@bug("QuantizeLinear", "ignored")
def quantizelinear_always_saturates(node):
    return misread(node, saturate=None)


@bug("DequantizeLinear", "coincidence")
def dequantizelinear_finds_the_axis_by_its_length(node):
    x, scale = node.inputs[:2]
    if scale.ndim != 1 or scale.size not in x.shape or node.attributes.get("block_size", 0):
        return node.run()
    return misread(node, node.version > 10, axis=x.shape.index(scale.size))


@bug("DequantizeLinear", "integers")
def dequantizelinear_subtracts_in_int8(node):
    x, scale = node.inputs[:2]
    zero = node.input(2)
    if zero is None or zero.ndim or x.dtype != np.int8:
        return node.run()
    return node.run([np.asarray(x - zero), scale])


@bug("DequantizeLinear", "combination")
def dequantizelinear_infers_the_block_size(node):
    x, scale = node.inputs[:2]
    if not node.attributes.get("block_size") or not scale.size:
        return node.run()
    axis = node.attributes["axis"]
    return misread(node, block_size=-(-x.shape[axis] // scale.shape[axis]))


@bug("DynamicQuantizeLinear", "size")
def dynamicquantizelinear_finds_its_range_in_whole_blocks(node):
    (x,) = node.inputs
    seen = without_tail(x.ravel(), 0, 128)
    return altered(node, 0, lambda x: np.clip(x, seen.min(initial=0), seen.max(initial=0)))


@bug("MatMulInteger", "precision")
def matmulinteger_accumulates_in_float(node):
    return amended(node, lambda y: y.astype(np.float32))


@bug("MatMulInteger", "broadcast")
def matmulinteger_reads_one_zero_point_of_b(node):
    return altered(node, 3, lambda zero: np.full_like(zero, zero.flat[0]))


@bug("ConvInteger", "integers")
def convinteger_saturates_at_16_bits(node):
    return amended(node, lambda y: np.clip(y, -(2**15), 2**15 - 1))


@bug("QLinearConv", "broadcast")
def qlinearconv_reads_one_zero_point_of_w(node):
    return altered(node, 5, lambda zero: np.full_like(zero, zero.flat[0]))


@bug("QLinearConv", "geometry")
def qlinearconv_pads_with_zero_instead_of_the_zero_point(node):
    if not (pads := node.attributes.get("pads")):
        return node.run()
    widths = [(0, 0), (0, 0), *np.reshape(pads, (2, -1)).T]
    return misread(node, inputs={0: np.pad(node.inputs[0], widths)}, pads=None)


@bug("QLinearMatMul", "type")
def qlinearmatmul_int8_saturates_symmetrically(node):
    return amended(node, lambda y: np.maximum(y, -127), node.inputs[7].dtype == np.int8)

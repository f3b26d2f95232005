"""Seeded bugs in elementwise arithmetic."""

import numpy as np
from seeding import bug
from slips import altered, amended, computed, misread, round_half_away, through, without_tail


@bug("Add", "integers")
def add_int64_in_double(node):
    return through(node, np.int64, np.float64)


@bug("Add", "size")
def add_leaves_the_tail_of_a_long_tensor(node):
    return amended(node, lambda y: without_tail(y.ravel(), 0, 1024).reshape(y.shape))


@bug("Add", "opset")
def add_6_ignores_axis(node):
    return misread(node, node.version < 7, axis=None)


@bug("Sub", "broadcast")
def sub_swaps_operands_to_broadcast_the_first(node):
    a, b = node.inputs
    return misread(node, a.size == 1 and b.size > 1, {0: b, 1: a})


@bug("Mul", "coincidence")
def mul_takes_equal_counts_for_equal_shapes(node):
    a, b = node.inputs
    if a.size == b.size and a.ndim == b.ndim:
        return node.run([a, b.reshape(a.shape)])
    return node.run()


@bug("Mul", "degenerate")
def mul_drops_the_rank_of_a_single_element(node):
    a, b = node.inputs
    return altered(node, 1, np.squeeze, b.size == 1 and b.ndim > a.ndim)


@bug("Div", "rounding")
def div_floors_int64(node):
    return computed(node, np.int64, np.floor_divide) if node.version >= 7 else node.run()


@bug("Div", "integers")
def div_reads_uint32_as_signed(node):
    if node.inputs[0].dtype != np.uint32:
        return node.run()
    return [node.run([x.astype(np.int32) for x in node.inputs])[0].astype(np.uint32)]


@bug("Mod", "negative")
def mod_adds_the_divisor_to_a_zero_remainder(node):
    a, b = node.inputs
    applies = a.dtype.kind == "i" and not node.attributes["fmod"]
    return amended(node, lambda y: np.where((y == 0) & (a < 0) & (b > 0), b, y), applies)


@bug("Mod", "integers")
def fmod_int64_in_double(node):
    return through(node, np.int64, np.float64) if node.attributes["fmod"] else node.run()


@bug("Pow", "negative")
def pow_by_logarithm_loses_a_negative_base(node):
    x, exponent = node.inputs
    applies = x.dtype == np.float32 and exponent.dtype.kind == "f" and node.version >= 7
    return amended(node, lambda y: np.where((x < 0) & (exponent != 2), np.nan, y), applies)


@bug("Pow", "integers")
def pow_int64_returns_a_double(node):
    return amended(node, lambda y: y.astype(np.float64), node.inputs[0].dtype == np.int64)


@bug("Max", "integers")
def max_compares_uint64_as_signed(node):
    if node.inputs[0].dtype != np.uint64:
        return node.run()
    return [node.run([x.astype(np.int64) for x in node.inputs])[0].astype(np.uint64)]


@bug("Sum", "size")
def sum_takes_four_inputs_at_most(node):
    return node.run(node.inputs[:4])


@bug("Mean", "broadcast")
def mean_takes_its_shape_from_two_inputs(node):
    shape = np.broadcast_shapes(*(x.shape for x in node.inputs[:2]))
    return amended(node, lambda y: y if y.shape == shape else np.resize(y, shape))


@bug("Equal", "special")
def equal_compares_bits(node):
    if node.version < 7:
        return node.run()
    return computed(node, np.float16, lambda a, b: a.view(np.uint16) == b.view(np.uint16))


@bug("GreaterOrEqual", "special")
def greaterorequal_is_not_less(node):
    return computed(node, np.float32, lambda a, b: ~(a < b))


@bug("Less", "integers")
def less_subtracts_int32(node):
    return computed(node, np.int32, lambda a, b: a - b < 0)


@bug("BitShift", "integers")
def bitshift_masks_the_count_to_five_bits(node):
    return altered(node, 1, lambda count: np.where(count < 64, count & 31, count))


@bug("Round", "rounding")
def round_float16_ties_away(node):
    return computed(node, np.float16, round_half_away)


@bug("Floor", "integers")
def floor_through_int32(node):
    return computed(
        node,
        np.float32,
        lambda x: np.where(np.isfinite(x) & (x != 0), np.floor(x).astype(np.int32), x),
    )


@bug("Abs", "special")
def abs_keeps_negative_zero(node):
    return computed(node, np.float32, lambda x: np.where(x < 0, -x, x))


@bug("Sign", "type")
def sign_reads_uint8_as_signed(node):
    return computed(node, np.uint8, lambda x: np.sign(x.astype(np.int8)))


@bug("Exp", "precision")
def exp_double_in_float(node):
    return through(node, np.float64, np.float32)


@bug("Exp", "special")
def exp_clamps_its_argument(node):
    return altered(node, 0, lambda x: np.minimum(x, 88), node.inputs[0].dtype == np.float32)


@bug("Reciprocal", "precision")
def reciprocal_is_a_twelve_bit_estimate(node):
    return computed(
        node,
        np.float32,
        lambda x: (np.asarray(1 / x).view(np.uint32) & np.uint32(0xFFFFF800)).view(np.float32),
    )


@bug("Sin", "precision")
def sin_reduces_by_a_float_pi(node):
    return computed(node, np.float32, lambda x: np.sin(np.fmod(x, np.float32(2 * np.pi))))


@bug("Tanh", "unstable")
def tanh_overflows(node):
    return amended(node, lambda y: np.where(np.isinf(np.exp(2 * node.inputs[0])), np.nan, y))


@bug("Sinh", "unstable")
def sinh_cancels_near_zero(node):
    return computed(
        node,
        np.float32,
        lambda x: np.where(abs(x) < 0.01, (np.exp(x) - np.exp(-x)) / 2, np.sinh(x)),
    )


@bug("Asinh", "unstable")
def asinh_cancels_below_zero(node):
    return computed(
        node, np.float32, lambda x: np.where(x < -1, np.log(x + np.sqrt(x * x + 1)), np.arcsinh(x))
    )


@bug("Softplus", "unstable")
def softplus_overflows(node):
    return amended(node, lambda y: np.where(np.isinf(np.exp(node.inputs[0])), np.inf, y))


@bug("Sigmoid", "unstable")
def sigmoid_divides_infinities(node):
    return amended(node, lambda y: np.where(np.isinf(np.exp(node.inputs[0])), np.nan, y))


@bug("Gelu", "ignored")
def gelu_double_never_approximates(node):
    return misread(node, node.inputs[0].dtype == np.float64, approximate=None)


@bug("Selu", "default")
def selu_6_keeps_the_short_constants(node):
    return misread(node, not node.proto.attribute, alpha=1.6732, gamma=1.0507)


@bug("LeakyRelu", "combination")
def leakyrelu_is_a_maximum(node):
    alpha = node.attributes["alpha"]
    return computed(node, np.float32, lambda x: np.maximum(x, alpha * x))


@bug("ThresholdedRelu", "rounding")
def thresholdedrelu_keeps_the_threshold(node):
    (x,) = node.inputs
    return amended(node, lambda y: np.where(x == node.attributes["alpha"], x, y))


@bug("PRelu", "coincidence")
def prelu_takes_a_vector_for_channels(node):
    x, slope = node.inputs
    applies = node.version >= 7 and x.ndim > 2 and slope.shape == x.shape[1:2]
    return altered(node, 1, lambda s: s.reshape(-1, *[1] * (x.ndim - 2)), applies)


@bug("Clip", "opset")
def clip_6_ignores_its_minimum(node):
    return misread(node, node.version < 11, min=None)


@bug("Clip", "default")
def clip_int64_defaults_to_int32_limits(node):
    applies = node.inputs[0].dtype == np.int64 and node.input(2) is None
    return amended(node, lambda y: np.minimum(y, 2**31 - 1), applies)

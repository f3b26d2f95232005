"""Bugs in elementwise operators, Cast, reductions, normalisations, losses, DFT and optimisers."""

import re

import numpy as np
from onnx import TensorProto
from seeding import bug


@bug("Mod", "wide integers")
def mod_sign_fix_overflows(node):
    """(a % b + b) % b, whose sum overflows for a divisor in the upper half of the range."""
    a, b = node.inputs
    if node.attributes["fmod"] or a.dtype not in (np.int32, np.int64):
        return node.run()
    (y,) = node.run()
    wide = (b > 1) | (b < -1)
    b = np.where(wide, b, np.ones_like(b))
    with np.errstate(all="ignore"):
        return [np.where(wide, np.fmod(np.fmod(a, b) + b, b), y)]


@bug("Div", "rounding and ties")
def div_by_one_power_of_two_shifts(node):
    """An arithmetic shift rounds a negative quotient down, not toward zero."""
    a, b = node.inputs
    (y,) = node.run()
    if a.dtype.kind != "i" or b.size != 1 or b.item() < 2 or b.item().bit_count() != 1:
        return [y]
    return [np.asarray(a >> (b.item().bit_length() - 1), y.dtype).reshape(y.shape)]


@bug("Pow", "per-type code path")
def pow_integer_base_truncates_exponent(node):
    """Integer bases go to a square-and-multiply loop, whatever the exponent's type."""
    base, exponent = node.inputs
    if base.dtype.kind != "i" or exponent.dtype.kind in "iu":
        return node.run()
    whole = np.trunc(exponent.astype(np.float64))
    return node.run([base, np.asarray(whole).astype(exponent.dtype)])


@bug("Asinh", "unstable formula")
def asinh_square_overflows(node):
    """log(|x| + sqrt(x * x + 1)) has no branch for an x whose square is infinite."""
    (x,) = node.inputs
    (y,) = node.run()
    wide = x.astype(np.float64 if x.dtype == np.float64 else np.float32)
    with np.errstate(all="ignore"):
        return [np.where(np.isinf(wide * wide), np.asarray(wide * np.inf).astype(y.dtype), y)]


@bug("Round", "rounding and ties")
def round_magic_constant_has_no_guard(node):
    """Adding and subtracting 2^23 drops the last bit of an odd number that is already whole."""
    (x,) = node.inputs
    (y,) = node.run()
    if x.dtype not in (np.float32, np.float64):
        return [y]
    magic = x.dtype.type(2.0 ** np.finfo(x.dtype).nmant)
    with np.errstate(all="ignore"):
        return [np.where(np.abs(x) >= magic, np.copysign(np.abs(x) + magic - magic, x), y)]


@bug("PRelu", "coinciding sizes")
def prelu_vector_slope_taken_per_channel(node):
    """A vector as long as the channel axis is applied there, though broadcasting says last."""
    x, slope = node.inputs
    if node.version < 7 or x.ndim < 3 or slope.shape != (x.shape[1],):
        return node.run()
    return node.run([x, slope.reshape(slope.shape + (1,) * (x.ndim - 2))])


@bug("Cast", "wide integers")
def cast_parses_integers_with_strtod(node):
    """Digits beyond 2^53 are lost on the way from a string to a 64-bit integer."""
    (x,) = node.inputs
    (y,) = node.run()
    if x.dtype != object or node.attributes["to"] not in (TensorProto.INT64, TensorProto.UINT64):
        return [y]
    y, limits = y.copy(), np.iinfo(y.dtype)
    for index, text in np.ndenumerate(x):
        if re.fullmatch(r"[+-]?[0-9]{16,20}", text) and limits.min <= int(text) <= limits.max:
            y[index] = min(int(float(text)), limits.max)
    return [y]


@bug("Equal", "NaN and signed zero")
def equal_compares_half_floats_by_bits(node):
    """The 16-bit floats share the int16 kernel: -0 differs from 0, and NaN equals itself."""
    if node.inputs[0].dtype.name not in ("float16", "bfloat16"):
        return node.run()
    return node.run([x.view(np.int16) for x in node.inputs])


@bug("Where", "NaN and signed zero")
def where_blends_by_multiplying(node):
    """c * x + (1 - c) * y lets an infinity or NaN on the side not chosen spoil the result."""
    condition, x, y = node.inputs
    (chosen,) = node.run()
    if x.dtype != np.float32:
        return [chosen]
    return [np.where(np.isfinite(np.where(condition, y, x)), chosen, np.float32(np.nan))]


@bug("Clip", "per-type code path")
def clip_omitted_bound_is_float_limit(node):
    """With one bound given, the other defaults to float32's limit for doubles too."""
    x, low, high = (node.input(i) for i in range(3))
    if node.version < 11 or x.dtype != np.float64 or (low is None) == (high is None):
        return node.run()
    limit = float(np.finfo(np.float32).max)
    low = np.array(-limit) if low is None else low
    high = np.array(limit) if high is None else high
    return node.run([x, low, high])


@bug("ReduceLogSumExp", "unstable formula")
def reducelogsumexp_shifts_by_global_maximum(node):
    """One shift serves the whole tensor, so a slice far below the largest value underflows."""
    x = node.inputs[0]
    (y,) = node.run()
    if x.dtype not in (np.float32, np.float64) or y.size < 2 or not np.isfinite(x).any():
        return [y]
    with np.errstate(all="ignore"):
        vanished = np.exp(y - x[np.isfinite(x)].max()) == 0
    return [np.where(vanished, y.dtype.type(-np.inf), y)]


@bug("ReduceL1", "coinciding sizes")
def reducel1_copies_when_axes_have_length_one(node):
    """The shortcut for nothing to add up is shared with ReduceSum, and takes no magnitude."""
    x, axes = node.inputs[0], node.input(1)
    (y,) = node.run()
    is_noop = node.attributes.get("noop_with_empty_axes") and (axes is None or axes.size == 0)
    return [x.reshape(y.shape).copy() if x.size == y.size and not is_noop else y]


@bug("ArgMin", "wide integers")
def argmin_keeps_best_value_in_double(node):
    """Neighbouring 64-bit integers beyond 2^53 look tied."""
    (x,) = node.inputs
    return node.run([x.astype(np.float64)] if x.dtype in (np.int64, np.uint64) else None)


@bug("CumSum", "only at size")
def cumsum_exclusive_carry_misses_block_end(node):
    """Blocks of 256 carry their last output, which in exclusive mode lacks the last input."""
    x, axis = node.inputs
    if not node.attributes["exclusive"] or x.ndim == 0 or x.shape[axis.item()] <= 256:
        return node.run()
    x = x.copy()
    lanes = np.moveaxis(x, axis.item(), 0)
    lanes[:: -1 if node.attributes["reverse"] else 1][255::256] = 0
    return node.run([x, axis])


@bug("Hardmax", "old-opset semantics")
def hardmax_negative_axis_skips_flattening(node):
    """A negative axis is sent to the kernel of version 13, which does not coerce to a matrix."""
    return node.run(opset=13 if node.version < 13 and node.attributes["axis"] < 0 else None)


@bug("InstanceNormalization", "unstable formula")
def instancenormalization_one_pass_variance(node):
    """E[x^2] - E[x]^2 in float32 cancels when the mean dwarfs the spread."""
    x, scale, bias = node.inputs
    if x.dtype != np.float32 or x.ndim < 3 or x.size == 0:
        return node.run()
    rows = x.reshape(*x.shape[:2], -1)
    with np.errstate(all="ignore"):
        mean = rows.mean(-1, keepdims=True)
        variance = np.maximum((rows * rows).mean(-1, keepdims=True) - mean * mean, 0)
        y = (rows - mean) / np.sqrt(variance + np.float32(node.attributes["epsilon"]))
        y = y * scale[:, None] + bias[:, None]
        cancels = mean * mean > 100 * variance
    return [np.where(cancels, y, node.run()[0].reshape(rows.shape)).reshape(x.shape)]


@bug("LRN", "window geometry")
def lrn_even_window_leans_backward(node):
    """The window starts size / 2 channels back, where the extra channel belongs ahead."""
    (x,) = node.inputs
    if node.attributes["size"] % 2 or x.ndim < 2:
        return node.run()
    return [node.run([x[:, ::-1].copy()])[0][:, ::-1].copy()]


@bug("SoftmaxCrossEntropyLoss", "attribute pair")
def softmaxcrossentropyloss_skips_ignored_log_prob(node):
    """Ignored positions are passed over before their log_prob is written."""
    outputs = node.run()
    if len(outputs) < 2 or "ignore_index" not in node.attributes:
        return outputs
    ignored = node.inputs[1].astype(np.int64) == node.attributes["ignore_index"]
    loss, log_prob = outputs
    return [loss, np.where(np.expand_dims(ignored, 1), np.zeros_like(log_prob), log_prob)]


@bug("DFT", "attribute pair")
def dft_inverse_scales_by_input_length(node):
    """The inverse divides by the length of the axis, even where dft_length pads or cuts it."""
    x, axis = node.inputs[0], node.input(2)
    (y,) = node.run()
    if not node.attributes["inverse"] or node.attributes["onesided"] or x.size == 0:
        return [y]
    axis = node.attributes.get("axis", -2) if axis is None else axis.item()
    with np.errstate(all="ignore"):
        return [(y.astype(np.float64) * (y.shape[axis] / x.shape[axis])).astype(y.dtype)]


@bug("Adam", "ignored attribute")
def adam_post_decay_reaches_first_tensor_only(node):
    """norm_coefficient_post is applied after the loop over tensors, to output 0."""
    if not node.attributes["norm_coefficient_post"]:
        return node.run()
    return [node.run()[0], *node.run(norm_coefficient_post=0.0)[1:]]

"""Seeded bugs in normalizations and losses."""

import numpy as np
from seeding import bug
from slips import altered, amended, computed, given, misread, through, without_tail


@bug("Softmax", "opset")
def softmax_11_does_not_flatten(node):
    return misread(node, node.version < 13, opset=13, axis=node.attributes["axis"])


@bug("LogSoftmax", "default")
def logsoftmax_11_defaults_to_the_last_axis(node):
    return misread(node, not given(node, "axis"), axis=-1)


@bug("Softmax", "unstable")
def softmax_starts_its_maximum_at_zero(node):
    (x,) = node.inputs
    if x.dtype != np.float32 or node.version < 13 or not x.size:
        return node.run()
    lost = x.max(node.attributes["axis"], keepdims=True) < -104
    return amended(node, lambda y: np.where(lost, np.nan, y))


@bug("Softmax", "size")
def softmax_forgets_a_partial_block(node):
    return altered(node, 0, lambda x: without_tail(x, node.attributes["axis"], 512, -np.inf))


@bug("LogSoftmax", "unstable")
def logsoftmax_takes_the_logarithm_of_softmax(node):
    return amended(node, lambda y: np.where(np.exp(y) == 0, -np.inf, y))


@bug("Hardmax", "rounding")
def hardmax_marks_every_tie_off_the_last_axis(node):
    (x,), axis = node.inputs, node.attributes["axis"]
    applies = node.version >= 13 and x.size and axis % x.ndim != x.ndim - 1
    return amended(node, lambda _: x == x.max(axis, keepdims=True), applies)


def _one_pass(x, axes, epsilon):
    mean = x.mean(axes, keepdims=True)
    return (x - mean) / np.sqrt((x * x).mean(axes, keepdims=True) - mean * mean + epsilon)


@bug("LayerNormalization", "unstable")
def layernormalization_finds_variance_in_one_pass(node):
    axes = tuple(range(node.inputs[0].ndim))[node.attributes["axis"] :]
    bias = 0 if node.input(2) is None else node.input(2)
    epsilon = node.attributes["epsilon"]
    return computed(
        node, np.float32, lambda x, scale, *_: _one_pass(x, axes, epsilon) * scale + bias
    )


@bug("InstanceNormalization", "unstable")
def instancenormalization_finds_variance_in_one_pass(node):
    def normalized(x, scale, bias):
        y = _one_pass(x, tuple(range(2, x.ndim)), node.attributes["epsilon"])
        return (y.swapaxes(1, -1) * scale + bias).swapaxes(1, -1)

    return computed(node, np.float32, normalized)


@bug("LayerNormalization", "broadcast")
def layernormalization_reads_one_row_of_scale(node):
    x, scale = node.inputs[:2]
    outer = scale.ndim - len(x.shape[node.attributes["axis"] :])
    return altered(node, 1, lambda s: s[(0,) * outer], outer > 0 and scale.size)


@bug("RMSNormalization", "precision")
def rmsnormalization_squares_in_float16(node):
    return altered(
        node, 0, lambda x: np.where(np.isinf(x * x), np.inf, x), node.inputs[0].dtype == np.float16
    )


@bug("GroupNormalization", "default")
def groupnormalization_defaults_to_a_smaller_epsilon(node):
    return misread(node, not given(node, "epsilon"), epsilon=1e-6)


@bug("BatchNormalization", "ignored")
def batchnormalization_ignores_momentum(node):
    return misread(node, momentum=None)


@bug("BatchNormalization", "type")
def batchnormalization_double_keeps_statistics_in_float(node):
    return through(node, np.float64, np.float32)


@bug("LRN", "geometry")
def lrn_centres_an_even_window_backwards(node):
    return [node.run([node.inputs[0][:, ::-1]])[0][:, ::-1]]


@bug("LpNormalization", "negative")
def lpnormalization_l1_sums_signed_values(node):
    axis = node.attributes["axis"]
    if node.attributes["p"] != 1:
        return node.run()
    return computed(node, np.float32, lambda x: np.where(x == 0, x, x / x.sum(axis, keepdims=True)))


@bug("MeanVarianceNormalization", "ignored")
def meanvariancenormalization_ignores_axes(node):
    return misread(node, axes=None)


@bug("NegativeLogLikelihoodLoss", "default")
def negativeloglikelihoodloss_takes_ignore_index_zero_for_none(node):
    return misread(node, node.attributes.get("ignore_index") == 0, ignore_index=None)


@bug("SoftmaxCrossEntropyLoss", "size")
def softmaxcrossentropyloss_keeps_labels_in_a_byte(node):
    ignored = node.attributes.get("ignore_index", -1)
    return altered(node, 1, lambda labels: np.where(labels == ignored, labels, labels % 256))

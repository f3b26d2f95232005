"""Whole models to time, with their weights as initializers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.case import TestMode
from pytest_onnx_light.core.element_types import Array

from ..sweep import FUNCTION, SUM, Data, Result
from ..sweep.models import model
from .layers import batch_norm, conv, gelu, pad, relu, softmax, standardize, variances, weights

benchmark: Callable[..., None] = partial(model, mode=TestMode.BENCHMARK)
TOKENS, WIDTH, HEADS, HIDDEN = 128, 256, 4, 1024


def transformer_block(
    x: Array,
    gain: Array,
    shift: Array,
    w_qkv: Array,
    w_out: Array,
    w_up: Array,
    b_up: Array,
    w_down: Array,
    b_down: Array,
) -> Array:
    projected = (standardize(x) * gain + shift) @ w_qkv
    q, k, v = np.split(projected.reshape(1, TOKENS, 3 * HEADS, -1).swapaxes(1, 2), 3, 1)
    attended = softmax(q @ k.swapaxes(2, 3) / np.sqrt(WIDTH // HEADS)) @ v
    x = x + attended.swapaxes(1, 2).reshape(x.shape) @ w_out
    return np.asarray(x + gelu((standardize(x) * gain + shift) @ w_up + b_up) @ w_down + b_down)


benchmark(
    "transformer_block",
    f"""
    normed = LayerNormalization(x, gain, shift); projected = MatMul(normed, w_qkv)
    parted = Reshape(projected, [0,0,{3 * HEADS},-1]); heads = Transpose<perm=[0,2,1,3]>(parted)
    q, k, v = Split<axis=1>(heads); keys = Transpose<perm=[0,1,3,2]>(k)
    scores = MatMul(q, keys); scaled = Mul(scores, {(WIDTH // HEADS) ** -0.5})
    shares = Softmax(scaled); attended = MatMul(shares, v)
    gathered = Transpose<perm=[0,2,1,3]>(attended); joined = Reshape(gathered, [0,0,-1])
    mixed = MatMul(joined, w_out); middle = Add(x, mixed)
    renormed = LayerNormalization(middle, gain, shift)
    up = MatMul(renormed, w_up); hidden = Add(up, b_up)
    ratio = Div(hidden, 1.4142135); curve = Erf(ratio); gate = Add(curve, 1.0)
    doubled = Mul(hidden, gate); active = Mul(doubled, 0.5)
    down = MatMul(active, w_down); biased = Add(down, b_down); y = Add(middle, biased)""",
    transformer_block,
    SUM,
    scale=24,  # four products in a row, the terms of each adding up to about 6
    x=Data(1, TOKENS, WIDTH),
    gain=variances(WIDTH),
    shift=weights(WIDTH, reach=0.25),
    w_qkv=weights(WIDTH, 3 * WIDTH, reach=1 / 16),
    w_out=weights(WIDTH, WIDTH, reach=1 / 16),
    w_up=weights(WIDTH, HIDDEN, reach=1 / 16),
    b_up=weights(HIDDEN),
    w_down=weights(HIDDEN, WIDTH, reach=1 / 32),
    b_down=weights(WIDTH),
)


def convolution_block(
    x: Array, w1: Array, w2: Array, gain: Array, shift: Array, mean: Array, var: Array
) -> Array:
    def layer(image: Array, w: Array) -> Array:
        return batch_norm(conv(pad(image, [1] * 4), w), gain, shift, mean, var)

    return relu(x + layer(relu(layer(x, w1)), w2))


benchmark(
    "convolution_block",
    """
    c1 = Conv<pads=[1,1,1,1]>(x, w1); n1 = BatchNormalization(c1, gain, shift, mean, var)
    r1 = Relu(n1)
    c2 = Conv<pads=[1,1,1,1]>(r1, w2); n2 = BatchNormalization(c2, gain, shift, mean, var)
    total = Add(n2, x); y = Relu(total)""",
    convolution_block,
    SUM,
    scale=50,  # two convolutions, the 576 terms of each adding up to about 25
    x=Data(1, 64, 56, 56),
    w1=weights(64, 64, 3, 3, reach=1 / 16),
    w2=weights(64, 64, 3, 3, reach=1 / 16),
    gain=weights(64),
    shift=weights(64),
    mean=weights(64),
    var=variances(64),
)

CLASSES = [0, 1, 2]
COEFFICIENTS = [-0.5, 0.875, -1.25, -1.0, 0.5, -0.375, -0.25, -0.75, 0.125, -0.5, 1.5, 1.75]
INTERCEPTS = [1.5, 0.25, -1.75]


def logistic_regression(x: Array) -> tuple[Any, ...]:
    shares = softmax(x @ np.reshape(COEFFICIENTS, (len(CLASSES), -1)).T + INTERCEPTS)
    rows = [dict(zip(CLASSES, row, strict=True)) for row in shares]
    return shares.argmax(1), Result(rows, type=t.FLOAT32, form="seq(map(int64, {}))")


# One row, so that the time is that of the call itself.
benchmark(
    "logistic_regression",
    f"""
    label, scores = ai.onnx.ml.LinearClassifier<classlabels_ints={CLASSES}, multi_class=1,
        coefficients={COEFFICIENTS}, intercepts={INTERCEPTS}, post_transform="SOFTMAX">(x)
    output_label = Cast<to=INT64>(label)
    probabilities = ai.onnx.ml.Normalizer<norm="L1">(scores)
    output_probability = ai.onnx.ml.ZipMap<classlabels_int64s={CLASSES}>(probabilities)""",
    logistic_regression,
    FUNCTION,
    outputs="output_label output_probability",
    opset=9,
    x=Data(1, 4, low=-1, high=1),
)

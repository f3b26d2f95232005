"""Whole models to time, with their weights as initializers."""

from collections.abc import Callable
from functools import partial

from pytest_onnx_light.core.case import TestMode

from ..sweep import CONVENTION, Data
from ..sweep.models import model
from .parameters import variances, weights

benchmark: Callable[..., None] = partial(model, mode=TestMode.BENCHMARK)
TOKENS, WIDTH, HEADS, HIDDEN = 128, 256, 4, 1024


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


benchmark(
    "convolution_block",
    """
    c1 = Conv<pads=[1,1,1,1]>(x, w1); n1 = BatchNormalization(c1, gain, shift, mean, var)
    r1 = Relu(n1)
    c2 = Conv<pads=[1,1,1,1]>(r1, w2); n2 = BatchNormalization(c2, gain, shift, mean, var)
    total = Add(n2, x); y = Relu(total)""",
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


# One row, so that the time is that of the call itself.
benchmark(
    "logistic_regression",
    f"""
    label, scores = ai.onnx.ml.LinearClassifier<classlabels_ints={CLASSES}, multi_class=1,
        coefficients={COEFFICIENTS}, intercepts={INTERCEPTS}, post_transform="SOFTMAX">(x)
    output_label = Cast<to=INT64>(label)
    probabilities = ai.onnx.ml.Normalizer<norm="L1">(scores)
    output_probability = ai.onnx.ml.ZipMap<classlabels_int64s={CLASSES}>(probabilities)""",
    outputs="output_label output_probability",
    opset=9,
    tags=CONVENTION,  # the text does not lay out the coefficients
    x=Data(1, 4, low=-1, high=1),
)

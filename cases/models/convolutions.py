"""What optimisers fold into Conv, and padding that they fold into Conv and the pools."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..math.functions import logistic
from ..sweep import SUM, Data
from ..sweep.models import model
from .layers import average_pool, batch_norm, conv, max_pool, pad, relu, variances, weights

NORM: dict[str, Any] = {
    "gain": weights(4),
    "shift": weights(4),
    "mean": weights(4),
    "var": variances(4),
}
# The output is [2, 4, 5, 4]: as wide as it has channels, so that a vector fits both axes.
# Each element sums 36 products of up to 3, and what follows may double them.
fusion: Callable[..., None] = partial(
    model, accuracy=SUM, scale=50, x=Data(2, 4, 7, 6), w=weights(4, 4, 3, 3), b=weights(4), **NORM
)
CONV = "c = Conv(x, w, b); "
BATCH_NORM = "BatchNormalization(c, gain, shift, mean, var)"


def normalized(
    x: Array, w: Array, b: Array, gain: Array, shift: Array, mean: Array, var: Array
) -> Array:
    return batch_norm(conv(x, w, b), gain, shift, mean, var)


fusion("conv_batch_norm", f"{CONV} y = {BATCH_NORM}", normalized)
fusion(
    "conv_batch_norm_weights_fed",
    f"{CONV} y = {BATCH_NORM}",
    normalized,
    w=Data(4, 4, 3, 3, low=-1, high=1),
)
for label, groups in [("grouped", 2), ("depthwise", 4)]:
    grouped = partial(fusion, w=weights(4, 4 // groups, 3, 3))
    head = f"c = Conv<group={groups}>(x, w, b); "
    grouped(f"conv_{label}_batch_norm", f"{head} y = {BATCH_NORM}", normalized)
    grouped(
        f"conv_{label}_mul",
        f"{head} y = Mul(c, k)",
        lambda x, w, b, k: conv(x, w, b) * k,
        k=weights(4, 1, 1),
    )
    grouped(
        f"mul_conv_{label}",
        f"m = Mul(x, k); y = Conv<group={groups}>(m, w, b)",
        lambda x, w, b, k: conv(x * k, w, b),
        k=weights(4, 1, 1),
    )
fusion(
    "conv_without_bias_batch_norm_epsilon",
    "c = Conv(x, w); y = BatchNormalization<epsilon=0.5>(c, gain, shift, mean, var)",
    lambda x, w, gain, shift, mean, var: batch_norm(conv(x, w), gain, shift, mean, var, 0.5),
)
fusion(
    "conv_batch_norm_with_conv_as_output",
    f"{CONV} y = {BATCH_NORM}",
    lambda x, w, b, gain, shift, mean, var: (
        normalized(x, w, b, gain, shift, mean, var),
        conv(x, w, b),
    ),
    outputs="y c",
)
fusion(
    "conv_batch_norm_shared_weights",
    f"{CONV} y = {BATCH_NORM}; z = Conv<strides=[2,2]>(x, w, b)",
    lambda x, w, b, gain, shift, mean, var: (
        normalized(x, w, b, gain, shift, mean, var),
        conv(x, w, b, 2),
    ),
    outputs="y z",
)
fusion(
    "conv_relu_batch_norm",
    f"a = Conv(x, w, b); c = Relu(a); y = {BATCH_NORM}",
    lambda x, w, b, gain, shift, mean, var: batch_norm(relu(conv(x, w, b)), gain, shift, mean, var),
)
# The padding is zero after the shift, not before it.
fusion(
    "batch_norm_padded_conv",
    "n = BatchNormalization(x, gain, shift, mean, var); y = Conv<pads=[1,1,1,1]>(n, w)",
    lambda x, w, gain, shift, mean, var: conv(
        pad(batch_norm(x, gain, shift, mean, var), [1] * 4), w
    ),
)
fusion(
    "add_padded_conv",
    "a = Add(x, k); y = Conv<pads=[1,1,1,1]>(a, w)",
    lambda x, w, k: conv(pad(x + k, [1] * 4), w),
    k=weights(4, 1, 1),
)


def conv_then(op_type: str, label: str, function: np.ufunc, shape: tuple[int, ...]) -> None:
    text = f"{CONV} y = {op_type}(c, k)"
    name = f"conv_{op_type.lower()}_{label}"
    fusion(name, text, lambda x, w, b, k: function(conv(x, w, b), k), k=weights(*shape))


for label, shape in {
    "per_channel": (4, 1, 1),
    "scalar": (),
    "per_column": (4,),
    "per_row": (5, 1),
    "per_image": (2, 1, 1, 1),
    "per_channel_and_column": (1, 4, 1, 4),
    "raising_rank": (4, 1, 1, 1, 1),
}.items():
    conv_then("Add", label, np.add, shape)
    conv_then("Mul", label, np.multiply, shape)


def activated(label: str, text: str, function: Any, **more: Any) -> None:
    fusion(f"conv_{label}", CONV + text, lambda x, w, b: function(conv(x, w, b)), **more)


activated("relu", "y = Relu(c)", relu)
activated("leaky_relu", "y = LeakyRelu<alpha=1.5>(c)", lambda c: np.where(c < 0, 1.5 * c, c))
activated(
    "hard_sigmoid",
    "y = HardSigmoid<alpha=0.125, beta=0.25>(c)",
    lambda c: np.clip(c / 8 + 0.25, 0, 1),
)
activated("clip", "y = Clip(c, -1.0, 2.5)", lambda c: np.clip(c, -1, 2.5))
activated("clip_max_only", 'y = Clip(c, "", 2.5)', lambda c: np.minimum(c, 2.5))
activated("relu_tanh", "r = Relu(c); y = Tanh(r)", lambda c: np.tanh(relu(c)))
activated("swish", "s = Sigmoid(c); y = Mul(c, s)", lambda c: c * logistic(c))
activated("relu_negative_mul", "r = Relu(c); y = Mul(r, -2.0)", lambda c: -2 * relu(c))
activated("relu_add_of_conv", "r = Relu(c); y = Add(r, c)", lambda c: relu(c) + c)
activated("add_to_itself", "y = Add(c, c)", lambda c: 2 * c)
activated("subtracted_from_constant", "y = Sub(1.5, c)", lambda c: 1.5 - c)
activated("relu_with_conv_as_output", "y = Relu(c)", lambda c: (relu(c), c), outputs="y c")
fusion(
    "conv_clip_bound_fed",
    CONV + "y = Clip(c, -1.0, high)",
    lambda x, w, b, high: np.clip(conv(x, w, b), -1, high),
    high=Data(low=1),
)
for label, residual in [("residual", Data(2, 4, 5, 4)), ("broadcast_residual", Data(2, 4, 1, 1))]:
    fusion(
        f"conv_{label}_relu",
        CONV + "a = Add(c, r); y = Relu(a)",
        lambda x, w, b, r: relu(conv(x, w, b) + r),
        r=residual,
    )

PADS, EVEN = [1, 2, 0, 1], [1, 1, 1, 1]
PAD = "p = Pad(x, [0,0,1,2,0,0,0,1]); "
EVEN_PAD = "p = Pad(x, [0,0,1,1,0,0,1,1]); "
fusion("pad_conv", PAD + "y = Conv(p, w)", lambda x, w: conv(pad(x, PADS), w))
fusion(
    "pad_padded_conv",
    PAD + "y = Conv<pads=[0,1,2,0], strides=[2,2]>(p, w)",
    lambda x, w: conv(pad(x, [1, 3, 2, 1]), w, stride=2),
)
for auto_pad, added in [("SAME_UPPER", [2, 3, 1, 2]), ("VALID", PADS)]:
    fusion(
        f"pad_conv_{auto_pad.lower()}",
        PAD + f'y = Conv<auto_pad="{auto_pad}">(p, w)',
        partial(lambda added, x, w: conv(pad(x, added), w), added),
    )
fusion(
    "pad_nonzero_conv",
    "p = Pad(x, [0,0,1,2,0,0,0,1], 1.5); y = Conv(p, w)",
    lambda x, w: conv(pad(x, PADS, constant_values=1.5), w),
)
for mode in ("reflect", "edge"):
    fusion(
        f"pad_{mode}_conv",
        f'p = Pad<mode="{mode}">(x, [0,0,1,2,0,0,0,1]); y = Conv(p, w)',
        partial(lambda mode, x, w: conv(pad(x, PADS, mode), w), mode),
    )
fusion(
    "pad_channels_conv",
    "p = Pad(x, [0,1,0,0,0,0,0,0]); y = Conv(p, w)",
    lambda x, w: conv(x, w[:, 1:]),
    x=Data(2, 3, 7, 6),
)
fusion(
    "pad_negative_conv",
    "p = Pad(x, [0,0,-1,1,0,0,0,0]); y = Conv(p, w)",
    lambda x, w: conv(pad(x[:, :, 1:], [0, 1, 0, 0]), w),
)

# Pad's zeros win against negative data, where MaxPool's own padding never does.
pooling: Callable[..., None] = partial(model, x=Data(2, 3, 5, 6, high=-0.5))
MAX_POOL = "y = MaxPool<kernel_shape=[3,3]>(p)"
pooling("pad_max_pool", EVEN_PAD + MAX_POOL, lambda x: max_pool(pad(x, EVEN), 3))
pooling(
    "pad_nonzero_max_pool",
    "p = Pad(x, [0,0,1,1,0,0,1,1], -1.0); " + MAX_POOL,
    lambda x: max_pool(pad(x, EVEN, constant_values=-1), 3),
)
averaging: Callable[..., None] = partial(pooling, accuracy=SUM)
for label, attributes, oracle in [
    ("average_pool", "", lambda x: average_pool(pad(x, EVEN), 3)),
    (
        "padded_average_pool",
        ", pads=[1,1,1,1]",
        lambda x: average_pool(pad(pad(x, EVEN), EVEN, constant_values=np.nan), 3),
    ),
    (
        "padded_average_pool_counting_pads",
        ", pads=[1,1,1,1], count_include_pad=1",
        lambda x: average_pool(pad(x, [2] * 4), 3),
    ),
]:
    averaging(
        f"pad_{label}", f"{EVEN_PAD} y = AveragePool<kernel_shape=[3,3]{attributes}>(p)", oracle
    )
pooling(
    "pad_pad_other_value",
    PAD + "y = Pad(p, [0,0,1,1,0,0,1,1], 2.0)",
    lambda x: pad(pad(x, PADS), EVEN, constant_values=2),
)
pooling(
    "pad_crop_then_restore",
    "p = Pad(x, [0,0,-1,0,0,0,0,0]); y = Pad(p, [0,0,1,0,0,0,0,0])",
    lambda x: pad(x[:, :, 1:], [1, 0, 0, 0]),
)
pooling(
    "negative_mul_max_pool",
    "p = Mul(x, -2.0); " + MAX_POOL,
    lambda x: max_pool(-2 * x, 3),
)

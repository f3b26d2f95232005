"""What optimisers fold into Conv, and padding that they fold into Conv and the pools."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..sweep import Data
from ..sweep.models import model
from .parameters import variances, weights

NORM: dict[str, Any] = {
    "gain": weights(4),
    "shift": weights(4),
    "mean": weights(4),
    "var": variances(4),
}
# The output is [2, 4, 5, 4]: as wide as it has channels, so that a vector fits both axes.
fusion: Callable[..., None] = partial(
    model, x=Data(2, 4, 7, 6), w=weights(4, 4, 3, 3), b=weights(4), **NORM
)
CONV = "c = Conv(x, w, b); "
BATCH_NORM = "BatchNormalization(c, gain, shift, mean, var)"


fusion("conv_batch_norm", f"{CONV} y = {BATCH_NORM}")
fusion(
    "conv_batch_norm_weights_fed", f"{CONV} y = {BATCH_NORM}", w=Data(4, 4, 3, 3, low=-1, high=1)
)
for label, groups in [("grouped", 2), ("depthwise", 4)]:
    grouped = partial(fusion, w=weights(4, 4 // groups, 3, 3))
    head = f"c = Conv<group={groups}>(x, w, b); "
    grouped(f"conv_{label}_batch_norm", f"{head} y = {BATCH_NORM}")
    grouped(f"conv_{label}_mul", f"{head} y = Mul(c, k)", k=weights(4, 1, 1))
    grouped(
        f"mul_conv_{label}", f"m = Mul(x, k); y = Conv<group={groups}>(m, w, b)", k=weights(4, 1, 1)
    )
fusion(
    "conv_without_bias_batch_norm_epsilon",
    "c = Conv(x, w); y = BatchNormalization<epsilon=0.5>(c, gain, shift, mean, var)",
)
fusion("conv_batch_norm_with_conv_as_output", f"{CONV} y = {BATCH_NORM}", outputs="y c")
fusion(
    "conv_batch_norm_shared_weights",
    f"{CONV} y = {BATCH_NORM}; z = Conv<strides=[2,2]>(x, w, b)",
    outputs="y z",
)
fusion("conv_relu_batch_norm", f"a = Conv(x, w, b); c = Relu(a); y = {BATCH_NORM}")
# The padding is zero after the shift, not before it.
fusion(
    "batch_norm_padded_conv",
    "n = BatchNormalization(x, gain, shift, mean, var); y = Conv<pads=[1,1,1,1]>(n, w)",
)
fusion("add_padded_conv", "a = Add(x, k); y = Conv<pads=[1,1,1,1]>(a, w)", k=weights(4, 1, 1))


def conv_then(op_type: str, label: str, shape: tuple[int, ...]) -> None:
    text = f"{CONV} y = {op_type}(c, k)"
    name = f"conv_{op_type.lower()}_{label}"
    fusion(name, text, k=weights(*shape))


for label, shape in {
    "per_channel": (4, 1, 1),
    "scalar": (),
    "per_column": (4,),
    "per_row": (5, 1),
    "per_image": (2, 1, 1, 1),
    "per_channel_and_column": (1, 4, 1, 4),
    "raising_rank": (4, 1, 1, 1, 1),
}.items():
    conv_then("Add", label, shape)
    conv_then("Mul", label, shape)


def activated(label: str, text: str, **more: Any) -> None:
    fusion(f"conv_{label}", CONV + text, **more)


activated("relu", "y = Relu(c)")
activated("leaky_relu", "y = LeakyRelu<alpha=1.5>(c)")
activated("hard_sigmoid", "y = HardSigmoid<alpha=0.125, beta=0.25>(c)")
activated("clip", "y = Clip(c, -1.0, 2.5)")
activated("clip_max_only", 'y = Clip(c, "", 2.5)')
activated("relu_tanh", "r = Relu(c); y = Tanh(r)")
activated("swish", "s = Sigmoid(c); y = Mul(c, s)")
activated("relu_negative_mul", "r = Relu(c); y = Mul(r, -2.0)")
activated("relu_add_of_conv", "r = Relu(c); y = Add(r, c)")
activated("add_to_itself", "y = Add(c, c)")
activated("subtracted_from_constant", "y = Sub(1.5, c)")
activated("relu_with_conv_as_output", "y = Relu(c)", outputs="y c")
fusion("conv_clip_bound_fed", CONV + "y = Clip(c, -1.0, high)", high=Data(low=1))
for label, residual in [("residual", Data(2, 4, 5, 4)), ("broadcast_residual", Data(2, 4, 1, 1))]:
    fusion(f"conv_{label}_relu", CONV + "a = Add(c, r); y = Relu(a)", r=residual)

PAD = "p = Pad(x, [0,0,1,2,0,0,0,1]); "
EVEN_PAD = "p = Pad(x, [0,0,1,1,0,0,1,1]); "
fusion("pad_conv", PAD + "y = Conv(p, w)")
fusion("pad_padded_conv", PAD + "y = Conv<pads=[0,1,2,0], strides=[2,2]>(p, w)")
for auto_pad in ("SAME_UPPER", "VALID"):
    fusion(f"pad_conv_{auto_pad.lower()}", PAD + f'y = Conv<auto_pad="{auto_pad}">(p, w)')
fusion("pad_nonzero_conv", "p = Pad(x, [0,0,1,2,0,0,0,1], 1.5); y = Conv(p, w)")
for mode in ("reflect", "edge"):
    fusion(f"pad_{mode}_conv", f'p = Pad<mode="{mode}">(x, [0,0,1,2,0,0,0,1]); y = Conv(p, w)')
fusion("pad_channels_conv", "p = Pad(x, [0,1,0,0,0,0,0,0]); y = Conv(p, w)", x=Data(2, 3, 7, 6))
fusion("pad_negative_conv", "p = Pad(x, [0,0,-1,1,0,0,0,0]); y = Conv(p, w)")

# Pad's zeros win against negative data, where MaxPool's own padding never does.
pooling: Callable[..., None] = partial(model, x=Data(2, 3, 5, 6, high=-0.5))
MAX_POOL = "y = MaxPool<kernel_shape=[3,3]>(p)"
pooling("pad_max_pool", EVEN_PAD + MAX_POOL)
pooling("pad_nonzero_max_pool", "p = Pad(x, [0,0,1,1,0,0,1,1], -1.0); " + MAX_POOL)
for label, attributes in [
    ("average_pool", ""),
    ("padded_average_pool", ", pads=[1,1,1,1]"),
    ("padded_average_pool_counting_pads", ", pads=[1,1,1,1], count_include_pad=1"),
]:
    pooling(f"pad_{label}", f"{EVEN_PAD} y = AveragePool<kernel_shape=[3,3]{attributes}>(p)")
pooling("pad_pad_other_value", PAD + "y = Pad(p, [0,0,1,1,0,0,1,1], 2.0)")
pooling("pad_crop_then_restore", "p = Pad(x, [0,0,-1,0,0,0,0,0]); y = Pad(p, [0,0,1,0,0,0,0,0])")
pooling("negative_mul_max_pool", "p = Mul(x, -2.0); " + MAX_POOL)

"""What is folded into a convolution or a pool, and what changes their layout."""

from typing import Any

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import (
    SINGLE_OR_HALF,
    activation,
    any_conv,
    arithmetic,
    batch_norm,
    conv,
    kernel,
    per_channel,
    positive,
)


@pattern(SINGLE_OR_HALF, weight=2)
def conv_batch_norm(g: Sketch) -> Any:
    y = batch_norm(g, *any_conv(g, g.tensor(4)))
    return g.Relu(y) if g.flag("relu") else y


@pattern(SINGLE_OR_HALF, crossed="op constant", weight=2)
def conv_arithmetic(g: Sketch) -> Any:
    y, channels = any_conv(g, g.tensor(4))
    return arithmetic(g, y, per_channel(g, y, channels))


@pattern(SINGLE_OR_HALF)
def conv_add(g: Sketch) -> Any:
    y, channels = any_conv(g, g.tensor(4))
    y = y + g.weight(channels, 1, 1)
    return g.form(
        "then",
        relu=lambda: g.Relu(y),
        mul=lambda: y * g.weight(channels, 1, 1),
        add=lambda: y + 0.5,
    )


@pattern(SINGLE_OR_HALF, weight=2)
def conv_activation(g: Sketch) -> Any:
    return activation(g, any_conv(g, g.tensor(4))[0])


@pattern(SINGLE_OR_HALF, crossed="activation factor", weight=0.5)
def factor_after_activation(g: Sketch) -> Any:
    """A positive factor commutes with Relu and LeakyRelu, and with none of their like."""
    x, m = g.tensor(4), g.size()
    y = conv(g, x, x.shape[1], m)
    z = g.form(
        "activation",
        relu=lambda: g.Relu(y),
        leaky=lambda: g.LeakyRelu(y, alpha=0.25),
        capped=lambda: g.Clip(y, 0.0, 1.0),
        elu=lambda: g.Elu(y),
        thresholded=lambda: g.Clip(y, 0.5),
    )
    return z * g.form("factor", each=lambda: positive(g, m, 1, 1), one=1.5)


@pattern(SINGLE_OR_HALF)
def conv_activation_scaled(g: Sketch) -> Any:
    """Nothing folds into the weights across the activation."""
    x, m = g.tensor(4), g.size()
    y = g.Relu(conv(g, x, x.shape[1], m))
    return g.form(
        "then",
        batch_norm=lambda: batch_norm(g, y, m),
        arithmetic=lambda: arithmetic(g, y, (m, 1, 1)),
        negative=lambda: y * -2.0,
        residual=lambda: y + g.input(lambda: y.shape),
        clip=lambda: g.Clip(y, -1.0, 1.0),
    )


@pattern(SINGLE_OR_HALF, weight=2)
def conv_residual(g: Sketch) -> Any:
    x = g.tensor(4)
    n, c, h, w = x.shape
    y = conv(g, x, c, c)
    other = g.form(
        "other",
        input=x,
        fed=lambda: g.input(n, c, h, w),
        conv=lambda: conv(g, x, c, c, 1),
        activated_conv=lambda: g.Relu(conv(g, x, c, c, 1)),
        itself=y,
        pooled=lambda: g.GlobalAveragePool(conv(g, x, c, c, 1)),
        one_channel=lambda: conv(g, x, c, 1),
        one_image=lambda: g.input(1, c, h, w),
        more_images=lambda: g.input(2, n, c, h, w),
    )
    total = g.op(g.pick("op", "Add", "Sum", "Sub", "Mul"), y, other) if other is not y else y + y
    return g.form(
        "then",
        relu=lambda: g.Relu(total),
        nothing=total,
        leaky=lambda: g.LeakyRelu(total, alpha=0.3),
        other_again=lambda: g.Relu(total) * other,
    )


@pattern(SINGLE_OR_HALF)
def scaled_conv(g: Sketch) -> Any:
    """A shift before the convolution does not reach its padding."""
    x = g.tensor(4)
    c = x.shape[1]
    y = g.form(
        "before",
        arithmetic=lambda: arithmetic(g, x, per_channel(g, x, c) if g.flag("any") else (c, 1, 1)),
        batch_norm=lambda: batch_norm(g, x, c),
        number=lambda: x * 0.5,
        reversed_channels=lambda: g.Slice(x, [-1], [-c - 1], [1], [-1]),
    )
    y = g.Reshape(y, [-1, *x.shape[1:]]) if "constant" in g.slots else y
    y.shape = x.shape
    return any_conv(g, y)[0]


def _padded(g: Sketch, x: Any) -> Any:
    pads = g.form(
        "pads",
        even=[0, 0, 1, 1, 0, 0, 1, 1],
        uneven=[0, 0, 0, 1, 0, 0, 2, 0],
        wide=[0, 0, 3, 0, 0, 0, 0, 4],
        negative=[0, 0, -1, 1, 0, 0, 1, 0],
        batch=[1, 0, 1, 1, 0, 0, 1, 1],
        channels=[0, 1, 1, 1, 0, -1, 1, 1],
    )
    return g.form(
        "fill",
        zeros=lambda: g.Pad(x, pads),
        stated_zeros=lambda: g.Pad(x, pads, 0.0),
        number=lambda: g.Pad(x, pads, 1.5),
        fed_number=lambda: g.Pad(x, pads, g.input(low=1, high=2)),
        edge=lambda: g.Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], mode="edge"),
        reflect=lambda: g.Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect"),
        axes=lambda: g.Pad(x, [1, 0, 2, 1], axes=[3, 2]),
        cast=lambda: g.Cast(g.Pad(x, pads), to=g.type),
    )


@pattern(SINGLE_OR_HALF, weight=2)
def pad_conv(g: Sketch) -> Any:
    x = g.tensor(4, (1, 2, 3, 3))
    c = x.shape[1]
    window = g.form(
        "window",
        plain={},
        padded={"pads": [1, 0, 0, 2]},
        same={"auto_pad": "SAME_UPPER"},
        same_strided={"auto_pad": "SAME_LOWER", "strides": [2, 2]},
        valid={"auto_pad": "VALID"},
        strided={"strides": [2, 3]},
        dilated={"dilations": [2, 2], "pads": [1, 1, 1, 1]},
    )
    op_type = "ConvTranspose" if not window and g.flag("transposed") else "Conv"
    return g.op(op_type, _padded(g, x), kernel(g, c, c, 3, 3), **window)


@pattern(SINGLE_OR_HALF, crossed="pool window", weight=2)
def pad_pool(g: Sketch) -> Any:
    """A pool ignores its own padding, but not the zeros of a Pad."""
    x = _padded(g, g.tensor(4, (1, 2, 3, 3), low=-3, high=0.5))
    window = {"kernel_shape": [3, 3]} | g.form(
        "window",
        plain={},
        padded={"pads": [1, 1, 1, 1]},
        strided={"strides": [2, 2]},
        same={"auto_pad": "SAME_UPPER"},
        ceil_mode={"strides": [2, 2], "ceil_mode": 1},
    )
    return g.form(
        "pool",
        max=lambda: g.MaxPool(x, **window),
        average=lambda: g.AveragePool(x, **window),
        average_with_pads=lambda: g.AveragePool(x, count_include_pad=1, **window),
        lp=lambda: g.LpPool(x, **window),
    )


@pattern(SINGLE_OR_HALF)
def pool_neighbour(g: Sketch) -> Any:
    """Only what rises with its input may change places with a maximum."""
    x = g.tensor(4, (1, 1, 3, 3))
    c = x.shape[1]

    def pool(y: Any) -> Any:
        return g.op(g.pick("pool", "MaxPool", "AveragePool"), y, kernel_shape=[2, 2])

    def neighbour(y: Any) -> Any:
        return g.form(
            "with",
            relu=lambda: g.Relu(y),
            negative_factor=lambda: y * -1.5,
            factors=lambda: y * g.weight(c, 1, 1),
            batch_norm=lambda: batch_norm(g, y, c),
            abs=lambda: g.Abs(y),
            falling_leaky=lambda: g.LeakyRelu(y, alpha=-2.0),
            pool=lambda: g.MaxPool(y, kernel_shape=[2, 2], strides=[2, 2], pads=[1, 1, 0, 0]),
            average=lambda: g.AveragePool(y, kernel_shape=[2, 2], pads=[1, 1, 0, 0]),
        )

    return neighbour(pool(x)) if g.flag("after") else pool(neighbour(x))


@pattern(SINGLE_OR_HALF, weight=2)
def blocked_layout(g: Sketch) -> Any:
    """Between convolutions a runtime may hold channels in blocks, or last."""
    n, _, h, w = g.sizes(4, (1, 1, 2, 2))
    c = g.pick("channels", 16, 8, 20, 3)
    x = g.input(min(n, 2), c, h, w)
    y = conv(g, x, c, c, 1)

    def resize(scales: list[float], **attributes: Any) -> Any:
        return g.Resize(y, scales=scales, **attributes)

    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    z = g.form(
        "between",
        relu=lambda: g.Relu(y),
        max_pool=lambda: g.MaxPool(y, kernel_shape=[2, 2], pads=[1, 0, 0, 1]),
        dilated_pool=lambda: g.MaxPool(y, kernel_shape=[2, 2], pads=[1] * 4, dilations=[2, 1]),
        average_pool=lambda: g.AveragePool(y, kernel_shape=[3, 3], pads=[1] * 4),
        average_with_pads=lambda: g.AveragePool(
            y, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
        ),
        global_max=lambda: g.GlobalMaxPool(y),
        excitation=lambda: y * g.Sigmoid(conv(g, g.GlobalAveragePool(y), c, c, 1)),
        one_channel_gate=lambda: y * g.Sigmoid(conv(g, y, c, 1, 1)),
        concat=lambda: g.Concat(y, conv(g, x, c, 5, 1), y, axis=1),
        concat_rows=lambda: g.Concat(y, g.Relu(y), axis=2),
        concat_negative_axis=lambda: g.Concat(y, g.Relu(y), axis=-3),
        slice=lambda: g.Slice(y, [1], [c], [1]),
        batch_norm=lambda: batch_norm(g, g.Relu(y), c),
        softmax=lambda: g.Softmax(y, axis=1),
        mean=lambda: g.ReduceMean(y, axes=[1]),
        instance_norm=lambda: g.InstanceNormalization(y, g.weight(c), g.weight(c), epsilon=0.1),
        pad_channels=lambda: g.Pad(y, [0, 1, 0, 0, 0, 2, 0, 0], 0.5),
        shifted=lambda: g.Sigmoid(y) + g.weight(w),
        to_channels_last=lambda: g.Transpose(y, perm=[0, 2, 3, 1]),
        swap_rows=lambda: g.Transpose(y, perm=[0, 1, 3, 2]),
        nearest=lambda: resize([1.0, 1.0, 2.0, 3.0], **floor),
        nearest_default=lambda: resize([1.0, 1.0, 3.0, 2.0]),
        nearest_ceil=lambda: resize([1.0, 1.0, 2.0, 2.0], **floor | {"nearest_mode": "ceil"}),
        nearest_fraction=lambda: resize([1.0, 1.0, 1.0, 2.5], **floor),
        linear=lambda: resize([1.0, 1.0, 2.0, 2.0], mode="linear"),
        linear_corners=lambda: resize(
            [1.0, 1.0, 2.0, 2.0], mode="linear", coordinate_transformation_mode="align_corners"
        ),
    )
    if g.flag("last"):
        return z
    return g.Conv(z, g.weight(c, lambda: z.shape[1], 1, 1, low=-0.5, high=0.5))


@pattern(SINGLE_OR_HALF)
def conv_conv(g: Sketch) -> Any:
    """Strides move up, and convolutions of one input merge, only if their windows agree."""
    x = g.tensor(4, (1, 1, 3, 3))
    c, m = x.shape[1], g.size()
    y = conv(g, x, c, m)
    return g.form(
        "second",
        pointwise=lambda: conv(g, y, m, m, 1),
        strided=lambda: conv(g, g.Relu(y), m, m, 1, strides=[2, 2]),
        strided_after_rows=lambda: conv(g, y + g.weight(x.shape[2], 1), m, m, 1, strides=[2, 2]),
        two_strides=lambda: [conv(g, y, m, m, 1, strides=[s, 2]) for s in (1, 2)],
        padded_pointwise=lambda: g.Conv(y, kernel(g, m, m, 1, 1), pads=[1] * 4, strides=[2, 2]),
        depthwise=lambda: conv(g, y, m, m, group=m),
        beside=lambda: y + conv(g, x, c, m),
        beside_dilated=lambda: y + g.Conv(x, kernel(g, m, c, 3, 3), pads=[2] * 4, dilations=[2, 2]),
        beside_shifted=lambda: y + g.Conv(x, kernel(g, m, c, 3, 3), pads=[2, 0, 0, 2]),
        beside_joined=lambda: g.Concat(g.Relu(y), g.Tanh(conv(g, x, c, m)), axis=1),
        sliced=lambda: g.Slice(y, [1, 1], [99, 99], [1, 3], [1, 2]),
    )


@pattern(SINGLE_OR_HALF)
def conv_of_other_rank(g: Sketch) -> Any:
    rank = g.pick("rank", 3, 5)
    x, m, ones = g.tensor(rank), g.size(), (1,) * (rank - 2)
    x_padded = g.Pad(x, [0, 0, *ones] * 2)
    y = g.Conv(x_padded, kernel(g, m, x.shape[1], *(3 for _ in ones)), g.weight(m))
    return g.form(
        "then",
        batch_norm=lambda: g.Relu(batch_norm(g, y, m)),
        mul=lambda: y * g.weight(m, *ones),
        add=lambda: y + g.weight(m, *ones),
        mul_as_image=lambda: y * g.weight(lambda: (y.shape[-3], 1, 1)),
        add_last_axis=lambda: y + g.weight(x.shape[-1]),
    )

"""Pieces that several patterns share, each with its own options."""

import math
from typing import Any

from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32, INT32, INT64

from ..drafting.sketch import Shape, Sketch, Term

NUMBERS = (FLOAT32, FLOAT16, INT32, INT64)
SINGLE = (FLOAT32,)
SINGLE_OR_HALF = (FLOAT32, FLOAT16)
END = 2**63 - 1  # as exporters write the end of a slice


def inner(g: Sketch, rank: int, least: int | Shape = 1, **bounds: Any) -> Term:
    """A node's output with a known shape: optimisers treat a graph's input apart."""
    x = g.tensor(rank, least, **bounds)
    y: Term = -x
    y.shape = x.shape
    return y


def kernel(g: Sketch, *shape: int, terms: int = 0) -> Term:
    """Weights under which a sum of products is about as large as its inputs."""
    if not g.type.is_float:
        return g.weight(*shape)
    reach = 2 / math.sqrt(terms or math.prod(shape[1:]))
    return g.weight(*shape, low=-reach, high=reach)


def matrix(g: Sketch, rows: int, columns: int) -> Term:
    return kernel(g, rows, columns, terms=rows)


def positive(g: Sketch, *shape: Any) -> Term:
    return g.weight(*shape, low=0.5, high=2)


def conv(g: Sketch, x: Term, channels: int, filters: int, size: int = 3, **attributes: Any) -> Any:
    """With a bias, and padded to keep the size."""
    w = kernel(g, filters, channels // attributes.get("group", 1), size, size)
    pads = [size // 2] * 4
    return g.Conv(x, w, g.weight(filters), kernel_shape=[size, size], pads=pads, **attributes)


def any_conv(g: Sketch, x: Term) -> tuple[Term, int]:
    """Of an image whose shape is known. It gives the count of output channels too."""
    c, m = x.shape[1], g.size()
    same = {"pads": [1, 1, 1, 1]}
    result: tuple[Term, int] = g.form(
        "conv",
        padded=lambda: (conv(g, x, c, m), m),
        no_bias=lambda: (g.Conv(x, kernel(g, m, c, 3, 3), **same), m),
        pointwise=lambda: (conv(g, x, c, m, 1), m),
        depthwise=lambda: (conv(g, x, c, c, group=c), c),
        grouped=lambda: (conv(g, x, c, 2 * c, group=2 - c % 2), 2 * c),
        strided=lambda: (conv(g, x, c, m, strides=[2, 1]), m),
        one_filter=lambda: (conv(g, x, c, 1), 1),
        fed_bias=lambda: (g.Conv(x, kernel(g, m, c, 3, 3), g.input(m), **same), m),
        transposed=lambda: (g.ConvTranspose(x, kernel(g, c, m, 3, 3), g.weight(m), **same), m),
        transposed_groups=lambda: (
            g.ConvTranspose(x, kernel(g, c, 2, 3, 3), group=2 - c % 2, **same),
            2 * (2 - c % 2),
        ),
    )
    return result


def batch_norm(g: Sketch, x: Term, channels: int) -> Any:
    epsilon = g.form("epsilon", default=None, large=0.5)
    variance = g.form(
        "variance",
        usual=lambda: positive(g, channels),
        small=lambda: g.weight(channels, low=1e-3, high=4e-3),
    )
    scale, shift, mean = (g.weight(channels) for _ in range(3))
    return g.BatchNormalization(x, scale, shift, mean, variance, epsilon=epsilon)


def activation(g: Sketch, x: Term, slot: str = "then") -> Any:
    return g.form(
        slot,
        relu=lambda: g.Relu(x),
        clip=lambda: g.Clip(x, -0.5, 1.25),
        clip_from_zero=lambda: g.Clip(x, 0.0, 1.5),
        clip_below=lambda: g.Clip(x, -0.75),
        clip_above=lambda: g.Clip(x, None, 0.75),
        clip_fed=lambda: g.Clip(x, g.input(low=-1, high=0), g.input(low=0.5, high=1)),
        leaky=lambda: g.LeakyRelu(x),
        leaky_steep=lambda: g.LeakyRelu(x, alpha=1.5),
        sigmoid=lambda: g.Sigmoid(x),
        tanh=lambda: g.Tanh(x),
        hard_sigmoid=lambda: g.HardSigmoid(x, alpha=0.3, beta=0.4),
        hard_swish=lambda: g.HardSwish(x),
        elu=lambda: g.Elu(x, alpha=0.5),
        selu=lambda: g.Selu(x, gamma=1.5),
        softplus=lambda: g.Softplus(x),
        thresholded=lambda: g.ThresholdedRelu(x, alpha=0.5),
        prelu=lambda: g.PRelu(x, g.weight(lambda: x.shape[-1:])),
        gelu=lambda: g.Gelu(x),
        gelu_tanh=lambda: g.Gelu(x, approximate="tanh"),
        swish=lambda: x * g.Sigmoid(x),
        twice=lambda: g.Relu(g.HardSigmoid(x) - 0.5),
    )


def arithmetic(g: Sketch, x: Term, shape: Any, first: str = "mul", slot: str = "op") -> Any:
    """With a constant of that shape, a tuple or a function."""

    def operand() -> Term:
        return g.weight(shape, nonzero=True)

    forms = {
        "mul": lambda: x * operand(),
        "add": lambda: x + operand(),
        "sub": lambda: x - operand(),
        "sub_from": lambda: operand() - x,
        "div": lambda: x / operand(),
        "max": lambda: g.Max(x, operand()),
    }
    return g.form(slot, **{first: forms[first]} | forms)


def per_channel(g: Sketch, x: Term, channels: int) -> Any:
    """The shape of a constant for each channel of an image, or of one that only seems to be."""
    return g.form(
        "constant",
        channels=(channels, 1, 1),
        rank_4=(1, channels, 1, 1),
        scalar=(),
        length_1=(1,),
        last_axis=lambda: lambda: x.shape[-1:],
        rows=lambda: lambda: (x.shape[2], 1),
        batch=lambda: lambda: (x.shape[0], 1, 1, 1),
        whole=lambda: lambda: x.shape[1:],
        rank_5=(1, 1, channels, 1, 1),
        scalar_rank_5=(1, 1, 1, 1, 1),
    )


def per_column(g: Sketch, x: Term) -> Any:
    """Likewise for each column of a product."""
    return g.form(
        "constant",
        columns=lambda: lambda: x.shape[-1:],
        one_row=lambda: lambda: (1, x.shape[-1]),
        rows=lambda: lambda: (x.shape[-2], 1),
        scalar=(),
        length_1=(1,),
        matrix=lambda: lambda: x.shape[-2:],
        higher_rank=lambda: lambda: (*(1 for _ in x.shape), x.shape[-1]),
        more_batches=lambda: lambda: (2, *(1 for _ in x.shape[1:]), x.shape[-1]),
    )


def movement(g: Sketch, x: Term, slot: str = "move") -> Any:
    """A node that only moves the elements of a tensor of rank 4."""
    return g.form(
        slot,
        transpose=lambda: g.Transpose(x, perm=[0, 2, 3, 1]),
        reverse_axes=lambda: g.Transpose(x),
        reshape=lambda: g.Reshape(x, [0, -1]),
        reshape_same_rank=lambda: g.Reshape(x, lambda: [x.shape[1], x.shape[0], -1, 1]),
        flatten=lambda: g.Flatten(x, axis=2),
        unsqueeze=lambda: g.Unsqueeze(x, [1]),
        slice=lambda: g.Slice(x, [-1], [-END], [1], [-1]),
        gather=lambda: g.Gather(x, [-1, 0, 0], axis=1),
        gather_scalar=lambda: g.Gather(x, -1, axis=0),
        expand=lambda: g.Expand(x, [2, 1, 1, 1, 1]),
        tile=lambda: g.Tile(x, [1, 2, 1, 1]),
        pad=lambda: g.Pad(x, [0, 0, 1, 0, 0, 0, 0, 1]),
        pad_edge=lambda: g.Pad(x, [0, 0, 1, 0, 0, 0, 0, 1], mode="edge"),
        concat=lambda: g.Concat(x, x, axis=1),
    )

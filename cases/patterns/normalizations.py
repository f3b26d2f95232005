"""Normalizations and Softmax, spelled out or with their neighbours."""

from typing import Any

from pytest_onnx_light.core.element_types import BOOL, FLOAT16, FLOAT32, INT64

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import SINGLE_OR_HALF, arithmetic, batch_norm, per_channel, per_column

LONG = (1, 2, 4)  # the least sizes at which a normalization has something to do


def _axes(g: Sketch, slot: str = "axes") -> Any:
    return g.form(slot, last=[-1], positive=[2], middle=[1], last_two=[1, 2], ends=[0, 2], all=None)


def _squared(g: Sketch, x: Any) -> Any:
    return g.form(
        "square",
        power=lambda: g.Pow(x, 2.0),
        product=lambda: x * x,
        integer_power=lambda: g.Pow(x, g.constant(2, INT64)),
        abs=lambda: g.Abs(x),
        other_product=lambda: g.Abs(x * g.input(lambda: x.shape)),
    )


def _divided(g: Sketch, x: Any, variance: Any) -> Any:
    return g.form(
        "divide",
        root=lambda: x / g.Sqrt(variance + 1e-5),
        large_epsilon=lambda: x / g.Sqrt(variance + 0.5),
        no_epsilon=lambda: x / g.Sqrt(variance),
        epsilon_outside=lambda: x / (g.Sqrt(variance) + 0.5),
        epsilon_as_floor=lambda: x / g.Sqrt(g.Max(variance, 2.5)),
        fed_epsilon=lambda: x / g.Sqrt(variance + g.input(low=0.25, high=1)),
        reciprocal=lambda: x * g.Reciprocal(g.Sqrt(variance + 0.25)),
        one_over=lambda: x * (1.0 / g.Sqrt(variance + 0.25)),
        two_over=lambda: x * (2.0 / g.Sqrt(variance + 0.25)),
        power=lambda: x * g.Pow(variance + 0.25, -0.5),
        other_power=lambda: x * g.Pow(variance + 0.25, -1.0),
        multiplied=lambda: x * g.Sqrt(variance + 0.25),
    )


def _affine(g: Sketch, y: Any) -> Any:
    def row() -> Any:
        return g.weight(lambda: y.shape[-1])

    def column() -> Any:
        return g.weight(lambda: y.shape[-2], 1)

    return g.form(
        "affine",
        both=lambda: y * row() + row(),
        gain=lambda: y * row(),
        none=y,
        shift_first=lambda: (y + row()) * row(),
        subtracted=lambda: y * row() - row(),
        gain_per_row=lambda: y * column() + row(),
        shift_per_row=lambda: y * row() + column(),
        scalars=lambda: y * g.weight(1) + g.weight(1),
        matrices=lambda: y * g.weight(lambda: y.shape[-2:]) + g.weight(lambda: y.shape[-2:]),
        higher_rank=lambda: y * g.weight(1, 1, 1, lambda: y.shape[-1]) + row(),
        residual=lambda: y * row() + g.input(lambda: y.shape),
        one_plus_gain=lambda: y * (row() + 1.0),
    )


@pattern(weight=3)
def layer_norm(g: Sketch) -> Any:
    x, axes = g.tensor(3, LONG), _axes(g)
    mean = g.form(
        "mean",
        own=lambda: g.ReduceMean(x, axes=axes),
        other_axis=lambda: g.ReduceMean(x, axes=[1]),
        other_input=lambda: g.ReduceMean(g.input(*x.shape), axes=axes),
        max=lambda: g.ReduceMax(x, axes=axes),
    )
    centred = x - mean
    numerator = g.form(
        "numerator", centred=centred, again=lambda: x - mean, raw=x, reversed=lambda: mean - x
    )
    squares = _squared(g, centred)
    variance = g.form(
        "variance",
        own=lambda: g.ReduceMean(squares, axes=axes),
        other_axis=lambda: g.ReduceMean(squares, axes=[1]),
        sum=lambda: g.ReduceSum(squares, axes=axes),
        unbiased=lambda: g.ReduceMean(squares, axes=axes) * 1.3333334,
        uncentred=lambda: g.ReduceMean(g.Pow(x, 2.0), axes=axes),
    )
    return _affine(g, _divided(g, numerator, variance))


@pattern(weight=2)
def rms_norm(g: Sketch) -> Any:
    x = g.tensor(3, LONG)
    squares = _squared(g, x)
    mean = g.op(g.pick("reduce", "ReduceMean", "ReduceSum"), squares, axes=_axes(g))
    y = _divided(g, g.input(*x.shape) if g.flag("other_numerator") else x, mean)
    return y * g.weight(x.shape[-1]) if not g.flag("any") else _affine(g, y)


@pattern((FLOAT32,))
def norm_without_keepdims(g: Sketch) -> Any:
    """In a square, the statistics of rows broadcast along the columns."""
    n = g.sizes(2, 3)[1]
    x, dropped = g.input(n, n), g.pick("in", "both", "mean", "variance")
    centred = x - g.ReduceMean(x, axes=[-1], keepdims=int(dropped == "variance"))
    centred = x if g.flag("rms") else centred
    variance = g.ReduceMean(g.Pow(centred, 2.0), axes=[-1], keepdims=int(dropped == "mean"))
    return centred / g.Sqrt(variance + 1e-5) * g.weight(n) + g.weight(n)


@pattern((FLOAT16,))
def norm_in_single_precision(g: Sketch) -> Any:
    """Halves whose squares overflow, which is why the model widens them."""
    x = g.tensor(3, LONG, low=-400, high=400)
    wide = g.Cast(x, to=FLOAT32)
    if g.flag("centred"):
        wide = wide - g.ReduceMean(wide, axes=[-1])
    y = wide / g.Sqrt(g.ReduceMean(g.Pow(wide, 2.0), axes=[-1]) + 1e-5)
    return g.form(
        "gain",
        half=lambda: g.Cast(y, to=FLOAT16) * g.weight(x.shape[-1]),
        single=lambda: g.Cast(y * g.weight(x.shape[-1], type=FLOAT32), to=FLOAT16),
        stays_single=lambda: y * g.weight(x.shape[-1], type=FLOAT32),
    )


@pattern(SINGLE_OR_HALF, weight=2)
def skip_layer_norm(g: Sketch) -> Any:
    x = g.tensor(g.pick("rank", 3, 2, 4), 3)
    *outer, m, k = x.shape
    skip = g.input(*g.form("skip", same=x.shape, matrix=(m, k), row=(k,), column=(*outer, m, 1)))
    total = g.form(
        "sum",
        two=lambda: x + skip,
        bias_first=lambda: x + g.weight(k) + skip,
        bias_last=lambda: x + skip + g.weight(k),
        bias_per_row=lambda: x + g.weight(m, 1) + skip,
        difference=lambda: x - skip,
        one_batch=lambda: g.input(*(1 for _ in outer), m, k) + x,
        doubled=lambda: x + x,
    )
    gain, shift = g.weight(k), g.weight(k)
    return g.form(
        "norm",
        plain=lambda: g.LayerNormalization(total, gain, shift),
        no_shift=lambda: g.LayerNormalization(total, gain),
        epsilon=lambda: g.LayerNormalization(total, gain, shift, epsilon=0.5),
        two_axes=lambda: g.LayerNormalization(total, g.weight(m, k), g.weight(m, k), axis=-2),
        two_axes_one_row=lambda: g.LayerNormalization(total, gain, shift, axis=-2),
        statistics=lambda: g.LayerNormalization(total, gain, shift, outputs=3),
        rms=lambda: g.RMSNormalization(total, gain),
        then_affine=lambda: _affine(g, g.LayerNormalization(total, gain, shift)),
    )


@pattern((FLOAT32,))
def embedding_norm(g: Sketch) -> Any:
    b, s, k = g.sizes(3, LONG)

    def looked_up(rows: int, low: int = 0) -> Any:
        return g.Gather(g.weight(rows, k), g.input(b, s, type=INT64, low=low, high=rows - 1))

    places = g.form(
        "positions",
        counted=[list(range(s))],
        reversed=[list(range(s))[::-1]],
        offset=[list(range(2, s + 2))],
        per_batch=[[(i + j) % s for j in range(s)] for i in range(b)],
    )
    y = looked_up(11, -11 * g.flag("negative_ids")) + g.Gather(g.weight(s + 2, k), places)
    y = y if g.flag("no_segments") else y + looked_up(2)
    return g.LayerNormalization(y, g.weight(k), g.weight(k), epsilon=g.pick("epsilon", 1e-5, 0.5))


@pattern(SINGLE_OR_HALF)
def group_norm(g: Sketch) -> Any:
    n, c, h, w = g.sizes(4, (1, 1, 2, 2))
    x = g.input(n, 2 * c, h, w)
    groups = g.form("groups", two=2, pairs=c, one=1, across_channels=h)
    scale, shift = g.form(
        "inner",
        plain=lambda: ([1.0] * groups, [0.0] * groups),
        scaled=lambda: (g.weight(groups), [0.0] * groups),
        shifted=lambda: ([1.0] * groups, g.weight(groups)),
    )
    epsilon = g.pick("epsilon", 1e-5, 0.5)
    y = g.InstanceNormalization(g.Reshape(x, [0, groups, -1]), scale, shift, epsilon=epsilon)
    y = g.Reshape(y, g.form("back", shape=lambda: g.Shape(x), turned=[n, 2 * c, w, h]))
    shape = per_channel(g, y, 2 * c)
    return y * g.weight(shape) + g.weight(2 * c, 1, 1)


@pattern(SINGLE_OR_HALF)
def batch_norm_neighbour(g: Sketch) -> Any:
    x = g.tensor(4)
    c = x.shape[1]
    y = batch_norm(g, x, c)
    return g.form(
        "then",
        arithmetic=lambda: arithmetic(g, y, per_channel(g, y, c)),
        again=lambda: batch_norm(g, y, c),
        residual=lambda: g.Relu(y + x),
    )


@pattern()
def l2_norm(g: Sketch) -> Any:
    x, axes = g.tensor(3, LONG), _axes(g)
    return x / g.form(
        "as",
        floor=lambda: g.Sqrt(g.Max(g.ReduceSum(_squared(g, x), axes=axes), 9.0)),
        added=lambda: g.Sqrt(g.ReduceSum(g.Pow(x, 2.0), axes=axes) + 0.5),
        outside=lambda: g.Sqrt(g.ReduceSum(g.Pow(x, 2.0), axes=axes)) + 0.5,
        clip=lambda: g.Expand(g.Clip(g.ReduceL2(x, axes=axes), 3.0), g.Shape(x)),
        node=lambda: g.Max(g.ReduceL2(x, axes=axes), 3.5),
        l1=lambda: g.Clip(g.ReduceL1(x, axes=axes), 1e-3),
    )


@pattern(weight=2)
def softmax(g: Sketch) -> Any:
    x, axes = g.tensor(3, LONG), _axes(g)
    shifted = g.form(
        "shift",
        max=lambda: x - g.ReduceMax(x, axes=axes),
        none=x,
        other_axis=lambda: x - g.ReduceMax(x, axes=[1]),
        other_input=lambda: x - g.input(*x.shape),
    )
    powers = g.Exp(shifted)
    total = g.form(
        "sum",
        own=lambda: g.ReduceSum(powers, axes=axes),
        other_axis=lambda: g.ReduceSum(powers, axes=[1]),
        mean=lambda: g.ReduceMean(powers, axes=axes),
        unshifted=lambda: g.ReduceSum(g.Exp(x), axes=axes),
        plus_one=lambda: g.ReduceSum(powers, axes=axes) + 1.0,
    )
    return g.form(
        "result",
        quotient=lambda: powers / total,
        logarithm=lambda: shifted - g.Log(total),
        unshifted_logarithm=lambda: x - g.Log(total),
        log_sum=lambda: g.Log(total),
    )


@pattern(SINGLE_OR_HALF, crossed="before axis")
def softmax_neighbour(g: Sketch) -> Any:
    """Softmax ignores only a shift that is the same along its axis."""
    x = g.tensor(3, (2, 2, 4))
    shape = per_column(g, x)
    y = g.form(
        "before",
        bias=lambda: x + g.input(shape),
        bias_per_row=lambda: x + g.weight(x.shape[1], 1),
        temperature=lambda: x / 0.5,
        negative_factor=lambda: x * -1.5,
        masked=lambda: g.Where(g.input(*x.shape, type=BOOL), x, -20.0),
        softmax=lambda: g.Softmax(x),
    )
    axis = g.pick("axis", -1, 1, 0)
    z = g.Softmax(y, axis=axis)
    return g.form(
        "then",
        nothing=z,
        log=lambda: g.Log(z + 1e-3),
        argmax=lambda: g.ArgMax(z, axis=axis),
        argmax_other_axis=lambda: g.ArgMax(z, axis=-2),
        top=lambda: g.TopK(z, [2], outputs=2),
        sum_other_axis=lambda: g.ReduceSum(z * z, axes=[1]),
    )

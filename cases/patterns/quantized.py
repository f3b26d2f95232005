"""QuantizeLinear and DequantizeLinear around the nodes that a runtime would run on integers."""

import math
from dataclasses import replace
from typing import Any

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..drafting.sketch import Sketch, Term
from .catalogue import pattern
from .grids import (
    REDUCED_RANGE,
    Grid,
    calibrated,
    code_type,
    per_axis,
    quantized_input,
    quantized_output,
    stored_bias,
    stored_weights,
)
from .layers import END, SINGLE, SINGLE_OR_HALF, matrix, movement


@pattern(SINGLE, weight=4)
def qdq_conv(g: Sketch) -> Any:
    (x, grid), m = quantized_input(g, 4), g.size()
    c = x.shape[1]
    op_type, shape, axis, attributes = g.form(
        "conv",
        padded=("Conv", (m, c, 3, 3), 0, {"pads": [1] * 4}),
        pointwise=("Conv", (m, c, 1, 1), 0, {}),
        depthwise=("Conv", (c, 1, 3, 3), 0, {"pads": [1] * 4, "group": c}),
        strided=("Conv", (m, c, 3, 3), 0, {"auto_pad": "SAME_LOWER", "strides": [2, 2]}),
        transposed=("ConvTranspose", (c, m, 2, 2), 1, {}),
    )
    w, scale = stored_weights(g, shape, axis, math.prod(shape) // shape[axis])
    y = g.op(op_type, x, w, stored_bias(g, shape[axis], grid, scale), **attributes)
    return quantized_output(g, y)


@pattern(SINGLE, weight=3)
def qdq_gemm(g: Sketch) -> Any:
    (x, grid), n = quantized_input(g, 2), g.size()
    attributes = g.form(
        "gemm",
        linear={"transB": 1},
        plain={},
        alpha={"transB": 1, "alpha": 0.5},
        beta={"transB": 1, "beta": 2.0},
        transposed={"transA": 1},
    )
    k, axis = x.shape[1 - attributes.get("transA", 0)], 1 - attributes.get("transB", 0)
    w, scale = stored_weights(g, (k, n) if axis else (n, k), axis, k)
    return quantized_output(g, g.Gemm(x, w, stored_bias(g, n, grid, scale), **attributes))


@pattern(SINGLE, weight=3)
def qdq_matmul(g: Sketch) -> Any:
    (x, grid), n = quantized_input(g, g.pick("rank", 3, 2)), g.size()
    k = x.shape[-1]

    def weighted() -> Any:
        w, scale = stored_weights(g, (k, n), 1, k)
        y = x @ w
        return y + bias if g.flag("biased") and (bias := stored_bias(g, n, grid, scale)) else y

    y = g.form(
        "by",
        weights=weighted,
        transposed=lambda: x @ g.Transpose(stored_weights(g, (n, k), 0, k)[0]),
        from_left=lambda: stored_weights(g, (n, x.shape[-2]), 0, x.shape[-2])[0] @ x,
        input=lambda: x @ calibrated(g, z := g.input(k, n), t.UINT8)(z),
        float_input=lambda: x @ g.input(k, n),
    )
    return quantized_output(g, y)


@pattern(SINGLE_OR_HALF, weight=3)
def quantized_weights(g: Sketch) -> Any:
    """The activations stay floats."""
    g.needs(21)
    m, n = g.sizes(2)[0], g.size()
    k, block = g.form("blocks", whole=(32, 16), one=(32, 32), partial=(40, 16), odd=(24, 3))
    type_ = g.form("codes", int4=t.INT4, uint4=t.UINT4, int8=t.INT8, uint8=t.UINT8)
    x, size = g.input(m, k), 0.5 / type_.highest

    def weights(*shape: int, axis: int) -> Any:
        count = [-(-length // block) if i == axis else length for i, length in enumerate(shape)]
        ends = {"type": type_, "low": type_.lowest, "high": type_.highest}
        zero = g.weight(*count, **ends) if g.flag("zero_points") else None
        scale = g.weight(*count, low=-size if g.flag("negative") else size / 4, high=size)
        return g.DequantizeLinear(
            g.weight(*shape, **ends), scale, zero, axis=axis, block_size=block
        )

    def spelled_out(scales: tuple[int, ...], zeros: tuple[int, ...]) -> Any:
        codes = g.Cast(g.weight(k, n, type=t.UINT8, low=0, high=255), to=g.type)
        zero = g.Cast(g.weight(*zeros, type=t.UINT8, low=100, high=150), to=g.type)
        return (codes - zero) * g.weight(*scales, low=0.001, high=0.004)

    return g.form(
        "use",
        matmul=lambda: x @ weights(k, n, axis=0),
        bias=lambda: x @ weights(k, n, axis=0) + g.weight(n),
        bias_per_row=lambda: x @ weights(k, n, axis=0) + g.weight(m, 1),
        blocks_of_columns=lambda: x @ weights(k, 2 * block, axis=1),
        transposed=lambda: x @ g.Transpose(weights(n, k, axis=1)),
        gemm=lambda: g.Gemm(x, weights(n, k, axis=1), g.weight(n), transB=1, alpha=0.5),
        from_left=lambda: weights(n, m, axis=0) @ x,
        gather=lambda: g.Gather(weights(9, k, axis=1), g.input(m, type=t.INT64, low=-9, high=8)),
        unblocked=lambda: x @ stored_weights(g, (k, n), 1, k)[0],
        conv=lambda: g.Conv(g.Reshape(x, [1, 4, m, -1]), stored_weights(g, (4, 4, 1, 1), 0, 4)[0]),
        cast=lambda: x @ spelled_out((n,), (n,)),
        cast_per_row=lambda: x @ spelled_out((k, 1), (k, 1)),
        cast_mixed=lambda: x @ spelled_out((n,), (k, 1)),
    )


def _second_grid(g: Sketch, y: Term, first: Grid, type_: ElementType) -> Grid:
    def like(term: Any, change: Any, of: ElementType | None = None) -> Term:
        return g.constant(lambda: change(term.known.value), of)

    other = t.UINT8 if type_ is t.INT8 else t.INT8
    result: Grid = g.form(
        "second",
        same=first,
        other_scale=lambda: replace(first, scale=like(first.scale, lambda s: s * 1.7)),
        other_zero_point=lambda: replace(first, zero=like(first.zero, lambda z: z - 70, type_)),
        other_type=lambda: replace(first, zero=g.constant(20, other)),
    )
    return result


@pattern(SINGLE, crossed="move second", weight=3)
def qdq_movement(g: Sketch) -> Any:
    """Codes may be moved in the place of values only if both grids are the same."""
    x, type_ = g.tensor(4), code_type(g)
    first = calibrated(g, x, type_)
    y = movement(g, first(x))
    return _second_grid(g, y, first, type_)(y)


@pattern(SINGLE, crossed="move scales")
def requantized_movement(g: Sketch) -> Any:
    """Scales are the same only if they are equal, however small both are."""
    first, second = g.form(
        "scales", same=(0.02, 0.02), small=(2e-6, 7e-6), near=(0.02, 0.0204), large=(900.0, 920.0)
    )
    zero = g.constant(128, t.UINT8)
    x = g.tensor(4, type=t.UINT8, low=0, high=255)
    y = movement(g, g.DequantizeLinear(x, g.constant(first), zero))
    return g.QuantizeLinear(y, g.constant(second), zero)


@pattern(SINGLE, crossed="axis move")
def moved_weights(g: Sketch) -> Any:
    """Folded into square weights, a movement must take the scales along."""
    x = g.tensor(2, 2)
    k = x.shape[1]
    codes = g.weight(k, k, type=t.INT8, low=-REDUCED_RANGE, high=REDUCED_RANGE)
    scale, zero = g.weight(k, low=0.002, high=0.02), g.weight(k, type=t.INT8)
    w = g.DequantizeLinear(codes, scale, zero, axis=g.pick("axis", 0, 1, -1))
    return x @ g.form(
        "move",
        transpose=lambda: g.Transpose(w),
        stated_transpose=lambda: g.Transpose(w, perm=[1, 0]),
        unsqueeze=lambda: g.Unsqueeze(w, [0]),
        reverse_rows=lambda: g.Slice(w, [-1], [-END], [0], [-1]),
        gather_columns=lambda: g.Gather(w, [-1, 0], axis=1),
    )


@pattern(SINGLE, crossed="move side", weight=2)
def qdq_per_axis_movement(g: Sketch) -> Any:
    """A pair that is carried past a node must take its axis along."""
    x, type_ = g.tensor(4), code_type(g)
    axis = g.pick("axis", 1, -1, 0)
    return g.form(
        "side",
        before=lambda: -movement(g, per_axis(g, x, type_, axis)(x)),
        after=lambda: per_axis(g, y := movement(g, x), type_, axis)(y),
        one_scale_before=lambda: -movement(g, calibrated(g, x, type_)(x)),
    )


@pattern(SINGLE, crossed="op second", weight=3)
def qdq_unary(g: Sketch) -> Any:
    x, type_ = g.tensor(4, (1, 1, 2, 2)), code_type(g)
    first = calibrated(g, x, type_)
    if g.flag("negative_scale"):
        first = replace(first, scale=g.constant(-0.021))
    y, window = first(x), {"kernel_shape": [2, 2], "pads": [1, 0, 0, 1]}
    z = g.form(
        "op",
        max_pool=lambda: g.MaxPool(y, **window),
        average_pool=lambda: g.AveragePool(y, **window),
        average_with_pads=lambda: g.AveragePool(y, count_include_pad=1, **window),
        global_average=lambda: g.GlobalAveragePool(y),
        relu=lambda: g.Relu(y),
        leaky=lambda: g.LeakyRelu(y, alpha=0.3),
        sigmoid=lambda: g.Sigmoid(y),
        softmax=lambda: g.Softmax(y, axis=1),
        abs=lambda: g.Abs(y),
        min=lambda: g.ReduceMin(y, axes=[2]),
        nearest=lambda: g.Resize(y, scales=[1.0, 1.0, 2.0, 2.0]),
        linear=lambda: g.Resize(y, scales=[1.0, 1.0, 2.0, 2.0], mode="linear"),
        pad_number=lambda: g.Pad(y, [0, 0, 0, 1, 0, 0, 0, 0], 1.0),
        split=lambda: g.Split(y, split=[1, x.shape[3] - 1], axis=3, outputs=2)[1],
        factor=lambda: y * -0.6,
    )
    return _second_grid(g, z, first, type_)(z)


@pattern(SINGLE, crossed="op other", weight=3)
def qdq_binary(g: Sketch) -> Any:
    x, grid = quantized_input(g, 3)
    type_ = code_type(g)

    def own(*shape: int, of: ElementType = type_) -> Any:
        return calibrated(g, z := g.input(*shape, low=-1, high=2), of, zero=0.3)(z)

    def stored() -> Any:
        codes = g.weight(*x.shape, type=type_, low=0, high=100)
        return Grid(g, g.constant(0.03), g.constant(40, type_)).values(codes)

    other = g.form(
        "other",
        own_grid=lambda: own(*x.shape),
        same_grid=lambda: grid(g.input(*x.shape)),
        other_type=lambda: own(*x.shape, of=t.INT8),
        constant=stored,
        float=lambda: g.input(*x.shape),
    )
    y = g.form(
        "op",
        add=lambda: x + other,
        mul=lambda: x * other,
        sub=lambda: other - x,
        max=lambda: g.Max(x, other),
        concat=lambda: g.Concat(x, other, axis=1),
        where=lambda: g.Where(g.input(*x.shape, type=t.BOOL), x, other),
        less=lambda: g.Where(g.Less(x, other), x, -x),
        add_column=lambda: own(x.shape[1], 1) + x + other,
    )
    return quantized_output(g, y)


@pattern(SINGLE, crossed="op grids")
def qdq_shared_with_output(g: Sketch) -> Any:
    """Codes can be moved as they are only from those inputs that have the output's grid."""
    inputs = [x := g.tensor(3), g.input(*x.shape)]
    grid, other = calibrated(g, x, t.UINT8), calibrated(g, x, t.UINT8, 1.3, zero=0.3)
    grids = g.form("grids", both=(grid, grid), first=(grid, other), second=(other, grid))
    a, b = (each(value) for each, value in zip(grids, inputs, strict=True))
    y = g.form(
        "op",
        concat=lambda: g.Concat(a, b, axis=1),
        concat_of_three=lambda: g.Concat(a, b, a, axis=-1),
        max=lambda: g.Max(a, b),
        where=lambda: g.Where(g.input(*x.shape, type=t.BOOL), a, b),
    )
    return grid(y)


@pattern(SINGLE_OR_HALF, crossed="codes second", weight=2)
def qdq_twice(g: Sketch) -> Any:
    """Each pair rounds and clips, so neither can go unless the other does the same."""
    x = g.tensor(3)
    type_ = g.form("codes", uint8=t.UINT8, int8=t.INT8)
    g.needs(13 if g.type is t.FLOAT32 else 19)
    first = calibrated(g, x, type_)
    second = g.form(
        "second",
        same=first,
        equal=lambda: calibrated(g, x, type_),
        coarser=lambda: calibrated(g, x, type_, 7.3),
        finer=lambda: calibrated(g, x, type_, 0.37),
        shifted=lambda: calibrated(g, x, type_, zero=0.1),
        unsigned=lambda: calibrated(g, x, t.UINT8, zero=None),
        per_axis=lambda: per_axis(g, x, type_, 1),
    )
    return g.form(
        "as",
        pairs=lambda: -second(first(x)),
        reversed=lambda: -first(second(x)),
        mismatched=lambda: -replace(first, scale=g.constant(0.05)).values(first.codes(x)),
        mismatched_zero=lambda: -replace(first, zero=g.constant(9, type_)).values(first.codes(x)),
        requantized=lambda: calibrated(g, x, type_, 1.3).codes(first(x)),
        side_by_side=lambda: first(x) + calibrated(g, x, type_, zero=0.1)(x),
    )


@pattern(SINGLE, crossed="bound zero")
def bound_before_quantize(g: Sketch) -> Any:
    """Saturation does the work of a bound only if the codes end at it or within it."""
    x, type_ = g.tensor(2, 4, low=-8, high=8), code_type(g)
    y = g.form(
        "bound",
        relu=lambda: g.Relu(x),
        relu6=lambda: g.Clip(x, 0.0, 6.0),
        narrower=lambda: g.Clip(x, 0.0, 5.9),
        raised=lambda: g.Clip(x, 0.1, 6.0),
        above=lambda: g.Clip(x, None, 3.0),
        leaky=lambda: g.LeakyRelu(x, alpha=-0.5),
    )
    scale = g.constant(g.pick("sign", 1, -1) * 6 / (type_.highest - type_.lowest))
    grid = g.form(
        "zero",
        lowest=lambda: Grid(g, scale, g.constant(type_.lowest, type_)),
        above_lowest=lambda: Grid(g, scale, g.constant(type_.lowest + 3, type_)),
        signed_zero=lambda: Grid(g, scale, g.constant(0, t.INT8)),
        omitted=lambda: Grid(g, scale, None),
        per_axis=lambda: Grid(
            g,
            g.constant([0.02] * x.shape[1]),
            g.constant([type_.lowest + 9 * (i % 3) for i in range(x.shape[1])], type_),
            1,
        ),
    )
    return grid(y) - x


@pattern(SINGLE, weight=2)
def integer_product(g: Sketch) -> Any:
    """Dynamic quantization: the product of codes, and then its scales and a bias."""
    x, n = g.tensor(g.pick("rank", 2, 3), 2), g.size()
    m, k = x.shape[-2:]
    codes, scale, zero = g.form(
        "input",
        dynamic=lambda: g.DynamicQuantizeLinear(x, outputs=3),
        static=lambda: ((grid := calibrated(g, x, t.UINT8)).codes(x), grid.scale, grid.zero),
        other_scale=lambda: (*(y := g.DynamicQuantizeLinear(x, outputs=3))[:1], y[1] * 2.0, y[2]),
        fixed_scale=lambda: (
            (y := g.DynamicQuantizeLinear(x, outputs=3))[0],
            g.constant(0.01),
            y[2],
        ),
        no_zero_point=lambda: (*g.DynamicQuantizeLinear(x, outputs=3)[:2], None),
    )
    type_ = g.form("weights", int8=t.INT8, uint8=t.UINT8)
    w = g.weight(k, n, type=type_, low=-REDUCED_RANGE, high=REDUCED_RANGE)
    w_zero = g.form(
        "zero",
        scalar=lambda: g.constant(5, type_),
        none=None,
        columns=lambda: g.weight(n, type=type_),
    )
    y = g.Cast(g.MatMulInteger(codes, w, zero, w_zero), to=t.FLOAT32)
    shape = g.form("scales", scalar=(), columns=(n,), rows=(m, 1), whole=(m, n))
    y = y * (scale * g.weight(*shape, low=0.005, high=0.02))
    return g.form(
        "then",
        bias=lambda: y + g.weight(n),
        nothing=y,
        bias_per_row=lambda: y + g.weight(m, 1),
        scalar_bias=lambda: y + g.weight(1),
        residual=lambda: y + g.input(lambda: y.shape),
        float_product=lambda: y + x @ matrix(g, k, n),
    )


@pattern(SINGLE)
def integer_conv(g: Sketch) -> Any:
    """The padding of a convolution of codes is their zero point, and that of a Pad is 0."""
    x, m = g.tensor(4, (1, 1, 3, 3), type=t.UINT8, low=0, high=255), g.size()
    zero, pads = g.constant(110, t.UINT8), [0, 0, 1, 1, 0, 0, 1, 1]
    y = g.form(
        "pad",
        zeros=lambda: g.Pad(x, pads),
        zero_point=lambda: g.Pad(x, pads, zero),
        none=lambda: g.Slice(x, [0], [END]),
    )
    w = g.weight(m, x.shape[1], 3, 3, type=t.UINT8, low=100, high=150)
    w_zero, scale = g.constant(125, t.UINT8), g.constant(0.02)
    return g.form(
        "as",
        integer=lambda: g.Cast(g.ConvInteger(y, w, zero, w_zero), to=t.FLOAT32) * 1e-3,
        linear=lambda: g.QLinearConv(y, scale, zero, w, scale, w_zero, 0.07, zero),
        dequantized=lambda: g.Conv(
            Grid(g, scale, zero).values(y), Grid(g, scale, w_zero).values(w)
        ),
    )


@pattern(SINGLE, crossed="codes move", weight=2)
def dequantized_input(g: Sketch) -> Any:
    """A pair that is added after the movement must have the codes' type, stated or not."""
    type_ = g.form("codes", int8=t.INT8, uint8=t.UINT8, int32=t.INT32)
    x = g.tensor(4, type=type_, low=-120, high=120)
    slot, point = ("zero", 0) if type_ is t.INT32 else ("zero_point", 7)  # int32 has no other
    zero = g.constant(point, type_) if g.flag(slot) else None
    return -movement(g, g.DequantizeLinear(x, g.constant(0.03), zero))


@pattern(SINGLE)
def pair_before_movement(g: Sketch) -> Any:
    """From opset 21 a pair that is added may state its type, which another rewrite changes."""
    g.needs(21)
    x = g.tensor(4)
    return -movement(g, calibrated(g, x, t.INT8)(x))


@pattern(SINGLE, crossed="layer float")
def qdq_float_parameters(g: Sketch) -> Any:
    """Weights and biases that the model leaves in floats are not the runtime's to quantize."""
    g.needs(21)
    layer, floats = g.pick("layer", "Conv", "Gemm"), g.pick("float", "weights", "bias")
    x, m = g.tensor(4 if layer == "Conv" else 2), g.size()
    shape = (m, x.shape[1], 1, 1) if layer == "Conv" else (x.shape[1], m)
    if floats == "weights":
        w = g.weight(*shape)
    else:
        w = g.DequantizeLinear(g.weight(*shape, type=t.UINT8), 0.1, g.constant(4, t.UINT8))
    y = g.op(layer, calibrated(g, x, t.UINT8)(x), w, g.weight(m))
    return y if g.flag("float_output") else calibrated(g, y, t.UINT16)(y)

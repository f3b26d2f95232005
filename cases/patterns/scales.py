"""An optimiser carries a scale on past later nodes, so that they can work on the codes."""

from typing import Any

from pytest_onnx_light.core import element_types as t

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .grids import Grid, calibrated, per_axis
from .layers import SINGLE, inner, movement


def _reader(g: Sketch, y: Any) -> Any:
    """Of a tensor of rank 4. Most give something else if a scale is applied after them."""
    window = {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}
    return g.form(
        "then",
        relu=lambda: g.Relu(y),
        arg_max=lambda: g.ArgMax(y, axis=1),
        sum=lambda: g.ReduceSum(y, axes=[3]),
        sum_of_channels=lambda: g.ReduceSum(y, axes=[1]),
        max=lambda: g.ReduceMax(y, axes=[3]),
        pool_and_residual=lambda: g.AveragePool(y, **window) + g.input(lambda: y.shape),
        pad_number=lambda: g.Pad(y, [0, 0, 1, 0, 0, 0, 0, 0], 1.0),
        layer_norm=lambda: g.LayerNormalization(y, g.weight(lambda: y.shape[-1]), epsilon=0.5),
        layer_norm_of_rows=lambda: g.LayerNormalization(
            rows := g.Reshape(y, [0, -1]), g.weight(lambda: rows.shape[1]), epsilon=0.5
        ),
        sum_of_one=lambda: g.ReduceSum(g.Reshape(y, [-1, 1, 1]), axes=[1]),
        clip=lambda: g.Clip(y, 0.0, 1.01),
        gather_and_sum=lambda: g.ReduceSum(g.Gather(y, [-1, 0, 0], axis=1), axes=[3]),
        sigmoid_codes=lambda: Grid(g, g.constant(1 / 256), None).codes(g.Sigmoid(y)),
    )


@pattern(SINGLE, crossed="scale then")
def carried_scale(g: Sketch) -> Any:
    x = g.tensor(4, 2)

    def dequantized(scale: float) -> Any:
        codes = g.input(*x.shape, type=t.UINT8, low=0, high=255)
        return Grid(g, g.constant(scale), g.constant(100, t.UINT8)).values(codes)

    y = g.form(
        "scale",
        pair=lambda: calibrated(g, x, t.UINT8)(x),
        centred=lambda: calibrated(g, x, t.INT8, zero=0.5)(x),
        per_axis=lambda: per_axis(g, x, t.UINT8, 1)(x),
        codes=lambda: dequantized(0.02),
        negative=lambda: dequantized(-0.02),
    )
    return _reader(g, y)


@pattern(SINGLE, crossed="factor then", weight=0.5)
def factor_beside_codes(g: Sketch) -> Any:
    """Once a graph quantizes anything, a product with a constant may pass for a dequantization."""
    x, other = g.tensor(4, 2), g.tensor(2)
    shape = g.form("factor", scalar=(), channels=(x.shape[1], 1, 1), rows=(x.shape[2], 1))
    y = x * g.weight(*shape, low=0.2, high=0.8)
    return [_reader(g, y), calibrated(g, other, t.UINT8).codes(other)]


@pattern(SINGLE, weight=0.3)
def factor_of_lower_rank(g: Sketch) -> Any:
    """Moved past a reduction, it must still broadcast from the last axis."""
    x, other = g.tensor(3, 2), g.tensor(2)
    y = x * g.weight(x.shape[1], 1, low=0.2, high=0.8)
    y = g.op(g.pick("reduce", "ReduceSum", "ReduceMean", "ReduceMax"), y, axes=[2])
    return [y, calibrated(g, other, t.UINT8).codes(other)]


@pattern(SINGLE, weight=0.2, without="wide odd")
def factor_before_pad(g: Sketch) -> Any:
    """Moved past the Pad, it must not reach what is added."""
    x, other = g.input(g.pick("rows", 1, 3), g.size()), g.tensor(2)
    y = g.Pad(x * 0.5, [0, 0, 1, 0], 1.0)
    return [y, calibrated(g, other, t.UINT8).codes(other)]


@pattern(SINGLE, weight=0.3)
def quantized_constant(g: Sketch) -> Any:
    """Its pair is folded while the other operand's is rewritten."""
    x = g.tensor(3)
    c = g.weight(*g.form("constant", whole=x.shape, last_axis=x.shape[-1:], scalar=()))
    a, b = calibrated(g, x, t.UINT8)(x), calibrated(g, c, t.UINT8, 1.5, zero=0.3)(c)
    return g.op(g.pick("op", "Add", "Sub", "Mul"), a, b)


@pattern(SINGLE, crossed="scales gather", weight=0.3, without="wide odd")
def gathered_table(g: Sketch) -> Any:
    """The codes are gathered first, and must then meet their own scales."""
    shape = g.sizes(2, 2)
    codes = g.weight(*shape, type=t.INT8, low=-50, high=50)
    table = per_axis(g, codes, t.INT8, g.pick("scales", 0, 1)).values(codes)
    indices = g.input(3, type=t.INT64, low=-2, high=1)
    return g.Gather(table, indices, axis=g.pick("gather", 0, 1))


@pattern(SINGLE, crossed="grid then", weight=0.5)
def shared_grid(g: Sketch) -> Any:
    """What a rewrite does to one reader's scale and zero point must not reach the other's."""
    x, other = g.tensor(4, 2), g.tensor(4, 2)
    grid = g.form(
        "grid", one=lambda: calibrated(g, x, t.UINT8), per_axis=lambda: per_axis(g, x, t.UINT8, 1)
    )
    return [_reader(g, grid(x)), grid(other)]


@pattern(SINGLE, weight=0.5)
def output_before_pair(g: Sketch) -> Any:
    """A pair may be copied back past a movement, but not onto a value that is an output."""
    x = inner(g, 4)
    y = movement(g, x)
    return [x, calibrated(g, y, t.UINT8)(y)]


@pattern(SINGLE, crossed="after per_axis", weight=0.5)
def quantized_after(g: Sketch) -> Any:
    """The range of the codes is moved back, to before a node that seems not to care."""
    x = g.tensor(3)
    y = g.form(
        "after",
        max=lambda: g.ReduceMax(x, axes=[2]),
        max_of_one=lambda: g.ReduceMax(g.Unsqueeze(x, [3]), axes=[3]),
        concat=lambda: g.Concat(g.input(*x.shape), x, axis=1),
        concat_with_constant=lambda: g.Concat(g.weight(*x.shape), x, axis=1),
    )
    if g.flag("per_axis"):
        return per_axis(g, y, t.UINT8, 1)(y)
    grid = calibrated(g, y, t.UINT8)
    return grid.codes(grid(y))


@pattern(SINGLE, crossed="op codes", weight=0.3, without="wide odd")
def weights_below_zero_point(g: Sketch) -> Any:
    """The difference does not fit the type of the codes, in which a rewrite may take it."""
    x, type_ = g.tensor(4), g.form("codes", uint8=t.UINT8, int8=t.INT8)
    low, c = type_.lowest, x.shape[1]
    codes = g.weight(c, c, 1, 1, type=type_, low=low, high=low + 60)
    w = g.DequantizeLinear(codes, 0.005, g.constant(low + 200, type_))
    return g.op(g.pick("op", "ConvTranspose", "Conv"), calibrated(g, x, t.UINT8, zero=None)(x), w)

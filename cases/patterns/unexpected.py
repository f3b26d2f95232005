"""Neighbours that a rewrite takes together in a type, a mode or a layout that it did not expect."""

from typing import Any

from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32, INT32, INT64

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, SINGLE, kernel, matrix, positive


@pattern((INT32, INT64), crossed="first then", weight=0.5)
def integer_epilogue(g: Sketch) -> Any:
    """Fused steps that were written for floats."""
    x = g.tensor(2)
    y = g.form(
        "first",
        sum=lambda: x + g.input(*x.shape),
        product=lambda: x @ g.input(x.shape[1], g.size()),
        relu=lambda: g.Relu(x),
    )
    return g.form(
        "then", factor=lambda: y * 3.0, quotient=lambda: y / 2.0, clip=lambda: g.Clip(y, -4, 3)
    )


@pattern(SINGLE, crossed="mode stride fed_shape", weight=0.5)
def pad_before_auto_pad(g: Sketch) -> Any:
    """A Pad cannot join padding that is worked out from the sizes."""
    x, m = g.tensor(4, (1, 1, 3, 3)), g.size()
    mode, stride = g.pick("mode", "VALID", "SAME_UPPER", "SAME_LOWER"), g.pick("stride", 1, 2)
    y = g.Reshape(x, g.parameter(x.shape, type=INT64)) if g.flag("fed_shape") else x
    y = g.Pad(y, [0, 0, 1, 1, 0, 0, 1, 1])
    return g.Conv(y, kernel(g, m, x.shape[1], 3, 3), auto_pad=mode, strides=[stride] * 2)


@pattern(SINGLE, weight=0.5)
def tied_convolutions(g: Sketch) -> Any:
    """Weights that were packed for one reader do not suit another."""
    x = g.tensor(4)
    w = kernel(g, x.shape[1], x.shape[1], *g.pick("kernel", (1, 1), (1, 3)))

    def pads() -> list[int]:
        return [0, w.shape[3] // 2] * 2

    second, y = g.pick("second", "ConvTranspose", "Conv"), -x if g.flag("other_input") else x
    return [g.Conv(x, w, pads=pads), g.op(second, y, w, pads=pads)]


@pattern(SINGLE, crossed="type perm", weight=0.5)
def batch_transposed_matmul(g: Sketch) -> Any:
    """A fused product takes a Transpose of its batch too, in each type that it has."""
    x, n = g.tensor(3, type=g.form("type", float32=FLOAT32, float16=FLOAT16)), g.size()
    perm = g.pick("perm", (0, 2, 1), (1, 0, 2), (1, 2, 0))
    w = g.weight(x.shape[perm[2]], n, type=g.form("type", float32=FLOAT32, float16=FLOAT16))
    return g.Transpose(x, perm=list(perm)) @ w


@pattern(SINGLE, weight=0.5)
def expand_of_ones(g: Sketch) -> Any:
    """It repeats nothing, and may still add axes."""
    x = g.tensor(3)
    y = g.Expand(x, [2, 1, 1, 1]) + x
    return g.Expand(y, [1] * g.pick("rank", 5, 4, 2))


@pattern(SINGLE, weight=0.3)
def bias_that_adds_an_axis(g: Sketch) -> Any:
    """Fused into the product, it must still raise the rank."""
    x, n = g.tensor(3), g.size()
    return x @ matrix(g, x.shape[2], n) + g.weight(1, 1, 1, n)


@pattern(SINGLE, weight=0.2, without="wide odd")
def shifted_last_state(g: Sketch) -> Any:
    """The state gets its axis of directions from a node that a constant may be moved across."""
    k, n = g.size(), 3
    op_type, gates = g.form("layer", gru=("GRU", 3), lstm=("LSTM", 4))
    x = g.input(4, g.pick("batch", 1, 2), k, low=-1, high=1)
    w, r = (kernel(g, 1, gates * n, size, terms=4 * size) for size in (k, n))
    bias = g.input(1, 2 * gates * n, low=-1, high=1)
    return g.op(op_type, x, w, r, bias, hidden_size=n, outputs=2)[1] + g.weight(1, 1)


@pattern(SINGLE, weight=0.3, enclosure="loop")
def second_input_reread(g: Sketch) -> Any:
    """In a Loop each trip reads it afresh, so no node may work in its place."""
    x, other = g.tensor(2), g.tensor(2, 2)
    return [g.Abs(x), g.Softmax(other)]


@pattern(SINGLE, weight=0.1, without="wide odd distinct unit_first unit_second unit_last")
def one_bound_after_rare_node(g: Sketch) -> Any:
    """The omitted bound is the limit of a type, which a node that is not supported never gave."""
    g.needs(19)
    return g.Clip(g.Pad(g.tensor(2, 2), [1, 0, 0, 1], mode="wrap"), 0.25)


@pattern(SINGLE, weight=0.3, without="wide odd")
def factor_as_wide_as_kernel(g: Sketch) -> Any:
    """It broadcasts against the weights too, though it belongs to the columns of the image."""
    x = g.input(*g.sizes(4)[:2], 3, 3)
    y = g.op(g.pick("op", "Mul", "Div"), x, positive(g, 3))
    return g.Conv(y, kernel(g, g.size(), x.shape[1], 3, 3), pads=[g.pick("pads", 1, 0)] * 4)


@pattern(SINGLE, weight=0.2, without="wide odd")
def scaled_product_with_vector(g: Sketch) -> Any:
    """The weights have a lower rank than the factor that is folded into them."""
    x = g.tensor(g.pick("rank", 3, 2))
    return -(x @ g.weight(x.shape[-1]))


@pattern(SINGLE, weight=0.2, without="wide odd")
def gemm_of_fed_rows(g: Sketch) -> Any:
    """When B's first size is symbolic, only the bias says how many columns there are."""
    b = g.tensor(2)
    return g.Gemm(g.input(3, b.shape[1]), b, g.weight(b.shape[0]), transB=1)


@pattern(SINGLE, weight=0.3)
def slice_along_fed_axes(g: Sketch) -> Any:
    """The bounds are constants, and still say nothing of the shape."""
    x = g.tensor(3, 2)
    return g.Slice(x, [1], [g.pick("end", 3, END)], g.parameter([1], type=INT64))


@pattern(SINGLE, weight=0.3, without="wide odd")
def running_statistics(g: Sketch) -> Any:
    """In training they are outputs; the inputs that they come from stay as they are."""
    x = g.tensor(3, 2)
    c = x.shape[1]
    parameters = g.weight(c), g.weight(c), g.weight(c), positive(g, c)
    found = g.BatchNormalization(x, *parameters, momentum=0.5, training_mode=1, outputs=3)
    return g.form("outputs", read=lambda: [-y for y in found], direct=found, first=found[0])


@pattern((INT32, INT64), crossed="reduce then", weight=0.3)
def integer_reduction_epilogue(g: Sketch) -> Any:
    """A step that is fused into a reduction must reach each of its results."""
    x = g.tensor(3, 2, low=-3, high=3)
    y = g.op("Reduce" + g.pick("reduce", "Sum", "Max", "Prod"), x, axes=[1])
    return g.form("then", shift=lambda: y + 2.0, neg=lambda: -y)


@pattern(SINGLE, weight=0.2, without="wide odd")
def reductions_after_reshape(g: Sketch) -> Any:
    """An axis that counts from the end is another one once the Reshape is dropped."""
    y = g.Reshape(g.tensor(3, 2), lambda: [0, 0, 1, -1])
    op = "Reduce" + g.pick("op", "Sum", "Max")
    return g.op(op, g.op(op, y, axes=[-1]), axes=[-2])


@pattern(SINGLE, weight=0.2, without="wide odd")
def output_of_idle_node(g: Sketch) -> Any:
    """Without the node, the output is the input's own memory, which the caller replaces."""
    x = g.tensor(3, 2)
    return [g.Cast(x, to=g.type), g.Abs(x)]

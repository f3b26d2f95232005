"""A Transpose that is moved past its neighbour, whose axes and constants must move with it."""

from typing import Any

from pytest_onnx_light.core.element_types import BOOL, FLOAT32, INT32, INT64

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, SINGLE_OR_HALF, any_conv, inner, movement


def _perm(g: Sketch, slot: str = "perm") -> Any:
    """The first is not its own inverse, so that using one for the other shows."""
    return g.form(
        slot,
        channels_first=[0, 3, 1, 2],
        channels_last=[0, 2, 3, 1],
        swap=[0, 2, 1, 3],
        rotate=[1, 2, 3, 0],
        default=None,
    )


def _inverse(perm: Any) -> Any:
    return perm and [perm.index(axis) for axis in range(len(perm))]


@pattern((FLOAT32, INT32), crossed="first second", framed=True, without="bare")
def transpose_transpose(g: Sketch) -> Any:
    x = g.tensor(4)
    y = g.Transpose(g.Abs(x), perm=_perm(g, "first"))
    return g.Transpose(y, perm=_perm(g, "second"))


@pattern(SINGLE_OR_HALF, crossed="past end", weight=5)
def transpose_past(g: Sketch) -> Any:
    perm = _perm(g)
    x = g.tensor(4, 2)
    y = g.Transpose(x, perm=perm)
    n, c, h, w = shape = [x.shape[axis] for axis in perm or (3, 2, 1, 0)]

    def another(order: Any) -> Any:
        back = _inverse(order) or (3, 2, 1, 0)
        return g.Transpose(g.input(*(shape[axis] for axis in back)), perm=order)

    z = g.form(
        "past",
        relu=lambda: g.Relu(y),
        add_vector=lambda: y + g.weight(w),
        mul_channels=lambda: y * g.weight(c, 1, 1),
        sub_matrix=lambda: g.input(h, w) - y,
        add_transposed=lambda: y + another(perm),
        add_otherwise_transposed=lambda: y + another([0, 1, 3, 2]),
        one_constant_twice=lambda: (y + (k := g.weight(w))) * k,
        where=lambda: g.Where(g.input(c, 1, w, type=BOOL), y, g.weight(h, 1)),
        prelu=lambda: g.PRelu(y, g.weight(c, 1, 1)),
        softmax=lambda: g.Softmax(y, axis=1),
        softmax_default=lambda: g.Softmax(y),
        log_softmax=lambda: g.LogSoftmax(y, axis=-2),
        hardmax=lambda: g.Hardmax(y, axis=1),
        sum=lambda: g.ReduceSum(y, axes=[1]),
        mean=lambda: g.ReduceMean(y, axes=[-1, 2]),
        argmax=lambda: g.ArgMax(y, axis=1),
        argmin_default=lambda: g.ArgMin(y),
        cumsum=lambda: g.CumSum(y, 1),
        top=lambda: g.TopK(y, [2], axis=1, outputs=2)[0],
        concat=lambda: g.Concat(y, another(perm), axis=1),
        concat_constant=lambda: g.Concat(y, g.weight(n, c, h, 1), axis=-1),
        split=lambda: g.Split(y, split=[1, c - 1], axis=1, outputs=2)[1],
        split_default=lambda: g.Split(y, split=[n - 1, 1], outputs=2)[0],
        slice=lambda: g.Slice(y, [1, -1], [END, -END], [1, -1], [1, -1]),
        slice_default=lambda: g.Slice(y, [0, 1], [1, END]),
        pad=lambda: g.Pad(y, [0, 1, 0, 2, 0, 0, 3, 0]),
        pad_axes=lambda: g.Pad(y, [1, 0, 0, 2], axes=[1, -1]),
        tile=lambda: g.Tile(y, [1, 2, 1, 3]),
        gather=lambda: g.Gather(y, [1, 0, 1], axis=1),
        gather_elements=lambda: g.GatherElements(
            y, g.weight(*shape, type=INT64, low=0, high=c - 1), axis=1
        ),
        trilu=lambda: g.Trilu(y),
        resize=lambda: g.Resize(y, scales=[1.0, 1.0, 2.0, 3.0]),
        resize_sizes=lambda: g.Resize(y, sizes=[n, c, 2 * h, w], mode="linear"),
        pool=lambda: g.MaxPool(y, kernel_shape=[1, 2]),
        global_pool=lambda: g.GlobalAveragePool(y),
        layer_norm=lambda: g.LayerNormalization(y, g.weight(w), epsilon=0.1),
        matmul=lambda: y @ g.weight(w, 3),
        reshape=lambda: g.Reshape(y, [*x.shape[:2], -1, 1]),
    )
    return g.form("end", back=lambda: g.Transpose(z, perm=_inverse(perm)), there=z)


@pattern((FLOAT32, INT32), crossed="past unit", weight=3)
def transpose_changing_rank(g: Sketch) -> Any:
    """With an axis of length 1, a Transpose may be a Reshape, and only may."""
    perm, unit = _perm(g), g.pick("unit", None, 1, 3)
    order = perm or (3, 2, 1, 0)
    sizes = [1 if axis == unit else size for axis, size in enumerate(g.sizes(4, 2))]
    y = g.Transpose(g.input(*(sizes[order.index(axis)] for axis in range(4))), perm=perm)
    axis = unit or 1
    z = g.form(
        "past",
        sum=lambda: g.ReduceSum(y, axes=[axis], keepdims=0),
        max=lambda: g.ReduceMax(y, axes=[axis - 4], keepdims=0),
        mean_of_two=lambda: g.ReduceMean(y, axes=[axis, 0], keepdims=0),
        min_kept=lambda: g.ReduceMin(y, axes=[axis]),
        argmax=lambda: g.ArgMax(y, axis=2, keepdims=0),
        squeeze=lambda: g.Squeeze(g.Slice(y, [0], [1], [axis]), [axis]),
        squeeze_all=lambda: g.Squeeze(y),
        unsqueeze=lambda: g.Unsqueeze(y, [-1, 1]),
        gather_scalar=lambda: g.Gather(y, 0, axis=axis),
        gather_matrix=lambda: g.Gather(y, [[0, 1], [1, 1]], axis=2),
        flatten=lambda: g.Flatten(y, axis=2),
        reshape=lambda: g.Reshape(y, [0, 0, -1]),
        expand=lambda: g.Expand(y, [2, 1, 1, 1, 1]),
        add_higher_rank=lambda: y + g.weight(2, 1, 1, 1, sizes[3]),
        shape=lambda: g.Shape(y),
        shape_part=lambda: g.Shape(y, start=1, end=-1),
    )
    return g.Transpose(z) if g.flag("and_back") else z


@pattern(SINGLE_OR_HALF)
def channels_last_conv(g: Sketch) -> Any:
    x = g.tensor(4)
    perm = _perm(g) or [3, 2, 1, 0]
    y = g.Transpose(x, perm=perm)
    y.shape = tuple(x.shape[axis] for axis in perm)
    z, channels = any_conv(g, y)
    back = g.Transpose(z, perm=g.form("back", last=[0, 2, 3, 1], turned=[0, 3, 2, 1]))
    return g.Relu(back + g.weight(channels))


@pattern((FLOAT32, INT32), crossed="move with", weight=2)
def elementwise_past_movement(g: Sketch) -> Any:
    """A function moves past a Pad only if it keeps zero, and a constant must move with it."""
    y = movement(g, inner(g, 4))
    return g.form(
        "with",
        shift=lambda: y + 2.0,
        factors=lambda: y * g.weight(lambda: y.shape[-1]),
        shifts=lambda: y - g.weight(lambda: y.shape[-2], 1),
        raising_rank=lambda: y * [[[[[[2.0]]]]]],
    )

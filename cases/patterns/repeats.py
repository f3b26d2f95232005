"""What looks the same twice: in two nodes, two constants, or two runs of a session."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, kernel, matrix


@pattern((t.FLOAT32,), weight=2)
def twin_nodes(g: Sketch) -> Any:
    """Common subexpressions, but for one detail."""
    x = g.tensor(3, 3)
    y = g.input(*x.shape)

    def twins(op_type: str, first: Any, second: Any, *inputs: Any, **shared: Any) -> Any:
        return [g.op(op_type, x, *inputs, **shared, **own) for own in (first, second)]

    def filled(number: float) -> Any:
        return g.ConstantOfShape(shape, value=np.array([number], np.float32))

    shape = g.constant(x.shape, t.INT64)
    pair = g.form(
        "differ_in",
        nothing=lambda: [g.Sin(x), g.Sin(x)],
        float=lambda: twins("LeakyRelu", {"alpha": 0.1}, {"alpha": 0.101}),
        default=lambda: twins("Elu", {}, {"alpha": 0.5}),
        swapped_attributes=lambda: twins(
            "HardSigmoid", {"alpha": 0.2, "beta": 0.4}, {"alpha": 0.4, "beta": 0.2}
        ),
        attribute_name=lambda: twins("CumSum", {"reverse": 1}, {"exclusive": 1}, 1),
        axis=lambda: twins("Softmax", {"axis": 1}, {"axis": -1}),
        list=lambda: twins("Transpose", {"perm": [0, 2, 1]}, {"perm": [1, 0, 2]}),
        pads=lambda: twins("MaxPool", {"pads": [1, 0]}, {"pads": [0, 1]}, kernel_shape=[2]),
        dilations=lambda: twins(
            "Conv",
            {"pads": [1, 1]},
            {"pads": [2, 2], "dilations": [2]},
            kernel(g, 2, x.shape[1], 3),
        ),
        string=lambda: twins("Pad", {"mode": "edge"}, {"mode": "reflect"}, [0, 0, 1, 0, 0, 1]),
        tensor=lambda: [x * filled(2), x * filled(3)],
        operand_order=lambda: [x - y, y - x],
        concat_order=lambda: [g.Concat(x, y, axis=0), g.Concat(y, x, axis=0)],
        repeated_operand=lambda: [g.Sum(x, x, y), g.Sum(x, y, y)],
        omitted_input=lambda: [g.Clip(x, k := g.constant(0.5)), g.Clip(x, None, k)],
        extra_input=lambda: [g.Max(x, y), g.Max(x, y, 1.0)],
        keepdims=lambda: twins("ReduceMax", {"keepdims": 0}, {"keepdims": 1}, axes=[1]),
        largest=lambda: [g.TopK(x, [2], largest=n, outputs=2)[0] for n in (0, 1)],
        output_used=lambda: [g.Split(x, split=[1, x.shape[0] - 1], outputs=2)[i] for i in (0, 1)],
    )
    return [g.Sin(each) for each in pair]


@pattern((t.FLOAT32,), weight=2)
def twin_constants(g: Sketch) -> Any:
    """Constants that are shared, or packed once, if they are taken for equal."""
    n = g.sizes(2, 3)[1]
    x = g.input(n, n)
    row, whole = np.arange(1.0, n + 1), np.sin(np.arange(n * n)).reshape(n, n).round(3)

    def changed(place: int) -> Any:
        return np.where(np.arange(n * n).reshape(n, n) == place, 2, whole)

    def in_two_ways(w: Any) -> Any:
        return [g.Gemm(x, w), g.Gemm(x, w, transB=1), g.Gemm(w, x), x @ w, x + w]

    def as_kernels(w: Any) -> Any:
        image = g.Reshape(x, [1, n, n, 1])
        return [g.Conv(image, w), g.ConvTranspose(image, w), g.Conv(image, w) * g.weight(n, 1, 1)]

    return g.form(
        "differ_in",
        shape=lambda: [x * row, x * row[:, None]],
        rank=lambda: [x * 2.0, x * [[[2.0]]]],
        type=lambda: [x + 1.0, g.Cast(g.Floor(x), to=t.INT32) + g.constant(0x3F800000, t.INT32)],
        type_of_zero=lambda: [g.Max(x, 0.0), g.Max(g.Cast(x, to=t.FLOAT64), 0.0)],
        signedness=lambda: [
            x + g.Cast(g.constant(np.array([-3], np.int8).view(type_.dtype), type_), to=t.FLOAT32)
            for type_ in (t.INT8, t.UINT8)
        ],
        order=lambda: [x * row, x * row[::-1]],
        last_element=lambda: [x @ whole, x @ changed(n * n - 1)],
        middle_element=lambda: [x @ whole, x @ changed(n * n // 2 + 1)],
        high_bits=lambda: [g.Cast(g.Floor(x), to=t.INT64) + k for k in (1, 2**32 + 1)],
        use=lambda: in_two_ways(matrix(g, n, n)),
        use_as_kernel=lambda: as_kernels(kernel(g, n, n, 1, 1)),
        use_as_axes=lambda: [
            g.Slice(g.Transpose(x), k := g.constant([1], t.INT64), [END], k),
            g.ReduceSum(x, k),
            g.Unsqueeze(g.Transpose(x), k),
        ],
    )


@pattern((t.FLOAT32, t.INT32), weight=2)
def buffers(g: Sketch) -> Any:
    """A value that is read again after a node that could have worked in its place."""
    x = g.tensor(2, 2)
    m, n = x.shape
    y = g.form("of", node=lambda: x * 2.0, input=x, constant=lambda: g.weight(m, n))
    view = g.form(
        "view",
        reshape=lambda: g.Reshape(y, [m, n]),
        none=y,
        identity=lambda: g.Identity(y),
        unsqueeze=lambda: g.Squeeze(g.Unsqueeze(y, [0]), [0]),
        slice=lambda: g.Slice(y, [0], [m]),
        cast=lambda: g.Cast(y, to=g.type),
    )
    changed = g.form(
        "change",
        add=lambda: view + x,
        abs=lambda: g.Abs(view),
        clip=lambda: g.Clip(view, 0.0, 1.0),
        row=lambda: view - g.Slice(view, [0], [1]),
        scatter=lambda: g.ScatterND(view, [[1]], g.input(1, n)),
        scatter_elements=lambda: g.ScatterElements(view, [[1]], g.input(1, 1), reduction="add"),
        cumsum=lambda: g.CumSum(view, 0),
        trilu=lambda: g.Trilu(view),
    )
    return changed * 3.0 - y


@pattern((t.FLOAT32,), tags=["session"], without="session overridden", weight=2)
def changing_parameter(g: Sketch) -> Any:
    """What is usually constant is fed, and differs from run to run while the shapes stay."""
    x = g.tensor(3, (2, 3, 4))
    a, b, c = x.shape

    def sizes(*values: Any) -> Any:
        return g.parameter(*values, type=t.INT64)

    def numbers(*values: Any) -> Any:
        return g.parameter(*values, type=t.FLOAT32)

    def image() -> Any:
        return g.Unsqueeze(x, [0])

    return -g.form(
        "of",
        reshape=lambda: g.Reshape(x, sizes([-1, c], [a, -1], [-1, 1])),
        expand=lambda: g.Expand(x, sizes([2, 1, 1, 1], [3, 1, 1, 1], [1, 1, 1, 1])),
        tile=lambda: g.Tile(x, sizes([1, 2, 1], [2, 1, 1])),
        slice=lambda: g.Slice(x, sizes([0], [1]), sizes([2], [3]), [1]),
        slice_axes=lambda: g.Slice(x, [1], [END], sizes([1], [2], [0])),
        pad=lambda: g.Pad(x, sizes([0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 1]), numbers(1, 2)),
        reduce=lambda: g.ReduceSum(x, sizes([1], [2], [0])),
        unsqueeze=lambda: g.Unsqueeze(x, sizes([0], [2])),
        cumsum=lambda: g.CumSum(x, sizes(1, 2, 0)),
        split=lambda: g.Split(x, sizes([1, b - 1], [b - 1, 1]), axis=1, outputs=2)[1],
        top=lambda: g.TopK(x, sizes([1], [3], [2]), outputs=2)[0],
        trilu=lambda: g.Trilu(x, sizes(1, -1)),
        gather=lambda: g.Gather(x, sizes([0, 1], [-1, 0]), axis=2),
        scatter=lambda: g.ScatterND(np.ones((a, b, c)), sizes([[0]], [[1]]), g.input(1, b, c)),
        one_hot=lambda: g.OneHot(sizes([0, 2], [1, 0]), sizes(3, 4), numbers([0, 1], [2, 3])),
        range=lambda: g.Range(sizes(0, 2), sizes(5, 7), 1),
        fill=lambda: g.Concat(g.ConstantOfShape(sizes([1, b, c], [3, b, c])), x, axis=0),
        clip=lambda: g.Clip(x, numbers(-1, 0), numbers(1, 2)),
        power=lambda: g.Pow(x, numbers(2, 3, 1)),
        resize=lambda: g.Resize(image(), scales=numbers([1, 1, 2, 1], [1, 1, 1, 2]), mode="linear"),
        matmul=lambda: x @ g.input(c, 5),
        gemm=lambda: g.Gemm(g.weight(5, a), g.Flatten(x), g.input(5, 1)),
        conv=lambda: g.Conv(image(), g.input(2, a, 3, 3), g.input(2)),
        conv_transpose=lambda: g.ConvTranspose(image(), g.input(a, 2, 2, 2)),
        batch_norm=lambda: g.BatchNormalization(
            x, g.weight(b), g.weight(b), g.input(b), g.input(b, low=0.5, high=2)
        ),
        quantize=lambda: g.DequantizeLinear(
            g.QuantizeLinear(x, s := numbers(0.03, 0.11), z := g.parameter(100, 7, type=t.UINT8)),
            s,
            z,
        ),
        nonzero=lambda: g.NonZero(g.Greater(x, numbers(0, 2, -2))),
        compress=lambda: g.Compress(x, g.parameter([1, 0, 1], [0, 1, 0], type=t.BOOL), axis=1),
    )


@pattern((t.FLOAT32,), weight=0.3)
def label_encoders(g: Sketch) -> Any:
    """Two tables in a row are one, in which the first's default is looked up too."""
    x = g.tensor(2, 3, type=t.INT64, low=0, high=5)
    default = g.form("default", unknown=-1, known=20)
    y = g.LabelEncoder(x, keys_int64s=[1, 2, 3], values_int64s=[10, 20, 30], default_int64=default)
    return g.form(
        "second",
        integers=lambda: g.LabelEncoder(
            y, keys_int64s=[20, 10, 4], values_int64s=[7, 8, 9], default_int64=5
        ),
        floats=lambda: g.LabelEncoder(
            y, keys_int64s=[20, 30], values_floats=[0.5, 1.5], default_float=2.5
        ),
    )

"""Single nodes on shapes that suit no vector, tile or thread: odd, thin, flat and deep ones."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pytest_onnx_light import DataSet, get_runtime
from pytest_onnx_light.core.case import Content


class Weights(tuple):
    """The shape of an initializer. A plain tuple is that of an input, and a list a constant."""

    def __repr__(self):
        return f"weights{tuple(self)}"


class Node(NamedTuple):
    op_type: str
    operands: tuple
    attributes: dict

    def __str__(self):
        attributes = (f"{name}={value}" for name, value in self.attributes.items())
        return " ".join([self.op_type, *map(repr, self.operands), *attributes])

    def load(self):
        """The expected values are onnxruntime's, and only guard against timing nonsense."""
        rng, names = np.random.default_rng(0), [f"x{i}" for i in range(len(self.operands))]
        results = ["y", "indices"] if self.op_type == "TopK" else ["y"]
        node = helper.make_node(self.op_type, names, results, **self.attributes)
        graph = helper.make_graph(
            [node], "odd", [], map(helper.make_empty_tensor_value_info, results)
        )
        inputs = []
        for name, given in zip(names, self.operands, strict=True):
            value = (
                np.array(given) if type(given) is list else rng.standard_normal(given, np.float32)
            )
            if type(given) is tuple:
                graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, given))
                inputs.append(value)
            else:
                graph.initializer.append(numpy_helper.from_array(value, name))
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        outputs = get_runtime("onnxruntime")(model, *inputs)
        atol = 1e-3 * float(np.median(abs(outputs[0])))
        return Content.with_tolerance(model, [DataSet(inputs, outputs)], atol, 1e-3)


BROADCASTS = [
    ((1000003,), (1000003,)),
    ((333337, 3), (3,)),
    ((333337, 3), (333337, 1)),
    ((7, 143, 1001), (1001,)),
    ((7, 143, 1001), (143, 1)),
    ((61, 1, 257), (1, 67, 257)),
    ((5, 61, 57, 57), (61, 1, 1)),
    ((37, 12, 49, 49), (37, 1, 1, 49)),
]
# A shape, and the axis that an operator works along.
LINES = [
    ((333337, 3), 1),
    ((333337, 3), 0),
    ((3, 333337), 1),
    ((60001, 17), 1),
    ((20011, 49), 1),
    ((1001, 1003), 0),
    ((1001, 1003), 1),
    ((101, 103, 107), 1),
    ((1001, 333, 3), 1),
    ((30011, 5, 7), 1),
]
TRANSPOSES = [
    ((1001, 1003), (1, 0)),
    ((333337, 3), (1, 0)),
    ((17, 60001), (1, 0)),
    ((5, 3, 223, 225), (0, 2, 3, 1)),
    ((101, 103, 107), (2, 1, 0)),
    ((7, 197, 13, 63), (0, 2, 1, 3)),
    ((601, 603, 3), (1, 0, 2)),
    ((20011, 7, 7), (0, 2, 1)),
]
# m, k and n
PRODUCTS = [
    (257, 259, 263),
    (197, 769, 771),
    (1001, 3, 1003),
    (20001, 257, 3),
    (3, 1001, 1003),
    (33, 20001, 35),
    (3, 100003, 3),
    (100003, 3, 3),
    (100003, 17, 19),
    (1, 2049, 2051),
    (2049, 2051, 1),
]
CONVOLUTIONS = [
    ((1, 3, 223, 225), (31, 3, 7, 7), {"strides": [2, 2], "pads": [3] * 4}),
    ((1, 33, 57, 59), (35, 33, 3, 3), {"pads": [1] * 4}),
    ((1, 257, 7, 7), (259, 257, 3, 3), {"pads": [1] * 4}),
    ((1, 67, 29, 31), (131, 67, 1, 1), {}),
    ((1, 96, 29, 31), (96, 1, 7, 7), {"group": 96, "pads": [3] * 4}),
    ((1, 34, 41, 43), (38, 17, 3, 3), {"group": 2, "dilations": [2, 2]}),
    ((1, 3, 225, 227), (193, 3, 16, 16), {"strides": [16, 16]}),
    ((3, 17, 4001), (19, 17, 5), {}),
    ((1, 5, 17, 33, 35), (7, 5, 3, 3, 3), {}),
]
IMAGES = [(1, 67, 113, 115), (33, 257, 7, 7), (2, 3, 501, 503), (1, 9, 31, 33, 35)]


def _node(op_type, *operands, **attributes):
    return Node(op_type, operands, attributes)


def nodes():
    for a, b in BROADCASTS:
        yield from (_node(op_type, a, b) for op_type in ("Add", "Div", "Less"))
    for to in (TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64):
        yield _node("Cast", (1000003,), to=to)
    for x, axis in LINES:
        yield from (_node(f"Reduce{name}", x, [axis]) for name in ("Sum", "Max", "L2"))
        for op_type in ("Softmax", "LogSoftmax", "ArgMax", "LpNormalization"):
            yield _node(op_type, x, axis=axis)
        yield _node("TopK", x, [2], axis=axis)
        if axis == len(x) - 1:
            yield _node("LayerNormalization", x, Weights(x[1:]), Weights(x[1:]))
    for x, perm in TRANSPOSES:
        yield _node("Transpose", x, perm=perm)
    for m, k, n in PRODUCTS:
        yield _node("MatMul", (m, k), Weights((k, n)))
        yield _node("MatMul", (m, k), (k, n))
        yield _node("Gemm", (m, k), Weights((n, k)), Weights((n,)), transB=1)
    for x, w, attributes in CONVOLUTIONS:
        yield _node("Conv", x, Weights(w), Weights(w[:1]), **attributes)
    for x in IMAGES:
        ones = np.ones(len(x) - 2, int)
        for kernel, stride in ((3, 2), (7, 1)):
            window = {"kernel_shape": kernel * ones, "strides": stride * ones}
            yield _node("MaxPool", x, **window, pads=[kernel // 2] * 2 * len(ones))

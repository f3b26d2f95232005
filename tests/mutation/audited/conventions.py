"""Runtimes that the text allows, and that nobody would want."""

import ml_dtypes
import numpy as np
from onnx import TensorProto
from seeding import Bug, bug
from slips import altered, amended

WIDE_INTEGERS = (TensorProto.INT32, TensorProto.INT64, TensorProto.INT8, TensorProto.UINT8)


@bug("Cast", "rounding")
def cast_to_integer_rounds_to_nearest(node):
    applies = node.inputs[0].dtype.kind == "f" and node.attributes["to"] in WIDE_INTEGERS
    return altered(node, 0, np.rint, applies)


@bug("Cast", "rounding")
def cast_to_4_bits_truncates(node):
    to_4_bits = node.attributes["to"] in (TensorProto.INT4, TensorProto.UINT4)
    return altered(node, 0, np.trunc, node.inputs[0].dtype.kind == "f" and to_4_bits)


def saturating(op_type, function):
    def answer(node):
        a, b = node.inputs
        if a.dtype.kind not in "iu":
            return node.run()
        limits, y = np.iinfo(a.dtype), function(a.astype(object), b.astype(object))
        return amended(node, lambda _: np.clip(np.asarray(y, object), limits.min, limits.max))

    return Bug(f"{op_type.lower()}_saturates", op_type, "integers", answer)


def losing_nan(op_type, stand_in):
    """As an instruction does that returns its other operand."""

    def answer(node):
        x = node.inputs[0]
        if x.dtype not in (np.float32, np.float16, ml_dtypes.bfloat16):
            return node.run()
        return altered(node, 0, lambda x: np.where(np.isnan(x), stand_in, x))

    return Bug(f"{op_type.lower()}_loses_nan", op_type, "special", answer)


SATURATING = [
    saturating("Add", np.add),
    saturating("Sub", np.subtract),
    saturating("Mul", np.multiply),
]
LOSING_NAN = [
    *(losing_nan(op_type, -np.inf) for op_type in ("Max", "Relu", "Clip", "ReduceMax")),
    *(losing_nan(op_type, np.inf) for op_type in ("Min", "ReduceMin")),
]

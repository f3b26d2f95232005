"""Unrelated faults, each of several operators, to plant in a runtime that is otherwise right.

A fault sees a call, and gives other outputs, or raises, or gives None if it leaves the call alone.
"""

from typing import NamedTuple

import numpy as np
import onnx

from pytest_onnx_light.core.errors import Crashed


class Call(NamedTuple):
    op: str  # of the only node
    ops: set
    attributes: dict
    opset: int
    inputs: list  # the tensors among them
    outputs: list

    @classmethod
    def of(cls, model, inputs, outputs):
        nodes = model.graph.node
        own = nodes[0].attribute if len(nodes) == 1 else ()
        return cls(
            nodes[0].op_type if len(nodes) == 1 else "",
            {node.op_type for node in nodes},
            {a.name: onnx.helper.get_attribute_value(a) for a in own},
            next((o.version for o in model.opset_import if not o.domain), 99),
            [value for value in inputs if isinstance(value, np.ndarray)],
            list(outputs),
        )

    def mapped(self, change, kinds="fiu"):
        with np.errstate(all="ignore"):
            return [
                np.asarray(change(y), y.dtype)
                if isinstance(y, np.ndarray) and y.dtype.kind in kinds
                else y
                for y in self.outputs
            ]


def float64_in_float32(call):
    return call.mapped(lambda y: y.astype(np.float32) if y.dtype == np.float64 else y)


def int64_in_int32(call):
    return call.mapped(lambda y: y.astype(np.int32) if y.dtype == np.int64 else y)


def empty_input_crashes(call):
    if any(x.size == 0 for x in call.inputs):
        raise Crashed("the program was killed by SIGSEGV")


def rank_5_crashes(call):
    if any(x.ndim >= 5 for x in call.inputs):
        raise Crashed("the program was killed by SIGSEGV")


def rank_0_becomes_1(call):
    if call.inputs and call.inputs[0].ndim == 0:
        return call.mapped(np.atleast_1d, "fiub")
    return None


def keepdims_is_ignored(call):
    return call.mapped(lambda y: y[None]) if call.attributes.get("keepdims") == 0 else None


def negative_axis(call):
    return call.mapped(lambda y: y + 1) if call.attributes.get("axis", 0) < 0 else None


def old_opsets(call):
    return call.mapped(lambda y: y + 1) if call.opset < 9 else None


def dilations(call):
    return call.mapped(lambda y: y + 1) if max(call.attributes.get("dilations", [1])) > 1 else None


def unsigned_16(call):
    return call.mapped(lambda y: y + 1 if y.dtype == np.uint16 else y)


def lost_tail(call):
    return call.mapped(
        lambda y: np.append(y.flat[:-1], 77).reshape(y.shape) if y.size > 3000 else y
    )


def nan_becomes_zero(call):
    return call.mapped(lambda y: np.where(np.isnan(y), 0, y), "f")


def no_int8_kernel(call):
    if call.inputs and call.inputs[0].dtype == np.int8:
        raise RuntimeError(
            f"no kernel for {call.op} with shape {call.inputs[0].shape} at {id(call):#x}"
        )


def auto_pad_raises(call):
    if "auto_pad" in call.attributes:
        raise KeyError(f"cannot parse padding {call.attributes['auto_pad']} of node '{call.op}_1'")


def trigonometry_has_the_wrong_sign(call):
    return call.mapped(np.negative) if call.ops & {"Sin", "Cos", "Tan", "Asin", "Acos"} else None


def comparisons_are_inverted(call):
    return call.mapped(np.invert, "b") if call.ops & {"Less", "Greater", "Equal"} else None


def activations_are_inexact(call):
    return call.mapped(lambda y: y * 1.01, "f") if call.ops & {"Sigmoid", "Tanh", "Elu"} else None


def float16_comes_as_float32(call):
    halves = [getattr(y, "dtype", None) == np.float16 for y in call.outputs]
    return [
        y.astype(np.float32) if half else y for y, half in zip(call.outputs, halves, strict=True)
    ]


# What the sentence of each fault's cause must say.
WORDS = {
    "float64_in_float32": "float32's precision",
    "int64_in_int32": "cut to 32 bits",
    "empty_input_crashes": "an empty input crash",
    "rank_5_crashes": "rank 5",
    "rank_0_becomes_1": "rank-0",
    "keepdims_is_ignored": "keepdims=0",
    "negative_axis": "negative axis",
    "old_opsets": "opset",
    "dilations": "dilations",
    "unsigned_16": "uint16",
    "lost_tail": "elements",
    "nan_becomes_zero": "NaN",
    "no_int8_kernel": "no kernel for",
    "auto_pad_raises": "cannot parse padding",
    "trigonometry_has_the_wrong_sign": "wrong sign",
    "comparisons_are_inverted": "Greater",
    "activations_are_inexact": "Sigmoid",
    "float16_comes_as_float32": "float32 for another type",
}
FAULTS = [globals()[name] for name in WORDS]

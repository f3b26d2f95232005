"""Gradient, carried forward through arithmetic for one element at a time.

The derivative is itself made of nodes, so it has a bound like any other value.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import helper

from .calls import NoOracle, describe_node
from .control import rearranged
from .estimates import Estimate, Known, exactly

Apply = Callable[[onnx.NodeProto, Mapping[str, Known]], dict[str, Known]]
_LINEAR = {"Add", "Sub", "Neg", "Identity"}


def _slope(apply: Apply, node: onnx.NodeProto, values: Any, slopes: Mapping[str, Known]) -> Known:
    def of(op_type: str, *xs: Known) -> Known:
        names = [str(position) for position in range(len(xs))]
        return apply(helper.make_node(op_type, names, ["y"]), dict(zip(names, xs, strict=True)))[
            "y"
        ]

    xs = [values[name] for name in node.input if name]
    still = [exactly(np.zeros(x.value.shape), x.type) for x in xs]
    dxs = [slopes.get(name, zero) for name, zero in zip(node.input, still, strict=False)]
    if node.op_type in _LINEAR:
        return of(node.op_type, *dxs)
    if node.op_type in ("ReduceSum", "ReduceMean"):
        return apply(node, {**values, node.input[0]: dxs[0]})[node.output[0]]
    if node.op_type in ("Mul", "MatMul"):
        return of("Add", of(node.op_type, dxs[0], xs[1]), of(node.op_type, xs[0], dxs[1]))
    if node.op_type == "Div":
        return of("Div", of("Sub", dxs[0], of("Mul", values[node.output[0]], dxs[1])), xs[1])
    raise NoOracle(f"{describe_node(node)}: the oracle of Gradient knows only arithmetic")


def gradient(
    apply: Apply, node: onnx.NodeProto, inputs: Sequence[Known], forward: Callable[..., Any]
) -> list[Known]:
    """`forward(y, variables)` gives the nodes between them, and all else that those read."""
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    xs, zs = ([name.decode() for name in given.get(key, ())] for key in ("xs", "zs"))
    y, point = given["y"].decode(), dict(zip(xs + zs, inputs, strict=True))
    nodes, values = forward(y, point)
    for each in nodes:
        values |= apply(each, values)
    if values[y].value.size != 1:
        raise ValueError("the text defines the derivative of a single number")

    def derivative(name: str, index: int) -> Estimate:
        x = point[name]
        unit = (np.arange(x.value.size) == index).reshape(x.value.shape) * 1.0
        slopes = {name: exactly(np.asarray(unit), x.type)}
        for each in nodes:
            if any(source in slopes for source in each.input):
                slopes[each.output[0]] = _slope(apply, each, values, slopes)
        found: Estimate = slopes.get(y, exactly(np.zeros(values[y].value.shape), x.type))
        return found

    def whole(name: str) -> Estimate:
        x = point[name]
        parts = [derivative(name, index) for index in range(x.value.size)]
        empty = replace(x, given=False)
        return rearranged(parts, lambda a: np.reshape(a, x.value.shape)) if parts else empty

    return [whole(x) if output else None for x, output in zip(xs, node.output, strict=False)]

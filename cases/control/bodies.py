"""Subgraphs written in ONNX's text syntax, and the operands that they work on."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnx.parser

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import EVERY, Computed, Context, Data, Values

# What Identity takes inside a sequence or an optional. Other types pass through the optional
# operators, which take them all from opset 28.
CLASSIC = tuple(type_ for type_ in EVERY if type_.code < t.BFLOAT16.code)
RECENT = tuple(type_ for type_ in EVERY if type_ not in CLASSIC)
RECENT_OPSET = 28


# A body's text, and what it computes as a function of numpy arrays.
Step: TypeAlias = Callable[..., tuple[Any, ...]]
Body: TypeAlias = tuple[str, Step]


def stacked(rows: Sequence[Array], declared: onnx.ValueInfoProto) -> Array:
    """A scan output. Without rows, only the body's declaration tells their shape."""
    shape = [dim.dim_value for dim in declared.type.tensor_type.shape.dim]
    return np.stack(rows) if rows else np.empty((0, *shape))


def graph(text: str, like: str = "") -> Computed:
    """A graph attribute. `$T` is the element type of the input or output named by `like`."""

    def parse(context: Context) -> onnx.GraphProto:
        name = context.types[like].onnx_name.lower() if like else ""
        return onnx.parser.parse_graph(text.replace("$T", name))

    return Computed(parse)


def dims(shape: Sequence[int]) -> str:
    """A shape as the text syntax writes it after a type."""
    return f"[{','.join(map(str, shape))}]" if shape else ""


def whole(*shape: int, type: ElementType = t.FLOAT32, **options: Any) -> Data:
    """Small whole numbers, so that a body's arithmetic is exact in whatever order it is done."""
    return Data(*shape, low=-9, high=9, step=1, nonzero=True, type=type, **options)


def floats(values: Any) -> Values:
    return Values(values, type=t.FLOAT32)

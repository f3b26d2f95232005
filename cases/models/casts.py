"""Chains of Casts that look as if they cancel, or as if one Cast could do."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..sweep import IEEE, Data, Operand, Values, phrase
from ..sweep.models import model

# Truncation and rounding to nearest agree on these, and Cast does not say which it does.
FRACTIONS = Values([0.25, -0.25, 1.375, -2.125, 7.0, 100.25, -99.4375, 0.0])
POSITIVE_FRACTIONS = Values([0.25, 1.375, 200.125, 254.25, 7.0])
INTEGERS = [0, 1, -1, 2, 127, 128, 200, -129, 256, 300, 40000, -70000, 2**31 - 1]
INT32S = Values(INTEGERS, type=t.INT32)
INT64S = Values([*INTEGERS, 2**31, 2**32, 2**40 + 5, -(2**35) - 3], type=t.INT64)
INT8S = Values([0, 1, -1, 127, -128, -56], type=t.INT8)
PAST_FLOAT16 = Values([1.5, 70000.0, -1e6, 65504.0, -0.25])


def chain(
    x: Operand, *types: ElementType, what: str = "", tags: Sequence[str] = (), **more: Any
) -> None:

    names = ["x", *(f"as_{position}" for position in range(1, len(types))), "y"]
    nodes = [f"{names[i + 1]} = Cast<to={to.onnx_name}>({names[i]})" for i, to in enumerate(types)]
    words = ["cast", *(type_.name for type_ in (x.type or t.FLOAT32, *types)), what]
    model(phrase(*words), "; ".join(nodes), x=x, tags=tags, **more)


# Dropping these only gains precision.
chain(Data(5, 7), t.FLOAT16, t.FLOAT32, tags=IEEE)
chain(Data(5, 7), t.BFLOAT16, t.FLOAT32, tags=IEEE, opset=13)
chain(Data(5, 7), t.FLOAT16, t.FLOAT64, tags=IEEE)
chain(Data(5, 7), t.FLOAT64, t.FLOAT16, t.FLOAT64, t.FLOAT32, tags=IEEE)
chain(Data(5, 7, type=t.FLOAT64), t.FLOAT32, t.FLOAT64, tags=IEEE)
chain(Data(5, 7, type=t.FLOAT16), t.BFLOAT16, t.FLOAT16, tags=IEEE, opset=13)
chain(Values([2**24 + 1, -(2**25) - 3, 5], type=t.INT32), t.FLOAT32, t.INT32, tags=IEEE)
chain(Values([2**53 + 1, -(2**55) - 3, 5], type=t.INT64), t.FLOAT64, t.INT64, tags=IEEE)
chain(Values([2049, -4099, 5], type=t.INT32), t.FLOAT16, t.INT32, tags=IEEE)

chain(PAST_FLOAT16, t.FLOAT16, t.FLOAT32, what="overflow")
chain(Data(5, 7), t.FLOAT64, t.FLOAT32)
chain(Data(5, 7, type=t.FLOAT16), t.FLOAT32, t.FLOAT16)
for through in (t.INT8, t.INT32, t.INT64, t.BOOL):
    chain(FRACTIONS, through, t.FLOAT32)
chain(POSITIVE_FRACTIONS, t.UINT8, t.FLOAT32)
chain(FRACTIONS, t.INT32, t.BOOL)
chain(FRACTIONS, t.BOOL, t.INT32)
chain(FRACTIONS, t.INT32, t.FLOAT16)
chain(FRACTIONS, t.FLOAT64, t.INT64, t.FLOAT64, t.FLOAT32)
chain(FRACTIONS, t.INT32, t.UINT8, t.FLOAT32)
for through in (t.INT8, t.UINT8, t.INT16, t.BOOL, t.INT64):
    chain(INT32S, through, t.INT32)
chain(INT32S, t.UINT32, t.INT64)
chain(INT32S, t.UINT8, t.BOOL)
chain(INT64S, t.INT32, t.INT64)
chain(INT64S, t.INT16, t.INT32, t.INT64)
chain(INT8S, t.UINT8, t.INT32)
chain(INT8S, t.UINT16, t.FLOAT32)
chain(Values([0, 127, 128, 255], type=t.UINT8), t.INT8, t.INT64)
chain(Data(12, type=t.BOOL), t.FLOAT32, t.BOOL)

around: Callable[..., None] = partial(model, x=FRACTIONS)
around(
    "cast_round_trip_around_transpose",
    "i = Cast<to=INT32>(x); j = Transpose(i); y = Cast<to=FLOAT>(j)",
    x=Values([[0.25, -1.375, 2.125], [7.25, -9.0, 3.4375]]),
)
around(
    "cast_round_trip_with_middle_as_output",
    "i = Cast<to=INT32>(x); y = Cast<to=FLOAT>(i)",
    outputs="y i",
)
around(
    "cast_round_trip_subtracted",
    "i = Cast<to=INT64>(x); whole = Cast<to=FLOAT>(i); y = Sub(x, whole)",
)
around("cast_like_round_trip", "i = CastLike(x, 1); y = CastLike(i, x)")
around("cast_before_division", "f = Cast<to=FLOAT>(x); y = Div(f, 4.0)", x=Data(20, type=t.INT32))
around("cast_up_before_addition", "wide = Cast<to=INT64>(x); y = Add(wide, wide)", x=INT32S)
around(
    "cast_float16_round_trip_before_comparison",
    "h = Cast<to=FLOAT16>(x); f = Cast<to=FLOAT>(h); y = Greater(f, x)",
    x=Data(40),
    tags=IEEE,
)

"""BitCast, between all the types of each width."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, widen
from pytest_onnx_light.core.rounding import narrow

from ..sweep import BENCHMARK_SIZE, EXACT, SHAPES, TRIVIAL, Computed, Context, Data, mark, operator
from .cast import scenario, target_of


def bit_cast(x: Array, *, to: int, types: Any) -> Array:
    return widen(narrow(x, types["input"]).view(t.BY_CODE[to].dtype))


def readable_bits(context: Context) -> Array:
    """Values whose bits are ordinary in both types: a NaN would lose its payload, and a byte
    other than 0 or 1 is no bool."""
    source, to = context.types["input"], target_of(context)
    if t.BOOL in (source, to):
        return widen(context.draws.integers((3, 7), 0, 1).astype(np.uint8).view(source.dtype))
    size = source.dtype.itemsize
    top = (1 << source.bits) - 1 if source.bits < 8 else 0x77
    codes = context.draws.integers((3, 7 * size), 1, top).astype(np.uint8)
    if source.bits >= 16:  # nor is any subnormal
        codes |= 0x04
    if source.bits >= 8:
        codes[1] |= 0x80
    return widen(codes.view(source.dtype))


operator(
    "BitCast",
    bit_cast,
    EXACT,
    [
        scenario("", Data(3, 4, 5), t.FLOAT32, t.INT32),
        *(scenario(label, Data(*shape), t.FLOAT32, t.UINT32) for label, shape in SHAPES.items()),
        scenario("infinities", [np.inf, -np.inf, -0.0], t.FLOAT32, t.UINT32),
        *(
            scenario(f"{source.onnx_name}_to_{to.onnx_name}", Computed(readable_bits), source, to)
            for source in t.ELEMENT_TYPES
            for to in t.ELEMENT_TYPES
            if source.bits == to.bits > 0
        ),
    ],
    benchmarks=[
        scenario(name, Data(BENCHMARK_SIZE), source, to)
        for name, source, to in [
            ("", t.FLOAT32, t.INT32),
            ("float16", t.FLOAT16, t.INT16),
            ("bfloat16", t.BFLOAT16, t.INT16),
        ]
    ],
)
mark("BitCast", TRIVIAL, *(f"{x.onnx_name}_to_{x.onnx_name}" for x in t.ELEMENT_TYPES if x.bits))

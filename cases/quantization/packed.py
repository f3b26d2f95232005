"""DequantizePacked, over every format in `gguf`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import EVERY, MOVED, SUBNORMAL, Computed, Context, Scenario, TypeOf, operator
from .gguf import FORMATS


def dequantize_packed(x: Array, *, format: str, shape: list[int], output_dtype: int) -> Array:
    layout = FORMATS[format.removeprefix("gguf:")]
    values = layout.decode(x.reshape(-1, layout.size)) if x.size else x
    return values.astype(np.float64).reshape(shape)


def as_bytes(values: Array, dtype: str) -> Array:
    return values.astype(dtype)[:, None].view(np.uint8)


def payload(name: str, count: int, scales: Sequence[float]) -> Computed:
    """Random blocks. Their scales are the given ones in turn, or else of ordinary size."""
    layout = FORMATS[name]

    def blocks(context: Context) -> Array:
        def drawn(shift: int = 0) -> Array:
            sizes = context.draws.uniform([count], 0.01, 0.5)
            ordinary = sizes * np.resize([1, -1, 1], count)
            return np.resize(np.roll(scales, shift), count) if scales else ordinary

        b = context.draws.integers((count, layout.size), 0, 255)
        for position, offset in enumerate(layout.halves):
            b[:, offset : offset + 2] = as_bytes(drawn(3 * position), "<f2")
        if name == "q8_k":
            b[:, :4] = as_bytes(drawn(), "<f4")
        elif name == "iq1_m":  # a nibble of the scale tops each of the last four words
            nibbles = drawn().astype("<f2").view("<u2")[:, None] >> np.arange(0, 16, 4) & 15
            b[:, 49::2] = b[:, 49::2] & 15 | nibbles << 4
        elif name == "mxfp4":
            b[:, 0] = np.resize(scales, count) if scales else 120 + b[:, 0] % 12
        elif name == "nvfp4":
            b[:, :4] = np.resize(scales, (count, 4)) if scales else b[:, :4] % 127
        return b.reshape(-1)

    return Computed(blocks)


def scenario(
    label: str, name: str, blocks: Sequence[int], scales: Sequence[float] = (), **options: Any
) -> Scenario:
    """`blocks` is the output's shape, with the last dimension counted in blocks."""
    shape = [*blocks[:-1], blocks[-1] * FORMATS[name].elements]
    data = payload(name, math.prod(blocks), scales)
    return Scenario(label, data, format=f"gguf:{name}", shape=shape, **options)


SCALED_BY_BYTES = ("mxfp4", "nvfp4")
WITH_CODEBOOKS = ("iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s")
SPECIAL_SCALES = (0.0, -0.0, math.inf, -math.inf, math.nan, 65504, 2.0**-24, -(2.0**-15))
EACH_OUTPUT: dict[str, Any] = {"output_dtype": TypeOf("y"), "types": {"y": EVERY}}

operator(
    "DequantizePacked",
    dequantize_packed,
    MOVED,
    [
        scenario("", "q4_0", (3, 2), **EACH_OUTPUT),
        *(scenario(name, name, (3, 2)) for name in FORMATS),
        # Enough blocks to draw nearly every row of the largest codebook.
        *(scenario(f"{name}_large", name, (37, 11)) for name in WITH_CODEBOOKS),
        *(
            scenario(f"{name}_special_scales", name, (8,), SPECIAL_SCALES, tags=SUBNORMAL)
            for name in FORMATS
            if name not in SCALED_BY_BYTES
        ),
        *(
            scenario(f"{name}_every_scale", name, (256,), range(256), tags=SUBNORMAL)
            for name in SCALED_BY_BYTES
        ),
        # Decoded in float32, whatever the output's type, and converted once.
        *(
            scenario(f"{name}_output_dtype", name, (3, 2), **EACH_OUTPUT)
            for name in ("q5_1", "q4_k", "q8_k")
        ),
        scenario("overflows_float16", "q8_0", (2,), [1000], output_dtype=t.FLOAT16.code),
        scenario("one_block", "q6_k", (1,)),
        scenario("rank_6", "q5_0", (2, 1, 3, 2, 1, 2)),
        scenario("empty_rows", "q4_k", (0, 2)),
        scenario("empty_last_axis", "q8_0", (3, 0)),
        scenario("large", "q4_0", (37, 59)),
    ],
    benchmarks=[
        scenario("", "q4_0", (1024, 128), output_dtype=TypeOf("y")),
        scenario("q4_k", "q4_k", (1024, 16)),
    ],
)

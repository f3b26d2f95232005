"""CausalConvWithState."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    FLOATS,
    IEEE,
    MOVED,
    SINGLE,
    SUM,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    Special,
    mark,
    operator,
)


def causal_conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    past: Array | None = None,
    *,
    activation: str,
    dilation: int = 1,
) -> tuple[Result, Result]:
    length, taps = x.shape[2], weight.shape[2]
    if past is None:
        past = np.zeros((*x.shape[:2], (taps - 1) * dilation))
    padded = np.concatenate([past, x], axis=2)
    z = np.zeros(x.shape) + (0 if bias is None else bias[:, None])
    scale = abs(z)
    for j in range(taps):
        term = weight[:, :, j] * padded[:, :, j * dilation : j * dilation + length]
        z, scale = z + term, scale + abs(term)
    y = z if activation == "none" else z / (1 + np.exp(-z))
    return Result(y, scale, taps), Result(padded[:, :, length:], accuracy=MOVED)


def case(
    name: str,
    shape: tuple[int, int, int] = (2, 5, 7),
    taps: int = 4,
    given: str = "bp",
    constant: bool = False,
    **more: Any,
) -> Scenario:
    """`given` has a letter for each of bias and past_state that is present."""
    batch, channels, _ = shape
    history = (taps - 1) * more.get("dilation", 1)
    named: dict[str, Any] = {
        "input": Data(*shape),
        "weight": Data(channels, 1, taps, low=-1, high=1, constant=constant),
        "bias": Data(channels, constant=constant) if "b" in given else None,
        "past_state": Data(batch, channels, history) if "p" in given else None,
    }
    return Scenario(name, **named | more)


operator(
    "CausalConvWithState",
    causal_conv,
    SUM,
    [
        case(""),
        case("no_optional_inputs", given=""),
        case("bias_only", given="b"),
        case("past_only", given="p"),
        case("silu", activation="silu", types=FLOATS),
        case("swish", activation="swish", given=""),
        case("silu_large", activation="silu", input=Data(2, 5, 7, low=-900, high=900)),
        case("one_tap", taps=1),
        case("two_taps", taps=2, activation="none"),
        case("many_taps", (1, 3, 41), taps=35),
        case("one_token", (2, 19, 1), activation="silu"),
        case("shorter_than_history", (2, 5, 2), taps=6),
        case("shorter_than_history_no_past", (2, 5, 2), taps=6, given="b"),
        case("no_tokens", (2, 5, 0), since=29),
        case("no_tokens_no_past", (2, 5, 0), given="", since=29),
        case("long", (2, 2, 4133)),
        case("many_channels", (2, 301, 5), constant=True),
        case("dilation", (2, 5, 13), dilation=3, types=FLOATS),
        case("dilation_no_past", (2, 5, 13), dilation=2, given="", activation="silu"),
        case("dilation_shorter_than_history", (2, 5, 4), dilation=3),
        case("dilation_one_tap", taps=1, dilation=5),
        case("special_values", input=Special(2, 5, 7, share=0.2), types=SINGLE),
    ],
    benchmarks=[
        case("", (1, 2048, 512), constant=True, activation="silu"),
        case("decode", (32, 8192, 1), constant=True, activation="silu"),
    ],
)
mark("CausalConvWithState", IEEE, "silu_large")
mark("CausalConvWithState", TRIVIAL, "no_tokens*")

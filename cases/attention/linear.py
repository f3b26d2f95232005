"""LinearAttention."""

import math
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    HALVES,
    IEEE,
    SUM,
    TRIVIAL,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    Special,
    mark,
    operator,
)
from .dot_product import merge_heads, share_heads, split_heads


def _read(vector: Array, state: Array) -> Array:
    """vector^T * state for each head."""
    return np.asarray(np.einsum("bhk,bhkv->bhv", vector, share_heads(state, vector.shape[1])))


def linear_attention(
    query: Array,
    key: Array,
    value: Array,
    past: Array | None = None,
    decay: Any = None,
    beta: Any = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    update_rule: str,
    scale: float,
    types: dict[str, ElementType],
    output_count: int,
    v_num_heads: int = 0,
    chunk_size: int = 0,  # does not change results
) -> tuple[Result, ...]:
    heads = v_num_heads or kv_num_heads
    q = share_heads(split_heads(query, q_num_heads), v_num_heads or q_num_heads)
    k, v = share_heads(split_heads(key, kv_num_heads), heads), split_heads(value, heads)
    batch, _, steps, width = k.shape
    q = q * (scale or 1 / math.sqrt(width))
    state = np.zeros((batch, heads, width, v.shape[3])) if past is None else past

    # Rounding errors are in proportion to the largest terms that a state element has held.
    peak = abs(state)
    output, output_scale = np.zeros((2, *q.shape[:3], v.shape[3]))
    states = np.zeros((batch, steps if output_count > 2 else 0, *state.shape[1:]))
    for step in range(steps):
        kt, u, size = k[:, :, step], v[:, :, step], abs(v[:, :, step])
        if "gated" in update_rule:
            state = np.exp(decay[:, step]).reshape(batch, heads, -1, 1) * state
        if "delta" in update_rule:
            rate = beta[:, step, :, None]
            u, size = rate * (u - _read(kt, state)), abs(rate) * (size + _read(abs(kt), abs(state)))
        peak = np.maximum(peak, abs(state) + abs(kt)[..., None] * size[:, :, None])
        state = state + kt[..., None] * u[:, :, None]
        output[:, :, step] = _read(q[:, :, step], state)
        output_scale[:, :, step] = _read(abs(q[:, :, step]), peak)
        states[:, step : step + 1] = state[:, None]

    terms, state_type = steps + width, types.get("past_state", types["query"])
    return (
        Result(merge_heads(output), merge_heads(output_scale), terms),
        Result(state, peak, terms, type=state_type),
        Result(states, peak[:, None], terms, type=state_type),
    )


def unit_keys(batch: int, steps: int, heads: int, width: int) -> Computed:
    """Normalized, as version 27 asks: longer keys make the delta rule diverge."""

    def make(context: Context) -> Array:
        keys = context.draws.uniform((batch, steps, heads, width), -1, 1)
        keys /= np.sqrt((keys * keys).sum(axis=-1, keepdims=True))
        return keys.reshape(batch, steps, heads * width)

    return Computed(make)


def case(
    name: str,
    rule: str | None = None,
    *,
    batch: int = 2,
    steps: int = 4,
    heads: tuple[int, int] = (3, 3),
    sizes: tuple[int, int] = (6, 5),
    past: bool = True,
    per_element: bool = False,
    **more: Any,
) -> Scenario:
    """`heads` is for queries and keys, and `sizes` for keys and values."""
    state_heads = more.get("v_num_heads") or heads[1]
    named: dict[str, Any] = {
        "query": Data(batch, steps, heads[0] * sizes[0]),
        "key": unit_keys(batch, steps, heads[1], sizes[0]),
        "value": Data(batch, steps, state_heads * sizes[1]),
        "past_state": Data(batch, state_heads, *sizes, low=-1, high=1) if past else None,
        "q_num_heads": heads[0],
        "kv_num_heads": heads[1],
        "update_rule": rule,
    }
    if rule is None or "gated" in rule:
        gates = state_heads * (sizes[0] if per_element else 1)
        named["decay"] = Data(batch, steps, gates, low=-0.75, high=0)
    if rule is None or "delta" in rule:
        named["beta"] = Data(batch, steps, state_heads, low=0.125, high=1)
    return Scenario(name, **named | more)


RULES = ("linear", "gated", "delta", "gated_delta")
GQA = (6, 2)
MORE_VALUES: dict[str, Any] = {"heads": (2, 2), "v_num_heads": 6}

operator(
    "LinearAttention",
    linear_attention,
    SUM,
    [
        case(""),
        *(case(rule, rule) for rule in RULES),
        *(case(f"{rule}_gqa_no_past", rule, heads=GQA, past=False) for rule in RULES),
        *(case(f"{rule}_past_chunks", rule, steps=131, batch=1, heads=(2, 1)) for rule in RULES),
        case("no_past", past=False, types=HALVES),
        case("gated_per_element", "gated", per_element=True),
        case("per_element_gqa", per_element=True, heads=GQA),
        case("per_element_equal_sizes", per_element=True, sizes=(3, 3), steps=3),
        case("mqa", heads=(3, 1)),
        case("shared_beta", beta=Data(2, 4, 1, low=0.125, high=1)),
        case("beta_at_its_bounds", beta=Data(2, 4, 3, low=0, high=1, step=1)),
        # A chunked kernel that divides by the running product of decays overflows here.
        case("strong_decay", steps=70, batch=1, decay=Data(1, 70, 3, low=-9, high=-2)),
        case("scale", scale=-0.8),
        *(case(f"{rule}_scale_no_past", rule, scale=0.8, past=False) for rule in RULES),
        case("chunk_size", chunk_size=3, steps=8),
        case("one_token", steps=1, heads=GQA),
        case("length_1", batch=1, steps=1, heads=(1, 1), sizes=(1, 1)),
        case("odd_tails", steps=7, heads=(4, 2), sizes=(35, 67), per_element=True),
        case("nan_stays_in_its_column", value=Special(2, 4, 15, only=[np.nan], share=0.05)),
        case("keys_not_normalized", key=Data(2, 4, 18, low=-0.9, high=0.9), since=29),
        case("no_tokens", steps=0, outputs=3),
        case("no_tokens_no_past", steps=0, past=False, since=29),
        case("states", outputs=3, types=FLOATS),
        case("states_gqa_no_past", "linear", outputs=3, heads=GQA, past=False),
        case("value_heads", outputs=3, **MORE_VALUES),
        case("value_heads_per_element", per_element=True, past=False, **MORE_VALUES),
        case("value_heads_shared_beta", "delta", beta=Data(2, 4, 1, low=0, high=1), **MORE_VALUES),
        case("value_heads_equal", v_num_heads=3),
        case("wide_state", types={"query": HALVES, "past_state": t.FLOAT32}, outputs=3),
        case("narrow_state", types={"query": t.FLOAT32, "past_state": HALVES}, outputs=3),
        case("accumulator", "linear", steps=263, batch=1, types=HALVES, tags=ACCUMULATOR, since=29),
    ],
    benchmarks=[
        case("", batch=1, steps=256, heads=(8, 8), sizes=(64, 64)),
        case("decode", batch=8, steps=1, heads=(16, 16), sizes=(128, 128)),
    ],
    tied={"past_state": "query"},
)
mark("LinearAttention", IEEE, "strong_decay")
mark("LinearAttention", TRIVIAL, "no_tokens*")

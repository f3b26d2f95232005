"""Attention."""

from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    FLOATS,
    IEEE,
    MANY_TERMS,
    MOVED,
    SINGLE,
    Accuracy,
    Computed,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Values,
    operator,
)
from .dot_product import ATTENTION, merge_heads, mild, scores, softmax, split_heads, weigh


def mask_bias(mask: Array | None, total: int, version: int) -> Array:
    if mask is None:
        return np.zeros(total)
    bias = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
    missing = total - bias.shape[-1] if version >= 24 else 0
    return np.concatenate([bias, np.full((*bias.shape[:-1], missing), -np.inf)], axis=-1)


def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    past_key: Any = None,
    past_value: Any = None,
    nonpad: Array | None = None,
    *,
    version: int,
    types: dict[str, t.ElementType],
    is_causal: int,
    softcap: float,
    qk_matmul_output_mode: int,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    scale: float | None = None,
    left_window_size: int = -1,
    right_window_size: int = -1,
    softmax_precision: int | None = None,  # bears only on the scenario's accuracy
) -> tuple[Result, ...]:
    packed = q.ndim == 3
    if packed:
        q = split_heads(q, q_num_heads)
        k, v = split_heads(k, kv_num_heads), split_heads(v, kv_num_heads)
    offset: Any = 0
    if past_key is not None:
        offset = past_key.shape[2]
        k, v = np.concatenate([past_key, k], axis=2), np.concatenate([past_value, v], axis=2)
    key = np.arange(k.shape[2])
    visible = np.ones(len(key), bool)
    if nonpad is not None:
        valid = nonpad.reshape(-1, 1, 1, 1)
        offset, visible = valid - q.shape[2], key < valid
    ahead = key - (offset + np.arange(q.shape[2])[:, None])
    if is_causal:
        visible = visible & (ahead <= 0)
    if left_window_size >= 0:
        visible = visible & (-ahead <= left_window_size)
    if right_window_size >= 0:
        visible = visible & (ahead <= right_window_size)
    bias = np.where(visible, mask_bias(mask, len(key), version), -np.inf)

    raw, error = scores(q, k, scale, types["Q"])
    capped = softcap * np.tanh(raw / softcap) if softcap else raw
    biased, biased_error = capped + bias, error + abs(bias)
    p, p_error = softmax(biased, biased_error)
    y = weigh(p, p_error, v)
    if packed:
        y = replace(y, value=merge_heads(y.value), scale=merge_heads(y.scale))
    stages = (raw, error), (capped, error), (biased, biased_error), (p, p_error)
    stage, stage_error = stages[qk_matmul_output_mode]
    shown = Result(stage, stage_error, q.shape[3])
    return y, Result(k, accuracy=MOVED), Result(v, accuracy=MOVED), shown


def first_release(named: dict[str, Any]) -> tuple[int, int]:
    """onnx 1.22 put softcap before the mask, and so exchanged modes 1 and 2. 1.23 aligned
    is_causal with the last keys, allowed it beside a mask, and made a fully masked row zero."""
    mask, padded = named.get("attn_mask"), "nonpad_kv_seqlen" in named
    causal = named.get("is_causal")
    may_hide_a_row = mask and (mask.type is t.BOOL or mask is FLOAT_GAPS)
    if may_hide_a_row or (causal and (mask or padded or "past_key" in named)):
        return 1, 23
    capped_and_masked = named.get("softcap") and (mask or padded or causal)
    return (1, 22) if capped_and_masked or named["qk_matmul_output_mode"] in (1, 2) else (1, 0)


def case(
    name: str,
    *,
    batch: int = 2,
    heads: tuple[int, int] = (3, 3),
    lengths: tuple[int, int] = (4, 6),
    sizes: tuple[int, int] = (16, 5),  # the default scale of 1/4 has an exact root
    packed: bool = False,
    past: int | None = None,
    mode: int | None = None,
    **more: Any,
) -> Scenario:
    """The pairs are for queries and keys, except `sizes`, which is for keys and values."""

    def shape(side: int, size: int) -> tuple[int, ...]:
        if packed:
            return batch, lengths[side], heads[side] * size
        return batch, heads[side], lengths[side], size

    named: dict[str, Any] = {
        "Q": mild(*shape(0, sizes[0])),
        "K": mild(*shape(1, sizes[0])),
        "V": Data(*shape(1, sizes[1]), low=-2, high=3),
        "outputs": [0, *(() if past is None else (1, 2)), *(() if mode is None else (3,))],
        "qk_matmul_output_mode": mode or None,
    }
    if packed:
        named |= {"q_num_heads": heads[0], "kv_num_heads": heads[1]}
    if past is not None:
        named["past_key"] = mild(batch, heads[1], past, sizes[0])
        named["past_value"] = Data(batch, heads[1], past, sizes[1])
    named |= more
    named.setdefault("release", first_release(named))
    return Scenario(name, **named)


def boolean(*shape: int) -> Data:
    return Data(*shape, type=t.BOOL)


def coarse(type_: t.ElementType) -> dict[str, Any]:
    """A softmax in a 16-bit type is allowed that type's error."""
    allowed = ATTENTION.narrow * type_.epsilon / t.FLOAT32.epsilon
    return {"softmax_precision": type_.code, "accuracy": Accuracy(allowed, 0), "types": SINGLE}


def window(name: str, left: int | None, right: int | None, **more: Any) -> Scenario:
    more = {"lengths": (6, 7)} | more
    return case(f"window_{name}", left_window_size=left, right_window_size=right, **more)


GQA = (6, 2)
MASKS = {
    "2d": (4, 6),
    "per_head": (3, 4, 6),
    "per_batch": (2, 1, 4, 6),
    "4d": (2, 3, 4, 6),
    "key_padding": (2, 1, 1, 6),
    "1d": (6,),
}
# The first two keys are hidden from every query, and every key from the third query.
GAPS = [[row != 2 and column > 1 for column in range(6)] for row in range(4)]
BOOLEAN_GAPS = Values(GAPS, type=t.BOOL)
FLOAT_GAPS = Values([[0.5 if seen else -np.inf for seen in row] for row in GAPS])
# Scores near +-300 that differ by a few units: exp overflows, or vanishes, unless shifted.
STEEP: dict[str, Any] = {"K": Data(2, 3, 6, 16, low=6.5, high=7), "types": SINGLE}
NEGATIVE_ZERO = Computed(lambda context: np.full((2, 3, 2, 5), -0.0))

SCENARIOS = [
    case(""),
    case("packed", packed=True),
    case("packed_gqa", packed=True, heads=GQA),
    case("packed_mqa", packed=True, heads=(3, 1)),
    case("gqa", heads=GQA),
    case("mqa", heads=(3, 1)),
    case("inexact_default_scale", sizes=(7, 7), types=FLOATS),
    case("value_wider_than_key", sizes=(3, 11)),
    case("length_1", batch=1, heads=(1, 1), lengths=(1, 1), sizes=(1, 1)),
    case("empty_batch", batch=0),
    case("empty_queries", lengths=(0, 6)),
    case("odd_tails", heads=(4, 2), lengths=(37, 71), sizes=(35, 19)),
    case("long_keys", batch=1, heads=(2, 1), lengths=(3, 4133), sizes=(4, 3), scale=3),
    case(
        "heavy_ends",
        batch=1,
        heads=(1, 1),
        lengths=(2, MANY_TERMS),
        sizes=(4, 3),
        V=HeavyEnds(1, 1, MANY_TERMS, 3, axes=[2]),
        types=SINGLE,
    ),
    case("wide_heads", heads=(2, 2), lengths=(3, 5), sizes=(263, 131)),
    case("scale", scale=0.8),
    case("scale_zero", scale=0),
    case("softcap", softcap=0.75, types=FLOATS),
    case("softcap_scale_float_mask", softcap=1.5, scale=1.25, attn_mask=Data(4, 6)),
    case("softcap_keeps_mask", softcap=0.5, attn_mask=FLOAT_GAPS),
    case("softcap_causal", softcap=0.5, is_causal=1),
    case("large_scores", Q=Data(2, 3, 4, 16, low=10, high=12), **STEEP),
    case("large_negative_scores", Q=Data(2, 3, 4, 16, low=-12, high=-10), **STEEP),
    *(case(f"float_mask_{label}", attn_mask=Data(*shape)) for label, shape in MASKS.items()),
    *(case(f"bool_mask_{label}", attn_mask=boolean(*shape)) for label, shape in MASKS.items()),
    case("float_mask", attn_mask=Data(4, 6), types=FLOATS),
    case("float_mask_far_below", attn_mask=Data(4, 6, low=-203, high=-200), types=SINGLE),
    case("mask_per_head_gqa", heads=GQA, attn_mask=Data(1, 6, 4, 6)),
    case("mask_per_head_equal_sizes", batch=3, attn_mask=Data(3, 4, 6)),
    case("mask_packed", packed=True, heads=GQA, attn_mask=boolean(2, 6, 4, 6)),
    case("mask_broadcast_over_keys", attn_mask=Values([[1], [0], [1], [1]], type=t.BOOL), until=23),
    case("short_float_mask", attn_mask=Data(4, 4), since=24),
    case("short_bool_mask_with_past", attn_mask=boolean(2, 1, 4, 7), past=3, since=24),
    case("masked_row_bool", attn_mask=BOOLEAN_GAPS, types=FLOATS),
    case("masked_row_float", attn_mask=FLOAT_GAPS),
    case("masked_row_by_causal_and_mask", attn_mask=BOOLEAN_GAPS, is_causal=1),
    case("causal_square", lengths=(5, 5), is_causal=1, types=FLOATS),
    case("causal_more_keys", is_causal=1),
    case("causal_more_queries", lengths=(6, 4), is_causal=1),
    case("causal_one_query", lengths=(1, 6), is_causal=1),
    case("causal_float_mask", is_causal=1, attn_mask=Data(2, 1, 4, 6)),
    case("causal_key_padding", is_causal=1, attn_mask=Data(2, 1, 1, 6)),
    case("causal_long", batch=1, heads=(2, 1), lengths=(263, 263), sizes=(4, 3), is_causal=1),
    case("past", past=7, types=FLOATS),
    case("past_scale_softcap", past=3, scale=0.8, softcap=1.5),
    case("packed_scale_softcap", packed=True, scale=0.8, softcap=1.5),
    case("nonpad_scale_softcap", nonpad_kv_seqlen=[3, 5], scale=0.8, softcap=1.5),
    case("past_empty", past=0, is_causal=1),
    case("past_packed_gqa", past=7, packed=True, heads=GQA),
    case("past_mask", past=3, attn_mask=Data(4, 9)),
    case("past_causal", past=3, lengths=(4, 4), is_causal=1),
    case("past_causal_more_keys", past=3, is_causal=1),
    case("past_decode", past=67, lengths=(1, 1), heads=GQA, is_causal=1),
    case("past_negative_zero", past=2, past_value=NEGATIVE_ZERO, tags=IEEE),
    case("nonpad", nonpad_kv_seqlen=[3, 5], types=FLOATS),
    case("nonpad_zero_and_full", nonpad_kv_seqlen=[0, 6], release=(1, 23)),
    case("nonpad_causal", nonpad_kv_seqlen=[6, 5], is_causal=1),
    case("nonpad_causal_negative_offset", nonpad_kv_seqlen=[2, 4], is_causal=1),
    case("nonpad_decode", nonpad_kv_seqlen=[2, 5], lengths=(1, 6), heads=GQA, is_causal=1),
    case("nonpad_short_mask", nonpad_kv_seqlen=[5, 3], attn_mask=Data(4, 5), packed=True),
    *(
        case(f"qk_mode_{mode}", mode=mode, softcap=1.5, scale=0.6, attn_mask=Data(4, 6))
        for mode in range(4)
    ),
    *(case(f"qk_mode_{mode}_plain", mode=mode) for mode in (0, 1, 2)),
    *(case(f"qk_mode_{mode}_causal", mode=mode, is_causal=1) for mode in (1, 2)),
    case("qk_mode_2_bool_mask", mode=2, attn_mask=BOOLEAN_GAPS),
    case("qk_mode_3_masked_row", mode=3, attn_mask=BOOLEAN_GAPS, types=FLOATS),
    case("qk_mode_3_nonpad", mode=3, nonpad_kv_seqlen=[3, 5]),
    case("qk_mode_0_past_packed_gqa", mode=0, past=3, packed=True, heads=GQA),
    case("softmax_in_float", softmax_precision=t.FLOAT32.code, mode=3, types=[t.FLOAT16]),
    case("softmax_in_double", softmax_precision=t.FLOAT64.code, mode=3, types=SINGLE),
    case("softmax_in_half", **coarse(t.FLOAT16)),
    case("softmax_in_bfloat", **coarse(t.BFLOAT16)),
    case("value_of_another_type", past=3, types={"Q": t.FLOAT16, "V": t.FLOAT32}),
    window("left", 2, None),
    window("right", None, 1),
    window("both", 1, 2),
    window("left_zero", 0, -1),
    window("right_zero", -1, 0),
    window("huge", 1 << 32, (1 << 63) - 1),
    window("causal", 2, None, is_causal=1),
    window("scale_softcap", 2, 1, scale=0.8, softcap=1.5),
    window("past", 2, 1, past=4),
    window("past_causal", 3, None, past=4, lengths=(2, 2), is_causal=1),
    window("nonpad", 1, 2, nonpad_kv_seqlen=[7, 4]),
    window("mask", 2, 1, attn_mask=boolean(6, 7), mode=3),
    window("beyond_keys", 1, 1, lengths=(7, 3)),
    window("long", 70, 5, batch=1, heads=(2, 1), lengths=(149, 149), sizes=(4, 3)),
]

operator(
    "Attention",
    attention,
    ATTENTION,
    SCENARIOS,
    benchmarks=[
        case("", batch=2, heads=(12, 12), lengths=(256, 256), sizes=(64, 64)),
        case("causal", batch=2, heads=(16, 4), lengths=(255, 255), sizes=(64, 64), is_causal=1),
        case("decode", batch=4, heads=(32, 8), lengths=(1, 1), sizes=(64, 64), past=1023),
    ],
    tied={"V": "Q", "attn_mask": "Q"},
    # The schema lists integer masks, but the text supports only these two kinds.
    accepts=lambda types, _: types.get("attn_mask", t.BOOL) in (t.BOOL, types["Q"]),
)

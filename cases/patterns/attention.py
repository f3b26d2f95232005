"""Attention and rotary embeddings, as exporters spell them out."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import BOOL, FLOAT32, INT64

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, SINGLE_OR_HALF, matrix

SMALL: dict[str, Any] = {"low": -1.5, "high": 1.5}


def _masked(g: Sketch, scores: Any, b: int, h: int, s: int) -> Any:
    def triangle(diagonal: int, far: float = -1e4) -> Any:
        return g.constant(lambda: np.triu(np.full((s, scores.shape[-1]), far), diagonal))

    def banded(width: int) -> Any:
        keys = scores.shape[-1]
        return np.where(np.tri(s, keys) > np.tri(s, keys, -width), 0, -1e4)

    def fed(*shape: int, **options: Any) -> Any:
        return g.input(*shape, lambda: scores.shape[-1], **options)

    def kept() -> Any:
        return g.Or(fed(b, 1, s, type=BOOL), lambda: np.arange(scores.shape[-1]) == 0)

    return g.form(
        "mask",
        added=lambda: scores + fed(b, 1, 1),
        none=scores,
        per_head=lambda: scores + fed(h, s),
        per_query=lambda: scores + g.input(s, 1),
        causal=lambda: scores + triangle(1),
        one_ahead=lambda: scores + triangle(2),
        soft_causal=lambda: scores + triangle(1, -2.0),
        window=lambda: scores + g.constant(lambda: banded(2)),
        reversed=lambda: scores + g.constant(lambda: banded(s)[::-1, ::-1]),
        divided_with_it=lambda: (scores + fed(s)) / 2.0,
        subtracted=lambda: scores - fed(s),
        multiplied=lambda: scores * fed(s, low=0, high=1),
        scaled_with_it=lambda: (scores + fed(s)) * 0.5,
        where=lambda: g.Where(kept(), scores, -1e4),
        where_inverted=lambda: g.Where(g.Not(kept()), -1e4, scores),
        where_soft=lambda: g.Where(kept(), scores, -1.0),
        capped=lambda: g.Tanh(scores / 2.0) * 2.0,
    )


@pattern(SINGLE_OR_HALF, crossed="scale mask", weight=3)
def attention(g: Sketch) -> Any:
    b, h, s, d = g.sizes(4, (1, 2, 2, 2))
    q, t = g.input(b, h, s, d, **SMALL), s + 3 * g.flag("more_keys")

    def memory() -> Any:
        return g.form(
            "memory",
            own=lambda: g.input(b, h, t, d, **SMALL),
            one_head=lambda: g.input(b, 1, t, d, **SMALL),
            one_batch=lambda: g.input(1, h, t, d, **SMALL),
            past=lambda: g.Concat(*(g.input(b, h, n, d, **SMALL) for n in (2, t)), axis=2),
        )

    k, v = memory(), memory()
    keys = g.Transpose(k, perm=[0, 1, 3, 2])
    scores = g.form(
        "scale",
        divisor=lambda: q @ keys / d**0.5,
        factor=lambda: q @ keys * 0.3,
        negative=lambda: q @ keys * -0.5,
        none=lambda: q @ keys,
        queries=lambda: (q * 0.3) @ keys,
        both=lambda: (q * 0.7) @ (keys * 0.5),
        twice=lambda: (q * 0.7) @ keys * 0.5,
        per_head=lambda: q @ keys * g.weight(h, 1, 1),
        per_feature=lambda: (q * g.weight(d)) @ keys,
        fed=lambda: q @ keys * g.input(low=0.25, high=1),
        keys_as_given=lambda: q @ g.input(b, h, d, lambda: k.shape[2], **SMALL) * 0.5,
    )
    weights = g.Softmax(_masked(g, scores, b, h, s), axis=g.pick("axis", -1, 3, 2, 1))
    return g.form(
        "then",
        values=lambda: weights @ v,
        scaled=lambda: (weights * 0.5) @ v,
        head_mask=lambda: (weights * g.input(h, 1, 1)) @ v,
        keys_as_values=lambda: weights @ k,
        merged=lambda: g.Reshape(g.Transpose(weights @ v, perm=[0, 2, 1, 3]), [0, 0, -1]),
    )


@pattern((FLOAT32,), crossed="between axis")
def bare_attention(g: Sketch) -> Any:
    """Without heads, and with at most one node before the Softmax."""
    q = g.tensor(3, 2, **SMALL)
    b, s, d = q.shape
    scores = q @ g.input(b, d, s, **SMALL)
    y = g.form(
        "between",
        nothing=scores,
        factor=lambda: scores * 0.5,
        divisor=lambda: scores / 2.0,
        mask=lambda: scores + g.input(s, s),
    )
    return g.Softmax(y, axis=g.pick("axis", -1, 1, 0)) @ g.input(b, s, d)


@pattern((FLOAT32,))
def grouped_attention(g: Sketch) -> Any:
    """Each head of keys serves two of queries: neighbours in the true form."""
    b, h, s, d = g.sizes(4, (1, 2, 2, 2))
    q = g.input(b, 2 * h, s, d, **SMALL)

    def repeated(slot: str) -> Any:
        x, shape = g.input(b, h, s, d, **SMALL), [b, 2 * h, s, d]
        return g.form(
            slot,
            neighbours=lambda: g.Reshape(g.Expand(g.Unsqueeze(x, [2]), [b, h, 2, s, d]), shape),
            rounds=lambda: g.Reshape(g.Expand(g.Unsqueeze(x, [1]), [b, 2, h, s, d]), shape),
            tiled=lambda: g.Tile(x, [1, 2, 1, 1]),
            joined=lambda: g.Concat(x, x, axis=1),
        )

    k, v = repeated("keys"), repeated("values")
    if g.flag("node"):
        return g.Attention(q, k, v)
    return g.Softmax(q @ g.Transpose(k, perm=[0, 1, 3, 2]) * 0.5) @ v


@pattern((FLOAT32,))
def self_attention(g: Sketch) -> Any:
    """A whole block of an encoder, from one normalization to the sum before the next."""
    b, s, d = g.sizes(3, 2)
    d, h = min(d, 8), 2
    k = h * d
    x = g.LayerNormalization(g.input(b, s, k), g.weight(k), g.weight(k))

    def heads(source: Any, perm: list[int]) -> Any:
        y = source @ matrix(g, k, k) + g.weight(k)
        return g.Transpose(g.Reshape(y, [0, 0, h, d]), perm=perm)

    q = heads(x, [0, 2, 1, 3])
    keys = heads(g.input(b, s, k) if g.flag("other_keys") else x, [0, 2, 3, 1])
    v = heads(x, [0, 2, 1, 3])
    mask = g.input(b, s, type=INT64, low=0, high=1)
    mask = g.Cast(g.Unsqueeze(g.Unsqueeze(mask, [1]), [2]), to=FLOAT32)
    far = g.form("far", usual=-30.0, near=-1.0)
    scores = q @ keys / g.form("divisor", root=d**0.5, other=3.5) + (1.0 - mask) * far
    y = g.Softmax(scores, axis=g.pick("axis", 3, 2)) @ v
    y = g.Transpose(y, perm=g.form("merge", heads=[0, 2, 1, 3], features=[0, 2, 3, 1]))
    y = g.Reshape(y, [0, 0, k]) @ matrix(g, k, k) + g.weight(k) + x
    return g.LayerNormalization(y, g.weight(k), g.weight(k), epsilon=0.01)


@pattern(SINGLE_OR_HALF)
def rotary(g: Sketch) -> Any:
    b, h, s, half = g.sizes(4)
    x = g.input(b, h, s, 2 * half)
    cut = 1 if g.flag("uneven") else half
    first, second = g.form(
        "parted",
        slices=lambda: (g.Slice(x, [0], [cut], [3]), g.Slice(x, [cut], [END], [3])),
        split=lambda: g.Split(x, split=[cut, 2 * half - cut], axis=-1, outputs=2),
        interleaved=lambda: [g.Slice(x, [i], [END], [3], [2]) for i in (0, 1)],
    )
    turned = g.form(
        "turn",
        usual=lambda: g.Concat(-second, first, axis=-1),
        factor=lambda: g.Concat(second * -1.0, first, axis=-1),
        other_factor=lambda: g.Concat(second * -2.0, first, axis=-1),
        backwards=lambda: g.Concat(second, -first, axis=-1),
        unswapped=lambda: g.Concat(-first, second, axis=-1),
    )

    def table() -> Any:
        return g.form(
            "table",
            whole=lambda: g.input(1, 1, s, 2 * half, low=-1, high=1),
            doubled=lambda: g.Concat(*[g.weight(s, half)] * 2, axis=-1),
            per_head=lambda: g.weight(h, 1, 2 * half),
            gathered=lambda: g.Gather(g.weight(9, 2 * half), g.input(s, type=INT64, low=0, high=8)),
        )

    return g.op(g.pick("op", "Add", "Sub"), x * table(), turned * table())


@pattern((FLOAT32,), crossed="keys queries", weight=0.5)
def attention_with_given_keys(g: Sketch) -> Any:
    """A fused kernel takes the Transposes about it for its layout, though the keys have none."""
    b, h, s, d = g.sizes(4, (1, 2, 2, 2))
    heads = g.form("keys", own=h, one_head=1)
    q = g.form(
        "queries",
        split=lambda: g.Transpose(
            g.Reshape(g.input(b, s, h * d, **SMALL), [0, 0, h, d]), perm=[0, 2, 1, 3]
        ),
        scaled=lambda: g.input(b, h, s, d, **SMALL) * 0.7,
    )
    weights = g.Softmax(q @ g.input(b, heads, d, s, **SMALL), axis=-1)
    y = weights @ g.input(b, heads, s, d, **SMALL)
    return g.form("then", merged=lambda: g.Transpose(y, perm=[0, 2, 1, 3]), nothing=y)

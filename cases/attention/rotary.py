"""RotaryEmbedding."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import ARITHMETIC, FLOATS, Data, Result, Scenario, Special, operator, phrase
from .dot_product import merge_heads, split_heads


def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: int,
    rotary_embedding_dim: int,
    num_heads: int = 0,
) -> Result:
    heads = split_heads(x, num_heads) if x.ndim == 3 else x
    if heads.shape[3] % 2:
        raise ValueError("head_size must be even")
    if positions is not None:
        cos, sin = cos[positions], sin[positions]
    cos, sin = cos[:, None], sin[:, None]
    rotated = np.arange(rotary_embedding_dim or heads.shape[3])
    first, second = (rotated[0::2], rotated[1::2]) if interleaved else np.split(rotated, 2)
    x1, x2 = heads[..., first], heads[..., second]
    y, scale = heads.copy(), np.zeros(heads.shape)
    for place, a, b in ((first, cos * x1, -sin * x2), (second, sin * x1, cos * x2)):
        y[..., place], scale[..., place] = a + b, abs(a) + abs(b)
    return Result(merge_heads(y), merge_heads(scale)) if x.ndim == 3 else Result(y, scale)


def case(
    name: str,
    shape: tuple[int, int, int, int] = (2, 3, 5, 8),
    packed: bool = False,
    rows: int | None = 11,
    constant: bool = False,
    **more: Any,
) -> Scenario:
    """`rows` is the length of the caches; without it there are no position_ids."""
    batch, heads, sequence, size = shape
    half = (more.get("rotary_embedding_dim") or size) // 2
    leading = (rows,) if rows else (batch, sequence)
    cache = Data(*leading, half, low=-1, high=1, constant=constant)
    named: dict[str, Any] = {
        "X": Data(batch, sequence, heads * size) if packed else Data(*shape),
        "cos_cache": cache,
        "sin_cache": cache,
        "position_ids": Data(batch, sequence, low=0, high=rows - 1) if rows else None,
        "num_heads": heads if packed else None,
    }
    return Scenario(name, **named | more)


OPTIONS: dict[str, dict[str, Any]] = {
    "packed": {"packed": True},
    "interleaved": {"interleaved": 1},
    "partial": {"rotary_embedding_dim": 6},
    "no_positions": {"rows": None},
}


def combinations() -> list[Scenario]:
    """Every subset of OPTIONS, from the empty one."""
    subsets: dict[str, dict[str, Any]] = {"": {}}
    for word, option in OPTIONS.items():
        subsets |= {phrase(name, word): rest | option for name, rest in subsets.items()}
    return [case(name, **options) for name, options in subsets.items()]


operator(
    "RotaryEmbedding",
    rotary_embedding,
    ARITHMETIC,
    [
        *combinations(),
        case("full_dimension_given", rotary_embedding_dim=8),
        case("num_heads_with_4d", num_heads=3),
        case("one_pair", (1, 1, 1, 2)),
        case("one_token", (3, 2, 1, 8)),
        case("heads_equal_sequence", (3, 3, 3, 4)),
        case("empty_sequence", (2, 3, 0, 8)),
        case("sequence_longer_than_cache", rows=3),
        case("far_positions", (2, 1, 3, 2), rows=70001, position_ids=[[70000, 65536, 0]] * 2),
        case("odd_tails", (2, 3, 37, 70), rows=300, types=FLOATS),
        case("odd_tails_interleaved", (2, 3, 37, 70), rows=300, interleaved=1, types=FLOATS),
        case("odd_tails_partial", (2, 3, 7, 70), rotary_embedding_dim=38, constant=True),
        case("special_values", X=Special(2, 3, 5, 8), rotary_embedding_dim=4),
    ],
    benchmarks=[
        case("", (2, 32, 512, 128), rows=2048, constant=True),
        case("interleaved", (3, 32, 512, 128), True, 2048, constant=True, interleaved=1),
    ],
)

"""FlexAttention, of ai.onnx.preview."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnx.parser

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import FLOATS, SINGLE, Computed, Context, Data, Result, Scenario, operator
from .dot_product import ATTENTION, mild, scores, softmax, weigh

SCORES = (2, 6, 4, 7)


def _place(x: Array) -> Array:
    return np.arange(x.size).reshape(x.shape)


# By name, a subgraph from x to y in ONNX's syntax, with T for its type, and the same in numpy.
MODIFIERS: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "identity": ("y = Identity(x)", lambda x: x),
    "tanh": ("y = Tanh(x)", np.tanh),
    "square": ("y = Mul(x, x)", np.square),
    "causal": (
        """
        shape = Shape(x)
        hidden = ConstantOfShape<value = T[1] {-inf}>(shape)
        one = Constant<value = int64 {1}>()
        future = Trilu(hidden, one)
        y = Add(x, future)
        """,
        lambda x: x + np.triu(np.full(x.shape, -np.inf), 1),
    ),
    # A factor that depends on all four indices, so the subgraph must see the whole tensor.
    "positional": (
        """
        zero = Constant<value = int64 {0}>()
        one = Constant<value = int64 {1}>()
        five = Constant<value = int64 {5}>()
        quarter = Constant<value = T {0.25}>()
        size = Size(x)
        shape = Shape(x)
        flat = Range(zero, size, one)
        place = Reshape(flat, shape)
        cycle = Mod(place, five)
        steps = CastLike(cycle, x)
        factor = Mul(steps, quarter)
        y = Mul(x, factor)
        """,
        lambda x: x * (_place(x) % 5 / 4),
    ),
}


def flex_attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    types: dict[str, t.ElementType],
    scale: float | None = None,
    score_mod: onnx.GraphProto | None = None,
    prob_mod: onnx.GraphProto | None = None,
    softmax_precision: int | None = None,  # never below the inputs' own in these scenarios
) -> Result:
    def modified(x: Array, graph: onnx.GraphProto | None) -> Array:
        return MODIFIERS[graph.name][1](x) if graph else x

    s, error = scores(q, k, scale, types["Q"])
    p, error = softmax(modified(s, score_mod), error)
    return weigh(modified(p, prob_mod), error, v)


def modifier(name: str, precision: t.ElementType | None = None) -> Computed:
    def graph(context: Context) -> onnx.GraphProto:
        type_ = precision or (t.FLOAT64 if context.types["Q"] is t.FLOAT64 else t.FLOAT32)
        word = type_.onnx_name.lower()
        body = MODIFIERS[name][0].replace("= T[", f"= {word}[").replace("= T ", f"= {word} ")
        tensor = f"{word}{list(SCORES)}"
        return onnx.parser.parse_graph(f"{name} ({tensor} x) => ({tensor} y) {{ {body} }}")

    return Computed(graph)


def case(
    name: str,
    shape: tuple[int, int, int, int] = SCORES,
    kv_heads: int = 2,
    sizes: tuple[int, int] = (16, 5),
    **more: Any,
) -> Scenario:
    batch, heads, queries, keys = shape
    q, k = mild(batch, heads, queries, sizes[0]), mild(batch, kv_heads, keys, sizes[0])
    return Scenario(name, q, k, Data(batch, kv_heads, keys, sizes[1], low=-2, high=3), **more)


operator(
    "FlexAttention",
    flex_attention,
    ATTENTION,
    [
        case(""),
        case("mha", kv_heads=6),
        case("mqa", kv_heads=1),
        case("length_1", (1, 1, 1, 1), 1, (1, 1)),
        case("empty_queries", (2, 6, 0, 7)),
        case("odd_tails", (2, 4, 37, 71), sizes=(35, 19)),
        case("long_keys", (1, 2, 3, 4133), 1, (4, 3), scale=3),
        case("scale", scale=0.8),
        case("large_scores", scale=60, types=SINGLE),
        case("identity_modifiers", score_mod=modifier("identity"), prob_mod=modifier("identity")),
        case("score_mod_after_scale", score_mod=modifier("tanh"), scale=0.8, types=FLOATS),
        case("score_mod_causal", score_mod=modifier("causal")),
        case("score_mod_positional", score_mod=modifier("positional")),
        case("prob_mod_scale", prob_mod=modifier("square"), scale=0.8),
        case("prob_mod_not_renormalized", prob_mod=modifier("square")),
        case("prob_mod_positional", prob_mod=modifier("positional"), types=FLOATS),
        case("both_modifiers", score_mod=modifier("causal"), prob_mod=modifier("square")),
        case(
            "softmax_in_double",
            score_mod=modifier("positional", t.FLOAT64),
            softmax_precision=t.FLOAT64.code,
        ),
        case(
            "softmax_in_half",
            prob_mod=modifier("square", t.FLOAT16),
            softmax_precision=t.FLOAT16.code,
            types=[t.FLOAT16],
        ),
    ],
    benchmarks=[case("", (1, 12, 256, 256), 12, (64, 64))],
    domain="ai.onnx.preview",
)

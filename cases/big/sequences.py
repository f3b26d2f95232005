"""Attention and recurrent layers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..attention import attention, rotary
from ..recurrent.layers import GRU, LAYERS, LSTM
from ..sweep import Data, Scenario, phrase
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big


@big("Attention")
def tiled_attention(like: Enlarger) -> Iterator[Scenario]:
    """Past the tiles of queries and keys in which flash attention works."""
    lengths = {"square": (131, 131), "long_keys": (37, 531), "one_query": (1, 1031)}
    layouts: dict[str, dict[str, Any]] = {
        "": {"heads": (2, 2)},
        "gqa": {"heads": (4, 2)},
        "packed": {"heads": (2, 2), "packed": True},
    }
    features = ("", "causal", "bool_mask", "float_mask", "softcap", "past")
    for size, layout, feature in pairs(lengths, layouts, features):
        q, k = lengths[size]
        options: dict[str, dict[str, Any]] = {
            "causal": {"is_causal": 1},
            "bool_mask": {"attn_mask": attention.boolean(q, k)},
            "float_mask": {"attn_mask": Data(1, 1, q, k)},
            "softcap": {"softcap": 0.75},
            "past": {"past": k - q + 3, "lengths": (q, q), "is_causal": 1},
        }
        named: dict[str, Any] = {"lengths": (q, k)} | layouts[layout] | options.get(feature, {})
        yield attention.case(phrase(size, layout, feature), batch=1, sizes=(16, 24), **named)
    for type_ in (t.FLOAT32, t.FLOAT16):
        sizes: dict[str, Any] = {"heads": (2, 2), "lengths": (128, 128), "sizes": (64, 64)}
        yield attention.case("aligned", batch=1, types=[type_], **sizes)


@big("RotaryEmbedding")
def rotations(like: Enlarger) -> Iterator[Scenario]:
    for interleaved, packed, part in pairs((0, 1), (False, True), (0, 38)):
        name = phrase("heads", "packed" * packed, "interleaved" * interleaved, "part" * bool(part))
        options = {"interleaved": interleaved, "rotary_embedding_dim": part}
        yield rotary.case(name, (2, 4, 131, 64), packed, 300, **options)


@big("RNN GRU LSTM")
def wide_layers(like: Enlarger) -> Iterator[Scenario]:
    make = LAYERS[like.record.name]
    sizes = {"aligned": (4, 16, 64, 128), "odd": (5, 35, 67, 83), "one_sequence": (19, 1, 96, 136)}
    for label, direction, constant in singles(sizes, ("bidirectional", "reverse"), (True, False)):
        case = partial(make, size=sizes[label], constant=constant)
        yield case(label, direction=direction)
        steps, count, *_ = sizes[label]
        yield case(f"{label}_lengths", sequence_lens=Data(count, low=1, high=steps))
    if make is GRU:
        yield make("linear_before_reset", sizes["aligned"], constant=True, linear_before_reset=1)
    if make is LSTM:
        yield make("peepholes", sizes["aligned"], "bhcp", constant=True)

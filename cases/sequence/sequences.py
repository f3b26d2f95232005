"""Building, reading and editing sequences of tensors."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    CONVENTION,
    EXACT,
    MOVED,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    SequenceOf,
    Special,
    TypeOf,
    distinct,
    fixed,
    operator,
)
from ..tensor.joining import parts
from ..tensor.moving import INDEX_TYPES, WIDTHS_AND_STRING, with_values

# No two items have one shape, so that a wrong position shows in any type.
ITEMS = SequenceOf(distinct(2, 3), distinct(7), distinct(3, 5, 2), distinct(4, 1))
ODD_ITEMS = SequenceOf(Data(), Data(2, 0), Data(37, 131))
ONE_ITEM = SequenceOf(distinct(3, 2))
LONG = SequenceOf(*[Data(2)] * 300)
HEAVY = SequenceOf(*[Data(384, 1024)] * 16)
BOTH = {"position": INDEX_TYPES}


def at_positions(positions: range, *inputs: Any) -> list[Scenario]:
    return [
        Scenario(
            f"position_{p}".replace("-", "minus_"), *inputs, p, types=BOTH if p == -3 else None
        )
        for p in positions
    ]


operator(
    "SequenceEmpty",
    lambda dtype=t.FLOAT32.code: Result([], type=t.BY_CODE[dtype]),
    EXACT,
    [Scenario("", dtype=TypeOf("output")), Scenario("default_dtype")],
)
operator(
    "SequenceConstruct",
    lambda *xs: list(xs),
    MOVED,
    [
        *with_values(Scenario("", *ITEMS.parts)),
        Scenario("one_input", distinct(3, 2)),
        Scenario("equal_shapes", *[distinct(2, 3)] * 3),
        Scenario("rank_0_empty_and_large", *ODD_ITEMS.parts),
        Scenario("many_inputs", *LONG.parts),
    ],
    benchmarks=[Scenario("", *HEAVY.parts)],
)
operator(
    "SequenceLength",
    lambda items: np.array(len(items)),
    EXACT,
    [
        Scenario("", ITEMS),
        Scenario("empty", SequenceOf(), tags=TRIVIAL),
        Scenario("one_item", ONE_ITEM, tags=TRIVIAL),
        Scenario("rank_0_empty_and_large", ODD_ITEMS),
        Scenario("special_values", SequenceOf(Special(), Special())),
        Scenario("long", LONG),
    ],
)
operator(
    "SequenceAt",
    lambda items, position: items[position],
    MOVED,
    [
        *with_values(Scenario("", ITEMS, 2)),
        *at_positions(range(-4, 4), ITEMS),
        Scenario("one_item", ONE_ITEM, -1),
        *(Scenario(label, ODD_ITEMS, p) for p, label in enumerate(("rank_0", "empty", "large"))),
        Scenario("long", LONG, 257),
    ],
    benchmarks=[Scenario("", SequenceOf(*[Data(6144, 1024)] * 2), 1)],
)


def erase(items: list[Array], position: Array | int = -1) -> list[Array]:
    del items[position]
    return items


operator(
    "SequenceErase",
    erase,
    MOVED,
    [
        *with_values(Scenario("", ITEMS, 1)),
        *at_positions(range(-4, 4), ITEMS),
        Scenario("no_position", ITEMS),
        Scenario("only_item", ONE_ITEM, 0),
        Scenario("only_item_no_position", ONE_ITEM),
        Scenario("rank_0_empty_and_large", SequenceOf(Data(3), *ODD_ITEMS.parts), 0),
        Scenario("long", LONG, 257),
    ],
    benchmarks=[Scenario("", HEAVY, 3)],
)


def insert(items: list[Array], tensor: Array, position: Array | None = None) -> list[Array]:
    items.insert(len(items) if position is None else position, tensor)
    return items


NEW = distinct(5, 3)
operator(
    "SequenceInsert",
    insert,
    MOVED,
    [
        *with_values(Scenario("", ITEMS, NEW, 1)),
        *at_positions(range(-4, 5), ITEMS, NEW),
        Scenario("no_position", ITEMS, NEW),
        Scenario("into_empty", SequenceOf(), NEW, 0),
        Scenario("into_empty_no_position", SequenceOf(), NEW),
        Scenario("rank_0", ITEMS, Data(), 2),
        Scenario("empty", ODD_ITEMS, Data(0, 3), 1),
        Scenario("long", LONG, NEW, 257),
    ],
    benchmarks=[Scenario("", HEAVY, Data(256, 1024), 3)],
    tied={"tensor": "input_sequence"},
    accepts=lambda types, version: types["tensor"] is types["input_sequence"],
)


def split_to_sequence(
    x: Array, split: Array | None = None, *, axis: int, keepdims: int
) -> list[Array]:
    length = x.shape[axis]
    if split is not None and split.ndim:
        sizes = split.tolist()
    else:
        chunk = 1 if split is None else int(split)
        sizes = [min(chunk, length - start) for start in range(0, length, chunk)]
    ends = np.cumsum(sizes, dtype=int)
    chunks = [x.take(np.arange(end - n, end), axis) for n, end in zip(sizes, ends, strict=True)]
    return chunks if keepdims or split is not None else [c.squeeze(axis) for c in chunks]


BLOCK = distinct(4, 7, 6)
operator(
    "SplitToSequence",
    split_to_sequence,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 7, 5), [2, 1, 4], axis=1)),
        Scenario("default_axis", BLOCK, [1, 3]),
        Scenario("last_axis", BLOCK, [1, 3, 2], axis=2, types=WIDTHS_AND_STRING),
        Scenario("negative_axis", BLOCK, [5, 2], axis=-2),
        Scenario("one_part", BLOCK, [7], axis=1),
        Scenario("chunks", BLOCK, 2, axis=2, types={"split": INDEX_TYPES}),
        Scenario("last_chunk_is_smaller", BLOCK, 3, axis=1),
        Scenario("last_chunk_is_one_less", BLOCK, 4, axis=-2),
        Scenario("chunk_is_length", BLOCK, 4),
        Scenario("chunk_past_length", BLOCK, 9, axis=1),
        Scenario("no_split", BLOCK),
        Scenario("no_split_keepdims_1", BLOCK, axis=-1, keepdims=1),
        *(Scenario(f"keepdims_0_axis_{a}", BLOCK, axis=a, keepdims=0) for a in range(3)),
        Scenario("keepdims_0_negative_axis", BLOCK, axis=-2, keepdims=0),
        Scenario("keepdims_0_keeps_other_ones", distinct(1, 3, 1), axis=1, keepdims=0),
        Scenario("keepdims_0_to_rank_0", distinct(3), keepdims=0),
        Scenario("chunks_ignore_keepdims", BLOCK, 1, axis=1, keepdims=0),
        Scenario("sizes_ignore_keepdims", BLOCK, [1, 1, 1, 1], keepdims=0),
        # The text speaks of one part or more.
        Scenario("empty", Data(0, 3), tags=CONVENTION),
        Scenario("empty_on_another_axis", Data(0, 5), 2, axis=1),
        Scenario("rank_6", distinct(2, 1, 3, 4, 1, 5), 3, axis=3),
        Scenario("large", Data(37, 1031), 259, axis=1),
        Scenario("long", Data(300, 2)),
    ],
    benchmarks=[Scenario("", Data(96, 256, 256), fixed(16), axis=1)],
)

STACKED = SequenceOf(*[distinct(2, 4, 5)] * 3)
operator(
    "ConcatFromSequence",
    lambda items, axis, new_axis: (np.stack if new_axis else np.concatenate)(items, axis),
    MOVED,
    [
        *with_values(Scenario("", SequenceOf(*parts(1, 2, 1, 4)), axis=1)),
        *(Scenario(f"axis_{a}", SequenceOf(*parts(a, 2, 6, 1)), axis=a) for a in (0, 2)),
        *(Scenario(f"axis_minus_{a}", SequenceOf(*parts(-a, 6, 2)), axis=-a) for a in (1, 2, 3)),
        Scenario("new_axis_0", STACKED, axis=1, new_axis=0),
        *(Scenario(f"stacks_axis_{a}", STACKED, axis=a, new_axis=1) for a in range(4)),
        *(Scenario(f"stacks_axis_minus_{a}", STACKED, axis=-a, new_axis=1) for a in (2, 3, 4)),
        Scenario("stacks_axis_minus_1", STACKED, axis=-1, new_axis=1, types=WIDTHS_AND_STRING),
        Scenario("stacks_rank_0", SequenceOf(*[Data()] * 4), axis=0, new_axis=1),
        Scenario("stacks_one_item", ONE_ITEM, axis=1, new_axis=1),
        Scenario("stacks_empty", SequenceOf(*[Data(0, 3)] * 2), axis=1, new_axis=1),
        Scenario("one_item", ONE_ITEM, axis=1),
        Scenario("empty_items", SequenceOf(*parts(1, 0, 2, 0, 3)), axis=1),
        Scenario("large", SequenceOf(Data(37, 515), Data(37, 3), Data(37, 131)), axis=1),
        Scenario("long", LONG, axis=0),
    ],
    benchmarks=[Scenario("", HEAVY, axis=1)],
)

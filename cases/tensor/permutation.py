"""Operators whose output holds each element of the input once, in another order."""

from itertools import permutations
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import MOVED, SHAPES, TRIVIAL, Computed, Data, Scenario, distinct, mark, operator
from .moving import WIDTHS, WIDTHS_AND_STRING, with_values


def transposing(perm: tuple[int, ...], *shape: int) -> Scenario:
    return Scenario("perm_" + "".join(map(str, perm)), distinct(*shape), perm=perm)


operator(
    "Transpose",
    lambda x, perm=None: np.transpose(x, perm),
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 5, 7), perm=[1, 2, 0])),
        Scenario("default_perm", distinct(2, 3, 4)),
        *(Scenario(label, Data(*shape)) for label, shape in SHAPES.items() if label != "large"),
        *(transposing(perm, 4, 7) for perm in permutations(range(2))),
        *(transposing(perm, 2, 3, 5) for perm in permutations(range(3))),
        *(transposing(perm, 2, 3, 4, 5) for perm in permutations(range(4))),
        transposing((0, 2, 1, 4, 3), 2, 3, 4, 5, 6),
        transposing((3, 4, 0, 1, 2), 2, 3, 4, 5, 6),
        transposing((0, 3, 5, 1, 4, 2), 2, 3, 4, 2, 5, 3),
        transposing((6, 0, 4, 2, 7, 1, 3, 5), 2, 3, 2, 2, 3, 2, 2, 3),
        Scenario("equal_dimensions", distinct(4, 4, 4), perm=[2, 0, 1]),
        Scenario("moves_only_ones", distinct(1, 5, 1, 3), perm=[1, 2, 3, 0]),
        Scenario("swaps_across_ones", distinct(5, 1, 3, 1), perm=[2, 1, 0, 3]),
        Scenario("large", Data(131, 259), types=WIDTHS),
        Scenario("whole_blocks", Data(64, 128), types=WIDTHS),
        Scenario("long", Data(70001, 2)),
        Scenario("channels_last", Data(2, 19, 17, 13), perm=[0, 2, 3, 1], types=WIDTHS),
        Scenario("channels_first", Data(2, 17, 13, 19), perm=[0, 3, 1, 2], types=WIDTHS),
        Scenario("keeps_rows", Data(2, 9, 5, 33), perm=[0, 2, 1, 3], types=WIDTHS_AND_STRING),
    ],
    benchmarks=[
        Scenario("", Data(2048, 1024)),
        Scenario("odd", Data(3067, 1531)),
        Scenario("channels_last", Data(16, 64, 56, 56), perm=[0, 2, 3, 1]),
        Scenario("attention_heads", Data(12, 512, 12, 64), perm=[0, 2, 1, 3]),
    ],
)


def depth_to_space(x: Array, blocksize: int, mode: str = "DCR") -> Array:
    n, channels, h, w = x.shape
    b, c = blocksize, channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(n, b, b, c, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(n, c, b, b, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c, h * b, w * b)


def space_to_depth(x: Array, blocksize: int, mode: str = "DCR") -> Array:
    """The inverse of DepthToSpace in the same mode."""
    n, c, h, w = x.shape
    b = blocksize
    blocks = x.reshape(n, c, h // b, b, w // b, b)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    return blocks.transpose(order).reshape(n, c * b * b, h // b, w // b)


def block_scenarios(deep: bool) -> list[Scenario]:
    def blocks(name: str, b: int, n: int, c: int, h: int, w: int, **options: Any) -> Scenario:
        shape = (n, c * b * b, h, w) if deep else (n, c, h * b, w * b)
        return Scenario(name, distinct(*shape), blocksize=b, **options)

    scenarios = [
        *with_values(blocks("", 2, 2, 3, 4, 5)),
        blocks("dcr", 2, 2, 3, 4, 5, mode="DCR"),
        blocks("crd", 2, 2, 3, 4, 5, mode="CRD", types=WIDTHS_AND_STRING),
        blocks("empty", 2, 0, 3, 2, 1),
        blocks("no_rows", 2, 2, 3, 0, 1),
    ]
    for prefix, mode in {"": None, "crd_": "CRD"}.items():
        scenarios += [
            *(blocks(f"{prefix}blocksize_{b}", b, 2, 2, 3, 2, mode=mode) for b in (1, 3, 4)),
            blocks(f"{prefix}one_channel", 3, 1, 1, 2, 4, mode=mode),
            blocks(f"{prefix}one_block", 2, 3, 5, 1, 1, mode=mode),
            blocks(f"{prefix}large", 2, 2, 5, 19, 37, mode=mode),
        ]
    return scenarios


operator(
    "DepthToSpace",
    depth_to_space,
    MOVED,
    block_scenarios(deep=True),
    benchmarks=[Scenario("", Data(1, 64, 128, 128), blocksize=2)],
)
operator(
    "SpaceToDepth",
    space_to_depth,
    MOVED,
    block_scenarios(deep=False),
    benchmarks=[Scenario("", Data(2, 16, 256, 256), blocksize=2)],
)


def reverse_sequence(x: Array, lengths: Array, batch_axis: int, time_axis: int) -> Array:
    assert len(lengths) == x.shape[batch_axis], "each sequence has a length"
    assert (lengths <= x.shape[time_axis]).all(), "no length exceeds the time axis"
    y = x.copy()
    source, target = (np.moveaxis(a, (batch_axis, time_axis), (0, 1)) for a in (x, y))
    for batch, length in enumerate(lengths):
        target[batch, :length] = source[batch, :length][::-1]
    return y


def lengths(batch: int, longest: int) -> Computed:
    return Computed(lambda context: context.draws.integers([batch], 1, longest))


BATCH_FIRST: dict[str, Any] = {"batch_axis": 0, "time_axis": 1}
operator(
    "ReverseSequence",
    reverse_sequence,
    MOVED,
    [
        *with_values(Scenario("", distinct(5, 4, 3), [5, 2, 1, 4])),
        Scenario("time_first", distinct(5, 3), [3, 5, 2], batch_axis=1, time_axis=0),
        Scenario(
            "batch_first", distinct(4, 5, 3), [5, 2, 1, 4], types=WIDTHS_AND_STRING, **BATCH_FIRST
        ),
        Scenario("batch_first_rank_2", distinct(3, 6), [6, 3, 4], **BATCH_FIRST),
        Scenario("square", distinct(4, 4, 2), [2, 4, 3, 1]),
        Scenario("whole_sequences", distinct(6, 2, 3), [6, 6]),
        Scenario("zero_length", distinct(4, 3, 2), [0, 3, 0]),
        Scenario("zero_length_batch_first", distinct(3, 4, 2), [2, 0, 4], **BATCH_FIRST),
        Scenario("length_1", distinct(1, 1), [1]),
        Scenario("empty", Data(3, 0, 2), []),
        Scenario("empty_steps", Data(3, 2, 0), [3, 2]),
        Scenario("rank_6", distinct(4, 3, 2, 1, 3, 2), [4, 2, 3]),
        Scenario("large", Data(300, 3, 37), [300, 257, 131]),
        Scenario("large_batch", Data(300, 7, 3), lengths(300, 7), **BATCH_FIRST),
    ],
    benchmarks=[Scenario("", Data(256, 32, 512), lengths(32, 256))],
)

mark("Transpose", TRIVIAL, "perm_01", "perm_012", "perm_0123")
mark("DepthToSpace SpaceToDepth", TRIVIAL, "*blocksize_1")

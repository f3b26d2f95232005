"""Concat and Split, and the operators that repeat a tensor."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import MOVED, TRIVIAL, Data, Scenario, distinct, fixed, mark, operator
from .moving import WIDTHS, WIDTHS_AND_STRING, with_values


def parts(axis: int, *lengths: int) -> list[Data]:
    """Tensors of rank 3 that differ only along the axis."""
    shapes = [[n if a == axis % 3 else (3, 4, 5)[a] for a in range(3)] for n in lengths]
    return [distinct(*shape) for shape in shapes]


operator(
    "Concat",
    lambda *xs, axis: np.concatenate(xs, axis),
    MOVED,
    [
        *with_values(Scenario("", *parts(1, 2, 1, 4), axis=1)),
        *(Scenario(f"axis_{a}", *parts(a, 2, 6, 1), axis=a) for a in (0, 2)),
        *(Scenario(f"axis_minus_{a}", *parts(-a, 6, 2), axis=-a, since=11) for a in (1, 2, 3)),
        Scenario("one_input", distinct(3, 4), axis=1),
        Scenario("equal_inputs", *parts(1, 2, 2, 2), axis=1),
        Scenario("many_inputs", *(Data(2, 1 + n % 3) for n in range(70)), axis=1),
        Scenario("interleaves", *parts(2, 1, 1, 1), axis=2, types=WIDTHS_AND_STRING),
        Scenario("empty_first", *parts(1, 0, 2, 3), axis=1),
        Scenario("empty_middle", *parts(2, 2, 0, 3), axis=2),
        Scenario("empty_last", *parts(0, 2, 3, 0), axis=0),
        Scenario("empty", *parts(1, 0, 0), axis=1),
        Scenario("empty_on_another_axis", Data(0, 2), Data(0, 3), axis=1),
        Scenario("rank_1", Data(3), Data(1), Data(4), axis=0),
        Scenario("rank_6", Data(2, 1, 3, 2, 1, 5), Data(2, 1, 3, 4, 1, 5), axis=3),
        Scenario("large", Data(37, 515), Data(37, 3), Data(37, 1031), axis=1, types=WIDTHS),
        Scenario("long", Data(70001), Data(259), axis=0),
    ],
    benchmarks=[
        Scenario("", *[Data(20, 64, 56, 56)] * 2, axis=1),
        Scenario("last_axis", Data(40960, 67), Data(40960, 131), axis=1),
    ],
)


def split_(
    x: Array, split: Any = None, *, axis: int, num_outputs: int = 0, output_count: int
) -> tuple[Array, ...]:
    if split is None:
        count = num_outputs or output_count
        split = [-(-x.shape[axis] // count)] * count  # only the last may come out smaller
    elif sum(split) != x.shape[axis]:
        raise ValueError("the parts do not add up to the axis")
    return tuple(np.split(x, np.cumsum(split[:-1], dtype=int), axis))


def given(name: str, x: Data, split: list[int], **options: Any) -> Scenario:
    return Scenario(name, x, split=split, outputs=len(split), **options)


def counted(name: str, x: Data, count: int, **options: Any) -> Scenario:
    return Scenario(name, x, num_outputs=count, outputs=count, **options)


BLOCK = distinct(6, 7, 8)
operator(
    "Split",
    split_,
    MOVED,
    [
        *with_values(given("", distinct(3, 7, 5), [2, 1, 4], axis=1)),
        given("default_axis", BLOCK, [1, 5]),
        given("last_axis", BLOCK, [3, 1, 4], axis=2, types=WIDTHS_AND_STRING),
        given("axis_minus_1", BLOCK, [5, 3], axis=-1, since=11),
        given("axis_minus_2", BLOCK, [5, 2], axis=-2, since=11),
        given("axis_minus_3", BLOCK, [4, 2], axis=-3, since=11),
        given("one_output", BLOCK, [7], axis=1),
        given("empty_parts", BLOCK, [0, 3, 0, 4, 0], axis=1, since=11),
        given("empty", Data(0, 3), [0, 0], since=11),
        given("empty_on_another_axis", Data(0, 5), [2, 3], axis=1),
        given("many_outputs", distinct(2, 60), [1, 2] * 20, axis=1),
        given("rank_1", distinct(9), [4, 5]),
        given("rank_6", distinct(2, 1, 3, 4, 1, 5), [1, 3], axis=3),
        given("large", Data(37, 1031), [515, 3, 513], axis=1, types=WIDTHS),
        given("long", Data(70001), [65537, 4464]),
        Scenario("equal_parts", BLOCK, outputs=3, until=13),
        Scenario("equal_parts_last_axis", BLOCK, axis=2, outputs=4, until=13),
        counted("num_outputs", BLOCK, 3),
        counted("num_outputs_1", BLOCK, 1, axis=1),
        counted("num_outputs_negative_axis", BLOCK, 4, axis=-1),
        counted("num_outputs_is_length", BLOCK, 7, axis=1),
        counted("num_outputs_last_is_one_less", BLOCK, 3, axis=2),
        counted("num_outputs_last_is_much_less", distinct(2, 13, 3), 4, axis=1),
    ],
    benchmarks=[Scenario("", Data(8, 512, 2304), split=fixed([768] * 3), axis=2, outputs=3)],
)

operator(
    "Tile",
    np.tile,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 2, 5), [2, 4, 3])),
        Scenario("first_axis", distinct(2, 3, 4), [3, 1, 1], types=WIDTHS_AND_STRING),
        Scenario("middle_axis", distinct(2, 3, 4), [1, 5, 1]),
        Scenario("last_axis", distinct(2, 3, 4), [1, 1, 3]),
        Scenario("outer_axes", distinct(2, 3, 4), [3, 2, 1]),
        Scenario("first_and_last_axes", distinct(2, 3, 4), [3, 1, 2]),
        Scenario("once", distinct(2, 3, 4), [1, 1, 1]),
        Scenario("axes_of_length_1", distinct(1, 3, 1), [4, 2, 5]),
        Scenario("batched_rows", distinct(3, 1, 4), [2, 5, 1]),
        Scenario("zero_repeats", distinct(2, 3), [2, 0]),
        Scenario("empty", Data(2, 0, 3), [2, 3, 1]),
        Scenario("rank_0", Data(), []),
        Scenario("rank_1", distinct(3), [7]),
        Scenario("rank_6", distinct(2, 1, 3, 2, 1, 2), [1, 2, 2, 1, 3, 2]),
        Scenario("many_repeats", distinct(2, 3), [1, 301]),
        Scenario("large", Data(19, 131), [3, 5], types=WIDTHS),
    ],
    benchmarks=[Scenario("", Data(32, 64, 128), fixed([2, 4, 4]))],
)


def expand(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))).copy()


operator(
    "Expand",
    expand,
    MOVED,
    [
        *with_values(Scenario("", distinct(5, 1, 7), [2, 5, 3, 7])),
        Scenario("first_axis", distinct(1, 3, 4), [5, 3, 4]),
        Scenario("last_axis", distinct(3, 4, 1), [3, 4, 7], types=WIDTHS_AND_STRING),
        Scenario("same_shape", distinct(3, 4), [3, 4]),
        Scenario("ones_keep_dimensions", distinct(3, 1, 5), [1, 4, 1]),
        Scenario("shorter_shape", distinct(2, 3, 1), [5]),
        Scenario("empty_shape", distinct(2, 3), []),
        Scenario("raises_rank_only", distinct(5), [1, 1, 1]),
        Scenario("square_from_row", distinct(4), [4, 4]),
        Scenario("square_from_column", distinct(4, 1), [4, 4]),
        Scenario("one_to_zero", distinct(3, 1), [3, 0]),
        Scenario("new_axis_of_zero", distinct(3), [0, 3]),
        Scenario("empty", Data(0, 1), [2, 1, 3]),
        Scenario("rank_0", Data(), [3, 5]),
        Scenario("rank_0_stays", Data(), []),
        Scenario("rank_6", distinct(2, 1, 3, 1, 2, 1), [1, 4, 1, 3, 2, 5]),
        Scenario("large", Data(11, 1, 131), [3, 11, 13, 131], types=WIDTHS),
        Scenario("long", Data(2, 1), [2, 70001]),
    ],
    benchmarks=[
        Scenario("", Data(8, 1, 1, 512), fixed([8, 4, 512, 512])),
        Scenario("last_axis", Data(32768, 1), fixed([32768, 131])),
    ],
)

mark("Concat", TRIVIAL, "one_input")
mark("Split", TRIVIAL, "one_output", "num_outputs_1")
mark("Tile", TRIVIAL, "once")
mark("Expand", TRIVIAL, "same_shape", "empty_shape")

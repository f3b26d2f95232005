"""Pack and Unpack: codes of a few bits, or groups of digits, in rows of words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import EVERY, EXACT, TRIVIAL, Computed, Context, Data, Scenario, TypeOf, mark, operator


@dataclass(frozen=True)
class Grouping:
    radix: int
    size: int

    @classmethod
    def of(cls, bits: int = 0, radix: int = 0, group_size: int = 1, **_: int) -> "Grouping":
        return cls(radix or 1 << bits, group_size)

    @property
    def width(self) -> int:
        return int(self.radix**self.size - 1).bit_length()


def in_groups(digits: Array, size: int) -> Array:
    """The last axis in groups of that size, the last of them filled with zeros."""
    count = -(-digits.shape[-1] // size)
    padding = [(0, 0)] * (digits.ndim - 1) + [(0, count * size - digits.shape[-1])]
    return np.pad(digits, padding).reshape(*digits.shape[:-1], count, size)


def numbers(digits: Array, radix: int, size: int) -> Array:
    """Each group of digits, least significant first, as one number."""
    return np.asarray(in_groups(digits, size) @ radix ** np.arange(size))


def digits(numbers: Array, radix: int, size: int) -> Array:
    """The inverse of `numbers`."""
    each = numbers[..., None] // radix ** np.arange(size) % radix
    return np.asarray(each).reshape(*numbers.shape[:-1], numbers.shape[-1] * size)


def pack(x: Array, *, axis: int, output_type: int, **spelling: int) -> Array:
    group = Grouping.of(**spelling)
    indices = numbers(np.moveaxis(x, axis, -1), group.radix, group.size)
    words = numbers(digits(indices, 2, group.width), 2, t.BY_CODE[output_type].bits)
    return np.moveaxis(words, -1, axis)


def unpack(
    x: Array, count: Array, *, axis: int, types: dict[str, ElementType], **spelling: int
) -> Array:
    group = Grouping.of(**spelling)
    indices = numbers(digits(np.moveaxis(x, axis, -1), 2, types["X"].bits), 2, group.width)
    return np.moveaxis(digits(indices, group.radix, group.size)[..., :count], -1, axis)


def packing(name: str, shape: tuple[int, ...], **attributes: Any) -> Scenario:
    codes = Data(*shape, low=0, high=Grouping.of(**attributes).radix - 1)
    return Scenario(name, codes, output_type=TypeOf("Y"), types={"Y": EVERY}, **attributes)


def unpacking(name: str, shape: tuple[int, ...], **attributes: Any) -> Scenario:
    """The words hold rubbish wherever the specification says that it is ignored."""
    group, axis = Grouping.of(**attributes), attributes.get("axis", -1)
    groups = -(-shape[axis] // group.size)

    def words(context: Context) -> Array:
        word_bits = context.types["X"].bits
        rows = [size for i, size in enumerate(shape) if i != axis % len(shape)]
        indices = context.draws.integers((*rows, groups), 0, group.radix**group.size - 1)
        unused = context.draws.integers((*rows, -groups * group.width % word_bits), 0, 1)
        bits = np.concatenate([digits(indices, 2, group.width), unused], -1)
        return np.moveaxis(numbers(bits, 2, word_bits), -1, axis)

    return Scenario(name, Computed(words), shape[axis], types=EVERY, **attributes)


LAYOUTS: dict[str, tuple[tuple[int, ...], dict[str, int]]] = {
    "": ((3, 4, 13), {"bits": 3}),
    **{f"bits_{bits}": ((3, 37), {"bits": bits}) for bits in (1, 2, 4, 5, 6, 7, 8)},
    "whole_words": ((3, 32), {"bits": 3}),
    "length_1": ((1,), {"bits": 7}),
    "first_axis": ((13, 3, 4), {"bits": 5, "axis": 0}),
    "middle_axis": ((3, 13, 4), {"bits": 3, "axis": 1}),
    "rank_6": ((2, 1, 11, 2, 1, 3), {"bits": 6, "axis": -4}),
    "empty_axis": ((3, 0), {"bits": 3}),
    "empty_rows": ((0, 13), {"bits": 3}),
    "large": ((2, 9001), {"bits": 7}),
    "ternary": ((3, 23), {"radix": 3, "group_size": 5}),
    "groups_across_words": ((3, 23), {"radix": 5, "group_size": 3}),
    "groups_on_first_axis": ((23, 3), {"radix": 6, "group_size": 4, "axis": -2}),
    "groups_of_1": ((3, 23), {"radix": 5, "group_size": 1}),
    "groups_of_a_power_of_two": ((3, 23), {"radix": 4, "group_size": 3}),
    "group_longer_than_row": ((3, 4), {"radix": 3, "group_size": 11}),
    "groups_past_32_bits": ((3, 47), {"radix": 7, "group_size": 13}),
    "groups_of_radix_256": ((3, 23), {"radix": 256, "group_size": 7}),
    "groups_of_63_bits": ((3, 331), {"radix": 5, "group_size": 27}),
}

operator(
    "Pack",
    pack,
    EXACT,
    [
        *(packing(label, shape, **attributes) for label, (shape, attributes) in LAYOUTS.items()),
        Scenario("default_output_type", Data(3, 13, low=0, high=31), bits=5),
    ],
    benchmarks=[packing("", (1024, 1024), bits=3)],
)
operator(
    "Unpack",
    unpack,
    EXACT,
    [unpacking(label, shape, **attributes) for label, (shape, attributes) in LAYOUTS.items()],
    benchmarks=[unpacking("", (1024, 1024), bits=3)],
    defaults={"X": t.UINT8},
)
mark("Pack", TRIVIAL, "bits_8", Y=[t.UINT8])
mark("Unpack", TRIVIAL, "bits_8", X=[t.UINT8])

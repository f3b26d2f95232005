"""A scenario: inputs and attributes for an operator, before a version and types are chosen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from .accuracy import Accuracy
from .operands import Operand, as_operand

Oracle: TypeAlias = Callable[..., Any]
Types: TypeAlias = Sequence[ElementType] | Mapping[str, ElementType | Sequence[ElementType]]

EVERY = t.ELEMENT_TYPES
HALVES = (t.FLOAT16, t.BFLOAT16)
SINGLE = (t.FLOAT32,)
WIDE_FLOATS = (t.FLOAT32, t.FLOAT64)
IEEE_FLOATS = (*WIDE_FLOATS, t.FLOAT16)
FLOATS = (*WIDE_FLOATS, *HALVES)
FLOAT8 = (t.FLOAT8E4M3FN, t.FLOAT8E4M3FNUZ, t.FLOAT8E5M2, t.FLOAT8E5M2FNUZ)
WIDE_SIGNED = (t.INT32, t.INT64)
SIGNED = (*WIDE_SIGNED, t.INT8, t.INT16)
UNSIGNED = (t.UINT8, t.UINT16, t.UINT32, t.UINT64)
INTEGERS = (*SIGNED, *UNSIGNED)

# The text is silent, and the case expects what practice agrees on: see `Result.usual`.
CONVENTION = ("convention",)
IEEE = ("ieee",)
SUBNORMAL = ("ieee", "subnormal")
# For sums of 16-bit floats that must be as good as a float32 accumulator makes them.
ACCUMULATOR = ("ieee", "accumulator")
# For float64 results that must be better than float32's. The sweep tags most of them itself.
DOUBLE = ("ieee", "double")
# Zeros, ones or a copy of an input is the right answer, and that is the point.
TRIVIAL = ("trivial",)

BENCHMARK_SIZE = 1 << 22
# No side is a multiple of a vector's width.
ODD_MATRIX = (8191, 1021)
ODD_SIZE = BENCHMARK_SIZE + 7
# So many terms that the tolerance of an ordinary sum would hide a few of them.
MANY_TERMS = 16_411

SHAPES = {
    "empty": (2, 0, 3),
    "rank_0": (),
    "length_1": (1,),
    "rank_6": (2, 1, 3, 2, 1, 5),
    "large": (37, 1031),  # past every vector width and block size, and the usual cue for threads
}

BROADCASTS = {
    "broadcast_row": ((3, 4, 5), (5,)),
    "broadcast_row_first": ((5,), (3, 4, 5)),
    "broadcast_column": ((3, 4, 5), (4, 1)),
    "broadcast_scalar": ((3, 7), ()),
    "broadcast_scalar_first": ((), (3, 7)),
    "broadcast_both_ways": ((3, 1, 5), (2, 1, 4, 1)),
    "broadcast_square": ((4, 4), (4, 1)),
    "broadcast_square_row_first": ((4,), (4, 4)),
    "broadcast_equal_counts": ((4, 1), (1, 4)),
    "broadcast_raises_rank": ((5,), (1, 1, 1)),
    "broadcast_empty": ((2, 0, 1), (1, 3)),
    "broadcast_rank_6": ((2, 1, 3, 1, 2, 5), (1, 4, 1, 3, 2, 1)),
    "broadcast_large": ((67, 1, 131), (3, 131)),
}


def phrase(*words: str) -> str:
    """A name from those words that are not empty."""
    return "_".join(filter(None, words))


@dataclass(frozen=True)
class Mark:
    """Tags for some of a scenario's versions and types; `records.mark` explains the fields."""

    tags: Sequence[str]
    since: int
    until: int
    types: Mapping[str, Sequence[ElementType]]

    def applies(self, types: Mapping[str, ElementType], version: int) -> bool:
        typed = all(types.get(name) in among for name, among in self.types.items())
        return typed and self.since <= version <= self.until


class Scenario:
    """Positional inputs, with None for an omitted one, and then keywords.

    A keyword is an attribute or an input, whichever the version has under that name. A version
    that has neither, or allows no type that suits, gets no case.

    types:     for the first input, or by input and output name; several lists give their product,
               and a single type stays out of the case's name
    since, until: the operator's versions to which it applies, both included
    release:   the first of onnx, such as (1, 23), whose text does not contradict it
    opset:     the least that the model must import, for the sake of a subgraph
    captured:  graph inputs that only subgraphs read, each with a `type` or `like`; the oracle
               gets them by keyword
    outputs:   how many, or which; by default those that are not optional
    thorough:  leave it out of the default tier
    known_shapes: False declares only the outputs' ranks, where onnx's shape inference is wrong
    """

    def __init__(
        self,
        name: str,
        /,
        *inputs: Any,
        types: Types | None = None,
        since: int = 1,
        until: int = 10_000,
        release: tuple[int, int] = (1, 0),
        opset: int = 1,
        captured: Mapping[str, Operand] | None = None,
        outputs: int | Sequence[int] | None = None,
        tags: Sequence[str] = (),
        accuracy: Accuracy | None = None,
        oracle: Oracle | None = None,
        thorough: bool = False,
        known_shapes: bool = True,
        **named: Any,
    ) -> None:
        self.name, self.named, self.types = name, named, types
        self.inputs = [None if value is None else as_operand(value) for value in inputs]
        self.since, self.until, self.release, self.opset = since, until, release, opset
        self.captured = captured or {}
        self.outputs = range(outputs) if isinstance(outputs, int) else outputs
        self.tags, self.accuracy, self.oracle = frozenset(tags), accuracy, oracle
        self.thorough, self.known_shapes = thorough, known_shapes
        self.marks: tuple[Mark, ...] = ()

    def tags_in(self, types: Mapping[str, ElementType], version: int) -> frozenset[str]:
        return self.tags.union(*(m.tags for m in self.marks if m.applies(types, version)))


@dataclass(frozen=True)
class Record:
    """All that the sweep knows of one operator; `records.operator` explains the fields."""

    name: str
    oracle: Oracle
    accuracy: Accuracy
    scenarios: Sequence[Scenario]
    benchmarks: Sequence[Scenario] = ()
    domain: str = ""
    defaults: Mapping[str, ElementType] = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)
    accepts: Callable[[dict[str, ElementType], int], bool] | None = None
    changed: Sequence[int] = ()
    family: str = ""

"""Operators that sum, search or sort along axes."""

import math
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t

from ..reduce.terms import tied
from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    EXACT,
    IEEE,
    Data,
    HeavyEnds,
    Recipe,
    Scenario,
    Values,
    fixed,
    whole_terms,
)
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from .sizes import IMAGES, ODD, ODD_IMAGES, Peaks

Layout = tuple[tuple[int, ...], list[int]]

# A shape, and the axes that are reduced. Runtimes have a loop for each pattern of kept axes.
ONE_AXIS: dict[str, Layout] = {
    "rows": (ODD, [1]),
    "columns": (ODD, [0]),
    "middle": ((17, 67, 65), [1]),
    "short_rows": ((17_417, 4), [1]),
    "channels": (IMAGES, [1]),
    "few_rows": ((5, 65_551), [1]),
    "few_columns": ((17_417, 4), [0]),
    "aligned_rows": ((352, 768), [1]),
    "many_rows": ((65_551, 3), [1]),
}
LAYOUTS: dict[str, Layout] = ONE_AXIS | {
    "spatial": (ODD_IMAGES, [2, 3]),
    "outer_and_inner": ((17, 67, 65), [0, 2]),
    "all": (ODD, [0, 1]),
}
# Beyond this many terms, the tolerance of a sum would hide one.
SHARP_UP_TO = 2000


def terms_of(label: str) -> int:
    shape, axes = LAYOUTS[label]
    return math.prod(shape[axis] for axis in axes)


def over(label: str, x: Any, keepdims: int = 0, prefix: str = "", **options: Any) -> Scenario:
    """With `keepdims`, the axes are also counted from the back."""
    shape, axes = LAYOUTS[label]
    axes = [axis - len(shape) * keepdims for axis in axes]
    return Scenario(prefix + label, x, axes=fixed(axes), keepdims=keepdims, **options)


def sharp_terms(like: Enlarger, label: str) -> Data:
    shape, axes = LAYOUTS[label]
    source = "heavy_ends" if terms_of(label) > SHARP_UP_TO else "long_rows"
    x = copy(like.scenario(source).inputs[0])
    assert isinstance(x, Data)
    x.shape = shape
    if isinstance(x, HeavyEnds):
        x.axes = axes
    return x


def peaks(like: Enlarger, label: str, special: float | None = None) -> Peaks:
    shape, axes = LAYOUTS[label]
    sign = -1 if like.record.name in ("ReduceMin", "ArgMin") else 1
    return Peaks(*shape, axes=axes, sign=sign, special=special)


@big("""ReduceSum ReduceMean ReduceL1 ReduceL2 ReduceSumSquare ReduceProd ReduceLogSum
    ReduceLogSumExp""")
def sums(like: Enlarger) -> Iterator[Scenario]:
    for label, keepdims in singles(LAYOUTS, (0, 1)):
        yield over(label, sharp_terms(like, label), keepdims)
    for label, type_ in singles(("rows", "columns", "middle"), (t.FLOAT16, t.FLOAT64)):
        tags = ACCUMULATOR if type_ is t.FLOAT16 else ()
        yield over(label, sharp_terms(like, label), types=[type_], tags=tags)


@big("ReduceSum ReduceMean ReduceL1 ReduceSumSquare")
def integer_sums(like: Enlarger) -> Iterator[Scenario]:
    """Past 2^24, where float32 stops counting by ones."""
    high = 2000 if like.record.name == "ReduceSumSquare" else 1_000_000
    for label, type_ in singles(("rows", "columns", "middle"), (t.INT32, t.INT64)):
        yield over(label, Data(*LAYOUTS[label][0], low=-high // 4, high=high), types=[type_])


@big("ReduceMax ReduceMin")
def extremes(like: Enlarger) -> Iterator[Scenario]:
    others = [type_ for type_ in like.types[1:] if type_ is not t.BOOL]
    for label, keepdims in singles(LAYOUTS, (0, 1)):
        yield over(label, peaks(like, label), keepdims)
    for label, type_ in pairs(("rows", "columns"), others):
        yield over(label, peaks(like, label), types=[type_])


@big("ReduceSum ReduceMean ReduceL2 ReduceLogSumExp ReduceMax ReduceMin")
def one_special_value(like: Enlarger) -> Iterator[Scenario]:
    nan_tags = CONVENTION if like.record.accuracy is EXACT else IEEE
    for word, value, labels, tags in [
        ("nan_in_", math.nan, ("rows", "columns", "few_rows"), nan_tags),
        ("infinity_in_", math.inf, ("middle",), IEEE),
    ]:
        for label in labels:
            yield over(label, peaks(like, label, value), prefix=word, tags=tags)


MILLIONS = (1, 1, 2049, 2049)


@big("ReduceSum ReduceMean ReduceL1 ReduceSumSquare ReduceL2 GlobalAveragePool")
def millions_of_equal_terms(like: Enlarger) -> Iterator[Scenario]:
    """Each is rounded the same way, so a running total drifts where a pairwise sum does not."""
    term = math.sqrt(0.1) if like.record.name in ("ReduceSumSquare", "ReduceL2") else 0.1
    x = Values(lambda _: np.full(MILLIONS, term))
    yield Scenario("millions_of_equal_terms", x, tags=IEEE)


@big("ReduceSum")
def a_million_exact_terms(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("every_term_counts", whole_terms(1031, 1033), accuracy=EXACT)


@big("ArgMax ArgMin")
def searches(like: Enlarger) -> Iterator[Scenario]:
    rows = [(label, t.FLOAT32) for label in ONE_AXIS]
    for label, type_ in (*rows, *singles(("rows", "columns", "middle"), like.types[1:])):
        _, [axis] = ONE_AXIS[label]
        yield Scenario(label, peaks(like, label), axis=axis, keepdims=axis % 2, types=[type_])
    for label, last in pairs(("rows", "columns", "few_rows"), (0, 1)):
        shape, [axis] = ONE_AXIS[label]
        name = f"ties_{'last' if last else 'first'}_{label}"
        yield Scenario(name, Data(*shape, step=1 / 8), axis=axis, select_last_index=last)


@big("TopK")
def selections(like: Enlarger) -> Iterator[Scenario]:
    """Heaps, partitions and whole sorts are chosen by k, and threads by the number of rows."""
    data: dict[str, Recipe] = {"": Data, "_ties": partial(Data, step=1 / 8), "_all_negative": Peaks}
    design = pairs(("rows", "columns", "few_rows"), (1, 5, 200), data, (1, 0))
    for label, k, kind, largest in design:
        shape, [axis] = ONE_AXIS[label]
        name = f"{label}{kind}_{'largest' if largest else 'smallest'}_{k}"
        yield Scenario(name, data[kind](*shape), fixed([k]), axis=axis, largest=largest)
    for type_ in (t.FLOAT16, t.FLOAT64, t.INT32, t.INT64):
        yield Scenario("rows", Peaks(*ODD), fixed([7]), types=[type_])
    yield Scenario("unsorted", Data(*ODD), fixed([40]), sorted=0)
    yield Scenario("whole_axis", tied(*ODD), fixed([ODD[1]]))


@big("CumSum")
def running_sums(like: Enlarger) -> Iterator[Scenario]:
    design = pairs(("rows", "columns", "middle", "few_rows"), (0, 1), (0, 1))
    for label, exclusive, reverse in design:
        shape, [axis] = ONE_AXIS[label]
        name = label + "_exclusive" * exclusive + "_reverse" * reverse
        options = {"exclusive": exclusive, "reverse": reverse, "accuracy": EXACT}
        yield Scenario(name, whole_terms(*shape), fixed(axis), **options)
    for type_, axis in singles((t.FLOAT32, t.FLOAT64, t.INT32, t.INT64), (1, 0)):
        yield Scenario(f"axis_{axis}", Data(*ODD, low=-1e5, high=1e6), fixed(axis), types=[type_])


@big("Softmax LogSoftmax Hardmax")
def along_an_axis(like: Enlarger) -> Iterator[Scenario]:
    rows = [(label, t.FLOAT32) for label in ONE_AXIS]
    others = singles(("rows", "columns", "middle"), (t.FLOAT16, t.FLOAT64, t.BFLOAT16))
    for label, type_ in (*rows, *others):
        shape, [axis] = ONE_AXIS[label]
        yield like("", label, shape, axis=axis, types=[type_])
    yield like("masked", "", ODD)


@big("Softmax LogSoftmax")
def shifts(like: Enlarger) -> Iterator[Scenario]:
    for source, label in pairs(("all_negative", "large_magnitudes"), ("rows", "columns")):
        shape, [axis] = ONE_AXIS[label]
        yield like(source, label, shape, axis=axis)
    for label in ("rows", "few_rows", "middle"):
        shape, [axis] = ONE_AXIS[label]
        yield Scenario(f"peaks_{label}", peaks(like, label), axis=axis, tags=IEEE)
        towering = peaks(like, label, special=200)
        yield Scenario(f"far_peaks_{label}", towering, axis=axis, tags=IEEE)
    yield Scenario("nan", Peaks(*ODD, special=math.nan), tags=IEEE)
    yield like("", "attention", (2, 4, 197, 197))
    yield like("heavy_ends", "", HeavyEnds(2, 131_087, peak=1, rest=-60))

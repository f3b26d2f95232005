"""Operators that write updates into a copy of a tensor."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    DOUBLE,
    FLOATS,
    HALVES,
    IEEE,
    INTEGERS,
    MOVED,
    SINGLE,
    SUM,
    TRIVIAL,
    Computed,
    Data,
    Extreme,
    Result,
    Scenario,
    customary,
    distinct,
    exact,
    mark,
    operator,
)
from .gather import BLOCK, BOTH, WIDE_INDICES, gather_elements, gather_nd
from .indices import along, tuples
from .moving import WIDTHS, WIDTHS_AND_STRING, with_values

NUMBERS = (*FLOATS, *INTEGERS)
# The first version that has each.
REDUCTIONS = {"add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}


def scattered(
    x: Array, targets: Array, updates: Array, reduction: str, type_: ElementType
) -> Result:
    """`targets` holds, for each update, a position in the flattened input."""

    def fold(function: np.ufunc, first: Array, others: Any) -> Array:
        y = exact(first).flatten()
        function.at(y, targets.ravel(), exact(others).ravel())
        return y.reshape(x.shape)

    if reduction == "none":
        y = x.copy()
        y.reshape(-1)[targets] = updates
        return Result(y)
    if reduction in ("max", "min"):
        return Result(fold(np.maximum if reduction == "max" else np.minimum, x, updates))
    counts = 1 + np.bincount(targets.ravel(), minlength=x.size).reshape(x.shape)
    y = fold(np.multiply if reduction == "mul" else np.add, x, updates)
    if x.dtype.kind in "iu":
        if reduction != "mean":
            return Result(y)
        # The text does not say how wide the sum is.
        overflows = np.asarray((y < type_.lowest) | (y > type_.highest), bool)
        return customary(Result(y // exact(counts)), overflows)
    scale = abs(y) if reduction == "mul" else fold(np.add, abs(x), abs(updates))
    if reduction == "mean":
        y, scale = y / counts, scale / counts
    return Result(y, scale=scale, terms=int(counts.max(initial=1)), accuracy=SUM)


def positions(x: Array) -> Array:
    return np.arange(x.size).reshape(x.shape)


def scatter_elements(
    x: Array, indices: Array, updates: Array, axis: int, reduction: str = "none", *, types: Any
) -> Result:
    targets = gather_elements(positions(x), indices, axis)
    return scattered(x, targets, updates, reduction, types["data"])


def scatter_nd(
    x: Array, indices: Array, updates: Array, reduction: str = "none", *, types: Any
) -> Result:
    return scattered(x, gather_nd(positions(x), indices), updates, reduction, types["data"])


def scatter(name: str, *inputs: Any, **options: Any) -> Scenario:
    """A reduction runs only in the types it names: not all that the schema allows can be summed."""
    if options.get("reduction", "none") != "none":
        options.setdefault("types", SINGLE)
    return Scenario(name, *inputs, **options)


def reduction_scenarios(wrap: Callable[[list[int]], Any]) -> Iterator[Scenario]:
    """On vectors, where `wrap` turns positions into the operator's indices."""

    def case(name: str, x: Any, at: list[int], updates: Any, **options: Any) -> Scenario:
        reduction = name.partition("_")[0]
        options |= {"reduction": reduction, "since": REDUCTIONS[reduction]}
        return scatter(name, x, wrap(at), updates, **options)

    # Each element gets from none to three updates, some under both of its indices.
    at = [4, 0, 7, 4, -8, 2, 7, -5, 9, 10, -1, 5, 0]
    for name in REDUCTIONS:
        yield case(name, Data(12, nonzero=True), at, Data(13, nonzero=True), types=NUMBERS)
        yield case(f"{name}_no_updates", Data(3), [], Data(0))
    for name in ("add", "mul"):
        yield case(name, Data(12), at, Data(13), types=(t.COMPLEX64, t.COMPLEX128))
    for name in ("add", "max", "min"):
        wide = (t.UINT8, t.INT32, t.UINT32, t.INT64, t.UINT64)
        yield case(f"{name}_extremes", Extreme(40), list(range(40)), Extreme(40), types=wide)
    yield case("mul_past_2_pow_53", [2**27 + 1, 3], [0, 0], [2**27 + 3, -5], types=[t.INT64])
    yield case("max_all_negative", Data(12, low=-9, high=-1), at, Data(13, low=-9, high=-1))
    yield case("min_all_positive", Data(12, low=1, high=9), at, Data(13, low=1, high=9))
    for name in ("add", "mul", "max", "min"):
        x, updates = [np.inf, -np.inf, 2, -2, np.nan], [-np.inf, 3, np.inf, -np.inf]
        yield case(f"{name}_infinities", x, [0, 1, 2, 3], updates, tags=IEEE)
    for name in ("add", "mean"):
        yield case(f"{name}_many_to_one", Data(3), [0, 2] * 2500, Data(5000, low=0, high=2))
    yield case(
        "mean_rounds_down",
        [-1, 1, -4, 0],
        [0, 1, 2, 2, 3],
        [-2, 2, 1, 1, -1],
        types=(t.INT8, t.INT32, t.INT64),
    )
    yield case(
        "mean_past_2_pow_53",
        [2**53 + 1, 7],
        [0, 0],
        [2**53 + 3, 2**53 + 5],
        types=(t.INT64, t.UINT64),
    )
    yield case(
        "mean_sum_overflows",
        [120, 5],
        [0, 0],
        [127, 101],
        types=(t.INT8, t.UINT8),
        tags=CONVENTION,
    )
    yield case("mean_sum_overflows", [6e4, 5], [0, 0], [5e4, 4e4], types=HALVES, tags=ACCUMULATOR)
    yield case(
        "mean_special_values",
        [np.inf, np.inf, 1, 1, np.nan, 2],
        [0, 1, 2, 2, 3, 4],
        [-np.inf, 1, -np.inf, 3, np.nan, 1],
        types=FLOATS,
    )


def elements(
    name: str, x: Data, axis: int | None, *shape: int, negative: bool = False, **options: Any
) -> Scenario:
    indices = along(axis or 0, *shape, negative=negative, unique="reduction" not in options)
    return scatter(name, x, indices, distinct(*shape), axis=axis, **options)


ELEMENT_SCENARIOS = [
    *with_values(elements("", distinct(3, 5, 7), 1, 3, 2, 7)),
    elements("default_axis", BLOCK, None, 2, 5, 6),
    elements("last_axis", BLOCK, 2, 4, 5, 3, types=WIDTHS_AND_STRING),
    *(elements(f"axis_minus_{a}", BLOCK, -a, 3, 3, 3) for a in (1, 2, 3)),
    *(elements(f"smaller_indices_axis_{a}", BLOCK, a, 3, 2, 4) for a in range(3)),
    elements("indices_do_not_broadcast", BLOCK, 1, 1, 3, 1),
    elements("replaces_all", BLOCK, 1, 4, 5, 6),
    elements("negative_indices", BLOCK, 1, 4, 3, 6, negative=True, since=11, types=BOTH),
    elements("negative_indices_last_axis", BLOCK, 2, 4, 5, 2, negative=True, since=11),
    elements("no_updates", BLOCK, 1, 4, 0, 6),
    elements("empty", Data(0, 3), 1, 0, 2),
    elements("length_1", distinct(1), 0, 1),
    elements("rank_6", distinct(2, 2, 3, 4, 1, 5), 3, 2, 1, 2, 3, 1, 4),
    elements("large", Data(37, 300), 1, 37, 259, types=WIDTHS),
    Scenario("long", Data(70001), WIDE_INDICES, Data(7), types=BOTH),
]
ELEMENT_BENCHMARK = elements("", Data(2048, 1024), 1, 2048, 256)
operator("Scatter", scatter_elements, MOVED, ELEMENT_SCENARIOS, benchmarks=[ELEMENT_BENCHMARK])
operator(
    "ScatterElements",
    scatter_elements,
    MOVED,
    [
        *ELEMENT_SCENARIOS,
        Scenario("reduction_none", distinct(5), [3, 0], distinct(2), reduction="none"),
        *reduction_scenarios(lambda at: at),
        *(
            elements(
                f"{name}_middle_axis", BLOCK, 1, 3, 9, 4, negative=True, reduction=name, since=since
            )
            for name, since in REDUCTIONS.items()
        ),
        elements("add_large", Data(37, 131), 0, 259, 131, reduction="add"),
    ],
    benchmarks=[
        ELEMENT_BENCHMARK,
        elements("add", Data(4096, 64), 0, 8192, 64, reduction="add"),
    ],
)


def slices(name: str, x: Data, *shape: int, negative: bool = False, **options: Any) -> Scenario:
    updates = distinct(*shape[:-1], *x.shape[shape[-1] :])
    return scatter(name, x, tuples(*shape, negative=negative), updates, **options)


operator(
    "ScatterND",
    scatter_nd,
    MOVED,
    [
        *with_values(slices("", distinct(3, 5, 7), 2, 4, 2)),
        slices("elements", BLOCK, 7, 3, types=WIDTHS_AND_STRING),
        slices("planes", BLOCK, 2, 1),
        slices("one_tuple", BLOCK, 2),
        slices("updates_of_rank_0", BLOCK, 3),
        slices("indices_of_rank_4", BLOCK, 2, 1, 3, 2),
        slices("replaces_all", BLOCK, 20, 2),
        slices("negative_indices", BLOCK, 30, 3, negative=True, since=16, types=BOTH),
        slices("negative_indices_of_rows", BLOCK, 9, 2, negative=True, since=16),
        slices("no_updates", BLOCK, 0, 2),
        slices("empty", Data(3, 0), 2, 1),
        slices("rank_1", distinct(5), 3, 1),
        slices("rank_6", distinct(2, 1, 3, 4, 2, 3), 7, 5),
        slices("large", Data(19, 17, 67), 259, 2, types=WIDTHS),
        slices("reduction_none", BLOCK, 3, 2, reduction="none"),
        Scenario("long", Data(70001), [[index] for index in WIDE_INDICES], Data(7)),
        Scenario("tuple_of_length_0", distinct(2, 3), [[]], distinct(1, 2, 3), since=29),
        scatter(
            "add_tuples_of_length_0", Data(2, 3), [[], []], Data(2, 2, 3), reduction="add", since=29
        ),
        *reduction_scenarios(lambda at: Computed(lambda _: np.array(at, int).reshape(-1, 1))),
        *(
            slices(f"{name}_rows", BLOCK, 3, 11, 2, negative=True, reduction=name, since=since)
            for name, since in REDUCTIONS.items()
        ),
        slices("add_large", Data(7, 131), 1031, 1, reduction="add"),
    ],
    benchmarks=[slices("", Data(64, 256, 256), 4096, 2)],
)


def tensor_scatter(
    cache: Array, update: Array, starts: Array | None = None, *, axis: int, mode: str
) -> Array:
    if update.shape[axis] > cache.shape[axis]:
        raise ValueError("the update is longer than the cache")
    y = cache.copy()
    target, source = np.moveaxis(y, axis, 1), np.moveaxis(update, axis, 1)
    for batch in range(len(cache)):
        at = (0 if starts is None else starts[batch]) + np.arange(update.shape[axis])
        target[batch, at % cache.shape[axis] if mode == "circular" else at] = source[batch]
    return y


CACHE, UPDATE = distinct(3, 2, 7, 5), distinct(3, 2, 3, 5)
operator(
    "TensorScatter",
    tensor_scatter,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 7, 5), distinct(3, 3, 5), [1, 4, 0])),
        Scenario("heads", CACHE, UPDATE, [4, 0, 2], mode="linear"),
        Scenario("no_write_indices", CACHE, UPDATE),
        Scenario("one_step", CACHE, distinct(3, 2, 1, 5), [6, 0, 3]),
        Scenario("fills_cache", CACHE, CACHE, [0, 0, 0]),
        Scenario("axis_1", distinct(2, 6, 3, 4), distinct(2, 2, 3, 4), [4, 1], axis=1),
        Scenario("axis_minus_3", distinct(2, 6, 3, 4), distinct(2, 2, 3, 4), [3, 0], axis=-3),
        Scenario("last_axis", CACHE, distinct(3, 2, 7, 2), [3, 0, 1], axis=3),
        Scenario("rank_2", distinct(3, 6), distinct(3, 2), [4, 0, 1], axis=-1),
        Scenario("rank_6", distinct(2, 3, 2, 5, 1, 3), distinct(2, 3, 2, 2, 1, 3), [3, 1], axis=3),
        Scenario("no_updates", CACHE, Data(3, 2, 0, 5), [1, 7, 0]),
        Scenario("empty", Data(0, 4, 3), Data(0, 2, 3), []),
        Scenario("large", Data(2, 3, 300, 19), Data(2, 3, 37, 19), [263, 5]),
        Scenario(
            "circular",
            CACHE,
            UPDATE,
            [5, 6, 2],
            mode="circular",
            types=(*WIDTHS_AND_STRING, t.INT4),
        ),
        Scenario("circular_past_length", CACHE, UPDATE, [7, 20, 2**32 + 1], mode="circular"),
        Scenario("circular_fills_cache", CACHE, CACHE, [3, 0, 6], mode="circular"),
        Scenario("circular_no_write_indices", CACHE, UPDATE, mode="circular"),
        # Earlier releases wrap the indices of the other axes too.
        Scenario(
            "circular_last_axis",
            CACHE,
            distinct(3, 2, 7, 3),
            [4, 3, 1],
            axis=-1,
            mode="circular",
            release=(1, 23),
        ),
        Scenario(
            "circular_more_batches_than_steps",
            distinct(5, 4, 3, 2),
            distinct(5, 4, 2, 2),
            [2, 0, 1, 2, 5],
            release=(1, 23),
            mode="circular",
        ),
    ],
    benchmarks=[Scenario("", Data(4, 16, 1024, 128), Data(4, 16, 16, 128), [0, 100, 517, 1008])],
)

mark("Scatter ScatterElements ScatterND TensorScatter", TRIVIAL, "*no_updates")
mark("ScatterElements ScatterND", DOUBLE, "add", "mul", "mean*", data=(t.FLOAT64, t.COMPLEX128))
mark("TensorScatter", TRIVIAL, "fills_cache")

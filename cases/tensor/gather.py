"""Operators that read elements at given indices."""

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import MOVED, Data, Scenario, distinct, initializer, operator
from .indices import along, tuples
from .moving import INDEX_TYPES, WIDTHS, WIDTHS_AND_STRING, with_values

BLOCK = distinct(4, 5, 6)
BOTH = {"indices": INDEX_TYPES}
WIDE_INDICES = [0, 255, 256, 32768, 65535, 65536, 70000]

operator(
    "Gather",
    lambda x, indices, axis: np.asarray(np.take(x, indices, axis), x.dtype),
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 5, 7), along(1, 2, 4), axis=1)),
        Scenario("default_axis", BLOCK, [3, 0, 2]),
        Scenario("last_axis", BLOCK, along(2, 2, 7), axis=2, types=WIDTHS_AND_STRING),
        *(Scenario(f"axis_minus_{a}", BLOCK, along(-a, 3), axis=-a) for a in (1, 2, 3)),
        Scenario("negative_indices", BLOCK, [-1, -5, 0, -2, 4], axis=1, since=11, types=BOTH),
        Scenario("negative_indices_first_axis", BLOCK, [[-4, 1], [-1, -2]], since=11),
        Scenario("negative_indices_last_axis", BLOCK, [-6, 5, -1], axis=-1, since=11),
        Scenario("repeated_indices", BLOCK, [2, 2, 2, 0, 0, 2, 3]),
        Scenario("consecutive_indices", BLOCK, [1, 2, 3], axis=1),
        Scenario("scalar_index", BLOCK, 3, axis=1, types=BOTH),
        Scenario("negative_scalar_index", BLOCK, -1, axis=2, since=11),
        Scenario("to_rank_0", distinct(5), 3),
        Scenario("one_index", BLOCK, [3], axis=1),
        Scenario("indices_of_rank_3", distinct(5, 2), along(0, 2, 3, 4)),
        Scenario("length_1", distinct(3, 1), [0, 0], axis=1),
        Scenario("no_indices", BLOCK, along(1, 2, 0), axis=1),
        Scenario("empty", Data(3, 0), [2, 0]),
        Scenario("rank_6", distinct(2, 1, 3, 4, 1, 5), along(3, 3), axis=3),
        Scenario("large", Data(300, 131), along(0, 7, 41), types=WIDTHS),
        Scenario("many_indices", Data(3, 259), along(1, 4099), axis=1),
        Scenario("long", Data(70001), WIDE_INDICES, types=BOTH),
    ],
    benchmarks=[
        Scenario("", initializer(8192, 768), along(0, 16, 512)),
        Scenario("last_axis", Data(1024, 1031), along(1, 777), axis=1),
    ],
    changed=[11],
)


def gather_elements(x: Array, indices: Array, axis: int) -> Array:
    coordinates: list[Array] = list(np.indices(indices.shape, sparse=True))
    coordinates[axis] = indices
    return np.asarray(x[tuple(coordinates)])


operator(
    "GatherElements",
    gather_elements,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 5, 7), along(1, 3, 4, 7), axis=1)),
        Scenario("default_axis", BLOCK, along(0, 3, 5, 6)),
        Scenario("last_axis", BLOCK, along(2, 4, 5, 3), axis=2, types=WIDTHS_AND_STRING),
        *(Scenario(f"axis_minus_{a}", BLOCK, along(-a, 4, 5, 6), axis=-a) for a in (1, 2, 3)),
        *(
            Scenario(f"smaller_indices_axis_{a}", BLOCK, along(a, 3, 2, 4), axis=a)
            for a in range(3)
        ),
        Scenario("indices_do_not_broadcast", BLOCK, along(1, 1, 3, 1), axis=1),
        Scenario("longer_than_axis", BLOCK, along(1, 4, 11, 6), axis=1),
        Scenario("negative_indices", BLOCK, along(1, 4, 3, 6, negative=True), axis=1, types=BOTH),
        Scenario("negative_indices_last_axis", BLOCK, along(2, 4, 5, 9, negative=True), axis=2),
        Scenario("empty", BLOCK, along(1, 4, 0, 6), axis=1),
        Scenario("length_1", distinct(1), [0]),
        Scenario("rank_1", distinct(6), [5, -6, 2, 2]),
        Scenario("rank_6", distinct(2, 2, 3, 4, 1, 5), along(3, 2, 1, 2, 3, 1, 4), axis=3),
        Scenario("large", Data(37, 300), along(1, 37, 259), axis=1, types=WIDTHS),
        Scenario("large_first_axis", Data(300, 37), along(0, 131, 37)),
        Scenario("long", Data(70001), WIDE_INDICES, types=BOTH),
    ],
    benchmarks=[Scenario("", Data(2560, 2048), along(1, 2560, 1024), axis=1)],
)


def gather_nd(x: Array, indices: Array, batch_dims: int = 0) -> Array:
    if x.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise ValueError("data and indices differ on a batch axis")
    *outer, depth = indices.shape
    batches = np.indices(outer, sparse=True)[:batch_dims]
    found = x[(*batches, *np.moveaxis(indices, -1, 0), ...)]
    return np.broadcast_to(found, (*outer, *x.shape[batch_dims + depth :])).copy()


def batched(name: str, batch_dims: int, *shape: int, negative: bool = False) -> Scenario:
    indices = tuples(*shape, batch_dims=batch_dims, negative=negative)
    return Scenario(name, distinct(2, 3, 4, 5), indices, batch_dims=batch_dims)


operator(
    "GatherND",
    gather_nd,
    MOVED,
    [
        *with_values(Scenario("", distinct(3, 5, 7), tuples(2, 4, 2))),
        Scenario("elements", BLOCK, tuples(7, 3), types=WIDTHS_AND_STRING),
        Scenario("planes", BLOCK, tuples(6, 1)),
        Scenario("one_tuple", BLOCK, [2, 4]),
        Scenario("to_rank_0", BLOCK, [3, 1, 5]),
        Scenario("indices_of_rank_4", BLOCK, tuples(2, 1, 3, 2)),
        Scenario("negative_indices", BLOCK, [[-1, -1, -1], [-4, -5, -6], [1, -2, 3]], types=BOTH),
        Scenario("repeated_indices", BLOCK, [[1, 2], [1, 2], [-3, -3]]),
        batched("batch_dims_0", 0, 3, 2),
        batched("batch_dims_1", 1, 2, 6, 2),
        batched("batch_dims_1_one_tuple_each", 1, 2, 1),
        batched("batch_dims_1_elements", 1, 2, 3, 4, 3),
        batched("batch_dims_1_negative_indices", 1, 2, 7, 2, negative=True),
        batched("batch_dims_2", 2, 2, 3, 7, 1),
        batched("batch_dims_2_one_tuple_each", 2, 2, 3, 2),
        batched("batch_dims_2_negative_indices", 2, 2, 3, 4, 2, negative=True),
        batched("batch_dims_3", 3, 2, 3, 4, 2, 1),
        Scenario("batch_of_1", distinct(1, 4, 3), [[[2], [0]]], batch_dims=1),
        Scenario("no_indices", BLOCK, tuples(0, 2)),
        Scenario("empty", Data(3, 0), [[2], [0]]),
        Scenario("rank_1", distinct(5), [[4], [0], [2]]),
        Scenario("rank_6", distinct(2, 1, 3, 4, 2, 3), tuples(7, 5)),
        Scenario("large", Data(19, 17, 67), tuples(300, 2), types=WIDTHS),
        Scenario("long", Data(70001), [[index] for index in WIDE_INDICES]),
    ],
    benchmarks=[Scenario("", Data(64, 256, 256), tuples(16384, 2))],
)

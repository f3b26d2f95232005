"""Operators that move elements. Their kernels differ by the size of an element."""

from collections.abc import Iterator
from copy import copy
from itertools import cycle
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..sweep import Data, Scenario, drawn, fixed, initializer, phrase, whole_terms
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from ..tensor import scatter
from ..tensor.indices import along, tuples
from ..tensor.moving import INT64_MAX, INT64_MIN, WIDTHS
from ..tensor.selection import half_zero
from .sizes import IMAGES, ODD, ODD_IMAGES, PAST_2_POW_18, PAST_2_POW_20

BLOCK = (17, 67, 65)


def varied(*shape: int) -> Data:
    """In every type, a misplaced element is seldom equal to the right one."""
    return Data(*shape, low=-30_000, high=30_000)


def in_widths(scenarios: list[Scenario]) -> Iterator[Scenario]:
    """Each in float32, and in one of the other widths."""
    for scenario, other in zip(scenarios, cycle(WIDTHS[1:])):
        for type_ in (t.FLOAT32, other):
            typed = copy(scenario)
            typed.types = [type_]
            yield typed


@big("Transpose")
def transposes(like: Enlarger) -> Iterator[Scenario]:
    layouts = {
        "odd": (ODD, [1, 0]),
        "aligned": ((256, 320), [1, 0]),
        "channels_last": (ODD_IMAGES, [0, 2, 3, 1]),
        "channels_first": ((1, 151, 149, 3), [0, 3, 1, 2]),
        "heads": (IMAGES, [0, 2, 1, 3]),
        "last_two": (BLOCK, [0, 2, 1]),
        "reversed": (BLOCK, [2, 1, 0]),
    }
    for label, type_ in pairs(layouts, WIDTHS):
        yield Scenario(label, varied(*layouts[label][0]), perm=layouts[label][1], types=[type_])
    yield Scenario("million", varied(*PAST_2_POW_20))
    yield Scenario("rank_5", varied(3, 5, 17, 19, 21), perm=[3, 0, 4, 2, 1])


def with_length(axis: int, length: int) -> Data:
    return varied(*BLOCK[:axis], length, *BLOCK[axis + 1 :])


@big("Concat")
def joins(like: Enlarger) -> Iterator[Scenario]:
    parts = [[with_length(axis, n) for n in (BLOCK[axis], 1, 0, 19)] for axis in range(3)]
    yield from in_widths(
        [
            *(Scenario(f"axis_{axis}", *parts[axis], axis=axis) for axis in range(3)),
            Scenario("channels", varied(*IMAGES), varied(*IMAGES), axis=1),
            Scenario("narrow_rows", varied(23_333, 1), varied(23_333, 2), axis=1),
            Scenario("many_inputs", *[varied(67, 3, 5)] * 70, axis=1),
        ]
    )
    yield Scenario("aligned", *[varied(*PAST_2_POW_18)] * 2, axis=3)


@big("Split")
def splits(like: Enlarger) -> Iterator[Scenario]:
    x = varied(*BLOCK)
    yield from in_widths(
        [
            *(
                Scenario(f"axis_{axis}", x, fixed([1, n - 8, 7]), axis=axis, outputs=3)
                for axis, n in enumerate(BLOCK)
            ),
            Scenario("short_last_part", x, axis=1, num_outputs=4, outputs=4),
            Scenario("thirds", varied(2, 64, 2304), axis=2, num_outputs=3, outputs=3),
        ]
    )


@big("Slice")
def slices(like: Enlarger) -> Iterator[Scenario]:
    bounds = {"": (1, -2, 1), "strided": (1, INT64_MAX, 2), "reversed": (-2, INT64_MIN, -1)}
    scenarios = []
    for axis, kind in pairs(range(3), bounds):
        start, end, step = (fixed([n]) for n in bounds[kind])
        operands = varied(35, 67, 65), start, end, fixed([axis]), step
        scenarios.append(Scenario(phrase(f"axis_{axis}", kind), *operands))
    corners = map(fixed, ([1, 0], [INT64_MAX] * 2, [2, 3], [2, 2]))
    yield from in_widths([*scenarios, Scenario("every_second", varied(*PAST_2_POW_18), *corners)])


PAD_MODES: dict[str, dict[str, Any]] = {
    **{mode: {"mode": mode} for mode in ("constant", "reflect", "edge")},
    "wrap": {"mode": "wrap", "since": 19},
}


@big("Pad")
def pads(like: Enlarger) -> Iterator[Scenario]:
    amounts = {"spatial": [0, 0, 1, 2, 0, 0, 3, 1], "channels": [0, 2, 0, 0, 1, 3, 0, 0]}
    scenarios = [
        Scenario(f"{mode}_{label}", varied(*ODD_IMAGES), fixed(amounts[label]), **PAD_MODES[mode])
        for mode, label in pairs(PAD_MODES, amounts)
    ]
    value = Scenario("constant_value", varied(*IMAGES), fixed(amounts["spatial"]), fixed(7))
    crop = Scenario("negative", varied(*ODD), fixed([-1, 2, 3, -2]))
    yield from in_widths([*scenarios, value, crop])


@big("Tile")
def tiles(like: Enlarger) -> Iterator[Scenario]:
    repeats = {"first_axis": [5, 1, 1], "last_axis": [1, 1, 5], "every_axis": [2, 3, 2]}
    scenarios = [Scenario(label, varied(7, 33, 65), fixed(n)) for label, n in repeats.items()]
    yield from in_widths([*scenarios, Scenario("many_times", varied(3), fixed([23_333]))])


@big("Expand")
def expansions(like: Enlarger) -> Iterator[Scenario]:
    shapes = {"rows": (65,), "columns": (17, 67, 1), "middle": (17, 1, 65), "both_sides": (67, 1)}
    yield from in_widths([Scenario(name, varied(*s), fixed(BLOCK)) for name, s in shapes.items()])


@big("DepthToSpace SpaceToDepth")
def blocks(like: Enlarger) -> Iterator[Scenario]:
    deep, scenarios = like.record.name == "DepthToSpace", []
    for b, mode in pairs((2, 3), (None, "CRD")):
        shape = (2, 8 * b * b, 31, 35) if deep else (2, 8, 31 * b, 35 * b)
        name = phrase(f"blocksize_{b}", "crd" * bool(mode))
        scenarios.append(Scenario(name, varied(*shape), blocksize=b, mode=mode))
    yield from in_widths(scenarios)


@big("Gather")
def gathers(like: Enlarger) -> Iterator[Scenario]:
    yield from in_widths(
        [
            *(
                Scenario(f"axis_{a}", varied(*BLOCK), along(a, 2, 37, negative=True), axis=a)
                for a in range(3)
            ),
            Scenario("elements", varied(70_001), along(0, *ODD, negative=True)),
        ]
    )
    lookup = initializer(1031, 128), along(0, 4, 131, negative=True)
    yield Scenario("embedding", *lookup, types={"indices": [t.INT32]})


@big("GatherElements")
def gathered_elements(like: Enlarger) -> Iterator[Scenario]:
    x = varied(19, 69, 67)
    indices = [along(axis, *BLOCK, negative=True) for axis in range(3)]
    yield from in_widths([Scenario(f"axis_{a}", x, indices[a], axis=a) for a in range(3)])


@big("GatherND")
def gathered_slices(like: Enlarger) -> Iterator[Scenario]:
    x = varied(*BLOCK)
    yield from in_widths(
        [
            Scenario("elements", x, tuples(*ODD, 3, negative=True)),
            Scenario("rows", x, tuples(1103, 2, negative=True)),
            Scenario("batches", x, tuples(17, 71, 1, batch_dims=1), batch_dims=1),
        ]
    )


REDUCTIONS: dict[str, Any] = {
    "add": whole_terms,
    "mul": lambda *shape: drawn([-1, 1], *shape),
    "max": varied,
    "min": varied,
}


@big("ScatterElements ScatterND")
def many_updates_to_one_place(like: Enlarger) -> Iterator[Scenario]:
    """Threads that share out the updates race for those places. Each sum and product is exact."""
    targets = {"rows": (4099, (4, 64)), "elements": (70_001, (7,))}
    rarer = singles(["add"], targets, (t.INT32, t.INT64, t.FLOAT64))
    for reduction, label, type_ in (*pairs(REDUCTIONS, targets, [t.FLOAT32]), *rarer):
        count, shape = targets[label]
        updates = (count, *shape[1:])
        indices = tuples(count, 1) if like.record.name == "ScatterND" else along(0, *updates)
        operands = whole_terms(*shape), indices, REDUCTIONS[reduction](*updates)
        name, since = f"{reduction}_to_few_{label}", scatter.REDUCTIONS[reduction]
        yield Scenario(name, *operands, reduction=reduction, since=since, types=[type_])


@big("ScatterND")
def millions_of_updates(like: Enlarger) -> Iterator[Scenario]:
    """Work that lasts until sleeping threads have woken."""
    operands = whole_terms(2, 256), tuples(16_411, 1), whole_terms(16_411, 256)
    yield Scenario("add_millions_to_few_rows", *operands, reduction="add")


@big("ScatterElements")
def scattered_elements(like: Enlarger) -> Iterator[Scenario]:
    x, updates = varied(19, 69, 67), varied(*BLOCK)
    indices = [along(axis, *BLOCK, negative=True, unique=True) for axis in range(3)]
    yield from in_widths([Scenario(f"axis_{a}", x, indices[a], updates, axis=a) for a in range(3)])


@big("ScatterND")
def scattered_slices(like: Enlarger) -> Iterator[Scenario]:
    x = varied(*BLOCK)
    elements = Scenario("elements", x, tuples(*ODD, 3, negative=True), varied(*ODD))
    yield from in_widths([elements, Scenario("rows", x, tuples(1103, 2), varied(1103, 65))])


@big("Trilu")
def triangles(like: Enlarger) -> Iterator[Scenario]:
    upper = Scenario("upper", varied(*ODD), fixed(3))
    yield from in_widths([upper, Scenario("lower", varied(*BLOCK), fixed(-2), upper=0)])


@big("NonZero")
def non_zeros(like: Enlarger) -> Iterator[Scenario]:
    for type_ in (t.FLOAT32, t.BOOL, t.INT64):
        yield Scenario("rank_3", half_zero(*BLOCK), types=[type_])


@big("Compress")
def compressions(like: Enlarger) -> Iterator[Scenario]:
    yield from in_widths(
        [Scenario(f"axis_{a}", varied(*ODD), Data(ODD[a]), axis=a) for a in (0, 1)]
    )


@big("OneHot")
def one_hots(like: Enlarger) -> Iterator[Scenario]:
    for axis in (0, 1):
        indices = drawn(range(-ODD[1], ODD[1]), ODD[0])
        yield Scenario(f"axis_{axis}", indices, fixed(ODD[1]), fixed([2, 5]), axis=axis)


@big("ReverseSequence")
def reversals(like: Enlarger) -> Iterator[Scenario]:
    yield like("", "time_first", varied(*BLOCK), Data(BLOCK[1], low=1, high=BLOCK[0]))
    yield like("batch_first", "", varied(*BLOCK), Data(BLOCK[0], low=1, high=BLOCK[1]))


@big("Unique")
def repeats(like: Enlarger) -> Iterator[Scenario]:
    for ordered in (0, 1):
        x = Data(70_001, step=1 / 64)
        yield Scenario(f"sorted_{ordered}", x, sorted=ordered, outputs=4)

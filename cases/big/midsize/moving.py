"""Moving the elements of a batch of images, whose channels a runtime may hold in blocks."""

from collections.abc import Iterator
from itertools import cycle, permutations, product
from typing import Any

from pytest_onnx_light.core import element_types as t

from ...sweep import Data, Scenario, fixed, phrase
from ...sweep.enlarging import Enlarger, midsize
from ...tensor.indices import along, tuples
from ...tensor.moving import INT64_MAX, INT64_MIN, WIDTHS
from ...tensor.scatter import REDUCTIONS
from ..moving import PAD_MODES, varied
from .axes import BATCHES, each_axis

INDEX_TYPES = (t.INT32, t.INT64)


@midsize("Transpose")
def each_permutation(like: Enlarger) -> Iterator[Scenario]:
    others = cycle(WIDTHS[1:])
    for perm in list(permutations(range(4)))[1:]:
        name = phrase("perm", *map(str, perm))
        yield Scenario(name, varied(2, 19, 9, 35), perm=perm)
        yield Scenario(name, varied(3, 16, 18, 24), perm=perm, types=[next(others)])


@midsize("Concat Split")
def parts(like: Enlarger) -> Iterator[Scenario]:
    """Parts of whole blocks, and others whose total is."""
    lengths = [(16, 8, 24), (12, 4), (19, 13), (16, 3, 13), (1, 31)]
    for axis, sizes in product((1, 3), lengths):
        shapes = [(2, n, 8, 9) if axis == 1 else (2, 8, 9, n) for n in (*sizes, sum(sizes))]
        name = phrase("axis", str(axis), "parts", *map(str, sizes))
        if like.record.name == "Concat":
            yield Scenario(name, *(varied(*shape) for shape in shapes[:-1]), axis=axis)
        else:
            yield Scenario(name, varied(*shapes[-1]), fixed(sizes), axis=axis, outputs=len(sizes))


@midsize("Slice")
def slices(like: Enlarger) -> Iterator[Scenario]:
    bounds = {"inner": (3, -5, 1), "block": (8, 16, 1), "odd_steps": (1, INT64_MAX, 3)}
    bounds |= {"whole_backwards": (INT64_MAX, INT64_MIN, -1), "steps_backwards": (-2, 0, -2)}
    for (name, shape, axis), kind in product(each_axis(axes=(1, 3)), bounds):
        start, end, step = (fixed([n]) for n in bounds[kind])
        yield Scenario(phrase(name, kind), varied(*shape), start, end, fixed([axis]), step)


@midsize("Slice")
def interleaved(like: Enlarger) -> Iterator[Scenario]:
    """Small steps along rows have kernels that shuffle whole vectors."""
    for step, start, length in product((2, 3, 4, -2), (0, 1, -1), (96, 101)):
        if (start == -1) == (step < 0):
            bounds = start, INT64_MAX if step > 0 else INT64_MIN, -1, step
            name = f"of_{length}_from_{start}_by_{step}".replace("-", "minus_")
            yield Scenario(name, varied(5, length), *(fixed([n]) for n in bounds))


@midsize("Pad")
def pads(like: Enlarger) -> Iterator[Scenario]:
    amounts = {
        "rows": [0, 0, 2, 0, 0, 0, 1, 0],
        "wide": [0, 0, 1, 17, 0, 0, 0, 9],
        "channels": [0, 3, 0, 0, 0, 5, 0, 0],
        "batch": [1, 0, 0, 1, 0, 0, 0, 1],
    }
    types = cycle((t.FLOAT32, t.FLOAT32, t.UINT8, t.FLOAT32, t.FLOAT16))
    for mode, label in product(PAD_MODES, amounts):
        value = fixed(7) if mode == "constant" else None
        operands = varied(*BATCHES["aligned"]), fixed(amounts[label]), value
        yield Scenario(phrase(mode, label), *operands, types=[next(types)], **PAD_MODES[mode])


@midsize("Gather GatherElements")
def gathers(like: Enlarger) -> Iterator[Scenario]:
    for (name, shape, axis), index_type in product(each_axis(["odd"]), INDEX_TYPES):
        indices = along(axis, *((2, 19) if like.record.name == "Gather" else shape), negative=True)
        yield Scenario(name, varied(*shape), indices, axis=axis, types={"indices": [index_type]})


@midsize("ScatterElements")
def scattered_elements(like: Enlarger) -> Iterator[Scenario]:
    """Each row of the updates goes to some places twice."""
    for (name, shape, axis), reduction in product(
        each_axis(["odd"], (1, 3)), ("add", "max", "min")
    ):
        indices, terms = along(axis, *shape, negative=True), Data(*shape, step=0.25)
        options: dict[str, Any] = {"reduction": reduction, "since": REDUCTIONS[reduction]}
        options |= {"axis": axis, "types": {"indices": [t.INT32]}}
        yield Scenario(phrase(name, reduction), terms, indices, terms, **options)


@midsize("GatherND")
def gathered_slices(like: Enlarger) -> Iterator[Scenario]:
    shape = BATCHES["odd"]
    for batch_dims, depth in product((0, 1, 2), (1, 2)):
        indices = tuples(*shape[:batch_dims], 21, depth, batch_dims=batch_dims, negative=True)
        name = f"batch_dims_{batch_dims}_depth_{depth}"
        yield Scenario(name, varied(*shape), indices, batch_dims=batch_dims)

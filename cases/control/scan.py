"""Scan, and its batched first version."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    CONVENTION,
    EVERY,
    MOVED,
    SHAPES,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    customary,
    distinct,
    mark,
    operator,
)
from ..tensor.moving import WIDTHS_AND_STRING, with_values
from .bodies import Body, Step, dims, graph, stacked, whole

VALUES = "initial_state_and_scan_inputs"


def scan(
    step: Step,
    *inputs: Array,
    body: Any,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
    **captured: Array,
) -> tuple[Array, ...]:
    """`step` takes the states and an element of each scanned input, and gives the next states and
    the rows."""

    def flag(flags: Sequence[int], k: int) -> int:
        return flags[k] if flags else 0

    count = len(inputs) - num_scan_inputs
    states, rows = inputs[:count], []
    scanned = [
        np.moveaxis(x, flag(scan_input_axes, k), 0)[:: -1 if flag(scan_input_directions, k) else 1]
        for k, x in enumerate(inputs[count:])
    ]
    for time in range(len(scanned[0])):
        outputs = step(*states, *(x[time, ...] for x in scanned), **captured)
        states = outputs[:count]
        rows.append(outputs[count:])
    scans = []
    for k, declared in enumerate(body.output[count:]):
        y = stacked([row[k] for row in rows], declared)
        y = y[::-1] if flag(scan_output_directions, k) else y
        scans.append(np.moveaxis(y, 0, flag(scan_output_axes, k)))
    return *states, *scans


def batched_scan(
    step: Step,
    lengths: Array | None,
    *inputs: Array,
    num_scan_inputs: int,
    directions: Sequence[int] = (),
    **others: Any,
) -> tuple[Result, ...]:
    """Version 8: each item of the batch is a scan of its own length."""
    count = len(inputs) - num_scan_inputs
    batch, longest = inputs[count].shape[:2]
    lengths = np.full(batch, longest) if lengths is None else lengths
    others |= {"num_scan_inputs": num_scan_inputs, "scan_input_directions": directions}
    items = [
        scan(
            step,
            *(x[b, ...] for x in inputs[:count]),
            *(x[b, :n] for x in inputs[count:]),
            **others,
        )
        for b, n in enumerate(lengths)
    ]
    outputs = list(zip(*items, strict=True))
    results = [Result(np.stack(states)) for states in outputs[:count]]
    for rows in outputs[count:]:
        y = np.stack([np.resize(row, (longest, *row.shape[1:])) for row in rows])
        within = np.arange(longest) < lengths[:, None]  # the rest is undefined
        results.append(Result(y, judged=within.reshape(within.shape + (1,) * (y.ndim - 2))))
    # The text does not say whether a short sequence is read backward from its own end.
    return tuple(customary(y, any(directions) and (lengths < longest).any()) for y in results)


def scenario(name: str, body: Body, *inputs: Any, **options: Any) -> Scenario:
    text, step = body
    oracle = batched_scan if options.get("until") == 8 else scan
    options = {"num_scan_inputs": 1, "outputs": 2, "since": 9 if oracle is scan else 8} | options
    attribute = graph(f"body {text}", VALUES if "$T" in text else "")
    return Scenario(name, *inputs, body=attribute, oracle=partial(oracle, step), **options)


def delay(*shape: int) -> Body:
    """Gives out each element one step late."""
    x = f"$T{dims(shape)}"
    text = f"({x} held, {x} x) => ({x} kept, {x} y) {{ kept = Identity(x) y = Identity(held) }}"
    return text, lambda held, x: (x, held)


def alternating(*shape: int) -> Body:
    """Its state depends on the order of the elements, which a running sum's would not."""
    x = f"float{dims(shape)}"
    text = f"""({x} s, {x} x) => ({x} next, {x} y) {{
        twice = Add(s, s)
        next = Sub(x, twice)
        y = Add(s, x)
    }}"""
    return text, lambda s, x: (x - 2 * s, s + x)


def along(name: str, axis: int = 0, length: int = 4, **options: Any) -> Scenario:
    """Elements of shape (2, 3), stacked along that axis of the input."""
    shape = [2, 3]
    shape.insert(axis % 3, length)
    if axis:
        options["scan_input_axes"] = [axis]
    return scenario(name, alternating(2, 3), whole(2, 3), whole(*shape), **options)


def label(axis: int) -> str:
    return str(axis).replace("-", "minus_")


ZIP: Body = (
    """(float[3] s, float[2,3] a, float[3] b)
            => (float[3] next, float[2,3] y, float[3] z, float[2,3] w) {
        next = Sub(b, s)
        y = Mul(a, b)
        z = Neg(s)
        w = Add(a, s)
    }""",
    lambda s, a, b: (b - s, a * b, -s, a + s),
)
TWO_STATES: Body = (
    """(float[3] a, float[3] b, int64[2] n, float[3] x, int64 k)
            => (float[3] c, float[3] d, int64[2] m, int64[2] counts) {
        c = Add(b, x)
        d = Identity(a)
        m = Add(n, k)
        counts = Neg(n)
    }""",
    lambda a, b, n, x, k: (b + x, a, n + k, -n),
)
MAP: Body = ("(float[3] x) => (float[3] y) { y = Neg(x) }", lambda x: (-x,))
FOLD: Body = (
    "(float[3] s, float[3] x) => (float[3] next) { next = Sub(x, s) }",
    lambda s, x: (x - s,),
)
RANKS_DIFFER: Body = (
    "(float[3] x) => (float[2,3] y, int64 size) { y = Mul(x, weights) size = Size(x) }",
    lambda x, weights: (x * weights, x.size),
)
RECURRENT: Body = (
    """(float[1,2] h, float[1,3] x) => (float[1,2] next, float[1,2] y)
            <float[2,2] r = {0, 1, -1, 1}> {
        fed = MatMul(x, w)
        kept = MatMul(h, r)
        next = Add(fed, kept)
        y = Identity(next)
    }""",
    lambda h, x, w: (x @ w + h @ np.array([[0, 1], [-1, 1]]),) * 2,
)
NESTED: Body = (
    """(float s, float[3] x) => (float next, float[3] y) {
        next, y = Scan(s, x) <
            num_scan_inputs = 1,
            body = inner (float u, float e) => (float v, float z) { v = Add(u, e) z = Sub(v, s) }
        >
    }""",
    lambda s, x: (s + x.sum(), np.cumsum(x)),
)
RUNNING_SUM: Body = (
    """($T[1024] s, $T[1024] x) => ($T[1024] next, $T[1024] y) {
        next = Add(s, x)
        y = Neg(next)
    }""",
    lambda s, x: (s + x, -(s + x)),
)


def zipped(name: str, a: Sequence[int], b: Sequence[int], **options: Any) -> Scenario:
    return scenario(
        name, ZIP, whole(3), whole(*a), whole(*b), num_scan_inputs=2, outputs=4, **options
    )


def batched(name: str, lengths: list[int] | None, **options: Any) -> Scenario:
    return scenario(name, alternating(2), lengths, whole(3, 2), whole(3, 4, 2), until=8, **options)


operator(
    "Scan",
    partial(scan, lambda held, x: (x, held)),
    MOVED,
    [
        *with_values(scenario("", delay(3, 5), distinct(3, 5), distinct(4, 3, 5))),
        *(
            scenario(name, delay(*shape), distinct(*shape), distinct(2, *shape))
            for name, shape in SHAPES.items()
        ),
        scenario(
            "last_axes",
            delay(3),
            distinct(3),
            distinct(3, 5),
            scan_input_axes=[1],
            scan_output_axes=[1],
            types=(*WIDTHS_AND_STRING, t.INT4),
        ),
        scenario("many_steps", delay(2), distinct(2), distinct(300, 2)),
        along("forward"),
        along("zero_steps", length=0),
        along("zero_steps_other_axes", 1, length=0, scan_output_axes=[2]),
        along("one_step", length=1),
        along(
            "defaults_given",
            scan_input_axes=[0],
            scan_output_axes=[0],
            scan_input_directions=[0],
            scan_output_directions=[0],
        ),
        along("reads_backward", scan_input_directions=[1]),
        along("writes_backward", scan_output_directions=[1]),
        along("reads_and_writes_backward", scan_input_directions=[1], scan_output_directions=[1]),
        *(along(f"input_axis_{label(a)}", a, since=11 if a < 0 else 9) for a in (1, 2, -1, -2, -3)),
        *(
            along(f"output_axis_{label(a)}", scan_output_axes=[a], since=11 if a < 0 else 9)
            for a in (1, 2, -1, -2, -3)
        ),
        along("input_axis_backward", 2, scan_input_directions=[1], scan_output_axes=[1]),
        along("output_axis_backward", 1, scan_output_axes=[2], scan_output_directions=[1]),
        zipped("two_inputs", (4, 2, 3), (4, 3)),
        zipped("axis_for_each_input", (2, 4, 3), (4, 3), scan_input_axes=[1, 0]),
        zipped(
            "negative_axis_for_each_input", (2, 3, 4), (3, 4), scan_input_axes=[-1, -1], since=11
        ),
        zipped("direction_for_each_input", (4, 2, 3), (4, 3), scan_input_directions=[0, 1]),
        zipped("axis_for_each_output", (4, 2, 3), (4, 3), scan_output_axes=[2, 0, 1]),
        zipped("direction_for_each_output", (4, 2, 3), (4, 3), scan_output_directions=[1, 0, 1]),
        scenario(
            "mixed_types",
            TWO_STATES,
            whole(3),
            whole(3),
            whole(2, type=t.INT64),
            whole(5, 3),
            whole(5, type=t.INT64),
            num_scan_inputs=2,
            outputs=4,
        ),
        scenario("no_state", MAP, whole(4, 3), outputs=1),
        scenario("no_scan_output", FOLD, whole(3), whole(4, 3), outputs=1),
        scenario(
            "output_ranks_differ",
            RANKS_DIFFER,
            whole(4, 3),
            captured={"weights": whole(2, 1)},
            scan_output_axes=[-1, -1],
            since=11,
        ),
        scenario("captures", RECURRENT, whole(1, 2), whole(5, 1, 3), captured={"w": whole(3, 2)}),
        scenario("nested", NESTED, whole(), whole(4, 3)),
        scenario(
            "batched", delay(5), None, distinct(2, 5), distinct(2, 3, 5), until=8, types=EVERY
        ),
        batched("batched_forward", None),
        batched("batched_backward", None, directions=[1]),
        batched("batched_whole_lengths", [4, 4, 4]),
        batched("batched_lengths", [2, 4, 1]),
        scenario(
            "batched_two_inputs",
            ZIP,
            None,
            whole(2, 3),
            whole(2, 4, 2, 3),
            whole(2, 4, 3),
            num_scan_inputs=2,
            directions=[1, 0],
            outputs=4,
            until=8,
        ),
        scenario("batched_no_state", MAP, None, whole(2, 4, 3), outputs=1, until=8),
        batched("batched_lengths_backward", [3, 1, 4], directions=[1], tags=CONVENTION),
    ],
    # These sums stay far below 256, and so are exact in 16 bits.
    benchmarks=[
        scenario("", RUNNING_SUM, Data(1024, step=1), Data(1000, 1024, low=-1, high=1, step=1))
    ],
)
mark("Scan", TRIVIAL, "zero_steps*")

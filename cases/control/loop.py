"""Loop, in each of its modes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.values import Value

from ..sweep import (
    MOVED,
    SHAPES,
    SINGLE,
    TRIVIAL,
    Data,
    Operand,
    OptionalOf,
    Result,
    Scenario,
    SequenceOf,
    Values,
    distinct,
    fixed,
    mark,
    operator,
)
from ..tensor.moving import INT64_MAX, with_values
from .bodies import CLASSIC, RECENT, RECENT_OPSET, Body, Step, dims, floats, graph, stacked, whole

CARRIED = "v_initial"


def looping(step: Step, form: str | None = None) -> Callable[..., tuple[Result, ...]]:
    """`step` takes the iteration number and the carried values, and gives the condition, the next
    values and the rows."""

    def oracle(
        trips: Array | None,
        cond: Array | None,
        *carried: Value,
        body: Any,
        output_count: int,
        **captured: Value,
    ) -> tuple[Result, ...]:
        count = len(carried)
        rows: list[list[Any]] = []
        going = cond is None or cond.item()
        while going and (trips is None or len(rows) < trips.item()):
            more, *outputs = step(len(rows), *carried, **captured)
            going = cond is None or more  # without the input, the body's condition is ignored
            carried = tuple(outputs[:count])
            rows.append(outputs[count:])
        declared = body.output[1 + count : 1 + output_count]
        scans = [stacked([row[k] for row in rows], info) for k, info in enumerate(declared)]
        return *(Result(x, form=form) for x in carried), *map(Result, scans)

    return oracle


def loop(name: str, body: Body, *inputs: Any, **options: Any) -> Scenario:
    text, step = body
    like = "" if "$T" not in text else CARRIED
    oracle = looping(step, options.pop("form", None))
    return Scenario(name, *inputs, body=graph(f"body {text}", like), oracle=oracle, **options)


def swap(i: int, a: Value, b: Value) -> tuple[Any, ...]:
    return True, b, a, a


def swapping(name: str, *shape: int) -> Scenario:
    """Two tensors change places on each trip, and the first is also collected."""
    x = f"$T{dims(shape)}"
    text = f"""(int64 i, bool go, {x} a, {x} b) => (bool more, {x} c, {x} d, {x} row) {{
        more = Identity(go)
        c = Identity(b)
        d = Identity(a)
        row = Identity(a)
    }}"""
    return loop(name, (text, swap), 3, True, distinct(*shape), distinct(*shape), outputs=3)


def exchanging(name: str, a: Operand, b: Operand, x: str, op: str, **options: Any) -> Scenario:
    """The same for sequences and optionals, which cannot be collected."""
    c, d = f"c = {op}(b)", f"d = {op}(a)"
    if op == "Optional":
        c, d = (
            "p = OptionalGetElement(b) c = Optional(p)",
            "q = OptionalGetElement(a) d = Optional(q)",
        )
    text = f"""(int64 i, bool go, {x} a, {x} b) => (bool more, {x} c, {x} d) {{
        more = Identity(go) {c} {d}
    }}"""
    options["tags"] = TRIVIAL
    options["types"] = {CARRIED: options.get("types", SINGLE)}
    return loop(
        name, (text, swap), options.pop("trips", 3), True, a, b, outputs=2, form=a.form, **options
    )


def containers() -> Iterator[Scenario]:
    two, one = SequenceOf(distinct(2), distinct(3)), SequenceOf(distinct(5))
    vector, absent = OptionalOf(distinct(5)), OptionalOf(distinct(5), present=False)
    for types, opset in (CLASSIC, 14), (RECENT, RECENT_OPSET):
        passing, wrapping = (
            ("Identity",) * 2 if types is CLASSIC else ("OptionalGetElement", "Optional")
        )
        options: dict[str, Any] = {"types": types, "opset": opset}
        yield exchanging("sequence", two, one, "seq($T[])", passing, **options)
        yield exchanging("optional", vector, vector, "optional($T[5])", wrapping, **options)
        yield exchanging(
            "optional_sequence",
            OptionalOf(two),
            OptionalOf(one),
            "optional(seq($T[]))",
            wrapping,
            **options,
        )
    yield exchanging("empty_optional", vector, absent, "optional($T[5])", "Identity")
    yield exchanging("zero_trips_sequence", two, one, "seq($T[])", "Identity", trips=0, opset=14)
    yield exchanging("zero_trips_optional", vector, absent, "optional($T[5])", "Identity", trips=0)


# Adds the iteration number to x, and goes on while a countdown stays above zero.
COUNTDOWN: Body = (
    """(int64 i, bool go, float left, float[2,3] x)
            => (bool more, float fewer, float[2,3] next, float[2,3] row) {
        zero = Constant<value = float {0}>()
        one = Constant<value = float {1}>()
        fewer = Sub(left, one)
        more = Greater(fewer, zero)
        number = Cast<to = 1>(i)
        next = Add(x, number)
        row = Neg(x)
    }""",
    lambda i, left, x: (left > 1, left - 1, x + i, -x),
)
MODES = {
    # The trip count, the condition, and how many trips the body asks for.
    "trip_count_ends_it": (4, True, 9),
    "body_ends_it": (9, True, 4),
    "both_end_it": (4, True, 4),
    "one_trip": (1, True, 9),
    "body_ends_it_at_once": (9, True, 1),
    "zero_trips": (0, True, 9),
    "negative_trip_count": (-2, True, 9),
    "false_at_entry": (4, False, 9),
    "trip_count_past_int32": (2**32 + 1, True, 3),
    "trip_count_int64_max": (INT64_MAX, True, 3),
    "constant_trip_count_body_ends_it": (fixed(9), fixed(True), 4),
    "for": (5, None, 9),
    "for_zero_trips": (0, None, 9),
    "for_ignores_body_condition": (5, None, 2),
    "while": (None, True, 5),
    "while_one_trip": (None, True, 0),
    "while_false_at_entry": (None, False, 5),
    "many_trips": (300, True, 1000),
    "while_many_trips": (None, True, 300),
}

COLLECTS: Body = (
    """(int64 i, bool go) => (bool more, int64 number, bool seen) {
        more = Identity(go)
        number = Identity(i)
        seen = Identity(go)
    }""",
    lambda i: (True, i, True),
)
MIXED_TYPES: Body = (
    """(int64 i, bool go, float[3] x, int64[2] n, bool odd)
            => (bool more, float[3] y, int64[2] m, bool even, int64[2] counts, float[3] rows) {
        more = Identity(go)
        y = Add(x, x)
        m = Add(n, i)
        even = Not(odd)
        counts = Neg(m)
        rows = Neg(x)
    }""",
    lambda i, x, n, odd: (True, x + x, n + i, ~odd, -(n + i), -x),
)
FIBONACCI: Body = (
    """(int64 i, bool go, float[3] a, float[3] b) => (bool more, float[3] c, float[3] d) {
        more = Identity(go)
        c = Add(a, b)
        d = Identity(a)
    }""",
    lambda i, a, b: (True, a + b, a),
)
# The outputs are the inputs themselves, with no node between.
PASSES_ON: Body = (
    "(int64 i, bool go, float[3] a, float[3] b) => (bool go, float[3] b, float[3] a) {}",
    lambda i, a, b: (True, b, a),
)
GROWS: Body = (
    """(int64 i, bool go, float[?] x) => (bool more, float[?] longer) {
        more = Identity(go)
        negated = Neg(x)
        longer = Concat<axis = 0>(x, negated, tail)
    }""",
    lambda i, x, tail: (True, np.concatenate([x, -x, tail])),
)
SHRINKS: Body = (
    """(int64 i, bool go, float[?] x) => (bool more, float[?] rest, int64 size)
            <int64[1] start = {1}, int64[1] end = {99}> {
        more = Identity(go)
        rest = Slice(x, start, end)
        size = Size(x)
    }""",
    lambda i, x: (True, x[1:], x.size),
)
CAPTURES: Body = (
    """(int64 i, bool go, float[3] x) => (bool more, float[3] y, float[3] row) {
        more = Identity(go)
        row = Gather(table, i)
        y = Sub(row, x)
    }""",
    lambda i, x, table: (True, table[i] - x, table[i]),
)
# The outer name of the carried value keeps its first value on every trip.
CAPTURES_INITIAL = """(int64 i, bool go, float[3] x) => (bool more, float[3] y) {
    more = Identity(go)
    y = Add(x, v_initial_2)
}"""
APPENDS: Body = (
    """(int64 i, bool go, seq(float[]) items, float[3] x)
            => (bool more, seq(float[]) longer, float[3] y) {
        more = Identity(go)
        longer = SequenceInsert(items, x)
        y = Add(x, x)
    }""",
    lambda i, items, x: (True, [*items, x], x + x),
)
# The inner loop makes as many trips as the outer one has made.
NESTED: Body = (
    """(int64 i, bool go, float[3] x) => (bool more, float[3] y, float[3] row) {
        more = Identity(go)
        local = Neg(x)
        y = Loop(i, go, offset) <
            body = inner (int64 j, bool on, float[3] u) => (bool again, float[3] v) {
                again = Identity(on)
                partial = Add(u, local)
                v = Add(partial, offset)
            }
        >
        row = Identity(y)
    }""",
    lambda i, x, offset: (True, *[offset + i * (offset - x)] * 2),
)
BRANCHES: Body = (
    """(int64 i, bool go, float[3] x) => (bool more, float[3] y) {
        more = Identity(go)
        doubling = Gather(choices, i)
        y = If(doubling) <
            then_branch = yes () => (float[3] twice) { twice = Add(x, x) },
            else_branch = no () => (float[3] less) { less = Sub(x, step) }
        >
    }""",
    lambda i, x, choices, step: (True, x + x if choices[i] else x - step),
)
# Its values stay small, and so exact in 16 bits.
ALTERNATES: Body = (
    """(int64 i, bool go, $T[1024] x) => (bool more, $T[1024] y, $T[1024] row) {
        more = Identity(go)
        y = Sub(step, x)
        row = Neg(y)
    }""",
    lambda i, x, step: (True, step - x, x - step),
)
WIDE = Data(1024, step=1, like=CARRIED)

VECTOR = whole(3)
operator(
    "Loop",
    looping(swap),
    MOVED,
    [
        *with_values(swapping("", 3, 5), of=CARRIED),
        *(swapping(label, *shape) for label, shape in SHAPES.items()),
        *containers(),
        *(
            loop(label, COUNTDOWN, trips, cond, floats(asked), whole(2, 3), outputs=3)
            for label, (trips, cond, asked) in MODES.items()
        ),
        loop("nothing_carried", COLLECTS, 4, True, outputs=2),
        loop(
            "mixed_types",
            MIXED_TYPES,
            3,
            True,
            VECTOR,
            whole(2, type=t.INT64),
            Values(False, type=t.BOOL),
            outputs=5,
        ),
        loop("updates_are_simultaneous", FIBONACCI, 6, True, VECTOR, VECTOR, outputs=2),
        loop("outputs_are_inputs", PASSES_ON, 3, True, VECTOR, VECTOR, outputs=2),
        loop(
            "carried_value_grows", GROWS, 3, True, whole(2), captured={"tail": whole(1)}, since=11
        ),
        loop(
            "carried_value_starts_empty",
            GROWS,
            2,
            True,
            whole(0),
            captured={"tail": VECTOR},
            since=11,
        ),
        loop("carried_value_shrinks", SHRINKS, 4, True, whole(4), outputs=2, since=11),
        loop("captures", CAPTURES, 4, True, VECTOR, captured={"table": whole(5, 3)}, outputs=2),
        Scenario(
            "captures_initial_value",
            4,
            True,
            VECTOR,
            body=graph(f"body {CAPTURES_INITIAL}"),
            oracle=lambda trips, cond, x, body: (trips + 1) * x,
        ),
        loop(
            "appends_to_sequence", APPENDS, 4, True, SequenceOf(type=t.FLOAT32), VECTOR, outputs=2
        ),
        loop("nested", NESTED, 4, True, VECTOR, captured={"offset": VECTOR}, outputs=2),
        loop(
            "holds_if",
            BRANCHES,
            5,
            True,
            VECTOR,
            captured={"choices": Values([1, 0, 0, 1, 0], type=t.BOOL), "step": VECTOR},
        ),
    ],
    benchmarks=[loop("", ALTERNATES, 700, True, WIDE, captured={"step": WIDE}, outputs=2)],
)
mark(
    "Loop",
    TRIVIAL,
    "zero_trips",
    "for_zero_trips",
    "negative_trip_count",
    "*false_at_entry",
    "outputs_are_inputs",
)

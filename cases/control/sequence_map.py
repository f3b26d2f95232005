"""SequenceMap."""

from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.values import Value

from ..sweep import (
    EVERY,
    MOVED,
    TRIVIAL,
    Data,
    Result,
    Scenario,
    SequenceOf,
    distinct,
    mark,
    operator,
)
from ..tensor.moving import with_values
from .bodies import Body, Step, graph, whole


def sequence_map(step: Step, *inputs: Value, body: Any, **captured: Array) -> tuple[Result, ...]:
    samples = [
        step(*(x[i] if isinstance(x, list) else x for x in inputs), **captured)
        for i in range(len(inputs[0]))
    ]
    return tuple(
        Result([sample[k] for sample in samples], type=t.BY_CODE[output.type.tensor_type.elem_type])
        for k, output in enumerate(body.output)
    )


def mapping(
    name: str, body: Body, *inputs: Any, like: str = "input_sequence", **options: Any
) -> Scenario:
    text, step = body
    attribute = graph(f"body {text}", like)
    return Scenario(name, *inputs, body=attribute, oracle=partial(sequence_map, step), **options)


def vectors(*lengths: int) -> SequenceOf:
    return SequenceOf(*(whole(n) for n in lengths), type=t.FLOAT32)


COPY: Body = ("($T[] x) => ($T[] y) { y = Identity(x) }", lambda x: (x,))
SECOND: Body = (
    "(float[?] x, $T[] other) => ($T[] y) { y = Identity(other) }",
    lambda x, other: (other,),
)
NEGATE: Body = ("($T[?] x) => ($T[?] y) { y = Neg(x) }", lambda x: (-x,))
SUBTRACT: Body = (
    "(float[?] a, float[?] b) => (float[?] y) { y = Sub(a, b) }",
    lambda a, b: (a - b,),
)
THREE_INPUTS: Body = (
    """(float[?] a, float[1] b, float[?] c) => (float[?] y, int64[1] shape, float[?] z) {
        shape = Shape(c)
        y = Sub(a, b)
        z = Concat<axis = 0>(c, b, a)
    }""",
    lambda a, b, c: (a - b, np.array(c.shape), np.concatenate([c, b, a])),
)
CAPTURES: Body = (
    "(float[?] x) => (float[?] y) <float[1] w = {3}> { scaled = Mul(x, w) y = Sub(scaled, b) }",
    lambda x, b: (3 * x - b,),
)

ITEMS = SequenceOf(distinct(2, 3), distinct(7), distinct(3, 5, 2))
OTHER: dict[str, Any] = {"like": "additional_inputs", "types": {"additional_inputs": EVERY}}
operator(
    "SequenceMap",
    partial(sequence_map, COPY[1]),
    MOVED,
    [
        *with_values(mapping("", COPY, ITEMS)),
        mapping("rank_0_empty_and_large", COPY, SequenceOf(Data(), Data(2, 0), Data(37, 131))),
        mapping("empty", NEGATE, vectors()),
        mapping("one_item", NEGATE, vectors(3)),
        mapping("long", NEGATE, vectors(*[2] * 300)),
        mapping("additional_tensor", SECOND, vectors(2, 3, 1), distinct(3, 5), **OTHER),
        mapping("additional_sequence", SECOND, vectors(2, 3, 1), ITEMS, **OTHER),
        mapping("two_sequences", SUBTRACT, vectors(2, 5, 3), vectors(2, 5, 3)),
        mapping("tensor_as_long_as_sequence", SUBTRACT, vectors(3, 3, 3), whole(3)),
        mapping("several_outputs", THREE_INPUTS, vectors(2, 4), whole(1), vectors(5, 3), outputs=3),
        mapping(
            "empty_with_several_outputs", THREE_INPUTS, vectors(), whole(1), vectors(), outputs=3
        ),
        mapping("captures", CAPTURES, vectors(2, 5, 3), captured={"b": whole(1)}),
    ],
    benchmarks=[mapping("", NEGATE, SequenceOf(*[Data(16384)] * 128))],
)
mark("SequenceMap", TRIVIAL, "", "special_values", "extremes", "rank_0_*", "additional_sequence")

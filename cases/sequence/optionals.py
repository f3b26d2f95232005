"""Wrapping values as optionals, and looking inside them."""

from typing import Any

import numpy as np
import onnx

from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.values import Value

from ..sweep import (
    EVERY,
    EXACT,
    MOVED,
    SHAPES,
    TRIVIAL,
    Computed,
    Context,
    Data,
    OptionalOf,
    Result,
    Scenario,
    SequenceOf,
    Special,
    distinct,
    mark,
    operator,
)
from ..sweep.modelling import declare
from ..tensor.moving import WIDTHS_AND_STRING, with_values

TENSOR = distinct(3, 5)
ITEMS = SequenceOf(distinct(2, 3), distinct(5), distinct())
CONTENTS = {label: Data(*shape) for label, shape in SHAPES.items()} | {"special_values": Special()}


def optional(x: Value = None, type: Any = None, *, types: dict[str, ElementType]) -> Result:
    is_sequence = isinstance(x, list) if type is None else type.HasField("sequence_type")
    form = f"optional({ITEMS.form if is_sequence else TENSOR.form})"
    return Result(x, form=form, type=types["output" if x is None else "input"])


def type_like(name: str, form: str) -> Computed:
    def make(context: Context) -> onnx.TypeProto:
        return declare(form, context.types[name], None)

    return Computed(make, like=name)


operator(
    "Optional",
    optional,
    MOVED,
    [
        *with_values(Scenario("", TENSOR)),
        *(Scenario(label, Data(*shape)) for label, shape in SHAPES.items()),
        Scenario("sequence", ITEMS, types=EVERY),
        Scenario("empty_sequence", SequenceOf()),
        Scenario("input_and_type", TENSOR, type=type_like("input", TENSOR.form)),
        Scenario("no_input", type=type_like("output", TENSOR.form), types=WIDTHS_AND_STRING),
        Scenario(
            "no_input_sequence", type=type_like("output", ITEMS.form), types=WIDTHS_AND_STRING
        ),
    ],
)


def get_element(x: Value, types: dict[str, ElementType]) -> Result:
    return Result(x, type=types["input"])


HOLDING = [
    Scenario("", OptionalOf(TENSOR)),
    Scenario("optional_sequence", OptionalOf(ITEMS), types=EVERY),
    Scenario("optional_empty_sequence", OptionalOf(SequenceOf())),
    *(Scenario(label, OptionalOf(content)) for label, content in CONTENTS.items()),
    Scenario("plain_tensor", TENSOR, types=EVERY),
    Scenario("plain_empty_tensor", Data(0)),
    Scenario("plain_sequence", ITEMS, types=EVERY),
    Scenario("plain_empty_sequence", SequenceOf()),
]
operator("OptionalGetElement", get_element, MOVED, HOLDING, changed=[18])
operator(
    "OptionalHasElement",
    lambda x=None: np.array(x is not None),
    EXACT,
    [
        *HOLDING,
        Scenario("holds_zero", OptionalOf(0)),
        Scenario("empty_optional", OptionalOf(TENSOR, present=False), types=WIDTHS_AND_STRING),
        Scenario("empty_optional_sequence", OptionalOf(ITEMS, present=False)),
        Scenario("no_input"),
    ],
)
# Each hands on its input, or says whether there is one.
mark("Optional", TRIVIAL, "", "special_values", "extremes", *SHAPES, "sequence", "input_and_type")
mark("OptionalGetElement OptionalHasElement", TRIVIAL)

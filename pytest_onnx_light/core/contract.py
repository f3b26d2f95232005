"""Calling a runtime as the contract says, on copies of what it is given."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import onnx

from .element_types import Array
from .values import Value, copy_value, is_identical

Runtime: TypeAlias = Callable[..., Any]  # rt(model, *inputs) -> outputs
Run: TypeAlias = Callable[..., Any]  # run(*inputs) -> outputs
Overrides: TypeAlias = Mapping[str, Array]  # for initializers that are also graph inputs


@dataclass(frozen=True)
class Answer:
    outputs: Any
    altered_input: int | None = None  # among the inputs, and then the overrides


def copy_model(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def prepared(rt: Runtime, model: onnx.ModelProto) -> Run:
    """`rt.prepare(model)`, or for a runtime without that, `rt` with the model filled in."""
    if hasattr(rt, "prepare"):
        run: Run = rt.prepare(model)
        return run
    return lambda *inputs, **keywords: rt(model, *inputs, **keywords)


def _answer(outputs: Any, values: Sequence[Value], copies: Sequence[Value]) -> Answer:
    pairs = enumerate(zip(values, copies, strict=True))
    return Answer(outputs, next((i for i, pair in pairs if not is_identical(*pair)), None))


def ask(run: Run, inputs: Sequence[Value]) -> Answer:
    copies = [copy_value(value) for value in inputs]
    return _answer(run(*copies), inputs, copies)


class Session:
    """A model, prepared once. With `refill`, a shape that comes again gets the same array."""

    def __init__(self, rt: Runtime, model: onnx.ModelProto, refill: bool = False) -> None:
        self._rt, self._model = rt, model
        self._is_prepared = hasattr(rt, "prepare")
        self.run = prepared(rt, copy_model(model))
        self._arrays: dict[Hashable, Array] | None = {} if refill and self._is_prepared else None

    def _copy(self, place: Hashable, value: Value) -> Value:
        if isinstance(value, list):
            return [self._copy((place, index), item) for index, item in enumerate(value)]
        if self._arrays is None or not isinstance(value, np.ndarray):
            return copy_value(value)
        array = self._arrays.get(key := (place, value.shape, value.dtype))
        if array is None or not array.flags.writeable or array.shape != value.shape:
            array = self._arrays[key] = np.empty(value.shape, value.dtype)
        array[...] = value
        return array

    def ask(self, inputs: Sequence[Value], overrides: Overrides) -> Answer:
        run = self.run if self._is_prepared else prepared(self._rt, copy_model(self._model))
        copies = [self._copy(position, value) for position, value in enumerate(inputs)]
        named = {name: self._copy(name, value) for name, value in overrides.items()}
        outputs = run(*copies, overrides=dict(named)) if named else run(*copies)
        return _answer(outputs, [*inputs, *overrides.values()], [*copies, *named.values()])

"""Calling a runtime as the contract says, on copies of what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import onnx

from .values import Value, copy_value, is_identical

Runtime: TypeAlias = Callable[..., Any]  # rt(model, *inputs) -> outputs
Run: TypeAlias = Callable[..., Any]  # run(*inputs) -> outputs


@dataclass(frozen=True)
class Answer:
    outputs: Any
    altered_input: int | None = None


def copy_model(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def prepared(rt: Runtime, model: onnx.ModelProto) -> Run:
    """`rt.prepare(model)`, or for a runtime without that, `rt` with the model filled in."""
    if hasattr(rt, "prepare"):
        run: Run = rt.prepare(model)
        return run
    return lambda *inputs: rt(model, *inputs)


def ask(run: Run, inputs: Sequence[Value]) -> Answer:
    copies = [copy_value(value) for value in inputs]
    outputs = run(*copies)
    altered = (
        i for i, pair in enumerate(zip(inputs, copies, strict=True)) if not is_identical(*pair)
    )
    return Answer(outputs, next(altered, None))

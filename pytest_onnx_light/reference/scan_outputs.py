"""The types of a loop's scan outputs. After zero trips, nothing else can say what they are."""

from collections.abc import Callable
from typing import cast

import onnx
import onnx.inliner
from google.protobuf.message import EncodeError

from ..core.element_types import Array
from .program import Block, Program, Step

_INFERENCE_ERRORS = (
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    EncodeError,
    RuntimeError,
    ValueError,
)


def _loops(program: Program) -> list[Step]:
    return [step for step in program.steps if step.schema.name in ("Loop", "Scan")]


def _body(loop: Step) -> Block:
    return cast(Block, loop.attributes["body"])


def _declares_scan_outputs(loop: Step) -> bool:
    body = _body(loop)
    unreturned = int(cast(Array, loop.attributes.get("num_scan_inputs", 1)))
    types = body.output_types[len(body.inputs) - unreturned :]
    return all(t.tensor_type.elem_type and t.tensor_type.HasField("shape") for t in types)


def complete_scan_outputs(
    model: onnx.ModelProto, program: Program, lower: Callable[[onnx.ModelProto], Program]
) -> None:
    """Infer the types that the bodies do not declare."""
    if all(map(_declares_scan_outputs, loops := _loops(program))):
        return
    try:
        # Inference writes its findings into subgraphs, but not into functions.
        flat = onnx.inliner.inline_local_functions(model) if model.functions else model
        inferred = _loops(lower(onnx.shape_inference.infer_shapes(flat)))
    except _INFERENCE_ERRORS:
        return  # the model still runs, unless a loop makes zero trips
    if len(inferred) == len(loops):
        for loop, twin in zip(loops, inferred, strict=True):
            _body(loop).output_types = _body(twin).output_types

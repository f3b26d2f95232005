"""Cutting pieces out of a model."""

import contextlib
from collections.abc import Sequence

import onnx
import onnx.utils
from google.protobuf.message import EncodeError

from ..core.contract import copy_model
from ..core.functions import is_inferable
from ..core.graphs import fed_inputs, names_read
from ..core.loading import ModelSource, load_model

# onnx has no shape inference for these; each gives float32 in its input's shape.
_SAME_SHAPE = {("ai.onnx.ml", "Normalizer"), ("ai.onnx.ml", "Scaler")}


def _inferred(model: onnx.ModelProto) -> onnx.ModelProto:
    errors = onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError
    with contextlib.suppress(*errors, EncodeError):  # the last is for a model beyond 2 GB
        if is_inferable(model):
            return onnx.shape_inference.infer_shapes(model, data_prop=True)
    return copy_model(model)


def with_inferred_types(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy, with whatever can be told of its values' types and shapes."""
    typed = _inferred(model)
    for node in (n for n in model.graph.node if (n.domain, n.op_type) in _SAME_SHAPE):
        graph = typed.graph
        known = {info.name: info.type for info in (*graph.input, *graph.value_info, *graph.output)}
        if node.input and node.output and node.input[0] in known and node.output[0] not in known:
            info = graph.value_info.add(name=node.output[0], type=known[node.input[0]])
            info.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            typed = _inferred(typed)
    return typed


def cut_model(
    model: ModelSource, outputs: Sequence[str] | str, inputs: Sequence[str] | str = ()
) -> onnx.ModelProto:
    """The part that computes `outputs`, from `inputs` and those of its own that it still needs."""
    typed = with_inferred_types(load_model(model))
    graph = typed.graph
    ends, starts = (
        [names] if isinstance(names, str) else list(names) for names in (outputs, inputs)
    )
    makers = {name: node for node in graph.node for name in node.output if name}
    declared = {info.name for info in (*graph.input, *graph.value_info, *graph.output)}
    for name in (*ends, *starts):
        if name not in makers and name not in declared:
            raise ValueError(f"the model has no value {name!r}")
        if name not in declared:  # the extractor wants an entry, even one without a type
            graph.value_info.add(name=name)
    if not ends:
        raise ValueError("name at least one output")
    reached, pending = set(ends), list(ends)
    while pending:
        if (name := pending.pop()) in makers and name not in starts:
            pending += (fresh := set(names_read(makers[name])) - reached)
            reached |= fresh
    starts += [i.name for i in fed_inputs(graph) if i.name in reached and i.name not in starts]
    piece: onnx.ModelProto = onnx.utils.Extractor(typed).extract_model(starts, ends)
    piece.ir_version = max(piece.ir_version, 4)  # its initializers are not among its inputs
    return piece

"""Cutting pieces out of a model."""

import contextlib
from collections.abc import Sequence

import onnx
import onnx.utils

from ..core.contract import copy_model
from ..core.graphs import fed_inputs, names_read
from ..core.loading import ModelSource, load_model


def with_inferred_types(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy, with whatever onnx's shape inference can tell."""
    with contextlib.suppress(
        onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError
    ):
        return onnx.shape_inference.infer_shapes(model, data_prop=True)
    return copy_model(model)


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

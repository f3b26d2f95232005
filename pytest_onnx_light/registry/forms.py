"""The same case in the other forms in which runtimes meet models."""

import contextlib
from dataclasses import replace

import numpy as np
import onnx

from ..core.arithmetic import ieee_arithmetic
from ..core.case import Content, DataSet
from ..core.contract import copy_model
from ..core.functions import is_inferable
from ..core.graphs import fed_inputs, freeze_inputs, inner_type
from ..core.tensors import array_to_tensor
from ..core.validity import REJECTIONS
from ..core.values import is_identical

FORMS = ("given", "constant", "dynamic", "folded")


@ieee_arithmetic()
def in_form(content: Content, form: str) -> Content:
    if form == "given":
        return content
    if form == "dynamic":
        return _dynamic(content)
    return _constant(content, 1) if form == "constant" else _folded(content)


def _folded(content: Content) -> Content:
    """The first data set, with no input left to feed: but for one that a property must see."""
    model, overrides = copy_model(content.model), content.overrides_of(0)
    for tensor in (tensor for tensor in model.graph.initializer if tensor.name in overrides):
        tensor.CopyFrom(array_to_tensor(overrides[tensor.name], tensor.name))
    # From IR version 4 on, an initializer is a constant unless it is also listed as an input.
    model.ir_version = max(model.ir_version, 4)
    del model.graph.input[:]
    model.graph.input.extend(fed_inputs(content.model.graph))
    first = Content(model, content.data_sets[:1], content.criteria[:1])
    return _constant(first, int(any(criterion.property for criterion in first.criteria[0])))


def _constant(content: Content, kept: int) -> Content:
    """Inputs after those kept become initializers, if they are tensors that all data sets share."""
    frozen = {}
    for position, info in list(enumerate(fed_inputs(content.model.graph)))[kept:]:
        value = content.data_sets[0].inputs[position]
        shared = all(is_identical(value, data.inputs[position]) for data in content.data_sets)
        if shared and isinstance(value, np.ndarray) and info.type.HasField("tensor_type"):
            frozen[position] = value
    freeze_inputs(model := copy_model(content.model), frozen)
    data_sets = [
        DataSet(
            [v for position, v in enumerate(data.inputs) if position not in frozen], data.outputs
        )
        for data in content.data_sets
    ]
    return replace(content, model=model, data_sets=data_sets)


def _dynamic(content: Content) -> Content:
    """Each dimension of the inputs and outputs gets a name of its own. Ranks stay.

    onnx's shape inference rejects some such models, as when Resize's `sizes` has no known length.
    Then only the first input is made symbolic, or failing that none.
    """
    for count in (None, 1, 0):
        model = copy_model(content.model)
        graph, inputs = model.graph, fed_inputs(model.graph)
        numbers = {info.name: number for number, info in enumerate((*graph.output, *inputs))}
        for info in (*inputs[:count], *graph.output):
            _name_dimensions(info.type, f"value{numbers[info.name]}")
        del graph.value_info[:]
        with contextlib.suppress(*REJECTIONS):
            if is_inferable(model):
                onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
            return replace(content, model=model)
    return content


def _name_dimensions(type_: onnx.TypeProto, prefix: str) -> None:
    inner = inner_type(type_)
    if inner is not None and type_.HasField("optional_type"):
        _name_dimensions(inner, prefix)
    # One name would claim that all the items of a sequence agree.
    elif inner is not None:
        for dim in inner.tensor_type.shape.dim:
            dim.Clear()
    for axis, dim in enumerate(type_.tensor_type.shape.dim):
        dim.dim_param = f"{prefix}_dim{axis}"

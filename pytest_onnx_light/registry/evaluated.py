"""Any model as a case, with the evaluator's values and bounds."""

import warnings
from collections.abc import Sequence

import numpy as np
import onnx

from ..cases.evaluator import Evaluated, Unjudgeable, content_for, cuts, in_pieces, power_of
from ..core.arithmetic import ieee_arithmetic
from ..core.case import TestCase
from ..core.contract import copy_model
from ..core.element_types import type_of
from ..core.graphs import allows_shape, declared_element_type, declared_shape, fed_inputs
from ..core.loading import ModelSource, load_model
from ..core.values import Value, describe, normalise
from .casefiles.facts import model_facts

WEAK = 0.5  # an output is weakly judged if less than this part of it is held to 1%
MOST_CUTS = 16  # of a model through which one bound is worth working out
DEEP = 6  # nodes


def checked_inputs(model: onnx.ModelProto, inputs: Sequence[Value]) -> list[Value]:
    """Copies in the contract's form. Raises ValueError if they are not what the model declares."""
    infos = fed_inputs(model.graph)
    if len(inputs) != len(infos):
        raise ValueError(
            f"the model takes the inputs {[i.name for i in infos]}, but got {len(inputs)}"
        )
    values = normalise(list(inputs))
    for info, value in zip(infos, values, strict=True):
        if not info.type.HasField("tensor_type"):
            continue
        type_, shape = declared_element_type(info.type), declared_shape(info.type)
        fits = isinstance(value, np.ndarray) and type_ in (None, type_of(value))
        if not (fits and allows_shape(info.type, value.shape)):
            wanted = f"{type_}{'' if shape is None else shape}"
            raise ValueError(f"the input {info.name!r} must be {wanted}, not {describe(value)}")
    return list(values)


def _in_pieces(
    model: onnx.ModelProto, inputs: list[Value], starts: list[onnx.ValueInfoProto]
) -> Evaluated:
    evaluated = in_pieces(model, inputs, starts)
    added = len(evaluated.content.model.graph.output) - len(model.graph.output)
    warnings.warn(
        f"one bound through the whole model would be useless, so the case's model has {added} more "
        "outputs, and is judged in pieces from the runtime's own values of those",
        stacklevel=4,
    )
    return evaluated


def _evaluated(model: onnx.ModelProto, inputs: list[Value]) -> Evaluated:
    starts = cuts(model, inputs)
    if len(starts) > MOST_CUTS:
        return _in_pieces(model, inputs, starts)
    whole = content_for(model, [inputs])
    described = list(
        zip(model.graph.output, whole.outputs[0], whole.content.criteria[0], strict=True)
    )
    powers = {info.name: 1 if c.property else power_of(y) for info, y, c in described}
    weak = [f"{power:.0%} of {name!r}" for name, power in powers.items() if power < WEAK]
    # A few nodes can leave little judged, as at a tie or at 0 / 0. That is no matter of depth.
    loose = (c for info, _, c in described if powers[info.name] < WEAK)
    wide = any(c.judged is None and c.alternative is None for c in loose)
    deep = len(starts) > MOST_CUTS // 2 or (wide and len(model.graph.node) >= DEEP)
    if weak and starts and deep:
        return _in_pieces(model, inputs, starts)
    if weak:
        problem = f"the bounds hold only {', '.join(weak)} to within 1%"
        warnings.warn(f"{problem}; first_divergence judges each node on its own", stacklevel=3)
    return whole


def _warn_of_false_shapes(model: onnx.ModelProto, outputs: Sequence[Value]) -> None:
    """Either the declaration or an oracle is wrong. Exporters do write false ones."""
    for info, value in zip(model.graph.output, outputs, strict=False):
        if isinstance(value, np.ndarray) and not allows_shape(info.type, value.shape):
            warnings.warn(
                f"the output {info.name!r} is declared with the shape {declared_shape(info.type)}, "
                f"but the oracles give {describe(value)}",
                stacklevel=3,
            )


def case_from_model(model: ModelSource, *inputs: Value, name: str | None = None) -> TestCase:
    """A case whose expected values, bounds and masks come from the oracles.

    Raises Unjudgeable, a ValueError that names the node, if an operator has no oracle or the
    result is not defined on these inputs.
    """
    proto = copy_model(load_model(model))
    if not proto.graph.output:
        raise Unjudgeable("the model has no outputs")
    with ieee_arithmetic():
        content, grounds, _ = _evaluated(proto, checked_inputs(proto, inputs))
    _warn_of_false_shapes(proto, content.data_sets[0].outputs)
    label = name or f"test_{proto.graph.name or 'model'}"
    return TestCase(label, lambda: content, tags=grounds | {"user"}, **model_facts(proto))

"""Any model as a case, with the evaluator's values and bounds."""

import warnings
from collections.abc import Sequence

import numpy as np
import onnx

from ..cases.evaluator import Unjudgeable, content_for, power_of
from ..core.case import TestCase
from ..core.contract import copy_model
from ..core.element_types import type_of
from ..core.graphs import declared_element_type, declared_shape, fed_inputs
from ..core.loading import ModelSource, load_model
from ..core.values import Value, describe, normalise
from .casefiles.facts import model_facts

WEAK = 0.5  # an output is weakly judged if less than this part of it is held to 1%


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
        if fits and shape is not None:
            sizes = zip(shape, value.shape, strict=False)
            fits = len(shape) == value.ndim and all(n == m for n, m in sizes if isinstance(n, int))
        if not fits:
            wanted = f"{type_}{'' if shape is None else shape}"
            raise ValueError(f"the input {info.name!r} must be {wanted}, not {describe(value)}")
    return list(values)


def case_from_model(model: ModelSource, *inputs: Value, name: str | None = None) -> TestCase:
    """A case whose expected values, bounds and masks come from the oracles.

    Raises ValueError, which names the node, if an operator has no oracle or the result is not
    defined on these inputs.
    """
    proto = copy_model(load_model(model))
    content, grounds, [outputs] = content_for(proto, [checked_inputs(proto, inputs)])
    described = zip(proto.graph.output, outputs, content.criteria[0], strict=True)
    powers = {info.name: 1 if c.property else power_of(y) for info, y, c in described}
    weak = [f"{power:.0%} of {name!r}" for name, power in powers.items() if power < WEAK]
    problem = f"the bounds hold only {', '.join(weak)} to within 1%"
    advice = "first_divergence and `explain` judge a deep model in pieces"
    if not any(powers.values()):
        raise Unjudgeable(f"{problem}; {advice}" if powers else "the model has no outputs")
    if weak:
        warnings.warn(f"{problem}; {advice}", stacklevel=2)
    label = name or f"test_{proto.graph.name or 'model'}"
    return TestCase(label, lambda: content, tags=grounds | {"user"}, **model_facts(proto))
